// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "view.h"

const char *const view_names[NR_VIEW_KINDS] = {
	[VIEW_RANK] = "rank",
	[VIEW_HOST] = "host",
	[VIEW_THREAD] = "thread",
	[VIEW_CPU] = "cpu",
	[VIEW_REGION] = "region",
};

static void spread_add(struct spread *spread, double value, const char *label)
{
	if (!spread->nr || value < spread->min)
		spread->min = value;
	if (!spread->nr || value > spread->max) {
		spread->max = value;
		free(spread->largest);
		spread->largest = xstrdup(label);
	}
	spread->sum += value;
	spread->nr++;
}

double spread_mean(const struct spread *spread)
{
	return spread->sum / (double)spread->nr;
}

double spread_imbalance(const struct spread *spread)
{
	if (!spread->nr || spread->min < 0)
		return NAN;
	return spread->max == 0 ? 1 : spread->max / spread_mean(spread);
}

static void drop_kept(struct view *view)
{
	for (size_t i = 0; i < view->nr_kept; i++) {
		free(view->kept[i].label);
		free(view->kept[i].counts);
	}
	free(view->kept);
	view->kept = NULL;
	view->nr_kept = 0;
}

static void keep(struct view *view, const struct member *member)
{
	struct member *copy = array_push(view->kept, view->nr_kept);

	*copy = *member;
	copy->news = NULL;
	copy->label = xstrdup(member->label);
	copy->counts = xcalloc(member->nr_counts, sizeof(*copy->counts));
	memcpy(copy->counts, member->counts, member->nr_counts * sizeof(*copy->counts));
}

void view_add(struct view *view, const struct member *member, const struct result *all,
	      const struct metrics *metrics)
{
	while (view->nr_events < member->nr_counts)
		(void)array_push(view->events, view->nr_events);
	while (view->nr_metrics < metrics->nr)
		(void)array_push(view->metrics, view->nr_metrics);
	for (size_t i = 0; i < member->nr_counts; i++) {
		const struct count *count = &member->counts[i];

		count_add(&view->events[i].total, member->news ? &member->news[i] : count);
		view->events[i].total.shared = !view->nr_members && count->shared;
		if (count->counted)
			spread_add(&view->events[i].spread, (double)count->value, member->label);
	}
	for (size_t i = 0; i < metrics->nr; i++) {
		struct metric_value value = member_metric(member, all, &metrics->metric[i]);

		if (value.available)
			spread_add(&view->metrics[i], value.value, member->label);
	}
	if (++view->nr_members <= view->max_kept)
		keep(view, member);
	else
		drop_kept(view);
}

void view_free(struct view *view)
{
	drop_kept(view);
	for (size_t i = 0; i < view->nr_events; i++)
		free(view->events[i].spread.largest);
	for (size_t i = 0; i < view->nr_metrics; i++)
		free(view->metrics[i].largest);
	free(view->events);
	free(view->metrics);
	free(view->name);
}

const struct event_sum *view_event(const struct view *view, size_t event)
{
	static const struct event_sum none;

	return event < view->nr_events ? &view->events[event] : &none;
}

const struct count *member_count(const struct member *member, size_t event)
{
	static const struct count none;

	return event < member->nr_counts ? &member->counts[event] : &none;
}

struct metric_value member_metric(const struct member *member, const struct result *all,
				  const struct metric *metric)
{
	return metric_evaluate(metric, all->events, member->counts, member->nr_counts,
			       member->counting_ns);
}

struct metric_value view_metric(const struct view *view, const struct result *all,
				const struct metric *metric)
{
	struct member sum = {
		.counts = xcalloc(view->nr_events, sizeof(*sum.counts)),
		.nr_counts = view->nr_events,
		.counting_ns = view->name ? 0 : all->counting_ns,
	};
	struct metric_value value;

	for (size_t i = 0; i < view->nr_events; i++)
		sum.counts[i] = view->events[i].total;
	value = member_metric(&sum, all, metric);
	free(sum.counts);
	return value;
}
