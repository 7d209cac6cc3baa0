/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_VIEW_H
#define PFM_VIEW_H

#include "context.h"
#include "hooks.h"

extern struct pfm_hooks pfm_view_hooks;

int pfm_view_map(struct pfm_context *ctx, struct vm_area_struct *vma);
bool pfm_view_hook(struct pfm_context *ctx);
void pfm_view_destroy(struct pfm_context *ctx);
void pfm_view_update_allowed(void);

/* The caller holds the target, paused. */
pfm_target_fn pfm_view_bind;

/* For the owner of a target that has a view, possibly in an NMI. */
void pfm_view_open(struct pfm_cpu *cpu, struct pfm_target *target);
void pfm_view_close(struct pfm_cpu *cpu, struct pfm_target *target);
void pfm_view_publish(struct pfm_cpu *cpu, struct pfm_target *target);
void pfm_view_reloaded(struct pfm_target *target, const struct pfm_slot *slot);
void pfm_view_withdraw(struct pfm_target *target);

#endif
