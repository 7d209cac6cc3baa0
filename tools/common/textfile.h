/* SPDX-License-Identifier: MIT */
/* The small files that users write: event lists and metric groups. */
#ifndef PFMON_COMMON_TEXTFILE_H
#define PFMON_COMMON_TEXTFILE_H

#include <stdbool.h>

#define TEXTFILE_MAX_BYTES (1 << 20)

struct textfile {
	char *text;		/* on the heap; UTF-8, without a byte order mark */
	bool converted;		/* from UTF-16 */
	char *next;
	unsigned int line;	/* the number of the last one returned */
};

/* Exits if the file cannot be read, is too large, or is not text. */
void textfile_read(struct textfile *file, const char *path);
/*
 * The next line with more than blanks and a # comment in it, trimmed, or NULL.
 * It is cut out of the text, in place.
 */
char *textfile_line(struct textfile *file);

#endif
