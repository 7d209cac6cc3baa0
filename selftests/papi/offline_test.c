// SPDX-License-Identifier: MIT
/*
 * A CPU that is offline does nothing, so its time is no reason to scale a count up.
 * Runs on: smp
 */
#include <sched.h>

#include <kselftest_harness.h>

#include "common.h"
#include "kmod/machine.h"

#define LOOP	20000000
#define ONLINE	"/sys/devices/system/cpu/cpu1/online"

TEST(a_restarted_multiplexed_set_is_not_scaled_for_time_offline)
{
	PAPI_option_t option = { .cpu = { .eventset = empty_set(), .cpu_num = 1 } };
	int set = option.cpu.eventset;
	long long value;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(1, &cpus);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpus), &cpus));
	OK(PAPI_multiplex_init());
	OK(PAPI_set_opt(PAPI_CPU_ATTACH, &option));
	OK(PAPI_set_multiplex(set));
	OK(PAPI_add_event(set, PAPI_TOT_INS));
	OK(PAPI_start(set));
	OK(PAPI_stop(set, &value));

	OK(PAPI_start(set));
	known_loop(LOOP);
	ASSERT_EQ(0, write_number(ONLINE, 0));
	usleep(1000000);
	EXPECT_EQ(0, write_number(ONLINE, 1));
	OK(PAPI_stop(set, &value));
	EXPECT_GE(value, LOOP);
	EXPECT_LE(value, 2 * LOOP);
}

TEST_HARNESS_MAIN
