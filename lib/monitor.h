/* SPDX-License-Identifier: MIT */
/* A monitor, and what it asks of the two sources that count for it. */
#ifndef PFMON_MONITOR_H
#define PFMON_MONITOR_H

#include <errno.h>
#include <pthread.h>

#include <perfmon/reader.h>
#include <pfmon.h>

#include "error.h"
#include "names/names.h"
#include "ring.h"
#include "util.h"

#define PFM_MAX_EVENTS 16384

struct pfm_event {
	struct pfmon_event info;
	size_t index;
	size_t group;			/* neighbours with the same group share a set */
	uint16_t reg;			/* its PMC and PMD, if the module serves it */
	uint16_t capacity;		/* how many like it fit in a set; 0 until that matters */
	struct pfmon_period period;
	pfmon_overflow_fn *call;
	void *call_data;
	struct pfm_code code;		/* last, since it is large and needs no clearing */
};

struct pfm_parts;

/*
 * A source touches only the events whose info.source it is.  Results come in
 * arrays with an element for every event of the monitor.
 */
struct pfm_source {
	int (*attach)(struct pfmon *mon);
	int (*start)(struct pfmon *mon);
	int (*stop)(struct pfmon *mon);
	int (*read)(struct pfmon *mon, struct pfmon_count *counts, size_t n);
	/* Returns 1 if some time went uncounted. */
	int (*read_raw)(struct pfmon *mon, uint64_t *values);
	int (*read_parts)(struct pfmon *mon, struct pfm_parts *parts);
	int (*sample_totals)(struct pfmon *mon, const struct pfm_event *event,
			     struct pfmon_sample_totals *totals);
	/* Undoes attach(), however far that came. */
	void (*detach)(struct pfmon *mon);
};

enum pfm_state {
	PFM_NEW,
	PFM_PLANNED,
	PFM_ATTACHED,
};

struct pfmon {
	struct pfm_reader reader;	/* the module's, if that has every event */
	enum pfm_state state;
	struct pfmon_options options;	/* with defaults filled in, and its own strings */
	struct pfm_ids cpus;		/* of PFMON_TARGET_CPUS */

	size_t event_count;
	struct pfm_event *events;	/* and then their names */
	bool explicit_sets;
	bool unscaled;			/* for regions: pfmon_read() may skip the estimates */

	int set_count;
	char *passed_over;		/* why the module serves nothing */

	/* In the order of starting: the module last, so that it counts the least of us. */
	const struct pfm_source *sources[2];
	size_t source_count;
	struct pfm_perf *perf;
	struct pfm_module *module;
	bool plain;			/* one call reads it all: one context, few events, no period */

	bool has_listeners;
	int poll_fd;
	pthread_mutex_t lock;		/* recursive; for the rings and what they feed */
	struct pfm_rings rings;
};

#define for_each_event(event, mon) \
	for (struct pfm_event *event = (mon)->events, *event##_end = event + (mon)->event_count; \
	     event < event##_end; event++)

static inline bool pfm_has_flag(const struct pfmon *mon, uint64_t flags)
{
	return mon->options.flags & flags;
}

static inline bool pfm_is_sampled(const struct pfm_event *event)
{
	return event->period.long_period && !event->call;
}

static inline bool pfm_inherits(const struct pfmon *mon)
{
	return pfm_has_flag(mon, PFMON_INHERIT) || mon->options.target == PFMON_TARGET_PROCESS;
}

/* A NULL monitor comes from a failed open, whose message is kept. */
static inline int pfm_expect_monitor(const struct pfmon *mon)
{
	if (mon)
		return 0;
	errno = EINVAL;
	return -1;
}

/* Async-signal-safe. */
static inline int pfm_expect_attached(const struct pfmon *mon)
{
	if (pfm_expect_monitor(mon))
		return -1;
	if (mon->state != PFM_ATTACHED)
		return pfm_fail_const(EINVAL, "the monitor has no target; call pfmon_attach() first");
	return 0;
}

/* Replaces PFMON_SOURCE_ANY with what $PFMON_SOURCE says. */
int pfm_source_from_environment(enum pfmon_source *source);

/* Fills in the names, codes and groups of mon->events. */
int pfm_events_parse(struct pfmon *mon, const char *text);

/* How much a plan tries beforehand. */
enum pfm_care {
	PFM_HOPEFUL,			/* nothing: the attach finds out */
	PFM_CAREFUL,			/* the module's sets */
	PFM_THOROUGH,			/* also the events that an attach would check anyway */
};

int pfm_plan(struct pfmon *mon, enum pfm_care care);

/* Fails unless this machine may have the event. */
int pfm_expect_present(const struct pfm_code *code, const char *name);

/* What a refused request wanted, for pfm_fail_denied(). */
struct pfm_wish {
	const char *name;
	bool kernel;
	bool whole_cpu;
	pid_t pid;			/* 0 for the caller */
};

/* Fail with the real cause of an EPERM or EACCES, or of an error that any source can meet. */
int pfm_fail_denied(const struct pfm_wish *wish);
int pfm_fail_system(int error, const struct pfm_wish *wish);

#endif
