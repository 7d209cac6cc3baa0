/* SPDX-License-Identifier: MIT */
/* Where results go: standard error, --outfile and --save. */
#ifndef PFMON_OUTPUT_H
#define PFMON_OUTPUT_H

#include "job.h"

/* Takes the place for --save, before anything that could fail in one rank alone. */
void output_claim(const struct job *job);
/* Before the command runs, so that a bad path costs no run. Exits on failure. */
void output_open(struct job *job);
/* Prints the interval just ended, and drops it unless it is needed later. */
void output_interval(struct job *job, const struct row *row);
/* False if a file could not be written; then the results went to standard error. */
bool output_result(struct job *job);

#endif
