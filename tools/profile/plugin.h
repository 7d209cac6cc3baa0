/* SPDX-License-Identifier: MIT */
/*
 * What pfmon needs in order to profile. It is a plugin because linking elfutils
 * would cost each run that only counts more than all the rest of its start.
 */
#ifndef PFMON_PROFILE_PLUGIN_H
#define PFMON_PROFILE_PLUGIN_H

#include <pfmon.h>
#include <stdio.h>
#include <stdlib.h>

#include "metric.h"

#define PROFILER_FILE	"libpfmon-profile.so"
#define PROFILER_SYMBOL	"profiler"

/* Elsewhere stacks are the kernel's walk of frame pointers, as it stands. */
#if defined(__aarch64__) || defined(__x86_64__)
#define CAN_UNWIND true
#else
#define CAN_UNWIND false
#endif

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
};

/* How much of a profile to print. */
struct cutoff {
	size_t top;		/* rows; 0 is all of them */
	double cumulative;	/* stop at this percentage */
	double min_share;	/* of a branch, a source file or a mere caller */
};

#define DEFAULT_CUTOFF { .top = 20, .cumulative = 100, .min_share = 0.5 }

/* The argument of @option, with or without its "%"; exits if it is bad. */
static inline double parse_percentage(const char *option, const char *text)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || end[*end == '%'] || !(value >= 0 && value <= 100))
		die("%s: '%s' is not a percentage from 0 to 100", option, text);
	return value;
}

/* One for each event of the result. */
struct sampled_event {
	uint64_t period;	/* 0 if it takes no samples */
	bool scale;		/* its count covers the same privilege levels as its samples */
	struct pfmon_sample_totals totals;
};

struct collector;

struct profiler {
	const char *version;
	/* The result will have @nr_events; @event has the number there of each of the monitor's. */
	struct collector *(*start)(size_t nr_events, const size_t *event, enum call_graph call_graph);
	/* For a target that ran before we attached: the process @pid, or all if it is 0. */
	void (*adopt)(struct collector *collector, pid_t pid);
	void (*record)(struct collector *collector, const struct pfmon_record *record);
	void (*stop)(struct collector *collector, const struct result *result,
		     const struct sampled_event *events, const struct metrics *metrics);
	/* Writes all of it, or @rank's part, beside the result there. Returns 0 or an errno. */
	int (*save)(struct collector *collector, const char *result_path, const struct result *rank);
	void (*print)(struct collector *collector, const struct cutoff *cutoff, FILE *out);
};

extern const struct profiler profiler;

#endif
