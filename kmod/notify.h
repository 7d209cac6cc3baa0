/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_NOTIFY_H
#define PFM_NOTIFY_H

#include <linux/poll.h>

#include "context.h"

void pfm_notify_init(struct pfm_context *ctx);

/* From any context. */
void pfm_notify_overflow(struct pfm_target *target);
void pfm_notify_ring(struct pfm_context *ctx);

/* Under the context's lock. */
void pfm_notify_forget(struct pfm_target *target);
void pfm_notify_end(struct pfm_context *ctx);

int pfm_notify_restart(struct pfm_context *ctx);
ssize_t pfm_notify_read(struct pfm_context *ctx, char __user *buffer, size_t size, bool wait);
__poll_t pfm_notify_poll(struct pfm_context *ctx);

#endif
