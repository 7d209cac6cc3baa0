/* SPDX-License-Identifier: MIT */
/* Many profiles as one: ranks are added up, and runs stand side by side. */
#ifndef PFMON_PROFILE_COMBINE_H
#define PFMON_PROFILE_COMBINE_H

#include "model.h"

struct combiner {
	struct profile *all;
	int only_tid;		/* or 0 */
	bool keep_threads;	/* otherwise all tallies are thread 0's, and take less room */
	size_t run_start;	/* the first event of the current run */
	struct result run;	/* its events, under the names that they had in it */
};

/* What follows is from another run, whose events are added after those so far. */
void combine_next_run(struct combiner *merge);
/* Adds one process's profile. */
void combine_add(struct combiner *merge, struct profile *part);
void combine_finish(struct combiner *merge);

#endif
