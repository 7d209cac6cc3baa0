/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_SETS_H
#define PFM_SETS_H

#include "context.h"

struct pfm_set *pfm_set_search(const struct pfm_context *ctx, u16 id);

static __always_inline struct pfm_set *pfm_set_find(const struct pfm_context *ctx, u16 id)
{
	return id ? pfm_set_search(ctx, id) : ctx->set_zero;
}

int pfm_sets_init(struct pfm_context *ctx);
void pfm_sets_destroy(struct pfm_context *ctx);
int pfm_sets_create(struct pfm_context *ctx, const void *entries, u32 count);
int pfm_sets_delete(struct pfm_context *ctx, const void *entries, u32 count);
void pfm_sets_summarise(struct pfm_context *ctx);
void pfm_set_restamp(struct pfm_set *set);

#endif
