/* SPDX-License-Identifier: GPL-2.0 */
/* Which set a target counts, and for how long. The caller holds the target, paused. */
#ifndef PFM_MUX_H
#define PFM_MUX_H

#include "context.h"

void pfm_mux_enter(struct pfm_target *target, struct pfm_set *set);
void pfm_mux_inherit(struct pfm_target *target, const struct pfm_target *parent);
void pfm_mux_switch(struct pfm_cpu *cpu, struct pfm_target *target);

#endif
