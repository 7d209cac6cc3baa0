// SPDX-License-Identifier: MIT
/* What a reader must know of a launch, besides its numbers. */
#include <stdlib.h>

#include "cells.h"
#include "result_json.h"
#include "show.h"

#define MAX_NAMED 20

/* "rank 3", or "ranks 3, 7-9". */
static char *ranks_text(const json_t *ranges)
{
	size_t nr = json_array_size(ranges), size;
	char *text;
	FILE *out = must_have(open_memstream(&text, &size));

	for (size_t i = 0; i < nr; i++) {
		int first = 0, last = 0;

		json_unpack(json_array_get(ranges, i), "[ii]", &first, &last);
		fputs(i ? ", " : nr > 1 || last > first ? "ranks " : "rank ", out);
		fprintf(out, "%d", first);
		if (last > first)
			fprintf(out, "-%d", last);
	}
	return must_have(fclose(out) ? NULL : text);
}

static void warn_of_ranks(struct result *all, const json_t *ranges, const char *before,
			  const char *after)
{
	char *ranks = ranks_text(ranges);

	if (*ranks)
		result_warn(all, "%s %s%s", before, ranks, after);
	free(ranks);
}

static void warn_of_damage(struct result *all, const json_t *damaged)
{
	size_t nr = json_array_size(damaged);

	for (size_t i = 0; i < nr && i < MAX_NAMED; i++) {
		const char *file = "", *reason = "";
		int rank = 0;

		json_unpack(json_array_get(damaged, i), "{si ss ss}", "rank", &rank, "file", &file,
			    "reason", &reason);
		result_warn(all, "damaged: rank %d is left out of the totals; %s: %s", rank, file,
			    reason);
	}
	if (nr > MAX_NAMED)
		result_warn(all, "%zu more files are damaged; --format=json lists them all",
			    nr - MAX_NAMED);
}

static void warn_of_short_regions(struct merge *merge)
{
	size_t nr_short = 0;

	for (size_t i = 0; i < merge->nr_regions; i++) {
		const struct view *region = &merge->regions[i];

		for (size_t event = 0; event < region->nr_events; event++) {
			size_t nr = region->events[event].spread.nr;

			if (nr && nr < region->nr_members && nr_short++ < MAX_NAMED)
				result_warn(&merge->all, "in region '%s', %s was counted in only %zu of %zu threads, and its total is theirs",
					    region->name, merge->all.events[event].name, nr,
					    region->nr_members);
		}
	}
	if (nr_short > MAX_NAMED)
		result_warn(&merge->all, "%zu more totals of regions lack threads; --by=region lists each thread",
			    nr_short - MAX_NAMED);
}

void notes_gather(struct merge *merge)
{
	struct result *all = &merge->all;

	warn_of_ranks(all, merge->missing, "missing:",
		      ", left out of the totals (killed, still running, or saved elsewhere)");
	warn_of_damage(all, merge->damaged);
	if (all->rank != NO_RANK)
		warn_of_ranks(all, merge->failed, "the command failed in", "");
	else if (json_array_size(merge->failed))
		result_warn(all, "the command failed");
	for (size_t i = 0; i < all->nr_events; i++) {
		enum view_kind kind = all->events[i].per_host ? VIEW_HOST : VIEW_RANK;
		const struct view *view = &merge->views[kind];
		size_t nr = view_event(view, i)->spread.nr;

		if (nr && nr < view->nr_members)
			result_warn(all, "%s was counted in only %zu of %zu %ss, and its total is theirs",
				    all->events[i].name, nr, view->nr_members, view_names[kind]);
	}
	warn_of_short_regions(merge);
}

static void print_launch(const struct merge *merge, FILE *out, const char *prefix)
{
	const struct saved_launch *launch = &merge->launch;
	char choice[64] = "";

	if (launch->nr_older)
		snprintf(choice, sizeof(choice), ", the newest of %zu launches", launch->nr_older + 1);
	print_line(out, STYLE_PLAIN, "%s%s%s, started %s", prefix, launch->path, choice,
		   date_text(merge->all.started_ns).text);
}

void notes_print_title(const struct merge *merge, const char *prefix)
{
	const struct result *all = &merge->all;
	size_t nr_hosts = merge->views[VIEW_HOST].nr_members;
	char *command = text_command(all->command), *hosts, runs[40] = "";

	if (all->nr_runs > 1)
		snprintf(runs, sizeof(runs), ", mean of %u runs", all->nr_runs);
	hosts = nr_hosts > 1 ? xasprintf("%zu hosts", nr_hosts) : xstrdup(all->host);
	print_launch(merge, stdout, prefix);
	print_line(stdout, STYLE_PLAIN, "%s%s%s%.3f s%s on %s (%s, %s)", prefix, command,
		   *command ? ": " : "", (double)all->elapsed_ns / NSEC_PER_SEC, runs, hosts,
		   all->arch, all->cpu_model);
	free(hosts);
	free(command);
}

void notes_print(const struct merge *merge, enum report_format format, const char *prefix)
{
	fflush(stdout);
	if (format == REPORT_CSV && merge->launch.nr_older)
		print_launch(merge, stderr, "pfmon-report: ");
	for (size_t i = 0; i < merge->all.nr_warnings; i++)
		print_line(format == REPORT_CSV ? stderr : stdout, STYLE_WARNING,
			   "pfmon-report: %s%s", prefix, merge->all.warnings[i]);
}

json_t *notes_to_json(const struct merge *merge)
{
	const struct result *all = &merge->all;

	return must_have(json_pack("{so so so so so sO sO sO so}",
		"launch", text_json(merge->launch.path),
		"older_launches", json_integer_if(true, merge->launch.nr_older),
		"command", command_to_json(all->command),
		"started_ns", json_integer_if(true, all->started_ns),
		"elapsed_ns", json_integer_if(true, all->elapsed_ns),
		"missing", merge->missing,
		"damaged", merge->damaged,
		"failed", merge->failed,
		"warnings", strings_to_json(all->warnings, all->nr_warnings)));
}
