// SPDX-License-Identifier: MIT
/*
 * A CPU that is offline does nothing, so its time is no reason to scale a count up.
 * One of another kind does work that is not counted.
 * Runs on: smp
 */
#include <sched.h>

#include <kselftest_harness.h>

#include "kmod/machine.h"
#include "sets.h"

#define WORK	(20 * LOOP)
#define SERVED	"/sys/module/perfmon/parameters/cpus"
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
	known_loop(WORK);
	ASSERT_EQ(0, write_number(ONLINE, 0));
	usleep(1000000);
	EXPECT_EQ(0, write_number(ONLINE, 1));
	OK(PAPI_stop(set, &value));
	EXPECT_GE(value, WORK);
	EXPECT_LE(value, 2 * WORK);
}

TEST(a_multiplexed_set_that_ran_on_an_unlike_core_gives_an_error)
{
	int set = multiplexed_set(1);
	long long value;
	char were[64];

	ASSERT_EQ(0, pin(0, 0));
	OK(PAPI_start(set));
	read_text(SERVED, were, sizeof(were));
	ASSERT_EQ(0, write_text(SERVED, "0"));
	pin(0, 1);
	known_loop(LOOP);
	pin(0, 0);
	ASSERT_EQ(0, write_text(SERVED, were));
	EXPECT_EQ(PAPI_ECLOST, PAPI_read(set, &value));
	EXPECT_EQ(PAPI_ECLOST, PAPI_stop(set, &value));
	count_loop(set, LOOP, &value);
	EXPECT_GE(value, LOOP);
}

TEST_HARNESS_MAIN
