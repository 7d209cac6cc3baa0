/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is kept of a target's slices: the sums behind each estimate, and the
 * records of a trace. Only contexts that multiplex under a policy, or that
 * trace, have any of it.
 */
#ifndef PFM_SLICES_H
#define PFM_SLICES_H

#include "context.h"
#include "policy/sums.h"

struct pfm_event_log {
	struct pfm_event_history history;
	u64 seen;		/* the PMD's count when its last slice ended */
};

struct pfm_set_log {
	struct pfm_set_history history;
	struct pfm_event_log events[];	/* by PMD */
};

/* The first target's logs follow, at pfm_mux.logs_at. The others' are in their cells. */
struct pfm_slices {
	struct pfm_schedule schedule;
	u64 start;		/* of the slice under way, in the target's time */
	char policy_state[] __aligned(16);
};

static __always_inline struct pfm_set_log *pfm_log_of(const struct pfm_target *target,
						      const struct pfm_set *set)
{
	const struct pfm_mux *mux = &target->ctx->mux;

	if (target->role == PFM_ROLE_OTHER)
		return pfm_cell_of(target, set);
	return (void *)target->slices + mux->logs_at + (size_t)set->index * mux->log_size;
}

u32 pfm_log_counts(struct pfm_set_log *log, const struct pfm_gap *gap,
		   const struct pfm_set_state *state, u32 pmds, u64 *counts);
void pfm_log_marks(struct pfm_set_log *log, const struct pfm_gap *gap, u32 pmds);
void pfm_slice_record(struct pfm_cpu *cpu, struct pfm_target *target,
		      const struct pfm_slice *slice);

/*
 * End the slice of a paused target that has slices, and describe it in @slice and
 * @counts. Returns false, having done nothing, if it has taken no time yet.
 */
static __always_inline bool pfm_slice_end(struct pfm_cpu *cpu, struct pfm_target *target,
					  struct pfm_slice *slice, u64 counts[PFM_MAX_PMDS])
{
	const struct pfm_set *set = target->set;
	struct pfm_set_log *log = pfm_log_of(target, set);
	u64 start = target->slices->start, length = target->time - start;
	u32 pmds = READ_ONCE(set->pmcs) | READ_ONCE(set->pmds);
	struct pfm_gap gap __uninitialized;

	if (unlikely(!length))
		return false;
	target->slices->start = target->time;
	*slice = (struct pfm_slice){ set->index, 0, start, length, counts };
	gap = pfm_set_history_add(&log->history, start, length);
	slice->nr_counts = pfm_log_counts(log, &gap, target->state, pmds, counts);
	if (unlikely(gap.first || gap.batch_times))
		pfm_log_marks(log, &gap, pmds);
	if (unlikely(target->ctx->flags & PFM_FL_TRACE_SLICES))
		pfm_slice_record(cpu, target, slice);
	return true;
}

void __pfm_slices_cut(struct pfm_cpu *cpu, struct pfm_target *target);

/* End a paused target's slice, without a word to the policy. */
static __always_inline void pfm_slices_cut(struct pfm_cpu *cpu, struct pfm_target *target)
{
	if (unlikely(target->slices))
		__pfm_slices_cut(cpu, target);
}

int __pfm_slices_prepare(struct pfm_context *ctx);

/* Before a load. It settles how much memory each new target needs. */
static __always_inline int pfm_slices_prepare(struct pfm_context *ctx)
{
	if (ctx->flags & PFM_FL_TRACE_SLICES || (ctx->mux.plan.policy && ctx->nr_sets > 1))
		return ctx->first.slices ? 0 : __pfm_slices_prepare(ctx);
	return 0;
}

/* The sets or the policy are about to change, and only @first and @rest are left. */
void pfm_slices_discard(struct pfm_context *ctx);

/* By PMD. */
static inline struct pfm_sums *pfm_rest_sums_of(const struct pfm_context *ctx,
						const struct pfm_set *set)
{
	return &ctx->mux.rest_sums[set->index * pmu_nr_regs()];
}

/* @target has departed. The caller holds the context's lock, or is alone with it. */
void pfm_slices_fold_into_rest(const struct pfm_target *target);

#endif
