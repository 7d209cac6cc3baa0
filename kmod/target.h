/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A target is one thread's, or one CPU's, share of a context: its values.
 *
 * The owner word is its lock. A CPU owns a target for as long as the target is
 * on it, so switches, timers and overflows take no other lock; everybody else
 * sends that CPU an interrupt. A target that is on no CPU can be borrowed.
 */
#ifndef PFM_TARGET_H
#define PFM_TARGET_H

#include <linux/llist.h>
#include <linux/sched.h>

#include "cpu.h"

#define PFM_OWNER_NONE		-1
#define PFM_OWNER_BORROWED	-2

/* Reasons not to count. */
#define PFM_IDLE_STOPPED	0x1
#define PFM_IDLE_MASKED		0x2

enum pfm_role {
	PFM_ROLE_FIRST,
	PFM_ROLE_REST,
	PFM_ROLE_OTHER,
};

enum pfm_activity {
	PFM_PAUSED,
	PFM_COUNTING,
	PFM_STARVED,	/* it should count, but found too few slots */
};

/* A PMD's value is count - wrap. */
struct pfm_counter {
	u64 count;
	u64 wrap;
	u64 last_reset;
	u64 random;
	u64 overflows;	/* toward a switch, since the set was entered */
	u64 missed;	/* nanoseconds */
	u64 sampled;
	u64 lost;
	u64 throttled;
};

struct pfm_set_state {
	u64 active;	/* nanoseconds */
	u64 runs;
	u32 armed;	/* the PMDs that hold a period */
	struct pfm_counter counters[];
};

/* One of role PFM_ROLE_OTHER is followed by a struct pfm_cells. */
struct pfm_target {
	int owner;
	u8 idle;
	u8 activity;
	u8 role;
	bool attached;
	u32 slots;
	struct pfm_slot *chain;		/* the same, to walk */
	struct pfm_view *view;
	struct pfm_target *next;	/* on the same CPU */
	struct pfm_set *set;
	struct pfm_set_state *state;
	u64 since;			/* pmu_clock() at the last fold */
	u64 time;			/* for which it has had counters */
	u64 slice_end;			/* in that time; 0 if there is none */
	struct pfm_context *ctx;
	struct pfm_link *link;		/* to its thread */

	struct pfm_slices *slices;	/* see slices.h; usually NULL */
	u64 uncounted;
	bool held_back;			/* it will not reach user mode before a repair */
	bool duplicate;			/* its thread had a target already */
	bool parked;			/* its CPU is offline */
	unsigned int birth;
	int cpu;
	u32 pid;
	u32 tid;
	struct task_struct *task;	/* valid while @link is */
	u64 exec_id;			/* of the last program that it was cleared to watch */
	char comm[TASK_COMM_LEN];

	/* While it is masked. */
	bool awaits_restart;
	struct pfm_set *masked_set;
	struct pfm_ovfl_msg overflow;
	struct llist_node posted;

	/* Under the context's lock. */
	struct pfm_ovfl_msg message;
	struct list_head unread;
	struct list_head masked;
	struct list_head node;
	struct list_head departed;
	struct rcu_head rcu;
};

/* When its slice ends, by pmu_clock(), if it goes on counting. */
static __always_inline u64 pfm_target_slice_due(const struct pfm_target *target)
{
	return target->since + (target->slice_end > target->time ?
				target->slice_end - target->time : 0);
}

/* Take a target onto this CPU. Fails while it is borrowed, which is never for long. */
static __always_inline bool pfm_target_own(struct pfm_cpu *cpu, struct pfm_target *target)
{
	if (unlikely(cmpxchg_acquire(&target->owner, PFM_OWNER_NONE, cpu->id) != PFM_OWNER_NONE))
		return false;
	target->next = cpu->targets;
	cpu->targets = target;
	return true;
}

static __always_inline void pfm_target_leave(struct pfm_cpu *cpu, struct pfm_target *target)
{
	struct pfm_target **link = &cpu->targets;

	while (unlikely(*link != target))
		link = &(*link)->next;
	*link = target->next;
	/* Pairs with the cmpxchg_acquire() of the next owner or borrower. */
	smp_store_release(&target->owner, PFM_OWNER_NONE);
}

/* These are for the owner, between pfm_cpu_enter() and pfm_cpu_exit(). */
void pfm_target_fold(struct pfm_cpu *cpu, struct pfm_target *target);
bool pfm_target_pause(struct pfm_cpu *cpu, struct pfm_target *target, struct pt_regs *regs);
void pfm_target_resume(struct pfm_cpu *cpu, struct pfm_target *target);

/* @cpu is NULL if the target is borrowed. Interrupts are off. */
typedef void pfm_target_fn(struct pfm_cpu *cpu, struct pfm_target *target, void *arg);

enum pfm_visit {
	PFM_VISIT_READ,		/* its values are current, and it goes on counting */
	PFM_VISIT_CHANGE,	/* it is paused meanwhile */
	PFM_VISIT_LAST,		/* it is paused, and the function may let go of it */
};

void pfm_target_visit(struct pfm_target *target, enum pfm_visit how, pfm_target_fn *fn, void *arg);

#endif
