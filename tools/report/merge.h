/* SPDX-License-Identifier: MIT */
/* The files of one launch, read one at a time into running sums. */
#ifndef PFMON_REPORT_MERGE_H
#define PFMON_REPORT_MERGE_H

#include <jansson.h>

#include "saved.h"
#include "view.h"

/* Unless they are asked for, a view's members are listed only if they are this few. */
#define FEW_MEMBERS 64

struct request {
	char **metrics;		/* arguments of -m */
	size_t nr_metrics;
	int rank;		/* the only one to read, or NO_RANK */
	enum view_kind by;	/* or NR_VIEW_KINDS, for all that have something to show */
	bool all_members;	/* of that view are to be kept */
};

struct merge {
	struct saved_launch launch;
	/* The first file's description, all events and warnings, and the longest time. */
	struct result all;
	struct metrics metrics;
	struct view views[VIEW_REGION];
	struct view *regions;	/* in order of appearance */
	size_t nr_regions;
	json_t *region_index;
	/* Ranks. Those of the first two are [first, last] pairs. */
	json_t *missing, *failed, *damaged;
};

/* Exits unless at least one file can be read. */
void merge_run(struct merge *merge, const char *path, const struct request *request);
const struct view *merge_region(const struct merge *merge, const char *name);
/* Under --regions the markers have the counters, and there are no totals. */
bool merge_has_only_regions(const struct merge *merge);
void merge_free(struct merge *merge);

#endif
