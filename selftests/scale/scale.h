/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_SCALE_H
#define SELFTESTS_SCALE_H

#include <err.h>

#include <pfmon.h>

#include "kmod/machine.h"

#define SET_SIZE	4
#define PERIOD		40000

/* What is to be measured, whoever does it. */
struct job {
	enum pfmon_target target;
	pid_t pid;
	bool inherit;
	int events;
	int threads;
	int effort;		/* instructions in each thread, so that every set has turns */
	int cpus;		/* the first so many */
	int samples;		/* of the first event */
	size_t ring_bytes;
};

/* A side has one job at a time. */
struct side {
	void (*open)(const struct job *job);
	void (*start)(void);
	/* Each returns what it found, which must not be 0. */
	uint64_t (*drain)(void);
	uint64_t (*read)(void);
	uint64_t (*read_raw)(void);
	uint64_t (*read_parts)(void);
	void (*stop)(void);
	void (*close)(void);
};

extern const struct side by_library, by_perf;

/* Events that every emulated PMU has. */
static inline uint64_t event_of(int index)
{
	return index % SET_SIZE ? EVENT_INSTRUCTIONS : EVENT_PUNCTUAL;
}

#endif
