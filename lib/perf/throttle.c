// SPDX-License-Identifier: MIT
/*
 * perf stops a counter that overflows too often, lets its running time go on,
 * and says so only in a ring.  So an event with a callback has one, in which a
 * sample is a bare header and anything else is word of throttling.
 */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../error.h"
#include "perf.h"

/* With no more room than this, that word may have been dropped. */
#define RESERVE_BYTES 64

/* The kernel counts its other events one by one, whatever becomes of their overflows. */
static bool can_be_stopped(const struct pfm_code *code)
{
	return code->type == PERF_TYPE_SOFTWARE ? code->config[0] <= PERF_COUNT_SW_TASK_CLOCK :
						  code->type != PERF_TYPE_TRACEPOINT;
}

/* A group shares its leader's ring: newer kernels stop all of it, and tell only the leader. */
static int watch_group(struct pfmon *mon, struct pfm_counter *leader, struct pfm_counter *end)
{
	struct pfm_rings *rings = &mon->perf->throttle_rings;
	bool needed = false;

	for (struct pfm_counter *at = leader; at < end; at++)
		needed |= at->event && at->event->call && can_be_stopped(&at->event->code);
	if (!needed)
		return 0;
	if (pfm_rings_map(mon, rings, leader->fd, 0, 0, NULL, 0))
		return -1;
	for (struct pfm_counter *at = leader; at < end; at++) {
		if (at != leader && ioctl(at->fd, PERF_EVENT_IOC_SET_OUTPUT, leader->fd))
			return pfm_fail(errno, "cannot share a ring between events: %m");
		if (at->event)
			mon->perf->tallies[at->event->index].throttle_ring = rings->count;
	}
	return 0;
}

int pfm_throttle_watch(struct pfmon *mon)
{
	struct pfm_counter *last = mon->perf->counters + mon->perf->count, *end;

	for (struct pfm_counter *first = mon->perf->counters; first < last; first = end) {
		for (end = first + 1; end < last && end->leader >= 0; end++)
			;
		if (watch_group(mon, first, end))
			return -1;
	}
	return 0;
}

static struct pfm_ring *ring_of(const struct pfmon *mon, const struct pfm_event *event)
{
	size_t number = mon->perf->tallies[event->index].throttle_ring;

	return number ? &mon->perf->throttle_rings.rings[number - 1] : NULL;
}

/* Looks as far as @head, which it sets. */
static bool tells_of_throttling(const struct pfm_ring *ring, uint64_t *head)
{
	uint64_t tail;

	/* Pairs with the kernel's barrier.  The head first, since a handler may move the tail past it. */
	*head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	tail = __atomic_load_n(&ring->control->data_tail, __ATOMIC_RELAXED);
	if (*head > tail + ring->size - RESERVE_BYTES)
		return true;
	for (; tail < *head; tail += sizeof(struct perf_event_header)) {
		const struct perf_event_header *word = (const void *)(ring->data + (tail & (ring->size - 1)));

		if (word->type != PERF_RECORD_SAMPLE)
			return true;
	}
	return false;
}

/* A ring is tagged once it has told, and from then on left to fill. */
void pfm_throttle_collect(struct pfmon *mon, const struct pfm_event *event)
{
	struct pfm_ring *ring = ring_of(mon, event);
	uint64_t head;

	if (!ring || ring->tag)
		return;
	ring->tag = tells_of_throttling(ring, &head);
	/* Pairs with the kernel's read of the tail before it overwrites. */
	if (!ring->tag)
		__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}

bool pfm_was_throttled(const struct pfmon *mon, const struct pfm_event *event)
{
	const struct pfm_ring *ring = ring_of(mon, event);
	uint64_t head;

	if (!ring)
		return mon->perf->tallies[event->index].throttled;
	/* The signal may be blocked, or on its way.  A forked child does not have the mapping. */
	return ring->tag || (mon->perf->throttle_rings.mapper == getpid() &&
			     tells_of_throttling(ring, &head));
}
