// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sample.h"
#include "sample_options.h"

/* Enough to step out of the innermost functions, where they keep no frame pointer. */
#define LEAF_STACK_BYTES	256
#define DWARF_STACK_BYTES	8192
#define MAX_PERIOD		INT64_MAX

struct sample_options sample_options = { .cutoff = DEFAULT_CUTOFF };

static struct period_options *period_of(size_t event)
{
	while (sample_options.nr_periods <= event)
		(void)array_push(sample_options.periods, sample_options.nr_periods);
	return &sample_options.periods[event];
}

/* An entry for each event, in order. An empty one or 0 passes over its event. */
static void take_periods(int id, const char *option, const char *argument)
{
	char *copy = xstrdup(argument), *rest = copy;

	for (size_t event = 0; rest; event++) {
		char *entry = strsep(&rest, ","), *mask;
		struct period_options *period = period_of(event);

		if (!*entry)
			continue;
		if (id == OPT_LONG_PERIODS) {
			period->long_period = parse_number(option, entry, 0, MAX_PERIOD);
		} else if (id == OPT_SHORT_PERIODS) {
			period->short_period = parse_number(option, entry, 0, MAX_PERIOD);
		} else {
			mask = strsep(&entry, ":");
			period->random_given = true;
			period->random_mask = parse_number(option, mask, 0, MAX_PERIOD);
			period->random_seed = entry ? parse_number(option, entry, 0, UINT32_MAX) : 0;
		}
	}
	sample_options.needs_sampling = option;
	free(copy);
}

static void take_call_graph(const char *argument)
{
	const char *size = strchrnul(argument, ',');
	size_t length = size - argument;

	if (length == 2 && !strncasecmp(argument, "fp", length) && !*size) {
		sample_options.call_graph = CALL_GRAPH_FP;
		sample_options.stack_bytes = LEAF_STACK_BYTES;
	} else if (length == 5 && !strncasecmp(argument, "dwarf", length)) {
		sample_options.call_graph = CALL_GRAPH_DWARF;
		sample_options.stack_bytes = !*size ? DWARF_STACK_BYTES :
			parse_number("--call-graph=dwarf", size + 1, 8, PFMON_MAX_STACK_BYTES) / 8 * 8;
	} else {
		die("--call-graph: '%s' is not fp, dwarf or dwarf,BYTES", argument);
	}
}

bool sample_option(int id, const char *argument)
{
	switch (id) {
	case OPT_SAMPLE:
		sample_options.choose_periods = true;
		break;
	case 'g':
		if (sample_options.call_graph == CALL_GRAPH_NONE)
			take_call_graph("fp");
		break;
	case OPT_CALL_GRAPH:
		take_call_graph(argument);
		break;
	case OPT_LONG_PERIODS:
		take_periods(id, "--long-smpl-periods", argument);
		break;
	case OPT_SHORT_PERIODS:
		take_periods(id, "--short-smpl-periods", argument);
		break;
	case OPT_RANDOM_PERIODS:
		take_periods(id, "--smpl-periods-random", argument);
		break;
	case OPT_SAMPLE_ENTRIES:
		sample_options.needs_sampling = "--smpl-entries";
		sample_options.entries = parse_number("--smpl-entries", argument, 1, UINT32_MAX);
		break;
	case OPT_SAMPLE_OUTFILE:
		sample_options.needs_sampling = "--smpl-outfile";
		sample_options.outfile = argument;
		break;
	case OPT_OVERFLOW_BLOCK:
		sample_options.needs_sampling = "--overflow-block";
		sample_options.block = true;
		break;
	case OPT_READ_OTHERS:
		sample_options.needs_sampling = "--reset-non-smpl-periods";
		sample_options.read_others = true;
		break;
	case OPT_SHOW_TOP:
		sample_options.needs_sampling = "--smpl-show-top";
		sample_options.cutoff.top = parse_number("--smpl-show-top", argument, 0, UINT32_MAX);
		break;
	case OPT_CUM_THRESHOLD:
		sample_options.needs_sampling = "--smpl-cum-threshold";
		sample_options.cutoff.cumulative = parse_percentage("--smpl-cum-threshold", argument);
		break;
	default:
		return id == OPT_SAMPLE_ACCEPTED;
	}
	return true;
}

static bool has_periods(void)
{
	for (size_t i = 0; i < sample_options.nr_periods; i++)
		if (sample_options.periods[i].long_period || sample_options.periods[i].short_period)
			return true;
	return false;
}

bool sample_wanted(void)
{
	return sample_options.choose_periods || sample_options.call_graph || has_periods();
}

/* Copies of stacks fill the library's default ring in a few milliseconds. */
static size_t ring_bytes(void)
{
	const size_t plain_sample = 64, chain = 512, least = 512 << 10, samples = 1024;
	size_t sample = plain_sample + (sample_options.call_graph ? chain : 0) +
			sample_options.stack_bytes;
	size_t budget = 128 << 20, bytes = least;
	struct rlimit lockable;

	if (sample_options.entries > PFMON_MAX_RING_BYTES / sample)
		die("--smpl-entries: a ring has at most %d MiB; give at most %zu",
		    PFMON_MAX_RING_BYTES >> 20, PFMON_MAX_RING_BYTES / sample);
	if (sample_options.entries)
		return sample_options.entries * sample;
	if (geteuid() && !getrlimit(RLIMIT_MEMLOCK, &lockable))
		budget = MIN(budget, lockable.rlim_cur / 2);
	budget /= sysconf(_SC_NPROCESSORS_ONLN);
	while (2 * bytes <= MIN(budget, samples * sample))
		bytes *= 2;
	return bytes > least ? bytes : 0;
}

void sample_settle(struct options *options)
{
	struct pfmon_options *monitor = &options->monitor;

	if (!sample_wanted()) {
		if (sample_options.needs_sampling)
			die("%s is for sampling; add --sample, or a period with --long-smpl-periods",
			    sample_options.needs_sampling);
		return;
	}
	if (options_rerun(options))
		die("a profile is of one run; leave out --exact and --repeat");
	if (options->regions)
		die("under --regions the markers have the counters; sample in a run of its own");
	if (!CAN_UNWIND && sample_options.call_graph == CALL_GRAPH_DWARF)
		die("--call-graph=dwarf is for arm64 and x86-64; use -g");
	sample_options.choose_periods |= !has_periods();
	monitor->flags |= PFMON_SIDE_BAND | (sample_options.block ? PFMON_OVERFLOW_BLOCK : 0) |
			  (sample_options.read_others ? PFMON_SAMPLE_COUNTS | PFMON_SAMPLE_RESET : 0);
	/* With DWARF too: it has the kernel's frames, and goes on where the copy ends. */
	if (sample_options.call_graph)
		monitor->flags |= PFMON_CALL_CHAIN;
	if (CAN_UNWIND && sample_options.call_graph == CALL_GRAPH_FP)
		monitor->flags |= PFMON_FRAME_REGISTERS;
	monitor->stack_bytes = CAN_UNWIND ? sample_options.stack_bytes : 0;
	monitor->ring_bytes = ring_bytes();
}
