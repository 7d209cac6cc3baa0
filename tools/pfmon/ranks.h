/* SPDX-License-Identifier: MIT */
/* Around a whole job: tells which of the followed processes belong to which rank. */
#ifndef PFMON_RANKS_H
#define PFMON_RANKS_H

#include "job.h"

/* Asks for the records that are needed, if the command is a launcher; refuses srun. */
void ranks_prepare(struct job *job);
void ranks_record(const struct pfmon_record *record);
/* Warns if the ranks may have run where they could not be followed. */
void ranks_explain(struct job *job);

/*
 * Calls @visit with a result for each rank, which borrows from @whole. Stops
 * at, and returns, its first result that is not 0.
 */
int ranks_each(const struct result *whole, int (*visit)(const struct result *rank, void *data),
	       void *data);
/* Whether there were ranks, and all of @whole's counts can be shared out among them. */
bool ranks_found(struct result *whole);

#endif
