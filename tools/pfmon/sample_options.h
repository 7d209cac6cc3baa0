/* SPDX-License-Identifier: MIT */
/* What sample_options.c has gathered for sample.c. */
#ifndef PFMON_SAMPLE_OPTIONS_H
#define PFMON_SAMPLE_OPTIONS_H

#include "../profile/plugin.h"

/* For one event. */
struct period_options {
	uint64_t long_period, short_period;	/* 0 if not given */
	uint64_t random_mask, random_seed;
	bool random_given;
};

struct sample_options {
	bool choose_periods;
	struct period_options *periods;
	size_t nr_periods;
	enum call_graph call_graph;
	uint32_t stack_bytes;
	uint64_t entries;
	bool block, read_others;
	const char *outfile;
	struct cutoff cutoff;
	const char *needs_sampling;	/* an option that was given and means nothing without */
};

extern struct sample_options sample_options;

#endif
