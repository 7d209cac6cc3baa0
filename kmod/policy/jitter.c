// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Each set in order, for slices that grow with the run and are jittered so as
 * not to lock onto a loop. A round's slices share one draw: separate draws
 * would mostly cancel, and leave the rounds nearly periodic.
 */
#include <perfmon_policy.h>

struct jitter {
	u64 length;
	u32 left;	/* slices of this round */
};

static u64 jitter_begin_round(struct pfm_schedule *schedule)
{
	struct jitter *round = schedule->state;
	u64 mean = pfm_grown_slice(schedule);
	u64 reach = mean / 100 * schedule->params[2];

	round->left = schedule->nr_sets;
	round->length = mean - reach + pfm_random(schedule, 2 * reach + 1);
	return round->length;
}

static struct pfm_turn jitter_next(struct pfm_schedule *schedule, const struct pfm_slice *ended)
{
	struct jitter *round = schedule->state;

	if (!--round->left)
		jitter_begin_round(schedule);
	return (struct pfm_turn){ pfm_set_after(schedule, ended->set), round->length };
}

PFM_POLICY(jitter,
	   .name = "jitter",
	   .params = { PFM_PARAM_GROWTH, PFM_PARAM_LONGEST,
		       { "jitter, in percent either way", 60, 100 } },
	   .state_size = sizeof(struct jitter),
	   .first = jitter_begin_round,
	   .next = jitter_next);
