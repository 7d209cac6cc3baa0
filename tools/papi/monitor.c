// SPDX-License-Identifier: MIT
/* From an event set to the monitor that counts for it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "component.h"

/* PAPI adds the mask cpu=N to libpfm4's, and it stands for a target. */
static void write_name(FILE *list, const struct native_event_t *event)
{
	const char *mask = event->mask_string;

	fputs(event->pmu_plus_name, list);
	for (int length; *mask; mask += length + !!mask[length]) {
		length = (int)strcspn(mask, ":");
		if (strncasecmp(mask, "cpu=", strlen("cpu=")) != 0)
			fprintf(list, ":%.*s", length, mask);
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

static int check_cpus(const struct event_set *set, int first)
{
	for (int i = first; i < set->count; i++) {
		const struct native_event_t *event = papi_native_event(set->codes[i]);

		if (!event)
			return PAPI_ENOEVNT;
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
	int error = check_cpus(set, first);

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
	struct pfmon *mon;
	bool absent;

	if (!papi_native_event(code))
		return false;
	mon = monitor_of(&set, set.positions, set.codes, 1);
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

/* Returns the number of sets, or -1. */
static int plan(struct event_set *set, bool grouped)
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
	return pfmon_plan(set->mon);
}

static int make_monitor(struct event_set *set)
{
	int sets = plan(set, set->options.multiplexed);

	/* Derived events that share operands may chain into more than a set can hold. */
	if (sets < 0 && errno == ENOSPC && set->options.multiplexed)
		sets = plan(set, false);
	if (sets > 1 && !set->options.multiplexed)
		return PAPI_ECNFLCT;
	if (sets < 0 || pfmon_attach(set->mon))
		return papi_failure();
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
	error = check_cpus(set, 0) ?: make_monitor(set);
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
	set->has_gaps = false;
	set->missed_ns = 0;
	set->forks = papi_forks;
	memset(set->raw, 0, (size_t)set->count * sizeof(*set->raw));
}
