// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Rounds of equal slices that grow with the run, each round begun at a random
 * set. Where a set falls in one round says nothing of the next, so no loop can
 * keep step with it, whatever its period.
 */
#include <perfmon_policy.h>

struct shuffle {
	u64 length;
	u32 left;	/* slices of this round */
};

static u64 shuffle_begin_round(struct pfm_schedule *schedule)
{
	struct shuffle *round = schedule->state;

	round->left = schedule->nr_sets;
	round->length = pfm_grown_slice(schedule);
	return round->length;
}

static struct pfm_turn shuffle_next(struct pfm_schedule *schedule, const struct pfm_slice *ended)
{
	struct shuffle *round = schedule->state;

	if (--round->left)
		return (struct pfm_turn){ pfm_set_after(schedule, ended->set), round->length };
	shuffle_begin_round(schedule);
	return (struct pfm_turn){ pfm_random(schedule, schedule->nr_sets), round->length };
}

PFM_POLICY(shuffle,
	   .name = "shuffle",
	   .params = { PFM_PARAM_GROWTH, PFM_PARAM_LONGEST },
	   .state_size = sizeof(struct shuffle),
	   .first = shuffle_begin_round,
	   .next = shuffle_next);
