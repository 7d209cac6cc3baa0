// SPDX-License-Identifier: MIT
/* Starting, stopping and reading perf's counters. */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../error.h"
#include "hotplug.h"

/* By how much a counter's clock may fall behind ours before we look whether it is dead. */
#define SUSPECT_LAG_NS 1000000

/* An uncore event has no witness, and counts as dead once it is this far behind. */
#define UNCORE_SLACK_NS 10000000
#define UNCORE_SLACK_SHARE 100

/* By our own clock; 0 unless the monitor is of whole CPUs. */
static uint64_t started_time(const struct pfmon *mon)
{
	return mon->perf->hotplug ? mon->perf->hotplug->started_ns : 0;
}

static int switch_all(struct pfmon *mon, unsigned long request)
{
	const struct pfm_counter *end = mon->perf->counters + mon->perf->count;

	for (const struct pfm_counter *counter = mon->perf->counters; counter < end; counter++)
		if (counter->switched && ioctl(counter->fd, request, 0))
			return pfm_fail(errno, "cannot start or stop '%s': %m",
					counter->event->info.name);
	return 0;
}

static int start(struct pfmon *mon)
{
	int result;

	pfm_hotplug_enter(mon, true);
	pfm_hotplug_look_at_all(mon);
	result = switch_all(mon, PERF_EVENT_IOC_ENABLE);
	if (!result)
		pfm_hotplug_set_started(mon, true);
	pfm_hotplug_leave(mon);
	return result;
}

static int stop(struct pfmon *mon)
{
	int result;

	pfm_hotplug_enter(mon, true);
	pfm_hotplug_set_started(mon, false);
	result = switch_all(mon, PERF_EVENT_IOC_DISABLE);
	pfm_hotplug_look_at_all(mon);
	pfm_hotplug_leave(mon);
	return result;
}

int pfm_counter_read(const struct pfm_counter *counter, struct pfm_reading *reading)
{
	*reading = (struct pfm_reading){};
	if (!(counter->home && counter->home->away) && read(counter->fd, reading, sizeof(*reading)) < 0)
		return pfm_fail_const(errno, "cannot read a perf event; was its descriptor closed?");
	reading->value += counter->carried.value;
	reading->enabled_ns += counter->carried.enabled_ns;
	reading->running_ns += counter->carried.running_ns;
	reading->lost += counter->carried.lost;
	return 0;
}

/* A dead counter's enabled time stands still, so a read learns of it without a call of its own. */
static int read_watchfully(struct pfmon *mon, struct pfm_counter *counter,
			   struct pfm_reading *reading)
{
	int64_t lag_ns;

	if (pfm_counter_read(counter, reading))
		return -1;
	if (!counter->home)
		return 0;
	lag_ns = (int64_t)(started_time(mon) - reading->enabled_ns);
	if (counter->home->away || lag_ns > counter->lag_ns + SUSPECT_LAG_NS)
		pfm_hotplug_look(mon, counter->home);
	else if (lag_ns > counter->lag_ns)
		return 0;
	counter->lag_ns = lag_ns;
	return 0;
}

struct pfmon_count pfm_count_of(const struct pfmon *mon, const struct pfm_counter *counter,
				const struct pfm_reading *reading)
{
	struct pfm_result result = { .count = reading->value, .time_running = reading->running_ns };
	uint64_t enabled_ns = MAX(reading->enabled_ns, reading->running_ns), unlike_ns = 0;
	const struct pfm_code *code = &counter->event->code;
	struct pfmon_count count;
	uint32_t gaps = 0;

	/* These need no counter, so they never wait for one. */
	if (code->type == PERF_TYPE_SOFTWARE || code->type == PERF_TYPE_TRACEPOINT)
		enabled_ns = reading->running_ns;
	if (code->core && pfm_core_pmu()->kinds > 1 && reading->running_ns < enabled_ns) {
		gaps |= PFMON_GAP_UNLIKE_CORE;
		unlike_ns = mon->set_count == 1 ? enabled_ns - reading->running_ns : 0;
	}
	if (mon->perf->missed_threads && !code->host_wide)
		gaps |= PFMON_GAP_LOST_THREAD;
	if (pfm_was_throttled(mon, counter->event))
		gaps |= PFMON_GAP_THROTTLED;
	pfm_count_estimate(&count, &result, enabled_ns, unlike_ns);
	count.gaps = gaps;
	count.source = PFMON_SOURCE_PERF;
	return count;
}

static uint64_t time_away(const struct pfmon *mon, const struct pfm_counter *counter,
			  uint64_t enabled_ns)
{
	uint64_t started_ns = started_time(mon);

	if (counter->home)
		return counter->home->away_ns;
	if (enabled_ns + UNCORE_SLACK_NS + started_ns / UNCORE_SLACK_SHARE < started_ns)
		return started_ns - enabled_ns;
	return 0;
}

static struct pfmon_count count_of_place(struct pfmon *mon, const struct pfm_counter *counter,
					 const struct pfm_reading *reading)
{
	struct pfmon_count count = pfm_count_of(mon, counter, reading);
	uint64_t away_ns = time_away(mon, counter, count.enabled_ns);

	if (away_ns) {
		count.gaps |= PFMON_GAP_OFFLINE;
		count.uncounted_ns += away_ns;
		count.enabled_ns += away_ns;
		count.coverage = (double)count.running_ns / (double)count.enabled_ns;
	}
	return count;
}

static struct pfm_counter *counter_number(const struct pfmon *mon, size_t number)
{
	return number ? &mon->perf->counters[number - 1] : NULL;
}

#define for_each_counter_of(counter, mon, event) \
	for (struct pfm_counter *counter = \
	     counter_number(mon, (mon)->perf->tallies[(event)->index].last_counter); \
	     counter; counter = counter_number(mon, counter->earlier))

typedef int place_visit(const struct pfm_counter *counter, const struct pfmon_count *count,
			void *data);

/*
 * Visits each thread or CPU that the event was opened on; a thread may have a
 * counter on every CPU.  With @unclaimed, less what exited threads have reported.
 */
static int each_place(struct pfmon *mon, const struct pfm_event *event, bool unclaimed,
		      place_visit *visit, void *data)
{
	struct pfm_reading sum = { .enabled_ns = UINT64_MAX }, reading;

	for_each_counter_of(counter, mon, event) {
		const struct pfm_counter *next = counter_number(mon, counter->earlier);
		struct pfmon_count count;

		if (read_watchfully(mon, counter, &reading))
			return -1;
		if (unclaimed) {
			reading.value -= MIN(counter->exited.value, reading.value);
			reading.enabled_ns -= MIN(counter->exited.enabled_ns, reading.enabled_ns);
			reading.running_ns -= MIN(counter->exited.running_ns, reading.running_ns);
		}
		sum.value += reading.value;
		sum.running_ns += reading.running_ns;
		sum.enabled_ns = MIN(sum.enabled_ns, reading.enabled_ns);
		if (next && counter->tid >= 0 && next->tid == counter->tid)
			continue;
		count = count_of_place(mon, counter, &sum);
		if (visit(counter, &count, data))
			return -1;
		sum = (struct pfm_reading){ .enabled_ns = UINT64_MAX };
	}
	return 0;
}

static int add_to_sum(const struct pfm_counter *counter, const struct pfmon_count *count,
		      void *data)
{
	pfm_sum_add(data, count);
	return 0;
}

/* @target_gaps are those of all events that follow the target. */
static int read_total(struct pfmon *mon, const struct pfm_event *event, uint32_t target_gaps,
		      struct pfmon_count *count)
{
	size_t unlike_cpus = mon->perf->tallies[event->index].unlike_cpus;
	struct pfm_sum sum = {};

	if (each_place(mon, event, false, add_to_sum, &sum))
		return -1;
	if (unlike_cpus) {
		uint64_t unlike_ns = unlike_cpus * started_time(mon);

		pfm_sum_add(&sum, &(struct pfmon_count){
			.enabled_ns = unlike_ns, .uncounted_ns = unlike_ns,
			.gaps = PFMON_GAP_UNLIKE_CORE, .source = PFMON_SOURCE_PERF,
		});
	}
	*count = pfm_sum_result(&sum);
	if (!event->code.host_wide)
		count->gaps |= target_gaps;
	return 0;
}

static int read_totals(struct pfmon *mon, struct pfmon_count *counts, size_t n)
{
	uint32_t gaps = pfm_privileged_gap(mon);
	int result = 0;

	/* The module was read first, and any thread that it lets go has lost perf's events too. */
	for (size_t i = 0; mon->module && i < n; i++)
		if (mon->events[i].info.source == PFMON_SOURCE_MODULE)
			gaps |= counts[i].gaps & PFMON_GAP_PRIVILEGED;
	pfm_hotplug_enter(mon, true);
	for (size_t i = 0; !result && i < n; i++)
		if (mon->events[i].info.source == PFMON_SOURCE_PERF)
			result = read_total(mon, &mon->events[i], gaps, &counts[i]);
	pfm_hotplug_leave(mon);
	return result;
}

static int read_raw(struct pfmon *mon, uint64_t *values)
{
	uint32_t gaps = pfm_privileged_gap(mon);
	int result = 0;

	pfm_hotplug_enter(mon, false);
	for_each_event(event, mon) {
		struct pfmon_count count;

		if (event->info.source != PFMON_SOURCE_PERF)
			continue;
		if (read_total(mon, event, gaps, &count)) {
			result = -1;
			break;
		}
		values[event->index] = count.raw;
		result |= count.gaps || (mon->set_count <= 1 && count.running_ns < count.enabled_ns);
	}
	pfm_hotplug_leave(mon);
	return result;
}

static int add_to_own_part(const struct pfm_counter *counter, const struct pfmon_count *count,
			   void *parts)
{
	return pfm_part_add(counter->tid < 0 ? pfm_parts_get(parts, counter->cpu, -1, -1) :
					       pfm_parts_get(parts, -1, 0, counter->tid),
			    counter->event->index, count);
}

static int add_to_shared_part(const struct pfm_counter *counter, const struct pfmon_count *count,
			      void *parts)
{
	return pfm_part_add(pfm_parts_get(parts, -1, 0, 0), counter->event->index, count);
}

static bool lost_reports(const struct pfmon *mon, const struct pfm_event *event)
{
	struct pfm_reading reading;

	for_each_counter_of(counter, mon, event)
		if (pfm_counter_read(counter, &reading) || reading.lost)
			return true;
	return false;
}

static int read_parts(struct pfmon *mon, struct pfm_parts *parts)
{
	int result = pfm_threads_gather(mon);

	pfm_hotplug_enter(mon, true);
	for_each_event(event, mon) {
		bool shared = pfm_inherits(mon) &&
			      (!pfm_threads_all_reported(mon, event) || lost_reports(mon, event));

		if (event->code.host_wide && mon->options.target != PFMON_TARGET_CPUS)
			continue;
		result = result ?: each_place(mon, event, true,
					      shared ? add_to_shared_part : add_to_own_part, parts);
	}
	pfm_hotplug_leave(mon);
	return result ?: pfm_threads_read(mon, parts);
}

/* The kernel's other software events come one at a time, and those it lets through. */
static bool may_be_throttled(const struct pfm_event *event)
{
	long rate = 0;

	if (event->code.type != PERF_TYPE_SOFTWARE)
		return true;
	if (event->code.config[0] > PERF_COUNT_SW_TASK_CLOCK)
		return false;
	pfm_file_number(&rate, "/proc/sys/kernel/perf_event_max_sample_rate");
	/* The limit is for each tick, and a tick can be late. */
	return 2000000000 / pfm_period_of(event) >= (uint64_t)rate;
}

static int sample_totals(struct pfmon *mon, const struct pfm_event *event,
			 struct pfmon_sample_totals *totals)
{
	const struct pfm_tally *tally = &mon->perf->tallies[event->index];
	uint64_t overflows = 0;
	int result = 0;

	pfm_hotplug_enter(mon, true);
	for_each_counter_of(counter, mon, event) {
		struct pfm_reading reading;

		result |= pfm_counter_read(counter, &reading);
		totals->lost += reading.lost;
		overflows += reading.value / pfm_period_of(event);
	}
	pfm_hotplug_leave(mon);
	totals->sampled = tally->sampled;
	/* A full ring drops perf's word of throttling too. */
	totals->exact = !tally->throttled && !(totals->lost && may_be_throttled(event));
	if (tally->throttled)
		totals->throttled = overflows - MIN(totals->sampled + totals->lost, overflows);
	return result;
}

const struct pfm_source pfm_source_perf = {
	.attach = pfm_counters_open,
	.start = start,
	.stop = stop,
	.read = read_totals,
	.read_raw = read_raw,
	.read_parts = read_parts,
	.sample_totals = sample_totals,
	.detach = pfm_counters_close,
};
