/* SPDX-License-Identifier: MIT */
/* A file of text that the user has named for results. */
#ifndef PFMON_OUTFILE_H
#define PFMON_OUTFILE_H

#include <stdio.h>

#include "job.h"

struct outfile {
	char *path;		/* this rank's */
	FILE *stream;		/* NULL unless it is open */
	int failure;		/* the first errno of a write */
};

/* Before the command runs, so that a bad path costs no run. Exits on failure. */
void outfile_open(struct outfile *file, const struct job *job, const char *path);

/* Once there is something to put in place of the old contents. */
void outfile_begin(struct outfile *file, const struct job *job);

/* Both return 0, or an errno if anything so far could not be written. */
int outfile_flush(struct outfile *file);
int outfile_close(struct outfile *file, const struct job *job);

/* If the file of @fd was removed, moved or replaced, copies it to @path. Returns 0 or an errno. */
int outfile_put_back(int fd, const char *path, bool append);

#endif
