/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_BENCH_H
#define SELFTESTS_BENCH_H

#include <err.h>

#include "kmod/calls.h"
#include "kmod/machine.h"
#include "lib/user_access.h"

#define NR_COUNTERS	4
#define CROWD		1000

/* Who does the counting. NOBODY gives the cost of the workload itself. */
enum source { NOBODY, MODULE, PERF };

/* What a measurement spent, and on how many operations. */
struct cost {
	double amount;		/* nanoseconds, or bytes */
	double writes;
	double operations;
};

struct trial {
	enum source source;
	int rounds;
	int variant;
	struct cost *cost;
};

/* meter.c */
bool meter_writes_on(void);
void meter_writes_off(void);
void meter_start(struct trial *trial);
void meter_stop(struct trial *trial, double operations);
int must(int result, const char *what);
void run_first(void);

/* counters.c: four counters on the calling thread, from either source */
struct counters {
	enum source source;
	bool inherit;
	int nr_sets;		/* 0 for one, which never switches */
	uint64_t period;	/* of the first counter */
	uint64_t sample_type;	/* 0 for no ring */
	bool freeze;		/* at each overflow, until counters_restart() */
	bool wake_always;	/* signal each sample of the ring */
	bool user_reads;	/* the thread may read them without a system call */
	bool exclusive;		/* keeps the two groups of perf apart */

	int fd;
	int perf_fds[2 * NR_COUNTERS];
	struct perf_event_mmap_page *ring;
	struct pfm_value values[NR_COUNTERS];
	uint64_t perf_values[1 + NR_COUNTERS];
};

#define SLICE_NS	1000000

void counters_open(struct counters *counters);
void counters_load(struct counters *counters);
void counters_start(struct counters *counters);
void counters_stop(struct counters *counters);
void counters_read(struct counters *counters);
void counters_reset(struct counters *counters);
void counters_set_period(struct counters *counters);
void counters_load_start(struct counters *counters);
void counters_stop_read(struct counters *counters, uint32_t flags);
void counters_restart(struct counters *counters);
void counters_close(struct counters *counters);
void counters_run(struct counters *counters);
void counters_check(struct counters *counters);
void counters_read_and_check(struct counters *counters);

/* calls.c */
enum { FUSED, SEPARATE };
void bench_start_stop(struct trial *trial);
void bench_read(struct trial *trial);
void bench_reset(struct trial *trial);
void bench_period(struct trial *trial);
void bench_other_call(struct trial *trial);
void bench_load_unload(struct trial *trial);
void bench_lifecycle(struct trial *trial);
void bench_first_use(struct trial *trial);

/* tasks.c */
enum { ALONE, READING, INHERITING, CROWDED };
void bench_switch(struct trial *trial);
void bench_switch_inherited(struct trial *trial);
void bench_bystander(struct trial *trial);
void bench_fork(struct trial *trial);
void bench_memory(struct trial *trial);

/* interrupts.c */
enum { FROZEN, RUNNING };
void bench_sample(struct trial *trial);
void bench_sample_reader(struct trial *trial);
void bench_signal(struct trial *trial);
void bench_set_switch(struct trial *trial);

#endif
