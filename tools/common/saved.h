/* SPDX-License-Identifier: MIT */
/*
 * The directory of --save: RUN/LAUNCH/rank-N.json, a file for each rank of
 * each launch.
 */
#ifndef PFMON_COMMON_SAVED_H
#define PFMON_COMMON_SAVED_H

#include <jansson.h>

#include "result.h"

/*
 * Reserves a file in @run before the command starts, so that a bad directory
 * costs no run. Returns the path that the file will have, or NULL with errno.
 */
char *saved_claim(const char *run, const char *launch, int rank);
/* Gives a claim back, if no other rank has one beside it. */
void saved_abandon(const char *path);
/* Keeps the place of a rank that will have no results, so that no later launch takes it. */
void saved_mark_failed(const char *path);
/* Writes atomically. Returns 0 or an errno. */
int saved_write(const char *path, const json_t *document);

struct saved_file {
	char *path;
	int rank;		/* from its name, or NO_RANK */
	bool finished;		/* false: claimed, but never written */
	bool failed;		/* ... as pfmon gave up */
};

struct saved_launch {
	char *path;
	struct saved_file *files;	/* one for each rank, in order */
	size_t nr_files;
	size_t nr_older;		/* launches in the run passed over */
};

/*
 * @path is a run (its newest launch is taken), a launch or one file. Exits
 * if there are no results there.
 */
void saved_find(struct saved_launch *launch, const char *path);
/* On a terminal, shows that @done of many files have been read; after the last, erases that. */
void saved_show_progress(const struct saved_launch *launch, size_t done);
void saved_launch_free(struct saved_launch *launch);

#endif
