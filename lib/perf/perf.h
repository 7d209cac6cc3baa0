/* SPDX-License-Identifier: MIT */
/* The perf source: everything that the module does not count, and the side band. */
#ifndef PFMON_PERF_H
#define PFMON_PERF_H

#include "../results.h"

extern const struct pfm_source pfm_source_perf;

/* Gives perf's core events their sets, after those that the monitor has. */
int pfm_probe_sets(struct pfmon *mon);

/* Fails with the reason if perf would refuse this user the event. */
int pfm_probe_event(const struct pfm_event *event);

/* How many general counters perf could have at once, just now. */
unsigned int pfm_probe_counters(void);

/* Collects what perf has said of exited threads.  The caller holds mon->lock. */
int pfm_threads_gather(struct pfmon *mon);

/*
 * Has the poll descriptor tell of a CPU that comes back online, and resumes
 * counting on those that have.  The caller holds mon->lock.
 */
void pfm_hotplug_listen(struct pfmon *mon);
void pfm_hotplug_answer(struct pfmon *mon);

/* The rest is for this directory. */

/* What read() gives; .lost only where the attribute asked for it. */
struct pfm_reading {
	uint64_t value, enabled_ns, running_ns, lost;
};

/* One descriptor. */
struct pfm_counter {
	int fd;
	struct pfm_event *event;	/* NULL if it is there for its ring */
	pid_t tid;			/* -1 for a whole CPU */
	int cpu;			/* -1 for any */
	size_t earlier;			/* the event's previous counter, from 1; or 0 */
	bool switched;			/* by start and stop; a group follows its leader */
	struct pfm_reading exited;	/* the part that is known to be other threads' */

	/* For hotplug.c */
	struct pfm_cpu *home;		/* NULL unless it dies with its CPU */
	struct pfm_reading carried;	/* by those that it has replaced */
	int64_t lag_ns;			/* of its enabled time behind the started time */
	int leader, successor;		/* descriptors */
	struct perf_event_attr attr;
};

/* Whose samples have this id. */
struct pfm_sampler {
	uint64_t id;
	const struct pfm_event *event;
};

/* What is kept for each event. */
struct pfm_tally {
	size_t last_counter;		/* from 1; 0 if perf does not serve it */
	uint64_t sampled;
	bool throttled;
	size_t throttle_ring;		/* from 1; 0 unless a callback may get it throttled */
	size_t unlike_cpus;		/* of the monitor's, whose kind of core lacks it */
};

/* For privileged.c */
struct pfm_execs {
	size_t witness;			/* a counter, from 1; or 0 */
	bool began;			/* it has seen the command run */
	char program[32];		/* the command's link in /proc */
	struct pfm_ids unmapped;	/* unsorted: threads between an exec and its first mapping */
	bool dropped;			/* one of those has lost its events */
};

struct pfm_perf {
	size_t count;
	struct pfm_counter *counters;
	struct pfm_tally *tallies;
	bool missed_threads;
	size_t sampler_count;
	struct pfm_sampler *samplers;	/* by rising id */
	struct pfm_hotplug *hotplug;	/* for PFMON_TARGET_CPUS */

	struct pfm_rings own_rings;	/* whose records are not the user's */
	bool lost_records;		/* of those */
	struct pfm_parts threads;	/* names, and the counts of those that have exited */
	struct pfm_rings throttle_rings;
	struct pfm_execs execs;
};

/*
 * Whether inheriting threads are asked for their own counts.  That takes a
 * counter on each CPU, which would undo the module's cheap forks.
 */
static inline bool pfm_splits_by_thread(const struct pfmon *mon)
{
	return pfm_has_flag(mon, PFMON_PER_THREAD) && pfm_inherits(mon) && !mon->module;
}

#define PFM_SAMPLE_TYPE \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

extern const struct pfm_ring_format pfm_format_samples, pfm_format_side_band, pfm_format_exits;

/* For counting; it starts disabled. */
struct perf_event_attr pfm_attr_of(const struct pfm_event *event);

/* Returns the descriptor, or fails with the cause.  @event may be NULL. */
int pfm_attr_open(struct perf_event_attr *attr, const struct pfm_event *event, pid_t tid, int cpu,
		  int leader);

/* The period that perf really uses. */
uint64_t pfm_period_of(const struct pfm_event *event);

int pfm_counters_open(struct pfmon *mon);
void pfm_counters_close(struct pfmon *mon);

int pfm_counter_read(const struct pfm_counter *counter, struct pfm_reading *reading);

/* Makes the samples of @fd, the newest descriptor, known as @event's. */
int pfm_sampler_add(struct pfm_perf *perf, int fd, const struct pfm_event *event);

/* Fills in a count from a reading. */
struct pfmon_count pfm_count_of(const struct pfmon *mon, const struct pfm_counter *counter,
				const struct pfm_reading *reading);

/* Throttling of events with callbacks.  The last two are async-signal-safe. */
int pfm_throttle_watch(struct pfmon *mon);
/* At each of the event's signals. */
void pfm_throttle_collect(struct pfmon *mon, const struct pfm_event *event);
bool pfm_was_throttled(const struct pfmon *mon, const struct pfm_event *event);

/* Looks for set-uid programs in the side band. */
int pfm_privileged_note(struct pfmon *mon, const struct pfmon_record *record);
/* PFMON_GAP_PRIVILEGED if one is known to have run, or 0.  Async-signal-safe. */
uint32_t pfm_privileged_gap(struct pfmon *mon);

int pfm_threads_add(struct pfmon *mon, pid_t tid);
int pfm_threads_note(struct pfmon *mon, const struct pfmon_record *record);

/* Whether every thread that inherited the event has reported its own count. */
bool pfm_threads_all_reported(const struct pfmon *mon, const struct pfm_event *event);

/* Adds the threads that have reported, and everyone's names. */
int pfm_threads_read(const struct pfmon *mon, struct pfm_parts *parts);

#endif
