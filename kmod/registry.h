/* SPDX-License-Identifier: GPL-2.0 */
/* The policies that contexts can name: ours, and those of other modules. */
#ifndef PFM_REGISTRY_H
#define PFM_REGISTRY_H

#include "perfmon_policy.h"

/* NULL if there is none. Otherwise the caller owes *@owner a module_put(). */
const struct pfm_policy *pfm_policy_get(const char *name, struct module **owner);

#endif
