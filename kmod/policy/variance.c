// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Each set in order, for a share of the round that follows the relative
 * standard deviation of its least steady event. The idea is Tintin's; these
 * shares are Neyman's, which minimise the sum of the variances.
 */
#include <perfmon_policy.h>

#define UNIT		256	/* a deviation as large as the mean */
#define MOST		1024
#define MEMORY		16	/* slices, roughly, that the averages look back */

struct spread {
	u64 means[PFM_MAX_PMDS];	/* times MEMORY */
	u32 variances[PFM_MAX_PMDS];	/* relative, times MEMORY */
	u32 weight;			/* 0 before the set's first turn */
};

struct shares {
	u64 total_weight;
};

static u32 square_root(u32 square)
{
	u32 root = 0;

	for (u32 bit = MOST; bit; bit >>= 1)
		if ((root + bit) * (root + bit) <= square)
			root += bit;
	return root;
}

static u32 relative_deviation(struct spread *spread, const struct pfm_slice *slice)
{
	u32 worst = 0;

	for (u32 i = 0; i < slice->nr_counts; i++) {
		u64 rate = pfm_rate(slice, i), mean, off;

		if (!spread->weight)
			spread->means[i] = rate * MEMORY;
		spread->means[i] += rate - spread->means[i] / MEMORY;
		mean = spread->means[i] / MEMORY;
		off = rate > mean ? rate - mean : mean - rate;
		off = min_t(u64, off * UNIT / (mean | 1), MOST);
		spread->variances[i] += off * off - spread->variances[i] / MEMORY;
		worst = max_t(u32, worst, spread->variances[i] / MEMORY);
	}
	return square_root(worst);
}

static struct pfm_turn variance_next(struct pfm_schedule *schedule, const struct pfm_slice *ended)
{
	struct pfm_turn turn = { pfm_set_after(schedule, ended->set), schedule->slice_ns };
	struct spread *spreads = schedule->set_states, *spread = &spreads[ended->set];
	struct shares *shares = schedule->state;
	u32 weight = relative_deviation(spread, ended) + schedule->params[0] * UNIT / 100;

	shares->total_weight = shares->total_weight - spread->weight + weight;
	spread->weight = weight;
	if (schedule->slices >= schedule->nr_sets)
		turn.length = turn.length / UNIT * ((u64)spreads[turn.set].weight * UNIT *
						    schedule->nr_sets / shares->total_weight);
	return turn;
}

PFM_POLICY(variance,
	   .name = "variance",
	   .params = { { "percent of deviation that every set is granted", 25, 1000 } },
	   .state_size = sizeof(struct shares),
	   .set_state_size = sizeof(struct spread),
	   .next = variance_next);
