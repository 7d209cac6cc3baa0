// SPDX-License-Identifier: MIT
/* A trace of slices, dumped and then replayed under each policy. */
#include <getopt.h>

#define main mux_main
#include "../../tools/mux/main.c"
#undef main

#include "fuzz.h"

#define REPLAYED_SLICES 50

static struct study study;

/* Refusals come by the thousand each second, and what they leave would fill the memory. */
static void free_refused_trace(void)
{
	if (!study.trace.events)
		study.trace.nr_events = 0;
	trace_free(&study.trace);
}

bool fuzz_one(struct input *input)
{
	char **words = (char *[]){ "pfmon-mux", "--runs=2", "--per-event", "trace", NULL };

	free_refused_trace();
	study = (struct study){};
	fuzz_write("trace", input->at, input->size);
	optind = 0;
	options_parse(&study.options, 4, words);
	fuzz_keep_memory();
	trace_read(&study.trace, study.options.trace);
	print_slices(&study.trace);
	study.options.slices.items[0] = study.trace.traced_ns / REPLAYED_SLICES + PFM_MIN_SLICE_NS;
	study.options.format = input->size % (FORMAT_SVG + 1);
	run_study(&study);
	trace_free(&study.trace);
	free(study.rows);
	study = (struct study){};
	return true;
}
