// SPDX-License-Identifier: MIT
/*
 * Counts across fork, threads, exec, exit and a kill.
 *
 * Runs on: exact smp silicon
 */
#include <sys/prctl.h>

#include "test.h"

#define MAX_ROWS	32

struct table {
	struct pfm_results head;
	struct pfm_row rows[MAX_ROWS];
	struct pfm_result pmds[MAX_ROWS];
};

static void read_table(int fd, struct table *table)
{
	struct pfm_reg_id reg = {};

	table->head = results_request(&reg, table->rows, table->pmds, MAX_ROWS);
	MUST(call(fd, PFM_IOC_READ_RESULTS, &table->head));
}

static int find_row(struct table *table, pid_t tid)
{
	for (int i = 1; i < table->head.nr_rows; i++)
		if (table->rows[i].tid == tid && !(table->rows[i].flags & PFM_ROW_REST))
			return i;
	return MUST(-ESRCH);
}

static void expect_rows_add_up(struct __test_metadata *_metadata, struct table *table)
{
	uint64_t count = 0, time = 0;

	EXPECT_EQ(PFM_ROW_TOTAL, table->rows[0].flags & PFM_ROW_TOTAL);
	for (int i = 1; i < table->head.nr_rows; i++) {
		count += table->pmds[i].count;
		time += table->rows[i].time_enabled;
	}
	EXPECT_EQ(table->pmds[0].count, count);
	EXPECT_EQ(table->rows[0].time_enabled, time);
}

static int monitor(uint32_t flags, pid_t target)
{
	int fd = counter(flags, work_selector());

	MUST(ctx_load(fd, target, PFM_LOAD_START));
	return fd;
}

static uint64_t count_family(uint32_t flags)
{
	int fd = monitor(flags, 0);

	work(100);
	work_in_thread(200);
	work_in_child(400);
	MUST(ctx_unload(fd));
	return read_pmd(fd, 0, 0);
}

TEST_F(kmod, follows_what_it_is_told_to)
{
	EXPECT_WORK(count_family(0), 100, 2 * TASK_OVERHEAD);
	EXPECT_WORK(count_family(PFM_FL_INHERIT_THREADS), 300, 2 * TASK_OVERHEAD);
	EXPECT_WORK(count_family(PFM_FL_INHERIT_CHILDREN), 500, 2 * TASK_OVERHEAD);
	EXPECT_WORK(count_family(PFM_FL_INHERIT), 700, 2 * TASK_OVERHEAD);
}

/* 2^(depth + 1) - 1 processes, all alive together, each with a thread. */
static long grow_tree(long depth)
{
	pid_t children[2];

	for (int i = 0; depth && i < 2; i++) {
		children[i] = fork_mortal();
		if (!children[i])
			_exit(grow_tree(depth - 1));
	}
	work(50);
	work_in_thread(50);
	return depth && (reap(children[0]) | reap(children[1]));
}

TEST_F(kmod, a_tree_of_processes)
{
	int fd = monitor(PFM_FL_INHERIT, 0);
	struct table table;

	EXPECT_EQ(0, grow_tree(3));
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_WORK(read_pmd(fd, 0, 0), 1500, 30 * TASK_OVERHEAD);
	read_table(fd, &table);
	ASSERT_EQ(3, table.head.nr_rows);
	expect_rows_add_up(_metadata, &table);
	EXPECT_WORK(table.pmds[find_row(&table, gettid())].count, 50, 3 * TASK_OVERHEAD);
	EXPECT_TRUE(table.rows[3 - find_row(&table, gettid())].flags & PFM_ROW_REST);
	EXPECT_EQ(0, table.head.threads_missed + table.head.threads_dropped + table.head.status);
}

static long named_work(long units)
{
	prctl(PR_SET_NAME, "labourer");
	work(units);
	return gettid();
}

TEST_F(kmod, each_thread_has_its_row)
{
	int fd = monitor(PFM_FL_INHERIT | PFM_FL_PER_THREAD, 0), row;
	struct worker living = worker_new();
	pthread_t threads[4];
	struct table table;
	pid_t tids[4];

	for (int i = 0; i < 4; i++)
		threads[i] = thread_new(named_work, 100 * (i + 1));
	for (int i = 0; i < 4; i++)
		tids[i] = thread_join(threads[i]);
	worker_run(living, work, 70);
	usleep(10000);
	ASSERT_EQ(0, ctx_stop(fd));
	read_table(fd, &table);
	expect_rows_add_up(_metadata, &table);
	for (int i = 0; i < 4; i++) {
		row = find_row(&table, tids[i]);
		EXPECT_WORK(table.pmds[row].count, 100 * (i + 1), TASK_OVERHEAD);
		EXPECT_EQ(getpid(), table.rows[row].pid);
		EXPECT_EQ(PFM_ROW_EXITED, table.rows[row].flags);
		EXPECT_EQ(-1, table.rows[row].cpu);
		EXPECT_STREQ("labourer", table.rows[row].comm);
	}
	row = find_row(&table, living.pid);
	EXPECT_WORK(table.pmds[row].count, 70, TASK_OVERHEAD);
	EXPECT_EQ(living.pid, table.rows[row].pid);
	EXPECT_EQ(0, table.rows[row].flags);
	EXPECT_EQ(table.head.nr_rows, total_of(fd, 0, 0).head.nr_rows);
}

TEST_F(kmod, results_without_sums_are_packed)
{
	int fd = monitor(PFM_FL_INHERIT | PFM_FL_PER_THREAD, 0);
	char packed[4][PFM_RESULT_SIZE_NO_SUMS] __attribute__((aligned(8)));
	struct pfm_reg_id reg = {};
	struct pfm_results request;
	struct table table;

	thread_join(thread_new(named_work, 100));
	ASSERT_EQ(0, ctx_stop(fd));
	read_table(fd, &table);
	ASSERT_EQ(3, table.head.nr_rows);
	memset(packed, 'x', sizeof(packed));
	request = results_request(&reg, table.rows, (void *)packed, 4);
	request.result_size = sizeof(*packed);
	ASSERT_EQ(0, call(fd, PFM_IOC_READ_RESULTS, &request));
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(0, memcmp(packed[i], &table.pmds[i], sizeof(*packed)));
	EXPECT_EQ('x', packed[3][0]);
}

TEST_F(kmod, start_stop_and_unload_reach_every_thread)
{
	int fd = counter(PFM_FL_INHERIT, work_selector());
	struct worker early, late;

	ASSERT_EQ(0, ctx_load(fd, 0, 0));
	early = worker_new();
	worker_run(early, work, 100);
	EXPECT_EQ(0, read_pmd(fd, 0, 0));
	ASSERT_EQ(0, ctx_start(fd));
	late = worker_new();
	worker_run(early, work, 200);
	ASSERT_EQ(0, ctx_stop(fd));
	worker_run(early, work, 100);
	worker_run(late, work, 100);
	ASSERT_EQ(0, ctx_start(fd));
	worker_run(late, work, 400);
	ASSERT_EQ(0, ctx_unload(fd));
	worker_run(early, work, 100);
	worker_run(late, work_in_child, 100);
	EXPECT_WORK(read_pmd(fd, 0, 0), 600, 2 * TASK_OVERHEAD);
}

TEST_F(kmod, a_write_sets_the_sum_of_all_threads)
{
	int fd = monitor(PFM_FL_INHERIT, 0);
	struct worker living = worker_new();

	work_in_child(100);
	worker_run(living, work, 100);
	ASSERT_EQ(0, ctx_write_pmd(fd, (struct pfm_pmd){ .reg_value = work_events(1000) }));
	worker_run(living, work, 200);
	work_in_child(300);
	EXPECT_WORK(read_pmd(fd, 0, 0), 1500, 2 * TASK_OVERHEAD);
}

static long work_and_exec(long units)
{
	work(units);
	return exec_work(2 * units);
}

TEST_F(kmod, across_exec)
{
	struct worker worker = worker_new();
	int fd = monitor(0, worker.pid);

	worker_begin(worker, work_and_exec, 200);
	EXPECT_EQ(0, reap(worker.pid));
	EXPECT_WORK(read_pmd(fd, 0, 0), 600, EXEC_OVERHEAD);
}

static long exec_from_thread(long units)
{
	work(units);
	return thread_join(thread_new(work_and_exec, 2 * units));
}

/* The second thread takes over the id of the first, which dies. */
TEST_F(kmod, exec_from_a_second_thread)
{
	struct worker worker = worker_new();
	int all = monitor(PFM_FL_INHERIT | PFM_FL_PER_THREAD, worker.pid);
	int first = monitor(0, worker.pid);
	struct table table;

	worker_begin(worker, exec_from_thread, 100);
	EXPECT_EQ(0, reap(worker.pid));
	EXPECT_WORK(read_pmd(all, 0, 0), 700, EXEC_OVERHEAD);
	EXPECT_WORK(read_pmd(first, 0, 0), 100, TASK_OVERHEAD);
	read_table(all, &table);
	expect_rows_add_up(_metadata, &table);
	EXPECT_EQ(PFM_CTX_UNLOADED, table.head.state);
}

TEST_F(kmod, start_on_exec)
{
	struct worker worker = worker_new();
	int fd = counter(0, work_selector());

	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START_ON_EXEC));
	worker_run(worker, work, 100);
	EXPECT_EQ(0, read_pmd(fd, 0, 0));
	worker_begin(worker, work_and_exec, 200);
	EXPECT_EQ(0, reap(worker.pid));
	EXPECT_WORK(read_pmd(fd, 0, 0), 400, EXEC_OVERHEAD);
}

TEST_F(kmod, start_on_exec_is_each_threads_own)
{
	int fd = counter(PFM_FL_INHERIT, work_selector());

	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START_ON_EXEC));
	for (int i = 0; i < 2; i++) {
		pid_t child = fork_mortal();

		if (!child)
			work_and_exec(100);
		EXPECT_EQ(0, reap(child));
		work(100);
		work_in_child(100);
	}
	EXPECT_WORK(read_pmd(fd, 0, 0), 400, 2 * EXEC_OVERHEAD);
}

static long work_and_die(long units)
{
	work(units);
	return raise(SIGKILL);
}

TEST_F(kmod, results_survive_a_kill)
{
	struct worker sleeper = worker_new(), runner = worker_new();
	int asleep = monitor(0, sleeper.pid), running = monitor(0, runner.pid);

	worker_run(sleeper, work, 300);
	worker_kill(sleeper);
	EXPECT_WORK(read_pmd(asleep, 0, 0), 300, CALL_OVERHEAD);
	worker_begin(runner, work_and_die, 500);
	EXPECT_EQ(SIGKILL, reap(runner.pid));
	EXPECT_WORK(read_pmd(running, 0, 0), 500, CALL_OVERHEAD);
	EXPECT_EQ(PFM_CTX_UNLOADED, state_of(running));
	EXPECT_EQ(-EINVAL, ctx_start(running));
}

static long leave_orphan(long gate)
{
	char byte;

	if (!MUST(fork()))
		_exit(read(gate, &byte, 1) != 1 || work(200));
	return 0;
}

TEST_F(kmod, the_end_comes_with_the_last_thread)
{
	struct worker worker;
	int gate[2], fd;

	MUST(pipe(gate));
	worker = worker_new();
	fd = monitor(PFM_FL_INHERIT, worker.pid);
	worker_run(worker, leave_orphan, gate[0]);
	worker_exit(worker);
	usleep(10000);
	EXPECT_EQ(0, ready(fd));
	EXPECT_EQ(PFM_CTX_LOADED, state_of(fd));

	MUST(write(gate[1], "", 1));
	EXPECT_EQ(PFM_MSG_END, next_message(fd).msg_type);
	EXPECT_EQ(POLLHUP, ready(fd));
	EXPECT_EQ(PFM_CTX_UNLOADED, state_of(fd));
	EXPECT_WORK(read_pmd(fd, 0, 0), 200, TASK_OVERHEAD);
	ASSERT_EQ(0, ctx_load(fd, 0, 0));
	EXPECT_EQ(0, ready(fd));
}

TEST_F(kmod, a_later_load_carries_on_elsewhere)
{
	struct worker first = worker_new(), second = worker_new();
	int fd = monitor(0, first.pid);

	worker_run(first, work, 100);
	ASSERT_EQ(0, ctx_unload(fd));
	ASSERT_EQ(0, ctx_load(fd, second.pid, PFM_LOAD_START));
	worker_run(first, work, 200);
	worker_run(second, work, 400);
	worker_exit(second);
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	work(800);
	EXPECT_WORK(read_pmd(fd, 0, 0), 1300, TASK_OVERHEAD);
}

static long count_self(long units)
{
	int fd = monitor(PFM_FL_INHERIT, 0);

	work_in_child(units);
	MUST(ctx_unload(fd));
	work(units);
	return read_pmd(fd, 0, 0);
}

TEST_F(kmod, a_monitored_program_monitors_itself)
{
	struct worker worker = worker_new();
	int fd = monitor(PFM_FL_INHERIT, worker.pid);

	EXPECT_WORK(worker_run(worker, count_self, 300), 300, TASK_OVERHEAD);
	EXPECT_WORK(read_pmd(fd, 0, 0), 600, 2 * TASK_OVERHEAD);
}

TEST_F(kmod, closing_lets_the_threads_go)
{
	struct worker worker = worker_new();
	int n = free_counters(), fd = counters(PFM_FL_INHERIT, selector(other_event(0), USER), n);

	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
	worker_run(worker, work_in_thread, 100);
	close(fd);
	fd = counters(0, work_selector(), n);
	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
	worker_run(worker, work, 100);
	EXPECT_WORK(read_pmd(fd, 0, n - 1), 100, CALL_OVERHEAD);
}

TEST_HARNESS_MAIN
