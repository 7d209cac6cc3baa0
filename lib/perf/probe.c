// SPDX-License-Identifier: MIT
/* Opening one perf event, and finding out by trial what fits on the counters. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../error.h"
#include "perf.h"

#define MAX_COUNTERS 64
#define LINGER_WAITS 10
#define LINGER_WAIT_US 30000

/* The kernel lengthens a shorter period of its clock events to this. */
#define MIN_CLOCK_PERIOD_NS 10000

struct perf_event_attr pfm_attr_of(const struct pfm_event *event)
{
	const struct pfm_code *code = &event->code;

	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = code->type,
		.config = code->config[0],
		.config1 = code->config[1],
		.config2 = code->config[2],
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.exclude_user = !(event->info.levels & PFMON_USER),
		.exclude_kernel = !(event->info.levels & PFMON_KERNEL),
		.exclude_hv = code->core,
		.exclude_guest = code->core && !code->precise,
	};
}

uint64_t pfm_period_of(const struct pfm_event *event)
{
	bool clock = event->code.type == PERF_TYPE_SOFTWARE &&
		     event->code.config[0] <= PERF_COUNT_SW_TASK_CLOCK;

	return MAX(event->period.short_period, clock ? MIN_CLOCK_PERIOD_NS : 1);
}

static int explain_refusal(int error, const struct perf_event_attr *attr,
			   const struct pfm_event *event, int leader)
{
	const char *name = event->info.name;

	if (!pfm_code_has_levels(&event->code) && (attr->exclude_user || attr->exclude_kernel))
		return pfm_fail(error, "the PMU of '%s' cannot tell user from kernel mode; drop the level",
				name);
	if (attr->sample_period && error != ENOENT)
		return pfm_fail(error, "the PMU of '%s' cannot sample it%s; sample another event, such as cpu-clock",
				name, attr->precise_ip ? " so precisely" : "");
	if (leader >= 0 && error != ENOENT)
		return pfm_fail(error, "'%s' does not fit on the counters with the rest of its set; make the set smaller",
				name);
	return pfm_fail(ENOENT, "this machine cannot count '%s'; 'pfmon -l' lists its events", name);
}

int pfm_attr_open(struct perf_event_attr *attr, const struct pfm_event *event, pid_t tid, int cpu,
		  int leader)
{
	int fd = (int)syscall(SYS_perf_event_open, attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
	struct pfm_wish wish = {
		event ? event->info.name : "mappings and threads", !attr->exclude_kernel, tid < 0,
		MAX(tid, 0),
	};

	if (fd >= 0)
		return fd;
	/* That is seccomp's answer. Another user's process would give EACCES. */
	if (errno == EPERM)
		wish.pid = 0;
	if (errno == ENOSYS)
		return pfm_fail(ENOSYS, "this kernel has no perf_event; use one built with CONFIG_PERF_EVENTS");
	if (errno == EBUSY)
		return pfm_fail(EBUSY, "another program has the PMU of '%s' to itself; wait until it ends",
				wish.name);
	if (event && (errno == ENOENT || errno == EINVAL || errno == EOPNOTSUPP || errno == ENXIO))
		return explain_refusal(errno, attr, event, leader);
	return pfm_fail_system(errno, &wish);
}

/*
 * A group on the calling thread.  It is pinned, so that it either gets its
 * counters at once, beside the watchdog and the like, or reads as empty.
 */
struct trial {
	size_t count;
	int fds[MAX_COUNTERS];
};

static bool trial_add(struct trial *trial, const struct pfm_event *event)
{
	struct perf_event_attr attr = pfm_attr_of(event);
	int fd;

	if (trial->count == MAX_COUNTERS)
		return false;
	attr.pinned = !trial->count;
	attr.disabled = !trial->count;
	fd = pfm_attr_open(&attr, event, 0, -1, trial->count ? trial->fds[0] : -1);
	if (fd >= 0)
		trial->fds[trial->count++] = fd;
	return fd >= 0;
}

static bool trial_runs(const struct trial *trial)
{
	struct pfm_reading reading;
	bool runs;

	ioctl(trial->fds[0], PERF_EVENT_IOC_ENABLE, 0);
	runs = read(trial->fds[0], &reading, sizeof(reading)) > 0;
	ioctl(trial->fds[0], PERF_EVENT_IOC_DISABLE, 0);
	return runs;
}

static void trial_end(struct trial *trial)
{
	int error = errno;

	while (trial->count)
		close(trial->fds[--trial->count]);
	errno = error;
}

static bool needs_turn(const struct pfm_event *event)
{
	return event->code.core && event->info.source == PFMON_SOURCE_PERF;
}

static int try_group(struct trial *trial, const struct pfm_event *first,
		     const struct pfm_event *end)
{
	for (const struct pfm_event *event = first; event < end; event++)
		if (needs_turn(event) && !trial_add(trial, event))
			return -1;
	if (trial_runs(trial))
		return 0;
	return pfm_fail(ENOSPC, "too few counters are free for the set of '%s', as the NMI watchdog or another program holds some; make the set smaller, or run 'sysctl kernel.nmi_watchdog=0'",
			first->info.name);
}

/* The module keeps its counters for a moment after its last user, who may have been us. */
static int try_group_alone(struct trial *trial, const struct pfm_event *first,
			   const struct pfm_event *end)
{
	for (int waits = 0; ; waits++) {
		trial_end(trial);
		if (!try_group(trial, first, end))
			return 0;
		if (errno != ENOSPC)
			return -1;
		if (waits == LINGER_WAITS || access("/sys/module/perfmon", F_OK)) {
			errno = ENOSPC;
			return -1;
		}
		usleep(LINGER_WAIT_US);
	}
}

int pfm_probe_sets(struct pfmon *mon)
{
	struct pfm_event *last = mon->events + mon->event_count, *end;
	struct trial trial = {};
	int result = 0;

	for (struct pfm_event *first = mon->events; !result && first < last; first = end) {
		end = first + 1;
		if (!needs_turn(first))
			continue;
		while (end < last && end->group == first->group)
			end++;
		if (!trial.count || mon->explicit_sets || try_group(&trial, first, end)) {
			result = try_group_alone(&trial, first, end);
			mon->set_count++;
		}
		for (struct pfm_event *event = first; event < end; event++)
			if (needs_turn(event))
				event->info.set = mon->set_count - 1;
	}
	trial_end(&trial);
	return result;
}

int pfm_probe_event(const struct pfm_event *event)
{
	struct perf_event_attr attr = pfm_attr_of(event);
	int fd;

	/* Closing a tracepoint waits for RCU, and a clock takes the same rights. */
	if (attr.type == PERF_TYPE_TRACEPOINT) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
	}
	fd = event->code.host_wide ? pfm_attr_open(&attr, event, -1, 0, -1) :
				     pfm_attr_open(&attr, event, 0, -1, -1);
	if (fd < 0)
		return -1;
	close(fd);
	return 0;
}

unsigned int pfm_probe_counters(void)
{
	/* Event 0 never has a fixed counter. */
	struct pfm_event event = {
		.info = { .name = "r0", .levels = PFMON_USER },
		.code = { .type = pfm_core_pmu()->type, .core = true },
	};
	struct trial trial = {};
	unsigned int counters = 0;

	while (trial_add(&trial, &event) && trial_runs(&trial))
		counters++;
	trial_end(&trial);
	return counters;
}
