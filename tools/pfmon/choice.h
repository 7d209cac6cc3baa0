/* SPDX-License-Identifier: MIT */
/* From -e, -c, -m and the defaults to one list of events. */
#ifndef PFMON_CHOICE_H
#define PFMON_CHOICE_H

#include <linux/perf_event.h>

#include "job.h"

/* Sets the job's metrics and its events. The user's own come first, in order. */
void choice_make(struct job *job);
/* Adds a monitor's events to @result. */
void choice_describe(struct result *result, const struct pfmon *monitor);

/* A clock runs at both levels, whichever were asked for. */
static inline bool is_clock(const struct pfmon_event *event)
{
	return event->perf_type == PERF_TYPE_SOFTWARE &&
	       (event->perf_config[0] == PERF_COUNT_SW_CPU_CLOCK ||
		event->perf_config[0] == PERF_COUNT_SW_TASK_CLOCK);
}

#endif
