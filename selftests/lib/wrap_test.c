// SPDX-License-Identifier: MIT
/*
 * Reads from user space keep their step while arm64's 32-bit counters wrap.
 * Runs on: arm64:slow
 */
#include "common.h"
#include "user_access.h"

#define STEP 50000

TEST(past_two_to_the_32)
{
	long setting = read_number(USER_ACCESS);
	uint64_t last[2] = {}, now[2];
	struct pfmon *mon;

	ASSERT_EQ(0, write_number(USER_ACCESS, 1));
	mon = pfmon_open("instructions,cycles", NULL);
	ASSERT_OK(pfmon_start(mon));
	while (last[0] < (1ULL << 32) + 20 * MILLION) {
		known_loop(STEP);
		ASSERT_OK(pfmon_read_raw(mon, now));
		for (int i = 0; i < 2; i++)
			ASSERT_GE(OVERHEAD, now[i] - last[i] - STEP) TH_LOG("at %ju", (uintmax_t)last[0]);
		memcpy(last, now, sizeof(last));
	}
	pfmon_close(mon);
	write_number(USER_ACCESS, setting);
}

TEST_HARNESS_MAIN
