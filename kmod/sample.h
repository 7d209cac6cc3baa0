/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_SAMPLE_H
#define PFM_SAMPLE_H

#include <linux/ptrace.h>

#include "ring.h"

#define PFM_STACK_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

struct pfm_sample_ids {
	u32 pid;
	u32 tid;
};

struct pt_regs *pfm_sample_user_regs(const struct pfm_target *target);
struct pfm_sample_ids pfm_sample_current_ids(struct pfm_context *ctx);
u64 pfm_sample_put_stacks(struct pfm_ring *ring, u64 at, const struct pfm_target *target,
			  struct pt_regs *regs);
int pfm_sampling_configure(struct pfm_sampling *sampling, const struct pfm_create *arg);

/*
 * Where to say that a PMD which counts at @levels overflowed, or NULL if there
 * is no telling. An interrupt for user mode that skidded into the kernel, or has
 * not come at all (@regs is NULL), belongs where the thread entered the kernel.
 */
static __always_inline struct pt_regs *pfm_sample_regs(const struct pfm_target *target,
						       unsigned int levels, struct pt_regs *regs)
{
	if (likely(regs && (user_mode(regs) || levels & PFM_LEVEL_KERNEL)))
		return regs;
	if (!(levels & PFM_LEVEL_USER) || (!regs && !target->link))
		return NULL;
	return pfm_sample_user_regs(target);
}

static __always_inline struct pfm_sample_ids pfm_sample_ids(const struct pfm_target *target)
{
	if (likely(target->link))
		return (struct pfm_sample_ids){ target->pid, target->tid };
	return pfm_sample_current_ids(target->ctx);
}

/*
 * Record that @pmd, which showed @value before it was reloaded, overflowed at
 * @regs after @events. Returns false if there was no room.
 */
static __always_inline bool pfm_sample_record(struct pfm_cpu *cpu, struct pfm_target *target,
					      unsigned int pmd, u64 value, u64 events,
					      struct pt_regs *regs)
{
	struct pfm_context *ctx = target->ctx;
	const struct pfm_counter *counters;
	u64 type = ctx->sampling.type, *count;
	struct pfm_record record;
	unsigned long other, n = 0;
	struct pfm_sample_ids ids;

	if (!pfm_record_begin(&record, ctx, cpu, ctx->sampling.max_words))
		return false;
	if (type & PERF_SAMPLE_IDENTIFIER)
		pfm_record_put(&record, target->set->regs[pmd].event_id);
	if (type & PERF_SAMPLE_IP)
		pfm_record_put(&record, instruction_pointer(regs));
	if (type & PERF_SAMPLE_TID) {
		ids = pfm_sample_ids(target);
		pfm_record_put_pair(&record, ids.pid, ids.tid);
	}
	if (type & PERF_SAMPLE_TIME)
		pfm_record_put(&record, ktime_get_mono_fast_ns());
	if (type & PERF_SAMPLE_STREAM_ID)
		pfm_record_put(&record, (u32)target->set->id << 16 | pmd);
	if (type & PERF_SAMPLE_CPU)
		pfm_record_put_pair(&record, cpu->id, 0);
	if (type & PERF_SAMPLE_PERIOD)
		pfm_record_put(&record, events);
	if (type & PERF_SAMPLE_READ) {
		u32 recorded = READ_ONCE(target->set->regs[pmd].smpl_pmds);

		counters = target->state->counters;
		count = pfm_record_next(&record);
		pfm_for_each_bit(other, recorded) {
			pfm_record_put(&record, other == pmd ? value :
				       counters[other].count - counters[other].wrap);
			n++;
		}
		*count = n;
	}
	if (type & PFM_STACK_FIELDS)
		record.at = pfm_sample_put_stacks(record.ring, record.at, target, regs);
	pfm_record_end(&record, ctx, PERF_RECORD_SAMPLE,
		       user_mode(regs) ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL);
	return true;
}

#endif
