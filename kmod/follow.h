/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_FOLLOW_H
#define PFM_FOLLOW_H

int pfm_follow_init(void);
void pfm_follow_exit(void);

/* Have the kernel's hooks in place. Sleeps. */
int pfm_follow_get(void);

/* From any context but an NMI and the scheduler. To hold, they must be in place. */
void pfm_follow_hold(void);
void pfm_follow_put(void);
void pfm_follow_upkeep(void);

#endif
