// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "cells.h"
#include "print.h"

static double seconds(uint64_t ns)
{
	return (double)ns / NSEC_PER_SEC;
}

static char *describe_target(const struct job *job)
{
	const struct options *options = &job->options;

	if (options->attach)
		return xasprintf("task %d", options->attach);
	if (options->monitor.cpus)
		return xasprintf("CPUs %s", options->monitor.cpus);
	return options->system_wide ? xstrdup("all CPUs") : text_command(options->command);
}

void print_header(const struct job *job, FILE *out)
{
	const struct result *result = &job->result;
	char *target = describe_target(job);

	print_line(out, STYLE_FAINT, "# pfmon %s, started %s", pfmon_version(),
		   date_text(result->started_ns).text);
	print_line(out, STYLE_FAINT, "# host: %s, Linux %s", result->host, result->kernel);
	print_line(out, STYLE_FAINT, "# processor: %s, %s", result->arch, result->cpu_model);
	print_line(out, STYLE_FAINT, "# target: %s", target);
	if (result->rank != NO_RANK)
		print_line(out, STYLE_FAINT, "# rank: %d", result->rank);
	for (size_t i = 0; i < result->nr_events; i++)
		print_line(out, STYLE_FAINT, "# event: %s, %s, from %s", result->events[i].name,
			   levels_name(job->levels[i]), result->events[i].source);
	free(target);
}

/* Columns that stay empty are not printed, so one layout serves every kind of row. */
static struct table *new_table(const char *where)
{
	struct table *table = table_new("lrllrrrrrrl");

	table_heading(table, where, "count", "", "event", "exclusive", "calls", "raw", "coverage",
		      "95% interval", "spread", "source");
	return table;
}

static void add_event(struct table *table, const struct job *job, const struct row *row,
		      size_t index, bool total)
{
	const struct event *event = &job->result.events[index];
	const struct count *count = &row->counts[index];

	cell_count(table, event, count);
	table_cell(table, STYLE_PLAIN, "%s", event->unit ?: "");
	table_cell(table, STYLE_PLAIN, "%s", event->name);
	if (row->exclusive)
		cell_count(table, event, &row->exclusive[index]);
	else
		cell_empty(table);
	table_cell(table, STYLE_PLAIN, "%s", row->exclusive ? grouped(row->calls).text : "");
	cell_raw(table, event, count);
	cell_coverage(table, count);
	cell_interval(table, event, count);
	if (total && job->result.nr_runs > 1 && count->value)
		table_cell(table, STYLE_PLAIN, "%.2f%%", 100 * count->spread / (double)count->value);
	else
		cell_empty(table);
	table_cell(table, STYLE_FAINT, "%s", total || row->exclusive ? event->source : "");
}

static void add_metric(struct table *table, const struct metric *metric,
		       const struct metric_value *value)
{
	cell_metric(table, value);
	cell_empty(table);
	table_cell(table, STYLE_PLAIN, "%s", metric->name);
	for (int column = 0; column < 4; column++)
		cell_empty(table);
	cell_metric_interval(table, value);
	cell_empty(table);
	table_cell(table, STYLE_FAINT, "%s", value->available ? "" : value->reason);
}

static void add_row(struct table *table, const struct job *job, const struct row *row,
		    const char *where, uint64_t counting_ns)
{
	const struct result *result = &job->result;
	bool total = row->counts == result->totals;

	for (size_t i = 0; i < result->nr_events; i++) {
		if (result->events[i].per_host && row->tid > 0)
			continue;
		table_cell(table, STYLE_PLAIN, "%s", where);
		add_event(table, job, row, i, total);
	}
	for (size_t i = 0; i < job->metrics.nr; i++) {
		const struct metric *metric = &job->metrics.metric[i];
		struct metric_value value = metric_evaluate(metric, result->events, row->counts,
							    result->nr_events, counting_ns);

		table_cell(table, STYLE_PLAIN, "%s", where);
		add_metric(table, metric, &value);
	}
}

static char *describe_row(enum row_kind kind, const struct row *row)
{
	if (kind == ROW_CPU)
		return xasprintf("CPU%d", row->cpu);
	if (kind == ROW_REGION)
		return xasprintf("%s (%d)", row->name, row->tid);
	return row_thread_name(row);
}

static void print_rows(const struct job *job, enum row_kind kind, const char *where, FILE *out)
{
	const struct rows *rows = &job->result.rows[kind];
	struct table *table;

	if (!rows->nr)
		return;
	table = new_table(where);
	for (size_t i = 0; i < rows->nr; i++) {
		char *name = describe_row(kind, &rows->row[i]);

		add_row(table, job, &rows->row[i], name,
			row_counting_ns(&job->result, kind, &rows->row[i]));
		free(name);
	}
	table_print(table, out);
	fputc('\n', out);
}

void print_table_interval(const struct job *job, const struct row *row, FILE *out)
{
	struct table *table = new_table("seconds");
	char time[32];

	snprintf(time, sizeof(time), "%.3f", seconds(row->end_ns));
	add_row(table, job, row, time, row->counting_ns);
	table_print(table, out);
}

static void print_title(const struct job *job, FILE *out)
{
	const struct result *result = &job->result;
	char *target = describe_target(job);
	char rank[32] = "", runs[48] = "";

	if (launcher_has_company(&job->place))
		snprintf(rank, sizeof(rank), "rank %d: ", result->rank);
	if (result->nr_runs > 1)
		snprintf(runs, sizeof(runs), ", mean of %u runs", result->nr_runs);
	fputc('\n', out);
	print_line(out, STYLE_PLAIN, "%s%s: %.3f s%s", rank, target, seconds(result->elapsed_ns),
		   runs);
	fputc('\n', out);
	free(target);
}

static void print_totals(const struct job *job, FILE *out)
{
	struct table *table = new_table("");

	add_row(table, job, &(struct row) { .counts = job->result.totals }, "",
		job->result.counting_ns);
	table_print(table, out);
	fputc('\n', out);
}

void print_table(const struct job *job, FILE *out)
{
	const struct options *options = &job->options;
	const struct result *result = &job->result;

	print_title(job, out);
	if (options->per_thread)
		print_rows(job, ROW_THREAD, "thread", out);
	if (options->per_cpu)
		print_rows(job, ROW_CPU, "CPU", out);
	print_rows(job, ROW_REGION, "region (thread)", out);
	if (!options->regions)
		print_totals(job, out);
	if (options->show_time)
		fprintf(out, "  real %.6f s, user %.6f s, system %.6f s\n\n",
			seconds(result->elapsed_ns), seconds(result->user_ns),
			seconds(result->system_ns));
}
