/* SPDX-License-Identifier: MIT */
/* Counts and metrics as cells of a table. Each call adds one. */
#ifndef PFMON_COMMON_CELLS_H
#define PFMON_COMMON_CELLS_H

#include "metric.h"
#include "table.h"
#include "text.h"

/* @value counts of @event, in its unit. */
struct number_text amount_text(const struct event *event, double value);
struct number_text date_text(uint64_t ns_since_epoch);

void cell_empty(struct table *table);
void cell_count(struct table *table, const struct event *event, const struct count *count);
/* These three are empty for an exact count. */
void cell_raw(struct table *table, const struct event *event, const struct count *count);
void cell_coverage(struct table *table, const struct count *count);
void cell_interval(struct table *table, const struct event *event, const struct count *count);

void cell_metric(struct table *table, const struct metric_value *value);
void cell_metric_interval(struct table *table, const struct metric_value *value);

#endif
