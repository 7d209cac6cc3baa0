// SPDX-License-Identifier: MIT
/*
 * pfmon_read_raw() gives the right value wherever it is called, and makes no
 * system call where the kernel allows that.
 * Runs on: exact smp
 */
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "common.h"
#include "user_access.h"

#define EVENTS "instructions,cycles,instructions,cycles"

/* With two CPUs the emulator's counts are not exact: its one clock runs for both. */
#define SLACK (at_place("smp") ? 5 * MILLION : 3000)

FIXTURE(reads) {
	long setting;
	struct pfmon *mon;
};

FIXTURE_VARIANT(reads) {
	bool allowed;
};

FIXTURE_VARIANT_ADD(reads, allowed) { true };
FIXTURE_VARIANT_ADD(reads, forbidden) { false };

FIXTURE_SETUP(reads)
{
	self->setting = read_number(USER_ACCESS);
	ASSERT_EQ(0, write_number(USER_ACCESS, variant->allowed));
	self->mon = pfmon_open(EVENTS, NULL);
	ASSERT_OK(pfmon_start(self->mon));
	ASSERT_EQ(PFMON_SOURCE_MODULE, pfmon_event(self->mon, 0)->source);
}

FIXTURE_TEARDOWN(reads)
{
	pfmon_close(self->mon);
	write_number(USER_ACCESS, self->setting);
}

static long faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

TEST_F(reads, agree_with_the_loop_and_the_system_call)
{
	uint64_t before[4] = {}, after[4] = {};
	struct pfmon_count counts[4];
	long faults_before = faults();

	ASSERT_OK(pfmon_read_raw(self->mon, before));
	EXPECT_EQ(faults_before, faults());
	known_loop(MILLION);
	ASSERT_OK(pfmon_read_raw(self->mon, after));
	ASSERT_OK(pfmon_stop(self->mon));
	ASSERT_OK(pfmon_read(self->mon, counts, 4));
	for (int i = 0; i < 4; i++) {
		EXPECT_WITHIN(MILLION, MILLION + SLACK, after[i] - before[i]);
		EXPECT_WITHIN(after[i], after[i] + SLACK, counts[i].raw);
	}
	ASSERT_OK(pfmon_read_raw(self->mon, after));
	EXPECT_EQ(counts[3].raw, after[3]);
}

/* Strict seccomp kills a process at its first ioctl. */
TEST_F(reads, need_a_system_call_only_where_forbidden)
{
	int status;

	pfmon_close(self->mon);
	self->mon = NULL;
	if (!fork()) {
		struct pfmon *mon = pfmon_open(EVENTS, NULL);
		uint64_t before[4], after[4];

		if (pfmon_start(mon) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) ||
		    pfmon_read_raw(mon, before))
			syscall(SYS_exit, 1);
		known_loop(10 * MILLION);
		syscall(SYS_exit, pfmon_read_raw(mon, after) || after[2] - before[2] < 10 * MILLION);
	}
	wait(&status);
	EXPECT_EQ(variant->allowed ? 0 : SIGKILL, status);
}

/* Each set has instructions first, so between them the three see every one. */
static int read_across_set_switches(void)
{
	struct pfmon *mon = pfmon_open("instructions,cycles;instructions;instructions,cycles", NULL);
	uint64_t first[5], last[5], now[5];

	/* A child that reads first does not take the page. */
	if (!fork())
		_exit(pfmon_read_raw(mon, now) | pfmon_read_raw(mon, now));
	wait(NULL);
	if (pfmon_start(mon) || pfmon_read_raw(mon, first) || pfmon_read_raw(mon, first) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) || pfmon_read_raw(mon, first))
		return 1;
	memcpy(last, first, sizeof(last));
	for (int round = 0; round < 5000; round++) {
		known_loop(1000);
		if (pfmon_read_raw(mon, now))
			return 2;
		for (int i = 0; i < 5; i++)
			if (now[i] - last[i] > 1000 + SLACK)
				return 3;
		if (now[0] + now[2] + now[3] < last[0] + last[2] + last[3] + 1000)
			return 4;
		memcpy(last, now, sizeof(last));
	}
	for (int i = 0; i < 5; i++)
		if (last[i] - first[i] < MILLION / 2)
			return 5;
	return 0;
}

TEST_F(reads, of_several_sets_need_one_only_at_first)
{
	int status;

	pfmon_close(self->mon);
	self->mon = NULL;
	if (!fork())
		syscall(SYS_exit, read_across_set_switches());
	wait(&status);
	EXPECT_EQ(variant->allowed ? 0 : SIGKILL, status);
}

TEST_F(reads, of_several_sets_do_not_count_the_mapping_of_their_page)
{
	uint64_t values[4][2], sums[4];

	pfmon_close(self->mon);
	usleep(LEASE_LINGER_US);
	self->mon = pfmon_open("instructions:k;instructions:k", NULL);
	ASSERT_OK(pfmon_start(self->mon));
	for (int i = 0; i < 4; i++) {
		ASSERT_OK(pfmon_read_raw(self->mon, values[i]));
		sums[i] = values[i][0] + values[i][1];
	}
	EXPECT_GE(on_debug_kernel() ? MILLION : 30000 + SLACK, sums[3] - sums[0]);
}

TEST_F(reads, of_several_sets_agree_with_the_system_call_after_each_start)
{
	const uint32_t flags[] = { 0, PFMON_YIELD };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		uint64_t running[3], stopped[3] = {}, last[3];

		pfmon_close(self->mon);
		self->mon = pfmon_open("instructions;cycles;instructions", OPTIONS(.flags = flags[i]));
		for (int round = 0; round < 5; round++) {
			memcpy(last, stopped, sizeof(last));
			ASSERT_OK(pfmon_start(self->mon));
			known_loop(round % 2 ? 1000 : 2 * MILLION);
			ASSERT_OK(pfmon_read_raw(self->mon, running));
			ASSERT_OK(pfmon_stop(self->mon));
			ASSERT_OK(pfmon_read_raw(self->mon, stopped));
			for (int k = 0; k < 3; k++) {
				EXPECT_WITHIN(last[k], stopped[k], running[k]);
				EXPECT_GE(SLACK, stopped[k] - running[k]);
			}
		}
	}
}

static uint64_t read_elsewhere[4];

static void *read_from_thread(void *mon)
{
	known_loop(20 * MILLION);
	return (void *)(long)pfmon_read_raw(mon, read_elsewhere);
}

TEST_F(reads, from_another_thread_or_a_child_give_the_owners_counts)
{
	uint64_t before[4], after[4];
	pthread_t thread;
	void *failed;
	int status;

	known_loop(MILLION);
	ASSERT_OK(pfmon_read_raw(self->mon, before));
	pthread_create(&thread, NULL, read_from_thread, self->mon);
	pthread_join(thread, &failed);
	ASSERT_OK(pfmon_read_raw(self->mon, after));
	EXPECT_EQ(NULL, failed);
	for (int i = 0; i < 4; i++)
		EXPECT_WITHIN(before[i], after[i], read_elsewhere[i]);

	if (!fork())
		_exit(read_from_thread(self->mon) || read_elsewhere[0] < after[0] ||
		      read_elsewhere[0] > after[0] + 50000 + SLACK);
	wait(&status);
	EXPECT_EQ(0, status);
}

static volatile bool toggled;

static void *stop_and_start(void *mon)
{
	long failed = 0;

	pin(0, sysconf(_SC_NPROCESSORS_ONLN) - 1);
	for (int i = 0; i < 3; i++) {
		usleep(1000);
		failed |= pfmon_stop(mon) | pfmon_start(mon);
	}
	toggled = true;
	return (void *)failed;
}

TEST_F(reads, go_on_after_another_cpu_stops_and_starts_them)
{
	uint64_t before[4], after[4];
	pthread_t thread;
	void *failed;

	pin(0, 0);
	pthread_create(&thread, NULL, stop_and_start, self->mon);
	while (!toggled)
		known_loop(10000);
	pthread_join(thread, &failed);
	EXPECT_EQ(NULL, failed);
	ASSERT_OK(pfmon_read_raw(self->mon, before));
	known_loop(MILLION);
	ASSERT_OK(pfmon_read_raw(self->mon, after));
	EXPECT_WITHIN(MILLION, MILLION + SLACK, after[0] - before[0]);
}

static struct pfmon *interrupted;
static volatile int signals, handler_failures;

static void read_in_handler(int signal)
{
	uint64_t values[4];

	signals++;
	handler_failures += pfmon_read_raw(interrupted, values) != 0;
}

static void compete(void)
{
	for (;;) {
		known_loop(20000);
		usleep(50);
	}
}

TEST_F(reads, never_jump_under_signals_preemption_migration_and_perf)
{
	/* The debug kernel would do nothing but deliver signals. */
	long interval = on_debug_kernel() ? 3700 : 170;
	struct itimerval timer = { { 0, interval }, { 0, interval } };
	struct perf_event_attr attr = perf_attr(EVENT_INSTRUCTIONS, USER);
	int cpus = sysconf(_SC_NPROCESSORS_ONLN), perf = -1;
	struct child rival = hold_child(compete);
	uint64_t last[4], now[4];

	release(rival);
	interrupted = self->mon;
	signal(SIGALRM, read_in_handler);
	setitimer(ITIMER_REAL, &timer, NULL);
	ASSERT_OK(pfmon_read_raw(self->mon, last));
	for (int round = 0; round < (variant->allowed ? 20000 : 4000); round++) {
		if (round % 200 == 0)
			pin(0, round / 200 % cpus);
		if (round % 300 == 0)
			perf = perf < 0 ? perf_open(&attr, 0, -1, -1) : close(perf) - 1;
		known_loop(100);
		ASSERT_OK(pfmon_read_raw(self->mon, now));
		for (int i = 0; i < 4; i++)
			ASSERT_GE(SLACK, now[i] - last[i] - 100) TH_LOG("round %d", round);
		memcpy(last, now, sizeof(last));
	}
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	kill(rival.pid, SIGKILL);
	EXPECT_LT(10, signals);
	EXPECT_EQ(0, handler_failures);
}

static void read_across_samples(struct __test_metadata *_metadata, struct pfmon **mon,
				uint32_t flags)
{
	uint64_t last[2] = {}, now[2];

	pfmon_close(*mon);
	*mon = pfmon_new("instructions,cycles", OPTIONS(.flags = flags));
	ASSERT_OK(pfmon_set_period(*mon, 1, PERIOD(.long_period = 30011)));
	ASSERT_OK(pfmon_attach(*mon));
	ASSERT_OK(pfmon_start(*mon));
	for (int round = 0; round < 3000; round++) {
		known_loop(100);
		ASSERT_OK(pfmon_read_raw(*mon, now));
		for (int i = 0; i < 2; i++)
			ASSERT_GE(SLACK, now[i] - last[i] - 100) TH_LOG("round %d", round);
		memcpy(last, now, sizeof(last));
	}
}

TEST_F(reads, are_not_reset_by_a_period)
{
	read_across_samples(_metadata, &self->mon, 0);
}

TEST_F(reads, nor_by_one_that_resets_the_other_events)
{
	read_across_samples(_metadata, &self->mon, PFMON_SAMPLE_RESET);
}

TEST_F(reads, cover_several_sets_and_both_sources)
{
	const char * const monitors[] = { "faults,instructions", "faults,instructions;cycles" };

	pfmon_close(self->mon);
	for (size_t i = 0; i < ARRAY_SIZE(monitors); i++) {
		uint64_t last[3] = {}, now[3] = {};
		struct pfmon_count counts[2];

		self->mon = pfmon_open(monitors[i], NULL);
		ASSERT_OK(pfmon_start(self->mon));
		for (int round = 0; round < 100; round++) {
			touch_pages(1);
			known_loop(20000);
			ASSERT_OK(pfmon_read_raw(self->mon, now));
			ASSERT_TRUE(now[0] > last[0] && now[1] >= last[1] && now[2] >= last[2]);
			memcpy(last, now, sizeof(last));
		}
		ASSERT_OK(pfmon_read(self->mon, counts, 2));
		EXPECT_WITHIN(100, 120, now[0]);
		EXPECT_WITHIN(MILLION / 2, counts[1].raw, now[1]);
		pfmon_close(self->mon);
	}
	self->mon = NULL;
}

/* arm64's driver never shuts such a thread out, so none of its reads traps. */
TEST_F(reads, beside_perfs_own_are_right_when_perf_moves_the_counters)
{
	struct perf_event_attr own = perf_attr(other_event(0), USER), pinned = own;
	uint64_t before[2], after[2];
	int older;

	pfmon_close(self->mon);
	pin(0, 0);
	usleep(LEASE_LINGER_US);
	pinned.pinned = 1;
	pinned.disabled = 1;
	older = perf_open(&pinned, -1, 0, -1);
	own.config1 = PERF_USER_READS;
	ASSERT_LE(0, perf_open(&own, 0, -1, -1));
	self->mon = pfmon_open("instructions,instructions", NULL);
	ASSERT_OK(pfmon_start(self->mon));
	for (int round = 0; round < 10; round++) {
		ASSERT_OK(pfmon_read_raw(self->mon, before));
		known_loop(100000);
		ASSERT_EQ(0, ioctl(older, round % 2 ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0));
		ASSERT_OK(pfmon_read_raw(self->mon, after));
		for (int i = 0; i < 2; i++)
			EXPECT_WITHIN(100000, 100000 + SLACK, after[i] - before[i]);
	}
}

TEST_F(reads, say_when_they_fall_short)
{
	struct perf_event_attr attr = perf_attr(other_event(0), USER);
	struct pfmon_count count;
	uint64_t values[4];
	int older[12];

	/* A pinned event that is older than the module's evicts them when it is enabled. */
	pfmon_close(self->mon);
	pin(0, 0);
	usleep(LEASE_LINGER_US);
	attr.pinned = 1;
	attr.disabled = 1;
	for (size_t i = 0; i < ARRAY_SIZE(older); i++)
		older[i] = perf_open(&attr, -1, 0, -1);
	self->mon = pfmon_open(EVENTS, NULL);
	ASSERT_OK(pfmon_start(self->mon));
	ASSERT_OK(pfmon_read_raw(self->mon, values));
	for (size_t i = 0; i < ARRAY_SIZE(older); i++)
		ioctl(older[i], PERF_EVENT_IOC_ENABLE, 0);
	known_loop(MILLION);
	EXPECT_EQ(1, pfmon_read_raw(self->mon, values));
	ASSERT_OK(pfmon_read(self->mon, &count, 1));
	EXPECT_EQ(PFMON_GAP_EVICTED, count.gaps);
	EXPECT_LT(0, count.uncounted_ns);
}

TEST_HARNESS_MAIN
