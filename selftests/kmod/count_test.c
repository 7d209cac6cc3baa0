// SPDX-License-Identifier: MIT
/*
 * One thread counts a known loop.
 *
 * Runs on: exact vhe max silicon
 */
#include "test.h"

static uint64_t count_loop(int fd, uint64_t instructions)
{
	uint64_t before = read_pmd(fd, 0, 0);

	MUST(ctx_start(fd));
	known_loop(instructions);
	MUST(ctx_stop(fd));
	return read_pmd(fd, 0, 0) - before;
}

static int loaded_counter(uint64_t value)
{
	int fd = counter(0, value);

	MUST(ctx_load(fd, 0, 0));
	return fd;
}

TEST_F(kmod, info_describes_the_pmu)
{
	struct pfm_info info = device_info();

	EXPECT_EQ(PFM_ABI_VERSION, info.version);
	EXPECT_EQ(PFM_PMU_READY, info.state);
	EXPECT_EQ(read_number(SYSCTL("perf_event_paranoid")), info.paranoid);
	EXPECT_WITHIN(info.nr_general + info.nr_fixed, 2, PFM_MAX_PMCS);
	EXPECT_WITHIN(info.avail_pmcs, 1, BIT(info.nr_general + info.nr_fixed) - 1);
	EXPECT_EQ(0, info.flags & PFM_INFO_UNLIKE_CORES);
}

TEST_F(kmod, overhead_is_fixed)
{
	int fd = loaded_counter(USER_INSTRUCTIONS);
	uint64_t overhead;

	count_loop(fd, 2);
	overhead = count_loop(fd, 2) - 2;
	EXPECT_COUNT(overhead, 0, 100);
	for (uint64_t length = 1000; length <= 10 * MILLION; length *= 10)
		EXPECT_WITHIN(count_loop(fd, length), length + (in_emulator ? overhead : 0),
			      at_most(length, overhead));
}

TEST_F(kmod, cycles)
{
	uint64_t cycles = count_loop(loaded_counter(USER_CYCLES), MILLION);

	EXPECT_WITHIN(cycles, in_emulator ? MILLION : MILLION / 8,
		      in_emulator ? MILLION + CALL_OVERHEAD : 8 * MILLION);
}

TEST_F(kmod, every_free_counter_at_once)
{
	int n = free_counters(), fd = counters(0, USER_INSTRUCTIONS, n);

	ASSERT_GE(n, 2);
	ASSERT_EQ(0, ctx_load(fd, 0, 0));
	count_loop(fd, MILLION);
	for (int reg = 0; reg < n; reg++)
		EXPECT_COUNT(read_pmd(fd, 0, reg), MILLION, CALL_OVERHEAD);
}

TEST_F(kmod, fixed_pmcs_take_their_own_event_only)
{
	struct pfm_info info = device_info();

	for (int reg = info.nr_general; reg < info.nr_general + info.nr_fixed; reg++) {
		int fd = counter(0, USER_INSTRUCTIONS);

		EXPECT_EQ(-EINVAL, ctx_write_pmc(fd, 0, reg, selector(other_event(0), USER)));
		if (!(info.avail_pmcs & BIT(reg)) ||
		    (ctx_write_pmc(fd, 0, reg, USER_CYCLES) &&
		     ctx_write_pmc(fd, 0, reg, USER_INSTRUCTIONS)))
			continue;
		ASSERT_EQ(0, ctx_load(fd, 0, 0));
		count_loop(fd, MILLION);
		EXPECT_WITHIN(read_pmd(fd, 0, reg), in_emulator ? MILLION : MILLION / 8,
			      in_emulator ? MILLION + CALL_OVERHEAD : 8 * MILLION);
		close(fd);
	}
	EXPECT_EQ(-EINVAL, ctx_write_pmc(counter(0, USER_CYCLES), 0,
					 info.nr_general + info.nr_fixed, USER_CYCLES));
}

TEST_F(kmod, user_and_kernel_add_up)
{
	int fd = counter(0, USER_INSTRUCTIONS);
	uint64_t user, kernel;

	ASSERT_EQ(0, ctx_write_pmc(fd, 0, 1, KERNEL_INSTRUCTIONS));
	ASSERT_EQ(0, ctx_write_pmc(fd, 0, 2, selector(EVENT_INSTRUCTIONS, USER | KERNEL)));
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	known_loop(10 * MILLION);
	for (int i = 0; i < 100; i++)
		getppid();
	ASSERT_EQ(0, ctx_stop(fd));
	user = read_pmd(fd, 0, 0);
	kernel = read_pmd(fd, 0, 1);
	EXPECT_COUNT(user, 10 * MILLION, 100 * 20);
	EXPECT_WITHIN(kernel, 100 * 50, 5 * MILLION);
	/* The three start and stop one after another, in the kernel. */
	EXPECT_WITHIN(read_pmd(fd, 0, 2), user + kernel - 5000, user + kernel + 5000);
}

TEST_F(kmod, counts_only_while_started)
{
	int fd = loaded_counter(USER_INSTRUCTIONS);

	known_loop(MILLION);
	EXPECT_EQ(0, read_pmd(fd, 0, 0));
	for (int i = 0; i < 10; i++) {
		count_loop(fd, 100000);
		known_loop(300000);
		usleep(100);
	}
	EXPECT_COUNT(read_pmd(fd, 0, 0), MILLION, 10 * 100);
	EXPECT_EQ(PFM_CTX_LOADED, state_of(fd));
}

TEST_F(kmod, starting_or_stopping_twice_is_harmless)
{
	int fd = loaded_counter(USER_INSTRUCTIONS);

	EXPECT_EQ(0, ctx_stop(fd));
	EXPECT_EQ(0, ctx_start(fd));
	known_loop(MILLION);
	count_loop(fd, MILLION);
	known_loop(MILLION);
	EXPECT_EQ(0, ctx_stop(fd));
	EXPECT_COUNT(read_pmd(fd, 0, 0), 2 * MILLION, CALL_OVERHEAD);
}

TEST_F(kmod, unload_keeps_values_and_load_clears_started)
{
	int fd = counter(0, USER_INSTRUCTIONS);

	EXPECT_EQ(PFM_CTX_UNLOADED, state_of(fd));
	EXPECT_EQ(0, ctx_unload(fd));
	ASSERT_EQ(0, ctx_load(fd, gettid(), PFM_LOAD_START));
	known_loop(MILLION);
	EXPECT_EQ(0, ctx_unload(fd));
	EXPECT_EQ(PFM_CTX_UNLOADED, state_of(fd));
	known_loop(MILLION);
	ASSERT_EQ(0, ctx_load(fd, 0, 0));
	known_loop(MILLION);
	EXPECT_COUNT(read_pmd(fd, 0, 0), MILLION, CALL_OVERHEAD);
	EXPECT_COUNT(count_loop(fd, MILLION), MILLION, CALL_OVERHEAD);
}

TEST_F(kmod, stop_reads_and_unloads)
{
	int fd = counters(0, USER_INSTRUCTIONS, 2);
	struct pfm_value values[] = { { .reg_num = 1 }, { .reg_num = 0 } };
	struct pfm_vector vector = VECTOR(values, 2);

	ASSERT_EQ(0, ctx_write_pmd(fd, (struct pfm_pmd){ .reg_num = 1, .reg_value = MILLION }));
	vector.flags = PFM_STOP_UNLOAD;
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	known_loop(MILLION);
	ASSERT_EQ(0, call(fd, PFM_IOC_STOP, &vector));
	EXPECT_COUNT(values[0].reg_value, 2 * MILLION, CALL_OVERHEAD);
	EXPECT_EQ(MILLION, values[0].reg_last_reset_val);
	EXPECT_EQ(values[1].reg_value, read_pmd(fd, 0, 0));
	EXPECT_EQ(0, vector.status);
	EXPECT_EQ(PFM_CTX_UNLOADED, state_of(fd));
}

TEST_F(kmod, values_are_64_bits_wide)
{
	int fd = loaded_counter(USER_INSTRUCTIONS);

	for (int bit = 31; bit < 64; bit++) {
		uint64_t start = BIT(bit) - 5000;

		ASSERT_EQ(0, ctx_write_pmd(fd, (struct pfm_pmd){ .reg_value = start }));
		EXPECT_EQ(start, read_pmd(fd, 0, 0));
		EXPECT_COUNT(count_loop(fd, 10000), 10000, CALL_OVERHEAD);
		EXPECT_EQ(start, last_reset(fd, 0, 0));
	}
	EXPECT_EQ(0, overflows(total_of(fd, 0, 0).pmd));
}

TEST_F(kmod, write_a_value_while_running)
{
	int fd = loaded_counter(USER_INSTRUCTIONS);

	ASSERT_EQ(0, ctx_start(fd));
	known_loop(3 * MILLION);
	ASSERT_EQ(0, ctx_write_pmd(fd, (struct pfm_pmd){ .reg_value = 500000 }));
	known_loop(MILLION);
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_COUNT(read_pmd(fd, 0, 0), 1500000, CALL_OVERHEAD);
	EXPECT_COUNT(total_of(fd, 0, 0).pmd.count, 4 * MILLION, CALL_OVERHEAD);
}

TEST_F(kmod, write_selectors_while_running)
{
	int fd = loaded_counter(USER_INSTRUCTIONS);

	ASSERT_EQ(0, ctx_start(fd));
	known_loop(MILLION);
	ASSERT_EQ(0, ctx_write_pmc(fd, 0, 1, USER_INSTRUCTIONS));
	known_loop(MILLION);
	/* Event 0 needs a software increment on arm64, and is no event on x86. */
	ASSERT_EQ(0, ctx_write_pmc(fd, 0, 0, selector(0, USER)));
	known_loop(2 * MILLION);
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_COUNT(read_pmd(fd, 0, 0), 2 * MILLION, CALL_OVERHEAD);
	EXPECT_COUNT(read_pmd(fd, 0, 1), 3 * MILLION, CALL_OVERHEAD);
}

TEST_F(kmod, reads_while_running_rise)
{
	int fd = loaded_counter(USER_INSTRUCTIONS);
	uint64_t before, now;

	ASSERT_EQ(0, ctx_start(fd));
	before = read_pmd(fd, 0, 0);
	for (int i = 0; i < 200; i++, before = now) {
		known_loop(20000);
		if (i % 10 == 0)
			usleep(10);
		now = read_pmd(fd, 0, 0);
		EXPECT_COUNT(now - before, 20000, CALL_OVERHEAD);
	}
}

/* A thread's own read takes a shorter way if the time comes last. */
TEST_F(kmod, the_active_time_comes_with_the_values)
{
	for (int place = 0; place < 2; place++) {
		struct pfm_value values[2] = {}, *time = &values[place], *count = &values[!place];
		int fd = loaded_counter(USER_INSTRUCTIONS);
		uint64_t before;

		*time = (struct pfm_value){ .reg_num = PFM_PMD_ACTIVE_TIME, .reg_last_reset_val = 1 };
		ASSERT_EQ(0, ctx_start(fd));
		known_loop(MILLION);
		ASSERT_EQ(0, call_vector(fd, PFM_IOC_READ_PMDS, values, 2));
		before = time->reg_value;
		EXPECT_COUNT(count->reg_value, MILLION, CALL_OVERHEAD);
		EXPECT_LT(0, before);
		EXPECT_EQ(0, time->reg_last_reset_val);
		ASSERT_EQ(0, call_vector(fd, PFM_IOC_STOP, values, 2));
		EXPECT_LE(before, time->reg_value);
		EXPECT_EQ(total_of(fd, 0, 0).pmd.time_running, time->reg_value);
		close(fd);
	}
}

static long compete(long value)
{
	if (value)
		MUST(ctx_load(counters(0, value, 2), 0, PFM_LOAD_START));
	for (;;) {
		known_loop(30000);
		sched_yield();
	}
	return 0;
}

static void count_beside(struct __test_metadata *_metadata, uint64_t their_selector)
{
	uint64_t start, elapsed;
	struct total total;
	int fd;

	MUST(pin(0, sched_getcpu()));
	worker_begin(worker_new(), compete, their_selector);
	usleep(5000);
	fd = loaded_counter(USER_INSTRUCTIONS);
	start = now_ns();
	ASSERT_EQ(0, ctx_start(fd));
	known_loop(8 * MILLION);
	for (int i = 0; i < 100; i++) {
		known_loop(20000);
		sched_yield();
	}
	ASSERT_EQ(0, ctx_stop(fd));
	elapsed = now_ns() - start;

	total = total_of(fd, 0, 0);
	EXPECT_COUNT(total.pmd.count, 10 * MILLION, 100 * 30);
	EXPECT_WITHIN(total.row.time_enabled, in_emulator ? 10 * MILLION : 1, elapsed * 0.9);
	EXPECT_EQ(total.row.time_enabled, total.pmd.time_running);
	EXPECT_EQ(0, total.row.time_uncounted + total.pmd.time_missed + total.head.status);
}

/* One rival at a time, since each makes the switch take a different path. */
TEST_F(kmod, beside_an_unmonitored_task)
{
	count_beside(_metadata, 0);
}

TEST_F(kmod, beside_a_task_that_counts_the_same)
{
	count_beside(_metadata, USER_INSTRUCTIONS);
}

TEST_F(kmod, beside_a_task_that_counts_something_else)
{
	count_beside(_metadata, KERNEL_INSTRUCTIONS);
}

TEST_F(kmod, two_contexts_on_one_thread)
{
	int outer = loaded_counter(USER_INSTRUCTIONS), inner;

	ASSERT_EQ(0, ctx_start(outer));
	known_loop(MILLION);
	inner = loaded_counter(USER_INSTRUCTIONS);
	EXPECT_COUNT(count_loop(inner, 2 * MILLION), 2 * MILLION, CALL_OVERHEAD);
	ASSERT_EQ(0, ctx_start(inner));
	usleep(100);
	known_loop(MILLION);
	ASSERT_EQ(0, ctx_unload(outer));
	known_loop(4 * MILLION);
	ASSERT_EQ(0, ctx_stop(inner));
	EXPECT_COUNT(read_pmd(outer, 0, 0), 4 * MILLION, 5 * CALL_OVERHEAD);
	EXPECT_COUNT(read_pmd(inner, 0, 0), 7 * MILLION, 5 * CALL_OVERHEAD);
}

TEST_F(kmod, a_second_context_is_refused_when_counters_run_out)
{
	uint64_t general = selector(other_event(0), USER);
	int n = free_counters(), first = counters(0, general, n - 1);
	int two = counters(0, general, 2), one = counter(0, general);

	ASSERT_EQ(0, ctx_load(first, 0, PFM_LOAD_START));
	EXPECT_EQ(1, free_counters());
	EXPECT_EQ(-EBUSY, ctx_load(two, 0, 0));
	EXPECT_EQ(PFM_CTX_UNLOADED, state_of(two));
	EXPECT_EQ(0, ctx_load(one, 0, 0));
	EXPECT_EQ(-EBUSY, ctx_write_pmc(one, 0, 1, general));
	EXPECT_EQ(BIT(n - 1) - 1, set_info(first, 0).set_avail_pmcs[0] & (BIT(n) - 1));
	close(first);
	close(one);
	EXPECT_EQ(0, ctx_load(two, 0, 0));
}

TEST_F(kmod, the_first_of_two_contexts_grows_as_far_as_the_second_leaves_room)
{
	int n = free_counters(), first = counter(0, work_selector());
	int second = counter(0, work_selector()), pmc = 2;

	ASSERT_EQ(0, ctx_load(first, 0, PFM_LOAD_START));
	ASSERT_EQ(0, ctx_load(second, 0, PFM_LOAD_START));
	ASSERT_EQ(0, ctx_write_pmc(first, 0, 1, selector(other_event(0), USER)));
	ASSERT_EQ(0, ctx_write_pmc(second, 0, 1, selector(other_event(0), USER)));
	while (!ctx_write_pmc(first, 0, pmc, selector(other_event(0), USER)))
		pmc++;
	EXPECT_EQ(-EBUSY, ctx_write_pmc(first, 0, pmc, selector(other_event(0), USER)));
	/* One of them may have a fixed counter for its work. */
	EXPECT_WITHIN(pmc, n - 2, n - 1);
	work(100);
	EXPECT_WORK(read_pmd(first, 0, 0), 100, 2 * n * CALL_OVERHEAD);
	EXPECT_WORK(read_pmd(second, 0, 0), 100, 2 * n * CALL_OVERHEAD);
	close(first);
	EXPECT_EQ(0, ctx_write_pmc(second, 0, 2, selector(other_event(0), USER)));
}

TEST_F(kmod, contexts_on_a_thread_are_limited)
{
	for (int i = 0; i < PFM_MAX_THREAD_CONTEXTS; i++)
		ASSERT_EQ(0, ctx_load(MUST(ctx_create(0)), 0, PFM_LOAD_START));
	EXPECT_EQ(-EBUSY, ctx_load(MUST(ctx_create(0)), 0, 0));
}

TEST_HARNESS_MAIN
