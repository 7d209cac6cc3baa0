// SPDX-License-Identifier: MIT
/* Flat profiles and trees, for a terminal. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cells.h"
#include "display.h"

/* Below this depth a tree is not indented further, so that it stays on the screen. */
#define MAX_INDENT 40

static const struct {
	unsigned int column;
	const char *heading;
} share_columns[] = {
	{ COLUMN_SELF, "self%" }, { COLUMN_CUMULATIVE, "cum%" }, { COLUMN_TOTAL, "total%" },
};

size_t numbers_width(const struct display *view, unsigned int columns)
{
	const unsigned int per_event = COLUMN_VALUE | COLUMN_SELF | COLUMN_CUMULATIVE | COLUMN_TOTAL;

	return !!(columns & COLUMN_SAMPLES) + view->metrics.nr +
	       view->analysis->profile->about.nr_events * __builtin_popcount(columns & per_event);
}

struct table *numbers_table(const struct display *view, unsigned int columns, const char *others)
{
	const struct result *about = &view->analysis->profile->about;
	size_t width = numbers_width(view, columns);
	char *alignment = xasprintf("%*s%s", (int)width, "", others);
	struct table *table = table_new(memset(alignment, 'r', width));

	free(alignment);
	if (columns & COLUMN_SAMPLES)
		table_cell(table, STYLE_FAINT, "samples");
	for (size_t i = 0; i < about->nr_events; i++) {
		const struct event *event = &about->events[i];

		if (columns & COLUMN_VALUE)
			table_cell(table, STYLE_FAINT, event->unit ? "%s (%s)" : "%s", event->name,
				   event->unit);
		for (size_t j = 0; j < ARRAY_SIZE(share_columns); j++)
			if (columns & share_columns[j].column)
				table_cell(table, STYLE_FAINT, "%s", share_columns[j].heading);
	}
	for (size_t i = 0; i < view->metrics.nr; i++)
		table_cell(table, STYLE_FAINT, "%s", view->metrics.metric[i].name);
	return table;
}

static void share_cell(struct table *table, const struct display *view, size_t event, uint64_t value,
		       bool emphasise)
{
	double share = display_share(view, event, value);

	if (view->analysis->profile->sampling[event].value)
		table_cell(table, emphasise && share >= 5 ? STYLE_STRONG : STYLE_PLAIN, "%.2f%%",
			   share);
	else
		table_cell(table, STYLE_FAINT, "-");
}

void numbers_cells(struct table *table, const struct display *view, unsigned int columns,
		   const struct tree *tree, uint32_t node, uint64_t *sums)
{
	const struct profile *profile = view->analysis->profile;
	const uint64_t *self = tree_self(tree, node), *total = tree_total(tree, node);
	const uint64_t *values = columns & COLUMNS_OF_TOTAL ? total : self;

	if (columns & COLUMN_SAMPLES)
		table_cell(table, STYLE_PLAIN, "%s", grouped(values[tree->nr_events]).text);
	for (size_t i = 0; i < tree->nr_events; i++) {
		if (columns & COLUMN_VALUE)
			table_cell(table, STYLE_PLAIN, "%s", !profile->sampling[i].value ? "-" :
				   amount_text(&profile->about.events[i], (double)values[i]).text);
		if (columns & COLUMN_SELF)
			share_cell(table, view, i, self[i], values == self);
		if (columns & COLUMN_CUMULATIVE)
			share_cell(table, view, i, sums[i] += self[i], false);
		if (columns & COLUMN_TOTAL)
			share_cell(table, view, i, total[i], values == total);
	}
	for (size_t i = 0; i < view->metrics.nr; i++) {
		double value = display_metric(view, i, values);

		table_cell(table, STYLE_PLAIN, "%s", isfinite(value) ? readable(value).text : "-");
	}
}

static void print_event(const struct profile *profile, size_t number, FILE *out)
{
	const struct sampling *sampling = &profile->sampling[number];
	const struct event *event = &profile->about.events[number];
	uint64_t total = profile->about.totals[number].value;
	char *part = !sampling->value || sampling->value >= total ? xstrdup("") :
		     xasprintf("; they stand for %s of its %s %s",
			       amount_text(event, (double)sampling->value).text,
			       amount_text(event, (double)total).text, event->unit ?: "events");

	if (sampling->period)
		print_line(out, STYLE_FAINT, "  %s: period %s, taken %s, lost %s, throttled %s%s",
			   event->name, grouped(sampling->period).text, grouped(sampling->taken).text,
			   grouped(sampling->lost).text, grouped(sampling->throttled).text, part);
	else
		print_line(out, STYLE_FAINT, "  %s: read at each sample", event->name);
	free(part);
}

void print_sample_count(const struct display *view, FILE *out)
{
	const struct profile *profile = view->analysis->profile;
	uint64_t taken = 0, lost = 0, throttled = 0;

	for (size_t i = 0; i < profile->about.nr_events; i++) {
		taken += profile->sampling[i].taken;
		lost += profile->sampling[i].lost;
		throttled += profile->sampling[i].throttled;
	}
	fprintf(out, "samples %" PRIu64 " lost %" PRIu64 " throttled %" PRIu64 "\n", taken, lost,
		throttled);
}

void print_totals(const struct display *view, FILE *out)
{
	const struct profile *profile = view->analysis->profile;

	print_sample_count(view, out);
	for (size_t i = 0; i < profile->about.nr_events; i++)
		print_event(profile, i, out);
	for (size_t i = 0; i < view->metrics.nr; i++) {
		struct metric_value whole = display_whole_metric(view, i);

		if (!whole.available)
			print_line(out, STYLE_WARNING, "  %s: not available: %s",
				   view->metrics.metric[i].name, whole.reason);
	}
	fputc('\n', out);
}

void print_warnings(const struct display *view, FILE *out)
{
	const struct result *about = &view->analysis->profile->about;

	for (size_t i = 0; i < about->nr_warnings; i++)
		print_line(out, STYLE_WARNING, "warning: %s", about->warnings[i]);
}

/* What else helps to find @scope: a function's file, a line's function. */
static void whereabouts_cell(struct table *table, const struct scope *scope)
{
	if (scope->kind >= LEVEL_LOOP)
		table_cell(table, STYLE_PLAIN, "%s", scope->name ?: "");
	else if (scope->kind >= LEVEL_FUNCTION && scope->file)
		table_cell(table, STYLE_PLAIN, "%s:%u", basename(scope->file), scope->line);
	else
		cell_empty(table);
}

static void name_cell(struct table *table, const struct scope *scope, int indent, const char *note)
{
	char *label = scope_label(scope);

	table_cell(table, STYLE_PLAIN, "%*s%s%s", 2 * (indent < MAX_INDENT ? indent : MAX_INDENT), "",
		   label, scope->kind == LEVEL_INLINE ? " (inlined)" : note);
	free(label);
}

static void object_cell(struct table *table, const struct scope *scope)
{
	table_cell(table, STYLE_FAINT, "%s", scope->kind == LEVEL_OBJECT || !scope->object ||
		   scope->object == scope->name ? "" : basename(scope->object));
}

static bool has_sources(const struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->nr_scopes; i++)
		if (analysis->scopes[i].file || analysis->scopes[i].kind == LEVEL_LOOP)
			return true;
	return false;
}

static bool is_minor_caller(const struct display *view, const struct tree *tree, uint32_t node)
{
	for (size_t i = 0; i < tree->nr_events; i++)
		if (tree_self(tree, node)[i] ||
		    display_share(view, i, tree_total(tree, node)[i]) >= view->cutoff.min_share)
			return false;
	return true;
}

static void print_flat(const struct display *view, const struct tree *tree, FILE *out)
{
	const struct analysis *analysis = view->analysis;
	bool nests = analysis->profile->has_callers || view->level == LEVEL_INLINE ||
		     view->level == LEVEL_LOOP, is_code = view->level >= LEVEL_FUNCTION;
	unsigned int columns = COLUMN_SAMPLES | COLUMN_VALUE | COLUMN_SELF | COLUMN_CUMULATIVE |
			       (nests ? COLUMN_TOTAL : 0);
	struct table *table = numbers_table(view, columns, "rlll");
	uint64_t *sums = xcalloc(tree->nr_events, sizeof(*sums));
	uint32_t node = tree->nodes[ROOT].first_child;
	size_t rows = 0;

	table_cell(table, STYLE_FAINT, "%s", is_code ? "address" : "");
	table_cell(table, STYLE_FAINT, "%s",
		   level_names[view->level == LEVEL_INLINE ? LEVEL_FUNCTION : view->level]);
	table_cell(table, STYLE_FAINT, "%s", is_code && has_sources(analysis) ? "in" : "");
	table_cell(table, STYLE_FAINT, "%s", view->level == LEVEL_OBJECT ? "" : "object");
	for (; node != ROOT; node = tree->nodes[node].next_sibling) {
		const struct scope *scope = &analysis->scopes[tree->nodes[node].scope];

		if ((view->cutoff.top && rows == view->cutoff.top) ||
		    (view->cutoff.cumulative < 100 &&
		     display_share(view, view->event, sums[view->event]) >= view->cutoff.cumulative))
			break;
		if (view->cutoff.top && is_minor_caller(view, tree, node))
			continue;
		rows++;
		numbers_cells(table, view, columns, tree, node, sums);
		table_cell(table, STYLE_FAINT, scope->address ? "%#" PRIx64 : "%.0" PRIx64,
			   scope->address);
		name_cell(table, scope, 0, view->level == LEVEL_LOOP && scope->kind != LEVEL_LOOP ?
					   " (outside loops)" : "");
		whereabouts_cell(table, scope);
		object_cell(table, scope);
	}
	table_print(table, out);
	if (node != ROOT)
		print_line(out, STYLE_FAINT, "  ... and %s more, with %.2f%%",
			   grouped(tree->nr_nodes - 1 - rows).text,
			   display_share(view, view->event,
				      tree_total(tree, ROOT)[view->event] - sums[view->event]));
	free(sums);
}

static void print_tree(const struct display *view, const struct tree *tree, FILE *out)
{
	unsigned int columns = COLUMN_SAMPLES | COLUMN_VALUE | COLUMN_TOTAL | COLUMNS_OF_TOTAL |
			       (view->shape == SHAPE_TOP_DOWN ? COLUMN_SELF : 0);
	struct table *table = numbers_table(view, columns, "ll");
	bool small = false;
	int depth = -1;

	table_cell(table, STYLE_FAINT, "%s", view->shape == SHAPE_TOP_DOWN ?
		   "callers, then what they run" : "where the events fell, then its callers");
	table_cell(table, STYLE_FAINT, "object");
	for (uint32_t node = ROOT; (node = tree_next(tree, node, small, &depth)) != ROOT;) {
		const struct scope *scope = &view->analysis->scopes[tree->nodes[node].scope];

		small = display_share(view, view->event, tree_total(tree, node)[view->event]) <
			view->cutoff.min_share;
		if (small)
			continue;
		numbers_cells(table, view, columns, tree, node, NULL);
		name_cell(table, scope, depth, "");
		if (scope->kind <= LEVEL_FUNCTION)
			object_cell(table, scope);
		table_end_row(table);
	}
	table_print(table, out);
}

void print_profile(const struct display *view, FILE *out)
{
	struct tree tree;

	print_totals(view, out);
	tree_build(&tree, view->analysis, view->shape, view->level, view->event);
	if (tree.nr_nodes > 1)
		(view->shape == SHAPE_FLAT ? print_flat : print_tree)(view, &tree, out);
	tree_free(&tree);
	print_warnings(view, out);
}
