// SPDX-License-Identifier: MIT
/* A monitor's life: options, adjustments, attach, start, stop and close. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "error.h"
#include "monitor.h"
#include "overflow.h"

#define KNOWN_FLAGS (2 * PFMON_FRAME_REGISTERS - 1)
#define ALL_LEVELS (PFMON_USER | PFMON_KERNEL)
#define MAX_STRUCT_SIZE 4096
#define DEFAULT_SIGNAL (SIGRTMIN + 4)

_Static_assert(PFMON_MAX_RING_BYTES / 4096 <= PFM_MAX_RING_PAGES &&
	       PFMON_MAX_STACK_BYTES <= PFM_MAX_STACK_COPY, "the module takes what we do");

const char *pfmon_version(void)
{
	return PFMON_VERSION;
}

/* Accepts a structure from an older caller, or from a newer one that uses nothing new. */
static int copy_sized(void *to, size_t size, const void *from)
{
	size_t given = *(const size_t *)from;

	if (given < sizeof(size_t) || given > MAX_STRUCT_SIZE)
		return pfm_fail(EINVAL, "a structure has the size %zu; set its .size to its sizeof",
				given);
	for (size_t i = size; i < given; i++)
		if (((const char *)from)[i])
			return pfm_fail(E2BIG, "an option is newer than libpfmon %s; upgrade it",
					PFMON_VERSION);
	memset(to, 0, size);
	memcpy(to, from, MIN(size, given));
	return 0;
}

int pfm_source_from_environment(enum pfmon_source *source)
{
	const char *name = secure_getenv("PFMON_SOURCE");

	if (*source != PFMON_SOURCE_ANY || !name || !*name)
		return 0;
	for (; *source <= PFMON_SOURCE_PERF; ++*source)
		if (!strcasecmp(name, pfmon_source_name(*source)))
			return 0;
	return pfm_fail(EINVAL, "PFMON_SOURCE is '%s'; set it to perfmon, perf or any", name);
}

/* The kernel shows only online CPUs in an affinity, and that is far cheaper to ask than sysfs. */
static bool may_run_on_all(const struct pfm_ids *cpus)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return false;
	for (size_t i = 0; i < cpus->count; i++)
		if (!CPU_ISSET((size_t)cpus->ids[i], &allowed))
			return false;
	return true;
}

static int choose_cpus(struct pfmon *mon, const char *list)
{
	struct pfm_ids online;
	int result;

	if (!list)
		return pfm_cpus_online(&mon->cpus);
	if (pfm_cpus_parse(&mon->cpus, list))
		return -1;
	if (may_run_on_all(&mon->cpus))
		return 0;
	result = pfm_cpus_online(&online);
	for (size_t i = 0; !result && i < mon->cpus.count; i++)
		if (!pfm_ids_have(&online, mon->cpus.ids[i]))
			result = pfm_fail(ENODEV, "CPU %d is offline or does not exist; lscpu lists the online ones",
					  mon->cpus.ids[i]);
	free(online.ids);
	return result;
}

static int check_options(const struct pfmon_options *options)
{
	bool needs_pid = options->target != PFMON_TARGET_SELF &&
			 options->target != PFMON_TARGET_CPUS;

	if (options->flags & ~(uint64_t)KNOWN_FLAGS || options->levels & ~ALL_LEVELS ||
	    options->target > PFMON_TARGET_CPUS || options->source > PFMON_SOURCE_PERF)
		return pfm_fail(EINVAL, "the options have an unknown flag, level, target or source; zero what you do not use");
	if (options->pid < 0 || (!needs_pid && options->pid))
		return pfm_fail(EINVAL, "the pid %d does not suit the target; set .target too",
				options->pid);
	if (options->cpus && options->target != PFMON_TARGET_CPUS)
		return pfm_fail(EINVAL, "a list of CPUs needs the target PFMON_TARGET_CPUS");
	if (options->flags & PFMON_YIELD && options->target == PFMON_TARGET_EXEC)
		return pfm_fail(EINVAL, "a monitor that an exec starts must hold its counters; drop PFMON_YIELD");
	if (options->ring_bytes > PFMON_MAX_RING_BYTES)
		return pfm_fail(EINVAL, "a ring of %zu bytes is too large; ask for at most %d MiB",
				options->ring_bytes, PFMON_MAX_RING_BYTES >> 20);
	if (options->stack_bytes > PFMON_MAX_STACK_BYTES)
		return pfm_fail(EINVAL, "a stack copy of %u bytes is too large; ask for at most %d",
				options->stack_bytes, PFMON_MAX_STACK_BYTES);
	return 0;
}

static int take_options(struct pfmon *mon, const struct pfmon_options *given)
{
	struct pfmon_options options = {};

	if (given && copy_sized(&options, sizeof(options), given))
		return -1;
	if (check_options(&options) || pfm_source_from_environment(&options.source))
		return -1;
	if (options.target == PFMON_TARGET_CPUS) {
		if (choose_cpus(mon, options.cpus))
			return -1;
		options.flags &= ~(uint64_t)(PFMON_INHERIT | PFMON_PER_THREAD);
		options.cpus = NULL;
	}
	if (options.mux_policy) {
		options.mux_policy = strdup(options.mux_policy);
		if (!options.mux_policy)
			return pfm_fail_memory();
	}
	options.levels = options.levels ?: PFMON_USER;
	options.overflow_signal = options.overflow_signal ?: DEFAULT_SIGNAL;
	options.stack_bytes = roundup(options.stack_bytes, sizeof(uint64_t));
	mon->options = options;
	return 0;
}

/* @chosen: the levels were asked of this very event, and are not just the default. */
static int apply_levels(struct pfm_event *event, unsigned int levels, bool chosen)
{
	if (event->code.kernel_only && !(levels & PFMON_KERNEL)) {
		if (chosen)
			return pfm_fail(EINVAL, "'%s' happens only in the kernel, so user mode would count 0; drop the user level",
					event->info.name);
		levels = ALL_LEVELS;
	}
	if (!pfm_code_has_levels(&event->code) && !chosen)
		levels = ALL_LEVELS;
	event->info.levels = levels;
	return 0;
}

static int set_up(struct pfmon *mon, const char *events, const struct pfmon_options *options)
{
	if (take_options(mon, options) || pfm_events_parse(mon, events ?: ""))
		return -1;
	for_each_event(event, mon)
		if (apply_levels(event, event->code.levels ?: mon->options.levels,
				 event->code.levels))
			return -1;
	return 0;
}

struct pfmon *pfmon_new(const char *events, const struct pfmon_options *options)
{
	struct pfmon *mon = malloc(sizeof(*mon));

	if (!mon) {
		pfm_fail_memory();
		return NULL;
	}
	*mon = (struct pfmon){ .poll_fd = -1, .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP };
	if (set_up(mon, events, options)) {
		pfmon_close(mon);
		return NULL;
	}
	return mon;
}

struct pfmon *pfmon_open(const char *events, const struct pfmon_options *options)
{
	struct pfmon *mon = pfmon_new(events, options);

	if (mon && pfmon_attach(mon)) {
		pfmon_close(mon);
		return NULL;
	}
	return mon;
}

static void detach(struct pfmon *mon)
{
	int error = errno;

	pfm_overflow_forget(mon);
	pfm_rings_close(&mon->rings);
	for (size_t i = 0; i < mon->source_count; i++)
		mon->sources[i]->detach(mon);
	if (mon->poll_fd >= 0)
		close(mon->poll_fd);
	mon->poll_fd = -1;
	mon->source_count = 0;
	mon->state = PFM_NEW;
	errno = error;
}

void pfmon_close(struct pfmon *mon)
{
	if (!mon)
		return;
	detach(mon);
	free((char *)mon->options.mux_policy);
	free(mon->cpus.ids);
	free(mon->events);
	free(mon->passed_over);
	free(mon);
}

size_t pfmon_event_count(const struct pfmon *mon)
{
	return mon ? mon->event_count : 0;
}

const struct pfmon_event *pfmon_event(const struct pfmon *mon, size_t event)
{
	if (pfm_expect_monitor(mon))
		return NULL;
	if (event < mon->event_count)
		return &mon->events[event].info;
	pfm_fail(ERANGE, "there is no event number %zu; they are numbered from 0 to %zu", event,
		 mon->event_count - 1);
	return NULL;
}

static bool adjustable(const struct pfmon *mon, size_t event)
{
	if (!pfmon_event(mon, event))
		return false;
	if (mon->state != PFM_NEW)
		pfm_fail(EBUSY, "the monitor is already planned; adjust it straight after pfmon_new()");
	return mon->state == PFM_NEW;
}

int pfmon_set_levels(struct pfmon *mon, size_t event, unsigned int levels)
{
	if (!adjustable(mon, event))
		return -1;
	if (!levels || levels & ~ALL_LEVELS)
		return pfm_fail(EINVAL, "%#x are no levels; use PFMON_USER, PFMON_KERNEL or both",
				levels);
	return apply_levels(&mon->events[event], levels, true);
}

static int set_period(struct pfmon *mon, size_t index, struct pfmon_period period,
		      pfmon_overflow_fn *call)
{
	period.long_period = period.long_period ?: period.short_period;
	period.short_period = period.short_period ?: period.long_period;
	if (!period.long_period || (period.long_period | period.short_period) > INT64_MAX)
		return pfm_fail(EINVAL, "the period of '%s' is out of range; give one from 1 to 2^63 - 1",
				mon->events[index].info.name);
	for_each_event(other, mon)
		if (other->period.long_period && !other->call != !call)
			return pfm_fail(EINVAL, "one monitor cannot both record samples and call back; open two");
	mon->events[index].period = period;
	mon->events[index].call = call;
	return 0;
}

int pfmon_set_period(struct pfmon *mon, size_t event, const struct pfmon_period *period)
{
	struct pfmon_period copy;

	if (!adjustable(mon, event) || copy_sized(&copy, sizeof(copy), period))
		return -1;
	return set_period(mon, event, copy, NULL);
}

int pfmon_on_overflow(struct pfmon *mon, size_t event, uint64_t period, pfmon_overflow_fn *call,
		      void *data)
{
	if (!adjustable(mon, event))
		return -1;
	if (!call || mon->options.target != PFMON_TARGET_SELF || pfm_has_flag(mon, PFMON_INHERIT) ||
	    mon->events[event].code.host_wide)
		return pfm_fail(EINVAL, "a callback needs a function, and an event of the calling thread alone; otherwise use pfmon_set_period()");
	if (mon->options.overflow_signal < 0 || mon->options.overflow_signal > SIGRTMAX)
		return pfm_fail(EINVAL, "there is no signal %d; choose another in .overflow_signal",
				mon->options.overflow_signal);
	if (pfm_has_flag(mon, PFMON_TRACE_SLICES))
		return pfm_fail(EINVAL, "one monitor cannot both record slices and call back; drop PFMON_TRACE_SLICES");
	mon->events[event].call_data = data;
	return set_period(mon, event, (struct pfmon_period){ .long_period = period }, call);
}

static int attach(struct pfmon *mon, enum pfm_care care)
{
	uint64_t unused[PFM_MAX_PMDS];

	if (pfm_plan(mon, care))
		return -1;
	if (mon->options.target == PFMON_TARGET_SELF)
		mon->options.pid = gettid();
	else if (mon->options.target != PFMON_TARGET_CPUS && !mon->options.pid)
		return pfm_fail(EINVAL, "the target has no pid; set .pid in the options");

	/* The module goes first, so that perf finds the counters that are left. */
	for (size_t i = mon->source_count; i--;) {
		if (mon->sources[i]->attach(mon)) {
			detach(mon);
			return -1;
		}
	}
	mon->state = PFM_ATTACHED;
	/* So that the caller's first read finds its code in memory. */
	if (mon->reader.thread)
		pfmon_read_raw(mon, unused);
	return 0;
}

int pfmon_attach(struct pfmon *mon)
{
	if (pfm_expect_monitor(mon))
		return -1;
	if (mon->state == PFM_ATTACHED)
		return pfm_fail(EBUSY, "the monitor is already attached; make another");
	/* The first plan nearly always fits, and trying it costs as much as using it. */
	if (mon->state == PFM_NEW && !attach(mon, PFM_HOPEFUL))
		return 0;
	return attach(mon, PFM_CAREFUL);
}

static __attribute__((noinline)) int undo_start(struct pfmon *mon, size_t started)
{
	int error = errno;

	while (started--)
		mon->sources[started]->stop(mon);
	errno = error;
	return -1;
}

int pfmon_start(struct pfmon *mon)
{
	if (pfm_expect_attached(mon))
		return -1;
	for (size_t i = 0; i < mon->source_count; i++)
		if (mon->sources[i]->start(mon))
			return undo_start(mon, i);
	return 0;
}

int pfmon_stop(struct pfmon *mon)
{
	int result = 0;

	if (pfm_expect_attached(mon))
		return -1;
	for (size_t i = mon->source_count; i--;)
		result |= mon->sources[i]->stop(mon);
	return result;
}
