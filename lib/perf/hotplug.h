/* SPDX-License-Identifier: MIT */
/* A monitor of whole CPUs, which may go offline and come back.  For any other these do nothing. */
#ifndef PFMON_PERF_HOTPLUG_H
#define PFMON_PERF_HOTPLUG_H

#include "perf.h"

struct pfm_cpu {
	int id;
	size_t first, witness;		/* its counters, of which the witness is the last */
	bool away;			/* they are dead, and not yet replaced */
	uint64_t away_ns;		/* started time that they have missed */
	uint64_t seen_ns;		/* the started time at our last look */
};

/* mon->lock guards it. */
struct pfm_hotplug {
	uint64_t started_ns, started_at;	/* by our own clock */
	unsigned int depth;		/* above 1 in a signal handler that interrupted us */
	bool may_allocate;
	pid_t opener;
	bool listening;
	int uevents;			/* a socket, or -1 */
	size_t count;
	struct pfm_cpu cpus[];
};

int pfm_hotplug_open(struct pfmon *mon);
void pfm_hotplug_close(struct pfmon *mon);

/* Around any use of the counters.  Entering brings .started_ns up to date. */
void pfm_hotplug_enter(struct pfmon *mon, bool may_allocate);
void pfm_hotplug_leave(struct pfmon *mon);

/* Just after the counters were started, or just before they are stopped. */
void pfm_hotplug_set_started(struct pfmon *mon, bool started);

/* Finds the dead counters of one CPU or of all, and replaces them if it can. */
void pfm_hotplug_look(struct pfmon *mon, struct pfm_cpu *cpu);
void pfm_hotplug_look_at_all(struct pfmon *mon);

#endif
