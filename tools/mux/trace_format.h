/* SPDX-License-Identifier: MIT */
/*
 * The file of pfmon --mux-trace. All numbers are little-endian, and nothing is
 * padded. A header is followed by its events, then by slices in the order that
 * they ended, then by the end.
 */
#ifndef PFMON_MUX_TRACE_FORMAT_H
#define PFMON_MUX_TRACE_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#define TRACE_MAGIC	"PFMSLICE"
#define TRACE_VERSION	1
#define TRACE_END	UINT32_MAX	/* where a slice has its set */

struct trace_header {
	char magic[8];
	uint32_t version;
	uint32_t nr_events;
};

/* Followed by the name, with no terminator. Sets are numbered from 0. */
struct trace_event {
	uint32_t set;
	uint32_t name_length;
};

/* Followed by a uint64_t for each of the set's events, in the header's order. */
struct trace_slice {
	uint32_t set;
	int32_t thread;		/* a thread id, or -1 - CPU */
	uint64_t start_ns;	/* in its monitored time; 0 begins a new thread */
	uint64_t length_ns;
};

struct trace_end {
	uint32_t mark;		/* TRACE_END */
	uint32_t reserved;
	uint64_t nr_slices;
	uint64_t monitored_ns;	/* more than the slices' lengths if some were lost */
};

/* The unfinished slices of threads that live on are missing too, and do no harm. */
static inline bool trace_lacks_time(uint64_t traced_ns, uint64_t monitored_ns)
{
	return traced_ns < monitored_ns - monitored_ns / 50;
}

#endif
