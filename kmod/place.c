// SPDX-License-Identifier: GPL-2.0
/*
 * Which slot counts which PMD. perf moves slots between counters, also onto
 * fixed ones, so this goes by where each slot is now.
 */
#include <linux/sched/signal.h>

#include "place.h"
#include "thread.h"

/* A bipartite matching of PMDs to places, which are slots or counters. */
struct matching {
	u32 options[PFM_MAX_PMDS];
	u8 holder[BITS_PER_TYPE(u32)];
	u32 used;
	u32 tried;
};

/* Recurses once for each PMD that has to move, so at most PFM_MAX_PMDS deep. */
static bool displace(struct matching *m, unsigned int pmd)
{
	u32 vacant = m->options[pmd] & ~m->used;
	unsigned int place;

	if (vacant) {
		place = __ffs(vacant);
		m->used |= BIT(place);
		m->holder[place] = pmd;
		return true;
	}
	pfm_for_each_bit(place, m->options[pmd]) {
		if (m->tried & BIT(place))
			continue;
		m->tried |= BIT(place);
		if (displace(m, m->holder[place])) {
			m->holder[place] = pmd;
			return true;
		}
	}
	return false;
}

static __always_inline bool match(struct matching *m, unsigned int pmd, u32 options)
{
	m->options[pmd] = options;
	m->tried = 0;
	return displace(m, pmd);
}

/*
 * Whether the selectors named in @pmcs can be on the counters together, given
 * the PMCs in @available. Sets @demand to the slots that they need.
 */
bool pfm_selectors_fit(const struct pfm_selector *selectors, u32 pmcs, u32 available,
		       struct pfm_demand *demand)
{
	u32 general = BIT(pfm_pmu.nr_general) - 1;
	u32 fixed = available >> pfm_pmu.nr_general;
	const struct pfm_selector *selector;
	struct matching m = {};
	unsigned int pmd;

	*demand = (struct pfm_demand){};
	pfm_for_each_bit(pmd, pmcs) {
		selector = &selectors[pmd];
		if (selector->fixed >= 0 && fixed & ~demand->fixed & BIT(selector->fixed))
			demand->fixed |= BIT(selector->fixed);
		else if (match(&m, pmd, general & (selector->counters ?: general)))
			demand->general++;
		else
			return false;
	}
	return demand->general <= hweight32(available & general);
}

static u32 slots_on(const struct pfm_cpu *cpu, u32 slots, u32 counters)
{
	unsigned int slot;
	u32 found = 0;

	pfm_for_each_bit(slot, slots)
		if (counters & BIT(pmu_counter(cpu->slots[slot].event)))
			found |= BIT(slot);
	return found;
}

/* There are slots enough, in the wrong places. The driver places by the selector. */
static void wish_for(const struct pfm_set *set, u32 pmcs, u32 slots)
{
	const struct pfm_selector *selector;
	unsigned int pmd, slot;

	pfm_for_each_bit(pmd, pmcs) {
		selector = &set->regs[pmd].selector;
		if (selector->fixed >= 0 && slots & BIT(PFM_MAX_GENERAL + selector->fixed))
			slot = PFM_MAX_GENERAL + selector->fixed;
		else
			slot = __ffs(slots);
		slots &= ~BIT(slot);
		pfm_lease_wish(slot, selector->bits);
	}
}

/* Call after changing a set's selectors, and before it gets its new stamp. */
void pfm_place_plan(struct pfm_set *set)
{
	const struct pfm_selector *selector;
	unsigned int pmd, wanted = 0;
	u32 plan = 0;

	pfm_for_each_bit(pmd, set->pmcs) {
		selector = &set->regs[pmd].selector;
		if (selector->counters) {
			plan = 0;
			break;
		}
		if (selector->fixed >= 0 && set->demand.fixed & ~wanted & BIT(selector->fixed)) {
			wanted |= BIT(selector->fixed);
			plan |= BIT(PFM_MAX_PMCS + pmd);
		} else {
			plan |= BIT(pmd);
		}
	}
	/* Pairs with pfm_place(): it must not program a selector that is still zero. */
	smp_store_release(&set->plan, plan);
}

static bool choose_by_matching(struct pfm_cpu *cpu, const struct pfm_set *set, u32 pmcs)
{
	u32 on_fixed[PFM_MAX_FIXED] = {}, general = 0, placed = 0, options;
	struct pfm_slot **link = &cpu->stamp_chain;
	const struct pfm_selector *selector;
	struct matching m __uninitialized;
	struct perf_event *event;
	unsigned int pmd, slot;
	int counter;

	pfm_for_each_bit(slot, cpu->granted & ~cpu->taken) {
		event = cpu->slots[slot].event;
		if (!pfm_slot_placed(event))
			continue;
		placed |= BIT(slot);
		counter = pmu_counter(event);
		if (counter >= 0)
			general |= BIT(slot);
		else if (-1 - counter < PFM_MAX_FIXED)
			on_fixed[-1 - counter] = BIT(slot);
	}

	m.used = 0;
	pfm_for_each_bit(pmd, pmcs) {
		selector = &set->regs[pmd].selector;
		counter = READ_ONCE(selector->fixed);
		if (counter >= 0 && on_fixed[counter] & ~m.used)
			options = on_fixed[counter];
		else if (selector->counters)
			options = slots_on(cpu, general, selector->counters);
		else
			options = general;
		if (!match(&m, pmd, options)) {
			if (hweight32(placed) >= hweight32(pmcs))
				wish_for(set, pmcs, placed);
			return false;
		}
	}

	pfm_for_each_bit(slot, m.used)
		link = pfm_assign(link, &cpu->slots[slot], m.holder[slot]);
	*link = NULL;
	cpu->stamp_slots = m.used;
	return true;
}

static bool place_by_matching(struct pfm_cpu *cpu, const struct pfm_set *set)
{
	struct pfm_slot *slot;

	/* Pairs with apply_pmcs(). */
	if (!choose_by_matching(cpu, set, smp_load_acquire(&set->pmcs)))
		return false;
	cpu->soiled |= cpu->stamp_slots;
	for (slot = cpu->stamp_chain; slot; slot = slot->next)
		if (!pfm_program(slot, set->regs[slot->pmd].selector.bits))
			return false;
	return pfm_snapshot_all(cpu->stamp_chain);
}

/* Any of the thread's targets may sit on slots that were leased for another. */
static void ask_for_slots(struct pfm_cpu *cpu, struct pfm_target *starved)
{
	struct pfm_target *other;

	if (!starved->link)
		pfm_lease_ask_again();
	if (pfm_lease_refused() || fatal_signal_pending(current))
		return;
	/* Task work runs last first, and the one that starved must be the one to give up. */
	if (starved->link && !starved->held_back)
		starved->held_back = pfm_thread_hold(starved->link);
	for (other = cpu->targets; other; other = other->next)
		if (other->link && !other->held_back)
			other->held_back = pfm_thread_hold(other->link);
}

void pfm_place_rarely(struct pfm_cpu *cpu, struct pfm_target *target)
{
	if (likely(place_by_matching(cpu, target->set))) {
		pfm_take_slots(cpu, target, pmu_clock());
		return;
	}
	cpu->stamp = 0;
	target->activity = PFM_STARVED;
	target->since = pmu_clock();
	ask_for_slots(cpu, target);
	/* It may read counters all the same, and the switch left their wiping to its view. */
	if (target->view)
		pfm_view_open(cpu, target);
	/* The return from an NMI runs no task work, and placing may work outside one. */
	if (in_nmi())
		irq_work_queue(&cpu->refresh);
}

void pfm_target_place(struct pfm_cpu *cpu, struct pfm_target *target)
{
	pfm_place(cpu, target, 0);
}
