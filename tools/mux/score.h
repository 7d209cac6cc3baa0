/* SPDX-License-Identifier: MIT */
/* How good a number of estimates were, against their truths. */
#ifndef PFMON_MUX_SCORE_H
#define PFMON_MUX_SCORE_H

#include <pfmon.h>

struct tally {
	size_t nr;
	double errors, squared_errors, worst, coverages;
	size_t nr_held;
	double *half_widths;
	size_t nr_intervals;
};

/* In percent but for @width, and NAN where there is nothing to go by. */
struct score {
	double error;		/* the mean of |estimate - truth| / truth */
	double worst;
	double coverage;	/* the mean share of the time on a counter */
	double held;		/* of the intervals, those that hold the truth */
	double width;		/* their median half-width over the RMS error */
};

/* "Not counted" is 100% wrong. A truth of 0 has no relative error, and is left out. */
void tally_add(struct tally *tally, const struct pfmon_count *count, uint64_t truth);
/* Also empties @tally. */
struct score tally_score(struct tally *tally);

#endif
