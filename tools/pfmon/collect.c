// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "collect.h"

struct walk {
	struct result *result;
	const struct selection *selection;
};

static struct count convert(const struct pfmon_count *count)
{
	uint64_t unscaled_ns = count->gaps & (PFMON_GAP_OFFLINE | PFMON_GAP_UNLIKE_CORE) ?
			       count->uncounted_ns : 0;

	if (!(count->flags & PFMON_COUNTED))
		return (struct count) { .enabled_ns = count->enabled_ns, .unscaled_ns = unscaled_ns };
	return (struct count) {
		.counted = true,
		.bounded = !(count->flags & PFMON_ESTIMATED) || count->flags & PFMON_HAS_INTERVAL,
		.value = count->value,
		.raw = count->raw,
		.low = count->low,
		.high = count->high,
		.running_ns = count->running_ns,
		.enabled_ns = count->enabled_ns,
		.unscaled_ns = unscaled_ns,
	};
}

void collect_totals(struct result *result, const struct selection *selection, struct count *counts)
{
	struct pfmon_count *read = xcalloc(selection->nr, sizeof(*read));

	if (selection->monitor && pfmon_read(selection->monitor, read, selection->nr) < 0)
		die("%s", pfmon_error());
	for (size_t i = 0; i < selection->nr; i++) {
		counts[selection->event[i]] = convert(&read[i]);
		for (uint32_t gaps = read[i].gaps; gaps; gaps &= gaps - 1)
			result_warn(result, "some of the run was not counted: %s",
				    pfmon_gap_reason(gaps));
	}
	result_mark_shared(result, counts);
	free(read);
}

static void explain_unattributed(const struct walk *walk, const struct pfmon_part *part)
{
	for (size_t i = 0; i < walk->selection->nr; i++) {
		const struct event *event = &walk->result->events[walk->selection->event[i]];

		if (!part->counts[i].raw || event->per_host)
			continue;
		if (part->counts[i].source == PFMON_SOURCE_PERF)
			result_warn(walk->result, "perf does not tell threads apart here, so its events are only in the totals");
		else
			result_warn(walk->result, "there were too many threads to tell all of them apart");
	}
}

static bool counts_any(const struct pfmon_part *part, size_t nr_events)
{
	for (size_t i = 0; i < nr_events; i++)
		if (part->counts[i].flags & PFMON_COUNTED || part->counts[i].enabled_ns)
			return true;
	return false;
}

static int add_part(const struct pfmon_part *part, void *data)
{
	const struct walk *walk = data;
	struct row *row;

	if (part->cpu < 0 && !counts_any(part, walk->selection->nr))
		return 0;
	if (part->cpu < 0 && !part->tid)
		explain_unattributed(walk, part);
	row = result_add_row(walk->result, part->cpu < 0 ? ROW_THREAD : ROW_CPU);
	row->cpu = part->cpu;
	row->pid = part->pid;
	row->tid = part->tid;
	if (*part->comm)
		row->name = xstrndup(part->comm, sizeof(part->comm));
	for (size_t i = 0; i < walk->selection->nr; i++)
		row->counts[walk->selection->event[i]] = convert(&part->counts[i]);
	return 0;
}

/* Each process's first thread leads it, even where thread ids have wrapped. */
static int by_thread(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	if (x->pid != y->pid)
		return x->pid - y->pid;
	return (x->tid == x->pid ? 0 : x->tid) - (y->tid == y->pid ? 0 : y->tid);
}

void collect_parts(struct result *result, const struct selection *selection)
{
	struct walk walk = { .result = result, .selection = selection };
	struct rows *threads = &result->rows[ROW_THREAD];

	if (selection->monitor && pfmon_each_part(selection->monitor, add_part, &walk))
		die("%s", pfmon_error());
	if (threads->nr)
		qsort(threads->row, threads->nr, sizeof(*threads->row), by_thread);
}

/*
 * Scaled from the raw counts of this interval alone. A difference of two
 * estimates would also revise the past, and could come out negative.
 */
static struct count since(const struct count *now, const struct count *before)
{
	uint64_t running = now->running_ns - before->running_ns;
	uint64_t enabled = now->enabled_ns - before->enabled_ns;
	uint64_t unscaled = now->unscaled_ns - MIN(before->unscaled_ns, now->unscaled_ns);
	struct count count = count_exact(now->raw - before->raw);

	if (!now->counted || (enabled && !running))
		return (struct count) { .enabled_ns = enabled };
	count.running_ns = running;
	count.enabled_ns = enabled;
	if (running + unscaled < enabled) {
		count.value = (uint64_t)((double)count.raw * (double)(enabled - unscaled) /
					 (double)running);
		count.bounded = false;
	}
	return count;
}

struct row *collect_interval(struct result *result, const struct selection *selection,
			     struct count *previous)
{
	struct row *row = result_add_row(result, ROW_INTERVAL);

	collect_totals(result, selection, row->counts);
	for (size_t i = 0; i < result->nr_events; i++) {
		struct count now = row->counts[i];

		row->counts[i] = since(&now, &previous[i]);
		previous[i] = now;
	}
	result_mark_shared(result, row->counts);
	return row;
}

void collect_explain(struct result *result)
{
	const char *module = pfmon_source_name(PFMON_SOURCE_MODULE);

	for (size_t i = 0; i < result->nr_events; i++) {
		const struct count *count = &result->totals[i];

		if (!count->counted && count->enabled_ns)
			result_warn(result, "some events never had a turn on a counter; run for longer, or use --exact");
		else if (count->counted && !count->bounded && !strcmp(result->events[i].source, module))
			result_warn(result, "too few slices to give every estimate an interval; run for longer, or use --exact");
		else if (count->counted && !count->bounded)
			result_warn(result, "perf gives its estimates no interval; --exact counts without estimating");
	}
}
