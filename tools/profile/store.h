/* SPDX-License-Identifier: MIT */
/* The profile beside a saved result. Documentation/profiling.md has the format. */
#ifndef PFMON_PROFILE_STORE_H
#define PFMON_PROFILE_STORE_H

#include "model.h"

#define PROFILE_FORMAT	"pfmon-profile"
#define PROFILE_VERSION	1

/* Both are heap strings. A launch's ranks share one copy of each binary. */
char *store_path(const char *result_path);
char *store_copy_path(const char *result_path, const struct object *object);

/*
 * Also keeps a copy of each file that a stack passes through. With @rank, only
 * the processes that it has threads of are saved, with their share of the losses.
 * Returns 0 or an errno.
 */
int store_save(struct profile *profile, const char *result_path, const struct result *rank);

/*
 * Reads the result at @result_path and its profile into the new @profile.
 * Returns NULL, or a heap string that says what is wrong with them.
 */
char *store_load(struct profile *profile, const char *result_path);

#endif
