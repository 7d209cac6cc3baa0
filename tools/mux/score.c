// SPDX-License-Identifier: MIT
#include "score.h"

#include <math.h>
#include <stdlib.h>

#include "util.h"

void tally_add(struct tally *tally, const struct pfmon_count *count, uint64_t truth)
{
	double error = 1;

	if (!truth)
		return;
	if (count->flags & PFMON_COUNTED)
		error = fabs((double)count->value - (double)truth) / (double)truth;
	tally->nr++;
	tally->errors += error;
	tally->worst = fmax(tally->worst, error);
	tally->coverages += count->coverage;
	if (!(count->flags & PFMON_HAS_INTERVAL))
		return;
	tally->squared_errors += error * error;
	tally->nr_held += count->low <= truth && truth <= count->high;
	*array_push(tally->half_widths, tally->nr_intervals) =
		(double)(count->high - count->low) / 2 / (double)truth;
}

static int compare_doubles(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

struct score tally_score(struct tally *tally)
{
	struct score score = { NAN, NAN, NAN, NAN, NAN };
	double intervals = (double)tally->nr_intervals;

	if (tally->nr) {
		score.error = 100 * tally->errors / (double)tally->nr;
		score.worst = 100 * tally->worst;
		score.coverage = 100 * tally->coverages / (double)tally->nr;
	}
	if (tally->nr_intervals)
		score.held = 100 * (double)tally->nr_held / intervals;
	if (tally->squared_errors > 0) {
		qsort(tally->half_widths, tally->nr_intervals, sizeof(double), compare_doubles);
		score.width = tally->half_widths[tally->nr_intervals / 2] /
			      sqrt(tally->squared_errors / intervals);
	}
	free(tally->half_widths);
	*tally = (struct tally){};
	return score;
}
