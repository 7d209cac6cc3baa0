/* SPDX-License-Identifier: MIT */
/* --mux-trace: each slice, to a file for pfmon-mux. */
#ifndef PFMON_TRACE_H
#define PFMON_TRACE_H

#include <pfmon.h>

#include "result.h"

/* After pfmon_attach(). Exits if the file cannot be made. */
void trace_open(const char *path, struct pfmon *mon);
/* Ignores all but slices. */
void trace_record(const struct pfmon_record *record);
/* After the last record, and before pfmon_close(). On failure, warns and returns -1. */
int trace_close(struct result *result);

#endif
