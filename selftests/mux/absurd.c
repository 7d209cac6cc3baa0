// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A policy whose every answer is wrong: no such set, and no time at all. */
#include <perfmon_policy.h>

static u64 absurd_first(struct pfm_schedule *schedule)
{
	return 0;
}

static struct pfm_turn absurd_next(struct pfm_schedule *schedule, const struct pfm_slice *ended)
{
	return (struct pfm_turn){ schedule->slices % 2 ? ~0U : schedule->nr_sets,
				  schedule->params[0] };
}

PFM_POLICY(absurd,
	   .name = "absurd",
	   .params = { { "the length to answer with", 0, ~0ULL } },
	   .first = absurd_first,
	   .next = absurd_next);
MODULE_DESCRIPTION("A multiplexing policy that answers nonsense, for perfmon's selftests");
MODULE_LICENSE("Dual MIT/GPL");
