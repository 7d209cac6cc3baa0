// SPDX-License-Identifier: MIT
/* The arithmetic that all views share. */
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "display.h"

void display_define_metrics(struct display *view, char *const *arguments, size_t nr)
{
	struct result *about = &view->analysis->profile->about;
	struct metrics *metrics = &view->metrics;

	metrics_for_result(metrics, arguments, nr, about);
	view->operands = xcalloc(metrics->nr, sizeof(*view->operands));
	for (size_t i = 0; i < metrics->nr; i++)
		metric_find_operands(&metrics->metric[i], about->events, about->nr_events,
				     view->operands[i]);
}

void display_free(struct display *view)
{
	metrics_free(&view->metrics);
	free(view->operands);
}

double display_metric(const struct display *view, size_t metric, const uint64_t *values)
{
	const struct profile *profile = view->analysis->profile;
	const struct metric *formula = &view->metrics.metric[metric];
	double operands[METRIC_MAX_OPERANDS];

	for (size_t i = 0; i < formula->nr_operands; i++) {
		int event = view->operands[metric][i];

		/* An event that took no sample anywhere is unknown here, and not 0. */
		if (event < 0 || !profile->sampling[event].value)
			return NAN;
		operands[i] = (double)values[event] * profile->about.events[event].scale;
	}
	return metric_compute(formula, operands);
}

struct metric_value display_whole_metric(const struct display *view, size_t metric)
{
	const struct result *about = &view->analysis->profile->about;

	return metric_evaluate(&view->metrics.metric[metric], about->events, about->totals,
			       about->nr_events, about->counting_ns);
}

double display_share(const struct display *view, size_t event, uint64_t value)
{
	uint64_t whole = view->analysis->profile->sampling[event].value;

	return whole ? 100 * (double)value / (double)whole : 0;
}

void display_note_gaps(const struct display *view)
{
	struct profile *profile = view->analysis->profile;
	struct result *about = &profile->about;

	for (size_t i = 0; i < about->nr_events; i++) {
		const struct sampling *sampling = &profile->sampling[i];
		const char *name = about->events[i].name;
		double missed = (double)(sampling->lost + sampling->throttled);
		double seen = (double)sampling->seen / (double)(about->totals[i].raw ?: 1);

		if (!sampling->value)
			result_warn(about, "%s took no samples; %s", name,
				    "run for longer, or give --long-smpl-periods a shorter period");
		else if (missed > 0.01 * (missed + (double)sampling->taken))
			result_warn(about, "%.0f%% of the samples of %s were lost or throttled, %s",
				    100 * missed / (missed + (double)sampling->taken), name,
				    "so shares may be off; use a longer period");
		else if (sampling->value == about->totals[i].value && seen < 0.8)
			result_warn(about, "the samples stand for only %.0f%% of %s, %s", 100 * seen,
				    name, "as a thread that ends within a period takes none; use a shorter one");
		if (sampling->inexact)
			result_warn(about, "perf throttled %s, or may have, which leaves its count short; %s", name,
				    "use a longer period or raise kernel.perf_event_max_sample_rate");
	}
}
