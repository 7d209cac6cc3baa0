/* SPDX-License-Identifier: MIT */
/* From the library's counts to the result's. All of these exit on failure. */
#ifndef PFMON_COLLECT_H
#define PFMON_COLLECT_H

#include "selection.h"

/* Sets the selected events' elements of @counts, and warns of gaps. */
void collect_totals(struct result *result, const struct selection *selection,
		    struct count *counts);
/* Adds a row for each thread, or for each CPU. */
void collect_parts(struct result *result, const struct selection *selection);
/* Adds a row of what was counted since the totals were @previous, and updates those. */
struct row *collect_interval(struct result *result, const struct selection *selection,
			     struct count *previous);
/* Says why totals are not counted, or have no interval. */
void collect_explain(struct result *result);

#endif
