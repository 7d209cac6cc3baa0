/* SPDX-License-Identifier: MIT */
/* pfmon-report on runs that were sampled. */
#ifndef PFMON_REPORT_PROFILE_H
#define PFMON_REPORT_PROFILE_H

#include "util.h"

enum {
	OPT_VIEW = 0x500,
	OPT_HTML,
	OPT_THREAD,
	OPT_EVENT,
	OPT_TOP,
	OPT_CUM_THRESHOLD,
	OPT_MIN_SHARE,
	OPT_SOURCE_PATH,
};

/* False if @id is not one of those. */
bool profile_option(int id, char *argument);
/* Takes the argument of --by, if it is one of a profile's levels. */
bool profile_by(const char *argument);
/* Do those options, or @format, ask for what only a profile has? */
bool profile_asked_for(const char *format);
bool profile_exists(const char *run);

struct profile_request {
	char **runs;
	size_t nr_runs;
	char **metrics;		/* arguments of -m */
	size_t nr_metrics;
	int rank;		/* or NO_RANK */
	const char *format;	/* or NULL */
	bool after_counts;	/* whose report has said which launch and ranks were read */
};

/* Exits on failure. */
void profile_report(const struct profile_request *request);

#endif
