/* SPDX-License-Identifier: MIT */
/* Event sets for the tests. */
#ifndef SELFTESTS_PAPI_SETS_H
#define SELFTESTS_PAPI_SETS_H

#include "common.h"

#define LOOP	1000000
/* What PAPI and the test run between a start and a read. */
#define SLACK	1500

#define EXPECT_ABOUT(truth, value, slack) do {	\
	EXPECT_GE(value, truth);		\
	EXPECT_LE(value, (truth) + (slack));	\
} while (0)

static inline int set_of(int first, int second)
{
	int set = empty_set();

	OK(PAPI_add_event(set, first));
	if (second)
		OK(PAPI_add_event(set, second));
	return set;
}

static inline void count_loop(int set, uint64_t instructions, long long *values)
{
	OK(PAPI_start(set));
	known_loop(instructions);
	OK(PAPI_stop(set, values));
}

static inline int multiplexed_set(int events)
{
	int set = empty_set();

	OK(PAPI_multiplex_init());
	OK(PAPI_set_multiplex(set));
	for (int i = 0; i < events; i++)
		OK(add_spelling(set, i));
	return set;
}

/* NOTHING is the difference of two spellings of one event; IN_KERNEL and SURPLUS are real ones. */
static inline void define_derived_events(void)
{
	char path[4096];
	FILE *file;

	snprintf(path, sizeof(path), "%s/events", getenv("TMPDIR"));
	file = fopen(path, "w");
	empty_set();
	for (char * const *pmu = PAPI_get_component_info(0)->pmu_names; *pmu; pmu++)
		fprintf(file, "CPU,%s\n", *pmu);
	PAPI_shutdown();
	fputs("EVENT,NOTHING,DERIVED_SUB,perf::INSTRUCTIONS,perf::INSTRUCTIONS:k=0:u=1\n", file);
	fputs("EVENT,IN_KERNEL,DERIVED_SUB,perf::INSTRUCTIONS:u=1:k=1,perf::INSTRUCTIONS\n", file);
	fputs("EVENT,SURPLUS,DERIVED_SUB,perf::INSTRUCTIONS,perf::INSTRUCTIONS:u=0:k=1\n", file);
	fclose(file);
	setenv("PAPI_USER_EVENTS_FILE", path, 1);
}

#endif
