/* SPDX-License-Identifier: GPL-2.0 */
/* Which counters can count an event on Intel's cores. The tests compile this in user space. */
#ifndef PFM_PMU_X86_RULES_H
#define PFM_PMU_X86_RULES_H

#include <linux/types.h>

#define X86_ANY_COUNTER		0xffffffffU

/*
 * The general counters on which a CPU of family 6 and @model counts @code,
 * which is the unit mask << 8 | the event. 0 if it is for perf alone to count.
 */
__u32 pfm_intel_counters(unsigned int model, __u16 code);

/* A code that Linux's driver keeps on the counters of @code: nearly always, @code. */
__u16 pfm_intel_stand_in(unsigned int model, __u16 code);
int pfm_intel_has_stand_ins(unsigned int model);

#endif
