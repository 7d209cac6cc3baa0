// SPDX-License-Identifier: MIT
/*
 * The perf source on software events, which every machine has.  Page faults are the truth.
 * Runs on: host nopmu power
 */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>

#include "common.h"

/* Faults that a test makes without meaning to: its stack, and its code. */
#define STRAY 60

TEST(counts_between_start_and_stop)
{
	struct pfmon *mon = pfmon_open("page-faults,faults", NULL);
	struct pfmon_count counts[2];

	ASSERT_MONITOR(mon);
	ASSERT_OK(pfmon_read(mon, counts, 2));
	EXPECT_EQ(0, counts[0].flags & PFMON_COUNTED);
	for (int round = 0; round < 2; round++) {
		touch_pages(500);
		ASSERT_OK(pfmon_start(mon));
		touch_pages(500);
		ASSERT_OK(pfmon_stop(mon));
	}
	ASSERT_OK(pfmon_read(mon, counts, 2));
	for (int i = 0; i < 2; i++) {
		EXPECT_WITHIN(1000, 1000 + STRAY, counts[i].value);
		EXPECT_EQ(PFMON_COUNTED | PFMON_HAS_INTERVAL, counts[i].flags);
		EXPECT_EQ(PFMON_SOURCE_PERF, counts[i].source);
	}
}

TEST(kernel_only_events_are_not_zeroed_by_the_default)
{
	struct pfmon *mon = pfmon_open("context-switches", NULL);
	struct pfmon_count count;
	long before;

	if (!mon && geteuid()) {
		EXPECT_CONTAINS(pfmon_error(), "perf_event_paranoid");
		return;
	}
	ASSERT_OK(pfmon_start(mon));
	/* A sleep is no switch if its time is up before it begins, as on a virtual CPU that stalls. */
	for (before = switches(); switches() < before + 20;)
		usleep(500);
	ASSERT_OK(pfmon_read(mon, &count, 1));
	EXPECT_LE(20, count.value);
}

static void *faulting_thread(void *pages)
{
	prctl(PR_SET_NAME, "faulter");
	touch_pages((size_t)pages);
	return NULL;
}

static void three_threads(void)
{
	pthread_t threads[3];

	for (size_t i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, faulting_thread, (void *)(1000 * (i + 1)));
	for (size_t i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

struct shares {
	uint64_t total;
	unsigned int parts, thousands, shared;
};

static int add_share(const struct pfmon_part *part, void *data)
{
	struct shares *shares = data;

	shares->total += part->counts[0].raw;
	shares->parts++;
	shares->shared += !part->tid;
	if (!strcmp(part->comm, "faulter") && part->counts[0].raw % 1000 < STRAY &&
	    part->pid != part->tid)
		shares->thousands |= 1 << part->counts[0].raw / 1000;
	return 0;
}

static int ignore(const struct pfmon_record *record, void *data)
{
	return 0;
}

static void *note_id(void *tid)
{
	*(pid_t *)tid = gettid();
	return NULL;
}

static bool perf_reports_exits(void)
{
	struct perf_event_attr attr = perf_attr(PERF_COUNT_SW_DUMMY, USER);
	volatile struct perf_event_mmap_page *ring;
	pthread_t thread;
	pid_t tid;

	attr.type = PERF_TYPE_SOFTWARE;
	perf_open(&attr, 0, -1, -1);
	attr.inherit = 1;
	attr.inherit_stat = 1;
	ring = mmap(NULL, 2 * getpagesize(), PROT_READ, MAP_SHARED, perf_open(&attr, 0, 0, -1), 0);
	pthread_create(&thread, NULL, note_id, &tid);
	pthread_join(thread, NULL);
	/* A join may return before perf has seen the exit. The id goes only after that. */
	while (!tgkill(getpid(), tid, 0))
		usleep(1000);
	return ring->data_head;
}

TEST(threads_add_up_to_the_total)
{
	for (int sampled = 0; sampled < 2; sampled++) {
		struct child child = hold_child(three_threads);
		struct pfmon *mon = pfmon_new("faults", OPTIONS(.target = PFMON_TARGET_PROCESS,
								.pid = child.pid,
								.flags = PFMON_PER_THREAD));
		struct shares shares = {};
		struct pfmon_count total;

		if (sampled)
			ASSERT_OK(pfmon_set_period(mon, 0, PERIOD(.long_period = 100)));
		ASSERT_OK(pfmon_attach(mon));
		ASSERT_OK(pfmon_start(mon));
		ASSERT_EQ(0, run_to_end(child));
		ASSERT_OK(pfmon_each_record(mon, ignore, NULL));
		ASSERT_OK(pfmon_read(mon, &total, 1));
		ASSERT_OK(pfmon_each_part(mon, add_share, &shares));
		EXPECT_WITHIN(6000, 6000 + 4 * STRAY, total.value);
		EXPECT_EQ(total.raw, shares.total);
		/* Either each thread has its own, or none is given another's. */
		EXPECT_EQ(shares.shared ? 1 : 4, shares.parts);
		EXPECT_EQ(shares.shared ? 0 : 0xe, shares.thousands);
		EXPECT_EQ(sampled || !perf_reports_exits(), shares.shared);
		pfmon_close(mon);
	}
}

struct seen {
	uint64_t samples, last_time, out_of_order, with_stack, unmapped;
	unsigned int types;
	size_t mapping_count;
	struct pfmon_mmap mappings[64];
};

static int note_record(const struct pfmon_record *record, void *data)
{
	struct seen *seen = data;
	bool mapped = false;

	seen->out_of_order += record->time_ns < seen->last_time;
	seen->last_time = record->time_ns;
	seen->types |= 1 << record->type;
	if (record->type == PFMON_RECORD_MMAP && seen->mapping_count < ARRAY_SIZE(seen->mappings))
		seen->mappings[seen->mapping_count++] = record->mmap;
	if (record->type != PFMON_RECORD_SAMPLE)
		return 0;
	for (size_t i = 0; i < seen->mapping_count; i++)
		mapped |= record->sample.ip - seen->mappings[i].start < seen->mappings[i].length;
	seen->unmapped += !mapped;
	seen->samples++;
	seen->with_stack += record->sample.chain_length > 1 && record->sample.regs_mask &&
			    record->sample.stack_size == 200;
	return 0;
}

TEST(a_small_ring_wraps_and_loses_nothing_if_drained)
{
	struct pfmon *mon = pfmon_new("faults", OPTIONS(.flags = PFMON_CALL_CHAIN, .stack_bytes = 200,
							.ring_bytes = 16384));
	struct pfmon_sample_totals totals;
	struct pfmon_count count;
	struct seen seen = {};

	ASSERT_OK(pfmon_set_period(mon, 0, PERIOD(.long_period = 10)));
	ASSERT_OK(pfmon_attach(mon));
	ASSERT_OK(pfmon_start(mon));
	for (int round = 0; round < 20; round++) {
		touch_pages(100);
		ASSERT_OK(pfmon_each_record(mon, note_record, &seen));
	}
	ASSERT_OK(pfmon_sample_totals(mon, 0, &totals));
	EXPECT_WITHIN(200, 200 + STRAY / 10, seen.samples);
	EXPECT_EQ(seen.samples, seen.with_stack);
	EXPECT_EQ(0, totals.lost);

	/* Left alone it fills, says so, and counts what it drops. */
	touch_pages(4000);
	ASSERT_OK(pfmon_stop(mon));
	EXPECT_EQ(1, poll(&(struct pollfd){ pfmon_poll_fd(mon), POLLIN, 0 }, 1, 1000));
	ASSERT_OK(pfmon_each_record(mon, note_record, &seen));
	EXPECT_EQ(0, poll(&(struct pollfd){ pfmon_poll_fd(mon), POLLIN, 0 }, 1, 0));
	ASSERT_OK(pfmon_read(mon, &count, 1));
	ASSERT_OK(pfmon_sample_totals(mon, 0, &totals));
	EXPECT_EQ(seen.samples, totals.sampled);
	EXPECT_LT(100, totals.lost);
	EXPECT_EQ(count.raw / 10, totals.sampled + totals.lost + totals.throttled);
}

static void run_a_shell(void)
{
	execl("/bin/sh", "sh", "-c", "/bin/true; /bin/true", NULL);
}

TEST(mappings_come_before_their_samples)
{
	struct child child = hold_child(run_a_shell);
	struct pfmon *mon = pfmon_new("faults", OPTIONS(.target = PFMON_TARGET_EXEC, .pid = child.pid,
							.flags = PFMON_INHERIT | PFMON_SIDE_BAND));
	struct seen seen = {};

	ASSERT_OK(pfmon_set_period(mon, 0, PERIOD(.long_period = 1)));
	ASSERT_OK(pfmon_attach(mon));
	ASSERT_EQ(0, run_to_end(child));
	ASSERT_OK(pfmon_each_record(mon, note_record, &seen));
	EXPECT_LT(50, seen.samples);
	EXPECT_EQ(0, seen.unmapped);
	EXPECT_EQ(0, seen.out_of_order);
	EXPECT_EQ(1 << PFMON_RECORD_SAMPLE | 1 << PFMON_RECORD_MMAP | 1 << PFMON_RECORD_COMM |
		  1 << PFMON_RECORD_FORK | 1 << PFMON_RECORD_EXIT, seen.types);
	/* The target's end must not leave a poll loop spinning. */
	EXPECT_EQ(0, poll(&(struct pollfd){ pfmon_poll_fd(mon), POLLIN, 0 }, 1, 0));
}

static void count_call(struct pfmon *mon, const struct pfmon_overflow *overflow, void *calls)
{
	*(int *)calls += overflow->event == 1;
}

TEST(calls_back)
{
	struct pfmon *mon = pfmon_new("task-clock,faults", NULL);
	volatile int calls = 0;

	ASSERT_OK(pfmon_on_overflow(mon, 1, 100, count_call, (void *)&calls));
	ASSERT_OK(pfmon_attach(mon));
	ASSERT_OK(pfmon_start(mon));
	touch_pages(1020);
	ASSERT_OK(pfmon_stop(mon));
	EXPECT_EQ(10, calls);
}

TEST(a_forked_child_leaves_the_parent_alone)
{
	struct pfmon *mon = pfmon_new("faults", NULL);
	struct seen seen = {};
	int status;

	ASSERT_OK(pfmon_set_period(mon, 0, PERIOD(.long_period = 100)));
	ASSERT_OK(pfmon_attach(mon));
	ASSERT_OK(pfmon_start(mon));
	if (!fork()) {
		status = pfmon_each_record(mon, note_record, &seen);
		pfmon_close(mon);
		_exit(status != -1);
	}
	wait(&status);
	EXPECT_EQ(0, status);
	touch_pages(1000);
	ASSERT_OK(pfmon_each_record(mon, note_record, &seen));
	EXPECT_EQ(10, seen.samples);
}

TEST_HARNESS_MAIN
