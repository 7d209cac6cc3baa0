/* SPDX-License-Identifier: MIT */
/* Aligned tables, in colour only on a terminal and unless NO_COLOR is set. */
#ifndef PFMON_COMMON_TABLE_H
#define PFMON_COMMON_TABLE_H

#include <stdio.h>

#include "util.h"

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_WARNING,
};

struct table;

/* @alignment has an 'l' or an 'r' for each column. */
struct table *table_new(const char *alignment);
/* A row of headings, one argument for each column. */
void table_heading(struct table *table, ...);
/* Adds the next cell; rows wrap by themselves. Any text is safe to pass. */
__printf(3, 4)
void table_cell(struct table *table, enum style style, const char *format, ...);
/* Leaves the rest of the current row empty. */
void table_end_row(struct table *table);
/* Prints and frees. A column with nothing under its heading is left out. */
void table_print(struct table *table, FILE *out);

/* One line outside a table. Any text is safe to pass. */
__printf(3, 4)
void print_line(FILE *out, enum style style, const char *format, ...);

#endif
