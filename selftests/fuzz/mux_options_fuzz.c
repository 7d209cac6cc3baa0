// SPDX-License-Identifier: MIT
/* pfmon-mux's command line, a word on each line, and the study of a short trace that it asks for. */
#include <getopt.h>

#define main mux_main
#include "../../tools/mux/main.c"
#undef main

#include "../../tools/mux/policies.h"
#include "../../tools/mux/trace_write.h"
#include "fuzz.h"

#define SLICE_NS	90000
#define FEW_EVENTS	24

/* Whatever is named here must not be compiled and run. */
const struct pfm_policy *__wrap_policy_load(const char *path)
{
	return pfm_built_in_policies[0];
}

static void write_trace(const char *path)
{
	struct trace_writer writer = {};

	trace_write_header(&writer, must_have(fopen(path, "we")), 2);
	trace_write_event(&writer, 0, "steady");
	trace_write_event(&writer, 0, "rising");
	for (uint64_t i = 0; i < 8; i++)
		trace_write_slice(&writer, &(struct trace_slice){
			.thread = 1, .start_ns = i * SLICE_NS, .length_ns = SLICE_NS,
		}, (uint64_t[]){ 1000, 1000 * i }, 2);
	assert(!trace_write_end(&writer, writer.traced_ns));
}

bool fuzz_one(struct input *input)
{
	struct study study = {};
	struct options *options = &study.options;
	int nr;
	char **words = fuzz_lines(input, &nr);

	optind = 0;
	options_parse(options, nr ?: 1, words);
	fuzz_keep_memory();
	options->runs = min_t(u64, options->runs ?: 1, 2);
	options->nr_events = min_t(u64, options->nr_events, FEW_EVENTS);
	/* So many combinations are only slow. */
	if (options->nr_candidates * options->estimators.nr * options->counters.nr *
	    options->slices.nr > 200)
		return true;
	write_trace("trace");
	trace_read(&study.trace, "trace");
	run_study(&study);
	trace_free(&study.trace);
	free(study.rows);
	return true;
}
