// SPDX-License-Identifier: MIT
/*
 * PAPI's calls on our component, against loops of known length.
 * Runs on: exact
 */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include <kselftest_harness.h>

#include "regions/hogs.h"
#include "sets.h"

TEST(the_module_counts_presets_and_native_events)
{
	int set = set_of(PAPI_TOT_INS, PAPI_TOT_CYC);
	long long values[4];

	EXPECT_STREQ("perfmon", PAPI_get_component_info(0)->name);
	EXPECT_NE(NULL, strstr(PAPI_get_component_info(0)->description, "perfmon module"));
	OK(PAPI_add_named_event(set, "perf::INSTRUCTIONS"));
	OK(PAPI_add_named_event(set, "perf::MAJOR-FAULTS"));
	for (int round = 1; round <= 2; round++) {
		count_loop(set, round * LOOP, values);
		for (int i = 0; i < 3; i++)
			EXPECT_ABOUT(round * LOOP, values[i], 2 * SLACK);
		EXPECT_EQ(0, values[3]);
	}
}

TEST(every_preset_on_offer_can_be_added)
{
	int set = empty_set(), code = PAPI_PRESET_MASK, offered = 0;

	OK(PAPI_enum_event(&code, PAPI_ENUM_FIRST));
	do {
		if (PAPI_query_event(code) != PAPI_OK)
			continue;
		offered++;
		EXPECT_NE(PAPI_ENOEVNT, PAPI_add_event(set, code));
		OK(PAPI_cleanup_eventset(set));
	} while (PAPI_enum_event(&code, PAPI_ENUM_EVENTS) == PAPI_OK);
	EXPECT_GE(offered, 2);
}

TEST(masks_that_ask_for_nothing_are_accepted)
{
	int set = empty_set();
	long long value;

	OK(PAPI_add_named_event(set, "perf::INSTRUCTIONS:pinned=0:excl=0:u=1"));
	count_loop(set, LOOP, &value);
	EXPECT_ABOUT(LOOP, value, SLACK);
	EXPECT_EQ(PAPI_EINVAL, PAPI_add_named_event(set, "perf::INSTRUCTIONS:pinned=1"));
}

TEST(a_tracepoint_is_counted_beside_the_core)
{
	int set = set_of(PAPI_TOT_INS, 0);
	long long values[2];

	OK(PAPI_add_named_event(set, "perf::raw_syscalls:sys_enter"));
	OK(PAPI_start(set));
	for (int i = 0; i < 1000; i++)
		getppid();
	OK(PAPI_stop(set, values));
	EXPECT_ABOUT(1000, values[1], 10);
}

TEST(read_reset_and_accumulate)
{
	int set = set_of(PAPI_TOT_INS, 0);
	long long value, sum = 5 * LOOP;

	OK(PAPI_start(set));
	known_loop(LOOP);
	OK(PAPI_read(set, &value));
	EXPECT_ABOUT(LOOP, value, SLACK);
	OK(PAPI_reset(set));
	known_loop(2 * LOOP);
	OK(PAPI_accum(set, &sum));
	EXPECT_ABOUT(7 * LOOP, sum, SLACK);
	OK(PAPI_stop(set, &value));
	EXPECT_LT(value, 2 * SLACK);
}

TEST(domains)
{
	int set = set_of(PAPI_TOT_INS, 0);
	PAPI_option_t option = { .domain = { .eventset = set, .domain = PAPI_DOM_KERNEL } };
	long long loop = on_debug_kernel() ? 10 * LOOP : LOOP, kernel, both;
	long long in_kernel = on_debug_kernel() ? loop / 2 : loop / 10;

	OK(PAPI_set_opt(PAPI_DOMAIN, &option));
	count_loop(set, loop, &kernel);
	option.domain.domain = PAPI_DOM_ALL;
	OK(PAPI_set_opt(PAPI_DOMAIN, &option));
	count_loop(set, loop, &both);
	EXPECT_ABOUT(100, kernel, in_kernel);
	EXPECT_ABOUT(loop + 100, both, in_kernel);
}

TEST(a_refused_domain_leaves_the_set_working)
{
	PAPI_option_t option = { .domain.domain = PAPI_DOM_KERNEL };
	long paranoid = read_number("/proc/sys/kernel/perf_event_paranoid");
	int status;

	ASSERT_EQ(0, write_number("/proc/sys/kernel/perf_event_paranoid", 2));
	if (!fork()) {
		long long value;

		OK(setuid(1000));
		option.domain.eventset = set_of(PAPI_TOT_INS, 0);
		if (PAPI_set_opt(PAPI_DOMAIN, &option) != PAPI_EPERM)
			_exit(1);
		count_loop(option.domain.eventset, LOOP, &value);
		_exit(value >= LOOP ? 0 : 2);
	}
	wait(&status);
	write_number("/proc/sys/kernel/perf_event_paranoid", paranoid);
	EXPECT_EQ(0, status);
}

TEST(removing_an_event_leaves_the_other)
{
	int set = empty_set();
	long long value;

	OK(PAPI_add_named_event(set, "perf::INSTRUCTIONS:k=1:u=0"));
	OK(PAPI_add_event(set, PAPI_TOT_INS));
	OK(PAPI_remove_named_event(set, "perf::INSTRUCTIONS:k=1:u=0"));
	count_loop(set, LOOP, &value);
	EXPECT_ABOUT(LOOP, value, SLACK);
}

TEST(a_full_set_refuses_more_and_stopped_sets_hold_no_counters)
{
	long long values[SPELLINGS];
	int sets[3], fitted = 0;

	for (int i = 0; i < 3; i++) {
		sets[i] = empty_set();
		for (fitted = 0; add_spelling(sets[i], fitted) == PAPI_OK; fitted++)
			;
		ASSERT_GE(fitted, 4);
		EXPECT_EQ(PAPI_ECNFLCT, add_spelling(sets[i], fitted));
	}
	for (int i = 0; i < 6; i++) {
		count_loop(sets[i % 3], LOOP, values);
		EXPECT_ABOUT(LOOP, values[fitted - 1], SLACK);
	}
}

TEST(counters_lost_to_perf_give_an_error_and_no_short_count)
{
	long long values[2], cycles;
	int hogs[HOGS], set;

	hogs_open(hogs);
	set = set_of(PAPI_TOT_INS, 0);
	OK(add_spelling(set, 2));
	count_loop(set, LOOP, values);
	OK(PAPI_start(set));
	hogs_feed(hogs);
	EXPECT_EQ(PAPI_ECLOST, PAPI_read(set, values));
	EXPECT_EQ(PAPI_ECLOST, PAPI_stop(set, values));
	EXPECT_EQ(-1, values[0]);
	EXPECT_EQ(PAPI_ECLOST, PAPI_read(set, values));
	EXPECT_EQ(PAPI_ECLOST, PAPI_read_ts(set, values, &cycles));
	EXPECT_EQ(PAPI_ECLOST, PAPI_accum(set, values));
	OK(PAPI_reset(set));
	OK(PAPI_read(set, values));
	EXPECT_EQ(0, values[0]);
	count_loop(set, LOOP, values);
	EXPECT_ABOUT(LOOP, values[1], SLACK);
}

static void *count_in_thread(void *value)
{
	count_loop(set_of(PAPI_TOT_INS, 0), *(long long *)value, value);
	return NULL;
}

TEST(threads)
{
	long long values[3];
	pthread_t threads[3];

	empty_set();
	OK(PAPI_thread_init(pthread_self));
	for (int i = 0; i < 3; i++) {
		values[i] = (i + 1) * 5 * LOOP;
		pthread_create(&threads[i], NULL, count_in_thread, &values[i]);
	}
	for (int i = 0; i < 3; i++) {
		pthread_join(threads[i], NULL);
		EXPECT_ABOUT((i + 1) * 5 * LOOP, values[i], SLACK);
	}
}

TEST(attach)
{
	int set = set_of(PAPI_TOT_INS, 0), go[2];
	long long value;
	pid_t child;

	ASSERT_EQ(0, pipe(go));
	child = fork();
	if (!child) {
		known_loop(read(go[0], &value, 1) * LOOP);
		_exit(0);
	}
	OK(PAPI_attach(set, child));
	OK(PAPI_start(set));
	ASSERT_EQ(1, write(go[1], "", 1));
	known_loop(3 * LOOP);
	wait(NULL);
	OK(PAPI_stop(set, &value));
	EXPECT_ABOUT(LOOP, value, LOOP / 100);

	OK(PAPI_detach(set));
	count_loop(set, 2 * LOOP, &value);
	EXPECT_ABOUT(2 * LOOP, value, SLACK);
	EXPECT_EQ(PAPI_ESYS, PAPI_attach(set, child));
}

TEST(inherit)
{
	int set = empty_set();
	PAPI_option_t option = { .inherit = { set, PAPI_INHERIT_ALL } };
	long long value;

	OK(PAPI_set_opt(PAPI_INHERIT, &option));
	OK(PAPI_add_event(set, PAPI_TOT_INS));
	OK(PAPI_start(set));
	if (!fork()) {
		known_loop(2 * LOOP);
		_exit(0);
	}
	known_loop(LOOP);
	wait(NULL);
	OK(PAPI_stop(set, &value));
	EXPECT_ABOUT(3 * LOOP, value, LOOP / 100);
}

/* To the kernel, an exec with two user ids is one of a set-uid program. */
TEST(a_child_that_could_not_be_followed_gives_an_error)
{
	long paranoid = read_number(SYSCTL("perf_event_paranoid"));

	ASSERT_EQ(0, write_number(SYSCTL("perf_event_paranoid"), 2));
	ASSERT_EQ(0, setresuid(1000, 1000, 0));
	prctl(PR_SET_DUMPABLE, 1);
	for (int multiplexed = 0; multiplexed < 2; multiplexed++) {
		int set = multiplexed ? multiplexed_set(0) : empty_set();
		PAPI_option_t option = { .inherit = { set, PAPI_INHERIT_ALL } };
		long long value;

		OK(PAPI_set_opt(PAPI_INHERIT, &option));
		OK(PAPI_add_event(set, PAPI_TOT_INS));
		OK(PAPI_start(set));
		if (!fork())
			_exit(seteuid(0) || execlp("true", "true", NULL));
		wait(NULL);
		EXPECT_EQ(PAPI_ECLOST, PAPI_read(set, &value));
		EXPECT_EQ(PAPI_ECLOST, PAPI_stop(set, &value));
	}
	EXPECT_EQ(0, seteuid(0) ?: write_number(SYSCTL("perf_event_paranoid"), paranoid));
}

TEST(a_forked_child_counts_itself_and_leaves_its_parent_running)
{
	int set = set_of(PAPI_TOT_INS, 0), status;
	long long value;

	OK(PAPI_start(set));
	if (!fork()) {
		OK(PAPI_stop(set, &value));
		count_loop(set, 3 * LOOP, &value);
		_exit(value < 3 * LOOP || value > 3 * LOOP + SLACK);
	}
	wait(&status);
	known_loop(LOOP);
	OK(PAPI_stop(set, &value));
	EXPECT_EQ(0, status);
	EXPECT_ABOUT(LOOP, value, LOOP / 100);
}

TEST(multiplexing_estimates_every_event)
{
	int set = multiplexed_set(SPELLINGS);
	long long values[SPELLINGS];

	for (int round = 0; round < 2; round++) {
		count_loop(set, 20 * LOOP, values);
		for (int i = 0; i < SPELLINGS; i++)
			EXPECT_ABOUT(19 * LOOP, values[i], 2 * LOOP);
	}
}

/* Time in the kernel lowers the estimate of a rate that was seen in user mode. */
TEST(a_multiplexed_count_never_falls)
{
	long long before[SPELLINGS] = { [0 ... SPELLINGS - 1] = -1 }, after[SPELLINGS];
	int set = multiplexed_set(SPELLINGS), falls = 0;

	OK(PAPI_start(set));
	for (int round = 0; round < 100; round++) {
		if (round % 20 < 5)
			known_loop(LOOP / 10);
		for (int i = 0; round % 20 >= 5 && i < 100; i++)
			getppid();
		OK(PAPI_read(set, after));
		for (int i = 0; i < SPELLINGS; i++)
			falls += after[i] < before[i];
		memcpy(before, after, sizeof(before));
	}
	EXPECT_EQ(0, falls);
	EXPECT_GT(after[SPELLINGS - 1], LOOP);
}

/* The module chooses the first set at random, so this takes a few tries. */
TEST(an_event_that_has_had_no_turn_is_not_zero)
{
	long long values[SPELLINGS + 1] = {};
	int set = PAPI_NULL;

	define_derived_events();
	for (int tries = 0; tries < (on_debug_kernel() ? 3 : 100) && values[0] != -1; tries++) {
		if (tries)
			OK(PAPI_cleanup_eventset(set));
		set = multiplexed_set(SPELLINGS);
		OK(PAPI_add_named_event(set, "NOTHING"));
		count_loop(set, 100, values);
		EXPECT_EQ(values[0] == -1 ? -1 : 0, values[SPELLINGS]);
	}
	/* There the start and the stop alone outlast a round, and every set has a turn. */
	if (!on_debug_kernel())
		EXPECT_EQ(-1, values[0]);
	count_loop(set, 20 * LOOP, values);
	EXPECT_ABOUT(19 * LOOP, values[0], 2 * LOOP);
}

/* Apart, the two would be estimated from different phases and differ by a lot. */
TEST(the_operands_of_a_derived_event_share_a_set)
{
	long long values[SPELLINGS + 1];
	int set;

	define_derived_events();
	set = multiplexed_set(SPELLINGS);
	OK(PAPI_add_named_event(set, "NOTHING"));
	OK(PAPI_start(set));
	for (int round = 0; round < 10; round++) {
		known_loop(LOOP / 7);
		for (int i = 0; i < 150; i++)
			getppid();
	}
	OK(PAPI_stop(set, values));
	EXPECT_GT(values[0], LOOP / 2);
	EXPECT_EQ(0, values[SPELLINGS]);
}

TEST(operands_that_differ_only_in_their_masks_are_told_apart)
{
	long long value;
	int set;

	define_derived_events();
	set = empty_set();
	OK(PAPI_add_named_event(set, "SURPLUS"));
	count_loop(set, 10 * LOOP, &value);
	EXPECT_ABOUT(5 * LOOP, value, 5 * LOOP);
}

/* Returns how often the event fell from one read to the next. */
static int falls_of(const char *name)
{
	long long values[SPELLINGS + 1], before = -1;
	int set, falls = 0;

	define_derived_events();
	set = multiplexed_set(SPELLINGS);
	OK(PAPI_add_named_event(set, name));
	OK(PAPI_start(set));
	for (int round = 0; round < 200; round++) {
		if (round % 100 < 50)
			known_loop(LOOP / 5);
		for (int i = 0; round % 100 >= 50 && i < 200; i++)
			getppid();
		OK(PAPI_read(set, values));
		falls += values[SPELLINGS] < before;
		before = values[SPELLINGS];
	}
	return falls;
}

TEST(a_multiplexed_difference_that_grows_never_falls)
{
	EXPECT_EQ(0, falls_of("IN_KERNEL"));
}

TEST(a_multiplexed_difference_that_shrinks_does_fall)
{
	EXPECT_LT(0, falls_of("SURPLUS"));
}

/* The first stretch is shorter than a slice, so some set has no turn in it. */
TEST(a_sum_makes_up_for_the_time_before_the_first_turn)
{
	for (int stops = 0; stops < 2 && !on_debug_kernel(); stops++) {
		long long sums[SPELLINGS] = {}, first[SPELLINGS], rest[SPELLINGS];
		int set = multiplexed_set(SPELLINGS), late = 0;

		for (int i = 1; i < SPELLINGS; i += 2)
			sums[i] = LOOP;
		OK(PAPI_start(set));
		known_loop(LOOP / 40);
		OK(stops ? PAPI_stop(set, NULL) : PAPI_OK);
		OK(PAPI_accum(set, sums));
		memcpy(first, sums, sizeof(first));
		OK(stops ? PAPI_start(set) : PAPI_OK);
		known_loop(20 * LOOP);
		OK(PAPI_stop(set, rest));
		OK(PAPI_accum(set, sums));
		for (int i = 0; i < SPELLINGS; i++) {
			if (first[i] > i % 2 * LOOP)
				continue;
			late += first[i] == -1;
			EXPECT_EQ(i % 2 ? LOOP : -1, first[i]);
			EXPECT_ABOUT(LOOP / 50, sums[i] - rest[i] - i % 2 * LOOP, LOOP / 2);
		}
		EXPECT_LT(0, late);
	}
}

static int overflows, in_loop;
static long long overflowed;

static void on_overflow(int set, void *address, long long vector, void *context)
{
	long long values[2];

	OK(PAPI_read(set, values));
	overflows++;
	in_loop += in_known_loop((uintptr_t)address);
	overflowed |= vector;
}

/* Cycles, because QEMU's arm64 interrupts on time for nothing else. */
TEST(overflow)
{
	int set = set_of(PAPI_TOT_INS, PAPI_TOT_CYC), index, count = 1;
	long long values[2];

	OK(PAPI_overflow(set, PAPI_TOT_CYC, LOOP / 10, 0, on_overflow));
	count_loop(set, 2 * LOOP + LOOP / 20, values);
	EXPECT_EQ(20, overflows);
	EXPECT_EQ(20, in_loop);
	EXPECT_ABOUT(2 * LOOP + LOOP / 20, values[1], 20 * SLACK);
	OK(PAPI_get_overflow_event_index(set, overflowed, &index, &count));
	EXPECT_EQ(1, index);

	OK(PAPI_overflow(set, PAPI_TOT_CYC, 0, 0, on_overflow));
	count_loop(set, LOOP, values);
	EXPECT_EQ(20, overflows);
}

TEST(profiling)
{
	int set = set_of(PAPI_TOT_CYC, 0), hits = 0;
	unsigned short buckets[KNOWN_LOOP_BYTES] = {};
	long long value;

	OK(PAPI_profil(buckets, sizeof(buckets), (vptr_t)(uintptr_t)known_loop, 65536, set, PAPI_TOT_CYC,
		       LOOP / 10, PAPI_PROFIL_POSIX));
	count_loop(set, 2 * LOOP + LOOP / 20, &value);
	for (int i = 0; i < KNOWN_LOOP_BYTES; i++)
		hits += buckets[i];
	EXPECT_EQ(20, hits);
}

TEST_HARNESS_MAIN
