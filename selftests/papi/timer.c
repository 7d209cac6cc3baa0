// SPDX-License-Identifier: MIT
/* Prints the nanoseconds of a PAPI_read(), and of a start and a stop, with four counters. */
#include "common.h"

#define CALLS	100
#define ROUNDS	5

static int set;
static long long values[4];

static void read_set(void)
{
	PAPI_read(set, values);
}

static void start_and_stop(void)
{
	PAPI_start(set);
	PAPI_stop(set, values);
}

static void nothing(void)
{
}

/* The best round is the one without a timer tick. */
static __attribute__((noipa)) uint64_t time_calls(void (*call)(void))
{
	uint64_t best = UINT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = now_ns(), took;

		for (int i = 0; i < CALLS; i++)
			call();
		took = now_ns() - start;
		best = took < best ? took : best;
	}
	return best / CALLS;
}

int main(void)
{
	uint64_t bare = time_calls(nothing), reading;

	set = empty_set();
	OK(PAPI_add_event(set, PAPI_TOT_INS));
	OK(PAPI_add_event(set, PAPI_TOT_CYC));
	OK(add_spelling(set, 2));
	OK(add_spelling(set, 3));

	OK(PAPI_start(set));
	reading = time_calls(read_set) - bare;
	known_loop(100000);
	OK(PAPI_stop(set, values));
	for (int i = 0; i < 4; i++)
		OK(values[i] > 100000 ? PAPI_OK : PAPI_EBUG);

	printf("%lu %lu\n", reading, time_calls(start_and_stop) - bare);
	OK(values[0] > 0 ? PAPI_OK : PAPI_EBUG);
	return 0;
}
