/* SPDX-License-Identifier: MIT */
/* Putting counts together, over threads and CPUs. */
#ifndef PFMON_RESULTS_H
#define PFMON_RESULTS_H

#include "estimate.h"
#include "monitor.h"

/*
 * @unlike_ns is the part of the enabled time that was nothing like the rest (a
 * CPU was offline, say).  It is reported as uncounted, and not scaled for.
 */
void pfm_count_estimate(struct pfmon_count *count, const struct pfm_result *result,
			uint64_t enabled_ns, uint64_t unlike_ns);

/* Starts zeroed.  The parts' errors are taken to be independent. */
struct pfm_sum {
	struct pfmon_count total;
	double below, above;		/* squared distances to the ends of the intervals */
	uint64_t blind_ns;		/* enabled time of the parts that were not counted */
	bool lacks_interval;
};

static inline void pfm_sum_add(struct pfm_sum *restrict sum, const struct pfmon_count *restrict part)
{
	struct pfmon_count *total = &sum->total;

	total->raw += part->raw;
	total->enabled_ns += part->enabled_ns;
	total->running_ns += part->running_ns;
	total->uncounted_ns += part->uncounted_ns;
	total->slices += part->slices;
	total->gaps |= part->gaps;
	total->source = part->source;
	if (!(part->flags & PFMON_COUNTED)) {
		sum->blind_ns += part->enabled_ns - MIN(part->uncounted_ns, part->enabled_ns);
		return;
	}
	total->value += part->value;
	total->flags |= part->flags;
	if (!(part->flags & PFMON_HAS_INTERVAL)) {
		sum->lacks_interval = true;
	} else if (part->low != part->high) {
		double below = pfm_real(part->value - part->low);
		double above = pfm_real(part->high - part->value);

		sum->below += below * below;
		sum->above += above * above;
	}
}

struct pfmon_count pfm_sum_result(const struct pfm_sum *sum);

struct pfm_part {
	struct pfmon_part id;
	bool attached;			/* for the perf source: it did not inherit */
	struct pfmon_count counts[];
};

/* Starts zeroed but for .event_count and .alone. */
struct pfm_parts {
	size_t event_count;
	bool alone;			/* one source sets all counts, and looks no part up */
	size_t count;
	struct pfm_part **list;
	void *index;
	char *next;			/* if it is alone: room for parts, behind the list */
};

/* A source that may be alone says first how many it will add, at most. */
int pfm_parts_expect(struct pfm_parts *parts, size_t count);

/* A new part, even if an earlier thread had the same id. */
struct pfm_part *pfm_parts_add(struct pfm_parts *parts, int cpu, pid_t pid, pid_t tid);

/* The newest part with this CPU and thread id: NULL, or a new one, if there is none. */
struct pfm_part *pfm_parts_find(const struct pfm_parts *parts, int cpu, pid_t tid);
struct pfm_part *pfm_parts_get(struct pfm_parts *parts, int cpu, pid_t pid, pid_t tid);

/* Adds to the part's count of an event.  A NULL @part is a failure that is already reported. */
int pfm_part_add(struct pfm_part *part, size_t event, const struct pfmon_count *count);

void pfm_parts_free(struct pfm_parts *parts);

#endif
