// SPDX-License-Identifier: MIT
#include "result_json.h"
#include "text.h"

const char *const row_keys[NR_ROW_KINDS] = {
	[ROW_THREAD] = "threads",
	[ROW_CPU] = "cpus",
	[ROW_REGION] = "regions",
	[ROW_INTERVAL] = "intervals",
};

json_t *json_integer_if(bool known, uint64_t value)
{
	if (known && value > INT64_MAX)
		return json_real((double)value);
	return known ? json_integer((json_int_t)value) : json_null();
}

json_t *json_real_if(bool known, double value)
{
	return (known ? json_real(value) : NULL) ?: json_null();
}

static void set_number(json_t *object, const char *key, uint64_t value)
{
	json_object_set_new(object, key, json_integer_if(true, value));
}

json_t *count_to_json(const char *name, const struct count *count)
{
	bool bounded = count->counted && count->bounded;
	json_t *object = json_object();

	if (name)
		json_object_set_new(object, "name", text_json(name));
	json_object_set_new(object, "value", json_integer_if(count->counted, count->value));
	json_object_set_new(object, "raw", json_integer_if(count->counted, count->raw));
	json_object_set_new(object, "coverage", json_real(count_coverage(count)));
	json_object_set_new(object, "low", json_integer_if(bounded, count->low));
	json_object_set_new(object, "high", json_integer_if(bounded, count->high));
	set_number(object, "running_ns", count->running_ns);
	set_number(object, "enabled_ns", count->enabled_ns);
	return object;
}

json_t *metric_to_json(const struct metric *metric, const struct metric_value *value)
{
	bool bounded = value->available && value->bounded;

	return json_pack("{so so so so so so}",
			 "name", text_json(metric->name),
			 "expression", text_json(metric->expression),
			 "value", json_real_if(value->available, value->value),
			 "low", json_real_if(bounded, value->low),
			 "high", json_real_if(bounded, value->high),
			 "reason", text_json(value->available ? NULL : value->reason));
}

json_t *strings_to_json(char *const *strings, size_t nr)
{
	json_t *array = json_array();

	for (size_t i = 0; i < nr; i++)
		json_array_append_new(array, text_json(strings[i]));
	return array;
}

json_t *command_to_json(char *const *command)
{
	size_t nr_words = 0;

	while (command && command[nr_words])
		nr_words++;
	return strings_to_json(command, nr_words);
}

void document_print(json_t *document, int indent, FILE *out)
{
	json_dumpf(document, out, JSON_INDENT(indent) | JSON_NUMBERS);
	fputc('\n', out);
	json_decref(document);
}

static json_t *events_to_json(const struct result *result)
{
	json_t *array = json_array();

	for (size_t i = 0; i < result->nr_events; i++) {
		const struct event *event = &result->events[i];
		const struct count *count = &result->totals[i];
		json_t *object = count_to_json(event->name, count);

		json_object_update_new(object, json_pack("{so so so so sf so sb}",
			"spread", json_real_if(count->counted && result->nr_runs > 1, count->spread),
			"source", text_json(event->source),
			"levels", text_json(event->levels),
			"unit", text_json(event->unit),
			"scale", event->scale,
			"set", json_integer_if(event->set != NO_SET, event->set),
			"per_host", event->per_host));
		if (count->only_runs)
			set_number(object, "runs", count->only_runs);
		json_array_append_new(array, object);
	}
	return array;
}

static json_t *metrics_to_json(const struct result *result, const struct metrics *metrics,
			       const struct count *counts, uint64_t counting_ns)
{
	json_t *array = json_array();

	for (size_t i = 0; i < metrics->nr; i++) {
		const struct metric *metric = &metrics->metric[i];
		struct metric_value value = metric_evaluate(metric, result->events, counts,
							    result->nr_events, counting_ns);

		json_array_append_new(array, metric_to_json(metric, &value));
	}
	return array;
}

static json_t *brief_count_to_json(const struct count *count)
{
	bool bounded = count->counted && count->bounded;

	if (count_is_exact(count))
		return json_integer_if(true, count->value);
	return json_pack("[oooooo]", json_integer_if(count->counted, count->value),
			 json_integer_if(count->counted, count->raw),
			 json_integer_if(bounded, count->low), json_integer_if(bounded, count->high),
			 json_integer_if(true, count->running_ns),
			 json_integer_if(true, count->enabled_ns));
}

static json_t *counts_to_json(const struct result *result, const struct count *counts, bool brief)
{
	json_t *array = json_array();

	for (size_t i = 0; i < result->nr_events; i++)
		json_array_append_new(array, brief ? brief_count_to_json(&counts[i]) :
				      count_to_json(result->events[i].name, &counts[i]));
	return array;
}

static json_t *row_to_json(const struct result *result, enum row_kind kind, const struct row *row,
			   bool brief)
{
	json_t *object;

	if (kind == ROW_CPU) {
		object = json_pack("{si}", "cpu", row->cpu);
	} else if (kind == ROW_INTERVAL) {
		object = json_object();
		set_number(object, "start_ns", row->start_ns);
		set_number(object, "end_ns", row->end_ns);
		set_number(object, "counting_ns", row->counting_ns);
	} else {
		object = json_pack("{so si si}", "name", text_json(row->name),
				   "pid", row->pid, "tid", row->tid);
	}
	json_object_set_new(object, "events", counts_to_json(result, row->counts, brief));
	if (kind == ROW_REGION) {
		json_object_set_new(object, "exclusive",
				    counts_to_json(result, row->exclusive, brief));
		set_number(object, "calls", row->calls);
	}
	return object;
}

static json_t *rows_to_json(const struct result *result, const struct metrics *metrics,
			    enum row_kind kind, bool brief)
{
	json_t *array = json_array();

	for (size_t i = 0; i < result->rows[kind].nr; i++) {
		const struct row *row = &result->rows[kind].row[i];
		json_t *object = row_to_json(result, kind, row, brief);

		if (!brief && metrics->nr)
			json_object_set_new(object, "metrics",
					    metrics_to_json(result, metrics, row->counts,
							    row_counting_ns(result, kind, row)));
		json_array_append_new(array, object);
	}
	return array;
}

json_t *result_to_json(const struct result *result, const struct metrics *metrics, bool brief)
{
	json_t *document;

	document = must_have(json_pack("{ss si so so so so so so so si si}",
		"format", RESULT_FORMAT,
		"version", RESULT_VERSION,
		"command", command_to_json(result->command),
		"host", text_json(result->host),
		"cpu_model", text_json(result->cpu_model),
		"arch", text_json(result->arch),
		"kernel", text_json(result->kernel),
		"rank", json_integer_if(result->rank != NO_RANK, result->rank),
		"ranks", json_integer_if(result->nr_ranks > 0, result->nr_ranks),
		"exit_status", result->exit_status,
		"runs", (int)result->nr_runs));
	set_number(document, "started_ns", result->started_ns);
	set_number(document, "elapsed_ns", result->elapsed_ns);
	set_number(document, "counting_ns", result->counting_ns);
	set_number(document, "user_ns", result->user_ns);
	set_number(document, "system_ns", result->system_ns);
	json_object_set_new(document, "events", events_to_json(result));
	json_object_set_new(document, "metrics",
			    metrics_to_json(result, metrics, result->totals, result->counting_ns));
	for (int kind = 0; kind < NR_ROW_KINDS; kind++)
		if (result->rows[kind].nr)
			json_object_set_new(document, row_keys[kind],
					    rows_to_json(result, metrics, kind, brief));
	json_object_set_new(document, "warnings",
			    strings_to_json(result->warnings, result->nr_warnings));
	return document;
}
