/* SPDX-License-Identifier: MIT */
/* Sampling. Unless an option has asked for it, none of these calls does anything. */
#ifndef PFMON_SAMPLE_H
#define PFMON_SAMPLE_H

#include "selection.h"

enum {
	OPT_SAMPLE = 0x500,
	OPT_CALL_GRAPH,
	OPT_LONG_PERIODS,
	OPT_SHORT_PERIODS,
	OPT_RANDOM_PERIODS,
	OPT_SAMPLE_ENTRIES,
	OPT_SAMPLE_OUTFILE,
	OPT_OVERFLOW_BLOCK,
	OPT_READ_OTHERS,
	OPT_SHOW_TOP,
	OPT_CUM_THRESHOLD,
	OPT_SAMPLE_ACCEPTED,
};

/* False if @id is neither one of those nor -g. */
bool sample_option(int id, const char *argument);
bool sample_wanted(void);
/* Refuses what does not go with sampling, and tells the library what samples must carry. */
void sample_settle(struct options *options);

/* Before planning. @event numbers the monitor's events in the job; NULL if it has them all. */
void sample_set_periods(struct pfmon *monitor, const size_t *event);
/* Once the monitor is attached, and before the target runs. */
void sample_begin(struct job *job, const struct selection *selection);
void sample_record(const struct pfmon_record *record);
/* After the last record, with the totals in the job's result. */
void sample_end(struct job *job, const struct selection *selection);

/* Beside the saved result at @path: all, or what belongs to @rank. Returns 0 or an errno. */
int sample_save(const char *path, const struct result *rank);
/* Under the table of counts, unless it has a file of its own. */
void sample_print(FILE *out);
/* To that file; or to standard error, if nothing else has it. False if writing failed. */
bool sample_print_apart(const struct job *job, bool saved);

#endif
