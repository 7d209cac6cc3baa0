/* SPDX-License-Identifier: MIT */
/* Derived metrics: arithmetic on counts, with an interval and a reason. */
#ifndef PFMON_COMMON_METRIC_H
#define PFMON_COMMON_METRIC_H

#include "result.h"

#define METRIC_MAX_OPERANDS	12
#define METRIC_SECONDS		"seconds"

struct metric {
	char *name;
	char *expression;
	/* Event names as the expression has them, each once. */
	char *operands[METRIC_MAX_OPERANDS];
	size_t nr_operands;
	size_t nr_missing;	/* operands that are not events here */
	bool is_alternative;	/* to an earlier expression, whose events are missing */
	struct formula *formula;
};

struct metrics {
	struct metric *metric;
	size_t nr;
};

struct metric_value {
	bool available;
	bool bounded;		/* low and high are known */
	double value, low, high;
	char reason[160];	/* why it is not available */
};

/*
 * Says whether @name is an event here. It tells "cache-misses" from a
 * subtraction, and picks among the expressions that a group has for a metric.
 */
typedef bool event_test(const char *name, const void *context);

/* An event_test whose context is a struct result. */
bool result_has_event(const char *name, const void *result);

/* Adds what the argument of -m names or defines; exits if that is bad. */
void metrics_add(struct metrics *metrics, const char *argument,
		 event_test *is_event, const void *context);
/* The @arguments of -m, then those of @result's saved metrics that they do not replace. */
void metrics_for_result(struct metrics *metrics, char *const *arguments, size_t nr,
			struct result *result);
/*
 * Adds one metric. Of two with one name, the first whose events all exist is
 * kept, or else the last. Returns NULL, or a heap string that says what is wrong.
 */
char *metrics_define(struct metrics *metrics, const char *name,
		     const char *expression, event_test *is_event,
		     const void *context);
/* Empties @more into @metrics; exits if a name would have two meanings. */
void metrics_take(struct metrics *metrics, struct metrics *more);
struct metric *metrics_find(const struct metrics *metrics, const char *name);
void metrics_free(struct metrics *metrics);

/* A set that has all of the operands that take turns, or NO_SET. */
int metric_shared_set(const struct metric *metric, const struct event *events, size_t nr_events);

/* Gives the place in @events of each operand, as metric_evaluate() takes it, or -1. */
void metric_find_operands(const struct metric *metric, const struct event *events,
			  size_t nr_events, int places[METRIC_MAX_OPERANDS]);

/*
 * The quick way, for many nodes of a profile: @operands has a value for each
 * of the metric's, in its order. Not finite after a division by zero.
 */
double metric_compute(const struct metric *metric, const double *operands);

/*
 * @counts has an element for each of @events: the totals, or one row. The
 * operand "seconds" is @counting_ns, or not available if that is 0.
 */
struct metric_value metric_evaluate(const struct metric *metric,
				    const struct event *events,
				    const struct count *counts, size_t nr_events,
				    uint64_t counting_ns);

#endif
