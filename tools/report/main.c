// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "profile.h"
#include "show.h"

enum {
	OPT_BY = 0x100,
	OPT_COUNTS,
	OPT_DIFF,
	OPT_FORMAT,
	OPT_RANK,
};

struct arguments {
	struct request request;
	const char *format;
	bool counts, diff;
	char **runs;
	size_t nr_runs;
};

static const struct option long_options[] = {
	{ "by", required_argument, NULL, OPT_BY },
	{ "counts", no_argument, NULL, OPT_COUNTS },
	{ "diff", no_argument, NULL, OPT_DIFF },
	{ "format", required_argument, NULL, OPT_FORMAT },
	{ "help", no_argument, NULL, 'h' },
	{ "metric", required_argument, NULL, 'm' },
	{ "rank", required_argument, NULL, OPT_RANK },
	{ "version", no_argument, NULL, 'V' },
	/* Profiles */
	{ "event", required_argument, NULL, OPT_EVENT },
	{ "html", required_argument, NULL, OPT_HTML },
	{ "min-share", required_argument, NULL, OPT_MIN_SHARE },
	{ "smpl-cum-threshold", required_argument, NULL, OPT_CUM_THRESHOLD },
	{ "smpl-show-top", required_argument, NULL, OPT_TOP },
	{ "source-path", required_argument, NULL, OPT_SOURCE_PATH },
	{ "thread", required_argument, NULL, OPT_THREAD },
	{ "top", required_argument, NULL, OPT_TOP },
	{ "view", required_argument, NULL, OPT_VIEW },
	{}
};

static const char *const help[] = {
	"Examples:",
	"  pfmon-report run                     what pfmon --save=run kept, by rank and thread",
	"  pfmon-report --format=csv run        event,total,min,mean,max,imbalance",
	"  pfmon-report -m 'cpi=cycles/instructions' run",
	"  pfmon-report --diff before after",
	"  pfmon-report --by=loop run           the hot loops of pfmon --sample --save=run",
	"  pfmon-report --html=run.html run     the whole profile, for a browser",
	"",
	"Usage: pfmon-report [OPTION]... RUN...",
	"RUN is a directory of --save (its newest launch is read), a launch in it, or a file.",
	"",
	"  --by=VIEW             rank, host, thread, cpu or region, with every member listed",
	"  --rank=N              that rank alone",
	"  -m, --metric=METRIC   a group's name, or 'name=expression'",
	"  --format=FORMAT       table, csv or json",
	"  --diff                compare two runs",
	"Of a run that was sampled; several runs stand side by side",
	"  --counts              leave the profile out",
	"  --view=VIEW           flat, top-down, bottom-up or source",
	"  --by=LEVEL            object, file, function, inline, loop or line",
	"  --html=FILE           a page with all of those",
	"  --format=FORMAT       table, csv, json, folded or perf",
	"  --event=EVENT         sort by this one, and not by the first",
	"  --thread=TID          that thread alone",
	"  --top=N               rows of a flat view (20; 0 is all); --min-share=PERCENT, of others",
	"  --source-path=DIR     look for sources here first",
};

static void print_help(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(help); i++)
		puts(help[i]);
	puts("\nImbalance is the maximum over the mean, so 1 is even. See pfmon-report(1).");
}

static void take_option(struct arguments *arguments, int id, char *argument)
{
	struct request *request = &arguments->request;

	switch (id) {
	case OPT_BY:
		if (profile_by(argument))
			break;
		request->by = position_in(view_names, NR_VIEW_KINDS, argument);
		if (request->by == NR_VIEW_KINDS)
			die("--by: '%s' is not rank, host, thread, cpu or region, %s", argument,
			    "nor a profile's object, file, function, inline, loop or line");
		break;
	case OPT_COUNTS:
		arguments->counts = true;
		break;
	case OPT_DIFF:
		arguments->diff = true;
		break;
	case OPT_FORMAT:
		arguments->format = argument;
		break;
	case OPT_RANK:
		request->rank = (int)parse_number("--rank", argument, 0, INT_MAX - 1);
		break;
	case 'm':
		*array_push(request->metrics, request->nr_metrics) = argument;
		break;
	case 'h':
		print_help();
		exit(0);
	case 'V':
		puts("pfmon-report " PFMON_VERSION);
		exit(0);
	default:
		if (!profile_option(id, argument))
			die("see pfmon-report --help");
	}
}

static enum report_format counts_format(const char *name)
{
	static const char *const names[] = {
		[REPORT_TABLE] = "table", [REPORT_CSV] = "csv", [REPORT_JSON] = "json",
	};
	int format = position_in(names, ARRAY_SIZE(names), name ?: "table");

	if (format == ARRAY_SIZE(names))
		die("--format: counts come as a table, csv or json, not '%s'", name);
	return format;
}

static void require_view(const struct merge *merge, enum view_kind by)
{
	static const char *const remedies[NR_VIEW_KINDS] = {
		[VIEW_THREAD] = "they need the module, and are not kept under --system-wide, --regions, --exact or --repeat",
		[VIEW_CPU] = "measure with pfmon --system-wide",
		[VIEW_REGION] = "measure with pfmon --regions",
	};

	if (by == NR_VIEW_KINDS)
		return;
	if (by == VIEW_REGION ? !merge->nr_regions : !merge->views[by].nr_members)
		die("%s has no %ss; %s", merge->launch.path, view_names[by], remedies[by]);
}

static void report_counts(struct arguments *arguments)
{
	enum report_format format = counts_format(arguments->format);
	struct request *request = &arguments->request;
	struct merge merges[2];

	if (arguments->diff && arguments->nr_runs != 2)
		die("--diff compares two runs: pfmon-report --diff BEFORE AFTER");
	if (!arguments->diff && arguments->nr_runs != 1)
		die("name one run, or compare two with --diff");
	if (arguments->diff && request->by != NR_VIEW_KINDS)
		die("--diff compares totals and regions; leave out --by, or choose a --rank");
	request->all_members = format != REPORT_CSV;
	for (size_t i = 0; i < arguments->nr_runs; i++) {
		merge_run(&merges[i], arguments->runs[i], request);
		notes_gather(&merges[i]);
		require_view(&merges[i], request->by);
	}
	if (arguments->diff)
		show_difference(&merges[0], &merges[1], format);
	else if (format == REPORT_JSON)
		show_json(merges);
	else if (format == REPORT_CSV)
		show_csv(merges, request->by);
	else
		show_tables(merges, request->by);
	for (size_t i = 0; i < arguments->nr_runs; i++)
		merge_free(&merges[i]);
}

/* A plain report of a sampled run has both parts; in any other, the options choose one. */
static void report(struct arguments *arguments)
{
	const struct request *request = &arguments->request;
	struct profile_request profile = { arguments->runs, arguments->nr_runs, request->metrics,
					   request->nr_metrics, request->rank, arguments->format, false };
	bool counts_only = arguments->counts || arguments->diff || request->by != NR_VIEW_KINDS;
	bool profile_only = profile_asked_for(arguments->format);

	if (counts_only && profile_only)
		die("--counts, --diff and --by=rank and its like are for counts; leave out the options for a profile");
	if (counts_only || (!profile_only && !profile_exists(*arguments->runs))) {
		report_counts(arguments);
		return;
	}
	profile.after_counts = !profile_only && !arguments->format && arguments->nr_runs == 1;
	if (profile.after_counts)
		report_counts(arguments);
	profile_report(&profile);
}

static void parse_arguments(struct arguments *arguments, int argc, char **argv)
{
	int id;

	*arguments = (struct arguments) { .request = { .rank = NO_RANK, .by = NR_VIEW_KINDS } };
	argv[0] = "pfmon-report";
	while ((id = getopt_long(argc, argv, "hm:V", long_options, NULL)) != -1)
		take_option(arguments, id, optarg);
	arguments->runs = argv + optind;
	arguments->nr_runs = argc - optind;
	if (!arguments->nr_runs)
		die("name the directory that pfmon --save was given; see pfmon-report --help");
}

int main(int argc, char **argv)
{
	static struct arguments arguments;

	parse_arguments(&arguments, argc, argv);
	report(&arguments);
	flush_stdout();
	return 0;
}
