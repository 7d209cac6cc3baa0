/* SPDX-License-Identifier: GPL-2.0 */
/* Counters borrowed from perf: as many on each CPU as the claims on it need. */
#ifndef PFM_LEASE_H
#define PFM_LEASE_H

#include <linux/cpumask.h>
#include <linux/list.h>
#include <linux/suspend.h>

#include "pmu/slot.h"

/* General slots come first, and slot PFM_MAX_GENERAL + n is for fixed counter n. */
#define PFM_MAX_SLOTS	(PFM_MAX_GENERAL + PFM_MAX_FIXED)

struct pfm_demand {
	u16 general;	/* a number */
	u16 fixed;	/* a mask */
};

/* For two that count at once. The second to want a fixed counter gets a general one. */
static inline struct pfm_demand pfm_demand_sum(struct pfm_demand a, struct pfm_demand b)
{
	u16 both = a.fixed & b.fixed;

	return (struct pfm_demand){ a.general + b.general + (both ? hweight16(both) : 0),
				    a.fixed | b.fixed };
}

/* For two that take turns. */
static inline struct pfm_demand pfm_demand_max(struct pfm_demand a, struct pfm_demand b)
{
	return (struct pfm_demand){ max(a.general, b.general), a.fixed | b.fixed };
}

static inline bool pfm_demand_within(struct pfm_demand a, struct pfm_demand b)
{
	return a.general <= b.general && !(a.fixed & ~b.fixed);
}

enum pfm_claim_state {
	PFM_CLAIM_NONE,
	PFM_CLAIM_STANDS,
	PFM_CLAIM_LAPSED,	/* but stays listed until the next upkeep, to be renewed cheaply */
};

struct pfm_claim {
	struct list_head node;		/* empty in PFM_CLAIM_NONE */
	struct pfm_demand demand;
	bool resident;			/* counts all the time, not in turns with threads */
	int state;
	unsigned long checked;		/* the generation that last met it */
	cpumask_var_t cpus;
};

/* What a CPU may drive. */
struct pfm_grant {
	struct perf_event *events[PFM_MAX_SLOTS];
	u64 epochs[PFM_MAX_SLOTS];	/* for pfm_lease_lost_for() */
	unsigned int slots;		/* those of @events that are usable */
	unsigned int gap;		/* PFM_GAP_*, for whoever finds too few */
};

struct pfm_lease_user {
	/* The event's overflow_handler_context is its slot's number. */
	perf_overflow_handler_t overflow;
	/* Takes a struct pfm_grant, on its CPU with interrupts off. */
	smp_call_func_t granted;
	/* Runs ten times a second while anything is leased. May sleep. */
	void (*upkeep)(void);
};

static inline bool pfm_sleep_begins(unsigned long action)
{
	return action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE ||
	       action == PM_RESTORE_PREPARE;
}

int pfm_lease_init(const struct pfm_lease_user *user);
void pfm_lease_exit(void);

unsigned int pfm_lease_state(void);
unsigned int pfm_lease_limit(void);
bool pfm_lease_serves(int cpu);
u32 pfm_lease_available(const struct cpumask *cpus, struct pfm_demand besides);

int pfm_claim_init(struct pfm_claim *claim, bool resident);
void pfm_claim_destroy(struct pfm_claim *claim);
int pfm_claim_raise(struct pfm_claim *claim, struct pfm_demand demand, const struct cpumask *cpus);
void pfm_claim_repair(struct pfm_claim *claim, const struct cpumask *cpus, int cpu);
void pfm_claim_drop(struct pfm_claim *claim);

/* Give up a claim of threads, from any context. */
static inline void pfm_claim_lapse(struct pfm_claim *claim)
{
	cmpxchg(&claim->state, PFM_CLAIM_STANDS, PFM_CLAIM_LAPSED);
}

/* These run on the CPU that they concern, in any context. */
void pfm_lease_wish(unsigned int slot, u64 selector);
bool pfm_lease_refused(void);
void pfm_lease_give_up(void);
void pfm_lease_ask_again(void);
u64 pfm_lease_lost_for(struct perf_event *event, u64 epoch);

#endif
