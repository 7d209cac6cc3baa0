// SPDX-License-Identifier: MIT
/* Finding source files, and printing them with their samples. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cells.h"
#include "display.h"

#define MAX_SOURCE_BYTES	(16 << 20)
#define CONTEXT_LINES		3
#define TAB_WIDTH		8

/* Under each directory of --source-path, ever shorter ends of the path are tried. */
static int open_source(const struct display *view, const char *file)
{
	for (size_t i = 0; i < view->nr_source_paths; i++) {
		for (const char *end = file; end; end = strchr(end + 1, '/')) {
			char *path = xasprintf("%s/%s", view->source_paths[i], end);
			int fd = open_regular(path);

			free(path);
			if (fd >= 0)
				return fd;
		}
	}
	return open_regular(file);
}

static void split_lines(struct source *source)
{
	char *rest = source->text + (strncmp(source->text, "\xef\xbb\xbf", 3) ? 0 : 3);

	while (*rest)
		*array_push(source->lines, source->nr_lines) = text_cut_line(&rest);
}

void source_read(struct source *source, const struct display *view, const struct scope *scope)
{
	int fd = *scope->file ? open_source(view, scope->file) : -1;
	struct stat status;

	*source = (struct source){};
	if (fd < 0)
		return;
	if (!fstat(fd, &status) && status.st_size <= MAX_SOURCE_BYTES) {
		source->text = xcalloc(status.st_size + 1, 1);
		if (read(fd, source->text, status.st_size) > 0)
			split_lines(source);
		source->changed = (uint64_t)status.st_mtim.tv_sec > scope->built_ns / NSEC_PER_SEC;
	}
	close(fd);
}

void source_free(struct source *source)
{
	free(source->text);
	free(source->lines);
}

static void text_cell(struct table *table, const char *line, enum style style)
{
	char *expanded = xcalloc(strlen(line) + 1, TAB_WIDTH), *to = expanded;

	for (; *line; line++) {
		*to++ = *line == '\t' ? ' ' : *line;
		while (*line == '\t' && (to - expanded) % TAB_WIDTH)
			*to++ = ' ';
	}
	table_cell(table, style, "%s", expanded);
	free(expanded);
}

struct listing {
	const struct display *view;
	struct tree lines;
	unsigned int columns;
	struct table *table;
	struct source source;
	unsigned int printed;	/* the last line that was */
};

/* @node is ROOT for a line without samples. */
static void add_line(struct listing *listing, unsigned int line, uint32_t node)
{
	size_t width = numbers_width(listing->view, listing->columns);

	if (listing->printed && line > listing->printed + 1) {
		cell_empty(listing->table);
		table_end_row(listing->table);
	}
	if (node != ROOT)
		numbers_cells(listing->table, listing->view, listing->columns, &listing->lines, node,
			      NULL);
	for (size_t i = 0; node == ROOT && i < width; i++)
		cell_empty(listing->table);
	table_cell(listing->table, STYLE_FAINT, "%u", line);
	text_cell(listing->table, line - 1 < listing->source.nr_lines ?
		  listing->source.lines[line - 1] : "", node == ROOT ? STYLE_FAINT : STYLE_PLAIN);
	listing->printed = line;
}

static void add_context(struct listing *listing, unsigned int first, unsigned int end)
{
	for (unsigned int line = first > listing->printed ? first : listing->printed + 1;
	     line < end && line <= listing->source.nr_lines; line++)
		add_line(listing, line, ROOT);
}

static const struct scope *scope_of(const struct listing *listing, uint32_t node)
{
	return &listing->view->analysis->scopes[listing->lines.nodes[node].scope];
}

static int by_line(const void *a, const void *b, void *listing)
{
	unsigned int left = scope_of(listing, *(const uint32_t *)a)->line;
	unsigned int right = scope_of(listing, *(const uint32_t *)b)->line;

	return (left > right) - (left < right);
}

static void print_file(struct listing *listing, const char *file, FILE *out)
{
	uint32_t *nodes = NULL;
	size_t nr = 0;

	for (uint32_t node = 1; node < listing->lines.nr_nodes; node++)
		if (scope_of(listing, node)->kind == LEVEL_LINE &&
		    scope_of(listing, node)->file == file)
			*array_push(nodes, nr) = node;
	if (!nodes)
		return;
	qsort_r(nodes, nr, sizeof(*nodes), by_line, listing);
	source_read(&listing->source, listing->view, scope_of(listing, *nodes));
	print_line(out, STYLE_STRONG, "%s%s", file,
		   !listing->source.text ? " (not found; give its directory with --source-path)" :
		   listing->source.changed ? " (newer than the program, so lines may have moved)" : "");
	listing->printed = 0;
	listing->table = numbers_table(listing->view, listing->columns, "rl");
	table_cell(listing->table, STYLE_FAINT, "line");
	table_end_row(listing->table);
	for (size_t i = 0; i < nr; i++) {
		unsigned int line = scope_of(listing, nodes[i])->line, after = line + CONTEXT_LINES + 1;
		unsigned int next = i + 1 < nr ? scope_of(listing, nodes[i + 1])->line : after;

		add_context(listing, line > CONTEXT_LINES ? line - CONTEXT_LINES : 1, line);
		add_line(listing, line, nodes[i]);
		add_context(listing, line + 1, next < after ? next : after);
	}
	table_print(listing->table, out);
	fputc('\n', out);
	source_free(&listing->source);
	free(nodes);
}

void print_source(const struct display *view, FILE *out)
{
	const struct analysis *analysis = view->analysis;
	struct listing listing = { .view = view, .columns = COLUMN_SAMPLES | COLUMN_VALUE |
		COLUMN_SELF | (analysis->profile->has_callers ? COLUMN_TOTAL : 0) };
	uint64_t without_lines = 0;
	struct tree files;

	print_totals(view, out);
	tree_build(&files, analysis, SHAPE_FLAT, LEVEL_FILE, view->event);
	tree_build(&listing.lines, analysis, SHAPE_FLAT, LEVEL_LINE, view->event);
	for (uint32_t node = files.nodes[ROOT].first_child; node != ROOT;
	     node = files.nodes[node].next_sibling) {
		const char *file = analysis->scopes[files.nodes[node].scope].file;
		uint64_t self = tree_self(&files, node)[view->event];

		if (!file)
			without_lines += self;
		else if (display_share(view, view->event, self) >= view->cutoff.min_share)
			print_file(&listing, file, out);
	}
	if (without_lines)
		print_line(out, STYLE_FAINT, "%.2f%% is in code without lines; compile with -g, %s",
			   display_share(view, view->event, without_lines),
			   "or install the libraries' debug packages");
	tree_free(&files);
	tree_free(&listing.lines);
	print_warnings(view, out);
}
