/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_VALUES_H
#define PFM_VALUES_H

#include "sets.h"

/* So that a PMD's name is fetched in one access. */
union pfm_reg_name {
	u32 word;
	struct pfm_reg_id id;
};

static __always_inline bool pfm_readable(const struct pfm_set *set, u16 pmd)
{
	return pmd < PFM_MAX_PMDS && (set->pmcs | set->pmds) & BIT(pmd);
}

int pfm_values_read(struct pfm_context *ctx, struct pfm_vector *vector);
int pfm_values_stop(struct pfm_context *ctx, struct pfm_vector *vector);

#endif
