// SPDX-License-Identifier: MIT
/* A metric of some counts: which of them are its operands, its value, and its interval. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "metric.h"

/* The event called @name, from @set if that has one; or -1. */
static int find_event(const struct event *events, size_t nr_events, const char *name, int set)
{
	int found = -1;

	for (size_t i = 0; i < nr_events; i++) {
		if (strcasecmp(events[i].name, name) != 0)
			continue;
		if (events[i].set == set)
			return (int)i;
		if (found < 0)
			found = (int)i;
	}
	return found;
}

int metric_shared_set(const struct metric *metric, const struct event *events, size_t nr_events)
{
	unsigned int wanted = 0, seen = 0, *operands_in;	/* a bit for each operand */
	int last = 0, set = 0;

	for (size_t i = 0; i < nr_events; i++)
		last = events[i].set > last ? events[i].set : last;
	if (!last)
		return 0;
	operands_in = xcalloc(last + 1, sizeof(*operands_in));
	for (size_t i = 0; i < nr_events; i++) {
		unsigned int bit = 0;

		for (size_t j = 0; j < metric->nr_operands; j++)
			if (!strcasecmp(events[i].name, metric->operands[j]))
				bit = 1U << j;
		if (events[i].set != NO_SET) {
			operands_in[events[i].set] |= bit;
			wanted |= bit & ~seen;
		}
		seen |= bit;
	}
	while (set <= last && wanted & ~operands_in[set])
		set++;
	free(operands_in);
	return set <= last ? set : NO_SET;
}

void metric_find_operands(const struct metric *metric, const struct event *events,
			  size_t nr_events, int places[METRIC_MAX_OPERANDS])
{
	int set = metric_shared_set(metric, events, nr_events);

	for (size_t i = 0; i < metric->nr_operands; i++)
		places[i] = find_event(events, nr_events, metric->operands[i], set);
}

bool result_has_event(const char *name, const void *context)
{
	const struct result *result = context;

	return find_event(result->events, result->nr_events, name, NO_SET) >= 0;
}

/* What is known of the operands: a point inside a box. */
struct box {
	double value[METRIC_MAX_OPERANDS];
	double low[METRIC_MAX_OPERANDS];
	double high[METRIC_MAX_OPERANDS];
};

static double toward_corner(const struct metric *metric, const struct box *box,
			    unsigned int corner, double part)
{
	double point[METRIC_MAX_OPERANDS];

	for (size_t i = 0; i < metric->nr_operands; i++) {
		double edge = corner >> i & 1 ? box->high[i] : box->low[i];

		point[i] = box->value[i] + part * (edge - box->value[i]);
	}
	return metric_compute(metric, point);
}

/*
 * Sums and ratios take their extremes at the box's corners, unless a divisor
 * passes through zero on the way. Then the value sets off in one direction and
 * arrives from the other, and there is no interval.
 */
static bool find_bounds(const struct metric *metric, const struct box *box,
			struct metric_value *result)
{
	double noise = 1e-12 * fabs(result->value);

	result->low = result->value;
	result->high = result->value;
	for (unsigned int corner = 0; corner < 1U << metric->nr_operands; corner++) {
		double end = toward_corner(metric, box, corner, 1);
		double first = toward_corner(metric, box, corner, 1e-6) - result->value;

		if (!isfinite(end) || (fabs(first) > noise && first * (end - result->value) < 0))
			return false;
		result->low = end < result->low ? end : result->low;
		result->high = end > result->high ? end : result->high;
	}
	return true;
}

static struct metric_value unavailable(const char *subject, const char *reason)
{
	struct metric_value result = {};

	snprintf(result.reason, sizeof(result.reason), "%.100s %s", subject, reason);
	return result;
}

struct metric_value metric_evaluate(const struct metric *metric, const struct event *events,
				    const struct count *counts, size_t nr_events,
				    uint64_t counting_ns)
{
	struct metric_value result = { .available = true, .bounded = true };
	struct count elapsed = count_exact(counting_ns);
	int places[METRIC_MAX_OPERANDS];
	struct box box = {};
	bool exact = true, shared = false, own = false, unlike = false;
	uint64_t members[2] = {};	/* of the ranks' events, and of the hosts' */

	if (metric->is_alternative && metric->nr_missing)
		return unavailable("its events", "are missing here");
	elapsed.counted = counting_ns != 0;
	metric_find_operands(metric, events, nr_events, places);
	for (size_t i = 0; i < metric->nr_operands; i++) {
		const char *name = metric->operands[i];
		int event = places[i];
		const struct count *count = event < 0 ? &elapsed : &counts[event];
		double scale = event < 0 ? 1e-9 : events[event].scale;

		if (event < 0 && strcasecmp(name, METRIC_SECONDS) != 0)
			return unavailable(name, "was not measured");
		if (!count->counted)
			return unavailable(name, "was not counted");
		if (count->only_runs)
			return unavailable(name, "was not counted in every run");
		box.value[i] = scale * (double)count->value;
		box.low[i] = scale * (double)count->low;
		box.high[i] = scale * (double)count->high;
		result.bounded &= count->bounded;
		exact &= count->low == count->high;
		shared |= count->shared;
		own |= event >= 0 && !events[event].per_host;
		if (event >= 0) {
			uint64_t *first = &members[events[event].per_host];

			*first = *first ?: count->members;
			unlike |= *first != count->members;
		}
	}
	/* A ratio of four ranks' instructions to three ranks' cycles would look like any other. */
	if (unlike)
		return unavailable("its events", "were not counted in the same ranks or threads");
	if (shared && own)
		return unavailable("it mixes", "the whole host's events with one rank's");
	result.value = metric_compute(metric, box.value);
	if (!isfinite(result.value))
		return unavailable("division by zero,", "or a function out of its range");
	result.low = result.value;
	result.high = result.value;
	if (result.bounded && !exact)
		result.bounded = find_bounds(metric, &box, &result);
	return result;
}
