/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_SYSCTL_H
#define PFM_SYSCTL_H

enum pfm_sysctl {
	PFM_SYSCTL_PARANOID,
	PFM_SYSCTL_SAMPLE_RATE,
	PFM_SYSCTL_MLOCK_KB,
#ifdef CONFIG_ARM64
	PFM_SYSCTL_USER_ACCESS,
#endif
	PFM_NR_SYSCTLS
};

int pfm_sysctls_init(void);
int pfm_sysctl(enum pfm_sysctl which);

#endif
