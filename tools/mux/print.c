// SPDX-License-Identifier: MIT
#include "print.h"

#include <inttypes.h>
#include <linux/perfmon.h>
#include <math.h>
#include <stdlib.h>

#include "table.h"

struct number_text duration_text(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct number_text result;
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	snprintf(result.text, sizeof(result.text), "%.4g%s", value, units[unit]);
	return result;
}

static void figure_cell(struct table *table, double value, int decimals, const char *unit)
{
	if (isnan(value))
		table_cell(table, STYLE_FAINT, "-");
	else
		table_cell(table, STYLE_PLAIN, "%.*f%s", decimals, value, unit);
}

void print_table(const struct row *rows, size_t nr_rows)
{
	struct table *table = table_new("llrrlrrrrrr");

	table_heading(table, "policy", "estimator", "counters", "slice", "event", "error", "worst",
		      "coverage", "held", "width", "cost");
	for (const struct row *row = rows; row < rows + nr_rows; row++) {
		table_cell(table, STYLE_STRONG, "%s", row->policy);
		table_cell(table, STYLE_PLAIN, "%s", row->estimator);
		table_cell(table, STYLE_PLAIN, "%u", row->counters);
		table_cell(table, STYLE_PLAIN, "%s", duration_text(row->slice_ns).text);
		table_cell(table, STYLE_PLAIN, "%s", row->event ?: "");
		figure_cell(table, row->score.error, 2, "%");
		figure_cell(table, row->score.worst, 2, "%");
		figure_cell(table, row->score.coverage, 1, "%");
		figure_cell(table, row->score.held, 1, "%");
		figure_cell(table, row->score.width, 1, "");
		figure_cell(table, row->cost, 2, "%");
	}
	table_print(table, stdout);
}

static void figure_field(double value)
{
	putchar(',');
	if (!isnan(value))
		printf("%.4f", value);
}

void print_csv(const struct row *rows, size_t nr_rows)
{
	puts("policy,estimator,counters,slice_ns,event,error,worst,coverage,held,width,cost");
	for (const struct row *row = rows; row < rows + nr_rows; row++) {
		text_csv(stdout, row->policy, ",");
		printf(",%s,%u,%" PRIu64 ",", row->estimator, row->counters, row->slice_ns);
		text_csv(stdout, row->event ?: "", ",");
		figure_field(row->score.error);
		figure_field(row->score.worst);
		figure_field(row->score.coverage);
		figure_field(row->score.held);
		figure_field(row->score.width);
		figure_field(row->cost);
		putchar('\n');
	}
}

void print_slices(const struct trace *trace)
{
	size_t (*events)[PFM_MAX_PMDS] = xcalloc(trace->nr_sets, sizeof(*events));

	for (size_t i = 0; i < trace->nr_events; i++)
		events[trace->events[i].set][trace->events[i].place] = i;
	puts("thread,set,start_ns,length_ns,event,delta");
	for (size_t i = 0; i < trace->nr_slices; i++) {
		struct trace_slice slice = trace_slice_at(trace, i);

		for (uint32_t place = 0; place < trace->widths[slice.set]; place++) {
			printf("%d,%u,%" PRIu64 ",%" PRIu64 ",", slice.thread, slice.set,
			       slice.start_ns, slice.length_ns);
			text_csv(stdout, trace->events[events[slice.set][place]].name, ",");
			printf(",%" PRIu64 "\n", trace_delta_at(trace, i, place));
		}
	}
	free(events);
}
