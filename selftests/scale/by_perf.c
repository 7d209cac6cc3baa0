// SPDX-License-Identifier: MIT
/*
 * A job done with perf_event's system calls, in their cheapest form: a group for
 * each set on each thread or CPU, driven by its leader, and no names to resolve.
 */
#include <dirent.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "scale.h"

#define MAX_GROUPS 1024

static struct group {
	int fds[SET_SIZE];
	struct perf_event_mmap_page *ring;
} groups[MAX_GROUPS], *end;

#define for_each_group(group) for (struct group *group = groups; group < end; group++)

static void open_group(const struct job *job, pid_t tid, int cpu, int first_event)
{
	struct group *group = end++;

	for (int i = 0; i < SET_SIZE; i++) {
		struct perf_event_attr attr = perf_attr(event_of(first_event + i), USER);

		attr.inherit = job->inherit;
		if (!i) {
			attr.disabled = 1;
			attr.read_format = PERF_FORMAT_GROUP;
		}
		/* Without the times, a count that took turns means nothing. */
		if (!i && job->events > SET_SIZE)
			attr.read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED |
					    PERF_FORMAT_TOTAL_TIME_RUNNING;
		if (!i && job->samples) {
			attr.sample_period = PERIOD;
			attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
		}
		group->fds[i] = perf_open(&attr, tid, cpu, i ? group->fds[0] : -1);
		if (group->fds[i] < 0)
			errx(1, "perf_event_open: %s", strerror(-group->fds[i]));
	}
	if (!job->samples)
		return;
	group->ring = mmap(NULL, getpagesize() + job->ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
			   group->fds[0], 0);
	if (group->ring == MAP_FAILED)
		err(1, "map a ring");
}

static void open_target(const struct job *job, pid_t tid, int cpu)
{
	for (int i = 0; i < job->events; i += SET_SIZE)
		open_group(job, tid, cpu, i);
}

static void open_process(const struct job *job)
{
	struct dirent *entry;
	char path[32];
	DIR *threads;

	snprintf(path, sizeof(path), "/proc/%d/task", job->pid);
	threads = opendir(path);
	if (!threads)
		err(1, "%s", path);
	while ((entry = readdir(threads)))
		if (entry->d_name[0] != '.')
			open_target(job, atoi(entry->d_name), -1);
	closedir(threads);
}

static void open_job(const struct job *job)
{
	end = groups;
	if (job->target == PFMON_TARGET_PROCESS)
		open_process(job);
	if (job->target == PFMON_TARGET_SELF)
		open_target(job, 0, -1);
	for (int cpu = 0; cpu < job->cpus; cpu++)
		open_target(job, -1, cpu);
}

static void tell_leaders(unsigned long request)
{
	for_each_group(group)
		if (ioctl(group->fds[0], request, 0))
			err(1, "perf_event's ioctl");
}

static void start(void)
{
	tell_leaders(PERF_EVENT_IOC_ENABLE);
}

/* It decodes nothing but the address, and does not put the rings in order. */
static uint64_t drain(void)
{
	uint64_t samples = 0;

	for_each_group(group) {
		struct perf_event_mmap_page *ring = group->ring;
		uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
		uint64_t at = ring->data_tail, mask = ring->data_size - 1;
		const char *data = (char *)ring + ring->data_offset;

		while (at < head) {
			const struct perf_event_header *header = (const void *)(data + (at & mask));
			const uint64_t *ip = (const void *)(data + ((at + sizeof(*header)) & mask));

			samples += header->type == PERF_RECORD_SAMPLE && *ip;
			at += header->size;
		}
		__atomic_store_n(&ring->data_tail, at, __ATOMIC_RELEASE);
	}
	return samples;
}

/* Each group is a part, and nothing is estimated, so all reads are alike. */
static uint64_t read_groups(void)
{
	uint64_t values[3 + SET_SIZE], sum = 0;

	for_each_group(group) {
		ssize_t size = read(group->fds[0], values, sizeof(values));

		if (size <= 0)
			err(1, "read from perf_event");
		sum += values[size / sizeof(*values) - SET_SIZE];
	}
	return sum;
}

static void stop(void)
{
	tell_leaders(PERF_EVENT_IOC_DISABLE);
}

/* Siblings first: without their leader, perf would schedule each by itself. */
static void close_job(void)
{
	for_each_group(group) {
		if (group->ring)
			munmap(group->ring, group->ring->data_offset + group->ring->data_size);
		for (int i = SET_SIZE; i--;)
			close(group->fds[i]);
	}
}

const struct side by_perf = {
	open_job, start, drain, read_groups, read_groups, read_groups, stop, close_job,
};
