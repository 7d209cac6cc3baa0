/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's slots, as perf events: for lease.c alone, under its mutex. A CPU
 * drives only the slots of its latest grant, so a slot is taken out of the grant
 * before perf is asked to disable or release it.
 */
#ifndef PFM_HOLDING_H
#define PFM_HOLDING_H

#include "pmu/lease.h"

struct pfm_holding {
	struct pfm_grant grant;
	struct pfm_demand held;
	struct pfm_demand resident;
	struct perf_event_context *perf;	/* perf's own list for this CPU */
	int cpu;
	bool online;
	bool alike;				/* it has the PMU that we drive */
	/* Written by the CPU itself, without the mutex. */
	bool refused;				/* asking again before the upkeep is futile */
	bool asks_again;			/* for a grant, at the upkeep */
	unsigned long wished;
	u64 wishes[PFM_MAX_SLOTS];
};

extern struct pfm_holding __percpu *pfm_holdings;
extern const struct pfm_lease_user *pfm_lease_user;

static inline struct pfm_holding *pfm_holding_of(int cpu)
{
	return per_cpu_ptr(pfm_holdings, cpu);
}

static inline unsigned int pfm_slots_for(struct pfm_demand demand)
{
	/* A claim that no served CPU has had to meet may be for any number. */
	unsigned int general = min_t(unsigned int, demand.general, PFM_MAX_GENERAL);

	return (BIT(general) - 1) | demand.fixed << PFM_MAX_GENERAL;
}

void pfm_holding_survey(struct pfm_holding *holding, bool may_choose_pmu);
void pfm_holding_announce(struct pfm_holding *holding, unsigned int gap);
int pfm_holding_provide(struct pfm_holding *holding, struct pfm_demand need);
bool pfm_holding_trim(struct pfm_holding *holding, struct pfm_demand keep);
struct pfm_demand pfm_holding_pinned_by_others(struct pfm_holding *holding);

#endif
