/* SPDX-License-Identifier: MIT */
/* What a trace says of each event at every moment of each thread: a replay's truth. */
#ifndef PFMON_MUX_TIMELINE_H
#define PFMON_MUX_TIMELINE_H

#include "trace_read.h"

/*
 * The running totals of one traced set in one thread, which grow evenly between
 * knots. A knot is a time and then @width totals. The first is all zero, and the
 * last is at the thread's end.
 */
struct curve {
	uint32_t set;
	uint32_t width;
	double *knots;
	size_t nr_knots;
};

struct thread_timeline {
	uint64_t length_ns;	/* without what recording cost */
	struct curve *curves;	/* of the sets that had a slice in it */
	size_t nr_curves;
};

struct timeline {
	const struct trace *trace;
	struct thread_timeline *threads;
	uint64_t length_ns;
	uint64_t *totals;	/* of each traced event */
};

/*
 * Takes @switch_ns out of each slice. Where the trace was itself multiplexed,
 * a gap gets the rate of the slices on either side.
 */
void timeline_build(struct timeline *timeline, const struct trace *trace, uint64_t switch_ns);
void timeline_free(struct timeline *timeline);

/* The total of event @place at @time. *@knot starts at the first and only moves on. */
static inline uint64_t curve_total(const struct curve *curve, const double **knot, uint32_t place,
				   double time)
{
	size_t stride = curve->width + 1;
	const double *from = *knot, *to = from + stride;
	double total;

	while (to[0] < time) {
		from = to;
		to += stride;
	}
	*knot = from;
	place++;
	total = to[place] - (to[place] - from[place]) * (to[0] - time) / (to[0] - from[0]);
	/* Rounding can take it below the first knot's zero. */
	return (uint64_t)(total > 0 ? total : 0);
}

#endif
