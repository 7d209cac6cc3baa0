// SPDX-License-Identifier: MIT
/*
 * Each thread's share of perf's counts.  A counter reads as the sum over all
 * the threads that inherited it, and each of them reports its own as it exits;
 * but many kernels, Debian's 6.1 and 6.12 among them, never send that record.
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
	thread->attached = true;
	pfm_file_read(thread->id.comm, sizeof(thread->id.comm), "/proc/%d/comm", tid);
	return 0;
}

int pfm_threads_note(struct pfmon *mon, const struct pfmon_record *record)
{
	struct pfm_parts *threads = &mon->perf->threads;
	struct pfm_part *thread, *parent;

	mon->perf->lost_records |= record->type == PFMON_RECORD_LOST;
	if (!pfm_has_flag(mon, PFMON_PER_THREAD) || mon->module ||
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
	/* A thread reports once for each CPU, with its whole enabled time. */
	count = &thread->counts[counter->event->index];
	both = record->reading;
	both.value += count->raw;
	both.enabled_ns = MAX(both.enabled_ns, count->enabled_ns);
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

bool pfm_threads_all_reported(const struct pfmon *mon, const struct pfm_event *event)
{
	const struct pfm_parts *threads = &mon->perf->threads;

	for (size_t i = 0; i < threads->count; i++)
		if (!threads->list[i]->attached && !threads->list[i]->counts[event->index].source)
			return false;
	return !mon->module && !mon->perf->lost_records;
}

static int copy_thread(const struct pfmon *mon, const struct pfm_part *thread,
		       struct pfm_parts *parts)
{
	struct pfm_part *part = pfm_parts_find(parts, -1, thread->id.tid);

	for_each_event(event, mon) {
		if (!thread->counts[event->index].source)
			continue;
		part = part ?: pfm_parts_add(parts, -1, thread->id.pid, thread->id.tid);
		if (pfm_part_add(part, event->index, &thread->counts[event->index]))
			return -1;
	}
	if (part && !part->id.pid)
		part->id.pid = thread->id.pid;
	if (part && !part->id.comm[0])
		memcpy(part->id.comm, thread->id.comm, sizeof(part->id.comm));
	return 0;
}

int pfm_threads_read(const struct pfmon *mon, struct pfm_parts *parts)
{
	for (size_t i = 0; i < mon->perf->threads.count; i++)
		if (copy_thread(mon, mon->perf->threads.list[i], parts))
			return -1;
	return 0;
}
