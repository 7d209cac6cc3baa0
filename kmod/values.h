/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_VALUES_H
#define PFM_VALUES_H

#include "sets.h"

/* The set of a PMD that can be read, or NULL. */
static __always_inline struct pfm_set *pfm_readable(const struct pfm_context *ctx,
						    struct pfm_reg_id id)
{
	struct pfm_set *set = pfm_set_find(ctx, id.reg_set);

	return set && id.reg_num < PFM_MAX_PMDS && (set->pmcs | set->pmds) & BIT(id.reg_num) ?
	       set : NULL;
}

bool pfm_values_read_own(struct pfm_context *ctx, struct pfm_vector __user *user);
int pfm_values_read(struct pfm_context *ctx, struct pfm_vector *vector);
int pfm_values_stop(struct pfm_context *ctx, struct pfm_vector *vector);

#endif
