// SPDX-License-Identifier: MIT
/* --diff: the totals, metrics and regions of two runs, side by side. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cells.h"
#include "result_json.h"
#include "show.h"

enum side { BEFORE, AFTER, NR_SIDES };

struct comparison {
	const struct merge *merge[NR_SIDES];
	int *matches[NR_SIDES];		/* the place of each event on the other side, or -1 */
	enum report_format format;
	struct table *table;
	json_t *rows;
};

/* An event or a metric in both runs. Events are in their units. */
struct pair {
	const char *name, *region;
	bool whole;		/* a plain count */
	struct metric_value value[NR_SIDES];
	const char *unlike;	/* how the two differ in meaning, if they do */
};

static struct metric_value event_value(const struct merge *merge, const struct view *view,
				       int index)
{
	const struct count *count;
	double scale;

	if (!view || index < 0)
		return (struct metric_value) {};
	count = &view_event(view, index)->total;
	scale = merge->all.events[index].scale;
	return (struct metric_value) {
		.available = count->counted,
		.bounded = count->bounded,
		.value = scale * (double)count->value,
		.low = scale * (double)count->low,
		.high = scale * (double)count->high,
	};
}

static const char *verdict(const struct pair *pair)
{
	const struct metric_value *a = &pair->value[BEFORE], *b = &pair->value[AFTER];

	if (!a->available || !b->available)
		return "";
	if (pair->unlike)
		return pair->unlike;
	if (a->value == b->value)
		return "";
	if (!a->bounded || !b->bounded)
		return "error unknown";
	return a->low <= b->high && b->low <= a->high ? "within the error" : "";
}

static struct number_text size_text(const struct pair *pair, double value)
{
	return pair->whole && fabs(value) < 0x1p63 ? grouped((uint64_t)fabs(value)) :
						     readable(fabs(value));
}

static void add_to_table(struct table *table, const struct pair *pair, double change,
			 double percent)
{
	table_cell(table, STYLE_PLAIN, "%s", pair->region ?: "");
	table_cell(table, STYLE_PLAIN, "%s", pair->name);
	for (int side = 0; side < NR_SIDES; side++) {
		const struct metric_value *value = &pair->value[side];

		if (value->available)
			table_cell(table, STYLE_PLAIN, "%s%s", value->value < 0 ? "-" : "",
				   size_text(pair, value->value).text);
		else
			table_cell(table, STYLE_WARNING, "not available");
	}
	if (isfinite(change))
		table_cell(table, STYLE_STRONG, "%s%s", change < 0 ? "-" : "+",
			   size_text(pair, change).text);
	if (isfinite(percent))
		table_cell(table, STYLE_STRONG, "%+.2f%%", percent);
	else if (isfinite(change))
		cell_empty(table);
	if (isfinite(change))
		table_cell(table, pair->unlike ? STYLE_WARNING : STYLE_FAINT, "%s", verdict(pair));
	table_end_row(table);
}

static void add_pair(struct comparison *comparison, const struct pair *pair)
{
	double before = pair->value[BEFORE].available ? pair->value[BEFORE].value : NAN;
	double after = pair->value[AFTER].available ? pair->value[AFTER].value : NAN;
	const double numbers[] = { before, after, after - before,
				   100 * (after - before) / fabs(before) };
	static const char *const keys[] = { "before", "after", "change", "percent" };
	json_t *row;

	if (comparison->format == REPORT_TABLE) {
		add_to_table(comparison->table, pair, numbers[2], numbers[3]);
	} else if (comparison->format == REPORT_CSV) {
		text_csv(stdout, pair->name, ",");
		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
			text_csv_number(stdout, numbers[i]);
		printf(",%s,", verdict(pair));
		text_csv(stdout, pair->region ?: "", ",");
		putchar('\n');
	} else {
		row = json_pack("{so so ss}", "name", text_json(pair->name),
				"region", text_json(pair->region), "note", verdict(pair));
		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
			json_object_set_new(row, keys[i], json_real_if(true, numbers[i]));
		json_array_append_new(comparison->rows, row);
	}
}

static const char *compare_levels(const struct comparison *c, int side, int event)
{
	int match = event < 0 ? -1 : c->matches[side][event];

	return match >= 0 && event_levels_differ(&c->merge[side]->all.events[event],
						 &c->merge[!side]->all.events[match]) ?
	       "different levels" : NULL;
}

/* All of the first run's, then those that only the second has. */
static void compare_events(struct comparison *c, const struct view *const *views, const char *region)
{
	for (int side = 0; side < NR_SIDES; side++) {
		const struct result *own = &c->merge[side]->all;

		for (size_t i = 0; i < own->nr_events; i++) {
			int match = c->matches[side][i];
			struct pair pair = {
				.name = own->events[i].name, .region = region,
				.whole = own->events[i].scale == 1,
				.unlike = compare_levels(c, side, (int)i),
			};

			pair.value[side] = event_value(c->merge[side], views[side], (int)i);
			pair.value[!side] = event_value(c->merge[!side], views[!side], match);
			if (side == BEFORE || match < 0)
				add_pair(c, &pair);
		}
	}
}

static bool same_expression(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " \t");
		b += strspn(b, " \t");
		if (!*a || strncasecmp(a, b, 1) != 0)
			return !*a && !*b;
	}
}

static bool has_operands(const struct merge *merge, const struct metric *metric)
{
	for (size_t i = 0; i < metric->nr_operands; i++)
		if (!result_has_event(metric->operands[i], &merge->all) &&
		    strcasecmp(metric->operands[i], METRIC_SECONDS) != 0)
			return false;
	return true;
}

/*
 * A metric that one run defined applies to the other too, if that has the events; so do both
 * meanings of one name. A group on two kinds of processor has only each run's own.
 */
static void compare_metric(struct comparison *c, const struct view *const *views,
			   const char *region, int side, const struct metric *own)
{
	const struct merge *here = c->merge[side], *there = c->merge[!side];
	const struct metric *other = metrics_find(&there->metrics, own->name);
	struct pair pair = { .name = own->name, .region = region };
	int places[METRIC_MAX_OPERANDS];
	char *long_name = NULL;

	if (other && !same_expression(own->expression, other->expression)) {
		if (has_operands(there, own) || has_operands(here, other)) {
			long_name = xasprintf("%s = %s", own->name, own->expression);
			pair.name = long_name;
			other = NULL;
		} else {
			pair.unlike = "different expressions";
		}
	}
	metric_find_operands(own, here->all.events, here->all.nr_events, places);
	for (size_t i = 0; !pair.unlike && i < own->nr_operands; i++)
		pair.unlike = compare_levels(c, side, places[i]);
	if (views[side])
		pair.value[side] = view_metric(views[side], &here->all, own);
	if (views[!side])
		pair.value[!side] = view_metric(views[!side], &there->all, other ?: own);
	if (side == BEFORE || !other)
		add_pair(c, &pair);
	free(long_name);
}

static void compare(struct comparison *c, const char *region)
{
	const struct view *views[NR_SIDES];

	for (int side = 0; side < NR_SIDES; side++)
		views[side] = region ? merge_region(c->merge[side], region) :
				       &c->merge[side]->views[VIEW_RANK];
	compare_events(c, views, region);
	for (int side = 0; side < NR_SIDES; side++)
		for (size_t i = 0; i < c->merge[side]->metrics.nr; i++)
			compare_metric(c, views, region, side, &c->merge[side]->metrics.metric[i]);
}

static void compare_all(struct comparison *c)
{
	const struct merge *before = c->merge[BEFORE], *after = c->merge[AFTER];

	c->matches[BEFORE] = result_match_events(&after->all, &before->all);
	c->matches[AFTER] = result_match_events(&before->all, &after->all);
	if (!merge_has_only_regions(before) || !merge_has_only_regions(after))
		compare(c, NULL);
	for (size_t i = 0; i < before->nr_regions; i++)
		compare(c, before->regions[i].name);
	for (size_t i = 0; i < after->nr_regions; i++)
		if (!merge_region(before, after->regions[i].name))
			compare(c, after->regions[i].name);
	free(c->matches[BEFORE]);
	free(c->matches[AFTER]);
}

void show_difference(const struct merge *before, const struct merge *after,
		     enum report_format format)
{
	struct comparison c = { .merge = { before, after }, .format = format };

	if (format == REPORT_JSON) {
		c.rows = json_array();
		compare_all(&c);
		document_print(json_pack("{so so so}", "before", notes_to_json(before),
					 "after", notes_to_json(after), "changes", c.rows), 2, stdout);
		return;
	}
	if (format == REPORT_CSV) {
		puts("event,before,after,change,percent,note,region");
		compare_all(&c);
	} else {
		notes_print_title(before, "before: ");
		notes_print_title(after, "after:  ");
		putchar('\n');
		c.table = table_new("llrrrrl");
		table_heading(c.table, "region", "event", "before", "after", "change", "", "");
		compare_all(&c);
		table_print(c.table, stdout);
		putchar('\n');
	}
	notes_print(before, format, "before: ");
	notes_print(after, format, "after: ");
}
