/* SPDX-License-Identifier: MIT */
/* The module's multiplexing, run on a timeline in place of a PMU. */
#ifndef PFMON_MUX_REPLAY_H
#define PFMON_MUX_REPLAY_H

#include <policy/schedule.h>

#include "timeline.h"

struct replay_setup {
	struct pfm_plan plan;
	size_t nr_events;	/* the traced ones, over again if these are more */
	uint32_t counters;	/* events in a set */
	uint64_t switch_ns;	/* less than PFM_MIN_SLICE_NS */
};

struct replay_outcome {
	struct pfm_result *results;	/* the caller's, one for each event */
	uint64_t enabled_ns;
	uint64_t switches;
};

static inline size_t replay_nr_sets(const struct replay_setup *setup)
{
	return (setup->nr_events + setup->counters - 1) / setup->counters;
}

void replay(const struct timeline *timeline, const struct replay_setup *setup,
	    struct replay_outcome *outcome);

#endif
