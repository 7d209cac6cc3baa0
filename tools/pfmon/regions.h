/* SPDX-License-Identifier: MIT */
/* --regions: the command's markers do the counting, and pfmon gathers their sums. */
#ifndef PFMON_REGIONS_H
#define PFMON_REGIONS_H

#include <pfmon.h>

#include "result.h"

/*
 * Before the fork.  @planned is a monitor of @events that is never attached,
 * since the markers need the counters.
 */
void regions_prepare(const char *events, const struct pfmon_options *options,
		     struct pfmon *planned);

/* After the command's end.  Adds rows, by name and then thread, and warnings. */
void regions_collect(struct result *result);

#endif
