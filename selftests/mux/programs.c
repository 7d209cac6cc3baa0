// SPDX-License-Identifier: MIT
#include "programs.h"

#include <err.h>
#include <perfmon_policy.h>
#include <stdlib.h>
#include <string.h>

#define US	1000L
#define MS	(1000 * US)
#define USUAL	(120 * MS)

/* The same on every run, so that one exact run is the truth of all. */
static long between(long low, long high)
{
	static unsigned short state[3] = { 1, 2, 3 };

	return low + nrand48(state) % (high - low + 1);
}

static void steady(long total)
{
	work(READ, total);
}

static void phases_of(long total, long shortest, long longest)
{
	enum mix mix = COMPUTE;

	for (long length; total > 0; total -= length) {
		length = between(shortest, longest);
		work(mix, length < total ? length : total);
		mix = (mix + between(1, NR_MIXES - 1)) % NR_MIXES;
	}
}

static void phased(long total)
{
	phases_of(total, total / 12, total / 4);
}

static void restless(long total)
{
	phases_of(total, 500 * US, 10 * MS);
}

static void periodic(long period)
{
	for (long done = 0; done < USUAL; done += period) {
		work(READ, period / 2);
		work(WRITE, period / 4);
		work(DECIDE, period / 4);
	}
}

/* An eighth of the time is in bursts of about @burst. */
static void bursty(long burst)
{
	for (long done = 0; done < USUAL; done += 8 * burst) {
		work(COMPUTE, between(0, 14 * burst));
		work(between(READ, DECIDE), between(burst / 2, 3 * burst / 2));
	}
}

static void sleeping(long total)
{
	for (long done = 0; done < total; done += 2 * MS) {
		work(READ, between(200 * US, MS));
		work(WRITE, between(MS, 1800 * US));
		nap(between(100 * US, 5 * MS));
	}
}

static void errand(void)
{
	work(READ, between(50 * US, 250 * US));
	work(between(WRITE, DECIDE), between(50 * US, 450 * US));
}

static void threads(long number)
{
	while (number--)
		in_thread(errand);
}

/* For a PMU that counts only instructions. */
static void calling(long total)
{
	for (long done = 0; done < total; done += 4 * MS) {
		work(COMPUTE, between(MS, 3 * MS));
		call_kernel(between(MS, 3 * MS));
	}
}

static const struct {
	const char *name;
	void (*run)(long size);
	long size;
} programs[] = {
	{ "steady", steady, USUAL },
	{ "phased", phased, USUAL },
	{ "restless", restless, USUAL },
	{ "short", phased, 30 * MS },
	{ "shorter", phased, 8 * MS },
	{ "long", phased, 3000 * MS },
	/* Ours, and then perf's 4 ms. With four counters, a round of ours is six slices. */
	{ "at-slice", periodic, PFM_DEFAULT_SLICE_NS },
	{ "near-slice", periodic, PFM_DEFAULT_SLICE_NS * 21 / 20 },
	{ "at-round", periodic, PFM_DEFAULT_SLICE_NS * 6 },
	{ "at-4ms", periodic, 4 * MS },
	{ "at-24ms", periodic, 24 * MS },
	{ "bursty", bursty, 2 * MS },
	{ "spiky", bursty, 300 * US },
	{ "sleeping", sleeping, USUAL / 2 },
	{ "threads", threads, 250 },
	{ "calling", calling, 32 * MS },
};

void run_program(const char *name)
{
	for (size_t i = 0; i < sizeof(programs) / sizeof(programs[0]); i++) {
		if (!strcmp(name, programs[i].name)) {
			programs[i].run(programs[i].size);
			return;
		}
	}
	errx(2, "there is no program '%s'", name);
}
