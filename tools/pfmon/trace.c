// SPDX-License-Identifier: MIT
#include "trace.h"

#include <errno.h>
#include <linux/perfmon.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../mux/trace_write.h"
#include "outfile.h"

static struct {
	const char *path;
	struct pfmon *mon;
	struct trace_writer writer;
	size_t first_event;	/* of those that the module counts */
	uint32_t *places;	/* each event's among those of its set */
} trace;

static bool traced(const struct pfmon_event *event)
{
	return event->source == PFMON_SOURCE_MODULE;
}

void trace_open(const char *path, struct pfmon *mon)
{
	size_t nr_events = pfmon_event_count(mon);
	uint32_t *widths = xcalloc(nr_events, sizeof(*widths));
	uint32_t nr_traced = 0;
	FILE *file;

	for (size_t i = 0; i < nr_events; i++)
		if (traced(pfmon_event(mon, i)) && !nr_traced++)
			trace.first_event = i;
	if (!nr_traced)
		die("--mux-trace: the module counts none of these events; name a core event");
	file = fopen(path, "we");
	if (!file)
		die("--mux-trace: cannot write %s: %s", path, strerror(errno));

	trace.path = path;
	trace.mon = mon;
	trace.places = xcalloc(nr_events, sizeof(*trace.places));
	trace_write_header(&trace.writer, file, nr_traced);
	for (size_t i = 0; i < nr_events; i++) {
		const struct pfmon_event *event = pfmon_event(mon, i);
		uint32_t set = event->set == PFMON_NO_SET ? 0 : event->set;

		if (!traced(event))
			continue;
		trace.places[i] = widths[set]++;
		trace_write_event(&trace.writer, set, event->name);
	}
	free(widths);
}

void trace_record(const struct pfmon_record *record)
{
	const struct pfmon_slice *slice = &record->slice;
	uint64_t deltas[PFM_MAX_PMDS];

	if (record->type != PFMON_RECORD_SLICE || !trace.mon)
		return;
	for (size_t i = 0; i < slice->value_count; i++)
		deltas[trace.places[slice->values[i].event]] = slice->values[i].value;
	trace_write_slice(&trace.writer, &(struct trace_slice){
		.set = slice->set,
		.thread = record->tid < 0 ? -1 - record->cpu : record->tid,
		.start_ns = slice->start_ns,
		.length_ns = slice->length_ns,
	}, deltas, slice->value_count);
}

static uint64_t monitored_ns(void)
{
	struct pfmon_count *counts = xcalloc(trace.first_event + 1, sizeof(*counts));
	uint64_t ns = trace.writer.traced_ns;

	if (!pfmon_read(trace.mon, counts, trace.first_event + 1))
		ns = counts[trace.first_event].enabled_ns;
	free(counts);
	return ns;
}

int trace_close(struct result *result)
{
	uint64_t ns;
	int error, fd;

	if (!trace.mon)
		return 0;
	ns = monitored_ns();
	fd = dup(fileno(trace.writer.file));
	error = trace_write_end(&trace.writer, ns) ?: outfile_put_back(fd, trace.path, false);
	close(fd);
	free(trace.places);
	trace.mon = NULL;
	if (error) {
		result_warn(result, "--mux-trace: cannot write %s: %s", trace.path, strerror(error));
		return -1;
	}
	if (trace_lacks_time(trace.writer.traced_ns, ns))
		result_warn(result, "--mux-trace: %s holds only %.0f%% of the run; a longer --mux-slice loses fewer slices",
			    trace.path, 100.0 * (double)trace.writer.traced_ns / (double)ns);
	return 0;
}
