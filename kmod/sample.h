/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_SAMPLE_H
#define PFM_SAMPLE_H

#include <linux/ptrace.h>

#include "context.h"

struct pt_regs *pfm_sample_user_regs(const struct pfm_target *target);
void pfm_sample_current_ids(struct pfm_context *ctx, u32 *pid, u32 *tid);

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

static __always_inline void pfm_sample_ids(const struct pfm_target *target, u32 *pid, u32 *tid)
{
	if (likely(target->link)) {
		*pid = target->pid;
		*tid = target->tid;
	} else {
		pfm_sample_current_ids(target->ctx, pid, tid);
	}
}

int pfm_sampling_configure(struct pfm_sampling *sampling, const struct pfm_create *arg);
bool pfm_sample_record(struct pfm_cpu *cpu, struct pfm_target *target, unsigned int pmd,
		       u64 value, u64 events, struct pt_regs *regs);

#endif
