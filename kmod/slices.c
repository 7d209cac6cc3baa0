// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "ring.h"
#include "slices.h"

int __pfm_slices_prepare(struct pfm_context *ctx)
{
	struct pfm_target *first = &ctx->first;
	struct pfm_mux *mux = &ctx->mux;
	size_t log_size = sizeof(struct pfm_set_log) + pmu_nr_regs() * sizeof(struct pfm_event_log);
	size_t logs_at = sizeof(struct pfm_slices), size, rest_size = 0;
	struct pfm_set *set;
	unsigned int i, pmd;

	if (mux->plan.policy)
		logs_at += pfm_plan_state_size(&mux->plan, ctx->nr_sets);
	size = logs_at + ctx->nr_sets * log_size;
	if (ctx->flags & PFM_FL_INHERIT)
		rest_size = (size_t)ctx->nr_sets * pmu_nr_regs() * sizeof(struct pfm_sums);

	first->slices = kvzalloc(size + rest_size, PFM_GFP_LARGE);
	if (!first->slices)
		return -ENOMEM;
	mux->logs_at = logs_at;
	mux->log_size = log_size;
	mux->rest_sums = (void *)first->slices + size;
	/* Sums that left out earlier loads would give an interval that means nothing. */
	mux->has_sums = mux->plan.policy && ctx->nr_sets > 1 && !first->time && !ctx->rest.time;

	first->slices->start = first->time;
	for (i = 0; i < ctx->nr_sets; i++) {
		set = ctx->sets[i];
		pfm_for_each_bit(pmd, set->pmcs | set->pmds)
			pfm_log_of(first, set)->events[pmd].seen =
				pfm_state_of(first, set)->counters[pmd].count;
	}
	return 0;
}

void pfm_slices_discard(struct pfm_context *ctx)
{
	if (!ctx->first.slices)
		return;
	kvfree(ctx->first.slices);
	ctx->first.slices = NULL;
	ctx->mux.logs_at = 0;
	ctx->mux.log_size = 0;
	ctx->mux.has_sums = false;
	ctx->mux.loads = 0;
}

/* Returns how many @counts there are. Inline, this loop would not get the registers it needs. */
noinline u32 pfm_log_counts(struct pfm_set_log *log, const struct pfm_gap *gap,
			    const struct pfm_set_state *state, u32 pmds, u64 *counts)
{
	struct pfm_event_log *event;
	unsigned long pmd;
	u64 *next = counts;
	u64 count;

	pfm_for_each_bit(pmd, pmds) {
		event = &log->events[pmd];
		OPTIMIZER_HIDE_VAR(event);
		count = state->counters[pmd].count - event->seen;
		event->seen += count;
		*next++ = count;
		pfm_event_history_count(&event->history, gap, count);
	}
	return next - counts;
}

void pfm_log_marks(struct pfm_set_log *log, const struct pfm_gap *gap, u32 pmds)
{
	unsigned long pmd;

	pfm_for_each_bit(pmd, pmds)
		pfm_event_history_mark(&log->events[pmd].history, gap);
}

void pfm_slice_record(struct pfm_cpu *cpu, struct pfm_target *target,
		      const struct pfm_slice *slice)
{
	struct pfm_context *ctx = target->ctx;
	bool on_cpu = ctx->flags & PFM_FL_SYSTEM_WIDE;
	struct pfm_record record;
	u16 *quarters;
	u32 i;

	if (!pfm_record_begin(&record, ctx, cpu, ctx->sampling.max_words))
		return;
	pfm_record_put_pair(&record, on_cpu ? -1 : target->pid, on_cpu ? -1 : target->tid);
	pfm_record_put(&record, ktime_get_mono_fast_ns());
	quarters = (u16 *)pfm_record_next(&record);
	*(u32 *)quarters = on_cpu ? target->cpu : cpu->id;
	quarters[2] = target->set->id;
	quarters[3] = slice->nr_counts;
	pfm_record_put(&record, slice->start);
	pfm_record_put(&record, slice->length);
	for (i = 0; i < slice->nr_counts; i++)
		pfm_record_put(&record, slice->counts[i]);
	pfm_record_end(&record, ctx, PFM_RECORD_SLICE, 0);
}

void __pfm_slices_cut(struct pfm_cpu *cpu, struct pfm_target *target)
{
	u64 counts[PFM_MAX_PMDS] __uninitialized;
	struct pfm_slice slice;
	/* A borrower writes to this CPU's ring, and must keep its samples out meanwhile. */
	struct pfm_cpu *here = cpu ?: pfm_cpu_enter();

	pfm_slice_end(here, target, &slice, counts);
	if (!cpu)
		pfm_cpu_exit(here);
}

void pfm_slices_fold_into_rest(const struct pfm_target *target)
{
	const struct pfm_context *ctx = target->ctx;
	const struct pfm_set_log *log;
	const struct pfm_set *set;
	unsigned int i, pmd;

	if (!ctx->mux.has_sums)
		return;
	for (i = 0; i < ctx->nr_sets; i++) {
		set = ctx->sets[i];
		log = pfm_log_of(target, set);
		if (!log->history.last_length)
			continue;
		pfm_for_each_bit(pmd, set->pmcs | set->pmds)
			pfm_sums_add_history(&pfm_rest_sums_of(ctx, set)[pmd], &log->history,
					     &log->events[pmd].history, target->time, false);
	}
}
