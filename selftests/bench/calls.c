// SPDX-License-Identifier: MIT
/* What a thread pays for the calls that it makes on its own counters, and beside them. */
#include "bench.h"

typedef void (*step_fn)(struct counters *counters);

static void repeat(struct trial *trial, struct counters *counters, step_fn step)
{
	step(counters);
	meter_start(trial);
	for (int i = 0; i < trial->rounds; i++)
		step(counters);
	meter_stop(trial, trial->rounds);
}

static void start_stop(struct counters *counters)
{
	counters_start(counters);
	counters_stop(counters);
}

void bench_start_stop(struct trial *trial)
{
	struct counters counters = { .source = trial->source };

	run_first();
	counters_open(&counters);
	counters_load(&counters);
	repeat(trial, &counters, start_stop);
	counters_read_and_check(&counters);
}

void bench_read(struct trial *trial)
{
	struct counters counters = { .source = trial->source };

	run_first();
	counters_run(&counters);
	repeat(trial, &counters, counters_read);
	counters_check(&counters);
}

void bench_reset(struct trial *trial)
{
	struct counters counters = { .source = trial->source };

	run_first();
	counters_run(&counters);
	repeat(trial, &counters, counters_reset);
	counters_read_and_check(&counters);
}

static void lengthen_period(struct counters *counters)
{
	counters->period++;
	counters_set_period(counters);
}

void bench_period(struct trial *trial)
{
	struct counters counters = {
		.source = trial->source, .period = 1000000, .sample_type = PERF_SAMPLE_IP,
	};

	run_first();
	counters_run(&counters);
	repeat(trial, &counters, lengthen_period);
	counters_read_and_check(&counters);
}

static void other_call(struct counters *counters)
{
	getppid();
}

void bench_other_call(struct trial *trial)
{
	struct counters counters = { .source = trial->source, .user_reads = true };

	run_first();
	counters_run(&counters);
	repeat(trial, &counters, other_call);
	counters_read_and_check(&counters);
}

static void load_unload(struct counters *counters)
{
	counters_load_start(counters);
	counters_stop_read(counters, PFM_STOP_UNLOAD);
}

void bench_load_unload(struct trial *trial)
{
	struct counters counters = { .source = trial->source };

	counters_open(&counters);
	repeat(trial, &counters, load_unload);
	counters_check(&counters);
}

static void live_fused(struct counters *counters)
{
	counters_run(counters);
	counters_stop_read(counters, 0);
	counters_close(counters);
}

static void live_separate(struct counters *counters)
{
	counters_open(counters);
	counters_load(counters);
	start_stop(counters);
	counters_read(counters);
	counters_close(counters);
}

void bench_lifecycle(struct trial *trial)
{
	step_fn live = trial->variant == FUSED ? live_fused : live_separate;
	struct counters counters = { .source = trial->source };

	/* Until the frees that wait for RCU keep pace. */
	for (int i = 0; i < trial->rounds / 2; i++)
		live(&counters);
	repeat(trial, &counters, live);
	counters_check(&counters);
}

/* Free to run on every CPU, so that each is leased. */
void bench_first_use(struct trial *trial)
{
	struct counters counters = { .source = trial->source };
	cpu_set_t cpus;

	memset(&cpus, 0xff, sizeof(cpus));
	sched_setaffinity(0, sizeof(cpus), &cpus);
	meter_start(trial);
	live_fused(&counters);
	meter_stop(trial, 1);
	counters_check(&counters);
}
