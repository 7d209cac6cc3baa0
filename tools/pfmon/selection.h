/* SPDX-License-Identifier: MIT */
/* The events that one run counts, as a planned monitor. */
#ifndef PFMON_SELECTION_H
#define PFMON_SELECTION_H

#include "job.h"

#define ALL_SETS (-1)

struct selection {
	struct pfmon *monitor;	/* NULL if this run has nothing to count */
	size_t nr;
	size_t *event;		/* the result's index for each of the monitor's */
};

/*
 * Plans a monitor of one @set, or of ALL_SETS, for the command @pid (or 0).
 * The first call adds the events to the job's result. Exits on failure.
 */
void selection_plan(struct selection *selection, struct job *job, pid_t pid, int set);
void selection_close(struct selection *selection);

#endif
