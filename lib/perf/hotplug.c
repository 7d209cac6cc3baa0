// SPDX-License-Identifier: MIT
/*
 * When a CPU goes offline, perf stops its events for good and breaks up their
 * groups.  So each CPU has a witness, an idle event in its first counter's
 * group, which is alone from then on.  Once the CPU is back each counter is
 * opened again under its old descriptor, and carries its old reading along.
 */
#include <fcntl.h>
#include <linux/netlink.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hotplug.h"

/* A witness's reading: the number of members, and a value for each. */
#define MAX_GROUP 128
#define KERNEL_UEVENTS 1

#define for_each_counter_on(counter, perf, cpu) \
	for (struct pfm_counter *counter = &(perf)->counters[(cpu)->first]; \
	     counter <= &(perf)->counters[(cpu)->witness]; counter++)

int pfm_hotplug_open(struct pfmon *mon)
{
	struct pfm_hotplug *hotplug;

	if (mon->options.target != PFMON_TARGET_CPUS)
		return 0;
	hotplug = calloc(1, sizeof(*hotplug) + mon->cpus.count * sizeof(*hotplug->cpus));
	if (!hotplug)
		return pfm_fail_memory();
	hotplug->opener = getpid();
	hotplug->uevents = -1;
	mon->perf->hotplug = hotplug;
	return 0;
}

void pfm_hotplug_close(struct pfmon *mon)
{
	struct pfm_hotplug *hotplug = mon->perf->hotplug;

	if (hotplug && hotplug->uevents >= 0)
		close(hotplug->uevents);
	free(hotplug);
}

static void set_clock(struct pfm_hotplug *hotplug, bool started)
{
	struct timespec time;
	uint64_t now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &time);
	now = pfm_nanoseconds(&time);
	if (hotplug->started_at)
		hotplug->started_ns += now - hotplug->started_at;
	hotplug->started_at = started ? now : 0;
}

void pfm_hotplug_set_started(struct pfmon *mon, bool started)
{
	if (mon->perf->hotplug)
		set_clock(mon->perf->hotplug, started);
}

void pfm_hotplug_enter(struct pfmon *mon, bool may_allocate)
{
	struct pfm_hotplug *hotplug = mon->perf->hotplug;

	if (!hotplug)
		return;
	pthread_mutex_lock(&mon->lock);
	if (hotplug->depth++)
		return;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	hotplug->may_allocate = may_allocate;
	set_clock(hotplug, hotplug->started_at);
}

void pfm_hotplug_leave(struct pfmon *mon)
{
	if (!mon->perf->hotplug)
		return;
	mon->perf->hotplug->depth--;
	pthread_mutex_unlock(&mon->lock);
}

static bool has_died(const struct pfm_perf *perf, const struct pfm_cpu *cpu)
{
	uint64_t group[1 + MAX_GROUP];

	return read(perf->counters[cpu->witness].fd, group, sizeof(group)) > 0 && group[0] == 1;
}

/* A dead counter is not read again, since its enabled time would run once more after a start. */
static void retire(struct pfm_perf *perf, struct pfm_cpu *cpu)
{
	uint64_t covered_ns;

	for_each_counter_on(counter, perf, cpu) {
		struct pfm_reading last;

		if (counter->event && !pfm_counter_read(counter, &last))
			counter->carried = last;
	}
	cpu->away = true;
	/* It died after our last look, and in no started time if none has passed since. */
	covered_ns = perf->counters[cpu->first].carried.enabled_ns + cpu->away_ns;
	if (cpu->seen_ns < perf->hotplug->started_ns)
		cpu->seen_ns = MIN(MAX(cpu->seen_ns, covered_ns), perf->hotplug->started_ns - 1);
}

/* This file waits for a change that is under way, in which perf would accept an event in vain. */
static bool is_online(const struct pfm_cpu *cpu)
{
	long online = 1;

	pfm_file_number(&online, "/sys/devices/system/cpu/cpu%d/online", cpu->id);
	return online;
}

static bool open_successor(struct pfm_perf *perf, struct pfm_counter *counter, int leader)
{
	int fd = (int)syscall(SYS_perf_event_open, &counter->attr, -1, counter->cpu, leader,
			      PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return false;
	/* The ring stays: its mapping keeps the event that owns it. */
	if (counter->attr.sample_type && (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, counter->fd) ||
					  (counter->event && pfm_sampler_add(perf, fd, counter->event)))) {
		close(fd);
		return false;
	}
	counter->successor = fd;
	return true;
}

static int successor_of_leader(const struct pfm_perf *perf, const struct pfm_counter *counter)
{
	for (const struct pfm_counter *other = counter; counter->leader >= 0; other--)
		if (other->fd == counter->leader)
			return other->successor;
	return -1;
}

/* All of the CPU's counters, or none. */
static void resume(struct pfm_perf *perf, struct pfm_cpu *cpu)
{
	struct pfm_counter *first = &perf->counters[cpu->first], *end = first;

	while (end <= &perf->counters[cpu->witness] &&
	       open_successor(perf, end, successor_of_leader(perf, end)))
		end++;
	cpu->away = end <= &perf->counters[cpu->witness];
	for (struct pfm_counter *counter = first; counter < end; counter++) {
		if (!cpu->away)
			dup3(counter->successor, counter->fd, O_CLOEXEC);
		if (!cpu->away && counter->switched && perf->hotplug->started_at)
			ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
		close(counter->successor);
	}
}

/* A forked child's events would write into its parent's rings. */
static bool may_resume(const struct pfm_perf *perf)
{
	return (perf->hotplug->may_allocate || !perf->sampler_count) &&
	       perf->hotplug->opener == getpid();
}

static void attend(struct pfm_perf *perf, struct pfm_cpu *cpu)
{
	struct pfm_hotplug *hotplug = perf->hotplug;
	sigset_t all, blocked;

	/* A handler may read the monitor. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &blocked);
	if (!cpu->away)
		retire(perf, cpu);
	if (may_resume(perf) && is_online(cpu)) {
		resume(perf, cpu);
		set_clock(hotplug, hotplug->started_at);
	}
	cpu->away_ns += hotplug->started_ns - cpu->seen_ns;
	cpu->seen_ns = hotplug->started_ns;
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

void pfm_hotplug_look(struct pfmon *mon, struct pfm_cpu *cpu)
{
	struct pfm_perf *perf = mon->perf;
	int error = errno;

	if (perf->hotplug->depth > 1)
		return;
	if (cpu->away || has_died(perf, cpu))
		attend(perf, cpu);
	else
		cpu->seen_ns = perf->hotplug->started_ns;
	errno = error;
}

void pfm_hotplug_look_at_all(struct pfmon *mon)
{
	struct pfm_hotplug *hotplug = mon->perf->hotplug;

	for (size_t i = 0; hotplug && i < hotplug->count; i++)
		pfm_hotplug_look(mon, &hotplug->cpus[i]);
}

static void look_from_outside(struct pfmon *mon)
{
	pfm_hotplug_enter(mon, true);
	pfm_hotplug_look_at_all(mon);
	pfm_hotplug_leave(mon);
}

/* Where the socket is refused or stays silent, as in some containers, the next read resumes. */
void pfm_hotplug_listen(struct pfmon *mon)
{
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };
	struct pfm_hotplug *hotplug = mon->perf ? mon->perf->hotplug : NULL;
	int fd;

	if (!hotplug || !hotplug->count || hotplug->listening)
		return;
	hotplug->listening = true;
	fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT);
	if (fd < 0)
		return;
	if (bind(fd, (const struct sockaddr *)&kernel, sizeof(kernel)) || pfm_poll_watch(mon, fd))
		close(fd);
	else
		hotplug->uevents = fd;
	look_from_outside(mon);
}

/* Devices change seldom, so what the kernel says of them is not even read. */
void pfm_hotplug_answer(struct pfmon *mon)
{
	struct pfm_hotplug *hotplug = mon->perf ? mon->perf->hotplug : NULL;
	bool news;

	if (!hotplug)
		return;
	news = hotplug->uevents < 0;
	while (hotplug->uevents >= 0 && (recv(hotplug->uevents, NULL, 0, 0) >= 0 || errno == ENOBUFS))
		news = true;
	if (news)
		look_from_outside(mon);
}
