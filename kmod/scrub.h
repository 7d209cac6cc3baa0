/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_SCRUB_H
#define PFM_SCRUB_H

#include "cpu.h"

static inline u32 pfm_idle_soiled_slots(const struct pfm_cpu *cpu)
{
	return cpu->soiled & cpu->granted & ~cpu->taken;
}

bool pfm_scrub(struct pfm_cpu *cpu);
void pfm_scrub_on_switch(void *unused, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state);

#endif
