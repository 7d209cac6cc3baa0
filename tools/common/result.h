/* SPDX-License-Identifier: MIT */
/* What one pfmon process measured: all that it prints, and all that it saves. */
#ifndef PFMON_COMMON_RESULT_H
#define PFMON_COMMON_RESULT_H

#include "util.h"

#define NO_RANK	(-1)
#define NO_SET	(-1)

#define RESULT_MAX_EVENTS	16384	/* as many as a monitor can have */
#define RESULT_MAX_METRICS	1000

/* A zeroed count is "not counted", which is never shown as 0. */
struct count {
	bool counted;
	bool bounded;		/* low and high are known */
	bool shared;		/* one rank's copy of what all on its host did */
	unsigned int only_runs;	/* a mean of this many, if not of all the runs; or 0 */
	uint64_t value;		/* the estimate; equals raw at full coverage */
	uint64_t raw;
	uint64_t low, high;	/* the 95% interval */
	uint64_t running_ns;	/* on a counter */
	uint64_t enabled_ns;	/* should have been on a counter */
	uint64_t unscaled_ns;	/* of that, on CPUs that were offline or lack the event; not saved */
	uint64_t members;	/* in a report: the sum of a hash of each that counted it */
	double spread;		/* standard deviation over repeated runs */
};

struct event {
	char *name;		/* as the user wrote it */
	char *source;		/* "perfmon" or "perf"; NULL if it was left out */
	char *levels;		/* "user", "kernel" or "user and kernel"; NULL if not known */
	char *unit;		/* of value * scale, as "msec"; NULL for occurrences */
	double scale;
	int set;		/* counted at the same times as these; or NO_SET */
	bool per_host;		/* uncore: not to be added up over a host's ranks */
};

enum row_kind {
	ROW_THREAD,
	ROW_CPU,
	ROW_REGION,		/* one region in one thread */
	ROW_INTERVAL,		/* since the one before it */
	NR_ROW_KINDS
};

/* A part of the total. Both arrays have an element for each event. */
struct row {
	int pid, tid;		/* threads and regions; 0 for threads not told apart */
	int cpu;		/* CPUs */
	char *name;		/* the thread's, or the region's; may be NULL */
	uint64_t calls;		/* regions */
	uint64_t start_ns, end_ns; /* intervals, from the start of the run */
	uint64_t counting_ns;	/* intervals: as for the result */
	struct count *counts;	/* for a region, with those nested in it */
	struct count *exclusive; /* regions: without those nested in it */
};

struct rows {
	struct row *row;
	size_t nr;
};

struct metric_definition {
	char *name;
	char *expression;
};

/* Every pointer is owned by the result, and freed by result_free(). */
struct result {
	char **command;		/* ends with NULL; NULL if pfmon ran none */
	char *host;
	char *cpu_model;
	char *arch;
	char *kernel;
	int rank, nr_ranks;	/* NO_RANK and 0 where no launcher says */
	uint64_t started_ns;	/* since the epoch */
	uint64_t elapsed_ns, user_ns, system_ns;
	uint64_t counting_ns;	/* the elapsed time between starts and stops: a metric's seconds */
	int exit_status;
	unsigned int nr_runs;	/* counts are means of this many runs */

	struct event *events;
	struct count *totals;
	size_t nr_events;
	struct rows rows[NR_ROW_KINDS];
	struct metric_definition *metrics;
	size_t nr_metrics;
	char **warnings;
	size_t nr_warnings;
};

/* Copies @command, which ends with NULL or is NULL, unless @result has one. */
void result_set_command(struct result *result, char *const *command);

/* Events must all be added before the first row. */
struct event *result_add_event(struct result *result, const char *name);
/* The same, with the source, the levels and the unit of @like. */
struct event *result_add_like(struct result *result, const char *name, const struct event *like);
/*
 * For each event of @part, the place in @whole of the one with the same name
 * and as many namesakes before it, or -1. A heap array.
 */
int *result_match_events(const struct result *whole, const struct result *part);

/* Whether they are known to have been counted at different levels. */
bool event_levels_differ(const struct event *a, const struct event *b);

/* Its counts start as "not counted". Earlier rows of the kind may move. */
struct row *result_add_row(struct result *result, enum row_kind kind);
/* Shown under the table, or inside the JSON document. Said only once. */
__printf(2, 3) void result_warn(struct result *result, const char *format, ...);
/* Marks those of @counts, one for each event, that are shared with other ranks. */
void result_mark_shared(const struct result *result, struct count *counts);

/* Parts run side by side, so the times of @whole are those of the longest. */
void result_take_longest(struct result *whole, const struct result *part);

void result_drop_rows(struct result *result, enum row_kind kind);
void result_free(struct result *result);

/* "NAME-TID", as perf has it, on the heap. */
char *row_thread_name(const struct row *row);
/* The time that a metric of this row divides by, or 0 if it has none. */
uint64_t row_counting_ns(const struct result *result, enum row_kind kind, const struct row *row);

/* A count that was on a counter all the time, so needs no estimate. */
struct count count_exact(uint64_t value);
bool count_is_exact(const struct count *count);
/* From 0 to 1. */
double count_coverage(const struct count *count);
/* Adds @part to @sum, which may start zeroed. */
void count_add(struct count *sum, const struct count *part);

#endif
