// SPDX-License-Identifier: MIT
#include <math.h>

#include "cells.h"
#include "show.h"

/* A list of members is cut into tables of this many events and metrics. */
#define COLUMNS 5

static void add_spread(struct table *table, const struct spread *spread, const struct event *event)
{
	const double values[] = { spread->min, spread_mean(spread), spread->max };
	double imbalance = spread_imbalance(spread);
	bool shown = spread->nr > 1;

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		table_cell(table, STYLE_PLAIN, "%s", !shown ? "" :
			   event ? amount_text(event, values[i]).text : readable(values[i]).text);
	if (shown && isfinite(imbalance))
		table_cell(table, imbalance >= 1.1 ? STYLE_WARNING : STYLE_PLAIN, "%.2f", imbalance);
	else
		cell_empty(table);
	table_cell(table, STYLE_PLAIN, "%s", shown && spread->max > spread->min ? spread->largest : "");
}

static void add_event(struct table *table, const struct view *view, const struct event *event,
		      const struct event_sum *sum, bool with_source)
{
	table_cell(table, STYLE_PLAIN, "%s", event->name);
	cell_count(table, event, &sum->total);
	table_cell(table, STYLE_PLAIN, "%s", event->unit ?: "");
	if (view->name)
		cell_count(table, event, &sum->exclusive);
	else
		cell_empty(table);
	cell_coverage(table, &sum->total);
	cell_interval(table, event, &sum->total);
	add_spread(table, &sum->spread, event);
	table_cell(table, STYLE_FAINT, "%s", with_source ? event->source ?: "" : "");
}

static void add_metric(struct table *table, const struct metric *metric,
		       const struct metric_value *value, const struct spread *spread)
{
	table_cell(table, STYLE_PLAIN, "%s", metric->name);
	cell_metric(table, value);
	for (int column = 0; column < 3; column++)
		cell_empty(table);
	cell_metric_interval(table, value);
	add_spread(table, spread, NULL);
	table_cell(table, STYLE_FAINT, "%s", value->available ? "" : value->reason);
}

/* No thread has a share in what counts the whole host. */
static bool shows_event(const struct merge *merge, const struct view *view, size_t event)
{
	return !merge->all.events[event].per_host || view_event(view, event)->spread.nr ||
	       view == &merge->views[VIEW_RANK];
}

static void print_summary(const struct merge *merge, const struct view *view, bool with_sources)
{
	struct table *table = table_new("lrlrrrrrrrll");
	const struct result *all = &merge->all;

	table_heading(table, "event", "total", "", "exclusive", "coverage", "95% interval", "min",
		      "mean", "max", "imbalance", "largest", "source");
	for (size_t i = 0; i < all->nr_events; i++)
		if (shows_event(merge, view, i))
			add_event(table, view, &all->events[i], view_event(view, i), with_sources);
	for (size_t i = 0; i < merge->metrics.nr; i++) {
		const struct metric *metric = &merge->metrics.metric[i];
		struct metric_value value = view_metric(view, all, metric);

		add_metric(table, metric, &value, &view->metrics[i]);
	}
	table_print(table, stdout);
	putchar('\n');
}

/* Columns are numbered through the events, and on through the metrics. */
static void add_member_cells(struct table *table, const struct merge *merge,
			     const struct member *member, size_t column)
{
	const struct result *all = &merge->all;
	struct metric_value value;

	if (column < all->nr_events) {
		const struct count *count = member_count(member, column);

		if (all->events[column].per_host && !count->counted)
			cell_empty(table);
		else
			cell_count(table, &all->events[column], count);
		cell_interval(table, &all->events[column], count);
		return;
	}
	value = member_metric(member, all, &merge->metrics.metric[column - all->nr_events]);
	cell_metric(table, &value);
	cell_metric_interval(table, &value);
}

static void print_columns(const struct merge *merge, const struct view *view, size_t first,
			  size_t end)
{
	const struct result *all = &merge->all;
	char alignment[2 * COLUMNS + 2] = "l";
	struct table *table;

	for (size_t i = 1; i <= 2 * (end - first); i++)
		alignment[i] = i % 2 ? 'r' : 'l';
	table = table_new(alignment);
	cell_empty(table);
	for (size_t i = first; i < end; i++) {
		table_cell(table, STYLE_FAINT, "%s", i >= all->nr_events ?
			   merge->metrics.metric[i - all->nr_events].name :
			   shows_event(merge, view, i) ? all->events[i].name : "");
		cell_empty(table);
	}
	for (size_t row = 0; row < view->nr_kept; row++) {
		table_cell(table, STYLE_PLAIN, "%s", view->kept[row].label);
		for (size_t i = first; i < end; i++)
			add_member_cells(table, merge, &view->kept[row], i);
	}
	table_print(table, stdout);
	putchar('\n');
}

static void print_view(const struct merge *merge, const struct view *view, enum view_kind kind,
		       bool with_sources)
{
	size_t nr = view->nr_members, nr_columns = merge->all.nr_events + merge->metrics.nr;
	const char *plural = nr == 1 ? "" : "s";

	if (kind == VIEW_REGION)
		print_line(stdout, STYLE_STRONG, "region %s: %s call%s in %s thread%s", view->name,
			   grouped(view->calls).text, view->calls == 1 ? "" : "s",
			   grouped(nr).text, plural);
	else if (kind != VIEW_RANK || merge->all.rank != NO_RANK)
		print_line(stdout, STYLE_STRONG, "%s %s%s%s%s%s", grouped(nr).text, view_names[kind],
			   plural, view->nr_kept ? "" : " (listed by --by=",
			   view->nr_kept ? "" : view_names[kind], view->nr_kept ? "" : ")");
	print_summary(merge, view, with_sources);
	if (!view->nr_kept || (nr == 1 && view->max_kept != SIZE_MAX))
		return;
	for (size_t first = 0; first < nr_columns; first += COLUMNS)
		print_columns(merge, view, first,
			      first + COLUMNS < nr_columns ? first + COLUMNS : nr_columns);
}

static bool worth_showing(const struct merge *merge, enum view_kind kind)
{
	size_t nr = merge->views[kind].nr_members;

	if (kind == VIEW_THREAD)
		return nr > merge->views[VIEW_RANK].nr_members;
	return !merge_has_only_regions(merge) && (kind == VIEW_RANK || nr > 1);
}

void show_tables(const struct merge *merge, enum view_kind by)
{
	bool all = by == NR_VIEW_KINDS;

	notes_print_title(merge, "");
	putchar('\n');
	for (enum view_kind kind = 0; kind < VIEW_REGION; kind++)
		if (all ? worth_showing(merge, kind) : kind == by)
			print_view(merge, &merge->views[kind], kind, !all || kind == VIEW_RANK);
	for (size_t i = 0; (all || by == VIEW_REGION) && i < merge->nr_regions; i++)
		print_view(merge, &merge->regions[i], VIEW_REGION, i == 0);
	notes_print(merge, REPORT_TABLE, "");
}
