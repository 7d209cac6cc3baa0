/* SPDX-License-Identifier: GPL-2.0 */
/* A CPU: its slots, the targets that are on it, its timer and its interrupt budget. */
#ifndef PFM_CPU_H
#define PFM_CPU_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>

#include "pmu/lease.h"

#define pfm_for_each_bit(bit, mask)						\
	for (unsigned long __left = (mask); __left && ((bit) = __ffs(__left), true);	\
	     __left &= __left - 1)

struct pfm_slot {
	struct perf_event *event;
	u64 base;		/* its running total when it was last folded */
	/* Of the target that has it, or that had it last. */
	struct pfm_slot *next;
	u32 offset;		/* of the PMD's counter in a struct pfm_set_state */
	u32 pmd;
	/* While each of its interrupts is just one more sample, after the same period. */
	struct pfm_target *sampler;
};

/* Only the CPU itself touches this, with interrupts off. */
struct pfm_cpu {
	struct pfm_slot slots[PFM_MAX_SLOTS];
	struct pfm_target *targets;
	int id;
	bool busy;			/* an NMI must keep its hands off */
	u32 taken;			/* slots */

	/* The slots still hold this set, so another of its threads need not place it. */
	u64 stamp;
	u32 stamp_slots;
	struct pfm_slot *stamp_chain;
	/* Whose switch-in comes next, and may start from the switch-out's snapshot. */
	const void *heir;
	u64 heir_time;

	u32 soiled;			/* slots that have counted since they were wiped */
	u32 granted;			/* slots */
	u64 epochs[PFM_MAX_SLOTS];
	u32 gap;			/* PFM_GAP_*, should they be too few */

	u64 timer_due;			/* U64_MAX while the timer is idle */
	u64 respite;			/* between two firings, if interrupts are slow */
	u64 not_before;			/* so that a new start does not cut a respite off */
	bool in_timer;
	bool awaits_timer;		/* as proof that overflows leave the CPU time for other work */
	struct hrtimer timer;
	struct irq_work probe;		/* of how slow interrupts are */
	u64 probed_at;
	u64 next_probe;
	struct irq_work refresh;

	u64 budget_since;
	u64 budget_spent;		/* nanoseconds that the interrupts since then stand for */
	bool budget_feeds_itself;	/* some of them were of a set that counts the kernel */
	u64 throttled_until;		/* 0 if it is not */
};

DECLARE_PER_CPU_ALIGNED(struct pfm_cpu, pfm_cpus);

/* Interrupts are off. Keep the overflow handler out too, where that is an NMI. */
static __always_inline struct pfm_cpu *pfm_cpu_enter(void)
{
	struct pfm_cpu *cpu = this_cpu_ptr(&pfm_cpus);

	lockdep_assert_irqs_disabled();
	WRITE_ONCE(cpu->busy, true);
	barrier();
	return cpu;
}

static __always_inline void pfm_cpu_exit(struct pfm_cpu *cpu)
{
	barrier();
	WRITE_ONCE(cpu->busy, false);
}

void pfm_cpu_start_timer(struct pfm_cpu *cpu, u64 due);

/*
 * Have the timer fire by @due. It is not stopped when its reason goes away, as
 * starting it again at each context switch would cost more than firing in vain.
 */
static __always_inline void pfm_cpu_wake_by(struct pfm_cpu *cpu, u64 due)
{
	if (due >= cpu->timer_due)
		return;
	if (cpu->in_timer)
		cpu->timer_due = due;
	else
		pfm_cpu_start_timer(cpu, due);
}

void pfm_cpu_granted(void *grant);
void pfm_cpus_init(void);
void pfm_cpus_exit(void);

#endif
