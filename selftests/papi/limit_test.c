// SPDX-License-Identifier: MIT
/*
 * The most native events in an event set.
 * Runs on: slow
 */
#include <ctype.h>

#include <kselftest_harness.h>

#include "common.h"
#include "kmod/machine.h"

#define MOST	384
/* Long enough that a tick in one of the first, short slices moves an estimate little. */
#define LOOP	160000000

/* To PAPI, a name in other letter case is another event. */
static int add_variant(int set, unsigned int capitals)
{
	char name[] = "perf::instructions";

	for (char *c = name + sizeof("perf:"); capitals; c++, capitals >>= 1)
		*c = capitals & 1 ? toupper(*c) : *c;
	return PAPI_add_named_event(set, name);
}

TEST(a_full_event_set_refuses_one_more_and_still_counts)
{
	static long long values[MOST];
	int set = empty_set();

	OK(PAPI_multiplex_init());
	OK(PAPI_set_multiplex(set));
	for (int i = 0; i < MOST; i++)
		OK(add_variant(set, i));
	EXPECT_EQ(PAPI_ECNFLCT, add_variant(set, MOST));
	ASSERT_EQ(MOST, PAPI_num_events(set));

	OK(PAPI_start(set));
	known_loop(LOOP);
	OK(PAPI_stop(set, values));
	/* Each set has a few turns, and one of the debug kernel's ticks can take a whole one. */
	for (int i = 0; i < MOST; i++)
		ASSERT_LT(llabs(values[i] - LOOP), on_debug_kernel() ? LOOP / 10 * 9 : LOOP / 10);
}

TEST_HARNESS_MAIN
