// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "combine.h"
#include "metric.h"

void combine_next_run(struct combiner *merge)
{
	merge->run_start = merge->all->about.nr_events;
	result_free(&merge->run);
}

/* The second event of one name becomes NAME.2, so that a metric can tell them apart. */
static uint32_t add_event(struct combiner *merge, const struct event *event)
{
	char *name = xstrdup(event->name);
	uint32_t number;

	for (unsigned int use = 2; result_has_event(name, &merge->all->about); use++) {
		free(name);
		name = xasprintf("%s.%u", event->name, use);
	}
	number = profile_add_event(merge->all, event, name);
	result_add_event(&merge->run, event->name);
	free(name);
	return number;
}

/* Ranks need not have measured the same events, or in the same order. */
static uint32_t *merge_events(struct combiner *merge, struct profile *part, const uint32_t *chosen)
{
	uint32_t *events = xcalloc(part->about.nr_events, sizeof(*events));
	int *matches = result_match_events(&merge->run, &part->about);

	for (size_t i = 0; i < part->about.nr_events; i++) {
		struct sampling from = merge->only_tid ? profile_part(part, i, chosen) :
							 part->sampling[i];
		struct sampling *to;

		events[i] = matches[i] < 0 ? add_event(merge, &part->about.events[i]) :
					     merge->run_start + matches[i];
		to = &merge->all->sampling[events[i]];
		count_add(&merge->all->about.totals[events[i]], &part->about.totals[i]);
		to->period = from.period;
		to->lost += from.lost;
		to->throttled += from.throttled;
		to->inexact |= from.inexact;
		to->seen += from.seen;
	}
	free(matches);
	return events;
}

static uint32_t *merge_stacks(struct profile *all, const struct profile *part)
{
	uint32_t *objects = xcalloc(part->nr_objects, sizeof(*objects));
	uint32_t *sites = xcalloc(part->nr_sites, sizeof(*sites));
	uint32_t *stacks = xcalloc(part->nr_stacks, sizeof(*stacks));

	for (size_t i = 0; i < part->nr_objects; i++) {
		objects[i] = profile_object(all, &part->objects[i]);
		if (!all->objects[objects[i]].copy)
			all->objects[objects[i]] = part->objects[i];
	}
	for (size_t i = 0; i < part->nr_sites; i++) {
		sites[i] = profile_site(all, objects[part->sites[i].object], part->sites[i].offset);
		if (part->sites[i].name)
			all->sites[sites[i]].name = part->sites[i].name;
	}
	for (size_t i = 1; i < part->nr_stacks; i++)
		stacks[i] = profile_stack(all, stacks[part->stacks[i].parent],
					  sites[part->stacks[i].site]);
	free(objects);
	free(sites);
	return stacks;
}

static void merge_description(struct combiner *merge, const struct profile *part)
{
	struct result *all = &merge->all->about;
	const struct result *about = &part->about;

	result_set_command(all, about->command);
	if (!all->host && about->host)
		all->host = xstrdup(about->host);
	if (!all->cpu_model && about->cpu_model)
		all->cpu_model = xstrdup(about->cpu_model);
	if (!merge->run_start)
		result_take_longest(all, about);
	for (size_t i = 0; i < about->nr_warnings; i++)
		result_warn(all, "%s", about->warnings[i]);
	profile_copy_metrics(merge->all, about);
	merge->all->has_callers |= part->has_callers;
}

/* Its number in the merged profile plus 1. Its values cover the events known by now. */
static uint32_t add_thread(struct profile *all, const struct thread *from)
{
	struct thread *thread = array_push(all->threads, all->nr_threads);

	*thread = *from;
	thread->nr_values = all->about.nr_events;
	thread->values = xcalloc(thread->nr_values, sizeof(*thread->values));
	return all->nr_threads;
}

void combine_add(struct combiner *merge, struct profile *part)
{
	uint32_t *threads = xcalloc(part->nr_threads, sizeof(*threads)), *events;
	uint32_t *stacks = merge_stacks(merge->all, part);
	struct profile *all = merge->all;

	for (size_t i = 0; i < part->nr_threads; i++)
		threads[i] = !merge->only_tid || part->threads[i].tid == merge->only_tid;
	events = merge_events(merge, part, threads);
	merge_description(merge, part);
	for (size_t i = 0; i < part->nr_threads; i++)
		if (threads[i])
			threads[i] = add_thread(all, &part->threads[i]);
	for (size_t i = 0; i < part->nr_tallies; i++) {
		struct tally tally = part->tallies[i];
		uint32_t thread = threads[tally.thread];

		if (!thread--)
			continue;
		tally.event = events[tally.event];
		tally.stack = stacks[tally.stack];
		tally.thread = merge->keep_threads ? thread : 0;
		all->threads[thread].values[tally.event] += tally.value;
		all->sampling[tally.event].value += tally.value;
		all->sampling[tally.event].taken += tally.samples;
		profile_add(all, tally);
	}
	free(events);
	free(stacks);
	free(threads);
}

void combine_finish(struct combiner *merge)
{
	struct profile *all = merge->all;

	/* One thread's part of a total is known only from its samples. */
	for (size_t i = 0; merge->only_tid && i < all->about.nr_events; i++) {
		all->about.totals[i] = count_exact(all->sampling[i].value);
		all->about.totals[i].bounded = false;
		all->sampling[i].seen = all->sampling[i].value;
	}
	combine_next_run(merge);
}
