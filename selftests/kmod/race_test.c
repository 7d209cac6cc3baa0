// SPDX-License-Identifier: MIT
/*
 * Every pair of actions on one context, from two CPUs at nearly one moment.
 * Beside the kernel's own checks: each call gives an answer that the ABI allows,
 * and the counts of two contexts that stand by stay right.
 *
 * Runs on: debug
 */
#include <sys/prctl.h>

#include "test.h"

#define ROUNDS	4
#define PAGES	1

/* The second of a pair starts up to this long before or after the first. */
#define SPREAD_NS	100000

static int fd;
static pid_t target_pid;
static struct perf_event_mmap_page *ring;

/* Once it is closed the descriptor is /dev/null, which knows no ioctl. */
static long outcome(int error, int allowed)
{
	return error == -ENOTTY || error == -allowed ? 0 : error;
}

static long do_close(void)
{
	struct perf_event_mmap_page *mapped = __atomic_exchange_n(&ring, NULL, __ATOMIC_SEQ_CST);
	int null = MUST(open("/dev/null", O_RDWR));

	if (mapped)
		ring_unmap(mapped);
	MUST(dup2(null, fd));
	return close(null);
}

static long do_unload(void)
{
	return outcome(ctx_unload(fd), 0);
}

static long do_reload(void)
{
	int error = do_unload() ?: ctx_load(fd, target_pid, PFM_LOAD_START | PFM_LOAD_PROCESS);

	return error == -ESRCH ? 0 : outcome(error, EBUSY);
}

static long do_read(void)
{
	struct pfm_result results[4];
	struct pfm_value value = {};
	struct pfm_reg_id reg = {};
	struct pfm_row rows[4];
	struct pfm_results request = results_request(&reg, rows, results, 4);

	return outcome(call_vector(fd, PFM_IOC_READ_PMDS, &value, 1) ?:
		       call(fd, PFM_IOC_READ_RESULTS, &request), 0);
}

static long do_write(void)
{
	return outcome(ctx_write_pmd(fd, periodic(work_events(9), 0)) ?:
		       ctx_write_pmc(fd, 1, 1, USER_INSTRUCTIONS) ?:
		       ctx_stop(fd) ?: ctx_start_set(fd, 1), EINVAL);
}

static long do_hotplug(void)
{
	return write_text("/sys/devices/system/cpu/cpu1/online", "0") ?:
	       write_text("/sys/devices/system/cpu/cpu1/online", "1");
}

static long do_exit(void)
{
	_exit(0);
}

static long do_exec(void)
{
	return exec_work(5);
}

static long do_fork(void)
{
	if (!fork())
		_exit(work(5));
	return 0;
}

static const struct action {
	const char *name;
	long (*take)(void);
	bool in_target;
} actions[] = {
	{ "close", do_close, false },
	{ "unload", do_unload, false },
	{ "reload", do_reload, false },
	{ "read", do_read, false },
	{ "write", do_write, false },
	{ "exit", do_exit, true },
	{ "exec", do_exec, true },
	{ "fork", do_fork, true },
	{ "hotplug", do_hotplug, false },
};

/* Shared with the target. */
static struct actor {
	const struct action *action;
	uint64_t when;
} *actors;

static void sleep_until(uint64_t ns)
{
	struct timespec when = { ns / 1000000000, ns % 1000000000 };

	prctl(PR_SET_TIMERSLACK, 1);
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &when, NULL);
}

static long work_through_the_race(long units)
{
	sleep_until(actors[0].when - 2 * SPREAD_NS);
	return work(units);
}

static long act(long side)
{
	pin(0, side);
	sleep_until(actors[side].when);
	return actors[side].action->take();
}

/* The target's first thread works, takes samples and switches sets through the race. */
static long be_target(long unused)
{
	for (int side = 0; side < 2; side++)
		if (actors[side].action->in_target)
			thread_new(act, side);
	work_through_the_race(60);
	usleep(500000);
	_exit(0);
}

/* An emulator changes CPUs only at a timer, so this supplies many, and preempts too. */
static long jostle(long side)
{
	unsigned short state[3] = { side, actors[0].when, actors[1].when };
	uint64_t next = actors[0].when - SPREAD_NS;

	pin(0, side);
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
	for (int i = 0; i < 8; i++) {
		sleep_until(next);
		next = now_ns() + 20000 + nrand48(state) % SPREAD_NS;
	}
	return 0;
}

static void race(struct __test_metadata *_metadata, struct worker sentinel)
{
	struct worker target = worker_new();
	int witness = counter(0, work_selector());
	pthread_t threads[4];
	int n = 0;

	fd = sampler(PFM_FL_INHERIT | PFM_FL_PER_THREAD, PAGES, work_selector(), work_events(15));
	ring = ring_map(fd, 0, PAGES);
	for (int id = 0; id < 2; id++)
		MUST(ctx_create_set(fd, id, PFM_SETFL_TIME_SWITCH, 200000));
	MUST(ctx_write_pmc(fd, 1, 0, work_selector()));
	target_pid = target.pid;
	MUST(ctx_load(fd, target_pid, PFM_LOAD_START));
	MUST(ctx_load(witness, target_pid, PFM_LOAD_START));
	worker_run(target, work, 10);

	actors[0].when = now_ns() + 100 * MILLION;
	actors[1].when = actors[0].when - SPREAD_NS + lrand48() % (2 * SPREAD_NS);
	worker_begin(target, be_target, 0);
	for (int side = 0; side < 2; side++) {
		if (!actors[side].action->in_target)
			threads[n++] = thread_new(act, side);
		threads[n++] = thread_new(jostle, side);
	}
	worker_begin(sentinel, work_through_the_race, 40);
	while (n--)
		EXPECT_EQ(0, thread_join(threads[n]));
	worker_wait(sentinel);
	EXPECT_EQ(0, reap(target.pid));

	/* An exit or an exec may cut the first thread's work short. */
	if (actors[0].action->in_target || actors[1].action->in_target)
		EXPECT_WITHIN(read_pmd(witness, 0, 0), work_events(10),
			      at_most(work_events(70), work_is_exact() ? 0 : TASK_OVERHEAD));
	else
		EXPECT_WORK(read_pmd(witness, 0, 0), 70, TASK_OVERHEAD);
	do_close();
	close(fd);
	close(witness);
	close(target.socket);
}

TEST_F_TIMEOUT(kmod, every_pair_of_actions, 0)
{
	int steady = counter(0, work_selector()), races = 0;
	struct worker sentinel;

	actors = mmap(NULL, 2 * sizeof(*actors), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sentinel = worker_new();
	set_cpu_online(1, true);
	ASSERT_EQ(0, ctx_load(steady, sentinel.pid, PFM_LOAD_START));
	for (int i = 0; i < ARRAY_SIZE(actions); i++) {
		for (int j = 0; j <= i; j++) {
			int hotplugs = (actions[i].take == do_hotplug) +
				       (actions[j].take == do_hotplug);

			/* Hotplug is slow, and against itself would test only the kernel. */
			for (int round = 0; round < (hotplugs ? 2 - hotplugs : ROUNDS); round++) {
				actors[round % 2].action = &actions[i];
				actors[!(round % 2)].action = &actions[j];
				race(_metadata, sentinel);
				races++;
				EXPECT_WORK(read_pmd(steady, 0, 0), 40 * races,
					    races * CALL_OVERHEAD);
				ASSERT_TRUE(__test_passed(_metadata))
					TH_LOG("%s against %s", actions[i].name, actions[j].name);
			}
		}
	}
}

TEST_HARNESS_MAIN
