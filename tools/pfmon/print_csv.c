// SPDX-License-Identifier: MIT
/* [time|CPU|thread,]value,unit,event,[variance,]run-ns,percent,metric,metric-unit */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "print.h"
#include "text.h"

#define TOTALS NR_ROW_KINDS

struct line {
	const struct job *job;
	enum row_kind kind;
	const struct row *row;
	const char *separator;
	FILE *out;
};

static void put_text(const struct line *line, const char *text)
{
	text_csv(line->out, text, line->separator);
	fputs(line->separator, line->out);
}

static void put_start(const struct line *line)
{
	const struct row *row = line->row;
	char *thread;

	if (line->kind == ROW_INTERVAL) {
		fprintf(line->out, "%" PRIu64 ".%09" PRIu64 "%s",
			(uint64_t)(row->end_ns / NSEC_PER_SEC),
			(uint64_t)(row->end_ns % NSEC_PER_SEC), line->separator);
	} else if (line->kind == ROW_CPU) {
		fprintf(line->out, "CPU%d%s", row->cpu, line->separator);
	} else if (line->kind == ROW_THREAD) {
		thread = row_thread_name(row);
		put_text(line, thread);
		free(thread);
	}
}

static void put_count(const struct line *line, const struct event *event,
		      const struct count *count)
{
	if (!count->counted)
		fputs("<not counted>", line->out);
	else if (event->scale == 1)
		fprintf(line->out, "%" PRIu64, count->value);
	else
		fputs(plain((double)count->value * event->scale).text, line->out);
	fputs(line->separator, line->out);
}

/* A region's row goes on with exclusive,calls,region,thread. @event may be NULL. */
static void put_end(const struct line *line, const struct event *event, size_t index)
{
	if (line->kind == ROW_REGION) {
		fputs(line->separator, line->out);
		if (event)
			put_count(line, event, &line->row->exclusive[index]);
		else
			put_text(line, "");
		fprintf(line->out, "%" PRIu64 "%s", line->row->calls, line->separator);
		put_text(line, line->row->name);
		fprintf(line->out, "%d", line->row->tid);
	}
	fputc('\n', line->out);
}

static void put_event(const struct line *line, size_t index)
{
	const struct result *result = &line->job->result;
	const struct event *event = &result->events[index];
	const struct count *count = &line->row->counts[index];
	const char *separator = line->separator;

	put_start(line);
	put_count(line, event, count);
	put_text(line, event->unit ?: "");
	put_text(line, event->name);
	/* What perf calls the variance is the relative standard error of the mean. */
	if (line->job->options.repeat > 1)
		fprintf(line->out, "%.2f%%%s", !count->value ? 0 :
			100 * count->spread / sqrt(count->only_runs ?: result->nr_runs) /
			(double)count->value, separator);
	fprintf(line->out, "%" PRIu64 "%s%.2f%s%s", count->running_ns, separator,
		floor(10000 * count_coverage(count)) / 100, separator, separator);
	put_end(line, event, index);
}

static void put_metric(const struct line *line, const struct metric *metric, uint64_t counting_ns)
{
	const struct result *result = &line->job->result;
	struct metric_value value = metric_evaluate(metric, result->events, line->row->counts,
						    result->nr_events, counting_ns);

	put_start(line);
	for (int empty = line->job->options.repeat > 1 ? 6 : 5; empty; empty--)
		put_text(line, "");
	fprintf(line->out, "%s%s", value.available ? plain(value.value).text : "<not available>",
		line->separator);
	text_csv(line->out, metric->name, line->separator);
	put_end(line, NULL, 0);
}

void print_csv_row(const struct job *job, enum row_kind kind, const struct row *row, FILE *out)
{
	const struct line line = { job, kind, row, job->options.separator, out };

	for (size_t i = 0; i < job->result.nr_events; i++)
		put_event(&line, i);
	for (size_t i = 0; i < job->metrics.nr; i++)
		put_metric(&line, &job->metrics.metric[i], row_counting_ns(&job->result, kind, row));
}

void print_csv_totals(const struct job *job, FILE *out)
{
	print_csv_row(job, TOTALS, &(struct row) { .counts = job->result.totals }, out);
}

/* As with perf, parts are printed in place of the totals, so every row has one shape. */
void print_csv(const struct job *job, FILE *out)
{
	const struct options *options = &job->options;
	const struct result *result = &job->result;
	enum row_kind kind = options->regions ? ROW_REGION : options->per_thread ? ROW_THREAD :
			     options->per_cpu ? ROW_CPU : TOTALS;

	if (kind != TOTALS)
		for (size_t i = 0; i < result->rows[kind].nr; i++)
			print_csv_row(job, kind, &result->rows[kind].row[i], out);
	else if (!options->interval_ns)
		print_csv_totals(job, out);
	if (options->show_time)
		fprintf(out, "# real %.6f s, user %.6f s, system %.6f s\n",
			(double)result->elapsed_ns / NSEC_PER_SEC,
			(double)result->user_ns / NSEC_PER_SEC,
			(double)result->system_ns / NSEC_PER_SEC);
}
