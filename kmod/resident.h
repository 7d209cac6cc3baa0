/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_RESIDENT_H
#define PFM_RESIDENT_H

#include "context.h"

int pfm_residents_init(void);
void pfm_residents_exit(void);
int pfm_resident_attach(struct pfm_context *ctx, unsigned int cpu);
void pfm_resident_detach(struct pfm_context *ctx);
void pfm_resident_fold_parked(struct pfm_target *target);

#endif
