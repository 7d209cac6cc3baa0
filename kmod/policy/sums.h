/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * From slices to struct pfm_sums, in integers and in constant time, for the
 * module and for pfmon-mux. lib/estimate.c takes it from there.
 */
#ifndef PERFMON_POLICY_SUMS_H
#define PERFMON_POLICY_SUMS_H

#include "../perfmon_policy.h"

/* Weights have this many bits of fraction, which leaves 2.4 hours for a gap. */
#define PFM_WEIGHT_BITS	20

/* Gaps in a batch, and the fewest batches from whose steps anything can be told. */
#define PFM_BATCH_GAPS		16
#define PFM_FEWEST_BATCHES	4

/* What one thread remembers of a set's slices. Zero before the first. */
struct pfm_set_history {
	u64 first_start;
	u64 first_length;
	u64 last_length;
	u64 last_end;
	u64 gap_time;
	u64 gaps;
	u64 batch_start;	/* in @gap_time, of the batch under way */
	u64 batch_times[2];	/* of the last whole batch, and of the one before */
};

/* The same for one of the set's events. */
struct pfm_event_history {
	struct pfm_wide gap_count;	/* with a weight's fraction */
	struct pfm_wide steps;
	struct pfm_wide echoes;
	struct pfm_wide batch_steps;
	u64 batch_start;	/* in @gap_count, without the fraction */
	u64 batch_count;	/* of the last whole batch */
	u64 first_count;
	u64 last_count;
	s64 last_step;
	u64 largest_step;
};

/* What the gap before a slice makes of the counts on either side. */
struct pfm_gap {
	bool first;		/* there is no slice before it */
	u64 fill;		/* its length over that of both slices */
	u64 before, after;	/* the two parts of @fill, for the step */
	const u64 *batch_times;	/* the set's, if this gap ends a batch */
};

static inline __int128_t pfm_wide_value(const struct pfm_wide *wide)
{
	return (__uint128_t)wide->high << 64 | wide->low;
}

static inline void pfm_wide_add(struct pfm_wide *wide, __uint128_t value)
{
	u64 low = value, high = value >> 64;

	wide->low += low;
	wide->high += high + (wide->low < low);
}

/* False for a gap that is too long to weigh, which is left to the edges' rate. */
static inline bool pfm_gap_weigh(struct pfm_gap *gap, u64 length_before, u64 time, u64 length_after)
{
	u64 both = length_before + length_after, share;

	if ((time | both) >> (63 - PFM_WEIGHT_BITS))
		return false;
	share = (length_after << PFM_WEIGHT_BITS) / both;
	gap->fill = ((time << PFM_WEIGHT_BITS) + both / 2) / both;
	gap->before = (__uint128_t)gap->fill * share >> PFM_WEIGHT_BITS;
	gap->after = gap->fill - gap->before;
	return true;
}

/*
 * For slices of equal length, the change in rate times the gap. It shrinks with
 * the shorter slice, as does that slice's say in the fill.
 */
static inline s64 pfm_gap_step(const struct pfm_gap *gap, u64 count_before, u64 count_after)
{
	return (s64)(count_after * gap->after - count_before * gap->before) >>
	       (PFM_WEIGHT_BITS - 2);
}

/* Records a slice, of a @length that is not 0, and describes the gap before it. */
static inline struct pfm_gap pfm_set_history_add(struct pfm_set_history *set, u64 start, u64 length)
{
	struct pfm_gap gap = { .first = !set->last_length };

	if (gap.first) {
		set->first_start = start;
		set->first_length = length;
	} else if (pfm_gap_weigh(&gap, set->last_length, start - set->last_end, length)) {
		set->gap_time += start - set->last_end;
		if (!(++set->gaps % PFM_BATCH_GAPS)) {
			set->batch_times[1] = set->batch_times[0];
			set->batch_times[0] = set->gap_time - set->batch_start;
			set->batch_start = set->gap_time;
			gap.batch_times = set->batch_times;
		}
	}
	set->last_length = length;
	set->last_end = start + length;
	return gap;
}

static inline u64 pfm_rounded(__uint128_t weighted)
{
	return (weighted + (1 << (PFM_WEIGHT_BITS - 1))) >> PFM_WEIGHT_BITS;
}

static inline u64 pfm_gap_count(const struct pfm_event_history *event)
{
	return pfm_rounded(pfm_wide_value(&event->gap_count));
}

/* Between the last whole batch, of @time_before, and the gaps since. It may weigh nothing. */
static inline struct pfm_gap pfm_batch_gap(u64 time_before, u64 time)
{
	struct pfm_gap gap = {};

	if (time_before)
		pfm_gap_weigh(&gap, time_before, (time_before + time) / 2, time);
	return gap;
}

/* The square of the step across that. */
static inline __int128_t pfm_batch_step(const struct pfm_event_history *event,
					const struct pfm_gap *gap)
{
	s64 step = pfm_gap_step(gap, event->batch_count, pfm_gap_count(event) - event->batch_start);

	return (__int128_t)step * step;
}

static inline void pfm_event_end_batch(struct pfm_event_history *event, const u64 times[2])
{
	struct pfm_gap gap = pfm_batch_gap(times[1], times[0]);

	pfm_wide_add(&event->batch_steps, pfm_batch_step(event, &gap));
	event->batch_count = pfm_gap_count(event) - event->batch_start;
	event->batch_start += event->batch_count;
}

static inline void pfm_event_history_count(struct pfm_event_history *event,
					   const struct pfm_gap *gap, u64 count)
{
	s64 step = pfm_gap_step(gap, event->last_count, count);

	pfm_wide_add(&event->gap_count, (__uint128_t)(count + event->last_count) * gap->fill);
	pfm_wide_add(&event->steps, (__int128_t)step * step);
	pfm_wide_add(&event->echoes, (__int128_t)step * event->last_step);
	event->largest_step = max_t(u64, event->largest_step, step < 0 ? -step : step);
	event->last_step = step;
	event->last_count = count;
}

/* Follows that, and has nothing to do after most slices. */
static inline void pfm_event_history_mark(struct pfm_event_history *event, const struct pfm_gap *gap)
{
	if (gap->first)
		event->first_count = event->last_count;
	if (gap->batch_times)
		pfm_event_end_batch(event, gap->batch_times);
}

static inline void pfm_event_history_add(struct pfm_event_history *event,
					 const struct pfm_gap *gap, u64 count)
{
	pfm_event_history_count(event, gap, count);
	pfm_event_history_mark(event, gap);
}

/* The fields of struct pfm_sums that are the same for all events of a set. */
struct pfm_set_sums {
	u64 gap_time;
	u64 edge_threads;
	u64 edge_time;
	struct pfm_wide edge_time_squares;
};

/* What a thread's history of a set makes of each event's. */
struct pfm_weights {
	bool first;		/* it is the first thread */
	bool batched;
	struct pfm_gap batch;
	u64 start_fill, end_fill;
	u64 edge_time;
};

static inline bool pfm_is_batched(const struct pfm_set_history *set)
{
	return set->gaps >= PFM_FEWEST_BATCHES * PFM_BATCH_GAPS;
}

static inline u64 pfm_weigh_end(struct pfm_set_sums *sums, u64 time, u64 length)
{
	struct pfm_gap gap;

	if (!pfm_gap_weigh(&gap, 0, time, length))
		return 0;
	sums->gap_time += time;
	return gap.fill;
}

/*
 * Adds a set that has had a slice, in a thread that has counted for @now.
 *
 * The first thread's two ends are each filled at the rate of the slice beside it.
 * Other threads may be many and alike, and what their ends led astray would add
 * up. So their ends are left to one rate, which all of their edges make.
 */
static __always_inline struct pfm_weights
pfm_set_sums_add(struct pfm_set_sums *sums, const struct pfm_set_history *set, u64 now, bool first)
{
	struct pfm_weights weights = { .first = first, .batched = pfm_is_batched(set) };

	sums->gap_time += set->gap_time;
	if (weights.batched)
		weights.batch = pfm_batch_gap(set->batch_times[0], set->gap_time - set->batch_start);
	if (first) {
		weights.start_fill = pfm_weigh_end(sums, set->first_start, set->first_length);
		weights.end_fill = pfm_weigh_end(sums, now - set->last_end, set->last_length);
	} else {
		weights.edge_time = set->first_length + set->last_length;
		sums->edge_threads++;
		sums->edge_time += weights.edge_time;
		pfm_wide_add(&sums->edge_time_squares,
			     (__uint128_t)weights.edge_time * weights.edge_time);
	}
	return weights;
}

static __always_inline void pfm_sums_add_event(struct pfm_sums *sums,
					       const struct pfm_weights *weights,
					       const struct pfm_event_history *event)
{
	__uint128_t steps = pfm_wide_value(&event->steps), batch_steps = steps;
	u64 gap_count = pfm_gap_count(event);

	if (weights->batched)
		batch_steps = pfm_wide_value(&event->batch_steps) +
			      pfm_batch_step(event, &weights->batch);
	if (weights->first) {
		u64 start = pfm_rounded((__uint128_t)event->first_count * weights->start_fill);
		u64 end = pfm_rounded((__uint128_t)event->last_count * weights->end_fill);

		/*
		 * A program starts and exits unlike it runs, so each end is as uncertain
		 * as a step from its rate to nothing. Steps are weighed by a twelfth, and
		 * those of batches in full.
		 */
		gap_count += start + end;
		steps += (__uint128_t)start * start + (__uint128_t)end * end;
		batch_steps += ((__uint128_t)start * start >> 3) + ((__uint128_t)end * end >> 3);
	} else {
		u64 count = event->first_count + event->last_count;

		sums->edge_count += count;
		pfm_wide_add(&sums->edge_count_squares, (__uint128_t)count * count);
		pfm_wide_add(&sums->edge_products, (__uint128_t)count * weights->edge_time);
	}
	sums->gap_count += gap_count;
	pfm_wide_add(&sums->steps, steps);
	pfm_wide_add(&sums->batch_steps, batch_steps);
	pfm_wide_add(&sums->echoes, pfm_wide_value(&event->echoes));
	if (event->largest_step > sums->largest_step)
		sums->largest_step = event->largest_step;
}

static inline void pfm_sums_add_set(struct pfm_sums *sums, const struct pfm_set_sums *set)
{
	sums->gap_time += set->gap_time;
	if (!set->edge_threads)
		return;
	sums->edge_threads += set->edge_threads;
	sums->edge_time += set->edge_time;
	pfm_wide_add(&sums->edge_time_squares, pfm_wide_value(&set->edge_time_squares));
}

/* All three steps, for one event of one thread. */
static inline void pfm_sums_add_history(struct pfm_sums *sums, const struct pfm_set_history *set,
					const struct pfm_event_history *event, u64 now, bool first)
{
	struct pfm_set_sums shared = {};
	struct pfm_weights weights;

	if (!set->last_length)
		return;
	weights = pfm_set_sums_add(&shared, set, now, first);
	pfm_sums_add_event(sums, &weights, event);
	pfm_sums_add_set(sums, &shared);
}

/* False if there is no more to go by than the count and the times. */
static inline bool pfm_sums_exist(const struct pfm_sums *sums)
{
	return sums->gap_time || sums->edge_time;
}

static inline void pfm_sums_add(struct pfm_sums *sums, const struct pfm_sums *part)
{
	sums->gap_time += part->gap_time;
	sums->gap_count += part->gap_count;
	pfm_wide_add(&sums->steps, pfm_wide_value(&part->steps));
	pfm_wide_add(&sums->echoes, pfm_wide_value(&part->echoes));
	pfm_wide_add(&sums->batch_steps, pfm_wide_value(&part->batch_steps));
	sums->largest_step = max_t(u64, sums->largest_step, part->largest_step);
	sums->edge_threads += part->edge_threads;
	sums->edge_count += part->edge_count;
	sums->edge_time += part->edge_time;
	pfm_wide_add(&sums->edge_count_squares, pfm_wide_value(&part->edge_count_squares));
	pfm_wide_add(&sums->edge_time_squares, pfm_wide_value(&part->edge_time_squares));
	pfm_wide_add(&sums->edge_products, pfm_wide_value(&part->edge_products));
}

#endif
