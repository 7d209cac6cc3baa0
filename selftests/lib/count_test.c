// SPDX-License-Identifier: MIT
/*
 * Core events through the everyday API, by either source, against a loop of known length.
 * Runs on: exact nomodule arm64:max
 */
#include <pthread.h>

#include "common.h"
#include "user_access.h"

#ifdef __aarch64__
#define RAW_INSTRUCTIONS "r8"
#define TERMS_INSTRUCTIONS "cpu/event=0x8/"
#define ALIAS_INSTRUCTIONS "INST_RETIRED"
#else
#define RAW_INSTRUCTIONS "rc0"
#define TERMS_INSTRUCTIONS "cpu/event=0xc0,umask=0/"
#define ALIAS_INSTRUCTIONS "CPU/Instructions/u"
#endif

static int count_loop(struct pfmon *mon, uint64_t instructions, struct pfmon_count *counts)
{
	if (pfmon_start(mon))
		return -1;
	known_loop(instructions);
	return pfmon_stop(mon) ?: pfmon_read(mon, counts, pfmon_event_count(mon));
}

static int find_core(const struct pfmon_pmu *pmu, void *core)
{
	*(struct pfmon_pmu *)core = *pmu;
	return 1;
}

static unsigned int free_counters(void)
{
	struct pfmon_pmu core;

	pfmon_each_pmu(find_core, &core);
	return core.core && core.usable && core.source == core_source() ? core.counters : 0;
}

TEST(every_spelling_counts_the_loop)
{
	const char * const names[] = {
		"instructions", "Instructions:U", "papi_tot_ins", RAW_INSTRUCTIONS ":u",
		TERMS_INSTRUCTIONS, ALIAS_INSTRUCTIONS, "perf::PERF_COUNT_HW_INSTRUCTIONS",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct pfmon *mon = pfmon_open(names[i], NULL);
		struct pfmon_count count;

		ASSERT_OK(count_loop(mon, MILLION, &count));
		EXPECT_WITHIN(MILLION, MILLION + OVERHEAD, count.value);
		EXPECT_WITHIN(MILLION, (on_debug_kernel() ? 10 : 1.1) * MILLION, count.enabled_ns);
		EXPECT_EQ(core_source(), count.source);
		EXPECT_EQ(PFMON_COUNTED | PFMON_HAS_INTERVAL, count.flags);
		EXPECT_TRUE(count.raw == count.value && count.low == count.value &&
			    count.high == count.value && count.coverage == 1);
		pfmon_close(mon);
	}
}

TEST(twice_named_beside_other_levels_and_sources)
{
	struct pfmon *mon = pfmon_open("instructions,faults,instructions,instructions:k", NULL);
	struct pfmon_count counts[4];

	ASSERT_OK(pfmon_start(mon));
	touch_pages(100);
	ASSERT_OK(count_loop(mon, MILLION, counts));
	EXPECT_WITHIN(MILLION, MILLION + 3 * OVERHEAD, counts[0].value);
	EXPECT_WITHIN(MILLION, MILLION + 3 * OVERHEAD, counts[2].value);
	EXPECT_WITHIN(100, 120, counts[1].value);
	EXPECT_WITHIN(100 * 500, on_debug_kernel() ? 20 * MILLION : MILLION - 1, counts[3].value);
	EXPECT_EQ(PFMON_SOURCE_PERF, counts[1].source);
	EXPECT_EQ(core_source(), counts[3].source);
	if (core_source() == PFMON_SOURCE_PERF)
		EXPECT_CONTAINS(pfmon_notice(mon), "modprobe perfmon");
	EXPECT_EQ(core_source() == PFMON_SOURCE_MODULE, !pfmon_notice(mon));
}

TEST(a_full_set_is_exact_and_one_more_makes_two)
{
	unsigned int counters = free_counters();
	struct pfmon_count counts[16];
	struct pfmon *mon;

	/* One of them may be a fixed counter for cycles. */
	ASSERT_LE(4, counters);
	while (pfmon_plan(mon = pfmon_new(repeated("instructions", counters), NULL)) > 1) {
		pfmon_close(mon);
		counters--;
	}
	EXPECT_GE(counters + 2, free_counters());
	ASSERT_OK(pfmon_attach(mon));
	ASSERT_OK(count_loop(mon, 10 * MILLION, counts));
	for (unsigned int i = 0; i < counters; i++) {
		EXPECT_WITHIN(10 * MILLION, 10 * MILLION + OVERHEAD, counts[i].raw);
		EXPECT_EQ(0, counts[i].flags & PFMON_ESTIMATED);
	}
	pfmon_close(mon);
	EXPECT_EQ(3, pfmon_plan(pfmon_new(repeated("instructions", 3 * counters), NULL)));
}

/* perf's rotation takes time in which nothing counts, and more of some sets' than of others'. */
#define ERROR_PERCENT (on_debug_kernel() ? 15 : 4)

TEST(the_ordinary_read_is_the_estimate)
{
	struct pfmon *mon = pfmon_open(repeated("instructions", 18), NULL);
	uint64_t least = (100 - ERROR_PERCENT) * MILLION, most = (100 + ERROR_PERCENT) * MILLION;
	struct pfmon_count counts[18];

	ASSERT_OK(count_loop(mon, 100 * MILLION, counts));
	for (int i = 0; i < 18; i++) {
		EXPECT_WITHIN(least, most, counts[i].value);
		EXPECT_GT(70 * MILLION, counts[i].raw);
		EXPECT_WITHIN(least, most, counts[i].raw / counts[i].coverage);
		EXPECT_NE(0, counts[i].flags & PFMON_ESTIMATED);
		EXPECT_EQ(core_source() == PFMON_SOURCE_MODULE, !!(counts[i].flags & PFMON_HAS_INTERVAL));
		EXPECT_WITHIN(counts[i].low, counts[i].high, counts[i].value);
	}
}

TEST(an_event_that_never_had_its_turn_is_not_counted)
{
	struct pfmon *mon = pfmon_open(repeated("instructions", 60), NULL);
	struct pfmon_count counts[60];
	uint64_t raw_of_set[60] = {}, seen = 0;
	int counted = 0;

	ASSERT_OK(count_loop(mon, 2000, counts));
	for (int i = 0; i < 60; i++) {
		int set = pfmon_event(mon, i)->set;

		if (!(counts[i].flags & PFMON_COUNTED))
			continue;
		counted++;
		EXPECT_LE(counts[i].raw, counts[i].value);
		if (core_source() != PFMON_SOURCE_MODULE)
			continue;
		/* A slice may end within the loop, which two sets then share. */
		if (!raw_of_set[set])
			seen += counts[i].raw;
		else
			EXPECT_EQ(raw_of_set[set], counts[i].raw);
		raw_of_set[set] = counts[i].raw;
	}
	if (core_source() == PFMON_SOURCE_MODULE)
		EXPECT_WITHIN(2000, 2000 + OVERHEAD, seen);
	EXPECT_WITHIN(1, 40, counted);
}

TEST(braces_and_semicolons_shape_the_sets)
{
	struct pfmon *mon = pfmon_new("instructions;cs,instructions,cycles;;instructions", NULL);
	const int sets[] = { 0, PFMON_NO_SET, 1, 1, 2 };
	char text[512];

	ASSERT_EQ(3, pfmon_plan(mon));
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		EXPECT_EQ(sets[i], pfmon_event(mon, i)->set);

	mon = pfmon_new(repeated("{instructions,instructions,instructions,instructions}", 5), NULL);
	ASSERT_LT(1, pfmon_plan(mon));
	for (size_t i = 0; i < 20; i++)
		EXPECT_EQ(pfmon_event(mon, i / 4 * 4)->set, pfmon_event(mon, i)->set);

	snprintf(text, sizeof(text), "{%s}", repeated("instructions", 12));
	EXPECT_EQ(NULL, pfmon_open(text, NULL));
	EXPECT_CONTAINS(pfmon_error(), "smaller");
}

/* As the NMI watchdog does, pinned events of a CPU take counters. */
TEST(the_plan_uses_only_counters_that_are_free)
{
	struct perf_event_attr attr = perf_attr(other_event(0), USER);
	struct pfmon_count counts[16];
	unsigned int before;
	struct pfmon *mon;
	char text[512];

	/* Counters that the module still holds could not be pinned. */
	usleep(LEASE_LINGER_US);
	before = free_counters();
	pin(0, 0);
	attr.pinned = 1;
	for (int i = 0; i < 3; i++)
		ASSERT_LE(0, perf_open(&attr, -1, 0, -1));
	EXPECT_GT(before, free_counters());
	snprintf(text, sizeof(text), "{%s}", repeated("instructions", before));
	EXPECT_REFUSED(!pfmon_open(text, NULL), ENOSPC, "watchdog");

	mon = pfmon_open(repeated("instructions", before), NULL);
	ASSERT_OK(count_loop(mon, 50 * MILLION, counts));
	for (unsigned int i = 0; i < before; i++)
		EXPECT_WITHIN((100 - ERROR_PERCENT) * MILLION / 2, (100 + ERROR_PERCENT) * MILLION / 2,
			      counts[i].value);
}

#ifdef __aarch64__
/* QEMU's PMU says that it has no cache events, and would count them as 0. */
TEST(an_event_that_the_hardware_lacks_is_refused)
{
	const char * const names[] = { "cache-misses", "r3", "cpu/event=3/", "L1-dcache-loads" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_REFUSED(!pfmon_open(names[i], NULL), ENOENT, "does not implement");
	EXPECT_EQ(NULL, pfmon_open("PAPI_L1_DCM", NULL));
	EXPECT_EQ(NULL, pfmon_open("L1D_CACHE_REFILL", NULL));
}
#endif

static int try_listed(const struct pfmon_event *event, void *opened)
{
	struct pfmon *mon;

	/* The generic events, the presets and the first of libpfm4's thousands are enough. */
	if (*(int *)opened == 80)
		return 2;
	mon = pfmon_open(event->name, NULL);
	pfmon_close(mon);
	*(int *)opened += event->core;
	return !mon;
}

TEST(what_is_listed_can_be_opened)
{
	int opened = 0;

	unsetenv("PFMON_SOURCE");
	ASSERT_OK(pfmon_each_event(try_listed, &opened) == 1);
	EXPECT_LE(6, opened);
}

static void loop_then_exec(void)
{
	known_loop(20 * MILLION);
	execl("./loop", "loop", "3000000", NULL);
}

TEST(an_exec_starts_the_count)
{
	struct child child = hold_child(loop_then_exec);
	struct pfmon *mon = pfmon_open("instructions",
				       OPTIONS(.target = PFMON_TARGET_EXEC, .pid = child.pid));
	struct pfmon_count count;

	ASSERT_MONITOR(mon);
	ASSERT_EQ(0, run_to_end(child));
	ASSERT_OK(pfmon_stop(mon));
	ASSERT_OK(pfmon_read(mon, &count, 1));
	EXPECT_WITHIN(3 * MILLION, 3.3 * MILLION, count.value);
}

static void *loop_thread(void *instructions)
{
	known_loop((uintptr_t)instructions);
	return NULL;
}

static void one_million(void)
{
	known_loop(MILLION);
}

static int note_millions(const struct pfmon_part *part, void *data)
{
	uint64_t *seen = data;

	seen[0] += part->counts[0].raw;
	if (part->tid)
		seen[1] |= 1 << part->counts[0].raw / MILLION;
	seen[2] += part->counts[1].raw;
	return 0;
}

TEST(threads_and_children_add_up)
{
	struct pfmon *mon = pfmon_open("instructions,faults",
				       OPTIONS(.flags = PFMON_INHERIT | PFMON_PER_THREAD));
	struct pfmon_count counts[2];
	uint64_t seen[3] = {};
	pthread_t thread;

	ASSERT_OK(pfmon_start(mon));
	ASSERT_EQ(0, run_to_end(hold_child(one_million)));
	pthread_create(&thread, NULL, loop_thread, (void *)(2 * MILLION));
	pthread_join(thread, NULL);
	ASSERT_OK(count_loop(mon, 4 * MILLION, counts));
	EXPECT_WITHIN(7 * MILLION, 7.05 * MILLION, counts[0].value);
	ASSERT_OK(pfmon_each_part(mon, note_millions, seen));
	EXPECT_EQ(counts[0].raw, seen[0]);
	if (core_source() == PFMON_SOURCE_MODULE)
		EXPECT_EQ(1 << 1 | 1 << 2 | 1 << 4, seen[1]);
	EXPECT_EQ(counts[1].raw, seen[2]);
}

TEST(stopped_monitors_that_yield_take_no_counters)
{
	struct pfmon_count counts[3];
	struct pfmon *monitors[8];
	uint64_t values[3];

	for (size_t i = 0; i < ARRAY_SIZE(monitors); i++) {
		monitors[i] = pfmon_open(repeated("instructions", 3), OPTIONS(.flags = PFMON_YIELD));
		ASSERT_MONITOR(monitors[i]);
	}
	for (size_t i = 0; i < 2 * ARRAY_SIZE(monitors); i++) {
		struct pfmon *mon = monitors[i % ARRAY_SIZE(monitors)];
		size_t turns = 1 + i / ARRAY_SIZE(monitors);

		ASSERT_OK(count_loop(mon, MILLION, counts));
		ASSERT_OK(pfmon_stop(mon));
		ASSERT_OK(pfmon_read_raw(mon, values));
		EXPECT_WITHIN(turns * MILLION, turns * (MILLION + OVERHEAD), values[2]);
		EXPECT_EQ(values[2], counts[2].value);
	}
}

TEST(a_start_that_fails_starts_nothing)
{
	struct pfmon *mon = pfmon_open("faults,instructions,instructions", OPTIONS(.flags = PFMON_YIELD));
	struct pfmon_count count;

	/* perf takes turns instead. */
	if (core_source() == PFMON_SOURCE_PERF)
		return;
	while (pfmon_open("{instructions,instructions}", NULL))
		;
	EXPECT_REFUSED(pfmon_start(mon), EBUSY, "too few counters");
	touch_pages(100);
	ASSERT_OK(pfmon_read(mon, &count, 1));
	EXPECT_GT(20, count.raw);
}

static void *sleep_long(void *unused)
{
	sleep(100);
	return NULL;
}

TEST(threads_that_never_ran_add_no_slices)
{
	struct pfmon_count counts[2];
	struct pfmon *mon;
	pthread_t thread;

	/* perf has no slices. */
	if (core_source() == PFMON_SOURCE_PERF)
		return;
	for (int i = 0; i < 50; i++)
		pthread_create(&thread, NULL, sleep_long, NULL);
	usleep(100000);
	mon = pfmon_open("instructions;instructions",
			 OPTIONS(.target = PFMON_TARGET_PROCESS, .pid = getpid(), .mux_slice_ns = 10 * MILLION));
	ASSERT_OK(count_loop(mon, 25 * MILLION, counts));
	EXPECT_GT(6, counts->slices);
	EXPECT_EQ(PFMON_COUNTED | PFMON_ESTIMATED, counts->flags);
}

TEST_HARNESS_MAIN
