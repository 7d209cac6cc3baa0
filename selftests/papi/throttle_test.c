// SPDX-License-Identifier: MIT
/*
 * perf stops a counter that overflows too often.
 * Runs on: nomodule
 */
#include <kselftest_harness.h>

#include "kmod/machine.h"
#include "sets.h"

#define RATE SYSCTL("perf_event_max_sample_rate")

static void ignore(int set, void *address, long long vector, void *context)
{
}

TEST(a_throttled_run_gives_an_error_and_the_next_does_not)
{
	int set = set_of(PAPI_TOT_CYC, 0);
	long rate = read_number(RATE);
	long long value;

	OK(PAPI_overflow(set, PAPI_TOT_CYC, LOOP / 10, 0, ignore));
	OK(PAPI_start(set));
	/* The debug kernel's signals are too slow to reach the higher rate. */
	ASSERT_EQ(0, write_number(RATE, on_debug_kernel() ? 500 : 2000));
	known_loop(20 * LOOP);
	write_number(RATE, rate);
	EXPECT_EQ(PAPI_ECLOST, PAPI_stop(set, &value));
	count_loop(set, LOOP / 20, &value);
	EXPECT_GE(value, LOOP / 20);
}

TEST_HARNESS_MAIN
