/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_LOAD_H
#define PFM_LOAD_H

#include "context.h"

/* Even under the mutex this can turn false, when the last thread exits. */
static inline bool pfm_loaded(struct pfm_context *ctx)
{
	/* Pairs with pfm_context_count_down(). */
	return smp_load_acquire(&ctx->loaded);
}

/* The caller holds the mutex. */
int pfm_load(struct pfm_context *ctx, const struct pfm_load *arg);
void pfm_unload(struct pfm_context *ctx);
int pfm_start(struct pfm_context *ctx, const struct pfm_start *arg);
void pfm_stop(struct pfm_context *ctx);

#endif
