/* SPDX-License-Identifier: MIT */
/* Rings with perf's control page and record headers, whichever source fills them. */
#ifndef PFMON_RING_H
#define PFMON_RING_H

#include <linux/perf_event.h>

#include <pfmon.h>

struct pfm_ring;

/* Where the records of a walk go. */
struct pfm_walk {
	struct pfmon *mon;
	int (*visit)(const struct pfmon_record *record, void *data);
	void *data;
};

struct pfm_ring_format {
	/* A record with no time of its own may give 0. */
	uint64_t (*time)(const struct perf_event_header *record);
	int (*deliver)(const struct pfm_walk *walk, const struct pfm_ring *ring,
		       const struct perf_event_header *record);
};

struct pfm_ring {
	const struct pfm_ring_format *format;
	size_t tag;			/* the format's own */
	struct perf_event_mmap_page *control;
	const char *data;
	size_t size;

	/* During a walk */
	uint64_t tail;
	uint64_t due;			/* the head at the first look */
	uint64_t head;			/* ... and at the second */
	uint64_t time;			/* of the record at the tail */
};

struct pfm_rings {
	size_t count;
	struct pfm_ring *rings;
	pid_t mapper;			/* a forked child does not have the mappings */
	struct pfm_ring **heap;
	void *unwrapped;		/* room for a record that crosses the end of its ring */
};

/* The size of each sample ring. */
size_t pfm_ring_size(const struct pfmon *mon);

/* Has pfmon_poll_fd() watch @fd. */
int pfm_poll_watch(struct pfmon *mon, int fd);

/* Maps a control page and @size bytes, and watches @fd. */
int pfm_rings_map(struct pfmon *mon, struct pfm_rings *rings, int fd, off_t offset, size_t size,
		  const struct pfm_ring_format *format, size_t tag);

/* Delivers what is waiting, in time order. */
int pfm_rings_walk(struct pfm_rings *rings, const struct pfm_walk *walk);

/* Unmaps all but the first @count. */
void pfm_rings_truncate(struct pfm_rings *rings, size_t count);
void pfm_rings_close(struct pfm_rings *rings);

/* How a sample of either source begins: IDENTIFIER, IP, TID, TIME and CPU. */
struct pfm_sample_head {
	struct perf_event_header header;
	uint64_t id, ip;
	pid_t pid, tid;
	uint64_t time;
	int cpu, reserved;
	uint64_t rest[];
};

/* The rest of a record's fields, in turn. */
struct pfm_cursor {
	const uint64_t *at;
};

static inline uint64_t pfm_take(struct pfm_cursor *cursor)
{
	return *cursor->at++;
}

/* The user registers that come with a stack copy; 0 where we do not know them. */
uint64_t pfm_user_registers(const struct pfmon *mon);

/* Takes the call chain, registers and stack that the monitor asked for, as perf lays them out. */
void pfm_take_stack(struct pfm_cursor *cursor, const struct pfmon *mon,
		    struct pfmon_sample *sample);

#endif
