// SPDX-License-Identifier: MIT
/* Reads every version of the saved format. Unknown keys are passed over. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "result_json.h"

#define MAX_SET 65535

/* Reading goes on after a fault, with harmless values; the first is reported. */
struct loader {
	struct result *result;
	const char *bad_key;
};

static void require(struct loader *loader, bool good, const char *key)
{
	if (!good && !loader->bad_key)
		loader->bad_key = key;
}

static bool absent(const json_t *value)
{
	return !value || json_is_null(value);
}

static uint64_t to_number(struct loader *loader, const json_t *value, const char *key)
{
	double real = json_real_value(value);

	if (real >= 0x1p63 && real < 0x1p64)
		return (uint64_t)real;
	require(loader, json_is_integer(value) && json_integer_value(value) >= 0, key);
	return json_integer_value(value);
}

static uint64_t get_number(struct loader *loader, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return absent(value) ? 0 : to_number(loader, value, key);
}

static uint64_t get_counting_ns(struct loader *loader, const json_t *object, uint64_t elapsed_ns)
{
	const json_t *value = json_object_get(object, "counting_ns");

	return absent(value) ? elapsed_ns : to_number(loader, value, "counting_ns");
}

static int get_int(struct loader *loader, const json_t *object, const char *key, int fallback,
		   int max)
{
	const json_t *value = json_object_get(object, key);
	uint64_t number;

	if (absent(value))
		return fallback;
	number = to_number(loader, value, key);
	require(loader, number <= (uint64_t)max, key);
	return (int)number;
}

static char *to_string(struct loader *loader, const json_t *value, const char *key)
{
	require(loader, json_is_string(value), key);
	return xstrdup(json_string_value(value) ?: "");
}

static char *get_string(struct loader *loader, const json_t *object, const char *key)
{
	return to_string(loader, json_object_get(object, key), key);
}

static char *get_optional_string(struct loader *loader, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return absent(value) ? NULL : to_string(loader, value, key);
}

static const json_t *get_array(struct loader *loader, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	require(loader, absent(value) || json_is_array(value), key);
	return value;
}

/* An object, an array of its fields in this order, or an exact count's bare value. */
static struct count load_count(struct loader *loader, const json_t *json)
{
	enum { VALUE, RAW, LOW, HIGH, RUNNING, ENABLED, NR_FIELDS };
	static const char *const keys[NR_FIELDS] = {
		"value", "raw", "low", "high", "running_ns", "enabled_ns",
	};
	uint64_t numbers[NR_FIELDS];
	bool known[NR_FIELDS];

	if (!json_is_object(json) && !json_is_array(json))
		return count_exact(to_number(loader, json, "events"));
	for (int i = 0; i < NR_FIELDS; i++) {
		const json_t *field = json_is_array(json) ? json_array_get(json, i) :
							    json_object_get(json, keys[i]);

		require(loader, field, keys[i]);
		known[i] = !absent(field);
		numbers[i] = known[i] ? to_number(loader, field, keys[i]) : 0;
	}
	return (struct count) {
		.counted = known[VALUE],
		.bounded = known[LOW] && known[HIGH],
		.value = numbers[VALUE],
		.raw = numbers[RAW],
		.low = numbers[LOW],
		.high = numbers[HIGH],
		.running_ns = numbers[RUNNING],
		.enabled_ns = numbers[ENABLED],
		.spread = json_number_value(json_object_get(json, "spread")),
	};
}

static void load_event(struct loader *loader, const json_t *json)
{
	const char *name = json_string_value(json_object_get(json, "name"));
	struct result *result = loader->result;
	struct event *event = result_add_event(result, name ?: "");

	require(loader, name, "name");
	event->source = get_optional_string(loader, json, "source");
	event->levels = get_optional_string(loader, json, "levels");
	event->unit = get_optional_string(loader, json, "unit");
	event->scale = json_number_value(json_object_get(json, "scale"));
	require(loader, event->scale > 0, "scale");
	event->set = get_int(loader, json, "set", NO_SET, MAX_SET);
	event->per_host = json_is_true(json_object_get(json, "per_host"));
	result->totals[result->nr_events - 1] = load_count(loader, json);
	result->totals[result->nr_events - 1].only_runs = get_int(loader, json, "runs", 0, INT_MAX);
}

static void load_counts(struct loader *loader, struct count *counts, const json_t *row,
			const char *key)
{
	const json_t *array = get_array(loader, row, key);

	require(loader, json_array_size(array) == loader->result->nr_events, key);
	for (size_t i = 0; i < loader->result->nr_events; i++)
		counts[i] = load_count(loader, json_array_get(array, i));
}

static void load_row(struct loader *loader, enum row_kind kind, const json_t *json)
{
	struct row *row = result_add_row(loader->result, kind);

	load_counts(loader, row->counts, json, "events");
	if (kind == ROW_CPU) {
		row->cpu = get_int(loader, json, "cpu", 0, INT_MAX);
	} else if (kind == ROW_INTERVAL) {
		row->start_ns = get_number(loader, json, "start_ns");
		row->end_ns = get_number(loader, json, "end_ns");
		row->counting_ns = get_counting_ns(loader, json, row->end_ns - row->start_ns);
	} else {
		row->pid = (int)json_integer_value(json_object_get(json, "pid"));
		row->tid = (int)json_integer_value(json_object_get(json, "tid"));
		row->name = get_optional_string(loader, json, "name");
	}
	if (kind == ROW_REGION) {
		require(loader, row->name, "name");
		row->calls = get_number(loader, json, "calls");
		load_counts(loader, row->exclusive, json, "exclusive");
	}
}

static void load_description(struct loader *loader, const json_t *document)
{
	const json_t *command = get_array(loader, document, "command");
	struct result *result = loader->result;

	if (json_array_size(command))
		result->command = xcalloc(json_array_size(command) + 1, sizeof(*result->command));
	for (size_t i = 0; result->command && i < json_array_size(command); i++)
		result->command[i] = to_string(loader, json_array_get(command, i), "command");
	result->host = get_string(loader, document, "host");
	result->cpu_model = get_string(loader, document, "cpu_model");
	result->arch = get_string(loader, document, "arch");
	result->kernel = get_string(loader, document, "kernel");
	result->rank = get_int(loader, document, "rank", NO_RANK, INT_MAX - 1);
	result->nr_ranks = get_int(loader, document, "ranks", 0, INT_MAX);
	result->exit_status = get_int(loader, document, "exit_status", 0, 255);
	result->nr_runs = get_int(loader, document, "runs", 1, INT_MAX);
	result->started_ns = get_number(loader, document, "started_ns");
	result->elapsed_ns = get_number(loader, document, "elapsed_ns");
	result->counting_ns = get_counting_ns(loader, document, result->elapsed_ns);
	result->user_ns = get_number(loader, document, "user_ns");
	result->system_ns = get_number(loader, document, "system_ns");
}

static void load_document(struct loader *loader, const json_t *document)
{
	const json_t *array = get_array(loader, document, "events");
	struct result *result = loader->result;

	load_description(loader, document);
	require(loader, json_array_size(array), "events");
	for (size_t i = 0; i < json_array_size(array); i++)
		load_event(loader, json_array_get(array, i));
	for (int kind = 0; kind < NR_ROW_KINDS; kind++) {
		array = get_array(loader, document, row_keys[kind]);
		for (size_t i = 0; !loader->bad_key && i < json_array_size(array); i++)
			load_row(loader, kind, json_array_get(array, i));
	}
	array = get_array(loader, document, "metrics");
	for (size_t i = 0; i < json_array_size(array); i++) {
		struct metric_definition *metric = array_push(result->metrics, result->nr_metrics);

		metric->name = get_string(loader, json_array_get(array, i), "name");
		metric->expression = get_string(loader, json_array_get(array, i), "expression");
	}
	array = get_array(loader, document, "warnings");
	for (size_t i = 0; i < json_array_size(array); i++)
		*array_push(result->warnings, result->nr_warnings) =
			to_string(loader, json_array_get(array, i), "warnings");
}

static char *load_checked(struct result *result, const json_t *document)
{
	const char *format = json_string_value(json_object_get(document, "format"));
	json_int_t version = json_integer_value(json_object_get(document, "version"));
	struct loader loader = { .result = result };

	if (!format || strcmp(format, RESULT_FORMAT) != 0 || version < 1)
		return xstrdup("it is not a result of pfmon");
	if (version > RESULT_VERSION)
		return xasprintf("it is in version %lld of the format, which needs a newer pfmon-report",
				 version);
	if (json_array_size(json_object_get(document, "events")) > RESULT_MAX_EVENTS)
		return xasprintf("it has more than %d events", RESULT_MAX_EVENTS);
	if (json_array_size(json_object_get(document, "metrics")) > RESULT_MAX_METRICS)
		return xasprintf("it has more than %d metrics", RESULT_MAX_METRICS);
	load_document(&loader, document);
	if (!loader.bad_key)
		return NULL;
	result_free(result);
	return xasprintf("its \"%s\" is missing or wrong", loader.bad_key);
}

static size_t read_some(void *buffer, size_t size, void *in)
{
	return fread(buffer, 1, size, in);
}

json_t *document_read(FILE *in, json_error_t *error)
{
	return json_load_callback(read_some, in, 0, error);
}

char *result_load(struct result *result, const char *path)
{
	FILE *in = fopen(path, "re");
	json_error_t error;
	json_t *document;
	char *fault;

	if (!in)
		return xstrdup(strerror(errno));
	document = document_read(in, &error);
	fclose(in);
	if (!document)
		return xasprintf("it is cut short or not JSON (line %d: %s)", error.line, error.text);
	fault = load_checked(result, document);
	json_decref(document);
	return fault;
}
