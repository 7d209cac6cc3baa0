// SPDX-License-Identifier: GPL-2.0
/* Rotation of sets, by their own flags or by a policy. A switch may come in an NMI. */
#include <linux/random.h>

#include "load.h"
#include "mux.h"
#include "registry.h"

int pfm_mux_choose(struct pfm_context *ctx, const struct pfm_policy_choice *choice)
{
	const struct pfm_policy *policy;
	struct module *owner = NULL;
	struct pfm_plan plan = {};

	if (choice->flags || !memchr(choice->name, 0, sizeof(choice->name)))
		return -EINVAL;
	if (pfm_loaded(ctx))
		return -EBUSY;
	if (choice->name[0]) {
		policy = pfm_policy_get(choice->name, &owner);
		if (!policy)
			return -ENOENT;
		if (!pfm_plan_init(&plan, policy, choice)) {
			module_put(owner);
			return -EINVAL;
		}
		plan.seed = plan.seed ?: get_random_u64();
	}

	/* The threads that were kept are laid out for the former policy. */
	pfm_context_fold_kept(ctx);
	module_put(ctx->mux.owner);
	ctx->mux.owner = owner;
	ctx->mux.plan = plan;
	return 0;
}

static void begin_schedule(struct pfm_target *target, const struct pfm_birth *birth)
{
	struct pfm_context *ctx = target->ctx;
	struct pfm_slices *slices = target->slices;
	struct pfm_turn turn;

	/* One set that is not traced has no use for slices. */
	if (!slices) {
		pfm_mux_enter(target, ctx->sets[birth->set], 0);
		return;
	}
	turn = pfm_schedule_begin(&slices->schedule, &ctx->mux.plan, ctx->nr_sets, birth,
				  slices->policy_state);
	pfm_mux_enter(target, ctx->sets[turn.set], turn.length);
}

void pfm_mux_load(struct pfm_target *target, struct pfm_set *set)
{
	struct pfm_context *ctx = target->ctx;
	struct pfm_mux *mux = &ctx->mux;

	if (likely(!mux->plan.policy)) {
		pfm_mux_enter_by_flags(target, set);
		return;
	}
	if (target->slices)
		memset(target->slices->policy_state, 0,
		       pfm_plan_state_size(&mux->plan, ctx->nr_sets));
	/* Later loads may be as short as threads, and are numbered apart from them. */
	begin_schedule(target, &(struct pfm_birth){
		.ordinal = mux->loads ? BIT_ULL(63) + mux->loads : 0,
		.set = set->index,
		.age = target->time,
	});
	mux->loads++;
}

/*
 * A new thread's slices are as long as the run so far deserves, or a long run
 * of short threads would never become cheap. But one that is to have a row of
 * its own needs slices to suit itself.
 */
static void inherit_schedule(struct pfm_target *target, const struct pfm_target *parent)
{
	const struct pfm_context *ctx = target->ctx;
	struct pfm_birth birth = {
		.ordinal = target->birth,
		.age = ctx->rest.time + READ_ONCE(parent->time),
	};

	if (!(ctx->flags & PFM_FL_PER_THREAD))
		birth.siblings = target->birth;
	else if (birth.age / ctx->nr_sets > ctx->mux.plan.slice_ns)
		birth.age = ctx->nr_sets * ctx->mux.plan.slice_ns;
	begin_schedule(target, &birth);
}

/*
 * Without a policy, a new thread goes on where its parent is. Among sets that
 * rotate by time it takes the next turn instead, or short threads would all
 * count the same set.
 */
void pfm_mux_inherit(struct pfm_target *target, const struct pfm_target *parent)
{
	struct pfm_context *ctx = target->ctx;
	struct pfm_set *turn = ctx->sets[target->birth % ctx->nr_sets];
	struct pfm_set *set = READ_ONCE(ctx->chosen) ?: READ_ONCE(parent->set);

	if (ctx->mux.plan.policy)
		inherit_schedule(target, parent);
	else
		pfm_mux_enter_by_flags(target,
				       set->flags & turn->flags & PFM_SETFL_TIME_SWITCH ? turn : set);
}

/* A start names another set than the active one. */
void pfm_mux_jump(struct pfm_cpu *cpu, struct pfm_target *target, struct pfm_set *set)
{
	const struct pfm_plan *plan = &target->ctx->mux.plan;

	pfm_slices_cut(cpu, target);
	if (plan->policy)
		pfm_mux_enter(target, set, plan->slice_ns);
	else
		pfm_mux_enter_by_flags(target, set);
}

void pfm_mux_switch_by_policy(struct pfm_cpu *cpu, struct pfm_target *target)
{
	struct pfm_context *ctx = target->ctx;
	u64 counts[PFM_MAX_PMDS] __uninitialized;
	struct pfm_slice ended __uninitialized;
	struct pfm_turn turn;

	/* An overflow can end a slice before the clock has moved. That one goes on. */
	if (unlikely(!target->slices || !pfm_slice_end(cpu, target, &ended, counts)))
		return;
	turn = pfm_schedule_next(&target->slices->schedule, &ctx->mux.plan, ctx->nr_sets, &ended);
	pfm_mux_enter(target, ctx->sets[turn.set], turn.length);
}
