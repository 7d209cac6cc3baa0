/* SPDX-License-Identifier: MIT */
/* The document of --json and --save: Documentation/saved-format.md. */
#ifndef PFMON_COMMON_RESULT_JSON_H
#define PFMON_COMMON_RESULT_JSON_H

#include <jansson.h>

#include "result.h"

#define RESULT_FORMAT	"pfmon-result"
#define RESULT_VERSION	1

json_t *result_to_json(const struct result *result);
/* Adds value, raw, coverage, low, high and the times to @object. */
json_t *count_to_json(json_t *object, const struct count *count);

/*
 * Fills the zeroed @result from the file at @path. Returns NULL, or a heap
 * string that says what is wrong with the file; then @result stays empty.
 */
char *result_load(struct result *result, const char *path);

#endif
