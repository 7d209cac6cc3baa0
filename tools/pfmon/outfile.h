/* SPDX-License-Identifier: MIT */
/* A file of text that the user has named for results. */
#ifndef PFMON_OUTFILE_H
#define PFMON_OUTFILE_H

#include <stdio.h>

#include "job.h"

struct outfile {
	char *path;		/* this rank's */
	FILE *stream;		/* NULL unless it is open */
};

/* Before the command runs, so that a bad path costs no run. Exits on failure. */
void outfile_open(struct outfile *file, const struct job *job, const char *path);

/* Once there is something to put in place of the old contents. */
void outfile_begin(const struct outfile *file, const struct job *job);

/* Returns 0, or an errno if anything could not be written. */
int outfile_close(struct outfile *file);

#endif
