// SPDX-License-Identifier: MIT
#include "trace_read.h"

#include <endian.h>
#include <errno.h>
#include <linux/perfmon.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util.h"

/* Replays add in doubles, which are exact up to here: 104 days. */
#define MOST_NS		(1ULL << 53)
/* No counter has yet moved this fast; the policies' arithmetic relies on some bound. */
#define MOST_PER_NS	4096

struct reader {
	struct trace *trace;
	const char *next, *end;
	void *ids;		/* a tree of struct thread_id */
	struct thread_id *recent;
};

/* Ids are reused, so one names its latest thread. */
struct thread_id {
	int32_t id;
	size_t thread;
};

static __attribute__((noreturn)) void damaged(const struct reader *reader, const char *fault)
{
	die("%s is damaged near byte %td: %s; record it again", reader->trace->path,
	    reader->next - reader->trace->bytes, fault);
}

static const char *take(struct reader *reader, size_t size)
{
	if (size > (size_t)(reader->end - reader->next))
		die("%s is cut short after %zu slices: pfmon was killed, its disk was full, or the copy is incomplete; record it again",
		    reader->trace->path, reader->trace->nr_slices);
	reader->next += size;
	return reader->next - size;
}

static void check_magic(const char *path, const char *bytes, size_t size)
{
	size_t magic = strlen(TRACE_MAGIC);

	if (!size)
		die("%s is empty; record a trace with pfmon --mux-trace=FILE", path);
	if (memcmp(bytes, TRACE_MAGIC, size < magic ? size : magic))
		die("%s is not a trace; record one with pfmon --mux-trace=FILE", path);
}

/* Looks at the first block before it reads on, in case this is /dev/zero. */
static size_t read_whole(struct trace *trace)
{
	FILE *file = strcmp(trace->path, "-") ? fopen(trace->path, "re") : stdin;
	size_t size = 0;

	if (!file)
		die("cannot read %s: %s", trace->path, strerror(errno));
	for (size_t room = 1 << 16; ; room *= 2) {
		trace->bytes = must_have(realloc(trace->bytes, room));
		size += fread(trace->bytes + size, 1, room - size, file);
		if (ferror(file))
			die("cannot read %s: %s", trace->path, strerror(errno));
		check_magic(trace->path, trace->bytes, size);
		if (size < room)
			break;
	}
	fclose(file);
	return size;
}

static void read_event(struct reader *reader, struct traced_event *event)
{
	struct trace *trace = reader->trace;
	struct trace_event stored;
	size_t length;

	memcpy(&stored, take(reader, sizeof(stored)), sizeof(stored));
	length = le32toh(stored.name_length);
	event->name = xstrndup(take(reader, length), length);
	event->set = le32toh(stored.set);
	if (event->set >= PFM_MAX_SETS || trace->widths[event->set] == PFM_MAX_PMDS)
		damaged(reader, "an event is in an impossible set");
	event->place = trace->widths[event->set]++;
	if (event->set >= trace->nr_sets)
		trace->nr_sets = event->set + 1;
}

static void read_header(struct reader *reader)
{
	struct trace *trace = reader->trace;
	struct trace_header header;

	memcpy(&header, take(reader, sizeof(header)), sizeof(header));
	if (le32toh(header.version) != TRACE_VERSION)
		die("%s is a trace of version %u, and this pfmon-mux reads version %d; use the pfmon-mux that came with the pfmon that wrote it",
		    trace->path, le32toh(header.version), TRACE_VERSION);
	trace->nr_events = le32toh(header.nr_events);
	if (!trace->nr_events || trace->nr_events > (size_t)PFM_MAX_SETS * PFM_MAX_PMDS)
		damaged(reader, "the number of events is impossible");
	trace->events = xcalloc(trace->nr_events, sizeof(*trace->events));
	trace->widths = xcalloc(PFM_MAX_SETS, sizeof(*trace->widths));
	for (size_t i = 0; i < trace->nr_events; i++)
		read_event(reader, &trace->events[i]);
}

static int compare_ids(const void *a, const void *b)
{
	const struct thread_id *left = a, *right = b;

	return (left->id > right->id) - (left->id < right->id);
}

static size_t thread_of(struct reader *reader, const struct trace_slice *slice)
{
	struct thread_id key = { .id = slice->thread };
	struct trace *trace = reader->trace;
	bool is_new = !slice->start_ns;

	if (!reader->recent || reader->recent->id != key.id) {
		struct thread_id **node = must_have(tsearch(&key, &reader->ids, compare_ids));

		if (*node == &key) {
			*node = xcalloc(1, sizeof(key));
			**node = key;
			is_new = true;
		}
		reader->recent = *node;
	}
	if (is_new) {
		reader->recent->thread = trace->nr_threads;
		array_push(trace->threads, trace->nr_threads)->born_ns = trace->traced_ns;
	}
	return reader->recent->thread;
}

static struct trace_slice decode_slice(const char *record)
{
	struct trace_slice slice;

	memcpy(&slice, record, sizeof(slice));
	return (struct trace_slice){ le32toh(slice.set), (int32_t)le32toh(slice.thread),
				     le64toh(slice.start_ns), le64toh(slice.length_ns) };
}

struct trace_slice trace_slice_at(const struct trace *trace, size_t slice)
{
	return decode_slice(trace->slices[slice].record);
}

uint64_t trace_delta_at(const struct trace *trace, size_t slice, uint32_t place)
{
	const char *deltas = trace->slices[slice].record + sizeof(struct trace_slice);
	uint64_t delta;

	memcpy(&delta, deltas + place * sizeof(delta), sizeof(delta));
	return le64toh(delta);
}

static void read_slice(struct reader *reader, const char *record)
{
	struct trace_slice slice = decode_slice(record);
	struct trace *trace = reader->trace;
	size_t thread;

	if (slice.set >= trace->nr_sets)
		damaged(reader, "a slice is of a set that does not exist");
	if (!slice.length_ns || slice.length_ns >= MOST_NS - trace->traced_ns)
		damaged(reader, "a slice has an impossible length");
	take(reader, trace->widths[slice.set] * sizeof(uint64_t));

	thread = thread_of(reader, &slice);
	trace->slices[trace->nr_slices] = (struct traced_slice){ record, thread };
	for (uint32_t i = 0; i < trace->widths[slice.set]; i++)
		if (trace_delta_at(trace, trace->nr_slices, i) / MOST_PER_NS > slice.length_ns)
			damaged(reader, "a slice has an impossible count");
	trace->nr_slices++;
	trace->threads[thread].nr_slices++;
	trace->traced_ns += slice.length_ns;
}

static void read_slices(struct reader *reader)
{
	struct trace *trace = reader->trace;
	struct trace_end end;

	_Static_assert(sizeof(end) == sizeof(struct trace_slice), "either may come next");
	trace->slices = xcalloc((reader->end - reader->next) / sizeof(end) + 1,
				sizeof(*trace->slices));
	for (;;) {
		const char *record = take(reader, sizeof(end));

		memcpy(&end, record, sizeof(end));
		if (end.mark == TRACE_END)
			break;
		read_slice(reader, record);
	}
	trace->monitored_ns = le64toh(end.monitored_ns);
	if (le64toh(end.nr_slices) != trace->nr_slices || trace->monitored_ns < trace->traced_ns ||
	    reader->next != reader->end)
		damaged(reader, "its end does not match its slices");
}

static void sort_by_thread(struct trace *trace)
{
	size_t taken = 0;

	for (size_t i = 0; i < trace->nr_threads; i++) {
		taken += trace->threads[i].nr_slices;
		trace->threads[i].first = taken;
	}
	trace->by_thread = xcalloc(trace->nr_slices + 1, sizeof(*trace->by_thread));
	for (size_t i = trace->nr_slices; i--; )
		trace->by_thread[--trace->threads[trace->slices[i].thread].first] = i;
}

void trace_read(struct trace *trace, const char *path)
{
	struct reader reader = { .trace = trace };
	size_t size;

	*trace = (struct trace){ .path = path };
	size = read_whole(trace);
	reader.next = trace->bytes;
	reader.end = trace->bytes + size;
	read_header(&reader);
	read_slices(&reader);
	tdestroy(reader.ids, free);
	sort_by_thread(trace);
}

void trace_free(struct trace *trace)
{
	for (size_t i = 0; i < trace->nr_events; i++)
		free(trace->events[i].name);
	free(trace->events);
	free(trace->widths);
	free(trace->threads);
	free(trace->slices);
	free(trace->by_thread);
	free(trace->bytes);
}
