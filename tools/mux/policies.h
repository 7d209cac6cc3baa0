/* SPDX-License-Identifier: MIT */
/* The policies that a replay can run: the module's own, and the user's. */
#ifndef PFMON_MUX_POLICIES_H
#define PFMON_MUX_POLICIES_H

#include <policy/schedule.h>

/* Compiles the C file @path with $CC and adds its policy. Exits if it cannot. */
const struct pfm_policy *policy_load(const char *path);
/* A loaded policy hides a built-in one of its name. Exits if there is none. */
const struct pfm_policy *policy_find(const char *name);
/* Each policy with its parameters, on standard output. */
void policy_list(void);

#endif
