// SPDX-License-Identifier: GPL-2.0
/*
 * A task that may read counters from user mode may read all of them, and ours
 * run on after their thread has left. So, as perf does with its own, wipe them
 * before such a task runs.
 */
#include "pmu/user.h"
#include "scrub.h"
#include "switch.h"
#include "thread.h"

/* Have the slots that nobody has count nothing, from a fixed value. Returns whether all do. */
bool pfm_scrub(struct pfm_cpu *cpu)
{
	struct perf_event *event;
	unsigned int slot;

	pfm_for_each_bit(slot, pfm_idle_soiled_slots(cpu)) {
		event = cpu->slots[slot].event;
		if (cpu->stamp_slots & BIT(slot))
			cpu->stamp = 0;
		if (pfm_slot_placed(event) && !pmu_silence(event))
			return false;
		pfm_slot_arm(event, PFM_MAX_PERIOD);
		cpu->soiled &= ~BIT(slot);
	}
	return true;
}

/* Opening a view wipes all but the slots that it is about to use, which is cheaper. */
static bool opens_view(struct task_struct *task)
{
	struct hlist_node *first = task->preempt_notifiers.first;
	struct pfm_link *link = first ? pfm_link_of(hlist_entry(first, struct preempt_notifier, link)) :
					NULL;
	struct pfm_target *target = link ? READ_ONCE(link->target) : NULL;

	return target && READ_ONCE(target->view) && !READ_ONCE(target->idle);
}

static noinline void scrub_for(struct task_struct *next)
{
	struct pfm_cpu *cpu = pfm_cpu_enter();
	struct pfm_target *target;

	if (cpu->soiled && !opens_view(next)) {
		/* This comes before the notifiers that would take them off. */
		for (target = cpu->targets; target; target = target->next)
			if (target->link)
				pfm_target_pause(cpu, target, NULL);
		pfm_scrub(cpu);
	}
	pfm_cpu_exit(cpu);
}

/* A probe of sched_switch, which runs under the run queue's lock. */
void pfm_scrub_on_switch(void *unused, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	/* On arm64 one thread of a process may be a reader, and another not. */
	if (unlikely(pmu_user_reads(next)) && (prev->mm != next->mm || !pmu_user_reads(prev)))
		scrub_for(next);
}
