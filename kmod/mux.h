/* SPDX-License-Identifier: GPL-2.0 */
/* Which set a target counts, and for how long. */
#ifndef PFM_MUX_H
#define PFM_MUX_H

#include "slices.h"

/* For the holder of an unloaded context's mutex. */
int pfm_mux_choose(struct pfm_context *ctx, const struct pfm_policy_choice *choice);

/* The caller holds the target, paused. @cpu is NULL if that is borrowed. */
void pfm_mux_load(struct pfm_target *target, struct pfm_set *set);
void pfm_mux_inherit(struct pfm_target *target, const struct pfm_target *parent);
void pfm_mux_jump(struct pfm_cpu *cpu, struct pfm_target *target, struct pfm_set *set);
void pfm_mux_switch_by_policy(struct pfm_cpu *cpu, struct pfm_target *target);

/* Begin a slice of @set, which time ends after @length unless that is 0. */
static __always_inline void pfm_mux_enter(struct pfm_target *target, struct pfm_set *set, u64 length)
{
	struct pfm_set_state *state = pfm_state_of(target, set);
	unsigned int pmd;

	target->set = set;
	target->state = state;
	target->slice_end = length ? target->time + length : 0;
	state->runs++;
	if (set->flags & PFM_SETFL_OVFL_SWITCH)
		pfm_for_each_bit(pmd, set->pmds)
			state->counters[pmd].overflows = 0;
}

static __always_inline void pfm_mux_enter_by_flags(struct pfm_target *target, struct pfm_set *set)
{
	pfm_mux_enter(target, set, set->flags & PFM_SETFL_TIME_SWITCH ? set->timeout : 0);
}

/* The slice is over, by time or by overflow. */
static __always_inline void pfm_mux_switch(struct pfm_cpu *cpu, struct pfm_target *target)
{
	struct pfm_context *ctx = target->ctx;
	unsigned int next = target->set->index + 1;

	if (ctx->mux.plan.policy) {
		pfm_mux_switch_by_policy(cpu, target);
		return;
	}
	pfm_slices_cut(cpu, target);
	pfm_mux_enter_by_flags(target, ctx->sets[next < ctx->nr_sets ? next : 0]);
}

#endif
