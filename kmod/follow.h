/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_FOLLOW_H
#define PFM_FOLLOW_H

#include "hooks.h"

/* Each link is a user. */
extern struct pfm_hooks pfm_thread_hooks;

int pfm_follow_init(void);
void pfm_follow_expect_readers(void);

#endif
