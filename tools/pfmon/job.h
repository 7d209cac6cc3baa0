/* SPDX-License-Identifier: MIT */
/* One invocation of pfmon, from its options to its result. */
#ifndef PFMON_JOB_H
#define PFMON_JOB_H

#include <stdio.h>

#include "launcher.h"
#include "metric.h"
#include "options.h"
#include "result.h"

struct job {
	struct options options;
	struct place place;
	struct metrics metrics;
	struct result result;

	char *events;		/* all of them, as the library takes them */
	unsigned int *levels;	/* of each, once they are planned */
	int nr_sets;		/* likewise */
	bool lost_output;	/* a file that was asked for could not be written */
};

#endif
