// SPDX-License-Identifier: MIT
/*
 * What one set switch costs under each policy, with four counters, and that it
 * does not depend on the number of sets.
 * Runs on: exact x86_64:exact
 */
#include <err.h>

#include "context.h"

#define LOOP		20000000
#define SLICE_NS	50000

/* For how long the loop ran beyond its own instructions, and in how many slices. */
static double excess(const char *policy, int nr_sets, uint64_t slice_ns, double *slices)
{
	struct pfm_policy_choice choice = { .seed = 1, .slice_ns = slice_ns };
	int fd = context_of(0, nr_sets, 4, slice_ns, policy, choice);
	uint64_t start, end;

	if (ctx_load(fd, 0, PFM_LOAD_START))
		errx(1, "cannot load");
	start = now_ns();
	known_loop(LOOP);
	end = now_ns();
	ctx_unload(fd);
	*slices = 0;
	for (int set = 0; set < nr_sets; set++) {
		struct pfm_setinfo info = { .set_id = SET_ID(set) };

		call_vector(fd, PFM_IOC_GETINFO_SETS, &info, 1);
		*slices += info.set_runs;
	}
	close(fd);
	return end - start - LOOP;
}

static void report(const char *policy, double ticks)
{
	printf("%-16s", *policy ? policy : "(timeouts)");
	for (int nr_sets = 6; nr_sets <= 96; nr_sets *= 4) {
		double least = INFINITY, slices, cost;

		/* The kernel's own background work can only add to a run. */
		for (int run = 0; run < 2; run++) {
			cost = excess(policy, nr_sets, SLICE_NS, &slices) - ticks;
			least = fmin(least, cost / (slices - 1));
		}
		printf(" %8.0f", least);
	}
	putchar('\n');
}

int main(void)
{
	double slices, ticks = excess("", 2, 1000000000, &slices);

	printf("%-16s %8s %8s %8s\n", "instructions", "6 sets", "24 sets", "96 sets");
	report("", ticks);
	for_each_policy(name)
		report(name, ticks);
	return 0;
}
