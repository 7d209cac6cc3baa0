// SPDX-License-Identifier: MIT
/* Marked programs that run known numbers of instructions: loops SCENE */
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include <pfmon.h>

#include "hogs.h"

#define REGION(name, instructions) \
	(pfmon_region_begin(name), known_loop(instructions), pfmon_region_end(name))

/* Neither at the start of a page nor at its end. */
static struct {
	char before[64], outer[32], inner[32], empty[32];
} names __attribute__((aligned(256))) = { "", "outer", "inner", "empty" };

static void nest(void)
{
	pfmon_region_begin(names.outer);
	known_loop(500000);
	for (int i = 0; i < 100; i++)
		REGION(names.inner, 10000);
	pfmon_region_end(names.outer);
	for (int i = 0; i < 100; i++) {
		pfmon_region_begin(names.empty);
		pfmon_region_end(names.empty);
	}
}

/* New regions, which make the table grow and collide, and long names. */
static void detours(void)
{
	static char many[1000][16];

	for (int i = 0; i < 1000; i++)
		snprintf(many[i], sizeof(many[i]), "r%d", i);
	pfmon_region_begin("new");
	for (int i = 0; i < 1000; i++)
		REGION(many[i], 100);
	pfmon_region_end("new");
	pfmon_region_begin("long");
	for (int i = 0; i < 1000; i++)
		REGION("a name that is far too long to be its own key", 100);
	pfmon_region_end("long");
}

static void sizes(void)
{
	pfmon_region_begin("outer");
	for (int i = 0; i < 20; i++) {
		REGION("large", 2000000);
		for (int j = 0; j < 10; j++)
			REGION("empty", 0);
	}
	pfmon_region_end("outer");
	REGION("once", 100);
}

/* The team exists before the first marker, and is long enough at work to be preempted. */
static void team(void)
{
#pragma omp parallel num_threads(4)
	known_loop(1000);
#pragma omp parallel num_threads(4)
	{
		uint64_t instructions = 5000000 * (omp_get_thread_num() + 1ULL);

		REGION("work", instructions);
	}
}

static void migrate(void)
{
	for (int i = 0; i < 20; i++) {
		cpu_set_t cpus = {};

		CPU_SET(i % 2, &cpus);
		pfmon_region_begin("moving");
		known_loop(50000);
		sched_setaffinity(0, sizeof(cpus), &cpus);
		known_loop(50000);
		pfmon_region_end("moving");
	}
}

static void evict(void)
{
	int hogs[HOGS];

	hogs_open(hogs);
	REGION("before", 100000);
	pfmon_region_begin("during");
	hogs_feed(hogs);
	pfmon_region_end("during");
	REGION("after", 100000);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = {
		{ "nest", nest }, { "detours", detours }, { "sizes", sizes }, { "team", team },
		{ "migrate", migrate }, { "evict", evict },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].run();
			return 0;
		}
	}
	return 2;
}
