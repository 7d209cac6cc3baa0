/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_PERMISSION_H
#define PFM_PERMISSION_H

#include "context.h"

#define PFM_RIGHTS_SHOWN	(PFM_INFO_MAY_COUNT | PFM_INFO_MAY_KERNEL | PFM_INFO_MAY_CPU)
#define PFM_RIGHT_ANY_TASK	BIT(31)

unsigned int pfm_caller_rights(void);
unsigned int pfm_caller_rights_at(int paranoid);
int pfm_may_count(unsigned int levels);
int pfm_may_load(struct pfm_context *ctx);
int pfm_may_observe(struct pfm_context *ctx, struct task_struct *task);
int pfm_may_change(struct pfm_context *ctx);

#endif
