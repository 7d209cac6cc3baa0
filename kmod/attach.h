/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_ATTACH_H
#define PFM_ATTACH_H

#include "context.h"

int pfm_attach(struct pfm_context *ctx, pid_t tid, bool whole_process);

#endif
