// SPDX-License-Identifier: MIT
/* Reading a monitor: totals, parts and records. */
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include "error.h"
#include "estimate.h"
#include "module/module.h"
#include "perf/perf.h"
#include "results.h"

static uint64_t scaled(uint64_t value, uint64_t whole, uint64_t part)
{
	return (uint64_t)((double)value * (double)whole / (double)part + 0.5);
}

static double coverage_of(const struct pfmon_count *count)
{
	return count->enabled_ns ? MIN((double)count->running_ns / (double)count->enabled_ns, 1) : 0;
}

void pfm_count_estimate(struct pfmon_count *count, const struct pfm_result *result,
			uint64_t enabled_ns, uint64_t unlike_ns)
{
	*count = (struct pfmon_count){ .uncounted_ns = unlike_ns };
	pfm_estimate(result, enabled_ns - MIN(unlike_ns, enabled_ns), count);
	if (!result->time_running && !result->count)
		count->flags = 0;
	count->enabled_ns = enabled_ns;
	if (unlike_ns || !enabled_ns)
		count->coverage = coverage_of(count);
}

struct pfmon_count pfm_sum_result(const struct pfm_sum *sum)
{
	struct pfmon_count total = sum->total;
	uint64_t counting_ns = total.enabled_ns - MIN(total.uncounted_ns, total.enabled_ns);

	total.coverage = coverage_of(&total);
	/* Parts in which the event never had its turn are taken to be like the others. */
	if (sum->blind_ns && sum->blind_ns < counting_ns) {
		total.value = scaled(total.value, counting_ns, counting_ns - sum->blind_ns);
		total.flags |= PFMON_ESTIMATED;
	}
	total.low = total.value;
	total.high = total.value;
	if (sum->lacks_interval || sum->blind_ns) {
		total.flags &= ~(uint32_t)PFMON_HAS_INTERVAL;
		total.low = total.raw;
		total.high = UINT64_MAX;
	} else if (total.flags & PFMON_ESTIMATED) {
		total.low -= (uint64_t)__builtin_sqrt(sum->below);
		total.high += (uint64_t)__builtin_sqrt(sum->above);
	}
	return total;
}

static int compare_parts(const void *a, const void *b)
{
	const struct pfmon_part *first = a, *second = b;

	return first->cpu - second->cpu ?: first->tid - second->tid;
}

static size_t part_size(const struct pfm_parts *parts)
{
	return sizeof(struct pfm_part) + parts->event_count * sizeof(struct pfmon_count);
}

int pfm_parts_expect(struct pfm_parts *parts, size_t count)
{
	if (!parts->alone)
		return 0;
	parts->list = malloc(count * (sizeof(void *) + part_size(parts)));
	if (!parts->list)
		return pfm_fail_memory();
	parts->next = (char *)(parts->list + count);
	return 0;
}

static __attribute__((noinline))
struct pfm_part *add_indexed(struct pfm_parts *parts, int cpu, pid_t pid, pid_t tid)
{
	struct pfm_part *part = calloc(1, part_size(parts));
	struct pfm_part **slot = part ? pfm_append(&parts->list, &parts->count, sizeof(void *)) : NULL;

	if (slot) {
		part->id = (struct pfmon_part){ cpu, pid, tid, .counts = part->counts };
		*slot = part;
		slot = tsearch(part, &parts->index, compare_parts);
	} else {
		free(part);
	}
	if (!slot) {
		pfm_fail_memory();
		return NULL;
	}
	*slot = part;
	return part;
}

struct pfm_part *pfm_parts_add(struct pfm_parts *parts, int cpu, pid_t pid, pid_t tid)
{
	struct pfm_part *part = (void *)parts->next;

	if (!parts->alone)
		return add_indexed(parts, cpu, pid, tid);
	parts->next += part_size(parts);
	parts->list[parts->count++] = part;
	part->id = (struct pfmon_part){ cpu, pid, tid, .counts = part->counts };
	return part;
}

struct pfm_part *pfm_parts_find(const struct pfm_parts *parts, int cpu, pid_t tid)
{
	struct pfmon_part key = { .cpu = cpu, .tid = tid };
	struct pfm_part **found = tfind(&key, &parts->index, compare_parts);

	return found ? *found : NULL;
}

struct pfm_part *pfm_parts_get(struct pfm_parts *parts, int cpu, pid_t pid, pid_t tid)
{
	return pfm_parts_find(parts, cpu, tid) ?: pfm_parts_add(parts, cpu, pid, tid);
}

int pfm_part_add(struct pfm_part *part, size_t event, const struct pfmon_count *count)
{
	struct pfm_sum sum = {};

	if (!part)
		return -1;
	pfm_sum_add(&sum, &part->counts[event]);
	pfm_sum_add(&sum, count);
	part->counts[event] = pfm_sum_result(&sum);
	return 0;
}

static void keep(void *part)
{
}

void pfm_parts_free(struct pfm_parts *parts)
{
	tdestroy(parts->index, keep);
	for (size_t i = 0; !parts->alone && i < parts->count; i++)
		free(parts->list[i]);
	free(parts->list);
}

static __attribute__((noinline))
int read_from_sources(struct pfmon *mon, struct pfmon_count *counts, size_t n)
{
	if (pfm_expect_attached(mon))
		return -1;
	if (n > mon->event_count)
		return pfm_fail(ERANGE, "the monitor has %zu events, not %zu; see pfmon_event_count()",
				mon->event_count, n);
	for (size_t i = mon->source_count; i--;)
		if (mon->sources[i]->read(mon, counts, n))
			return -1;
	return 0;
}

int pfmon_read(struct pfmon *mon, struct pfmon_count *counts, size_t n)
{
	if (mon && mon->plain && n <= mon->event_count)
		return pfm_module_read(mon, counts, n);
	return read_from_sources(mon, counts, n);
}

static __attribute__((noinline)) int read_raw_from_sources(struct pfmon *mon, uint64_t *values)
{
	int result = 0;

	if (pfm_expect_attached(mon))
		return -1;
	for (size_t i = mon->source_count; result >= 0 && i--;)
		result |= mon->sources[i]->read_raw(mon, values);
	return result;
}

int pfmon_read_raw(struct pfmon *mon, uint64_t *values)
{
	if (mon && pfm_reader_read(&mon->reader, values))
		return 0;
	if (mon && mon->plain)
		return pfm_module_read_plain(mon, values);
	return read_raw_from_sources(mon, values);
}

static int compare_listed(const void *a, const void *b)
{
	return compare_parts(*(const void * const *)a, *(const void * const *)b);
}

static int read_parts_from_sources(struct pfmon *mon, struct pfm_parts *parts)
{
	int result = 0;

	pthread_mutex_lock(&mon->lock);
	for (size_t i = mon->source_count; !result && i--;)
		result = mon->sources[i]->read_parts(mon, parts);
	pthread_mutex_unlock(&mon->lock);
	for (size_t i = 0; i < parts->count; i++)
		for_each_event(event, mon)
			parts->list[i]->counts[event->index].source = event->info.source;
	return result;
}

int pfmon_each_part(struct pfmon *mon, int (*visit)(const struct pfmon_part *part, void *data),
		    void *data)
{
	struct pfm_parts parts = { .event_count = pfmon_event_count(mon) };
	int result;

	if (pfm_expect_attached(mon))
		return -1;
	if (mon->options.target != PFMON_TARGET_CPUS && !pfm_has_flag(mon, PFMON_PER_THREAD))
		return pfm_fail(EINVAL, "the monitor keeps no results for each thread; open it with PFMON_PER_THREAD");

	parts.alone = !mon->perf;
	result = parts.alone ? pfm_module_read_parts(mon, &parts) : read_parts_from_sources(mon, &parts);
	pfm_sort(parts.list, parts.count, sizeof(void *), compare_listed);
	for (size_t i = 0; !result && i < parts.count; i++)
		result = visit(&parts.list[i]->id, data);
	pfm_parts_free(&parts);
	return result;
}

int pfmon_each_record(struct pfmon *mon,
		      int (*visit)(const struct pfmon_record *record, void *data), void *data)
{
	struct pfm_walk walk = { mon, visit, data };
	struct epoll_event ready[64];
	int result;

	if (pfm_expect_attached(mon))
		return -1;
	pthread_mutex_lock(&mon->lock);
	/* Cleared first, so that a wake-up during the walk is not lost. */
	while (mon->poll_fd >= 0 &&
	       epoll_wait(mon->poll_fd, ready, ARRAY_SIZE(ready), 0) == ARRAY_SIZE(ready))
		;
	pfm_hotplug_answer(mon);
	result = pfm_threads_gather(mon) ?:
		 pfm_has_flag(mon, PFMON_OVERFLOW_BLOCK) ? pfm_module_walk_blocked(&walk) :
							   pfm_rings_walk(&mon->rings, &walk);
	pthread_mutex_unlock(&mon->lock);
	return result;
}

int pfmon_sample_totals(struct pfmon *mon, size_t event, struct pfmon_sample_totals *totals)
{
	const struct pfm_source *source;
	int result;

	if (pfm_expect_attached(mon) || !pfmon_event(mon, event))
		return -1;
	*totals = (struct pfmon_sample_totals){ .exact = true };
	if (!pfm_is_sampled(&mon->events[event]))
		return 0;
	source = mon->sources[mon->events[event].info.source == PFMON_SOURCE_PERF ?
			      0 : mon->source_count - 1];
	pthread_mutex_lock(&mon->lock);
	result = source->sample_totals(mon, &mon->events[event], totals);
	pthread_mutex_unlock(&mon->lock);
	return result;
}
