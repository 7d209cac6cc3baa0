// SPDX-License-Identifier: MIT
/* From an event set to the monitor that counts for it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "component.h"

/* PAPI's mark on a name that it lists, but that is no event as it stands. */
#define NOT_ENCODED 0xffffff

/*
 * Besides the processor's masks, PAPI offers perf_event's attributes as masks.
 * cpu=N stands for a target, and the others ask for nothing when they are 0.
 */
static bool is_left_out(const char *mask, size_t length)
{
	static const char * const unset[] = { "excl=0", "pinned=0", "precise=0", "hw_smpl=0" };

	for (size_t i = 0; i < sizeof(unset) / sizeof(*unset); i++)
		if (length == strlen(unset[i]) && !strncasecmp(mask, unset[i], length))
			return true;
	return !strncasecmp(mask, "cpu=", strlen("cpu="));
}

static void write_name(FILE *list, const struct native_event_t *event)
{
	const char *mask = event->mask_string;

	/* Without "perf::" a tracepoint is perf's own name, which is far quicker to find. */
	fputs(event->attr.type == PERF_TYPE_TRACEPOINT && *mask ? event->base_name :
								  event->pmu_plus_name, list);
	for (size_t length; *mask; mask += length + !!mask[length]) {
		length = strcspn(mask, ":");
		if (!is_left_out(mask, length))
			fprintf(list, ":%.*s", (int)length, mask);
	}
}

static struct pfmon *new_monitor(const struct event_set *set, const char *events)
{
	struct pfmon_options options = {
		.size = sizeof(options),
		/* Children are followed only while the counters are held. */
		.flags = set->options.inherit ? PFMON_INHERIT : PFMON_YIELD,
		.levels = set->options.levels,
		.overflow_signal = _perfmon_vector.cmp_info.hardware_intr_sig,
	};
	char cpu[16];

	if (set->options.tid) {
		options.target = PFMON_TARGET_THREAD;
		options.pid = set->options.tid;
	} else if (set->options.cpu >= 0) {
		snprintf(cpu, sizeof(cpu), "%d", set->options.cpu);
		options.target = PFMON_TARGET_CPUS;
		options.cpus = cpu;
	}
	return pfmon_new(events, &options);
}

/* Events with the same @groups, which are neighbours in @positions, share a set. */
static struct pfmon *monitor_of(const struct event_set *set, const int *positions,
				const int *groups, int count)
{
	struct pfmon *mon = NULL;
	char *events = NULL;
	size_t size;
	FILE *list = open_memstream(&events, &size);

	if (!list)
		return NULL;
	for (int i = 0; i < count; i++) {
		bool opens = !i || groups[positions[i - 1]] != groups[positions[i]];
		bool closes = i == count - 1 || groups[positions[i + 1]] != groups[positions[i]];

		fprintf(list, "%s%s", i ? "," : "", opens && !closes ? "{" : "");
		write_name(list, papi_native_event(set->codes[positions[i]]));
		fputs(closes && !opens ? "}" : "", list);
	}
	if (!fclose(list))
		mon = new_monitor(set, events);
	free(events);
	return mon;
}

static int check_natives(const struct event_set *set, int first)
{
	for (int i = first; i < set->count; i++) {
		const struct native_event_t *event = papi_native_event(set->codes[i]);

		if (!event)
			return PAPI_ENOEVNT;
		if (event->attr.type == PERF_TYPE_HARDWARE && event->attr.config == NOT_ENCODED) {
			PAPIERROR("libpfm4 cannot encode %s; add a mask, or give its mask a value",
				  event->allocated_name);
			return PAPI_EINVAL;
		}
		if (event->cpu >= 0 && event->cpu != set->options.cpu) {
			PAPIERROR("%s names a CPU; attach its event set there with PAPI_CPU_ATTACH",
				  event->allocated_name);
			return PAPI_ENOSUPP;
		}
	}
	return PAPI_OK;
}

int papi_set_check(const struct event_set *set, int first)
{
	int error = check_natives(set, first);

	for (int i = first; !error && i < set->count; i++) {
		struct pfmon *mon = monitor_of(set, &i, set->codes, 1);

		if (pfmon_attach(mon))
			error = papi_failure();
		pfmon_close(mon);
	}
	return error;
}

bool papi_event_is_absent(int code)
{
	const struct event_set set = { .options.cpu = -1, .codes = { code } };
	const struct native_event_t *event = papi_native_event(code);
	struct pfmon *mon;
	char raw[32];
	bool absent;

	if (!event)
		return false;
	/* Finding a name takes many times as long as the rest, and PAPI has the code already. */
	snprintf(raw, sizeof(raw), "r%jx", (uintmax_t)event->attr.config);
	mon = event->attr.type == PERF_TYPE_RAW && !event->attr.config1 ? new_monitor(&set, raw) :
	      monitor_of(&set, set.positions, set.codes, 1);
	absent = pfmon_plan(mon) < 0 && errno == ENOENT;
	pfmon_close(mon);
	return absent;
}

static void merge_groups(int *groups, int count, int from, int to)
{
	for (int i = 0; i < count; i++)
		if (groups[i] == from)
			groups[i] = to;
}

/* A difference of estimates from different slices could be anything, even negative. */
static void group_operands(const struct event_set *set, int *groups)
{
	for (int i = 0; i < set->info->NumberOfEvents; i++) {
		const int *operands = set->info->EventInfoArray[i].pos;

		for (int k = 1; k < PAPI_EVENTS_IN_DERIVED_EVENT && operands[k] >= 0; k++)
			merge_groups(groups, set->count, groups[operands[k]], groups[operands[0]]);
	}
}

/* Without pfmon_plan(), which would open each event once more, as a trial. */
static int attach(struct event_set *set, bool grouped)
{
	int groups[MAX_EVENTS] = {}, next = 0;

	for (int i = 0; i < set->count; i++)
		groups[i] = i;
	if (grouped)
		group_operands(set, groups);
	for (int group = 0; group < set->count; group++)
		for (int i = 0; i < set->count; i++)
			if (groups[i] == group)
				set->positions[next++] = i;

	pfmon_close(set->mon);
	set->mon = monitor_of(set, set->positions, groups, set->count);
	for (int i = 0; i < set->count; i++) {
		int threshold = set->thresholds[set->positions[i]];

		if (threshold &&
		    pfmon_on_overflow(set->mon, (size_t)i, (uint64_t)threshold, papi_on_overflow, set))
			return -1;
	}
	return pfmon_attach(set->mon);
}

static bool takes_turns(const struct pfmon *mon)
{
	for (size_t i = 0; i < pfmon_event_count(mon); i++)
		if (pfmon_event(mon, i)->set > 0)
			return true;
	return false;
}

static int make_monitor(struct event_set *set)
{
	int failed = attach(set, set->options.multiplexed);

	/* Derived events that share operands may chain into more than a set can hold. */
	if (failed && errno == ENOSPC && set->options.multiplexed)
		failed = attach(set, false);
	if (failed)
		return papi_failure();
	if (!set->options.multiplexed && takes_turns(set->mon))
		return PAPI_ECNFLCT;
	if (set->options.multiplexed) {
		set->estimates = calloc(1, sizeof(*set->estimates));
		if (!set->estimates)
			return PAPI_ENOMEM;
	}
	return PAPI_OK;
}

int papi_set_open(struct event_set *set)
{
	int error;

	papi_set_close(set);
	error = check_natives(set, 0) ?: make_monitor(set);
	if (error)
		papi_set_close(set);
	return error;
}

void papi_set_close(struct event_set *set)
{
	pfmon_close(set->mon);
	free(set->estimates);
	set->mon = NULL;
	set->estimates = NULL;
	set->running = false;
	set->direct = false;
	set->has_gaps = 0;
	set->gaps = 0;
	set->missed_ns = 0;
	set->forks = papi_forks;
	memset(set->raw, 0, (size_t)set->count * sizeof(*set->raw));
}
