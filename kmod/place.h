/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a set on a CPU's slots. The usual case is inline, for the set switch. */
#ifndef PFM_PLACE_H
#define PFM_PLACE_H

#include "switch.h"

bool pfm_selectors_fit(const struct pfm_selector *selectors, u32 pmcs, u32 available,
		       struct pfm_demand *demand);
void pfm_place_plan(struct pfm_set *set);
void pfm_place_rarely(struct pfm_cpu *cpu, struct pfm_target *target);

static __always_inline struct pfm_slot **pfm_assign(struct pfm_slot **link, struct pfm_slot *slot,
						    unsigned int pmd)
{
	slot->pmd = pmd;
	slot->offset = offsetof(struct pfm_set_state, counters) + pmd * sizeof(struct pfm_counter);
	*link = slot;
	return &slot->next;
}

/* Write the selector if it differs. A snapshot must follow. */
static __always_inline bool pfm_program(struct pfm_slot *slot, u64 bits)
{
	return pmu_selected(slot->event, bits) || likely(pmu_select(slot->event, bits));
}

/* The usual case: no PMD is tied to certain counters, and each slot is where it was made. */
static __always_inline bool pfm_place_by_plan(struct pfm_cpu *cpu, const struct pfm_set *set,
					      u32 plan)
{
	unsigned long vacant = cpu->granted & ~cpu->taken, left = vacant, pmd;
	struct pfm_slot **link = &cpu->stamp_chain, *slot;
	long fixed, counter;

	pfm_for_each_bit(pmd, plan >> PFM_MAX_PMCS) {
		/* A write under way may have made the plan stale. */
		fixed = READ_ONCE(set->regs[pmd].selector.fixed);
		if (unlikely(fixed < 0 || !(left & BIT(PFM_MAX_GENERAL + fixed))))
			return false;
		left ^= BIT(PFM_MAX_GENERAL + fixed);
		slot = &cpu->slots[PFM_MAX_GENERAL + fixed];
		counter = pmu_counter(slot->event);
		link = pfm_assign(link, slot, pmd);
		if (unlikely(!pfm_slot_placed(slot->event) || (counter < 0 && counter != -1 - fixed) ||
			     !pfm_program(slot, set->regs[pmd].selector.bits)))
			return false;
	}
	pfm_for_each_bit(pmd, plan & GENMASK(PFM_MAX_PMCS - 1, 0)) {
		if (unlikely(!(left & GENMASK(PFM_MAX_GENERAL - 1, 0))))
			return false;
		slot = &cpu->slots[__ffs(left)];
		left &= left - 1;
		link = pfm_assign(link, slot, pmd);
		if (unlikely(!pfm_slot_placed(slot->event) || pmu_counter(slot->event) < 0 ||
			     !pfm_program(slot, set->regs[pmd].selector.bits)))
			return false;
	}
	*link = NULL;
	cpu->stamp_slots = vacant ^ left;
	return true;
}

static __always_inline bool pfm_snapshot_but(struct pfm_cpu *cpu, u32 unmoved)
{
	unsigned long slot;

	if (!unmoved)
		return pfm_snapshot_all(cpu->stamp_chain);
	pfm_for_each_bit(slot, cpu->stamp_slots & ~unmoved)
		if (!pfm_snapshot(&cpu->slots[slot]))
			return false;
	return true;
}

/*
 * Resume a target whose set the slots do not hold. Choose free slots, write the
 * selectors that differ, take snapshots, and leave the choice under the CPU's stamp.
 * The slots in @unmoved have counted nothing since their last snapshot.
 */
static __always_inline void pfm_place(struct pfm_cpu *cpu, struct pfm_target *target, u32 unmoved)
{
	const struct pfm_set *set = target->set;
	u32 plan;

	/* Pairs with pfm_set_restamp(): a stamp never names older selectors. */
	cpu->stamp = smp_load_acquire(&set->stamp);
	/* Pairs with pfm_place_plan(). */
	plan = smp_load_acquire(&set->plan);
	if (unlikely(!plan)) {
		pfm_place_rarely(cpu, target);
	} else if (unlikely(!pfm_place_by_plan(cpu, set, plan) || !pfm_snapshot_but(cpu, unmoved))) {
		/* It may have got halfway. */
		cpu->soiled |= cpu->granted;
		pfm_place_rarely(cpu, target);
	} else {
		cpu->soiled |= cpu->stamp_slots;
		pfm_take_slots(cpu, target, pmu_clock());
	}
}

#endif
