// SPDX-License-Identifier: MIT
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "../profile/describe.h"
#include "../profile/combine.h"
#include "../profile/store.h"
#include "../profile/display.h"
#include "profile.h"
#include "saved.h"
#include "text.h"

#define MAX_NAMED_FILES		8

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_FOLDED, FORMAT_PERF, NR_FORMATS };

static const char *const format_names[NR_FORMATS] = { "table", "csv", "json", "folded", "perf" };

/* The shapes of a tree, and then the listing. */
#define VIEW_SOURCE NR_SHAPES

static const char *const shape_names[] = { "flat", "top-down", "bottom-up", "source" };

static struct {
	bool given;
	int view;
	const char *html, *event;
	int tid;
	struct display shown;
} options = { .shown = { .level = NR_LEVELS, .cutoff = DEFAULT_CUTOFF } };

bool profile_option(int id, char *argument)
{
	struct display *shown = &options.shown;

	switch (id) {
	case OPT_VIEW:
		options.view = position_in(shape_names, ARRAY_SIZE(shape_names), argument);
		if (options.view == ARRAY_SIZE(shape_names))
			die("--view: '%s' is not flat, top-down, bottom-up or source", argument);
		break;
	case OPT_HTML:
		options.html = argument;
		break;
	case OPT_THREAD:
		options.tid = (int)parse_number("--thread", argument, 1, INT_MAX);
		break;
	case OPT_EVENT:
		options.event = argument;
		break;
	case OPT_TOP:
		shown->cutoff.top = parse_number("--top", argument, 0, UINT32_MAX);
		break;
	case OPT_CUM_THRESHOLD:
		shown->cutoff.cumulative = parse_percentage("--smpl-cum-threshold", argument);
		break;
	case OPT_MIN_SHARE:
		shown->cutoff.min_share = parse_percentage("--min-share", argument);
		break;
	case OPT_SOURCE_PATH:
		*array_push(shown->source_paths, shown->nr_source_paths) = argument;
		break;
	default:
		return false;
	}
	options.given = true;
	return true;
}

bool profile_by(const char *argument)
{
	options.shown.level = position_in(level_names, NR_LEVELS, argument);
	options.given |= options.shown.level != NR_LEVELS;
	return options.shown.level != NR_LEVELS;
}

bool profile_asked_for(const char *format)
{
	enum format named = position_in(format_names, NR_FORMATS, format ?: "");

	return options.given || named == FORMAT_FOLDED || named == FORMAT_PERF;
}

bool profile_exists(const char *run)
{
	struct saved_launch launch;
	bool exists = false;

	saved_find(&launch, run);
	for (size_t i = 0; !exists && i < launch.nr_files && i < MAX_NAMED_FILES; i++) {
		char *path = store_path(launch.files[i].path);

		exists = !access(path, F_OK);
		free(path);
	}
	saved_launch_free(&launch);
	return exists;
}

struct reading {
	struct combiner merge;
	int rank;
	/* Of the run in hand. */
	size_t nr_read, nr_failed;
	int nr_ranks;
	char *first_problem;
};

static void read_file(struct reading *reading, const struct saved_file *file)
{
	struct profile *part = profile_new();
	char *problem = file->finished ? store_load(part, file->path) :
					 xstrdup("its pfmon did not finish");

	if (problem) {
		if (reading->nr_failed++ < MAX_NAMED_FILES)
			result_warn(&reading->merge.all->about, "%s is left out: %s", file->path,
				    problem);
		if (!reading->first_problem)
			reading->first_problem = xasprintf("%s: %s", file->path, problem);
	} else if (reading->rank == NO_RANK || file->rank != NO_RANK ||
		   part->about.rank == reading->rank) {
		combine_add(&reading->merge, part);
		reading->nr_ranks = part->about.nr_ranks;
		reading->nr_read++;
	}
	profile_free(part);
	free(problem);
}

static void read_run(struct reading *reading, const char *run, bool say_launch)
{
	struct result *about = &reading->merge.all->about;
	struct saved_launch launch;
	size_t expected;

	*reading = (struct reading){ .merge = reading->merge, .rank = reading->rank };
	saved_find(&launch, run);
	combine_next_run(&reading->merge);
	for (size_t i = 0; i < launch.nr_files; i++) {
		const struct saved_file *file = &launch.files[i];

		if (reading->rank == NO_RANK || file->rank == reading->rank || file->rank == NO_RANK)
			read_file(reading, file);
		saved_show_progress(&launch, i + 1);
	}
	if (!reading->nr_read && reading->first_problem)
		die("cannot use %s", reading->first_problem);
	if (!reading->nr_read)
		die("%s has no rank %d; pfmon-report --by=rank lists them", launch.path, reading->rank);

	expected = reading->nr_read + reading->nr_failed;
	if (reading->rank == NO_RANK && reading->nr_ranks > (int)expected)
		expected = reading->nr_ranks;
	if (reading->nr_read < expected)
		result_warn(about, "the profile has only %zu of the %zu ranks of %s", reading->nr_read,
			    expected, launch.path);
	if (launch.nr_older && say_launch)
		result_warn(about, "this is %s, the newest of %zu launches", launch.path,
			    launch.nr_older + 1);
	free(reading->first_problem);
	saved_launch_free(&launch);
}

static struct profile *read_runs(const struct profile_request *request, bool keep_threads)
{
	struct reading reading = {
		.merge = { .all = profile_new(), .only_tid = options.tid, .keep_threads = keep_threads },
		.rank = request->rank,
	};

	for (size_t i = 0; i < request->nr_runs; i++)
		read_run(&reading, request->runs[i], !request->after_counts);
	combine_finish(&reading.merge);
	if (options.tid && !reading.merge.all->nr_threads)
		die("thread %d took no samples; pfmon-report --by=thread lists the threads",
		    options.tid);
	return reading.merge.all;
}

static size_t chosen_event(const struct result *about)
{
	for (size_t i = 0; i < about->nr_events; i++)
		if (!options.event || !strcasecmp(about->events[i].name, options.event))
			return i;
	die("--event: %s was not sampled; choose one that was, such as %s", options.event,
	    about->events[0].name);
}

static void write_page(const struct display *view)
{
	FILE *out = fopen(options.html, "we");

	if (out)
		export_html(view, out);
	if (!out || fflush(out) || ferror(out) || fclose(out))
		die("cannot write %s: %s", options.html, strerror(errno));
}

static enum format choose_format(const char *name)
{
	enum format format = position_in(format_names, NR_FORMATS, name ?: "table");

	if (format == NR_FORMATS)
		die("--format: a profile comes as a table, csv, json, folded or perf, not '%s'", name);
	if (options.html && name)
		die("--html and --format are two outputs; ask for one at a time");
	if (options.view == VIEW_SOURCE && format != FORMAT_TABLE)
		die("--view=source is for reading; for the same numbers as %s, use --by=line", name);
	if (format == FORMAT_PERF && isatty(STDOUT_FILENO))
		die("--format=perf is binary; add > perf.data");
	return format;
}

/* Only as much of the binaries is read as the view needs. */
static const struct describer *choose_describer(const struct display *view, enum format format)
{
	bool nested = view->shape == SHAPE_TOP_DOWN || format == FORMAT_FOLDED;

	if (options.html || view->level == LEVEL_LOOP || (view->level == LEVEL_LINE && nested))
		return &describe_loops;
	return view->level == LEVEL_OBJECT && options.view != VIEW_SOURCE ? NULL : &describe_lines;
}

static void show(struct display *view, enum format format)
{
	static void (*const printers[])(const struct display *view, FILE *out) = {
		[FORMAT_TABLE] = print_profile, [FORMAT_CSV] = export_csv,
		[FORMAT_JSON] = export_json, [FORMAT_FOLDED] = export_folded,
	};

	if (options.html)
		write_page(view);
	else if (format == FORMAT_PERF)
		export_perf(view->analysis->profile, stdout);
	else
		(options.view == VIEW_SOURCE ? print_source : printers[format])(view, stdout);
	/* Formats that have no room for them. */
	if (options.html || (format != FORMAT_TABLE && format != FORMAT_JSON)) {
		print_sample_count(view, stderr);
		print_warnings(view, stderr);
	}
}

void profile_report(const struct profile_request *request)
{
	enum format format = choose_format(request->format);
	struct profile *profile = read_runs(request, format == FORMAT_PERF);
	struct display *view = &options.shown;
	struct analysis *analysis;

	view->shape = options.view == VIEW_SOURCE ? SHAPE_FLAT : options.view;
	view->event = chosen_event(&profile->about);
	if (format == FORMAT_PERF)
		view->level = LEVEL_OBJECT;
	if (view->level == NR_LEVELS)
		view->level = view->shape == SHAPE_TOP_DOWN && format != FORMAT_FOLDED ?
			      LEVEL_LINE : LEVEL_FUNCTION;
	analysis = analysis_new(profile, choose_describer(view, format));
	view->analysis = analysis;
	display_define_metrics(view, request->metrics, request->nr_metrics);
	display_note_gaps(view);
	show(view, format);
	display_free(view);
	analysis_free(analysis);
	profile_free(profile);
}
