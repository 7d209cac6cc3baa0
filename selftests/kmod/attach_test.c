// SPDX-License-Identifier: MIT
/*
 * Attaching to threads and processes that do not stop for it.
 *
 * Runs on: exact smp silicon
 */
#include "test.h"

#define MAX_THREADS	24

/* What the target and the test tell each other without a system call. */
static struct {
	long units_done, threads, go;
} *shared;

#define LOAD(field)		__atomic_load_n(&shared->field, __ATOMIC_SEQ_CST)
#define ADD(field, n)		__atomic_add_fetch(&shared->field, n, __ATOMIC_SEQ_CST)

static struct worker sharing_worker(void)
{
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	return worker_new();
}

static long work_and_tell(long unused)
{
	for (;;) {
		work(10);
		ADD(units_done, 10);
	}
	return 0;
}

/* The target's own progress brackets each count. */
TEST_F(kmod, attach_to_and_detach_from_a_running_thread)
{
	struct worker worker = sharing_worker();

	worker_begin(worker, work_and_tell, 0);
	for (int round = 0; round < 4; round++) {
		long before_load = LOAD(units_done), after_load, before_unload, after_unload;
		int fd = counter(0, work_selector());
		uint64_t count, previous = 0;

		ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
		after_load = LOAD(units_done);
		do {
			usleep(500);
			before_unload = LOAD(units_done);
			count = read_pmd(fd, 0, 0);
			EXPECT_GE(count, previous);
			EXPECT_GE(count + work_events(10), work_events(before_unload - after_load));
			previous = count;
		} while (before_unload < after_load + 200);
		ASSERT_EQ(0, round % 2 ? ctx_unload(fd) : ctx_stop(fd));
		after_unload = LOAD(units_done);
		count = read_pmd(fd, 0, 0);
		EXPECT_WITHIN(count, work_events(before_unload - after_load - 10),
			      work_events(after_unload - before_load + 10) * 1.01);
		usleep(1000);
		EXPECT_EQ(count, read_pmd(fd, 0, 0));
		close(fd);
	}
}

static long spin_in_user_mode(long unused)
{
	while (!LOAD(go))
		ADD(units_done, 1);
	return work(100);
}

TEST_F(kmod, attach_to_a_thread_that_never_enters_the_kernel)
{
	struct worker worker = sharing_worker();
	int fd = counter(0, work_selector());

	worker_begin(worker, spin_in_user_mode, 0);
	while (!LOAD(units_done))
		usleep(100);
	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
	ADD(go, 1);
	worker_wait(worker);
	EXPECT_GE(read_pmd(fd, 0, 0), work_events(100));
}

TEST_F(kmod, attach_to_a_stopped_process)
{
	struct worker worker = worker_new();
	int fd = counter(0, work_selector());

	MUST(kill(worker.pid, SIGSTOP));
	MUST(waitpid(worker.pid, NULL, WUNTRACED));
	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
	MUST(kill(worker.pid, SIGCONT));
	worker_run(worker, work, 100);
	EXPECT_WORK(read_pmd(fd, 0, 0), 100, CALL_OVERHEAD);
}

static long sleep_once(long microseconds)
{
	return usleep(microseconds);
}

TEST_F(kmod, attaching_interrupts_no_system_call)
{
	struct worker worker = worker_new();
	int fd = counter(0, work_selector());

	worker_begin(worker, sleep_once, 500000);
	usleep(10000);
	EXPECT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
	EXPECT_EQ(0, ctx_unload(fd));
	EXPECT_FALSE(worker_is_done(worker));
	EXPECT_EQ(0, worker_wait(worker));
}

static int gate[2];

static long wait_and_work(long units)
{
	char byte;

	MUST(read(gate[0], &byte, 1));
	return work(units);
}

/* Each thread makes the next, so the newest is always the one that must not be missed. */
static long breed(long unused)
{
	bool last = ADD(threads, 1) == MAX_THREADS;
	pthread_t next = last ? 0 : thread_new(breed, 0);

	wait_and_work(50);
	return last ? 0 : thread_join(next);
}

TEST_F(kmod, attach_to_a_process_that_is_creating_threads)
{
	char bytes[MAX_THREADS] = {};

	MUST(pipe(gate));
	for (int already = 1; already < MAX_THREADS; already += 7) {
		int fd = counter(PFM_FL_INHERIT_THREADS | PFM_FL_PER_THREAD, work_selector());
		struct worker worker = sharing_worker();

		worker_begin(worker, breed, 0);
		while (LOAD(threads) < already)
			usleep(20);
		ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_PROCESS | PFM_LOAD_START));
		MUST(write(gate[1], bytes, sizeof(bytes)));
		worker_wait(worker);
		worker_exit(worker);
		EXPECT_WORK(read_pmd(fd, 0, 0), 50 * MAX_THREADS, MAX_THREADS * TASK_OVERHEAD);
		EXPECT_WITHIN(total_of(fd, 0, 0).head.nr_rows, 1 + MAX_THREADS, 2 + MAX_THREADS);
		close(fd);
	}
}

static long start_waiting_thread(long units)
{
	thread_new(wait_and_work, units);
	return 0;
}

TEST_F(kmod, a_thread_id_names_one_thread)
{
	int fd = counter(PFM_FL_INHERIT, work_selector());
	struct worker worker;

	MUST(pipe(gate));
	worker = worker_new();
	worker_run(worker, start_waiting_thread, 300);
	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
	MUST(write(gate[1], "", 1));
	worker_run(worker, work, 100);
	usleep(50000);
	EXPECT_WORK(read_pmd(fd, 0, 0), 100, CALL_OVERHEAD);
}

static long work_and_exit(long units)
{
	_exit(wait_and_work(units));
}

static long outlive_the_leader(long units)
{
	thread_new(work_and_exit, units);
	return syscall(SYS_exit, 0);
}

TEST_F(kmod, attach_to_a_process_whose_first_thread_is_gone)
{
	int fd = counter(PFM_FL_INHERIT, work_selector());
	struct worker worker;

	MUST(pipe(gate));
	worker = worker_new();
	worker_begin(worker, outlive_the_leader, 300);
	usleep(100000);
	EXPECT_EQ(-ESRCH, ctx_load(fd, worker.pid, 0));
	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_PROCESS | PFM_LOAD_START));
	MUST(write(gate[1], "", 1));
	EXPECT_EQ(PFM_MSG_END, next_message(fd).msg_type);
	EXPECT_WORK(read_pmd(fd, 0, 0), 300, TASK_OVERHEAD);
}

TEST_F(kmod, the_dead_are_refused)
{
	int fd = counter(0, work_selector());
	pid_t child = fork_mortal();
	siginfo_t info;

	if (!child)
		_exit(0);
	MUST(waitid(P_PID, child, &info, WEXITED | WNOWAIT));
	EXPECT_EQ(-ESRCH, ctx_load(fd, child, 0));
	reap(child);
	EXPECT_EQ(-ESRCH, ctx_load(fd, child, 0));
	EXPECT_EQ(PFM_CTX_UNLOADED, state_of(fd));
}

static long attach_from_afar(long pid)
{
	return ctx_load(counters(PFM_FL_INHERIT, selector(other_event(0), USER), free_counters()),
			pid, PFM_LOAD_START);
}

TEST_F(kmod, the_target_outlives_a_killed_monitor)
{
	struct worker monitor = worker_new(), target = worker_new();
	int fd = counter(0, work_selector());

	ASSERT_EQ(0, worker_run(monitor, attach_from_afar, target.pid));
	worker_begin(target, work_in_child, 500);
	usleep(1000);
	worker_kill(monitor);
	worker_wait(target);
	ASSERT_EQ(0, ctx_load(fd, target.pid, PFM_LOAD_START));
	worker_run(target, work, 100);
	EXPECT_WORK(read_pmd(fd, 0, 0), 100, CALL_OVERHEAD);
}

TEST_HARNESS_MAIN
