// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A policy in a module of its own: the first set's slices are longer than the
 * others', for when its events matter most.
 *
 *	pfmon --mux-policy=favour:4 -e ... -- COMMAND
 *
 * Documentation/policy-tutorial.md shows how to replay, build and load it.
 */
#include <perfmon_policy.h>

static struct pfm_turn favour_next(struct pfm_schedule *schedule, const struct pfm_slice *ended)
{
	u32 set = pfm_set_after(schedule, ended->set);

	return (struct pfm_turn){ set, schedule->slice_ns * (set ? 1 : schedule->params[0]) };
}

PFM_POLICY(favour,
	   .name = "favour",
	   .params = { { "slices in the first set's turn", 3, 100 } },
	   .next = favour_next);
MODULE_DESCRIPTION("An example of a multiplexing policy for perfmon");
MODULE_LICENSE("Dual MIT/GPL");
