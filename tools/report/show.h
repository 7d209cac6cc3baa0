/* SPDX-License-Identifier: MIT */
/* Merged counts, on standard output. */
#ifndef PFMON_REPORT_SHOW_H
#define PFMON_REPORT_SHOW_H

#include "merge.h"

enum report_format {
	REPORT_TABLE,
	REPORT_CSV,
	REPORT_JSON,
};

/* Adds to the merge's warnings all that is missing from its totals. */
void notes_gather(struct merge *merge);
/* Which launch this is, and what it ran. */
void notes_print_title(const struct merge *merge, const char *prefix);
/* After tables; for CSV, on standard error, with the launch if there was a choice. */
void notes_print(const struct merge *merge, enum report_format format, const char *prefix);
/* All of those, as the start of a JSON document. */
json_t *notes_to_json(const struct merge *merge);

/* @by is one kind of view, or NR_VIEW_KINDS. */
void show_tables(const struct merge *merge, enum view_kind by);
void show_csv(const struct merge *merge, enum view_kind by);
void show_json(const struct merge *merge);
void show_difference(const struct merge *before, const struct merge *after,
		     enum report_format format);

#endif
