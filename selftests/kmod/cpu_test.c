// SPDX-License-Identifier: MIT
/*
 * Migration, contexts on CPUs, hotplug, suspend and unlike cores.
 *
 * Runs on: smp
 */
#include "test.h"

/* A CPU's count of the known loop includes whatever else ran there in user mode. */
#define OTHERS	(MILLION / 4)

static int cpu_counter(int cpu)
{
	int fd = counter(PFM_FL_SYSTEM_WIDE, work_selector());

	MUST(ctx_load(fd, cpu, PFM_LOAD_START));
	return fd;
}

static int self_counter(void)
{
	int fd = counter(0, work_selector());

	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	return fd;
}

static void work_on(int cpu, long units)
{
	MUST(pin(0, cpu));
	work(units);
}

static long hop(long hops)
{
	for (int i = 0; i < hops; i++)
		work_on(i % 2, 7);
	return 0;
}

/* Moves a busy worker from CPU to CPU until it has finished. Returns how often. */
static int chase(struct worker worker)
{
	int moves = 0;

	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	for (; !worker_is_done(worker); moves++) {
		MUST(pin(worker.pid, moves % 2));
		usleep(in_emulator ? 230 : 20);
	}
	worker_wait(worker);
	return moves;
}

TEST_F(kmod, a_thread_that_migrates)
{
	int fd = self_counter();

	hop(200);
	EXPECT_WORK(read_pmd(fd, 0, 0), 200 * 7, 200 * 150);
	EXPECT_EQ(0, total_of(fd, 0, 0).row.time_uncounted);
}

TEST_F(kmod, a_thread_that_is_moved_beside_competitors)
{
	struct worker worker = worker_new(), rival = worker_new();
	int fd = counters(0, work_selector(), 2), other = counter(0, work_selector());

	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
	ASSERT_EQ(0, ctx_load(other, rival.pid, PFM_LOAD_START));
	worker_begin(rival, work, 2000);
	worker_begin(worker, work, 2000);
	EXPECT_GE(chase(worker), 4);
	worker_wait(rival);
	EXPECT_WORK(read_pmd(fd, 0, 0), 2000, CALL_OVERHEAD);
	EXPECT_WORK(read_pmd(fd, 0, 1), 2000, CALL_OVERHEAD);
	EXPECT_WORK(read_pmd(other, 0, 0), 2000, CALL_OVERHEAD);
}

/* The load leases only the one CPU that the thread may use then. */
TEST_F(kmod, a_thread_that_reaches_a_new_cpu)
{
	struct total total;
	int fd;

	MUST(pin(0, 0));
	fd = self_counter();
	work(100);
	work_on(1, 200);
	total = total_of(fd, 0, 0);
	EXPECT_WORK(total.pmd.count, 300, 2 * CALL_OVERHEAD);
}

static long hop_slowly(long hops)
{
	for (int i = 0; i < hops; i++)
		work_on(i % 2, 30);
	return 0;
}

TEST_F(kmod, overflows_are_count_over_period_under_migration)
{
	struct worker worker = worker_new();
	uint64_t period = work_events(47);
	int fd = sampler(0, 8, work_selector(), period);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 8);
	struct pfm_result result;

	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
	worker_run(worker, hop_slowly, 40);
	EXPECT_EQ(40 * 30 / 47, ring_drain(ring));
	worker_begin(worker, work, 2000);
	EXPECT_GE(chase(worker), 4);
	result = total_of(fd, 0, 0).pmd;
	EXPECT_WORK(result.count, 3200, 40 * 150);
	EXPECT_EQ(result.count / period, overflows(result));
	EXPECT_EQ(result.sampled - 40 * 30 / 47, ring_drain(ring));
	EXPECT_EQ(0, result.lost);
}

TEST_F(kmod, sets_rotate_under_migration)
{
	int fd = MUST(ctx_create(0));

	for (int id = 0; id < 2; id++) {
		ASSERT_EQ(0, ctx_create_set(fd, id, PFM_SETFL_TIME_SWITCH, 300000));
		ASSERT_EQ(0, ctx_write_pmc(fd, id, id, work_selector()));
		ASSERT_EQ(0, ctx_write_pmc(fd, id, !id, selector(other_event(0), USER)));
	}
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	hop(200);
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_WORK(read_pmd(fd, 0, 0) + read_pmd(fd, 1, 1), 200 * 7, 200 * 150);
	EXPECT_WITHIN(read_pmd(fd, 0, 0), work_events(450), work_events(950));
}

TEST_F(kmod, cpu_contexts_driven_from_elsewhere_beside_a_thread)
{
	struct worker worker = worker_new();
	int cpus[2], thread;
	struct total total;

	MUST(pin(0, 0));
	MUST(pin(worker.pid, 1));
	cpus[0] = cpu_counter(0);
	cpus[1] = cpu_counter(1);
	thread = self_counter();
	work_on(1, 100);
	work_on(0, 200);
	worker_run(worker, work, 400);
	ASSERT_EQ(0, ctx_stop(cpus[1]));
	worker_run(worker, work, 800);
	EXPECT_WORK(read_pmd(thread, 0, 0), 300, TASK_OVERHEAD);
	EXPECT_WORK(read_pmd(cpus[0], 0, 0), 200, OTHERS);
	total = total_of(cpus[1], 0, 0);
	EXPECT_WORK(total.pmd.count, 500, OTHERS);
	EXPECT_EQ(0, total.head.status);
}

/* Loaded on CPU 0 alone, so that its lease does not reach CPU 1. */
static int counters_from_cpu_0(int n)
{
	int fd = counters(0, work_selector(), n);

	MUST(pin(0, 0));
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	return fd;
}

TEST_F(kmod, a_thread_that_found_a_cpu_contexts_counters_idle_gets_its_own)
{
	int cpu = counters(PFM_FL_SYSTEM_WIDE, work_selector(), 2), thread;

	ASSERT_EQ(0, ctx_load(cpu, 1, 0));
	thread = counters_from_cpu_0(2);
	work_on(1, 100);
	ASSERT_EQ(0, ctx_start(cpu));
	work(200);
	EXPECT_WORK(read_pmd(cpu, 0, 0), 200, OTHERS);
	EXPECT_WORK(read_pmd(thread, 0, 0), 300, TASK_OVERHEAD);
}

TEST_F(kmod, two_contexts_reach_a_cpu_that_has_counters_for_one)
{
	int first = counters(0, work_selector(), 2), second;

	unpin(0);
	ASSERT_EQ(0, ctx_load(first, 0, PFM_LOAD_START));
	second = counters_from_cpu_0(2);
	work_on(1, 100);
	EXPECT_WORK(read_pmd(first, 0, 0), 100, TASK_OVERHEAD);
	EXPECT_WORK(read_pmd(second, 0, 0), 100, TASK_OVERHEAD);
	/* The wait for more is in the kernel. */
	if (work_levels() == USER)
		EXPECT_EQ(0, total_of(first, 0, 0).head.gaps | total_of(second, 0, 0).head.gaps);
}

/* Those without counters would otherwise have no limit. */
TEST_F(kmod, a_cpu_takes_only_so_many_contexts)
{
	for (int i = 0; i < PFM_MAX_THREAD_CONTEXTS; i++)
		ASSERT_EQ(0, ctx_load(MUST(ctx_create(PFM_FL_SYSTEM_WIDE)), 0, PFM_LOAD_START));
	EXPECT_EQ(-EBUSY, ctx_load(MUST(ctx_create(PFM_FL_SYSTEM_WIDE)), 0, PFM_LOAD_START));
	EXPECT_EQ(0, ctx_load(MUST(ctx_create(PFM_FL_SYSTEM_WIDE)), 1, PFM_LOAD_START));
}

TEST_F(kmod, a_cpu_context_samples_every_task_and_counts_idle_time)
{
	struct worker worker = worker_new();
	int fd = sampler(PFM_FL_SYSTEM_WIDE, 4, work_selector(), work_events(20)), theirs = 0;
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 4);
	struct pfm_result results[2];
	struct pfm_reg_id reg = {};
	struct pfm_row rows[2];
	struct pfm_results request = results_request(&reg, rows, results, 2);
	struct sample sample;
	uint64_t elapsed;

	MUST(pin(0, 0));
	MUST(pin(worker.pid, 1));
	elapsed = now_ns();
	ASSERT_EQ(0, ctx_load(fd, 1, PFM_LOAD_START));
	worker_run(worker, work, 400);
	usleep(200000);
	ASSERT_EQ(0, call(fd, PFM_IOC_READ_RESULTS, &request));
	elapsed = now_ns() - elapsed;
	EXPECT_EQ(1, rows[1].cpu);
	EXPECT_WITHIN(rows[0].time_enabled, 200 * MILLION, elapsed);
	while (ring_next(ring, &sample)) {
		ASSERT_EQ(1, sample.cpu);
		theirs += sample.tid == worker.pid;
	}
	EXPECT_WITHIN(theirs, 20, 21);
}

TEST_F(kmod, a_cpu_context_rotates_sets)
{
	int fd = MUST(ctx_create(PFM_FL_SYSTEM_WIDE));

	for (int id = 0; id < 2; id++) {
		ASSERT_EQ(0, ctx_create_set(fd, id, PFM_SETFL_TIME_SWITCH, 300000));
		ASSERT_EQ(0, ctx_write_pmc(fd, id, 0, work_selector()));
	}
	ASSERT_EQ(0, ctx_load(fd, 1, PFM_LOAD_START));
	work_on(1, 1000);
	work_on(0, 100);
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_WORK(read_pmd(fd, 0, 0) + read_pmd(fd, 1, 0), 1000, OTHERS);
	EXPECT_WITHIN(read_pmd(fd, 0, 0), work_events(350), work_events(650));
}

TEST_F(kmod, a_cpu_context_resumes_after_hotplug_and_reports_the_gap)
{
	int fd = cpu_counter(1);
	struct total total;

	work_on(1, 100);
	MUST(pin(0, 0));
	set_cpu_online(1, false);
	EXPECT_EQ(-ENODEV, ctx_load(counter(PFM_FL_SYSTEM_WIDE, USER_CYCLES), 1, 0));
	usleep(500000);
	EXPECT_WORK(read_pmd(fd, 0, 0), 100, OTHERS);
	set_cpu_online(1, true);
	work_on(1, 200);
	total = total_of(fd, 0, 0);
	EXPECT_WORK(total.pmd.count, 300, OTHERS);
	EXPECT_EQ(PFM_GAP_OFFLINE, total.head.gaps);
	EXPECT_EQ(PFM_STATUS_GAPS, total.head.status);
	EXPECT_WITHIN(total.row.time_uncounted, 500 * MILLION, total.row.time_enabled);
	EXPECT_EQ(total.row.time_enabled - total.row.time_uncounted, total.pmd.time_running);
}

TEST_F(kmod, a_cpu_context_is_stopped_and_closed_while_its_cpu_is_offline)
{
	int stopped = cpu_counter(1), closed = cpu_counter(1);

	MUST(pin(0, 0));
	set_cpu_online(1, false);
	EXPECT_EQ(0, ctx_stop(stopped));
	close(closed);
	set_cpu_online(1, true);
	work_on(1, 100);
	EXPECT_WORK(read_pmd(stopped, 0, 0), 0, OTHERS);
	EXPECT_EQ(0, ctx_start(stopped));
	work(100);
	EXPECT_WORK(read_pmd(stopped, 0, 0), 100, OTHERS);
}

TEST_F(kmod, a_thread_counts_through_hotplug)
{
	struct worker worker = worker_new();
	int fd = counter(0, work_selector());

	MUST(pin(0, 0));
	set_cpu_online(1, false);
	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
	for (int round = 0; round < 2; round++) {
		set_cpu_online(1, true);
		MUST(pin(worker.pid, 1));
		worker_run(worker, work, 100);
		worker_begin(worker, work, 1000);
		usleep(1000);
		set_cpu_online(1, false);
		worker_wait(worker);
	}
	EXPECT_WORK(read_pmd(fd, 0, 0), 2200, 4 * CALL_OVERHEAD);
}

/* Nothing wakes QEMU's PC, and Linux 7 wakes without the ports that carry our output. */
static bool survives_suspend(void)
{
#ifdef __x86_64__
	return false;
#else
	return strcmp(getenv("SELFTEST_KERNEL") ?: "", "7") != 0;
#endif
}

/* The kernel's own rehearsal, a sleep that the clock chip ends, or a hibernation called off. */
static void sleep_and_wake(void)
{
	if (!change_setting("/sys/power/pm_test", "devices")) {
		MUST(change_setting("/sys/module/suspend/parameters/pm_test_delay", "0"));
	} else if (survives_suspend()) {
		MUST(write_text("/sys/class/rtc/rtc0/wakealarm", "+2"));
	} else {
		MUST(close(open("/dev/snapshot", O_RDONLY)));
		return;
	}
	MUST(write_text("/sys/power/state", "freeze"));
}

TEST_F_TIMEOUT(kmod, counting_resumes_after_suspend, 0)
{
	struct total total;
	int cpu, thread;

	if (!in_emulator)
		SKIP(return, "only a guest is suspended");
	cpu = cpu_counter(1);
	thread = self_counter();
	work_on(1, 100);
	sleep_and_wake();
	work_on(1, 200);
	work_on(0, 400);
	EXPECT_WORK(read_pmd(thread, 0, 0), 700, TASK_OVERHEAD);
	total = total_of(cpu, 0, 0);
	EXPECT_WORK(total.pmd.count, 300, OTHERS);
	EXPECT_EQ(PFM_GAP_OFFLINE, total.head.gaps);
	EXPECT_GT(total.row.time_uncounted, 0);
}

TEST_F(kmod, time_on_an_unlike_core_is_reported)
{
	struct pfm_value value = {};
	struct pfm_vector vector = VECTOR(&value, 1);
	uint64_t elapsed;
	struct total total;
	int fd;

	MUST(change_setting(PARAMETER("cpus"), "0"));
	EXPECT_TRUE(device_info().flags & PFM_INFO_UNLIKE_CORES);
	EXPECT_EQ(-ENODEV, ctx_load(counter(PFM_FL_SYSTEM_WIDE, USER_CYCLES), 1, 0));
	fd = self_counter();
	MUST(pin(0, 0));
	ASSERT_EQ(0, ctx_write_pmd(fd, (struct pfm_pmd){}));
	work(100);
	MUST(pin(0, 1));
	elapsed = now_ns();
	work(1000);
	elapsed = now_ns() - elapsed;
	work_on(0, 200);
	ASSERT_EQ(0, call(fd, PFM_IOC_STOP, &vector));
	EXPECT_WORK(value.reg_value, 300, TASK_OVERHEAD);
	EXPECT_EQ(PFM_STATUS_GAPS, vector.status);
	total = total_of(fd, 0, 0);
	EXPECT_EQ(PFM_GAP_UNLIKE_CORE, total.head.gaps);
	EXPECT_WITHIN(total.row.time_uncounted, elapsed * 0.9, elapsed * 1.3);
	EXPECT_EQ(total.row.time_enabled - total.row.time_uncounted, total.pmd.time_running);
}

/* Where the module serves no CPU of a thread's, nothing refuses its demands. */
TEST_F(kmod, too_much_from_an_unlike_core_leaves_perf_its_counter)
{
	struct perf_event_attr attr = perf_attr(other_event(0), USER);
	uint64_t value;

	MUST(change_setting(PARAMETER("cpus"), "0"));
	MUST(pin(0, 1));
	for (int i = 0; i < 4; i++)
		ASSERT_EQ(0, ctx_load(counters(0, selector(other_event(1), USER), 4), 0,
				      PFM_LOAD_START));
	MUST(pin(0, 0));
	attr.pinned = 1;
	MUST(change_setting(PARAMETER("max_counters"), "2"));
	let_leases_lapse();
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(sizeof(value),
			  read(MUST(perf_open(&attr, -1, 0, -1)), &value, sizeof(value)));
}

TEST_HARNESS_MAIN
