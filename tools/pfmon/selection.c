// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "choice.h"
#include "sample.h"
#include "selection.h"

static struct pfmon *plan_all(struct job *job, const struct pfmon_options *settings)
{
	const struct options *options = &job->options;
	struct pfmon *monitor = pfmon_new(job->events, settings);

	if (!monitor)
		die("%s", pfmon_error());
	if (options->nr_priv_levels > pfmon_event_count(monitor))
		die("--priv-levels has %zu entries for %zu events; give one for each",
		    options->nr_priv_levels, pfmon_event_count(monitor));
	for (size_t i = 0; i < options->nr_priv_levels; i++)
		if (options->priv_levels[i] &&
		    pfmon_set_levels(monitor, i, options->priv_levels[i]))
			die("%s", pfmon_error());
	sample_set_periods(monitor, NULL);
	job->nr_sets = pfmon_plan(monitor);
	if (job->nr_sets < 0)
		die("%s", pfmon_error());
	return monitor;
}

static void adopt_plan(struct job *job, const struct pfmon *monitor)
{
	struct result *result = &job->result;

	choice_describe(result, monitor);
	job->levels = xcalloc(result->nr_events, sizeof(*job->levels));
	for (size_t i = 0; i < result->nr_events; i++) {
		job->levels[i] = pfmon_event(monitor, i)->levels;
		result->events[i].per_host |= job->options.system_wide && !job->options.monitor.cpus;
	}
	if (pfmon_notice(monitor))
		result_warn(result, "%s", pfmon_notice(monitor));
	for (size_t i = 0; i < job->metrics.nr; i++)
		if (metric_shared_set(&job->metrics.metric[i], result->events,
				      result->nr_events) == NO_SET)
			result_warn(result, "the events of %s do not fit in one set, so they were counted at different times",
				    job->metrics.metric[i].name);
}

/* Were every rank to count the whole host, they would crowd each other off its counters. */
static bool left_to_first_rank(const struct job *job, size_t event)
{
	return job->result.events[event].per_host && job->place.local_rank > 0;
}

static bool leaves_out_events(struct job *job)
{
	bool any = false;

	for (size_t i = 0; i < job->result.nr_events; i++) {
		if (!left_to_first_rank(job, i))
			continue;
		any = true;
		if (!job->options.save)
			result_warn(&job->result, "%s counts the whole host, so only its first rank has it",
				    job->result.events[i].name);
	}
	return any;
}

static void write_set(struct selection *selection, const struct job *job, int set, FILE *list)
{
	const char *between_sets = job->options.lists_are_sets && set != NO_SET ? ";" : ",";
	size_t first = selection->nr;

	for (size_t i = 0; i < job->result.nr_events; i++) {
		if (job->result.events[i].set != set || left_to_first_rank(job, i))
			continue;
		if (selection->nr > first)
			fputc(',', list);
		else
			fprintf(list, "%s%s", first ? between_sets : "", set == NO_SET ? "" : "{");
		fputs(job->result.events[i].name, list);
		selection->event[selection->nr++] = i;
	}
	if (selection->nr > first && set != NO_SET)
		fputc('}', list);
}

/* Events that need no turn go with the first set. */
static void plan_part(struct selection *selection, const struct job *job,
		      const struct pfmon_options *settings, int only)
{
	char *events;
	size_t size;
	FILE *list = must_have(open_memstream(&events, &size));

	for (int set = 0; set < job->nr_sets; set++)
		if (only == ALL_SETS || only == set)
			write_set(selection, job, set, list);
	if (only <= 0)
		write_set(selection, job, NO_SET, list);
	fclose(list);
	if (selection->nr) {
		selection->monitor = pfmon_new(events, settings);
		for (size_t i = 0; i < selection->nr; i++) {
			unsigned int levels = job->levels[selection->event[i]];

			if (!selection->monitor ||
			    (pfmon_event(selection->monitor, i)->levels != levels &&
			     pfmon_set_levels(selection->monitor, i, levels)))
				die("%s", pfmon_error());
		}
		sample_set_periods(selection->monitor, selection->event);
		if (pfmon_plan(selection->monitor) < 0)
			die("%s", pfmon_error());
	}
	free(events);
}

void selection_plan(struct selection *selection, struct job *job, pid_t pid, int set)
{
	struct pfmon_options settings = job->options.monitor;
	struct pfmon *all = NULL;

	if (pid && !job->options.attach && !job->options.system_wide)
		settings.pid = pid;
	if (!job->result.nr_events) {
		all = plan_all(job, &settings);
		adopt_plan(job, all);
	}
	*selection = (struct selection) {
		.event = xcalloc(job->result.nr_events, sizeof(*selection->event)),
	};
	if (!all || leaves_out_events(job) || (set != ALL_SETS && job->nr_sets > 1)) {
		pfmon_close(all);
		plan_part(selection, job, &settings, set);
		return;
	}
	selection->monitor = all;
	for (; selection->nr < job->result.nr_events; selection->nr++)
		selection->event[selection->nr] = selection->nr;
}

void selection_close(struct selection *selection)
{
	pfmon_close(selection->monitor);
	free(selection->event);
}
