/* SPDX-License-Identifier: MIT */
/* How counts and metrics are spread over like members: ranks, say, or threads. */
#ifndef PFMON_REPORT_VIEW_H
#define PFMON_REPORT_VIEW_H

#include "metric.h"

enum view_kind {
	VIEW_RANK,
	VIEW_HOST,
	VIEW_THREAD,
	VIEW_CPU,
	VIEW_REGION,		/* one region, over the threads that entered it */
	NR_VIEW_KINDS
};

extern const char *const view_names[NR_VIEW_KINDS];

/* Over the members that have a value. */
struct spread {
	size_t nr;
	double min, max, sum;
	char *largest;		/* the member with the maximum */
};

struct event_sum {
	struct count total;
	struct count exclusive;	/* regions */
	struct spread spread;
};

struct member {
	char *label;
	struct count *counts;	/* events that came to light later have none */
	struct count *news;	/* their part that no earlier member had; NULL if all */
	size_t nr_counts;
	uint64_t counting_ns;
};

struct view {
	char *name;		/* a region's */
	uint64_t calls;		/* likewise */
	size_t nr_members;
	size_t max_kept;
	struct member *kept;	/* all of the members, or none */
	size_t nr_kept;
	struct event_sum *events;
	size_t nr_events;
	struct spread *metrics;
	size_t nr_metrics;
};

/* @member is copied, if it is kept. */
void view_add(struct view *view, const struct member *member, const struct result *all,
	      const struct metrics *metrics);
void view_free(struct view *view);

/* Valid for any event of the launch. */
const struct event_sum *view_event(const struct view *view, size_t event);
const struct count *member_count(const struct member *member, size_t event);
struct metric_value member_metric(const struct member *member, const struct result *all,
				  const struct metric *metric);
/* Of the view's totals, which is not the mean of its members' values. */
struct metric_value view_metric(const struct view *view, const struct result *all,
				const struct metric *metric);

double spread_mean(const struct spread *spread);
/* The maximum over the mean, so 1 is even. Not finite if it has no meaning. */
double spread_imbalance(const struct spread *spread);

#endif
