/* SPDX-License-Identifier: MIT */
/* One run of a command with 24 events, multiplexed by the module or by perf_event. */
#ifndef SELFTESTS_MUX_MEASURE_H
#define SELFTESTS_MUX_MEASURE_H

#include <pfmon.h>

#define NR_SIGNALS	3
#define NR_EVENTS	24	/* the signals, over and over */

struct run {
	struct pfmon_count counts[NR_EVENTS];
	double cpu_ns;		/* as the scheduler saw it */
	int nr_sets;
};

/* Branches, loads and stores in user mode, as @nr names. Valid until the next call. */
const char *event_list(int nr);

/* These exit if anything fails. With NR_SIGNALS events nothing is multiplexed. */
void run_ours(struct run *run, const char *const *command, int nr_events, const char *policy,
	      uint64_t seed);
void run_perf(struct run *run, const char *const *command, int interval_ms);

#endif
