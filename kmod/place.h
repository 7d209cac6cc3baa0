/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_PLACE_H
#define PFM_PLACE_H

#include "context.h"

bool pfm_place(struct pfm_cpu *cpu, const struct pfm_set *set);
bool pfm_selectors_fit(const struct pfm_selector *selectors, u32 pmcs, u32 available,
		       struct pfm_demand *demand);

#endif
