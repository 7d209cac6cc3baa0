/* SPDX-License-Identifier: MIT */
/* The document of --json and --save: Documentation/saved-format.md. */
#ifndef PFMON_COMMON_RESULT_JSON_H
#define PFMON_COMMON_RESULT_JSON_H

#include <jansson.h>

#include "metric.h"
#include "result.h"

#define RESULT_FORMAT	"pfmon-result"
#define RESULT_VERSION	1

#define JSON_NUMBERS	JSON_REAL_PRECISION(15)

/* The document's key for each kind of row. */
extern const char *const row_keys[NR_ROW_KINDS];

/*
 * A @brief document leaves out of its rows what a reader can work out, which
 * makes it many times quicker to read.
 */
json_t *result_to_json(const struct result *result, const struct metrics *metrics, bool brief);

json_t *count_to_json(const char *name, const struct count *count);
json_t *metric_to_json(const struct metric *metric, const struct metric_value *value);
json_t *strings_to_json(char *const *strings, size_t nr);
/* An array of the words of @command, which may be NULL. */
json_t *command_to_json(char *const *command);

/* Indents by @indent, ends the line, and frees @document. */
void document_print(json_t *document, int indent, FILE *out);

/* As json_loadf(), which would take a lock for every character. */
json_t *document_read(FILE *in, json_error_t *error);

/* Null, unless @known. */
json_t *json_integer_if(bool known, uint64_t value);
json_t *json_real_if(bool known, double value);

/*
 * Fills the zeroed @result from the file at @path. Returns NULL, or a heap
 * string that says what is wrong with the file; then @result stays empty.
 */
char *result_load(struct result *result, const char *path);

#endif
