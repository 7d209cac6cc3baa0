// SPDX-License-Identifier: GPL-2.0
/* Pausing and resuming a target, and reaching it from a command. */
#include <linux/delay.h>

#include "overflow.h"
#include "resident.h"
#include "switch.h"
#include "thread.h"
#include "view.h"

#define CALL_PAUSE_US	5

static void note_gap(struct pfm_target *target, unsigned int gap)
{
	if (~atomic_read(&target->ctx->gaps) & gap)
		atomic_or(gap, &target->ctx->gaps);
}

/* A slot is stopped: for a moment, or because perf has evicted it. */
void pfm_target_slot_stands(struct pfm_cpu *cpu, struct pfm_target *target, struct pfm_slot *slot)
{
	if (pfm_slot_placed(slot->event))
		return;
	target->state->counters[slot->pmd].missed +=
		min(pmu_clock() - target->since,
		    pfm_lease_lost_for(slot->event, cpu->epochs[slot - cpu->slots]));
	note_gap(target, PFM_GAP_BUSY);
	cpu->stamp = 0;
}

static void fold_starved(struct pfm_cpu *cpu, struct pfm_target *target)
{
	u64 now = pmu_clock();
	/* A sleep may reset the clock under the thread that asked for it. */
	u64 elapsed = max_t(s64, now - target->since, 0);

	target->since = now;
	/* A thread that waits in the kernel misses no events of user mode. */
	if (target->held_back && !(target->set->levels & PFM_LEVEL_KERNEL)) {
		target->time += elapsed;
		target->state->active += elapsed;
	} else {
		target->uncounted += elapsed;
		note_gap(target, cpu->gap);
	}
}

void pfm_target_fold(struct pfm_cpu *cpu, struct pfm_target *target)
{
	if (likely(target->activity == PFM_COUNTING))
		pfm_fold(cpu, target);
	else if (target->activity == PFM_STARVED)
		fold_starved(cpu, target);
}

bool pfm_target_pause_rarely(struct pfm_cpu *cpu, struct pfm_target *target, struct pt_regs *regs)
{
	struct pfm_slot *slot;

	if (target->activity != PFM_COUNTING) {
		pfm_target_fold(cpu, target);
		target->activity = PFM_PAUSED;
		return false;
	}
	pfm_fold(cpu, target);
	if (target->view)
		pfm_view_close(cpu, target);
	pfm_release_slots(cpu, target);
	if (!target->state->armed)
		return false;
	for (slot = target->chain; slot; slot = slot->next)
		if (target->state->armed & BIT(slot->pmd))
			pfm_overflow_disarm(slot);
	return pfm_overflow_settle(cpu, target, regs);
}

/*
 * Take a target off the counters. Overflows whose interrupt has not come are
 * dealt with now, as if it had come at @regs, so a paused target has none
 * pending. Returns whether one of them switched sets.
 */
bool pfm_target_pause(struct pfm_cpu *cpu, struct pfm_target *target, struct pt_regs *regs)
{
	if (target->activity == PFM_PAUSED || pfm_pause_plainly(cpu, target))
		return false;
	return pfm_target_pause_rarely(cpu, target, regs);
}

void pfm_target_arm(struct pfm_cpu *cpu, struct pfm_target *target)
{
	struct pfm_slot *slot;

	for (slot = target->chain; slot; slot = slot->next)
		if (target->state->armed & BIT(slot->pmd))
			pfm_overflow_arm(cpu, target, slot);
}

/* Put a paused target on the counters, unless it has a reason not to count. */
void pfm_target_resume(struct pfm_cpu *cpu, struct pfm_target *target)
{
	pfm_resume(cpu, target, false);
}

struct visit {
	struct pfm_target *target;
	enum pfm_visit how;
	pfm_target_fn *fn;
	void *arg;
	bool done;
};

static __always_inline void visit_owned(struct pfm_target *target, enum pfm_visit how,
					pfm_target_fn *fn, void *arg)
{
	struct pfm_cpu *cpu = pfm_cpu_enter();

	if (how == PFM_VISIT_READ) {
		pfm_target_fold(cpu, target);
		if (unlikely(pfm_overflow_pending(target->state)))
			how = PFM_VISIT_CHANGE;
	}
	if (how != PFM_VISIT_READ && target->activity != PFM_PAUSED &&
	    !pfm_pause_plainly(cpu, target))
		pfm_target_pause_rarely(cpu, target, NULL);
	fn(cpu, target, arg);
	if (how == PFM_VISIT_CHANGE && !target->idle)
		pfm_resume(cpu, target, false);
	pfm_cpu_exit(cpu);
}

static __always_inline bool visit_borrowed(struct pfm_target *target, pfm_target_fn *fn, void *arg)
{
	if (cmpxchg_acquire(&target->owner, PFM_OWNER_NONE, PFM_OWNER_BORROWED) != PFM_OWNER_NONE)
		return false;
	if (unlikely(target->parked))
		pfm_resident_fold_parked(target);
	fn(NULL, target, arg);
	/* Pairs with the cmpxchg_acquire() of the next owner or borrower. */
	smp_store_release(&target->owner, PFM_OWNER_NONE);
	return true;
}

static void try_visit(void *arg)
{
	struct visit *visit = arg;
	struct pfm_target *target = visit->target;

	if (READ_ONCE(target->owner) == smp_processor_id()) {
		visit_owned(target, visit->how, visit->fn, visit->arg);
		visit->done = true;
	} else {
		visit->done = visit_borrowed(target, visit->fn, visit->arg);
	}
}

/*
 * One call to a CPU at a time, and a pause between two. Calls outrank x86's timer,
 * and long ones from many threads would otherwise keep that CPU from its tick.
 */
static void call_owner(int owner, struct visit *visit)
{
	static DEFINE_PER_CPU(spinlock_t, callers) = __SPIN_LOCK_UNLOCKED(callers);
	spinlock_t *lock = per_cpu_ptr(&callers, owner);

	spin_lock(lock);
	smp_call_function_single(owner, try_visit, visit, true);
	if (spin_is_contended(lock))
		udelay(CALL_PAUSE_US);
	spin_unlock(lock);
}

static noinline void visit_elsewhere(struct pfm_target *target, enum pfm_visit how,
				     pfm_target_fn *fn, void *arg)
{
	struct visit visit = { target, how, fn, arg };
	int owner;

	do {
		owner = READ_ONCE(target->owner);
		if (owner >= 0) {
			call_owner(owner, &visit);
		} else {
			local_irq_disable();
			try_visit(&visit);
			local_irq_enable();
		}
	} while (!visit.done);
}

/* Call @fn with the target to itself, wherever that is. Interrupts are on. */
void pfm_target_visit(struct pfm_target *target, enum pfm_visit how, pfm_target_fn *fn, void *arg)
{
	bool done = true;

	local_irq_disable();
	if (likely(READ_ONCE(target->owner) == smp_processor_id()))
		visit_owned(target, how, fn, arg);
	else
		done = visit_borrowed(target, fn, arg);
	local_irq_enable();
	if (!done)
		visit_elsewhere(target, how, fn, arg);
}
