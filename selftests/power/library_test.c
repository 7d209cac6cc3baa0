// SPDX-License-Identifier: MIT
/*
 * The library on a processor that the module does not drive. The emulator counts
 * instructions, but at every level, so the kernel's are among them.
 * Runs on: power
 */
#include <perfmon/perfmon.h>

#include "lib/common.h"

#define KERNEL_SHARE 100000

TEST(the_pages_are_large)
{
	EXPECT_EQ(65536, getpagesize());
}

TEST(perf_counts_the_loop_by_every_name)
{
	const char * const names[] = { "instructions", "PAPI_TOT_INS", "r500fa", "cpu/event=0x500fa/" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct pfmon *mon = pfmon_open(names[i], NULL);
		struct pfmon_count count;
		uint64_t before, after;

		ASSERT_OK(pfmon_start(mon));
		ASSERT_OK(pfmon_read_raw(mon, &before));
		known_loop(10 * MILLION);
		ASSERT_OK(pfmon_read_raw(mon, &after));
		ASSERT_OK(pfmon_read(mon, &count, 1));
		EXPECT_WITHIN(10 * MILLION, 10 * MILLION + KERNEL_SHARE, after - before);
		EXPECT_WITHIN(after, after + KERNEL_SHARE, count.value);
		EXPECT_EQ(PFMON_SOURCE_PERF, count.source);
		pfmon_close(mon);
	}
}

TEST(what_needs_the_module_says_why_it_cannot_have_it)
{
	EXPECT_REFUSED(!pfmon_open("cycles", OPTIONS(.source = PFMON_SOURCE_MODULE)), ENOENT,
		       "x86-64 and arm64 alone");
	EXPECT_REFUSED(!pfmon_open("cycles", OPTIONS(.mux_policy = "jitter")), EOPNOTSUPP,
		       "x86-64 and arm64 alone");
	EXPECT_CONTAINS(pfmon_notice(pfmon_open("cycles", NULL)), "x86-64 and arm64 alone");
	EXPECT_EQ(-1, pfm_create_context(&(pfarg_ctx_t){}, NULL, NULL, 0));
	EXPECT_EQ(ENOSYS, errno);
}

static void note_address(struct pfmon *mon, const struct pfmon_overflow *overflow, void *in_loop)
{
	*(int *)in_loop += in_known_loop(overflow->ip);
}

TEST(a_call_back_is_told_where_the_thread_was)
{
	struct pfmon *mon = pfmon_new("task-clock", NULL);
	volatile int in_loop = 0;

	ASSERT_OK(pfmon_on_overflow(mon, 0, MILLION, note_address, (void *)&in_loop));
	ASSERT_OK(pfmon_attach(mon));
	ASSERT_OK(pfmon_start(mon));
	known_loop(20 * MILLION);
	ASSERT_OK(pfmon_stop(mon));
	EXPECT_WITHIN(18, 21, in_loop);
}

TEST_HARNESS_MAIN
