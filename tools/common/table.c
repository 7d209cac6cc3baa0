// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "table.h"
#include "text.h"

#define COLUMN_GAP 2

struct cell {
	char *text;
	size_t width;
	enum style style;
};

struct column {
	size_t width;
	bool right;
	bool used;
};

struct table {
	struct column *columns;
	size_t nr_columns;
	struct cell *cells;
	size_t nr_cells;
};

static bool wants_colour(FILE *out)
{
	const char *refusal = getenv("NO_COLOR"), *term = getenv("TERM");

	if ((refusal && *refusal) || (term && !strcmp(term, "dumb")))
		return false;
	return isatty(fileno(out));
}

static void put_styled(FILE *out, const char *text, enum style style)
{
	static const char *const codes[] = {
		[STYLE_STRONG] = "1",
		[STYLE_FAINT] = "2",
		[STYLE_WARNING] = "33",
	};

	if (style == STYLE_PLAIN)
		fputs(text, out);
	else
		fprintf(out, "\033[%sm%s\033[0m", codes[style], text);
}

static __printf(1, 0) char *format_printable(const char *format, va_list args)
{
	char *raw = xvasprintf(format, args), *text = text_printable(raw);

	free(raw);
	return text;
}

void print_line(FILE *out, enum style style, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = format_printable(format, args);
	va_end(args);
	put_styled(out, text, style != STYLE_PLAIN && wants_colour(out) ? style : STYLE_PLAIN);
	fputc('\n', out);
	free(text);
}

struct table *table_new(const char *alignment)
{
	struct table *table = xcalloc(1, sizeof(*table));

	for (; *alignment; alignment++)
		array_push(table->columns, table->nr_columns)->right = *alignment == 'r';
	return table;
}

static struct column *add_cell(struct table *table, enum style style, char *text)
{
	struct column *column = &table->columns[table->nr_cells % table->nr_columns];
	struct cell *cell = array_push(table->cells, table->nr_cells);

	cell->text = text;
	cell->width = text ? text_width(text) : 0;
	cell->style = style;
	if (cell->width > column->width)
		column->width = cell->width;
	return column;
}

void table_heading(struct table *table, ...)
{
	va_list args;

	va_start(args, table);
	for (size_t i = 0; i < table->nr_columns; i++)
		add_cell(table, STYLE_FAINT, text_printable(va_arg(args, const char *)));
	va_end(args);
}

void table_cell(struct table *table, enum style style, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (!strcmp(format, "%s")) {
		/* Most cells are such, and empty; formatting them was half of printing a row. */
		const char *given = va_arg(args, const char *);

		text = given && *given ? text_printable(given) : NULL;
	} else {
		text = format_printable(format, args);
	}
	va_end(args);
	add_cell(table, style, text)->used |= text && *text;
}

void table_end_row(struct table *table)
{
	while (table->nr_cells % table->nr_columns)
		add_cell(table, STYLE_PLAIN, NULL);
}

/* Blanks are held back until text follows them, so that no line ends in one. */
static void print_row(const struct table *table, const struct cell *cell,
		      FILE *out, bool colour)
{
	size_t blanks = 0;

	for (size_t i = 0; i < table->nr_columns; i++, cell++) {
		const struct column *column = &table->columns[i];
		size_t slack = column->width - cell->width;

		if (!column->used)
			continue;
		blanks += COLUMN_GAP + (column->right ? slack : 0);
		if (cell->width) {
			fprintf(out, "%*s", (int)blanks, "");
			put_styled(out, cell->text, colour ? cell->style : STYLE_PLAIN);
			blanks = 0;
		}
		blanks += column->right ? 0 : slack;
	}
	fputc('\n', out);
}

void table_print(struct table *table, FILE *out)
{
	bool colour = wants_colour(out);

	table_end_row(table);
	for (size_t i = 0; i < table->nr_cells; i += table->nr_columns)
		print_row(table, &table->cells[i], out, colour);
	for (size_t i = 0; i < table->nr_cells; i++)
		free(table->cells[i].text);
	free(table->cells);
	free(table->columns);
	free(table);
}
