// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "result.h"

void result_set_command(struct result *result, char *const *command)
{
	size_t nr_words = 0;

	if (result->command || !command)
		return;
	while (*command)
		*array_push(result->command, nr_words) = xstrdup(*command++);
	*array_push(result->command, nr_words) = NULL;
}

struct event *result_add_event(struct result *result, const char *name)
{
	struct event *event;

	result->totals = array_grow(result->totals, result->nr_events,
				    sizeof(*result->totals));
	event = array_push(result->events, result->nr_events);
	event->name = xstrdup(name);
	event->scale = 1;
	event->set = NO_SET;
	return event;
}

struct event *result_add_like(struct result *result, const char *name, const struct event *like)
{
	struct event *event = result_add_event(result, name);

	event->source = like->source ? xstrdup(like->source) : NULL;
	event->levels = like->levels ? xstrdup(like->levels) : NULL;
	event->unit = like->unit ? xstrdup(like->unit) : NULL;
	event->scale = like->scale;
	return event;
}

static int by_name_and_place(const void *a, const void *b)
{
	const struct event *x = *(const struct event *const *)a, *y = *(const struct event *const *)b;

	return strcasecmp(x->name, y->name) ?: (x > y) - (x < y);
}

static const struct event **sort_events(const struct result *result)
{
	const struct event **sorted = xcalloc(result->nr_events, sizeof(const struct event *));

	for (size_t i = 0; i < result->nr_events; i++)
		sorted[i] = &result->events[i];
	qsort(sorted, result->nr_events, sizeof(const struct event *), by_name_and_place);
	return sorted;
}

int *result_match_events(const struct result *whole, const struct result *part)
{
	const struct event **known = sort_events(whole), **wanted = sort_events(part);
	int *places = xcalloc(part->nr_events, sizeof(*places));

	for (size_t i = 0, next = 0; i < part->nr_events; i++) {
		int order = -1;

		while (order < 0 && next < whole->nr_events) {
			order = strcasecmp(known[next]->name, wanted[i]->name);
			next += order < 0;
		}
		places[wanted[i] - part->events] = order ? -1 : (int)(known[next++] - whole->events);
	}
	free(known);
	free(wanted);
	return places;
}

bool event_levels_differ(const struct event *a, const struct event *b)
{
	return a->levels && b->levels && strcmp(a->levels, b->levels) != 0;
}

struct row *result_add_row(struct result *result, enum row_kind kind)
{
	struct rows *rows = &result->rows[kind];
	struct row *row = array_push(rows->row, rows->nr);

	row->counts = xcalloc(result->nr_events, sizeof(*row->counts));
	if (kind == ROW_REGION)
		row->exclusive = xcalloc(result->nr_events, sizeof(*row->exclusive));
	return row;
}

void result_warn(struct result *result, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	for (size_t i = 0; i < result->nr_warnings; i++) {
		if (!strcmp(result->warnings[i], text)) {
			free(text);
			return;
		}
	}
	*array_push(result->warnings, result->nr_warnings) = text;
}

void result_mark_shared(const struct result *result, struct count *counts)
{
	for (size_t i = 0; i < result->nr_events; i++)
		counts[i].shared = result->events[i].per_host && result->rank != NO_RANK &&
				   result->nr_ranks != 1;
}

void result_take_longest(struct result *whole, const struct result *part)
{
	if (part->elapsed_ns > whole->elapsed_ns)
		whole->elapsed_ns = part->elapsed_ns;
	if (part->counting_ns > whole->counting_ns)
		whole->counting_ns = part->counting_ns;
}

void result_drop_rows(struct result *result, enum row_kind kind)
{
	struct rows *rows = &result->rows[kind];

	for (size_t i = 0; i < rows->nr; i++) {
		free(rows->row[i].name);
		free(rows->row[i].counts);
		free(rows->row[i].exclusive);
	}
	free(rows->row);
	*rows = (struct rows) {};
}

void result_free(struct result *result)
{
	for (char **word = result->command; word && *word; word++)
		free(*word);
	for (size_t i = 0; i < result->nr_events; i++) {
		free(result->events[i].name);
		free(result->events[i].source);
		free(result->events[i].levels);
		free(result->events[i].unit);
	}
	for (int kind = 0; kind < NR_ROW_KINDS; kind++)
		result_drop_rows(result, kind);
	for (size_t i = 0; i < result->nr_metrics; i++) {
		free(result->metrics[i].name);
		free(result->metrics[i].expression);
	}
	for (size_t i = 0; i < result->nr_warnings; i++)
		free(result->warnings[i]);
	free(result->command);
	free(result->host);
	free(result->cpu_model);
	free(result->arch);
	free(result->kernel);
	free(result->events);
	free(result->totals);
	free(result->metrics);
	free(result->warnings);
	memset(result, 0, sizeof(*result));
}

char *row_thread_name(const struct row *row)
{
	if (!row->tid)
		return xstrdup("unattributed");
	return xasprintf("%s-%d", row->name ?: "thread", row->tid);
}

uint64_t row_counting_ns(const struct result *result, enum row_kind kind, const struct row *row)
{
	if (kind == ROW_INTERVAL)
		return row->counting_ns;
	return kind == ROW_REGION ? 0 : result->counting_ns;
}

struct count count_exact(uint64_t value)
{
	return (struct count) {
		.counted = true, .bounded = true,
		.value = value, .raw = value, .low = value, .high = value,
	};
}

bool count_is_exact(const struct count *count)
{
	return count_coverage(count) == 1 && count->bounded && count->low == count->high;
}

double count_coverage(const struct count *count)
{
	if (!count->counted)
		return 0;
	if (count->running_ns >= count->enabled_ns)
		return 1;
	return (double)count->running_ns / (double)count->enabled_ns;
}

/*
 * Bounds are added as they are, not in quadrature: ranks and threads that run
 * the same code in step can all err in the same direction.
 */
void count_add(struct count *sum, const struct count *part)
{
	bool empty = !sum->counted && !sum->enabled_ns;

	if (!part->counted && !part->enabled_ns)
		return;
	sum->bounded = part->counted && part->bounded && (empty || sum->bounded);
	sum->counted |= part->counted;
	sum->only_runs = sum->only_runs ?: part->only_runs;
	sum->members += part->members;
	sum->value += part->value;
	sum->raw += part->raw;
	sum->low += part->low;
	sum->high += part->high;
	sum->running_ns += part->running_ns;
	sum->enabled_ns += part->enabled_ns;
}
