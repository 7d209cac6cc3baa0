/* SPDX-License-Identifier: GPL-2.0 */
/* Which set a target counts, and for how long. */
#ifndef PFM_MUX_H
#define PFM_MUX_H

#include "context.h"

/* For the holder of an unloaded context's mutex. */
int pfm_mux_choose(struct pfm_context *ctx, const struct pfm_policy_choice *choice);

/* The caller holds the target, paused. @cpu is NULL if that is borrowed. */
void pfm_mux_load(struct pfm_target *target, struct pfm_set *set);
void pfm_mux_inherit(struct pfm_target *target, const struct pfm_target *parent);
void pfm_mux_jump(struct pfm_cpu *cpu, struct pfm_target *target, struct pfm_set *set);
void pfm_mux_switch(struct pfm_cpu *cpu, struct pfm_target *target);

#endif
