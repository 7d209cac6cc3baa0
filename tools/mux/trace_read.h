/* SPDX-License-Identifier: MIT */
/* A trace in memory, checked and sorted into threads. */
#ifndef PFMON_MUX_TRACE_READ_H
#define PFMON_MUX_TRACE_READ_H

#include <stddef.h>

#include "trace_format.h"

struct traced_event {
	char *name;
	uint32_t set;
	uint32_t place;		/* among its set's deltas */
};

struct traced_thread {
	uint64_t born_ns;	/* all threads' time before its first slice */
	size_t first;		/* its slices, in trace.by_thread */
	size_t nr_slices;
};

struct traced_slice {
	const char *record;
	size_t thread;
};

struct trace {
	const char *path;
	char *bytes;
	struct traced_event *events;
	size_t nr_events;
	uint32_t *widths;	/* events in each set */
	uint32_t nr_sets;
	struct traced_thread *threads;
	size_t nr_threads;
	struct traced_slice *slices;	/* in the file's order */
	size_t *by_thread;		/* indices of those */
	size_t nr_slices;
	uint64_t traced_ns;
	uint64_t monitored_ns;
};

/* "-" is standard input. Exits, with the cause, if this is no whole trace. */
void trace_read(struct trace *trace, const char *path);
void trace_free(struct trace *trace);

struct trace_slice trace_slice_at(const struct trace *trace, size_t slice);
uint64_t trace_delta_at(const struct trace *trace, size_t slice, uint32_t place);

#endif
