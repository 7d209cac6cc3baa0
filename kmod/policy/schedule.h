/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* How the module and pfmon-mux call a policy, and what they do not take its word for. */
#ifndef PERFMON_POLICY_SCHEDULE_H
#define PERFMON_POLICY_SCHEDULE_H

#include "../perfmon_policy.h"

/* A policy with the user's choices, which all of a context's threads share. */
struct pfm_plan {
	const struct pfm_policy *policy;
	u64 seed;
	u64 slice_ns;
	u64 params[PFM_POLICY_PARAMS];
};

extern const struct pfm_policy pfm_policy_offbeat, pfm_policy_shuffle, pfm_policy_jitter,
	pfm_policy_round_robin, pfm_policy_rate_of_change, pfm_policy_variance;
/* Ends with NULL. */
extern const struct pfm_policy *const pfm_built_in_policies[];

bool pfm_policy_valid(const struct pfm_policy *policy);

/* Fills in the defaults. False if a parameter or the slice is past its limit. */
bool pfm_plan_init(struct pfm_plan *plan, const struct pfm_policy *policy,
		   const struct pfm_policy_choice *choice);

/* The bytes that one thread's state takes, a multiple of 16. */
size_t pfm_plan_state_size(const struct pfm_plan *plan, u32 nr_sets);

/* Where a thread stands in the run when it begins. */
struct pfm_birth {
	u64 ordinal;	/* counts the context's threads from 0 */
	u32 set;	/* with which the first of them begins */
	u64 age;	/* this and the next are for struct pfm_schedule */
	u64 siblings;
};

/* Returns a thread's first turn. @state is zeroed. */
struct pfm_turn pfm_schedule_begin(struct pfm_schedule *schedule, const struct pfm_plan *plan,
				   u32 nr_sets, const struct pfm_birth *birth, void *state);

static inline u64 pfm_sane_length(u64 length)
{
	return min_t(u64, max_t(u64, length, PFM_MIN_SLICE_NS), PFM_MAX_SLICE_NS);
}

static inline struct pfm_turn pfm_schedule_next(struct pfm_schedule *schedule,
						const struct pfm_plan *plan, u32 nr_sets,
						const struct pfm_slice *ended)
{
	struct pfm_turn turn;

	schedule->slices++;
	schedule->age += ended->length;
	turn = plan->policy->next(schedule, ended);
	if (turn.set >= nr_sets)
		turn.set = (ended->set + 1) % nr_sets;
	turn.length = pfm_sane_length(turn.length);
	return turn;
}

#endif
