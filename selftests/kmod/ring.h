/* SPDX-License-Identifier: MIT */
/* A reader of sample rings, written from perf_event_open(2) alone. */
#ifndef SELFTESTS_RING_H
#define SELFTESTS_RING_H

#include <stddef.h>

#include "support.h"

#define SAMPLE_FIELDS	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
			 PERF_SAMPLE_TIME | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | \
			 PERF_SAMPLE_PERIOD)
#define SAMPLE_SIZE	offsetof(struct sample, rest)

struct sample {
	struct perf_event_header header;
	uint64_t identifier, ip;
	uint32_t pid, tid;
	uint64_t time, stream;
	uint32_t cpu, reserved;
	uint64_t period;
	uint64_t rest[512];
};

/* A context that records SAMPLE_FIELDS and more, every @period events of PMD 0. */
int sampler_with(struct pfm_create create, uint64_t value, uint64_t period);
int sampler(uint32_t flags, uint32_t pages, uint64_t value, uint64_t period);

/* Returns a negative errno, or 0 with the ring in @ring. */
int ring_try_map(int fd, int index, uint32_t pages, struct perf_event_mmap_page **ring);
struct perf_event_mmap_page *ring_map(int fd, int index, uint32_t pages);
void ring_unmap(struct perf_event_mmap_page *ring);
bool ring_next(struct perf_event_mmap_page *ring, struct sample *sample);

/* Consumes all samples, and returns their number. */
uint64_t ring_drain(struct perf_event_mmap_page *ring);

#endif
