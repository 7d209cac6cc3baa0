// SPDX-License-Identifier: MIT
#include "timeline.h"

#include <linux/perfmon.h>
#include <stdlib.h>
#include <string.h>

#include "util.h"

#define MOST_TOTAL	0x1p63

/* A curve while it is drawn. */
struct pen {
	size_t curve;		/* its index plus 1, or 0 */
	double last_length;
	double last_counts[PFM_MAX_PMDS];
};

static double *last_knot(const struct curve *curve)
{
	return curve->knots + (curve->nr_knots - 1) * (curve->width + 1);
}

static double *add_knot(struct curve *curve)
{
	curve->knots = array_grow(curve->knots, curve->nr_knots++,
				  (curve->width + 1) * sizeof(double));
	return last_knot(curve);
}

/* Draws on to @time, at the rate of @counts in @length. */
static void draw(struct curve *curve, double time, const double *counts, double length)
{
	double share = (time - last_knot(curve)[0]) / length;
	const double *from;
	double *to;

	if (share <= 0)
		return;
	to = add_knot(curve);
	from = to - curve->width - 1;
	to[0] = time;
	for (uint32_t i = 0; i < curve->width; i++)
		to[i + 1] = from[i + 1] + counts[i] * share;
}

static void draw_slice(struct curve *curve, struct pen *pen, const struct trace *trace,
		       size_t slice, double start, double length)
{
	double both[PFM_MAX_PMDS] = {};

	for (uint32_t i = 0; i < curve->width; i++) {
		double count = (double)trace_delta_at(trace, slice, i);

		both[i] = pen->last_counts[i] + count;
		pen->last_counts[i] = count;
	}
	draw(curve, start, both, pen->last_length + length);
	draw(curve, start + length, pen->last_counts, length);
	pen->last_length = length;
}

static void build_thread(struct thread_timeline *line, const struct trace *trace,
			 const struct traced_thread *thread, struct pen *pens, uint64_t switch_ns)
{
	for (size_t i = 0; i < thread->nr_slices; i++) {
		size_t index = trace->by_thread[thread->first + i];
		struct trace_slice slice = trace_slice_at(trace, index);
		struct pen *pen = &pens[slice.set];

		if (!pen->curve) {
			struct curve *curve = array_push(line->curves, line->nr_curves);

			curve->set = slice.set;
			curve->width = trace->widths[slice.set];
			add_knot(curve);
			pen->curve = line->nr_curves;
		}
		if (i + 1 < thread->nr_slices && slice.length_ns > switch_ns)
			slice.length_ns -= switch_ns;
		draw_slice(&line->curves[pen->curve - 1], pen, trace, index,
			   (double)line->length_ns, (double)slice.length_ns);
		line->length_ns += slice.length_ns;
	}
	for (size_t i = 0; i < line->nr_curves; i++) {
		struct pen *pen = &pens[line->curves[i].set];

		draw(&line->curves[i], (double)line->length_ns, pen->last_counts, pen->last_length);
		memset(pen, 0, sizeof(*pen));
	}
}

/* Gaps are filled at their neighbours' rate, so the reader's bound on a slice is not enough. */
static void add_totals(uint64_t *totals, const struct curve *curve, const struct trace *trace)
{
	const double *more = last_knot(curve) + 1;

	for (uint32_t place = 0; place < curve->width; place++) {
		if ((double)totals[place] + more[place] > MOST_TOTAL)
			die("%s is damaged: an event adds up to more than 2^63; record it again",
			    trace->path);
		totals[place] += (uint64_t)more[place];
	}
}

void timeline_build(struct timeline *timeline, const struct trace *trace, uint64_t switch_ns)
{
	uint64_t (*totals)[PFM_MAX_PMDS] = xcalloc(trace->nr_sets, sizeof(*totals));
	struct pen *pens = xcalloc(trace->nr_sets, sizeof(*pens));

	*timeline = (struct timeline){
		.trace = trace,
		.threads = xcalloc(trace->nr_threads, sizeof(*timeline->threads)),
		.totals = xcalloc(trace->nr_events, sizeof(*timeline->totals)),
	};
	for (size_t i = 0; i < trace->nr_threads; i++) {
		struct thread_timeline *line = &timeline->threads[i];

		build_thread(line, trace, &trace->threads[i], pens, switch_ns);
		timeline->length_ns += line->length_ns;
		for (size_t j = 0; j < line->nr_curves; j++)
			add_totals(totals[line->curves[j].set], &line->curves[j], trace);
	}
	for (size_t i = 0; i < trace->nr_events; i++)
		timeline->totals[i] = totals[trace->events[i].set][trace->events[i].place];
	free(totals);
	free(pens);
}

void timeline_free(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->trace->nr_threads; i++) {
		for (size_t j = 0; j < timeline->threads[i].nr_curves; j++)
			free(timeline->threads[i].curves[j].knots);
		free(timeline->threads[i].curves);
	}
	free(timeline->threads);
	free(timeline->totals);
}
