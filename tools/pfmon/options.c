// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "../mux/policy_option.h"
#include "event_file.h"
#include "options.h"
#include "sample.h"

#define MAX_REPEAT 1000000

enum {
	OPT_ACCEPTED = 0x100,
	OPT_APPEND,
	OPT_CHECK,
	OPT_CPU_LIST,
	OPT_DELAY,
	OPT_DONT_START,
	OPT_EXACT,
	OPT_INTERVAL,
	OPT_JSON,
	OPT_MUX_POLICY,
	OPT_MUX_SEED,
	OPT_MUX_SLICE,
	OPT_MUX_TRACE,
	OPT_NO_COMMAND_OUTPUT,
	OPT_NO_FOLLOW,
	OPT_PER_CPU,
	OPT_PER_THREAD,
	OPT_PIN_COMMAND,
	OPT_PRIV_LEVELS,
	OPT_REGIONS,
	OPT_SAVE,
	OPT_SHOW_TIME,
	OPT_SWITCH_TIMEOUT,
	OPT_TRIGGER_REPEAT,
	OPT_TRIGGER_START,
	OPT_TRIGGER_STOP,
	OPT_WITH_HEADER,
};

/* The '+' leaves the options after the command's name to the command. */
static const char short_options[] = "+ac:e:ghi:Ikl::L::m:o:p:r:t:uvVx:";

static const struct option long_options[] = {
	{ "aggregate-results", no_argument, NULL, OPT_ACCEPTED },
	{ "append", no_argument, NULL, OPT_APPEND },
	{ "attach-task", required_argument, NULL, 'p' },
	{ "check-events-only", no_argument, NULL, OPT_CHECK },
	{ "cpu-list", required_argument, NULL, OPT_CPU_LIST },
	{ "dont-start", no_argument, NULL, OPT_DONT_START },
	{ "event-file", required_argument, NULL, 'c' },
	{ "event-info", required_argument, NULL, 'i' },
	{ "events", required_argument, NULL, 'e' },
	{ "exact", no_argument, NULL, OPT_EXACT },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "follow-all", no_argument, NULL, OPT_ACCEPTED },
	{ "help", no_argument, NULL, 'h' },
	{ "info", no_argument, NULL, 'I' },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "kernel-level", no_argument, NULL, 'k' },
	{ "long-show-events", optional_argument, NULL, 'L' },
	{ "metric", required_argument, NULL, 'm' },
	{ "mux-policy", required_argument, NULL, OPT_MUX_POLICY },
	{ "mux-seed", required_argument, NULL, OPT_MUX_SEED },
	{ "mux-slice", required_argument, NULL, OPT_MUX_SLICE },
	{ "mux-trace", required_argument, NULL, OPT_MUX_TRACE },
	{ "no-cmd-output", no_argument, NULL, OPT_NO_COMMAND_OUTPUT },
	{ "no-follow", no_argument, NULL, OPT_NO_FOLLOW },
	{ "outfile", required_argument, NULL, 'o' },
	{ "per-cpu", no_argument, NULL, OPT_PER_CPU },
	{ "per-thread", no_argument, NULL, OPT_PER_THREAD },
	{ "pin-command", no_argument, NULL, OPT_PIN_COMMAND },
	{ "print-interval", required_argument, NULL, OPT_INTERVAL },
	{ "priv-levels", required_argument, NULL, OPT_PRIV_LEVELS },
	{ "regions", no_argument, NULL, OPT_REGIONS },
	{ "repeat", required_argument, NULL, 'r' },
	{ "save", required_argument, NULL, OPT_SAVE },
	{ "session-timeout", required_argument, NULL, 't' },
	{ "show-events", optional_argument, NULL, 'l' },
	{ "show-time", no_argument, NULL, OPT_SHOW_TIME },
	{ "switch-timeout", required_argument, NULL, OPT_SWITCH_TIMEOUT },
	{ "system-wide", no_argument, NULL, 'a' },
	{ "trigger-code-repeat", no_argument, NULL, OPT_TRIGGER_REPEAT },
	{ "trigger-code-start-address", required_argument, NULL, OPT_TRIGGER_START },
	{ "trigger-code-stop-address", required_argument, NULL, OPT_TRIGGER_STOP },
	{ "trigger-start-delay", required_argument, NULL, OPT_DELAY },
	{ "user-level", no_argument, NULL, 'u' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "version", no_argument, NULL, 'V' },
	{ "with-header", no_argument, NULL, OPT_WITH_HEADER },
	/* Profiles */
	{ "call-graph", required_argument, NULL, OPT_CALL_GRAPH },
	{ "long-smpl-periods", required_argument, NULL, OPT_LONG_PERIODS },
	{ "overflow-block", no_argument, NULL, OPT_OVERFLOW_BLOCK },
	{ "reset-non-smpl-periods", no_argument, NULL, OPT_READ_OTHERS },
	{ "resolve-addresses", no_argument, NULL, OPT_SAMPLE_ACCEPTED },
	{ "sample", no_argument, NULL, OPT_SAMPLE },
	{ "short-smpl-periods", required_argument, NULL, OPT_SHORT_PERIODS },
	{ "smpl-cum-threshold", required_argument, NULL, OPT_CUM_THRESHOLD },
	{ "smpl-entries", required_argument, NULL, OPT_SAMPLE_ENTRIES },
	{ "smpl-outfile", required_argument, NULL, OPT_SAMPLE_OUTFILE },
	{ "smpl-per-function", no_argument, NULL, OPT_SAMPLE_ACCEPTED },
	{ "smpl-periods-random", required_argument, NULL, OPT_RANDOM_PERIODS },
	{ "smpl-show-top", required_argument, NULL, OPT_SHOW_TOP },
	{}
};

static void add_priv_levels(struct options *options, const char *argument)
{
	char *copy = xstrdup(argument), *rest = copy;

	while (rest) {
		const char *word = strsep(&rest, ",");

		if (word[strspn(word, "ukUK")])
			die("--priv-levels: '%s' is not u, k or uk; give one for each event, as in u,uk",
			    word);
		*array_push(options->priv_levels, options->nr_priv_levels) =
			(strpbrk(word, "uU") ? PFMON_USER : 0) |
			(strpbrk(word, "kK") ? PFMON_KERNEL : 0);
	}
	free(copy);
}

static void set_policy(struct pfmon_options *monitor, const char *argument)
{
	uint64_t parameters[PFM_POLICY_PARAMS];
	char *name;

	_Static_assert(sizeof(parameters) == sizeof(monitor->mux_params), "the library's are the module's");
	parse_policy("--mux-policy", argument, &name, parameters);
	monitor->mux_policy = name;
	memcpy(monitor->mux_params, parameters, sizeof(parameters));
}

static bool take_event_option(struct options *options, int id, char *argument)
{
	switch (id) {
	case 'e':
		*array_push(options->event_lists, options->nr_event_lists) = argument;
		break;
	case 'c':
		*array_push(options->event_lists, options->nr_event_lists) =
			event_file_read(argument);
		break;
	case 'm':
		*array_push(options->metrics, options->nr_metrics) = argument;
		break;
	case 'u':
		options->monitor.levels |= PFMON_USER;
		break;
	case 'k':
		options->monitor.levels |= PFMON_KERNEL;
		break;
	case OPT_PRIV_LEVELS:
		add_priv_levels(options, argument);
		break;
	case OPT_SWITCH_TIMEOUT:
		options->lists_are_sets = true;
		options->monitor.mux_slice_ns = parse_duration("--switch-timeout", argument,
							       NSEC_PER_MSEC);
		break;
	case OPT_MUX_SLICE:
		options->monitor.mux_slice_ns = parse_duration("--mux-slice", argument, 0);
		break;
	case OPT_MUX_POLICY:
		set_policy(&options->monitor, argument);
		break;
	case OPT_MUX_SEED:
		options->monitor.mux_seed = parse_number("--mux-seed", argument, 1, UINT64_MAX);
		break;
	case OPT_MUX_TRACE:
		options->mux_trace = argument;
		break;
	case OPT_EXACT:
		options->exact = true;
		break;
	default:
		return false;
	}
	return true;
}

static bool take_target_option(struct options *options, int id, const char *argument)
{
	switch (id) {
	case 'p':
		options->attach = (pid_t)parse_number("--attach-task", argument, 1, INT_MAX);
		break;
	case OPT_CPU_LIST:
		options->monitor.cpus = argument;
		options->system_wide = true;
		break;
	case 'a':
		options->system_wide = true;
		break;
	case OPT_PIN_COMMAND:
		options->pin_command = true;
		break;
	case OPT_NO_FOLLOW:
		options->no_follow = true;
		break;
	case 't':
		options->timeout_ns = parse_duration("--session-timeout", argument, NSEC_PER_SEC);
		break;
	case OPT_DELAY:
		options->delay_ns = parse_duration_or_zero("--trigger-start-delay", argument,
							   NSEC_PER_SEC);
		break;
	case OPT_DONT_START:
		options->dont_start = true;
		break;
	case OPT_TRIGGER_START:
		options->trigger_start = argument;
		break;
	case OPT_TRIGGER_STOP:
		options->trigger_stop = argument;
		break;
	case OPT_TRIGGER_REPEAT:
		options->trigger_repeat = true;
		break;
	case 'r':
		options->repeat = parse_number("--repeat", argument, 1, MAX_REPEAT);
		break;
	default:
		return false;
	}
	return true;
}

static void set_format(struct options *options, enum format format)
{
	if (options->format != FORMAT_TABLE && options->format != format)
		die("-x and --json are two formats; choose one");
	options->format = format;
}

static bool take_output_option(struct options *options, int id, const char *argument)
{
	switch (id) {
	case 'x':
		if (!*argument || strpbrk(argument, "\"\r\n"))
			die("-x needs a separator other than a quote or a line end, as in -x,");
		set_format(options, FORMAT_CSV);
		options->separator = strcmp(argument, "\\t") != 0 ? argument : "\t";
		break;
	case OPT_JSON:
		set_format(options, FORMAT_JSON);
		break;
	case 'o':
		options->outfile = argument;
		break;
	case OPT_SAVE:
		if (!*argument)
			die("--save needs the name of a directory, as in --save=run");
		options->save = argument;
		break;
	case OPT_INTERVAL:
		options->interval_ns = parse_duration("--print-interval", argument, NSEC_PER_MSEC);
		break;
	case OPT_APPEND:
		options->append = true;
		break;
	case OPT_WITH_HEADER:
		options->with_header = true;
		break;
	case OPT_SHOW_TIME:
		options->show_time = true;
		break;
	case OPT_NO_COMMAND_OUTPUT:
		options->no_command_output = true;
		break;
	case OPT_PER_THREAD:
		options->per_thread = true;
		break;
	case OPT_PER_CPU:
		options->per_cpu = true;
		break;
	case OPT_REGIONS:
		options->regions = true;
		break;
	default:
		return false;
	}
	return true;
}

static bool take_information_option(struct options *options, int id, const char *argument)
{
	switch (id) {
	case 'h':
		options_help();
		exit(0);
	case 'V':
		printf("pfmon %s\n", pfmon_version());
		exit(0);
	case 'v':
		options->verbose = true;
		break;
	case 'I':
		options->action = ACTION_MACHINE;
		break;
	case 'l':
	case 'L':
		options->action = id == 'l' ? ACTION_LIST : ACTION_LIST_LONG;
		options->subject = argument;
		break;
	case 'i':
		options->action = ACTION_DESCRIBE;
		options->subject = argument;
		break;
	case OPT_CHECK:
		options->action = ACTION_CHECK;
		break;
	default:
		return id == OPT_ACCEPTED;
	}
	return true;
}

void options_parse(struct options *options, int argc, char **argv)
{
	int id;

	*options = (struct options) { .monitor.size = sizeof(options->monitor), .repeat = 1 };
	argv[0] = "pfmon";
	while ((id = getopt_long(argc, argv, short_options, long_options, NULL)) != -1)
		if (!take_event_option(options, id, optarg) &&
		    !take_target_option(options, id, optarg) &&
		    !take_output_option(options, id, optarg) &&
		    !sample_option(id, optarg) &&
		    !take_information_option(options, id, optarg))
			die("see pfmon --help; pfmon(1) lists the original pfmon's options that are left out");
	if (optind < argc)
		options->command = argv + optind;
	/* getopt takes "-l cache" for -l and a command. */
	if ((options->action == ACTION_LIST || options->action == ACTION_LIST_LONG) &&
	    options->command && !options->subject)
		options->subject = options->command[0];
}
