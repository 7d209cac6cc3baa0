/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_OVERFLOW_H
#define PFM_OVERFLOW_H

#include "context.h"
#include "hooks.h"

/* Each loaded context with a period is a user. Overflow works without them too. */
extern struct pfm_hooks pfm_interrupt_hooks;

/* A value this far from wrapping will never do so, and is no period. */
static __always_inline bool pfm_is_period(u64 value)
{
	return (s64)value < 0;
}

/* The PMDs that have wrapped. */
static __always_inline u32 pfm_overflow_pending(const struct pfm_set_state *state)
{
	unsigned int pmd;
	u32 due = 0;

	pfm_for_each_bit(pmd, state->armed)
		if (!pfm_is_period(state->counters[pmd].count - state->counters[pmd].wrap))
			due |= BIT(pmd);
	return due;
}

void pfm_counter_write(struct pfm_target *target, const struct pfm_set *set, unsigned int pmd);
void pfm_overflow_arm(struct pfm_cpu *cpu, struct pfm_target *target, struct pfm_slot *slot);
void pfm_overflow_disarm(struct pfm_slot *slot);
bool pfm_overflow_settle(struct pfm_cpu *cpu, struct pfm_target *target, struct pt_regs *regs);
void pfm_overflow_restart(struct pfm_target *target);
void pfm_overflow_interrupt(struct perf_event *event, struct perf_sample_data *data,
			    struct pt_regs *regs);
void pfm_overflow_charge(struct pfm_cpu *cpu, u64 ns);
void pfm_overflow_update_rate(void);
void pfm_overflow_expect(struct pfm_context *ctx, bool expected);

#endif
