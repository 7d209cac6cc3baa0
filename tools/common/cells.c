// SPDX-License-Identifier: MIT
#include <time.h>

#include "cells.h"

static bool is_plain_count(const struct event *event)
{
	return event->scale == 1;
}

struct number_text amount_text(const struct event *event, double value)
{
	if (is_plain_count(event) && value < 0x1p63 && value == (double)(uint64_t)value)
		return grouped((uint64_t)value);
	return readable(value * event->scale);
}

struct number_text date_text(uint64_t ns_since_epoch)
{
	time_t seconds = (time_t)(ns_since_epoch / NSEC_PER_SEC);
	struct number_text date = {};
	struct tm fields;

	if (localtime_r(&seconds, &fields))
		strftime(date.text, sizeof(date.text), "%F %T %Z", &fields);
	return date;
}

/* A double would drop the last digits of a large count. */
static struct number_text count_text(const struct event *event, uint64_t value)
{
	return is_plain_count(event) ? grouped(value) : amount_text(event, (double)value);
}

void cell_empty(struct table *table)
{
	table_cell(table, STYLE_PLAIN, "%s", "");
}

void cell_count(struct table *table, const struct event *event, const struct count *count)
{
	if (count->counted)
		table_cell(table, STYLE_STRONG, "%s", count_text(event, count->value).text);
	else
		table_cell(table, STYLE_WARNING, "not counted");
}

static bool is_scaled(const struct count *count)
{
	return count->counted && count_coverage(count) < 1;
}

void cell_raw(struct table *table, const struct event *event, const struct count *count)
{
	table_cell(table, STYLE_PLAIN, "%s",
		   is_scaled(count) ? count_text(event, count->raw).text : "");
}

void cell_coverage(struct table *table, const struct count *count)
{
	double percent = 100 * count_coverage(count);

	if (is_scaled(count))
		table_cell(table, STYLE_PLAIN, "%.1f%%", percent > 99.9 ? 99.9 : percent);
	else
		cell_empty(table);
}

/* As a share of the value, unless that would say nothing. */
static bool cell_margin(struct table *table, double value, double low, double high)
{
	double margin = high - value > value - low ? high - value : value - low;
	double percent = 100 * margin / __builtin_fabs(value);

	if (!(percent < 100))
		return false;
	table_cell(table, STYLE_PLAIN, "+-%.2f%%", percent < 0.01 ? 0.01 : percent);
	return true;
}

void cell_interval(struct table *table, const struct event *event, const struct count *count)
{
	if (!count->counted || count_is_exact(count))
		cell_empty(table);
	else if (!count->bounded)
		table_cell(table, STYLE_WARNING, "unknown");
	else if (!cell_margin(table, (double)count->value, (double)count->low, (double)count->high))
		table_cell(table, STYLE_PLAIN, "%s to %s", count_text(event, count->low).text,
			   count_text(event, count->high).text);
}

void cell_metric(struct table *table, const struct metric_value *value)
{
	if (value->available)
		table_cell(table, STYLE_STRONG, "%s", readable(value->value).text);
	else
		table_cell(table, STYLE_WARNING, "not available");
}

void cell_metric_interval(struct table *table, const struct metric_value *value)
{
	if (!value->available || (value->bounded && value->low == value->high))
		cell_empty(table);
	else if (!value->bounded)
		table_cell(table, STYLE_WARNING, "unknown");
	else if (!cell_margin(table, value->value, value->low, value->high))
		table_cell(table, STYLE_PLAIN, "%s to %s", readable(value->low).text,
			   readable(value->high).text);
}
