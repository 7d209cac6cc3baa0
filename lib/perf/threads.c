// SPDX-License-Identifier: MIT
/*
 * Each thread's share of perf's counts.  A counter reads as the sum over all
 * the threads that inherited it, and each of them reports its own as it exits.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "perf.h"

static pid_t process_of(pid_t tid)
{
	char path[32], line[128];
	pid_t pid = tid;
	FILE *status;

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	status = fopen(path, "re");
	if (!status)
		return pid;
	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, "Tgid:", strlen("Tgid:")))
			pid = (pid_t)strtol(line + strlen("Tgid:"), NULL, 10);
	fclose(status);
	return pid;
}

int pfm_threads_add(struct pfmon *mon, pid_t tid)
{
	pid_t pid = mon->options.target == PFMON_TARGET_EXEC ? tid : process_of(tid);
	struct pfm_part *thread = pfm_parts_add(&mon->perf->threads, -1, pid, tid);

	if (!thread)
		return -1;
	pfm_file_read(thread->id.comm, sizeof(thread->id.comm), "/proc/%d/comm", tid);
	return 0;
}

int pfm_threads_note(struct pfmon *mon, const struct pfmon_record *record)
{
	struct pfm_parts *threads = &mon->perf->threads;
	struct pfm_part *thread, *parent;

	if (!pfm_has_flag(mon, PFMON_PER_THREAD) ||
	    (record->type != PFMON_RECORD_COMM && record->type != PFMON_RECORD_FORK))
		return 0;
	thread = pfm_parts_get(threads, -1, record->pid, record->tid);
	if (!thread)
		return -1;
	if (record->type == PFMON_RECORD_COMM) {
		snprintf(thread->id.comm, sizeof(thread->id.comm), "%s", record->comm.name);
		return 0;
	}
	parent = pfm_parts_find(threads, -1, record->task.parent_tid);
	if (parent)
		memmove(thread->id.comm, parent->id.comm, sizeof(thread->id.comm));
	return 0;
}

static uint64_t no_time(const struct perf_event_header *record)
{
	return 0;
}

static int deliver_exit(const struct pfm_walk *walk, const struct pfm_ring *ring,
			const struct perf_event_header *header)
{
	struct pfm_counter *counter = &walk->mon->perf->counters[ring->tag];
	const struct {
		struct perf_event_header header;
		pid_t pid, tid;
		struct pfm_reading reading;
	} *record = (const void *)header;
	struct pfm_reading both;
	struct pfmon_count *count;
	struct pfm_part *thread;

	if (header->type != PERF_RECORD_READ)
		return 0;
	thread = pfm_parts_get(&walk->mon->perf->threads, -1, record->pid, record->tid);
	if (!thread)
		return -1;
	/* Threads that had the same id in turn become one. */
	count = &thread->counts[counter->event->index];
	both = record->reading;
	both.value += count->raw;
	both.enabled_ns += count->enabled_ns;
	both.running_ns += count->running_ns;
	*count = pfm_count_of(walk->mon, counter, &both);

	counter->exited.value += record->reading.value;
	counter->exited.enabled_ns += record->reading.enabled_ns;
	counter->exited.running_ns += record->reading.running_ns;
	return 0;
}

const struct pfm_ring_format pfm_format_exits = { no_time, deliver_exit };

int pfm_threads_gather(struct pfmon *mon)
{
	if (!mon->perf)
		return 0;
	return pfm_rings_walk(&mon->perf->own_rings, &(struct pfm_walk){ .mon = mon });
}

/* What the exited threads have not claimed. */
static int read_ancestor(struct pfmon *mon, const struct pfm_counter *counter,
			 struct pfm_parts *parts)
{
	struct pfm_part *part = pfm_parts_get(parts, -1, 0, counter->tid);
	struct pfm_reading reading;

	if (!part || pfm_counter_read(counter, &reading))
		return -1;
	reading.value -= MIN(counter->exited.value, reading.value);
	reading.enabled_ns -= MIN(counter->exited.enabled_ns, reading.enabled_ns);
	reading.running_ns -= MIN(counter->exited.running_ns, reading.running_ns);
	part->counts[counter->event->index] = pfm_count_of(mon, counter, &reading);
	if (reading.lost)
		part->counts[counter->event->index].gaps |= PFMON_GAP_LOST_THREAD;
	return 0;
}

static int copy_thread(const struct pfmon *mon, const struct pfm_part *thread,
		       struct pfm_parts *parts)
{
	struct pfm_part *part = pfm_parts_find(parts, -1, thread->id.tid);

	for_each_event(event, mon) {
		struct pfm_sum sum = {};

		if (thread->counts[event->index].source != PFMON_SOURCE_PERF)
			continue;
		part = part ?: pfm_parts_add(parts, -1, thread->id.pid, thread->id.tid);
		if (!part)
			return -1;
		pfm_sum_add(&sum, &part->counts[event->index]);
		pfm_sum_add(&sum, &thread->counts[event->index]);
		part->counts[event->index] = pfm_sum_result(&sum);
	}
	if (part && !part->id.pid)
		part->id.pid = thread->id.pid;
	if (part && !part->id.comm[0])
		memcpy(part->id.comm, thread->id.comm, sizeof(part->id.comm));
	return 0;
}

int pfm_threads_read(struct pfmon *mon, struct pfm_parts *parts)
{
	const struct pfm_perf *perf = mon->perf;
	int result = pfm_threads_gather(mon);

	for (size_t i = 0; !result && pfm_inherits(mon) && i < perf->count; i++)
		if (perf->counters[i].counts && perf->counters[i].tid >= 0)
			result = read_ancestor(mon, &perf->counters[i], parts);
	for (size_t i = 0; !result && i < perf->threads.count; i++)
		result = copy_thread(mon, perf->threads.list[i], parts);
	return result;
}
