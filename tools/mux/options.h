/* SPDX-License-Identifier: MIT */
/* pfmon-mux's command line. */
#ifndef PFMON_MUX_OPTIONS_H
#define PFMON_MUX_OPTIONS_H

#include <policy/schedule.h>

enum format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_SVG,
};

enum estimator {
	ESTIMATOR_TRAPEZOID,
	ESTIMATOR_SCALE,
};

extern const char *const estimator_names[];

struct candidate {
	const char *text;
	const struct pfm_policy *policy;
	uint64_t params[PFM_POLICY_PARAMS];
};

/* Never empty: without the option it has one item, 0, which asks for the default. */
struct list {
	uint64_t *items;
	size_t nr;
};

struct options {
	const char *trace;
	struct candidate *candidates;
	size_t nr_candidates;
	struct list estimators, slices, counters;
	size_t nr_events;	/* 0: as traced */
	uint64_t runs;		/* 0: to suit the trace */
	uint64_t seed;
	uint64_t switch_ns;
	enum format format;
	bool per_event;
	bool dump;
};

/* Exits after --help, --version and --list, and on any mistake. */
void options_parse(struct options *options, int argc, char **argv);

#endif
