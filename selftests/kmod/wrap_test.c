// SPDX-License-Identifier: MIT
/*
 * A count passes 2^32, and with it the width of arm64's event counters, once
 * with no switch or read to help it.
 *
 * Runs on: slow
 */
#include "test.h"

TEST_F_TIMEOUT(kmod, past_32_bits, 200)
{
	uint64_t length = BIT(32) + 100 * MILLION;
	int fd = counters(0, USER_INSTRUCTIONS, 2);
	struct pfm_pmd pmd = periodic(BIT(32) + MILLION, PFM_REGFL_OVFL_NOTIFY);
	int notifier = counter(0, USER_INSTRUCTIONS);

	ASSERT_EQ(0, ctx_write_pmd(notifier, pmd));
	ASSERT_EQ(0, ctx_write_pmd(fd, (struct pfm_pmd){ .reg_num = 1, .reg_value = BIT(47) }));
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	ASSERT_EQ(0, ctx_load(notifier, 0, PFM_LOAD_START));
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	known_loop(length);
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_COUNT(read_pmd(fd, 0, 0), length, CALL_OVERHEAD);
	EXPECT_COUNT(read_pmd(fd, 0, 1) - BIT(47), length, CALL_OVERHEAD);
	/* A period that is longer than the hardware's ends once, within a tick of its time. */
	EXPECT_EQ(PFM_CTX_MASKED, state_of(notifier));
	EXPECT_WITHIN(read_pmd(notifier, 0, 0), 0, 10 * MILLION);
	EXPECT_EQ(1, overflows(total_of(notifier, 0, 0).pmd));
}

TEST_HARNESS_MAIN
