// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each set in order, for equal slices. A loop as long as a round defeats it. */
#include <perfmon_policy.h>

static struct pfm_turn round_robin_next(struct pfm_schedule *schedule,
					const struct pfm_slice *ended)
{
	return (struct pfm_turn){ pfm_set_after(schedule, ended->set), schedule->slice_ns };
}

PFM_POLICY(round_robin, .name = "round-robin", .next = round_robin_next);
