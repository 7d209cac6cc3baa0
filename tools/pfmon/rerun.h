/* SPDX-License-Identifier: MIT */
#ifndef PFMON_RERUN_H
#define PFMON_RERUN_H

#include "job.h"

/* Runs the command for --exact and --repeat, and leaves the means in the result. */
void rerun_all(struct job *job, int signals);

#endif
