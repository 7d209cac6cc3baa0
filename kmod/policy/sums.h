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

/* The square of the step from the last whole batch, of @time_before, to the gaps since. */
static inline __int128_t pfm_batch_step(const struct pfm_event_history *event, u64 time_before,
					u64 time)
{
	struct pfm_gap gap;
	s64 step;

	if (!time_before || !pfm_gap_weigh(&gap, time_before, (time_before + time) / 2, time))
		return 0;
	step = pfm_gap_step(&gap, event->batch_count, pfm_gap_count(event) - event->batch_start);
	return (__int128_t)step * step;
}

static inline void pfm_event_end_batch(struct pfm_event_history *event, const u64 times[2])
{
	pfm_wide_add(&event->batch_steps, pfm_batch_step(event, times[1], times[0]));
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

/*
 * The first thread's two ends, each at the rate of the slice beside it. A
 * program starts and exits unlike it runs, so each is as uncertain as a step from
 * that rate to nothing.
 */
static inline void pfm_sums_add_end(struct pfm_sums *sums, u64 time, u64 length, u64 count)
{
	struct pfm_gap gap;
	u64 filled;

	if (!pfm_gap_weigh(&gap, 0, time, length))
		return;
	filled = pfm_rounded((__uint128_t)count * gap.fill);
	sums->gap_time += time;
	sums->gap_count += filled;
	pfm_wide_add(&sums->steps, (__uint128_t)filled * filled);
	/* Steps are weighed by a twelfth, and those of batches in full. */
	pfm_wide_add(&sums->batch_steps, (__uint128_t)filled * filled >> 3);
}

/*
 * Other threads may be many and alike, and what their ends led astray would add
 * up. So their ends are left to one rate, which all of their edges make.
 */
static inline void pfm_sums_add_edge(struct pfm_sums *sums, const struct pfm_set_history *set,
				     const struct pfm_event_history *event)
{
	u64 count = event->first_count + event->last_count;
	u64 time = set->first_length + set->last_length;

	sums->edge_threads++;
	sums->edge_count += count;
	sums->edge_time += time;
	pfm_wide_add(&sums->edge_count_squares, (__uint128_t)count * count);
	pfm_wide_add(&sums->edge_time_squares, (__uint128_t)time * time);
	pfm_wide_add(&sums->edge_products, (__uint128_t)count * time);
}

/* Adds the history of an event, in a thread that has counted for @now, to @sums. */
static inline void pfm_sums_add_history(struct pfm_sums *sums, const struct pfm_set_history *set,
					const struct pfm_event_history *event, u64 now, bool first)
{
	if (!set->last_length)
		return;
	sums->gap_time += set->gap_time;
	sums->gap_count += pfm_gap_count(event);
	pfm_wide_add(&sums->steps, pfm_wide_value(&event->steps));
	pfm_wide_add(&sums->echoes, pfm_wide_value(&event->echoes));
	if (set->gaps < PFM_FEWEST_BATCHES * PFM_BATCH_GAPS)
		pfm_wide_add(&sums->batch_steps, pfm_wide_value(&event->steps));
	else
		pfm_wide_add(&sums->batch_steps, pfm_wide_value(&event->batch_steps) +
			     pfm_batch_step(event, set->batch_times[0], set->gap_time - set->batch_start));
	sums->largest_step = max_t(u64, sums->largest_step, event->largest_step);
	if (first) {
		pfm_sums_add_end(sums, set->first_start, set->first_length, event->first_count);
		pfm_sums_add_end(sums, now - set->last_end, set->last_length, event->last_count);
	} else {
		pfm_sums_add_edge(sums, set, event);
	}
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
