// SPDX-License-Identifier: MIT
/* Documentation/multiplexing.md derives what is computed here. */
#include "estimate.h"

#include "../kmod/policy/sums.h"

/* With fewer slices, whole phases of the program pass unseen too often. */
#define FEWEST_SLICES	6

#define LARGEST		9e18	/* below 2^63 */

/* By signed halves, since arm64 converts 128 bits in software, at forty times the cost. */
static double wide(const struct pfm_wide *value)
{
	return pfm_real(value->high + (value->low >> 63)) * 0x1p64 + pfm_real(value->low);
}

static double positive(double value)
{
	return value > 0 ? value : 0;
}

static double lesser(double a, double b)
{
	return a < b ? a : b;
}

static uint64_t whole(double value)
{
	return (uint64_t)(int64_t)lesser(positive(value) + 0.5, LARGEST);
}

/* Student's t at 97.5%, to within 1% from four degrees of freedom. */
static double student(double freedom)
{
	return 1.96 + (2.37 + 3.4 / freedom) / freedom;
}

/*
 * A step that lasts fell somewhere in its gap, uniformly. One that the next
 * step undoes, a negative echo, was a burst, and stands for a round's worth of
 * others that may or may not have happened. A few of either say little about
 * how many there are, so half a step and half a burst more are allowed for.
 */
static double gap_variance(const struct pfm_sums *sums, double coverage)
{
	double largest = pfm_real(sums->largest_step) * pfm_real(sums->largest_step);
	double bursts = positive(-wide(&sums->echoes));

	return (wide(&sums->steps) + largest / 2) / 12 + bursts * (1 / (1 - coverage) - 1.0 / 6) +
	       lesser(largest, bursts) / 2;
}

/*
 * Evenly spaced slices sample a loop better than their steps suggest: the errors
 * cancel within a batch. Were the batches independent, the variance would be half
 * of this; they are few, and the lesser of two estimates is apt to be too low.
 */
static double batch_variance(const struct pfm_sums *sums, double coverage)
{
	return wide(&sums->batch_steps) / (1 - coverage);
}

/* If no later thread saw the event, they are taken to be like the first. */
static double edge_rate(const struct pfm_result *result)
{
	const struct pfm_sums *sums = &result->sums;

	if (sums->edge_time)
		return pfm_real(sums->edge_count) / pfm_real(sums->edge_time);
	return pfm_real(result->count + sums->gap_count) /
	       pfm_real(result->time_running + sums->gap_time);
}

/*
 * The threads' edges are a sample of the time at their @ends. A few edges show
 * too little of how they differ, so the rate is doubted for that too.
 */
static double edge_variance(const struct pfm_sums *sums, double rate, double ends)
{
	double threads = pfm_real(sums->edge_threads);
	double residue = wide(&sums->edge_count_squares) - 2 * rate * wide(&sums->edge_products) +
			 rate * rate * wide(&sums->edge_time_squares);
	double doubt = ends * rate / (2 * threads + 2), scale;

	if (sums->edge_threads < 2)
		return doubt * doubt;
	scale = ends / pfm_real(sums->edge_time);
	return doubt * doubt + positive(residue) * threads / (threads - 1) * scale * (scale + 0.5);
}

static void estimate_from_sums(const struct pfm_result *result, struct pfmon_count *count)
{
	const struct pfm_sums *sums = &result->sums;
	uint64_t unseen = count->enabled_ns - count->running_ns;
	double missed = pfm_real(sums->gap_count), variance = 0, reach, rare;

	/* The gaps of a first thread that is alone are all that was not seen. */
	if (unseen > sums->gap_time) {
		double ends = pfm_real(unseen - sums->gap_time), rate = edge_rate(result);

		missed += ends * rate;
		variance = edge_variance(sums, rate, ends);
	}
	count->value = count->raw + whole(missed);
	if (result->runs < FEWEST_SLICES)
		return;

	variance += lesser(gap_variance(sums, count->coverage), batch_variance(sums, count->coverage));
	reach = student(pfm_real(result->runs) - 1) * __builtin_sqrt(variance);
	/* The rule of three: an event that was seldom or never seen may still have come. */
	rare = 3 * pfm_real(unseen) / pfm_real(count->running_ns);

	count->low = count->raw + whole(missed - reach);
	count->high = count->raw + whole(missed + (reach > rare ? reach : rare));
	count->flags |= PFMON_HAS_INTERVAL;
}

void pfm_estimate(const struct pfm_result *result, uint64_t enabled_ns, struct pfmon_count *count)
{
	count->raw = result->count;
	count->value = result->count;
	count->low = result->count;
	count->high = UINT64_MAX;
	count->enabled_ns = enabled_ns;
	count->running_ns = result->time_running;
	count->slices = result->runs;

	if (result->time_running >= enabled_ns) {
		count->coverage = 1;
		count->high = result->count;
		count->flags = PFMON_COUNTED | PFMON_HAS_INTERVAL;
		return;
	}
	count->coverage = pfm_real(result->time_running) / pfm_real(enabled_ns);
	count->flags = result->time_running ? PFMON_COUNTED | PFMON_ESTIMATED : 0;
	if (!result->time_running)
		return;

	/* Time lost to perf_event was not chosen at random, and the sums do not know of it. */
	if (pfm_sums_exist(&result->sums) && !result->time_missed)
		estimate_from_sums(result, count);
	else
		count->value = whole(pfm_real(result->count) / count->coverage);
}
