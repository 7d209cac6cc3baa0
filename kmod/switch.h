/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting a target on the counters and taking it off. The common cases are
 * inline, for the context switch; target.c and place.c have the others.
 */
#ifndef PFM_SWITCH_H
#define PFM_SWITCH_H

#include "context.h"
#include "view.h"

void pfm_target_slot_stands(struct pfm_cpu *cpu, struct pfm_target *target, struct pfm_slot *slot);
bool pfm_target_pause_rarely(struct pfm_cpu *cpu, struct pfm_target *target, struct pt_regs *regs);
void pfm_target_place(struct pfm_cpu *cpu, struct pfm_target *target);
void pfm_target_arm(struct pfm_cpu *cpu, struct pfm_target *target);

static __always_inline struct pfm_counter *pfm_counter_at(struct pfm_set_state *state,
							  const struct pfm_slot *slot)
{
	return (void *)state + slot->offset;
}

/* Whether it needs more than snapshots: periods, or a view. */
static __always_inline bool pfm_is_equipped(const struct pfm_target *target)
{
	return target->state->armed | (unsigned long)target->view;
}

/* Returns false if the slot stands still. */
static __always_inline bool pfm_fold_count(struct pfm_set_state *state, struct pfm_slot *slot)
{
	u64 total;
	bool running = pfm_slot_read(slot->event, &total);

	pfm_counter_at(state, slot)->count += total - slot->base;
	slot->base = total;
	return running;
}

/* Bring a counting target's values and times up to now. */
static __always_inline void pfm_fold(struct pfm_cpu *cpu, struct pfm_target *target)
{
	struct pfm_set_state *state = target->state;
	struct pfm_slot *slot;
	u64 elapsed;

	for (slot = target->chain; slot; slot = slot->next)
		if (unlikely(!pfm_fold_count(state, slot)))
			pfm_target_slot_stands(cpu, target, slot);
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
	if (unlikely(target->activity != PFM_COUNTING || pfm_is_equipped(target)))
		return false;
	pfm_fold(cpu, target);
	pfm_release_slots(cpu, target);
	return true;
}

/* Returns false if the slot has lost its counter. */
static __always_inline bool pfm_snapshot(struct pfm_slot *slot)
{
	return likely(pfm_slot_read(slot->event, &slot->base)) || pfm_slot_placed(slot->event);
}

static __always_inline bool pfm_snapshot_all(struct pfm_slot *slot)
{
	for (; slot; slot = slot->next)
		if (!pfm_snapshot(slot))
			return false;
	return true;
}

/* Count on the slots that hold the CPU's stamp, from their snapshots at @now. */
static __always_inline void pfm_take_slots(struct pfm_cpu *cpu, struct pfm_target *target, u64 now)
{
	cpu->taken |= cpu->stamp_slots;
	target->slots = cpu->stamp_slots;
	target->chain = cpu->stamp_chain;
	target->since = now;
	target->activity = PFM_COUNTING;
	if (unlikely(pfm_is_equipped(target))) {
		if (target->state->armed)
			pfm_target_arm(cpu, target);
		if (target->view)
			pfm_view_open(cpu, target);
	}
	if (target->slice_end)
		pfm_cpu_wake_by(cpu, pfm_target_slice_due(target));
}

/* For a paused target. With @inherits, the switch-out's snapshots serve if they can. */
static __always_inline void pfm_resume(struct pfm_cpu *cpu, struct pfm_target *target,
				       bool inherits)
{
	if (unlikely(target->idle))
		return;
	if (unlikely(cpu->stamp != READ_ONCE(target->set->stamp) || cpu->taken & cpu->stamp_slots))
		pfm_target_place(cpu, target);
	else if (inherits)
		pfm_take_slots(cpu, target, cpu->heir_time);
	else if (likely(pfm_snapshot_all(cpu->stamp_chain)))
		pfm_take_slots(cpu, target, pmu_clock());
	else
		pfm_target_place(cpu, target);
}

#endif
