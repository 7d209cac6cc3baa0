// SPDX-License-Identifier: MIT
/*
 * Reads from user space keep their step while arm64's 32-bit counters wrap.
 * Runs on: arm64:slow
 */
#include <sched.h>

#include "common.h"
#include "user_access.h"

#define STEP 50000

#define REAL_TIME_SHARE	"/proc/sys/kernel/sched_rt_runtime_us"
#define FAIR_SHARE	"/sys/kernel/debug/sched/fair_server/cpu0/runtime"

TEST(past_two_to_the_32)
{
	long setting = read_number(USER_ACCESS), share = read_number(REAL_TIME_SHARE);
	long fair_share = access(FAIR_SHARE, F_OK) ? 0 : read_number(FAIR_SHARE), before;
	uint64_t last[2] = {}, now[2];
	struct pfmon *mon;

	ASSERT_EQ(0, write_number(USER_ACCESS, 1));
	mon = pfmon_open("instructions,cycles", NULL);
	/* Each switch-in restarts a reader's counters, so they wrap only if there is none. */
	ASSERT_EQ(0, write_number(REAL_TIME_SHARE, -1));
	if (fair_share)
		ASSERT_EQ(0, write_number(FAIR_SHARE, 0));
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 99 }));
	ASSERT_OK(pfmon_start(mon));
	before = switches();
	while (last[0] < (1ULL << 32) + 20 * MILLION) {
		known_loop(STEP);
		ASSERT_OK(pfmon_read_raw(mon, now));
		for (int i = 0; i < 2; i++)
			ASSERT_GE(OVERHEAD, now[i] - last[i] - STEP) TH_LOG("at %ju", (uintmax_t)last[0]);
		memcpy(last, now, sizeof(last));
	}
	/* That has no way to refuse other tasks their share. */
	if (!on_debug_kernel())
		EXPECT_GE(1, switches() - before);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){});
	if (fair_share)
		write_number(FAIR_SHARE, fair_share);
	write_number(REAL_TIME_SHARE, share);
	pfmon_close(mon);
	write_number(USER_ACCESS, setting);
}

TEST_HARNESS_MAIN
