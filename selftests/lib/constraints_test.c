// SPDX-License-Identifier: MIT
/*
 * Plans on an Intel core, where only four of the eight counters count loads.
 * Runs on: x86_64:intel
 */
#include "common.h"

#define LOADS "r81d0"
#define BRANCHES "rc4"

TEST(tied_events_are_spread_over_the_fewest_sets)
{
	struct pfmon_count counts[14];
	struct pfmon *mon;
	char events[256];
	int loads[2] = {};

	/* Taken in this order, the branches would fill the counters that the loads need. */
	strcpy(stpcpy(events, repeated(BRANCHES, 6)), ",");
	strcat(events, repeated(LOADS, 8));
	mon = pfmon_new(events, NULL);
	ASSERT_EQ(2, pfmon_plan(mon));
	for (int i = 6; i < 14; i++)
		loads[pfmon_event(mon, i)->set]++;
	EXPECT_EQ(4, loads[0]);

	ASSERT_OK(pfmon_attach(mon));
	ASSERT_OK(pfmon_start(mon));
	for (int i = 0; i < 10 * MILLION; i++)
		(void)*(volatile int *)loads;
	ASSERT_OK(pfmon_stop(mon));
	ASSERT_OK(pfmon_read(mon, counts, 14));
	for (int i = 0; i < 14; i++) {
		EXPECT_EQ(PFMON_SOURCE_MODULE, counts[i].source);
		EXPECT_WITHIN(9.7 * MILLION, 10.3 * MILLION, counts[i].value);
	}
}

TEST(too_many_tied_events_in_braces_are_refused)
{
	char events[256];

	snprintf(events, sizeof(events), "{%s}", repeated(LOADS, 5));
	EXPECT_REFUSED(!pfmon_open(events, NULL), ENOSPC, "smaller");
}

TEST(what_the_module_refuses_goes_to_perf)
{
	struct pfmon_count counts[2];
	struct pfmon *mon;

	EXPECT_REFUSED(!pfmon_open("instructions,ref-cycles", NULL), EOPNOTSUPP, "ref-cycles");
	unsetenv("PFMON_SOURCE");
	mon = pfmon_open("instructions,ref-cycles", NULL);
	ASSERT_OK(pfmon_start(mon));
	known_loop(MILLION);
	ASSERT_OK(pfmon_read(mon, counts, 2));
	EXPECT_EQ(PFMON_SOURCE_MODULE, counts[0].source);
	EXPECT_EQ(PFMON_SOURCE_PERF, counts[1].source);
	EXPECT_WITHIN(MILLION, MILLION + OVERHEAD, counts[0].value);
	EXPECT_WITHIN(MILLION, MILLION + OVERHEAD, counts[1].value);
}

TEST_HARNESS_MAIN
