/* SPDX-License-Identifier: MIT */
/* What the x86 tests share: a loop of known content, and which CPU this is. */
#ifndef SELFTESTS_X86_PROBE_H
#define SELFTESTS_X86_PROBE_H

#include "kmod/machine.h"

/* One round of run_loop(). No two signals are alike, but cycles are instructions. */
enum {
	LOOP_INSTRUCTIONS = 11,
	LOOP_BRANCHES = 2,
	LOOP_LOADS = 5,
	LOOP_STORES = 3,
};

struct cpu_model {
	bool intel;
	unsigned int version;
	unsigned int general, fixed;		/* counters */
	uint64_t instructions, cycles, branches, loads, stores;	/* raw events */
};

/* From CPUID alone. Ends the program on real hardware, where these tests have no truth. */
struct cpu_model identify_cpu(void);

/* Stores to @memory, which advances by @stride bytes each round. */
void run_loop_over(uint64_t rounds, void *memory, uint64_t stride);
void run_loop(uint64_t rounds);

/* PMU registers written so far on this CPU, as the emulator counts them. */
uint32_t msr_writes(void);

/* On the first CPU. */
static inline long nmis(void)
{
	return read_field("/proc/interrupts", "NMI:");
}

/* A perf event of the calling thread. */
int open_event(struct perf_event_attr attr, int group);
uint64_t read_event(int fd);

#endif
