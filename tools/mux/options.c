// SPDX-License-Identifier: MIT
#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policies.h"
#include "policy_option.h"
#include "util.h"

/* What a set switch costs in the guests; see Documentation/multiplexing.md. */
#define SWITCH_NS	2000
#define MOST_RUNS	100000

static const char help[] =
	"usage: pfmon-mux [OPTION]... TRACE\n"
	"\n"
	"Replays a trace under multiplexing policies, and scores their estimates.\n"
	"\n"
	"  pfmon -e branches,instructions --mux-trace=run.trace \\\n"
	"        --mux-policy=round-robin --mux-slice=25us -- ./solver\n"
	"  pfmon-mux --events=24 --counters=5 run.trace\n"
	"  pfmon-mux --slice=50us,200us,1ms --format=svg run.trace >plot.svg\n"
	"  pfmon-mux --policy-file=mine.c --policy=offbeat run.trace\n"
	"\n"
	"  --policy=NAME[:P,...]  a policy and its parameters; repeatable (default: all)\n"
	"  --policy-file=FILE.c   compile and replay your own policy; repeatable\n"
	"  --estimator=NAME,...   trapezoid (pfmon's, the default) or scale (perf's)\n"
	"  --slice=TIME,...       the slice that a policy starts from (default: its own)\n"
	"  --counters=N,...       events in a set (default: 1, or as traced in sets)\n"
	"  --events=N             replay this many, taking the traced ones over again\n"
	"  --runs=N               replays of each combination, each with the next seed\n"
	"  --seed=N               the first of those (default: 1)\n"
	"  --switch-cost=TIME     of one set switch (default: 2us)\n"
	"  --per-event            a row for each traced event\n"
	"  --format=FORMAT        table (default), csv or svg\n"
	"  --dump                 print the trace's slices as CSV, and replay nothing\n"
	"  --list                 print the policies and their parameters\n"
	"  -h, --help; -V, --version\n";

static const struct option long_options[] = {
	{ "policy", required_argument, NULL, 'p' },
	{ "policy-file", required_argument, NULL, 'P' },
	{ "estimator", required_argument, NULL, 'E' },
	{ "slice", required_argument, NULL, 's' },
	{ "counters", required_argument, NULL, 'c' },
	{ "events", required_argument, NULL, 'e' },
	{ "runs", required_argument, NULL, 'r' },
	{ "seed", required_argument, NULL, 'S' },
	{ "switch-cost", required_argument, NULL, 'w' },
	{ "per-event", no_argument, NULL, 'a' },
	{ "format", required_argument, NULL, 'f' },
	{ "dump", no_argument, NULL, 'd' },
	{ "list", no_argument, NULL, 'l' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

const char *const estimator_names[] = { "trapezoid", "scale", NULL };
static const char *const format_names[] = { "table", "csv", "svg", NULL };

static int parse_word(const char *option, const char *text, const char *const *words,
		      const char *choices)
{
	for (int i = 0; words[i]; i++)
		if (!strcasecmp(text, words[i]))
			return i;
	die("%s: '%s' is not %s", option, text, choices);
}

static uint64_t parse_estimator(const char *text)
{
	return parse_word("--estimator", text, estimator_names, "trapezoid or scale");
}

static uint64_t parse_slice(const char *text)
{
	uint64_t ns = parse_duration("--slice", text, NSEC_PER_USEC);

	if (ns < PFM_MIN_SLICE_NS)
		die("--slice: %s is below the module's least, %lluus", text,
		    PFM_MIN_SLICE_NS / NSEC_PER_USEC);
	return ns;
}

static uint64_t parse_counters(const char *text)
{
	return parse_number("--counters", text, 1, PFM_MAX_PMDS);
}

static uint64_t parse_switch_cost(const char *text)
{
	uint64_t ns = parse_duration_or_zero("--switch-cost", text, 1);

	if (ns > PFM_MIN_SLICE_NS / 2)
		die("--switch-cost: %s is more than half of the shortest slice; give at most %lluus",
		    text, PFM_MIN_SLICE_NS / 2 / NSEC_PER_USEC);
	return ns;
}

static void parse_list(struct list *list, char *text, uint64_t (*parse)(const char *text))
{
	while (text)
		*array_push(list->items, list->nr) = parse(strsep(&text, ","));
}

static void settle_list(struct list *list)
{
	if (!list->nr)
		*array_push(list->items, list->nr) = 0;
}

static void add_candidate(struct options *options, const struct pfm_policy *policy)
{
	*array_push(options->candidates, options->nr_candidates) =
		(struct candidate){ .text = policy->name, .policy = policy };
}

/* Names are looked up last, so that --policy may come before its --policy-file. */
static void settle_candidates(struct options *options)
{
	if (!options->nr_candidates)
		for (size_t i = 0; pfm_built_in_policies[i]; i++)
			add_candidate(options, pfm_built_in_policies[i]);
	for (size_t i = 0; i < options->nr_candidates; i++) {
		struct candidate *candidate = &options->candidates[i];
		char *name;

		if (candidate->policy)
			continue;
		parse_policy("--policy", candidate->text, &name, candidate->params);
		candidate->policy = policy_find(name);
		free(name);
	}
}

static void take_option(struct options *options, int option)
{
	switch (option) {
	case 'p':
		array_push(options->candidates, options->nr_candidates)->text = optarg;
		break;
	case 'P':
		add_candidate(options, policy_load(optarg));
		break;
	case 'E':
		parse_list(&options->estimators, optarg, parse_estimator);
		break;
	case 's':
		parse_list(&options->slices, optarg, parse_slice);
		break;
	case 'c':
		parse_list(&options->counters, optarg, parse_counters);
		break;
	case 'e':
		options->nr_events = parse_number("--events", optarg, 1,
						  (uint64_t)PFM_MAX_SETS * PFM_MAX_PMDS);
		break;
	case 'r':
		options->runs = parse_number("--runs", optarg, 1, MOST_RUNS);
		break;
	case 'S':
		options->seed = parse_number("--seed", optarg, 0, UINT64_MAX);
		break;
	case 'w':
		options->switch_ns = parse_switch_cost(optarg);
		break;
	case 'a':
		options->per_event = true;
		break;
	case 'f':
		options->format = parse_word("--format", optarg, format_names, "table, csv or svg");
		break;
	case 'd':
		options->dump = true;
		break;
	case 'h':
		fputs(help, stdout);
		exit(0);
	case 'V':
		puts("pfmon-mux " PFMON_VERSION);
		exit(0);
	default:
		die("see pfmon-mux --help");
	}
}

void options_parse(struct options *options, int argc, char **argv)
{
	bool list = false;
	int option;

	*options = (struct options){ .seed = 1, .switch_ns = SWITCH_NS };
	while ((option = getopt_long(argc, argv, "hV", long_options, NULL)) != -1) {
		if (option == 'l')
			list = true;
		else
			take_option(options, option);
	}
	if (list) {
		policy_list();
		exit(0);
	}
	if (optind != argc - 1)
		die("name one trace, made with pfmon --mux-trace=FILE; see pfmon-mux --help");
	options->trace = argv[optind];
	settle_candidates(options);
	settle_list(&options->estimators);
	settle_list(&options->slices);
	settle_list(&options->counters);
}
