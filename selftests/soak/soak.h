/* SPDX-License-Identifier: MIT */
/*
 * The soak's stresses. Each runs in a process of its own, which calls its turn
 * again and again, and exits with an error if something is wrong.
 */
#ifndef SELFTESTS_SOAK_H
#define SELFTESTS_SOAK_H

#include "fuzz.h"

/* A process that starts threads and children, and outlives the module. */
extern pid_t bystander;

/* Shared by all the processes. */
extern struct tally {
	struct fuzz_tally fuzz;
	uint64_t gaps;		/* that were reported to a sentinel */
} *tally;

/* sentinels.c */
void sentinel_turn(void);
void family_turn(void);
void check_work(uint64_t count, uint64_t units, uint64_t overhead);

/* monitors.c: they give up a turn if the counters are taken. */
void fork_storm_turn(void);
void attach_turn(void);
void tiny_period_turn(void);
void full_ring_turn(void);
void killed_monitor_turn(void);
void cpu_context_turn(void);
void user_read_turn(void);
void latecomer_turn(void);

/* machine.c */
void prepare_for_stresses(void);
void bring_cpus_online(void);
void wander(void);
void bystander_turn(void);
void jostle_turn(void);
void hotplug_turn(void);
void perf_turn(void);
void memory_turn(void);
void fuzz_turn(void);

#endif
