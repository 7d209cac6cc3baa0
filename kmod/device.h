/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_DEVICE_H
#define PFM_DEVICE_H

int pfm_device_init(void);
void pfm_device_exit(void);

#endif
