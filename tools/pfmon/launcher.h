/* SPDX-License-Identifier: MIT */
/* This process's place in a parallel job, as its launcher tells it. */
#ifndef PFMON_LAUNCHER_H
#define PFMON_LAUNCHER_H

#include <stdbool.h>

struct place {
	int rank;		/* NO_RANK outside a launcher */
	int nr_ranks;		/* 0 if the launcher does not say */
	int local_rank;		/* on this host; NO_RANK if it does not say */
	const struct launcher *launcher;
};

/* @environment ends with NULL, as environ does. */
struct place launcher_place(char *const *environment);
/* A heap string, fit for a file's name, that all ranks of this launch agree on. */
char *launcher_launch_name(const struct place *place);
/* Whether other ranks may be writing what this one writes. */
bool launcher_has_company(const struct place *place);
/* A heap copy of @path, with ".RANK" added if ranks would overwrite each other. */
char *launcher_own_file(const struct place *place, const char *path);
/* Whether @program starts the ranks of a job. */
bool launcher_is_program(const char *program);

#endif
