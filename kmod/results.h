/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_RESULTS_H
#define PFM_RESULTS_H

#include "context.h"

int pfm_results_read(struct pfm_context *ctx, struct pfm_results *arg);
int pfm_results_of_sets(struct pfm_context *ctx, struct pfm_vector *vector);

#endif
