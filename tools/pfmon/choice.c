// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "choice.h"
#include "sample.h"

/* Few enough to share one set beside the watchdog, so that the default is exact. */
static const char *const default_core_events[] = {
	"cycles", "instructions", "branches", "branch-misses",
};

static const char *const default_software_events[] = {
	"task-clock", "context-switches", "cpu-migrations", "page-faults",
};

/* Events that are to be counted together. The names belong to the metrics. */
struct group {
	const char **names;
	size_t nr;
};

static void append(char **list, const char *separator, const char *more)
{
	char *longer = *list ? xasprintf("%s%s%s", *list, separator, more) : xstrdup(more);

	free(*list);
	*list = longer;
}

void choice_describe(struct result *result, const struct pfmon *monitor)
{
	for (size_t i = 0; i < pfmon_event_count(monitor); i++) {
		const struct pfmon_event *planned = pfmon_event(monitor, i);
		struct event *event = result_add_event(result, planned->name);

		event->source = xstrdup(pfmon_source_name(planned->source));
		event->levels = xstrdup(levels_name(is_clock(planned) ? PFMON_USER | PFMON_KERNEL :
									planned->levels));
		event->unit = *planned->unit ? xstrdup(planned->unit) : NULL;
		event->scale = planned->scale;
		event->set = planned->set == PFMON_NO_SET ? NO_SET : planned->set;
		event->per_host = planned->host_wide;
	}
}

/* Whether @events can be counted here; if so they are added to any @plan. */
static bool try_plan(const struct job *job, const char *events, struct result *plan)
{
	const struct pfmon_options *full = &job->options.monitor;
	/* Options that cannot be met are to be refused later, not taken for missing events. */
	struct pfmon *monitor = pfmon_new(events, &(struct pfmon_options) {
		.size = full->size, .target = full->target, .pid = full->pid, .cpus = full->cpus,
		.levels = full->levels,
	});
	bool good = monitor && pfmon_plan(monitor) > 0;

	if (good && plan)
		choice_describe(plan, monitor);
	pfmon_close(monitor);
	return good;
}

static bool is_event(const char *name, const void *job)
{
	return try_plan(job, name, NULL);
}

/* Most machines have them all, which takes one question to find out. */
static void add_available(struct job *job, const char *const *names, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		append(&job->events, ",", names[i]);
	if (try_plan(job, job->events, NULL))
		return;
	free(job->events);
	job->events = NULL;
	for (size_t i = 0; i < nr; i++)
		if (is_event(names[i], job))
			append(&job->events, ",", names[i]);
}

/* Each of perf's events adds to the cost of every fork, so they are the second choice. */
static void choose_defaults(struct job *job)
{
	if (sample_wanted()) {
		job->events = xstrdup(is_event("cycles", job) ? "cycles" : "cpu-clock");
		return;
	}
	add_available(job, default_core_events, ARRAY_SIZE(default_core_events));
	if (job->events)
		return;
	add_available(job, default_software_events, ARRAY_SIZE(default_software_events));
	if (!job->events)
		die("%s", pfmon_error());
}

static bool group_has(const struct group *group, const char *name)
{
	for (size_t i = 0; i < group->nr; i++)
		if (!strcasecmp(group->names[i], name))
			return true;
	return false;
}

static void group_join(struct group *group, const struct group *more)
{
	for (size_t i = 0; i < more->nr; i++)
		if (!group_has(group, more->names[i]))
			*array_push(group->names, group->nr) = more->names[i];
}

static char *group_text(const struct group *group, bool braced)
{
	char *list = NULL, *text;

	for (size_t i = 0; i < group->nr; i++)
		append(&list, ",", group->names[i]);
	text = xasprintf(braced ? "{%s}" : "%s", list);
	free(list);
	return text;
}

static bool fit_together(const struct job *job, const struct group *a, const struct group *b)
{
	struct group both = {};
	char *text;
	bool fit;

	group_join(&both, a);
	group_join(&both, b);
	text = group_text(&both, true);
	fit = try_plan(job, text, NULL);
	free(text);
	free(both.names);
	return fit;
}

/* Empty if one of the events is missing, since the rest would be counted in vain. */
static struct group operands_of(struct job *job, const struct metric *metric)
{
	struct group group = {};

	for (size_t i = 0; i < metric->nr_operands; i++) {
		const char *name = metric->operands[i];

		if (!strcasecmp(name, METRIC_SECONDS))
			continue;
		if (!metric->nr_missing)
			*array_push(group.names, group.nr) = name;
		else if (!metric->is_alternative && !is_event(name, job))
			result_warn(&job->result, "%s", pfmon_error());
	}
	return group;
}

/* The best case: each event is counted once, and the metrics' happen to share sets. */
static bool add_operands_plainly(struct job *job, const struct group *wanted)
{
	char *events = job->events ? xstrdup(job->events) : NULL;
	struct result named = {}, plan = {};
	struct group all = {};
	bool shared;

	if (events && !try_plan(job, events, &named))
		die("%s", pfmon_error());
	for (size_t i = 0; i < job->metrics.nr; i++)
		group_join(&all, &wanted[i]);
	for (size_t i = 0; i < all.nr; i++)
		if (!result_has_event(all.names[i], &named))
			append(&events, ",", all.names[i]);
	shared = !events || try_plan(job, events, &plan);
	for (size_t i = 0; shared && i < job->metrics.nr; i++)
		shared = metric_shared_set(&job->metrics.metric[i], plan.events,
					   plan.nr_events) != NO_SET;
	free(shared ? job->events : events);
	if (shared)
		job->events = events;
	result_free(&named);
	result_free(&plan);
	free(all.names);
	return shared;
}

/* An event that metrics in two sets need is counted in both. */
static void add_operands_in_groups(struct job *job, struct group *wanted)
{
	for (size_t i = 0; i < job->metrics.nr; i++) {
		char *text;

		if (!wanted[i].nr)
			continue;
		for (size_t j = i + 1; j < job->metrics.nr; j++) {
			if (wanted[j].nr && fit_together(job, &wanted[i], &wanted[j])) {
				group_join(&wanted[i], &wanted[j]);
				wanted[j].nr = 0;
			}
		}
		text = group_text(&wanted[i], fit_together(job, &wanted[i], &wanted[i]));
		append(&job->events, job->options.lists_are_sets ? ";" : ",", text);
		free(text);
	}
}

static void add_operands(struct job *job)
{
	struct group *wanted = xcalloc(job->metrics.nr, sizeof(*wanted));

	for (size_t i = 0; i < job->metrics.nr; i++)
		wanted[i] = operands_of(job, &job->metrics.metric[i]);
	if (!add_operands_plainly(job, wanted))
		add_operands_in_groups(job, wanted);
	for (size_t i = 0; i < job->metrics.nr; i++)
		free(wanted[i].names);
	free(wanted);
}

void choice_make(struct job *job)
{
	const struct options *options = &job->options;

	for (size_t i = 0; i < options->nr_event_lists; i++)
		append(&job->events, options->lists_are_sets ? ";" : ",", options->event_lists[i]);
	for (size_t i = 0; i < options->nr_metrics; i++)
		metrics_add(&job->metrics, options->metrics[i], is_event, job);
	if (job->metrics.nr)
		add_operands(job);
	if (!job->events)
		choose_defaults(job);
}
