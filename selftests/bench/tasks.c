// SPDX-License-Identifier: MIT
/* What counters add to context switches, forks and threads. */
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "bench.h"

static pid_t fork_mortal(void)
{
	pid_t parent = getpid(), pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		_exit(1);
	return pid;
}

/*
 * With one CPU and one real-time priority, each yield is exactly one switch.
 * Kill the yielder before waiting for anything: it starves the kernel's threads.
 */
static pid_t fork_yielder(void)
{
	pid_t pid = fork_mortal();

	while (!pid)
		sched_yield();
	return pid;
}

static void yield_rounds(struct trial *trial, int operations_per_round)
{
	for (int i = 0; i < 10; i++)
		sched_yield();
	meter_start(trial);
	for (int i = 0; i < trial->rounds; i++)
		sched_yield();
	meter_stop(trial, trial->rounds * operations_per_round);
}

static void *sleep_forever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static void start_crowd(void)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
	for (int i = 0; i < CROWD; i++)
		must(-pthread_create(&thread, &attr, sleep_forever, NULL), "pthread_create");
}

void bench_switch(struct trial *trial)
{
	struct counters counters = {
		.source = trial->source,
		.user_reads = trial->variant == READING,
		.inherit = trial->variant >= INHERITING,
	};
	pid_t yielder;

	run_first();
	yielder = fork_yielder();
	kill(yielder, SIGSTOP);
	counters_run(&counters);
	if (trial->variant == CROWDED)
		start_crowd();
	kill(yielder, SIGCONT);
	yield_rounds(trial, 1);
	kill(yielder, SIGKILL);
	counters_read_and_check(&counters);
}

/* Two children of the monitored task, between which perf can swap its contexts. */
void bench_switch_inherited(struct trial *trial)
{
	struct counters counters = { .source = trial->source, .inherit = true };
	pid_t timer, yielder;

	run_first();
	counters_run(&counters);
	timer = fork_mortal();
	if (!timer) {
		yield_rounds(trial, 2);
		_exit(0);
	}
	yielder = fork_yielder();
	waitpid(timer, NULL, 0);
	kill(yielder, SIGKILL);
	counters_read_and_check(&counters);
}

/* Two unmonitored tasks, on a CPU where a monitored one sleeps. */
void bench_bystander(struct trial *trial)
{
	struct counters counters = { .source = trial->source };

	run_first();
	counters_run(&counters);
	if (!fork_mortal()) {
		pid_t yielder = fork_yielder();

		yield_rounds(trial, 2);
		kill(yielder, SIGKILL);
		_exit(0);
	}
	wait(NULL);
	counters_read_and_check(&counters);
}

static void fork_and_wait(void)
{
	pid_t pid = fork();

	if (!pid)
		_exit(0);
	if (pid < 0 || waitpid(pid, NULL, 0) != pid)
		err(1, "fork");
}

void bench_fork(struct trial *trial)
{
	struct counters counters = { .source = trial->source, .inherit = true };

	counters_run(&counters);
	/* Until the frees that wait for RCU keep pace with the forks. */
	for (int i = 0; i < trial->rounds / 3; i++)
		fork_and_wait();
	meter_start(trial);
	for (int i = 0; i < trial->rounds; i++)
		fork_and_wait();
	meter_stop(trial, trial->rounds);
	counters_read_and_check(&counters);
}

static double kernel_bytes(void)
{
	write_text("/proc/sys/vm/stat_refresh", "1");
	return 1024.0 * (read_field("/proc/meminfo", "Slab:") +
			 read_field("/proc/meminfo", "Percpu:") +
			 read_field("/proc/meminfo", "VmallocUsed:"));
}

void bench_memory(struct trial *trial)
{
	struct counters counters = { .source = trial->source, .inherit = true };
	double before;

	counters_run(&counters);
	/* Or the threads would fill the free objects that earlier rows left behind. */
	if (system("for cache in /sys/kernel/slab/*/shrink; do echo 1 >$cache; done"))
		errx(1, "the slab caches cannot be shrunk");
	before = kernel_bytes();
	start_crowd();
	*trial->cost = (struct cost){ .amount = kernel_bytes() - before, .operations = CROWD };
	counters_read_and_check(&counters);
}
