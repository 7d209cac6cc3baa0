// SPDX-License-Identifier: MIT
/*
 * Reads from user mode, as far as any machine can test them.
 *
 * Runs on: exact silicon
 */
#include "test.h"
#include "view.h"

static void expect_to_read_the_loop(struct __test_metadata *_metadata)
{
	int fd = counter(0, USER_INSTRUCTIONS);
	struct pfm_reader reader = {};
	uint64_t before, after;

	MUST(view_try_map(fd, 1, &reader));
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	ASSERT_TRUE(pfm_reader_read(&reader, &before));
	known_loop(MILLION);
	ASSERT_TRUE(pfm_reader_read(&reader, &after));
	EXPECT_COUNT(after - before, MILLION, CALL_OVERHEAD);
}

TEST_F(kmod, a_thread_reads_its_counter)
{
	MUST(change_setting(USER_ACCESS, "1"));
	expect_to_read_the_loop(_metadata);
}

/* From PMUv3p9 on, the driver then chooses which counters it may read. The others read 0. */
TEST_F(kmod, also_when_it_may_read_a_perf_event)
{
	struct perf_event_attr attr = perf_attr(other_event(0), USER);

	MUST(change_setting(USER_ACCESS, "1"));
	attr.config1 = PERF_USER_READS;
	MUST(perf_open(&attr, 0, -1, -1));
	expect_to_read_the_loop(_metadata);
}

TEST_HARNESS_MAIN
