/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_REGISTERS_H
#define PFM_REGISTERS_H

#include "context.h"

u32 pfm_registers_free(struct pfm_context *ctx);
int pfm_pmcs_fit(struct pfm_context *ctx, const void *entries, u32 count);
int pfm_pmcs_write(struct pfm_context *ctx, const void *entries, u32 count);
int pfm_pmds_write(struct pfm_context *ctx, const void *entries, u32 count);

#endif
