/* SPDX-License-Identifier: MIT */
/*
 * Numbers for people, and users' text that must stay text. The commands never
 * call setlocale(), so all of their output is the same in every locale.
 */
#ifndef PFMON_COMMON_TEXT_H
#define PFMON_COMMON_TEXT_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* Returned by value, so that grouped(n).text can be a printf argument. */
struct number_text {
	char text[48];
};

/* 1234567 as "1,234,567". */
struct number_text grouped(uint64_t value);
/* Grouped, with at least four significant digits: "0.8312", "12,345". */
struct number_text readable(double value);
/* For programs: no grouping, no exponent, no needless zeros. */
struct number_text plain(double value);

/* A heap copy in valid UTF-8, with control characters written as \xNN. */
char *text_printable(const char *text);
/* How many terminal columns printable text takes. */
size_t text_width(const char *text);
/* Strips blanks and line ends from both ends, in place. */
char *text_trim(char *text);
/* Cuts off the line at *@rest, in place, and moves on past its LF, CR LF or CR. */
char *text_cut_line(char **rest);
/* A JSON string of any bytes (those not UTF-8 as \xNN), or null for NULL. */
json_t *text_json(const char *text);
/* One CSV field, quoted if need be, that passes for neither a formula nor a comment. */
void text_csv(FILE *out, const char *text, const char *separator);
/* A comma, and the number unless it is not finite. */
void text_csv_number(FILE *out, double value);
/* A heap string that a shell would take for @path, and a command for no option. */
char *text_path_word(const char *path);

/* A heap string that a shell would split into the NULL-ended @argv again. */
char *text_command(char *const *argv);

#endif
