// SPDX-License-Identifier: MIT
/* Opening the descriptors and rings that a monitor needs of perf. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "../error.h"
#include "../overflow.h"
#include "hotplug.h"

#define SIDE_BAND_BYTES (128 << 10)
#define EXITS_BYTES (16 << 10)
#define OFFLINE_RING_BYTES (16 << 10)
#define PROCESS_ATTEMPTS 16

/* The descriptors whose rings the others on a CPU write to, plus one: 0 is none yet. */
struct ring_owners {
	int samples, side_band;
};

struct opener {
	struct pfmon *mon;
	struct pfm_ids online, present;
	struct ring_owners *owners;	/* by CPU + 1 */
};

static bool is_ours(const struct pfm_event *event)
{
	return event->info.source == PFMON_SOURCE_PERF;
}

/* A thread may yet run there, so it gets counters there too. */
static bool is_offline(const struct opener *opener, int cpu)
{
	return cpu >= 0 && opener->present.count && !pfm_ids_have(&opener->online, cpu);
}

/* A PMU may know nothing of a CPU that was never online.  Time there then shows as not running. */
static bool can_do_without(const struct opener *opener, const struct pfm_event *event, int cpu)
{
	return errno == ENOENT && event->code.core && is_offline(opener, cpu);
}

/* A user may lock memory for each CPU that is online, so the others get little. */
static size_t ring_size_on(const struct opener *opener, int cpu, size_t usual)
{
	size_t size = OFFLINE_RING_BYTES;

	while (size < 2 * (size_t)opener->mon->options.stack_bytes)
		size *= 2;
	return is_offline(opener, cpu) ? MIN(size, usual) : usual;
}

/* perf refuses an event on a CPU of another kind, so that CPU is left out and reported. */
static bool leave_out(struct pfmon *mon, const struct pfm_event *event, pid_t tid, int cpu)
{
	struct pfm_ids cpus;
	bool unlike;

	if (cpu < 0 || !event->code.core || pfm_core_pmu()->kinds == 1 ||
	    event->code.type < PERF_TYPE_RAW)
		return false;
	/* The list is empty while they are all offline. */
	unlike = pfm_cpus_from_file(&cpus, PFM_SYSFS "/%s/cpus", event->code.pmu) ?
		 errno == EINVAL : !pfm_ids_have(&cpus, cpu);
	free(cpus.ids);
	mon->perf->tallies[event->index].unlike_cpus += unlike && tid < 0;
	return unlike;
}

static struct pfm_counter *add_counter(struct pfmon *mon, struct perf_event_attr *attr,
				       struct pfm_event *event, pid_t tid, int cpu, int leader)
{
	struct pfm_perf *perf = mon->perf;
	struct pfm_counter *counter;
	int fd;

	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	fd = pfm_attr_open(attr, event, tid, cpu, leader);
	if (fd < 0)
		return NULL;
	counter = PFM_APPEND(perf->counters, perf->count);
	if (!counter) {
		close(fd);
		return NULL;
	}
	*counter = (struct pfm_counter){
		.fd = fd, .event = event, .tid = tid, .cpu = cpu,
		.switched = event && leader < 0, .leader = leader, .attr = *attr,
	};
	if (event) {
		counter->earlier = perf->tallies[event->index].last_counter;
		perf->tallies[event->index].last_counter = perf->count;
	}
	return counter;
}

static void set_inheritance(struct perf_event_attr *attr, const struct pfmon *mon)
{
	attr->inherit = pfm_inherits(mon);
	attr->inherit_thread = attr->inherit && !pfm_has_flag(mon, PFMON_INHERIT);
}

static struct perf_event_attr attr_for(const struct pfmon *mon, const struct pfm_event *event)
{
	struct perf_event_attr attr = pfm_attr_of(event);
	bool at_exec = mon->options.target == PFMON_TARGET_EXEC;

	if (event->code.host_wide) {
		/* No exec can start it, and the child is about to run. */
		attr.disabled = !at_exec;
	} else {
		attr.enable_on_exec = at_exec;
		set_inheritance(&attr, mon);
	}
	return attr;
}

static struct perf_event_attr dummy_attr(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
}

static int redirect(int fd, int owner)
{
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner))
		return pfm_fail(errno, "cannot share a ring between events: %m");
	return 0;
}

static struct pfm_counter *open_sampler(struct opener *opener, struct pfm_event *event,
					uint32_t type, pid_t tid, int cpu)
{
	struct pfmon *mon = opener->mon;
	struct perf_event_attr attr = attr_for(mon, event);
	int *owner = &opener->owners[cpu + 1].samples;
	struct pfm_counter *counter;

	attr.type = type;
	attr.sample_period = pfm_period_of(event);
	attr.precise_ip = event->code.precise;
	attr.read_format |= PERF_FORMAT_LOST;
	/* Not PERF_SAMPLE_PERIOD: with it, a software event samples every occurrence. */
	attr.sample_type = PFM_SAMPLE_TYPE | PERF_SAMPLE_IP;
	if (pfm_has_flag(mon, PFMON_CALL_CHAIN)) {
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr.exclude_callchain_kernel = attr.exclude_kernel;
	}
	if (mon->options.stack_bytes) {
		attr.sample_type |= PERF_SAMPLE_STACK_USER |
				    (pfm_user_registers(mon) ? PERF_SAMPLE_REGS_USER : 0);
		attr.sample_regs_user = pfm_user_registers(mon);
		attr.sample_stack_user = mon->options.stack_bytes;
	}
	counter = add_counter(mon, &attr, event, tid, cpu, -1);
	if (!counter || pfm_sampler_add(mon->perf, counter->fd, event))
		return NULL;
	if (*owner)
		return redirect(counter->fd, *owner - 1) ? NULL : counter;
	*owner = counter->fd + 1;
	return pfm_rings_map(mon, &mon->rings, counter->fd, 0,
			     ring_size_on(opener, cpu, pfm_ring_size(mon)),
			     &pfm_format_samples, 0) ? NULL : counter;
}

static void on_signal(struct pfmon *mon, struct pfm_event *event, void *ucontext)
{
	pfm_throttle_collect(mon, event);
	pfm_overflow_call(mon, event, 0, ucontext);
}

/* Returns the descriptor. */
static int open_counting(struct pfmon *mon, struct pfm_event *event, pid_t tid, int cpu, int leader)
{
	struct perf_event_attr attr = attr_for(mon, event);
	struct pfm_counter *counter;
	int fd;

	if (leader >= 0) {
		attr.disabled = 0;
		attr.enable_on_exec = 0;
	}
	if (event->call)
		attr.sample_period = pfm_period_of(event);
	if (pfm_splits_by_thread(mon)) {
		attr.inherit_stat = 1;
		attr.read_format |= PERF_FORMAT_LOST;
	}
	counter = add_counter(mon, &attr, event, tid, cpu, leader);
	if (!counter)
		return -1;
	fd = counter->fd;
	if (event->call && pfm_overflow_listen(mon, fd, event, on_signal))
		return -1;
	/* Threads exit on any CPU, and only the counter's own lock keeps them apart in a ring. */
	if (attr.inherit_stat && pfm_rings_map(mon, &mon->perf->own_rings, fd, 0, EXITS_BYTES,
					       &pfm_format_exits, mon->perf->count - 1))
		return -1;
	return fd;
}

static int open_side_band(struct opener *opener, pid_t tid, int cpu)
{
	struct pfmon *mon = opener->mon;
	bool for_user = pfm_has_flag(mon, PFMON_SIDE_BAND);
	int *owner = &opener->owners[cpu + 1].side_band;
	struct perf_event_attr attr = dummy_attr();
	struct pfm_counter *counter;

	attr.sample_type = PFM_SAMPLE_TYPE;
	attr.sample_id_all = 1;
	set_inheritance(&attr, mon);
	attr.task = 1;
	attr.comm = 1;
	attr.comm_exec = 1;
	attr.mmap = for_user;
	attr.mmap2 = for_user;
	attr.build_id = for_user;
	/* A profiler wants to open a file while it is still mapped. */
	attr.watermark = for_user;
	attr.wakeup_watermark = for_user;
	counter = add_counter(mon, &attr, NULL, tid, cpu, -1);
	if (!counter)
		return -1;
	if (*owner)
		return redirect(counter->fd, *owner - 1);
	*owner = counter->fd + 1;
	return pfm_rings_map(mon, for_user ? &mon->rings : &mon->perf->own_rings, counter->fd, 0,
			     ring_size_on(opener, cpu, SIDE_BAND_BYTES), &pfm_format_side_band, 0);
}

static int open_unsampled(struct opener *opener, pid_t tid, int cpu)
{
	struct pfmon *mon = opener->mon;
	size_t leader_group = SIZE_MAX;
	int leader = -1;

	for_each_event(event, mon) {
		bool joins = event->code.core && event->group == leader_group;
		int fd;

		if (!is_ours(event) || event->code.host_wide || pfm_is_sampled(event) ||
		    leave_out(mon, event, tid, cpu))
			continue;
		fd = open_counting(mon, event, tid, cpu, joins ? leader : -1);
		if (fd < 0 && can_do_without(opener, event, cpu))
			continue;
		if (fd < 0)
			return -1;
		if (event->code.core && !joins) {
			leader = fd;
			leader_group = event->group;
		}
	}
	return 0;
}

/* What writes records, for a thread or a CPU, into the rings of @cpu. */
static int open_writers(struct opener *opener, pid_t tid, int cpu)
{
	struct pfmon *mon = opener->mon;

	if (pfm_splits_by_thread(mon) && open_unsampled(opener, tid, cpu))
		return -1;
	for_each_event(event, mon)
		if (is_ours(event) && pfm_is_sampled(event) && !event->code.host_wide &&
		    !leave_out(mon, event, tid, cpu) &&
		    !open_sampler(opener, event, event->code.type, tid, cpu) &&
		    !can_do_without(opener, event, cpu))
			return -1;
	/* The module knows its threads; without it they are known from the side band. */
	if (pfm_has_flag(mon, PFMON_SIDE_BAND) ||
	    (pfm_has_flag(mon, PFMON_PER_THREAD) && !mon->module))
		return open_side_band(opener, tid, cpu);
	return 0;
}

static int open_thread(struct opener *opener, pid_t tid)
{
	struct perf_event_attr anchor = dummy_attr();
	struct pfmon *mon = opener->mon;

	/* An event that is not inherited stops perf from swapping our events with a child's. */
	if (pfm_splits_by_thread(mon) ? !add_counter(mon, &anchor, NULL, tid, -1, -1) :
					open_unsampled(opener, tid, -1))
		return -1;
	if (pfm_has_flag(mon, PFMON_PER_THREAD) && pfm_threads_add(mon, tid))
		return -1;
	if (!pfm_inherits(mon))
		return open_writers(opener, tid, -1);
	for (size_t i = 0; i < opener->present.count; i++)
		if (open_writers(opener, tid, opener->present.ids[i]))
			return -1;
	return 0;
}

static int open_cpu(struct opener *opener, int id)
{
	struct perf_event_attr witness = dummy_attr();
	struct pfm_perf *perf = opener->mon->perf;
	size_t first = perf->count;
	struct pfm_cpu *cpu;

	if (open_unsampled(opener, -1, id) || open_writers(opener, -1, id))
		return -1;
	if (perf->count == first)
		return 0;
	witness.disabled = 1;
	witness.read_format = PERF_FORMAT_GROUP;
	if (!add_counter(opener->mon, &witness, NULL, -1, id, perf->counters[first].fd))
		return -1;
	cpu = &perf->hotplug->cpus[perf->hotplug->count++];
	*cpu = (struct pfm_cpu){ .id = id, .first = first, .witness = perf->count - 1 };
	for (size_t i = first; i < perf->count; i++)
		perf->counters[i].home = cpu;
	return 0;
}

static int open_instance(struct opener *opener, struct pfm_event *event, const char *pmu)
{
	struct perf_event_attr attr = attr_for(opener->mon, event);
	struct pfm_ids cpus;
	int result = pfm_cpus_from_file(&cpus, PFM_SYSFS "/%s/cpumask", pmu);
	long type = 0;

	pfm_file_number(&type, PFM_SYSFS "/%s/type", pmu);
	attr.type = (uint32_t)type;
	for (size_t i = 0; !result && i < cpus.count; i++)
		if (pfm_is_sampled(event) ? !open_sampler(opener, event, attr.type, -1, cpus.ids[i]) :
		    !add_counter(opener->mon, &attr, event, -1, cpus.ids[i], -1))
			result = -1;
	free(cpus.ids);
	return result;
}

/* An uncore PMU names one CPU for each of its copies, which is one a socket as a rule. */
static int open_host_wide(struct opener *opener, struct pfm_event *event)
{
	struct pfm_listing pmus = pfm_listing_open(PFM_SYSFS);
	size_t before = opener->mon->perf->count;
	int result = 0;

	for (int i = 0; !result && i < pmus.count; i++)
		if (pfm_pmu_matches(pmus.entries[i]->d_name, event->code.pmu))
			result = open_instance(opener, event, pmus.entries[i]->d_name);
	pfm_listing_close(&pmus);
	if (!result && opener->mon->perf->count == before)
		return pfm_expect_descriptor() ?:
		       pfm_fail(ENODEV, "the PMU of '%s' has gone; load its driver again",
				event->info.name);
	return result;
}

static int open_threads(struct opener *opener, const struct pfm_ids *threads)
{
	size_t gone = 0;

	for (size_t i = 0; i < threads->count; i++) {
		if (!open_thread(opener, threads->ids[i]))
			continue;
		if (errno != ESRCH || ++gone == threads->count)
			return -1;
	}
	return 0;
}

/*
 * A thread that appears meanwhile may have inherited all, some or none of the
 * events, and perf does not say which.  It is never opened, so never counted
 * twice; the caller starts afresh.
 */
static int open_process(struct opener *opener)
{
	struct pfm_ids before = {}, after = {};
	struct pfmon *mon = opener->mon;
	int result = pfm_threads_of(&before, mon->options.pid) ?: open_threads(opener, &before);

	if (!result && !pfm_threads_of(&after, mon->options.pid))
		for (size_t i = 0; i < after.count; i++)
			mon->perf->missed_threads |= !pfm_ids_have(&before, after.ids[i]);
	free(before.ids);
	free(after.ids);
	return result;
}

/* See pfm_privileged_gap(). */
static int open_exec_witness(struct pfmon *mon)
{
	struct perf_event_attr attr = dummy_attr();

	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	attr.disabled = 1;
	attr.enable_on_exec = 1;
	/* Or perf could no longer swap the threads' events at a switch. */
	set_inheritance(&attr, mon);
	if (!add_counter(mon, &attr, NULL, mon->options.pid, -1, -1))
		return -1;
	mon->perf->execs.witness = mon->perf->count;
	snprintf(mon->perf->execs.program, sizeof(mon->perf->execs.program), "/proc/%d/exe",
		 mon->options.pid);
	return 0;
}

static int open_target(struct opener *opener)
{
	struct pfmon *mon = opener->mon;
	int result = 0;

	if (mon->options.target == PFMON_TARGET_PROCESS)
		result = open_process(opener);
	else if (mon->options.target != PFMON_TARGET_CPUS)
		result = open_thread(opener, mon->options.pid);
	for (size_t i = 0; !result && i < mon->cpus.count; i++)
		result = open_cpu(opener, mon->cpus.ids[i]);
	for_each_event(event, mon)
		if (!result && event->code.host_wide)
			result = open_host_wide(opener, event);
	if (!result && mon->options.target == PFMON_TARGET_EXEC && !mon->module)
		result = open_exec_witness(mon);
	return result ?: pfm_throttle_watch(mon);
}

static bool writes_records(const struct pfmon *mon)
{
	for_each_event(event, mon)
		if (is_ours(event) && pfm_is_sampled(event))
			return true;
	return pfm_has_flag(mon, PFMON_SIDE_BAND | PFMON_PER_THREAD);
}

static int open_once(struct pfmon *mon)
{
	struct opener opener = { .mon = mon };
	int result = 0, highest;

	mon->perf = calloc(1, sizeof(*mon->perf));
	if (!mon->perf)
		return pfm_fail_memory();
	mon->perf->threads.event_count = mon->event_count;
	mon->perf->tallies = calloc(mon->event_count, sizeof(*mon->perf->tallies));
	if (!mon->perf->tallies)
		return pfm_fail_memory();
	if (pfm_hotplug_open(mon))
		return -1;
	if (writes_records(mon))
		result = pfm_cpus_online(&opener.online);
	if (!result && writes_records(mon) && pfm_inherits(mon))
		result = pfm_cpus_from_file(&opener.present, "/sys/devices/system/cpu/present");
	highest = MAX(pfm_ids_highest(&opener.online), pfm_ids_highest(&mon->cpus));
	highest = MAX(highest, pfm_ids_highest(&opener.present));
	opener.owners = calloc((size_t)highest + 2, sizeof(*opener.owners));
	if (!result)
		result = opener.owners ? open_target(&opener) : pfm_fail_memory();
	free(opener.online.ids);
	free(opener.present.ids);
	free(opener.owners);
	return result;
}

int pfm_counters_open(struct pfmon *mon)
{
	size_t others_rings = mon->rings.count;

	for (int attempt = 1; !open_once(mon); attempt++) {
		if (!mon->perf->missed_threads || attempt == PROCESS_ATTEMPTS)
			return 0;
		pfm_rings_truncate(&mon->rings, others_rings);
		pfm_counters_close(mon);
	}
	return -1;
}

void pfm_counters_close(struct pfmon *mon)
{
	struct pfm_perf *perf = mon->perf;

	if (!perf)
		return;
	pfm_rings_close(&perf->own_rings);
	pfm_rings_close(&perf->throttle_rings);
	free(perf->execs.unmapped.ids);
	while (perf->count)
		close(perf->counters[--perf->count].fd);
	pfm_parts_free(&perf->threads);
	pfm_hotplug_close(mon);
	free(perf->samplers);
	free(perf->counters);
	free(perf->tallies);
	free(perf);
	mon->perf = NULL;
}
