/* SPDX-License-Identifier: MIT */
/* The ways of showing a profile. */
#ifndef PFMON_PROFILE_DISPLAY_H
#define PFMON_PROFILE_DISPLAY_H

#include <jansson.h>

#include "metric.h"
#include "plugin.h"
#include "table.h"
#include "tree.h"

struct display {
	const struct analysis *analysis;
	enum shape shape;
	enum level level;
	size_t event;			/* sorts, and weighs folded stacks */
	struct cutoff cutoff;
	char **source_paths;		/* directories to look for sources in */
	size_t nr_source_paths;

	struct metrics metrics;
	int (*operands)[METRIC_MAX_OPERANDS];	/* the event of each, or -1 */
};

/* The metrics that were measured with, and those that the arguments of -m name or define. */
void display_define_metrics(struct display *view, char *const *arguments, size_t nr);
void display_free(struct display *view);
/* Of a node whose events are @values. Not finite where it has none. */
double display_metric(const struct display *view, size_t metric, const uint64_t *values);
/* Of the whole profile. */
struct metric_value display_whole_metric(const struct display *view, size_t metric);
/* In percent of the profile. */
double display_share(const struct display *view, size_t event, uint64_t value);
/* Adds warnings for samples that are missing. Call it once. */
void display_note_gaps(const struct display *view);

/* terminal.c: the line of totals, then the flat profile or the tree. */
void print_profile(const struct display *view, FILE *out);
void print_sample_count(const struct display *view, FILE *out);
void print_totals(const struct display *view, FILE *out);
void print_warnings(const struct display *view, FILE *out);

/* The numbers that begin each row of a table. */
#define COLUMN_SAMPLES		0x01
#define COLUMN_VALUE		0x02
#define COLUMN_SELF		0x04
#define COLUMN_CUMULATIVE	0x08
#define COLUMN_TOTAL		0x10
#define COLUMNS_OF_TOTAL	0x20	/* samples, values and metrics are the totals' */

/* Starts a table of those @columns and then others, whose headings the caller adds. */
struct table *numbers_table(const struct display *view, unsigned int columns, const char *others);
/* @sums has an element for each event if the cumulative share is wanted. */
void numbers_cells(struct table *table, const struct display *view, unsigned int columns,
		   const struct tree *tree, uint32_t node, uint64_t *sums);
size_t numbers_width(const struct display *view, unsigned int columns);

/* source.c */
struct source {
	char *text;		/* NULL if the file was not found */
	char **lines;		/* in the text, without their ends */
	size_t nr_lines;
	bool changed;		/* since the binary was built */
};

void source_read(struct source *source, const struct display *view, const struct scope *scope);
void source_free(struct source *source);
void print_source(const struct display *view, FILE *out);

/* export.c */
void export_folded(const struct display *view, FILE *out);
void export_csv(const struct display *view, FILE *out);
void export_json(const struct display *view, FILE *out);
/* The command, events, metrics and warnings. */
json_t *summary_json(const struct display *view);

/* perfdata.c; the tallies must be by thread. */
void export_perf(const struct profile *profile, FILE *out);

/* html.c, and its parts from page.S */
extern const char page_html[], page_style[], page_script[];

void export_html(const struct display *view, FILE *out);

#endif
