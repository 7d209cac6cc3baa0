// SPDX-License-Identifier: MIT
/*
 * Event sets: switching by time, by overflow, or never.
 *
 * Runs on: exact silicon
 */
#include "test.h"

#define SLICE	500000

/* Gives a set user-mode instructions in PMD 0. */
static void add_set(int fd, uint16_t id, uint32_t flags, uint64_t timeout)
{
	MUST(ctx_create_set(fd, id, flags, timeout));
	MUST(ctx_write_pmc(fd, id, 0, USER_INSTRUCTIONS));
}

static int timed_sets(uint32_t flags, int n, uint64_t timeout)
{
	int fd = MUST(ctx_create(flags));

	for (int id = 0; id < n; id++)
		add_set(fd, id, PFM_SETFL_TIME_SWITCH, timeout);
	return fd;
}

/* PMD 1 ends the set after @switch_count periods. */
static void add_trigger(int fd, uint16_t id, uint64_t period, uint64_t switch_count)
{
	struct pfm_pmd pmd = periodic(period, 0);

	pmd.reg_set = id;
	pmd.reg_num = 1;
	pmd.reg_ovfl_switch_cnt = switch_count;
	MUST(ctx_write_pmc(fd, id, 1, USER_PUNCTUAL));
	MUST(ctx_write_pmd(fd, pmd));
}

static uint64_t sum_of_sets(int fd, int n)
{
	uint64_t sum = 0;

	for (int id = 0; id < n; id++)
		sum += read_pmd(fd, id, 0);
	return sum;
}

static void run(int fd, uint64_t instructions)
{
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	known_loop(instructions);
	MUST(ctx_stop(fd));
}

TEST_F(kmod, timeouts_share_out_the_loop)
{
	int fd = MUST(ctx_create(0));
	uint64_t duration = 0;

	for (int id = 0; id < 3; id++)
		add_set(fd, id, PFM_SETFL_TIME_SWITCH, (id + 1) * SLICE);
	run(fd, in_emulator ? 30 * MILLION : 1000 * MILLION);
	EXPECT_COUNT(sum_of_sets(fd, 3), in_emulator ? 30 * MILLION : 1000 * MILLION,
		     CALL_OVERHEAD);
	for (int id = 0; id < 3; id++) {
		struct pfm_setinfo info = set_info(fd, id);
		struct pfm_result result = total_of(fd, id, 0).pmd;
		uint64_t slice = (id + 1) * SLICE;

		EXPECT_EQ(PFM_SETFL_TIME_SWITCH, info.set_flags);
		EXPECT_WITHIN(info.set_runs, set_info(fd, 0).set_runs - 1,
			      set_info(fd, 0).set_runs);
		EXPECT_WITHIN(info.set_act_duration, (info.set_runs - 1) * slice,
			      info.set_runs * slice * 1.2);
		EXPECT_WITHIN(info.set_timeout, 0, slice);
		EXPECT_EQ(info.set_runs, result.runs);
		EXPECT_EQ(info.set_act_duration, result.time_running);
		if (in_emulator)
			EXPECT_WITHIN(result.count, result.time_running * 0.75,
				      result.time_running);
		duration += info.set_act_duration;
	}
	EXPECT_EQ(duration, total_of(fd, 0, 0).row.time_enabled);
}

/* The same hardware counter serves a different event in each set. */
TEST_F(kmod, a_switch_changes_the_selectors)
{
	int fd = MUST(ctx_create(0)), n = free_counters();

	for (int id = 0; id < 2; id++) {
		ASSERT_EQ(0, ctx_create_set(fd, id, PFM_SETFL_TIME_SWITCH, 100000));
		for (int reg = 0; reg < n; reg++)
			ASSERT_EQ(0, ctx_write_pmc(fd, id, reg, reg % 2 == id ? USER_INSTRUCTIONS :
						   selector(0, USER)));
	}
	run(fd, 10 * MILLION);
	for (int reg = 0; reg + 1 < n; reg += 2) {
		EXPECT_COUNT(read_pmd(fd, 0, reg) + read_pmd(fd, 1, reg + 1), 10 * MILLION,
			     CALL_OVERHEAD);
		EXPECT_WITHIN(read_pmd(fd, 0, reg), 4 * MILLION, 6 * MILLION);
		EXPECT_EQ(0, read_pmd(fd, 0, reg + 1) + read_pmd(fd, 1, reg));
	}
}

TEST_F(kmod, the_timeout_runs_only_on_a_cpu_and_keeps_its_remainder)
{
	int fd = timed_sets(0, 2, 4 * MILLION);
	uint64_t left;

	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	known_loop(MILLION);
	usleep(100000);
	ASSERT_EQ(0, ctx_stop(fd));
	known_loop(5 * MILLION);
	left = set_info(fd, 0).set_timeout;
	EXPECT_EQ(0, set_info(fd, 1).set_runs);
	EXPECT_EQ(4 * MILLION - set_info(fd, 0).set_act_duration, left);

	/* No stretch on the CPU is as long as the timeout. */
	ASSERT_EQ(0, ctx_start(fd));
	for (int i = 0; i < 1000 && !set_info(fd, 1).set_runs; i++) {
		known_loop(200000);
		usleep(3000);
	}
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_EQ(1, set_info(fd, 1).set_runs);
	EXPECT_WITHIN(set_info(fd, 0).set_act_duration, 4 * MILLION, 4.2 * MILLION);
}

TEST_F(kmod, a_short_timeout_is_raised_to_the_floor)
{
	int fd = timed_sets(0, 2, 1);

	run(fd, 2 * MILLION);
	EXPECT_COUNT(sum_of_sets(fd, 2), 2 * MILLION, CALL_OVERHEAD);
	EXPECT_WITHIN(set_info(fd, 0).set_runs, 2,
		      set_info(fd, 0).set_act_duration / PFM_MIN_SLICE_NS + 1);
}

TEST_F(kmod, sparse_ids_rotate_upwards_and_round)
{
	uint16_t made[] = { 65535, 0, 300, 9 }, order[] = { 300, 65535, 0, 9, 300, 65535 };
	int fd = MUST(ctx_create(0));

	for (int i = 0; i < ARRAY_SIZE(made); i++)
		add_set(fd, made[i], PFM_SETFL_TIME_SWITCH, 2 * MILLION);
	ASSERT_EQ(0, ctx_load_set(fd, 0, PFM_LOAD_START, 300));
	for (int i = 0; i < ARRAY_SIZE(order); i++) {
		uint64_t runs = 0;

		while (set_info(fd, order[i]).set_runs <= i / 4)
			known_loop(100000);
		for (int j = 0; j < ARRAY_SIZE(made); j++)
			runs += set_info(fd, made[j]).set_runs;
		ASSERT_EQ(i + 1, runs);
	}
}

TEST_F(kmod, start_chooses_or_resumes_a_set)
{
	int fd = MUST(ctx_create(0));

	add_set(fd, 0, 0, 0);
	add_set(fd, 5, 0, 0);
	add_set(fd, 6, 0, 0);
	ASSERT_EQ(0, ctx_load_set(fd, 0, PFM_LOAD_START, 6));
	known_loop(MILLION);
	ASSERT_EQ(0, ctx_start_set(fd, 5));
	known_loop(2 * MILLION);
	ASSERT_EQ(0, ctx_stop(fd));
	ASSERT_EQ(0, ctx_start(fd));
	known_loop(8 * MILLION);
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_EQ(0, read_pmd(fd, 0, 0) + set_info(fd, 0).set_runs);
	EXPECT_COUNT(read_pmd(fd, 6, 0), MILLION, CALL_OVERHEAD);
	EXPECT_COUNT(read_pmd(fd, 5, 0), 10 * MILLION, CALL_OVERHEAD);
	EXPECT_EQ(1, set_info(fd, 5).set_runs);
}

#define BROOD	20

static long loop_later(long instructions)
{
	usleep(100000);
	return loop(instructions);
}

/* Its priority lets it in between two threads of a command's walk. */
static long breed(long unused)
{
	pthread_t brood[BROOD];

	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	for (int i = 0; i < BROOD; i++) {
		usleep(30);
		brood[i] = thread_new(loop_later, MILLION);
	}
	for (int i = 0; i < BROOD; i++)
		thread_join(brood[i]);
	return 0;
}

TEST_F(kmod, a_start_chooses_the_set_of_threads_that_are_born_meanwhile)
{
	int fd = counter(PFM_FL_INHERIT, USER_INSTRUCTIONS);
	pthread_t breeder;

	add_set(fd, 1, 0, 0);
	ASSERT_EQ(0, ctx_load(fd, 0, 0));
	for (int i = 0; i < 500; i++)
		thread_new(sleep_forever, 0);
	usleep(100000);
	breeder = thread_new(breed, 0);
	usleep(100);
	ASSERT_EQ(0, ctx_start_set(fd, 1));
	thread_join(breeder);
	EXPECT_EQ(0, read_pmd(fd, 0, 0));
	EXPECT_COUNT(read_pmd(fd, 1, 0), BROOD * MILLION, BROOD * TASK_OVERHEAD);
}

TEST_F(kmod, overflows_switch_sets)
{
	int fd = MUST(ctx_create(0));

	for (int id = 0; id < 2; id++) {
		add_set(fd, id, PFM_SETFL_OVFL_SWITCH, 0);
		add_trigger(fd, id, 50000, id ? 3 : 1);
	}
	run(fd, 10 * 200000 + 25000);
	EXPECT_COUNT(sum_of_sets(fd, 2), 10 * 200000 + 25000, CALL_OVERHEAD);
	EXPECT_EQ(PFM_CTX_LOADED, state_of(fd));
	EXPECT_EQ(0, ready(fd));
	EXPECT_EQ(total_of(fd, 0, 1).pmd.sampled, set_info(fd, 1).set_runs);
	EXPECT_EQ(total_of(fd, 1, 1).pmd.sampled / 3 + 1, set_info(fd, 0).set_runs);
	if (in_emulator) {
		EXPECT_EQ(11, set_info(fd, 0).set_runs);
		EXPECT_COUNT(read_pmd(fd, 1, 0), 10 * 150000, CALL_OVERHEAD);
	}
}

TEST_F(kmod, a_cascade_starts_measuring_after_n_events)
{
	int fd = MUST(ctx_create(0));

	for (int id = 0; id < 2; id++) {
		add_set(fd, id, PFM_SETFL_OVFL_SWITCH, 0);
		add_trigger(fd, id, (id + 1) * MILLION / 2, 1);
	}
	add_set(fd, 2, 0, 0);
	run(fd, 10 * MILLION);
	EXPECT_COUNT(sum_of_sets(fd, 3), 10 * MILLION, CALL_OVERHEAD);
	for (int id = 0; id < 3; id++)
		EXPECT_EQ(1, set_info(fd, id).set_runs);
	if (in_emulator)
		EXPECT_WITHIN(read_pmd(fd, 2, 0), 8500000 - CALL_OVERHEAD, 8500000 + CALL_OVERHEAD);
}

TEST_F(kmod, time_or_overflow_whichever_is_first)
{
	int fd = MUST(ctx_create(0));

	add_set(fd, 0, PFM_SETFL_OVFL_SWITCH | PFM_SETFL_TIME_SWITCH, 1000 * MILLION);
	add_trigger(fd, 0, 100000, 1);
	add_set(fd, 1, PFM_SETFL_OVFL_SWITCH | PFM_SETFL_TIME_SWITCH, 200000);
	add_trigger(fd, 1, 1000 * MILLION, 1);
	add_set(fd, 2, 0, 0);
	run(fd, 8 * MILLION);
	EXPECT_COUNT(total_of(fd, 0, 1).pmd.count, 100000, 1000);
	EXPECT_WITHIN(set_info(fd, 1).set_act_duration, 200000, 300000);
	EXPECT_EQ(1, set_info(fd, 2).set_runs);
}

TEST_F(kmod, a_mask_pauses_the_timeout)
{
	int fd = timed_sets(0, 2, 2 * MILLION);
	struct pfm_pmd pmd = periodic(100000, PFM_REGFL_OVFL_NOTIFY);

	pmd.reg_num = 1;
	pmd.reg_long_reset = 0;
	ASSERT_EQ(0, ctx_write_pmc(fd, 0, 1, USER_PUNCTUAL));
	ASSERT_EQ(0, ctx_write_pmd(fd, pmd));
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	known_loop(10 * MILLION);
	EXPECT_EQ(0, set_info(fd, 1).set_runs);
	EXPECT_WITHIN(set_info(fd, 0).set_timeout, 1500000, 2 * MILLION);
	ASSERT_EQ(0, ctx_restart(fd));
	for (int i = 0; i < 100 && !set_info(fd, 1).set_runs; i++)
		known_loop(500000);
	EXPECT_EQ(1, set_info(fd, 1).set_runs);
}

TEST_F(kmod, sampling_in_several_sets)
{
	struct pfm_create create = { .ring_pages = 16, .sample_type = SAMPLE_FIELDS };
	int fd = MUST(ctx_create_with(create));
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 16);
	uint64_t samples[3] = {};
	struct sample sample;

	/* The last period is longer than a slice, so its remainder must be kept. */
	for (int id = 0; id < 3; id++) {
		add_set(fd, id, PFM_SETFL_TIME_SWITCH, 170000);
		add_trigger(fd, id, 50000 << 2 * id, 0);
	}
	run(fd, 15 * MILLION);
	EXPECT_COUNT(sum_of_sets(fd, 3), 15 * MILLION, CALL_OVERHEAD);
	while (ring_next(ring, &sample)) {
		ASSERT_LT(sample.stream >> 16, 3);
		ASSERT_EQ(50000 << 2 * (sample.stream >> 16), sample.period);
		samples[sample.stream >> 16]++;
	}
	for (int id = 0; id < 3; id++) {
		struct pfm_result result = total_of(fd, id, 1).pmd;

		EXPECT_EQ(result.count / (50000 << 2 * id), overflows(result));
		EXPECT_EQ(result.sampled, samples[id]);
		EXPECT_WITHIN(samples[id], overflows(result) * 0.9, overflows(result));
	}
}

TEST_F(kmod, each_thread_rotates_by_itself)
{
	int fd = timed_sets(PFM_FL_INHERIT, 3, 200000);
	struct worker workers[3];

	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	for (int i = 0; i < 3; i++)
		workers[i] = worker_new();
	for (int i = 0; i < 3; i++)
		worker_begin(workers[i], loop, 6 * MILLION);
	for (int i = 0; i < 3; i++)
		worker_wait(workers[i]);
	worker_exit(workers[0]);
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_COUNT(sum_of_sets(fd, 3), 18 * MILLION, 3 * TASK_OVERHEAD);
	for (int id = 0; id < 3; id++)
		EXPECT_WITHIN(read_pmd(fd, id, 0), 5 * MILLION, 7 * MILLION);
}

TEST_F(kmod, more_than_a_thousand_sets)
{
	int n = 1100, fd = timed_sets(0, n, PFM_MIN_SLICE_NS), rounds = 0;

	ASSERT_EQ(0, ctx_load(fd, 0, 0));
	for (; set_info(fd, 0).set_runs < 2 && rounds < 1000; rounds++) {
		ASSERT_EQ(0, ctx_start(fd));
		known_loop(2 * MILLION);
		ASSERT_EQ(0, ctx_stop(fd));
	}
	EXPECT_COUNT(sum_of_sets(fd, n), rounds * 2 * MILLION, rounds * CALL_OVERHEAD);
	for (int id = 0; id < n; id++)
		ASSERT_GE(set_info(fd, id).set_runs, 1);
}

TEST_F(kmod, modifying_keeps_values_and_deleting_forgets_them)
{
	int fd = timed_sets(0, 3, 100000);
	struct pfm_setdesc one = { .set_id = 1 };
	struct pfm_value value = { .reg_set = 1 };
	uint64_t counts[3];

	run(fd, 3 * MILLION);
	ASSERT_EQ(0, ctx_unload(fd));
	for (int id = 0; id < 3; id++)
		counts[id] = read_pmd(fd, id, 0);
	ASSERT_EQ(0, call_vector(fd, PFM_IOC_DELETE_SETS, &one, 1));
	ASSERT_EQ(0, ctx_create_set(fd, 2, 0, 0));
	EXPECT_EQ(-EINVAL, call_vector(fd, PFM_IOC_READ_PMDS, &value, 1));
	EXPECT_EQ(counts[0], read_pmd(fd, 0, 0));
	EXPECT_EQ(counts[2], read_pmd(fd, 2, 0));
	EXPECT_EQ(0, set_info(fd, 2).set_flags);

	run(fd, 3 * MILLION);
	EXPECT_WITHIN(read_pmd(fd, 2, 0) - counts[2], 2 * MILLION, 3 * MILLION + CALL_OVERHEAD);
	ASSERT_EQ(0, ctx_unload(fd));
	ASSERT_EQ(0, ctx_create_set(fd, 1, 0, 0));
	EXPECT_EQ(-EINVAL, call_vector(fd, PFM_IOC_READ_PMDS, &value, 1));
	EXPECT_EQ(0, set_info(fd, 1).set_runs);
}

TEST_HARNESS_MAIN
