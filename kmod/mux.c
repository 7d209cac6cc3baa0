// SPDX-License-Identifier: GPL-2.0
/* Rotation of sets. All of this may run in an NMI. */
#include "mux.h"

/* Begin a slice of @set: at a load, at a start that names it, or at a switch. */
void pfm_mux_enter(struct pfm_target *target, struct pfm_set *set)
{
	struct pfm_set_state *state = pfm_state_of(target, set);
	unsigned int pmd;

	target->set = set;
	target->state = state;
	target->slice_end = set->flags & PFM_SETFL_TIME_SWITCH ? target->time + set->timeout : 0;
	state->runs++;
	if (set->flags & PFM_SETFL_OVFL_SWITCH)
		pfm_for_each_bit(pmd, set->pmds)
			state->counters[pmd].overflows = 0;
}

/*
 * A new thread goes on where its parent is. Among sets that rotate by time, it
 * takes the next turn instead, or short threads would all count the same set.
 */
void pfm_mux_inherit(struct pfm_target *target, const struct pfm_target *parent)
{
	struct pfm_context *ctx = target->ctx;
	struct pfm_set *turn = ctx->sets[target->birth % ctx->nr_sets];
	struct pfm_set *set = READ_ONCE(parent->set);

	pfm_mux_enter(target, set->flags & turn->flags & PFM_SETFL_TIME_SWITCH ? turn : set);
}

/* The slice is over, by time or by overflow. */
void pfm_mux_switch(struct pfm_cpu *cpu, struct pfm_target *target)
{
	struct pfm_context *ctx = target->ctx;
	unsigned int next = target->set->index + 1;

	pfm_mux_enter(target, ctx->sets[next < ctx->nr_sets ? next : 0]);
}
