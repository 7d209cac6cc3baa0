// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/sched/clock.h>
#include <linux/sched/task.h>

#include "pmu/holding.h"

struct pfm_pmu pfm_pmu __read_mostly = { .state = PFM_PMU_ABSENT };

struct pfm_holding __percpu *pfm_holdings;
const struct pfm_lease_user *pfm_lease_user;

static void grant(struct pfm_holding *holding, unsigned int slots)
{
	holding->grant.slots = slots;
	smp_call_function_single(holding->cpu, pfm_lease_user->granted, &holding->grant, true);
}

/* Have the CPU's targets look for slots again, and blame @gap if they find too few. */
void pfm_holding_announce(struct pfm_holding *holding, unsigned int gap)
{
	holding->grant.gap = gap;
	grant(holding, holding->grant.slots);
}

static unsigned int placed_slots(struct pfm_holding *holding)
{
	unsigned long held = pfm_slots_for(holding->held);
	unsigned int slot, placed = 0;

	for_each_set_bit(slot, &held, PFM_MAX_SLOTS)
		placed |= pfm_slot_placed(holding->grant.events[slot]) << slot;
	return placed;
}

static void enable(struct pfm_holding *holding, unsigned int slot)
{
	struct perf_event *event = holding->grant.events[slot];

	holding->grant.epochs[slot] = local_clock() - event->total_time_running;
	perf_event_enable(event);
}

/* For how long an evicted slot has been without a counter. */
u64 pfm_lease_lost_for(struct perf_event *event, u64 epoch)
{
	return max_t(s64, local_clock() - epoch - event->total_time_running, 0);
}

/* Have the driver place the evicted slots again, and those with a wish. */
static void revive(struct pfm_holding *holding)
{
	unsigned long wished = xchg(&holding->wished, 0) & pfm_slots_for(holding->held);
	unsigned long slots = (pfm_slots_for(holding->held) & ~placed_slots(holding)) | wished;
	unsigned int slot;

	if (!slots)
		return;
	grant(holding, holding->grant.slots & ~slots);
	for_each_set_bit(slot, &wished, PFM_MAX_SLOTS) {
		perf_event_disable(holding->grant.events[slot]);
		pmu_shadow(holding->grant.events[slot], READ_ONCE(holding->wishes[slot]));
	}
	for_each_set_bit(slot, &slots, PFM_MAX_SLOTS)
		enable(holding, slot);
}

/* perf would ask whether the caller may watch a whole CPU, but the slot is the module's. */
static struct perf_event *create(struct pfm_holding *holding, int fixed, bool disabled,
				 unsigned long slot)
{
	struct cred *kernels = prepare_kernel_cred(&init_task);
	struct perf_event *event;
	const struct cred *callers;

	if (!kernels)
		return ERR_PTR(-ENOMEM);
	callers = override_creds(kernels);
	event = pfm_slot_create(holding->cpu, fixed, disabled, pfm_lease_user->overflow,
				(void *)slot);
	revert_creds(callers);
	put_cred(kernels);
	return event;
}

static int add_slot(struct pfm_holding *holding, unsigned long slot)
{
	int fixed = slot < PFM_MAX_GENERAL ? -1 : slot - PFM_MAX_GENERAL;
	struct perf_event *event;

	holding->grant.epochs[slot] = local_clock();
	event = create(holding, fixed, false, slot);
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOMEM ? -ENOMEM : -EBUSY;
	/* Creating a pinned event succeeds even when no counter is free. */
	if (!pfm_slot_placed(event)) {
		perf_event_release_kernel(event);
		return -EBUSY;
	}
	pmu_set_readable(event, true);
	holding->grant.events[slot] = event;
	if (fixed < 0)
		holding->held.general++;
	else
		holding->held.fixed |= BIT(fixed);
	return 0;
}

/* Make @need usable on a CPU that has no obstacle. */
int pfm_holding_provide(struct pfm_holding *holding, struct pfm_demand need)
{
	unsigned int slot, placed;
	unsigned long missing;
	int err = 0;

	if (need.general > pfm_lease_limit())
		return -EBUSY;
	revive(holding);
	missing = pfm_slots_for(need) & ~pfm_slots_for(holding->held);
	for_each_set_bit(slot, &missing, PFM_MAX_SLOTS) {
		err = add_slot(holding, slot);
		if (err)
			break;
	}
	placed = placed_slots(holding);
	if (placed != holding->grant.slots)
		grant(holding, placed);
	return err ?: pfm_slots_for(need) & ~placed ? -EBUSY : 0;
}

/* Give back all but @keep. Returns whether there was any. */
bool pfm_holding_trim(struct pfm_holding *holding, struct pfm_demand keep)
{
	unsigned int slot;
	unsigned long gone;

	keep.general = min(keep.general, holding->held.general);
	keep.fixed &= holding->held.fixed;
	gone = pfm_slots_for(holding->held) & ~pfm_slots_for(keep);
	if (!gone)
		return false;
	grant(holding, holding->grant.slots & ~gone);
	for_each_set_bit(slot, &gone, PFM_MAX_SLOTS) {
		pmu_set_readable(holding->grant.events[slot], false);
		perf_event_release_kernel(holding->grant.events[slot]);
	}
	holding->held = keep;
	return true;
}

/* @slot should be on a counter that can count @selector. */
void pfm_lease_wish(unsigned int slot, u64 selector)
{
	struct pfm_holding *holding = this_cpu_ptr(pfm_holdings);

	WRITE_ONCE(holding->wishes[slot], selector);
	smp_mb__before_atomic(); /* pairs with the xchg() in revive() */
	set_bit(slot, &holding->wished);
}

bool pfm_lease_refused(void)
{
	return this_cpu_read(pfm_holdings->refused);
}

void pfm_lease_give_up(void)
{
	this_cpu_write(pfm_holdings->refused, true);
}

void pfm_lease_ask_again(void)
{
	this_cpu_write(pfm_holdings->asks_again, true);
}

/* The counters that others have pinned: we cannot displace those. */
struct pfm_demand pfm_holding_pinned_by_others(struct pfm_holding *holding)
{
	struct pfm_demand pinned = {};
	struct perf_event *event;
	int counter;

	raw_spin_lock_irq(&holding->perf->lock);
	list_for_each_entry(event, &holding->perf->event_list, event_entry) {
		if (event->pmu != pfm_pmu.perf || !event->group_leader->attr.pinned ||
		    !pfm_slot_placed(event) || event->overflow_handler == pfm_lease_user->overflow)
			continue;
		counter = pmu_counter(event);
		if (counter >= 0)
			pinned.general++;
		else if (-1 - counter < pfm_pmu.nr_fixed)
			pinned.fixed |= BIT(-1 - counter);
	}
	raw_spin_unlock_irq(&holding->perf->lock);
	return pinned;
}

/* A disabled event disturbs nobody, and tells which PMU a CPU has. */
void pfm_holding_survey(struct pfm_holding *holding, bool may_choose_pmu)
{
	struct perf_event *event = create(holding, -1, true, 0);

	if (IS_ERR(event))
		return;
	if (!pfm_pmu.perf && may_choose_pmu && !pmu_probe(event))
		pfm_pmu.perf = event->pmu;
	/* A CPU's context is part of perf's per-CPU data, and outlives the event. */
	holding->perf = event->ctx;
	WRITE_ONCE(holding->alike, event->pmu == pfm_pmu.perf);
	perf_event_release_kernel(event);
}
