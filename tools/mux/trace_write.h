/* SPDX-License-Identifier: MIT */
/* Writing a trace: the header, each event, each slice, then the end. */
#ifndef PFMON_MUX_TRACE_WRITE_H
#define PFMON_MUX_TRACE_WRITE_H

#include <stddef.h>
#include <stdio.h>

#include "trace_format.h"

struct trace_writer {
	FILE *file;
	uint64_t nr_slices;
	uint64_t traced_ns;
	int error;		/* of the first write that failed */
};

void trace_write_header(struct trace_writer *writer, FILE *file, uint32_t nr_events);
void trace_write_event(struct trace_writer *writer, uint32_t set, const char *name);
void trace_write_slice(struct trace_writer *writer, const struct trace_slice *slice,
		       const uint64_t *deltas, size_t nr_deltas);
/* Closes the file. Returns 0, or the errno of whichever write failed first. */
int trace_write_end(struct trace_writer *writer, uint64_t monitored_ns);

#endif
