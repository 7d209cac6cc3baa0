/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting a target on the counters and taking it off. The common cases are
 * inline, for the context switch; target.c has the others.
 */
#ifndef PFM_SWITCH_H
#define PFM_SWITCH_H

#include "context.h"

void pfm_target_slot_stands(struct pfm_cpu *cpu, struct pfm_target *target, struct pfm_slot *slot);
bool pfm_target_pause_rarely(struct pfm_cpu *cpu, struct pfm_target *target, struct pt_regs *regs);
void pfm_target_resume_rarely(struct pfm_cpu *cpu, struct pfm_target *target);
void pfm_target_arm(struct pfm_cpu *cpu, struct pfm_target *target);

/* Returns false if the slot stands still. */
static __always_inline bool pfm_fold_count(struct pfm_set_state *state, struct pfm_slot *slot)
{
	u64 total;
	bool running = pfm_slot_read(slot->event, &total);

	state->counters[slot->pmd].count += total - slot->base;
	slot->base = total;
	return running;
}

/* Bring a counting target's values and times up to now. */
static __always_inline void pfm_fold(struct pfm_cpu *cpu, struct pfm_target *target)
{
	struct pfm_set_state *state = target->state;
	unsigned long slot;
	u64 elapsed;

	pfm_for_each_bit(slot, target->slots)
		if (unlikely(!pfm_fold_count(state, &cpu->slots[slot])))
			pfm_target_slot_stands(cpu, target, &cpu->slots[slot]);
	elapsed = pmu_clock() - target->since;
	target->since += elapsed;
	target->time += elapsed;
	state->active += elapsed;
}

static __always_inline void pfm_release_slots(struct pfm_cpu *cpu, struct pfm_target *target)
{
	cpu->taken &= ~target->slots;
	target->activity = PFM_PAUSED;
}

/* Returns true if that was all, so that the slots' snapshots are of this moment. */
static __always_inline bool pfm_pause_plainly(struct pfm_cpu *cpu, struct pfm_target *target)
{
	if (unlikely(target->activity != PFM_COUNTING || target->state->armed))
		return false;
	pfm_fold(cpu, target);
	pfm_release_slots(cpu, target);
	return true;
}

/* Returns false if a slot has lost its counter. */
static __always_inline bool pfm_snapshot(struct pfm_cpu *cpu, u32 slots)
{
	struct pfm_slot *slot;
	unsigned long i;

	pfm_for_each_bit(i, slots) {
		slot = &cpu->slots[i];
		if (unlikely(!pfm_slot_read(slot->event, &slot->base)) &&
		    !pfm_slot_placed(slot->event))
			return false;
	}
	return true;
}

static __always_inline void pfm_take_slots(struct pfm_cpu *cpu, struct pfm_target *target,
					   u32 slots, u64 now)
{
	cpu->taken |= slots;
	target->slots = slots;
	target->since = now;
	target->activity = PFM_COUNTING;
	if (unlikely(target->state->armed))
		pfm_target_arm(cpu, target);
	if (target->slice_end)
		pfm_cpu_wake_by(cpu, pfm_target_slice_due(target));
}

/* For a paused target. With @inherits, the switch-out's snapshots serve if they can. */
static __always_inline void pfm_resume(struct pfm_cpu *cpu, struct pfm_target *target,
				       bool inherits)
{
	u32 slots = cpu->stamp_slots;

	if (unlikely(target->idle))
		return;
	if (unlikely(cpu->stamp != READ_ONCE(target->set->stamp) || cpu->taken & slots))
		pfm_target_resume_rarely(cpu, target);
	else if (inherits)
		pfm_take_slots(cpu, target, slots, cpu->heir_time);
	else if (likely(pfm_snapshot(cpu, slots)))
		pfm_take_slots(cpu, target, slots, pmu_clock());
	else
		pfm_target_resume_rarely(cpu, target);
}

#endif
