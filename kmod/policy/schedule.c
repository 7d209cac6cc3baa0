// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "schedule.h"

#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <string.h>
#endif

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

const struct pfm_policy *const pfm_built_in_policies[] = {
	&pfm_policy_offbeat,
	&pfm_policy_shuffle,
	&pfm_policy_jitter,
	&pfm_policy_round_robin,
	&pfm_policy_rate_of_change,
	&pfm_policy_variance,
	NULL
};

bool pfm_policy_valid(const struct pfm_policy *policy)
{
	size_t length = policy->name ? strspn(policy->name, NAME_CHARACTERS) : 0;

	return length && length < PFM_POLICY_NAME_LEN && !policy->name[length] && policy->next &&
	       policy->state_size <= PFM_POLICY_MAX_STATE &&
	       policy->set_state_size <= PFM_POLICY_MAX_STATE;
}

bool pfm_plan_init(struct pfm_plan *plan, const struct pfm_policy *policy,
		   const struct pfm_policy_choice *choice)
{
	plan->policy = policy;
	plan->seed = choice->seed;
	plan->slice_ns = choice->slice_ns ?: policy->slice_ns ?: PFM_DEFAULT_SLICE_NS;
	plan->slice_ns = pfm_sane_length(plan->slice_ns);
	for (int i = 0; i < PFM_POLICY_PARAMS; i++) {
		if (choice->params[i] > policy->params[i].limit)
			return false;
		plan->params[i] = choice->params[i] ?: policy->params[i].preset;
	}
	return choice->slice_ns <= PFM_MAX_SLICE_NS;
}

static size_t padded(size_t size)
{
	return (size + 15) & ~15UL;
}

size_t pfm_plan_state_size(const struct pfm_plan *plan, u32 nr_sets)
{
	return padded(plan->policy->state_size) +
	       padded((size_t)plan->policy->set_state_size * nr_sets);
}

struct pfm_turn pfm_schedule_begin(struct pfm_schedule *schedule, const struct pfm_plan *plan,
				   u32 nr_sets, const struct pfm_birth *birth, void *state)
{
	const struct pfm_policy *policy = plan->policy;
	u64 seed = pfm_scramble(plan->seed);
	u32 set = birth->set;

	*schedule = (struct pfm_schedule){
		.nr_sets = nr_sets,
		.slice_ns = plan->slice_ns,
		.params = plan->params,
		.age = birth->age,
		.siblings = birth->siblings,
		.state = state,
		.set_states = (char *)state + padded(policy->state_size),
		.random = pfm_scramble(seed + birth->ordinal),
	};
	/*
	 * Threads too short to see every set must see them between them. Taking
	 * the sets in turn would fail a program whose threads take turns too.
	 */
	if (birth->ordinal)
		set = pfm_part_of(nr_sets, seed + birth->ordinal * PFM_GOLDEN);
	return (struct pfm_turn){
		.set = set,
		.length = pfm_sane_length(policy->first ? policy->first(schedule) : plan->slice_ns),
	};
}
