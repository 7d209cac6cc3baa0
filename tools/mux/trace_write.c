// SPDX-License-Identifier: MIT
#include "trace_write.h"

#include <endian.h>
#include <errno.h>
#include <string.h>

/* Nothing follows a failed write, so that the file reads as cut, not as whole. */
static void put(struct trace_writer *writer, const void *data, size_t size)
{
	if (!writer->error && fwrite_unlocked(data, 1, size, writer->file) != size)
		writer->error = errno;
}

void trace_write_header(struct trace_writer *writer, FILE *file, uint32_t nr_events)
{
	struct trace_header header = {
		.version = htole32(TRACE_VERSION),
		.nr_events = htole32(nr_events),
	};

	memcpy(header.magic, TRACE_MAGIC, sizeof(header.magic));
	*writer = (struct trace_writer){ .file = file };
	put(writer, &header, sizeof(header));
}

void trace_write_event(struct trace_writer *writer, uint32_t set, const char *name)
{
	struct trace_event event = { htole32(set), htole32(strlen(name)) };

	put(writer, &event, sizeof(event));
	put(writer, name, strlen(name));
}

void trace_write_slice(struct trace_writer *writer, const struct trace_slice *slice,
		       const uint64_t *deltas, size_t nr_deltas)
{
	struct trace_slice stored = {
		.set = htole32(slice->set),
		.thread = (int32_t)htole32(slice->thread),
		.start_ns = htole64(slice->start_ns),
		.length_ns = htole64(slice->length_ns),
	};

	put(writer, &stored, sizeof(stored));
	for (size_t i = 0; i < nr_deltas; i++) {
		uint64_t delta = htole64(deltas[i]);

		put(writer, &delta, sizeof(delta));
	}
	writer->nr_slices++;
	writer->traced_ns += slice->length_ns;
}

int trace_write_end(struct trace_writer *writer, uint64_t monitored_ns)
{
	struct trace_end end = {
		.mark = TRACE_END,
		.nr_slices = htole64(writer->nr_slices),
		.monitored_ns = htole64(monitored_ns),
	};

	put(writer, &end, sizeof(end));
	if (fclose(writer->file) && !writer->error)
		writer->error = errno;
	return writer->error;
}
