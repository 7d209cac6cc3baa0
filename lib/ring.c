// SPDX-License-Identifier: MIT
/* The one ring reader. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "error.h"
#include "monitor.h"
#include "perf/perf.h"

#define MAX_RECORD_BYTES (UINT16_MAX + 1)

/* With the side band's ring, this fits in what perf_event_mlock_kb gives any user on each CPU. */
#define DEFAULT_RING_BYTES (256UL << 10)

/* 25 ms of samples at 10,000 a second. */
#define STACKS_IN_A_RING 256

uint64_t pfm_user_registers(const struct pfmon *mon)
{
#if defined(__x86_64__)
	/* bx, bp, sp and ip; or all but the data segments, which perf refuses */
	return pfm_has_flag(mon, PFMON_FRAME_REGISTERS) ? 0x1c2 : 0xff0fff;
#elif defined(__aarch64__)
	/* x19, x29, x30, sp and pc; or x0 to x30, sp and pc */
	return pfm_has_flag(mon, PFMON_FRAME_REGISTERS) ? 0x1e0080000 : 0x1ffffffff;
#elif defined(__powerpc64__)
	/* r1, r31, nip and link; or r0 to r31, nip and link */
	return pfm_has_flag(mon, PFMON_FRAME_REGISTERS) ? 0x1180000002 : 0x11ffffffff;
#else
	return 0;
#endif
}

size_t pfm_ring_size(const struct pfmon *mon)
{
	size_t stack = mon->options.stack_bytes, wanted = mon->options.ring_bytes;
	size_t size = (size_t)getpagesize();
	struct rlimit locked;

	if (!wanted) {
		wanted = STACKS_IN_A_RING * stack;
		if (geteuid() && !getrlimit(RLIMIT_MEMLOCK, &locked))
			wanted = MIN(wanted, locked.rlim_cur / 4 / (size_t)sysconf(_SC_NPROCESSORS_CONF));
		wanted = MAX(wanted, DEFAULT_RING_BYTES);
	}
	while (size < MAX(wanted, 4 * stack))
		size *= 2;
	return size;
}

static int open_poll_fd(struct pfmon *mon)
{
	if (mon->poll_fd < 0)
		mon->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (mon->poll_fd < 0)
		return pfm_fail_system(errno, &(struct pfm_wish){ .name = mon->events->info.name });
	return 0;
}

int pfmon_poll_fd(struct pfmon *mon)
{
	int result;

	if (pfm_expect_attached(mon))
		return -1;
	pthread_mutex_lock(&mon->lock);
	result = open_poll_fd(mon) ?: mon->poll_fd;
	if (result >= 0)
		pfm_hotplug_listen(mon);
	pthread_mutex_unlock(&mon->lock);
	return result;
}

int pfm_poll_watch(struct pfmon *mon, int fd)
{
	/* By edges, because a descriptor whose target has gone stays ready for ever. */
	struct epoll_event watch = { .events = EPOLLIN | EPOLLET };

	if (open_poll_fd(mon))
		return -1;
	if (epoll_ctl(mon->poll_fd, EPOLL_CTL_ADD, fd, &watch) && errno != EEXIST)
		return pfm_fail(errno, "cannot watch a ring: %m; raise fs.epoll.max_user_watches");
	return 0;
}

int pfm_rings_map(struct pfmon *mon, struct pfm_rings *rings, int fd, off_t offset, size_t size,
		  const struct pfm_ring_format *format, size_t tag)
{
	size_t page = (size_t)getpagesize();
	struct pfm_ring *ring;
	char *start;

	if (pfm_poll_watch(mon, fd))
		return -1;
	size = MAX(size, page);
	start = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
	if (start == MAP_FAILED && (errno == EPERM || errno == EAGAIN))
		return pfm_fail(errno, "another ring of %zu KiB is over the locked-memory limit; raise 'ulimit -l', or ask for smaller rings",
				size >> 10);
	if (start == MAP_FAILED)
		return pfm_fail(errno, "cannot map a ring of %zu KiB: %m; ask for smaller rings",
				size >> 10);
	ring = PFM_APPEND(rings->rings, rings->count);
	if (!ring) {
		munmap(start, page + size);
		return -1;
	}
	*ring = (struct pfm_ring){
		.format = format, .tag = tag, .control = (void *)start, .data = start + page,
		.size = size,
	};
	rings->mapper = getpid();
	return 0;
}

void pfm_rings_truncate(struct pfm_rings *rings, size_t count)
{
	if (rings->count > count && rings->mapper == getpid())
		for (size_t i = count; i < rings->count; i++)
			munmap(rings->rings[i].control, (size_t)getpagesize() + rings->rings[i].size);
	rings->count = count;
}

void pfm_rings_close(struct pfm_rings *rings)
{
	pfm_rings_truncate(rings, 0);
	free(rings->rings);
	free(rings->heap);
	free(rings->unwrapped);
	*rings = (struct pfm_rings){};
}

/* Records are multiples of eight bytes, so a header is never split. */
static const struct perf_event_header *record_at_tail(const struct pfm_rings *rings,
						      const struct pfm_ring *ring)
{
	size_t offset = ring->tail & (ring->size - 1), room = ring->size - offset;
	const struct perf_event_header *record = (const void *)(ring->data + offset);

	if (record->size <= room)
		return record;
	memcpy(mempcpy(rings->unwrapped, record, room), ring->data, record->size - room);
	return rings->unwrapped;
}

static uint64_t load_head(const struct pfm_ring *ring)
{
	/* Pairs with the kernel's barrier between writing a record and moving the head. */
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static void sift_down(struct pfm_ring **heap, size_t count, size_t at)
{
	struct pfm_ring *moved = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1]->time < heap[child]->time;
		if (heap[child]->time >= moved->time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

static int prepare_walk(struct pfm_rings *rings)
{
	if (rings->mapper != getpid())
		return pfm_fail(EPERM, "a forked child cannot read its parent's records; open a monitor in the child");
	rings->heap = rings->heap ?: calloc(rings->count, sizeof(struct pfm_ring *));
	rings->unwrapped = rings->unwrapped ?: malloc(MAX_RECORD_BYTES);
	return rings->heap && rings->unwrapped ? 0 : pfm_fail_memory();
}

/*
 * The heads are read twice.  Whatever led to a record of the first look (the
 * mapping of a sample's code, say) was complete before that record was, so the
 * second look has it.  The walk ends with the last record of the first look.
 */
int pfm_rings_walk(struct pfm_rings *rings, const struct pfm_walk *walk)
{
	size_t waiting = 0, unfinished = 0;
	int result = 0;

	if (!rings->count)
		return 0;
	if (prepare_walk(rings))
		return -1;
	for (size_t i = 0; i < rings->count; i++)
		rings->rings[i].due = load_head(&rings->rings[i]);
	for (struct pfm_ring *ring = rings->rings; ring < rings->rings + rings->count; ring++) {
		ring->head = load_head(ring);
		if (ring->tail == ring->head)
			continue;
		unfinished += ring->tail != ring->due;
		ring->time = ring->format->time(record_at_tail(rings, ring));
		rings->heap[waiting++] = ring;
	}
	for (size_t i = waiting / 2; i--;)
		sift_down(rings->heap, waiting, i);

	while (unfinished && !result) {
		struct pfm_ring *ring = rings->heap[0];
		const struct perf_event_header *record = record_at_tail(rings, ring);

		result = ring->format->deliver(walk, ring, record);
		ring->tail += record->size;
		/* Pairs with the kernel's read of the tail before it overwrites. */
		__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
		unfinished -= ring->tail == ring->due;
		if (ring->tail == ring->head)
			rings->heap[0] = rings->heap[--waiting];
		else if (waiting > 1)
			ring->time = ring->format->time(record_at_tail(rings, ring));
		if (waiting > 1)
			sift_down(rings->heap, waiting, 0);
	}
	return result;
}

void pfm_take_stack(struct pfm_cursor *cursor, const struct pfmon *mon,
		    struct pfmon_sample *sample)
{
	uint64_t room;

	if (pfm_has_flag(mon, PFMON_CALL_CHAIN)) {
		sample->chain_length = pfm_take(cursor);
		sample->chain = cursor->at;
		cursor->at += sample->chain_length;
	}
	if (!mon->options.stack_bytes)
		return;
	if (pfm_user_registers(mon) && pfm_take(cursor) != PERF_SAMPLE_REGS_ABI_NONE) {
		sample->regs_mask = pfm_user_registers(mon);
		sample->regs = cursor->at;
		cursor->at += __builtin_popcountll(pfm_user_registers(mon));
	}
	room = pfm_take(cursor);
	if (room) {
		sample->stack = cursor->at;
		cursor->at += room / sizeof(*cursor->at);
		sample->stack_size = pfm_take(cursor);
	}
}
