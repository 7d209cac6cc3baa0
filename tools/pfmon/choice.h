/* SPDX-License-Identifier: MIT */
/* From -e, -c, -m and the defaults to one list of events. */
#ifndef PFMON_CHOICE_H
#define PFMON_CHOICE_H

#include "job.h"

/* Sets the job's metrics and its events. The user's own come first, in order. */
void choice_make(struct job *job);
/* Adds a monitor's events to @result. */
void choice_describe(struct result *result, const struct pfmon *monitor);

#endif
