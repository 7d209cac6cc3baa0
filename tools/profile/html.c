// SPDX-License-Identifier: MIT
/* The page: page/page.html with its style, its scripts and the profile's data filled in. */
#include <stdlib.h>
#include <string.h>

#include "result_json.h"
#include "text.h"
#include "display.h"

/* Callers with less of every event are left out of the bottom-up tree, which would be huge. */
#define MIN_CALLER_SHARE	0.05
/* The hottest files are put in until their text is this long. */
#define MAX_SOURCES_BYTES	(24 << 20)

struct page {
	const struct display *view;
	json_t *texts;		/* each string once; other parts give its place here, or -1 */
	struct map text_numbers;
};

static json_int_t text_number(struct page *page, const char *interned)
{
	uint32_t *number = interned ? map_value(&page->text_numbers, (uintptr_t)interned, 0) : NULL;

	if (number && !*number) {
		json_array_append_new(page->texts, text_json(interned));
		*number = json_array_size(page->texts);
	}
	return number ? (json_int_t)*number - 1 : -1;
}

static json_t *scopes_json(struct page *page)
{
	const struct analysis *analysis = page->view->analysis;
	json_t *scopes = json_array();

	for (size_t i = 0; i < analysis->nr_scopes; i++) {
		const struct scope *scope = &analysis->scopes[i];
		json_int_t row[] = { scope->kind, text_number(page, intern_heap(scope_label(scope))),
				     text_number(page, scope->name), text_number(page, scope->file),
				     scope->line, text_number(page, scope->object) };

		for (size_t j = 0; j < ARRAY_SIZE(row); j++)
			json_array_append_new(scopes, json_integer(row[j]));
	}
	return scopes;
}

static void add_values(json_t *array, const struct display *view, const uint64_t *values)
{
	for (size_t i = 0; i <= view->analysis->profile->about.nr_events; i++)
		json_array_append_new(array, json_integer_if(true, values[i]));
	for (size_t i = 0; i < view->metrics.nr; i++)
		json_array_append_new(array, json_real_if(true, display_metric(view, i, values)));
}

static bool is_slight(const struct display *view, const uint64_t *values)
{
	for (size_t i = 0; i < view->analysis->profile->about.nr_events; i++)
		if (display_share(view, i, values[i]) >= MIN_CALLER_SHARE)
			return false;
	return true;
}

/* For each node, depth first: its depth, its scope, and its own and its total values. */
static json_t *tree_json(const struct display *view, enum shape shape, enum level level)
{
	json_t *nodes = json_array();
	bool skip = false;
	struct tree tree;
	int depth = 0;

	tree_build(&tree, view->analysis, shape, level, view->event);
	for (uint32_t node = ROOT; (node = tree_next(&tree, node, skip, &depth)) != ROOT;) {
		skip = shape == SHAPE_BOTTOM_UP && depth > 1 && is_slight(view, tree_total(&tree, node));
		if (skip)
			continue;
		json_array_append_new(nodes, json_integer(depth));
		json_array_append_new(nodes, json_integer(tree.nodes[node].scope));
		add_values(nodes, view, tree_self(&tree, node));
		add_values(nodes, view, tree_total(&tree, node));
	}
	tree_free(&tree);
	return nodes;
}

static json_t *trees_json(const struct display *view)
{
	json_t *trees = json_pack("{s:o, s:o}",
				  "top-down", tree_json(view, SHAPE_TOP_DOWN, LEVEL_LINE),
				  "bottom-up", tree_json(view, SHAPE_BOTTOM_UP, LEVEL_INLINE));

	for (enum level level = 0; level < NR_LEVELS; level++)
		json_object_set_new(trees, level_names[level], tree_json(view, SHAPE_FLAT, level));
	return trees;
}

static json_t *sources_json(struct page *page)
{
	const struct analysis *analysis = page->view->analysis;
	json_t *sources = json_array();
	size_t size = 0;
	struct tree lines;
	struct map seen = {};

	tree_build(&lines, analysis, SHAPE_FLAT, LEVEL_LINE, page->view->event);
	for (uint32_t node = lines.nodes[ROOT].first_child; node != ROOT && size < MAX_SOURCES_BYTES;
	     node = lines.nodes[node].next_sibling) {
		const struct scope *scope = &analysis->scopes[lines.nodes[node].scope];
		struct source source;

		if (!scope->file || (*map_value(&seen, (uintptr_t)scope->file, 0))++)
			continue;
		source_read(&source, page->view, scope);
		for (size_t i = 0; i < source.nr_lines; i++)
			size += strlen(source.lines[i]) + 3;
		if (source.text)
			json_array_append_new(sources, json_pack("{s:I, s:b, s:o}",
								 "file", text_number(page, scope->file),
								 "changed", source.changed, "lines",
								 strings_to_json(source.lines,
										 source.nr_lines)));
		source_free(&source);
	}
	map_free(&seen);
	tree_free(&lines);
	return sources;
}

static json_t *threads_json(struct page *page)
{
	const struct profile *profile = page->view->analysis->profile;
	json_t *threads = json_array();

	for (size_t i = 0; i < profile->nr_threads; i++) {
		const struct thread *thread = &profile->threads[i];
		json_t *row = json_pack("[i, I, i, I]", thread->rank, text_number(page, thread->host),
					thread->tid, text_number(page, thread->name));

		for (size_t j = 0; j < profile->about.nr_events; j++)
			json_array_append_new(row, json_integer_if(true, j < thread->nr_values ?
									 thread->values[j] : 0));
		json_array_append_new(threads, row);
	}
	return threads;
}

/* With no "<" in it, nothing in the data can end its element or open a comment. */
static int put_escaped(const char *text, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++)
		if (text[i] == '<')
			fputs_unlocked("\\u003c", out);
		else
			fputc_unlocked(text[i], out);
	return 0;
}

static void put_data(const struct display *view, FILE *out)
{
	struct page page = { view, json_array() };
	json_t *data = summary_json(view);

	json_object_set_new(data, "event", json_integer((json_int_t)view->event));
	json_object_set_new(data, "scopes", scopes_json(&page));
	json_object_set_new(data, "trees", trees_json(view));
	json_object_set_new(data, "sources", sources_json(&page));
	json_object_set_new(data, "threads", threads_json(&page));
	json_object_set_new(data, "texts", page.texts);
	json_dump_callback(data, put_escaped, out, JSON_COMPACT | JSON_REAL_PRECISION(7));
	json_decref(data);
	map_free(&page.text_numbers);
}

/* Copies the template from @at up to @mark, and returns what follows that. */
static const char *copy_until(const char *at, const char *mark, FILE *out)
{
	const char *found = strstr(at, mark);

	fwrite(at, found - at, 1, out);
	return found + strlen(mark);
}

void export_html(const struct display *view, FILE *out)
{
	const char *at = copy_until(page_html, "/* style */", out);

	fputs(page_style, out);
	at = copy_until(at, "/* data */", out);
	put_data(view, out);
	at = copy_until(at, "/* script */", out);
	fputs(page_script, out);
	fputs(at, out);
}
