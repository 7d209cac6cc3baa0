// SPDX-License-Identifier: MIT
/* Folded stacks, CSV and JSON. They have every row, whatever a terminal would leave out. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "result_json.h"
#include "text.h"
#include "display.h"

#define REPORT_FORMAT	"pfmon-profile-report"
#define REPORT_VERSION	1

/* The format has no quoting, so its separators cannot be in a name. */
static char *folded_frame(const struct scope *scope)
{
	char *label = scope_label(scope), *frame = text_printable(label);

	for (char *at = frame; (at = strchr(at, ';'));)
		*at = ':';
	free(label);
	return frame;
}

void export_folded(const struct display *view, FILE *out)
{
	char **frames = xcalloc(view->analysis->nr_scopes, sizeof(*frames));
	const char **path = xcalloc((size_t)MAX_DEPTH * MAX_SCOPES, sizeof(*path));
	struct tree tree;
	int depth = -1;

	tree_build(&tree, view->analysis, SHAPE_TOP_DOWN, view->level, view->event);
	for (uint32_t node = ROOT; (node = tree_next(&tree, node, false, &depth)) != ROOT;) {
		uint64_t weight = tree_self(&tree, node)[view->event];
		uint32_t scope = tree.nodes[node].scope;

		frames[scope] = frames[scope] ?: folded_frame(&view->analysis->scopes[scope]);
		path[depth] = frames[scope];
		if (!weight)
			continue;
		for (int i = 0; i <= depth; i++) {
			fputs(path[i], out);
			fputc(i < depth ? ';' : ' ', out);
		}
		fprintf(out, "%" PRIu64 "\n", weight);
	}
	for (size_t i = 0; i < view->analysis->nr_scopes; i++)
		free(frames[i]);
	tree_free(&tree);
	free(frames);
	free(path);
}

/* In a bottom-up tree a row has only the cost that came through it. */
static const uint64_t *own_values(const struct display *view, const struct tree *tree, uint32_t node)
{
	return view->shape == SHAPE_BOTTOM_UP ? tree_total(tree, node) : tree_self(tree, node);
}

static void csv_field(FILE *out, const char *text)
{
	fputc(',', out);
	text_csv(out, text ?: "", ",");
}

static void csv_headings(FILE *out, const char *name)
{
	char *total = xasprintf("%s total", name);

	csv_field(out, name);
	csv_field(out, total);
	free(total);
}

static void csv_row(const struct display *view, const struct tree *tree, uint32_t node, FILE *out)
{
	const struct profile *profile = view->analysis->profile;
	const struct scope *scope = &view->analysis->scopes[tree->nodes[node].scope];
	const uint64_t *both[] = { own_values(view, tree, node), tree_total(tree, node) };
	char *label = scope_label(scope);

	text_csv(out, label, ",");
	free(label);
	csv_field(out, level_names[scope->kind]);
	csv_field(out, scope->name);
	csv_field(out, scope->file);
	text_csv_number(out, scope->line ? (double)scope->line : NAN);
	csv_field(out, scope->object);
	fprintf(out, scope->address ? ",%#" PRIx64 : ",%.0" PRIx64, scope->address);
	fprintf(out, ",%" PRIu64 ",%" PRIu64, both[0][tree->nr_events], both[1][tree->nr_events]);
	for (size_t i = 0; i < tree->nr_events; i++)
		for (size_t part = 0; part < ARRAY_SIZE(both); part++)
			text_csv_number(out, !profile->sampling[i].value ? NAN :
					(double)both[part][i] * profile->about.events[i].scale);
	for (size_t i = 0; i < view->metrics.nr; i++)
		for (size_t part = 0; part < ARRAY_SIZE(both); part++)
			text_csv_number(out, display_metric(view, i, both[part]));
	fprintf(out, ",%" PRIu32 ",%" PRIu32 "\n", node, tree->nodes[node].parent);
}

void export_csv(const struct display *view, FILE *out)
{
	const struct result *about = &view->analysis->profile->about;
	struct tree tree;
	int depth = 0;

	fputs("name,kind,function,file,line,object,address", out);
	csv_headings(out, "samples");
	for (size_t i = 0; i < about->nr_events; i++)
		csv_headings(out, about->events[i].name);
	for (size_t i = 0; i < view->metrics.nr; i++)
		csv_headings(out, view->metrics.metric[i].name);
	fputs(",id,parent\n", out);
	tree_build(&tree, view->analysis, view->shape, view->level, view->event);
	for (uint32_t node = ROOT; (node = tree_next(&tree, node, false, &depth)) != ROOT;)
		csv_row(view, &tree, node, out);
	tree_free(&tree);
}

static json_t *event_json(const struct profile *profile, size_t number)
{
	const struct event *event = &profile->about.events[number];
	const struct sampling *sampling = &profile->sampling[number];
	json_t *object = count_to_json(event->name, &profile->about.totals[number]);

	json_object_update_new(object, json_pack("{s:o, s:o, s:f, s:o, s:o, s:o, s:o, s:b, s:o}",
						 "source", text_json(event->source),
						 "unit", text_json(event->unit), "scale", event->scale,
						 "period", json_integer_if(sampling->period,
									   sampling->period),
						 "samples", json_integer_if(true, sampling->taken),
						 "lost", json_integer_if(true, sampling->lost),
						 "throttled", json_integer_if(true, sampling->throttled),
						 "throttled_exact", !sampling->inexact,
						 "attributed", json_integer_if(true, sampling->value)));
	return object;
}

json_t *summary_json(const struct display *view)
{
	const struct profile *profile = view->analysis->profile;
	const struct result *about = &profile->about;
	json_t *events = json_array(), *metrics = json_array(), *summary;
	char *command = text_command(about->command);

	for (size_t i = 0; i < about->nr_events; i++)
		json_array_append_new(events, event_json(profile, i));
	for (size_t i = 0; i < view->metrics.nr; i++) {
		struct metric_value whole = display_whole_metric(view, i);

		json_array_append_new(metrics, metric_to_json(&view->metrics.metric[i], &whole));
	}
	summary = json_pack("{s:s, s:i, s:o, s:o, s:o, s:o, s:b, s:o, s:o, s:o}",
			    "format", REPORT_FORMAT, "version", REPORT_VERSION,
			    "command", text_json(command), "host", text_json(about->host),
			    "cpu", text_json(about->cpu_model),
			    "elapsed_ns", json_integer_if(true, about->elapsed_ns),
			    "callers", profile->has_callers, "events", events, "metrics", metrics,
			    "warnings", strings_to_json(about->warnings, about->nr_warnings));
	free(command);
	return must_have(summary);
}

static json_t *values_json(const struct display *view, const uint64_t *values)
{
	const struct profile *profile = view->analysis->profile;
	json_t *events = json_array(), *metrics = json_array();
	size_t nr_events = profile->about.nr_events;

	for (size_t i = 0; i < nr_events; i++)
		json_array_append_new(events, json_integer_if(profile->sampling[i].value, values[i]));
	for (size_t i = 0; i < view->metrics.nr; i++)
		json_array_append_new(metrics, json_real_if(true, display_metric(view, i, values)));
	return json_pack("{s:o, s:o, s:o}", "samples", json_integer_if(true, values[nr_events]),
			 "events", events, "metrics", metrics);
}

static json_t *row_json(const struct display *view, const struct tree *tree, uint32_t node)
{
	const struct scope *scope = &view->analysis->scopes[tree->nodes[node].scope];
	char *label = scope_label(scope);
	json_t *row = json_pack("{s:I, s:I, s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o}",
				"id", (json_int_t)node, "parent", (json_int_t)tree->nodes[node].parent,
				"name", text_json(label), "kind", level_names[scope->kind],
				"function", text_json(scope->name), "file", text_json(scope->file),
				"line", json_integer_if(scope->line, scope->line),
				"object", text_json(scope->object),
				"address", json_integer_if(scope->address, scope->address),
				"self", values_json(view, own_values(view, tree, node)),
				"total", values_json(view, tree_total(tree, node)));

	free(label);
	return must_have(row);
}

void export_json(const struct display *view, FILE *out)
{
	json_t *document = summary_json(view), *rows = json_array();
	struct tree tree;
	int depth = 0;

	tree_build(&tree, view->analysis, view->shape, view->level, view->event);
	for (uint32_t node = ROOT; (node = tree_next(&tree, node, false, &depth)) != ROOT;)
		json_array_append_new(rows, row_json(view, &tree, node));
	json_object_set_new(document, "rows", rows);
	document_print(document, 1, out);
	tree_free(&tree);
}
