// SPDX-License-Identifier: MIT
/*
 * Several threads are in calls on one monitor at once. They sleep inside the
 * walks, so that the calls overlap on one CPU too.
 * Runs on: exact smp nomodule
 */
#include <pthread.h>
#include <stdatomic.h>

#include "common.h"

#define CALLERS 2
#define ROUNDS 40
#define PAGES 10

/* Page faults come through perf, and their number is exact on any number of CPUs. */
enum { FAULTS, INSTRUCTIONS, NR_EVENTS };

static struct pfmon *mon;
static atomic_bool finished;
static atomic_int calling, overlaps, samples, failures;
static uint64_t last_sample_ns;

#define REQUIRE(condition) do {							\
	if (!(condition) && !failures++)					\
		fprintf(stderr, "# line %d: %s: %s\n", __LINE__, #condition, pfmon_error());	\
} while (0)

static void begin_callers(pthread_t *threads, void *(*calls)(void *number))
{
	for (long i = 0; i < CALLERS; i++)
		REQUIRE(!pthread_create(&threads[i], NULL, calls, (void *)i));
}

static void end_callers(pthread_t *threads)
{
	finished = true;
	for (int i = 0; i < CALLERS; i++)
		pthread_join(threads[i], NULL);
}

static void work_in_rounds(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		touch_pages(PAGES);
		known_loop(MILLION / 10);
		usleep(100);
	}
}

static int take_sample(const struct pfmon_record *record, void *unused)
{
	REQUIRE(record->type == PFMON_RECORD_SAMPLE && record->sample.event == FAULTS);
	REQUIRE(record->time_ns > last_sample_ns);
	last_sample_ns = record->time_ns;
	if (++samples % PAGES == 0)
		usleep(300);
	return 0;
}

static int add_part(const struct pfmon_part *part, void *sum)
{
	*(uint64_t *)sum += part->counts[FAULTS].raw;
	return 0;
}

static void *read_everything(void *number)
{
	uint64_t last[NR_EVENTS] = {}, raw[NR_EVENTS], sum;
	struct pfmon_count counts[NR_EVENTS];
	struct pfmon_sample_totals totals;

	pin(0, (long)number % sysconf(_SC_NPROCESSORS_ONLN));
	while (!finished) {
		overlaps += calling++ > 0;
		sum = 0;
		REQUIRE(pfmon_read_raw(mon, raw) >= 0);
		REQUIRE(!pfmon_each_part(mon, add_part, &sum));
		REQUIRE(!pfmon_read(mon, counts, NR_EVENTS));
		REQUIRE(raw[FAULTS] <= sum && sum <= counts[FAULTS].raw);
		for (int i = 0; i < NR_EVENTS; i++) {
			REQUIRE(last[i] <= raw[i] && raw[i] <= counts[i].raw);
			last[i] = counts[i].raw;
		}
		REQUIRE(!pfmon_sample_totals(mon, FAULTS, &totals) && !totals.lost);
		REQUIRE(!pfmon_each_record(mon, take_sample, NULL));
		calling--;
		usleep(100);
	}
	return NULL;
}

TEST(readers_agree_and_each_sample_comes_once)
{
	struct pfmon_count counts[NR_EVENTS];
	pthread_t threads[CALLERS];

	mon = pfmon_new("faults,instructions", OPTIONS(.flags = PFMON_PER_THREAD));
	ASSERT_OK(pfmon_set_period(mon, FAULTS, PERIOD(.long_period = 1)));
	ASSERT_OK(pfmon_attach(mon));
	begin_callers(threads, read_everything);
	ASSERT_OK(pfmon_start(mon));
	work_in_rounds();
	ASSERT_OK(pfmon_stop(mon));
	end_callers(threads);

	ASSERT_OK(pfmon_each_record(mon, take_sample, NULL));
	ASSERT_OK(pfmon_read(mon, counts, NR_EVENTS));
	EXPECT_EQ(0, (int)failures);
	EXPECT_LT(0, (int)overlaps);
	EXPECT_WITHIN(ROUNDS * PAGES, ROUNDS * PAGES + 10, counts[FAULTS].raw);
	EXPECT_EQ(counts[FAULTS].raw, (int)samples);
	EXPECT_EQ(core_source(), counts[INSTRUCTIONS].source);
	EXPECT_LE(ROUNDS * MILLION / 10, counts[INSTRUCTIONS].raw);
}

static void *stop_and_start(void *number)
{
	uint64_t last[NR_EVENTS] = {}, raw[NR_EVENTS];

	pin(0, (long)number % sysconf(_SC_NPROCESSORS_ONLN));
	while (!finished) {
		REQUIRE(!pfmon_stop(mon));
		REQUIRE(pfmon_read_raw(mon, raw) >= 0);
		REQUIRE(!pfmon_start(mon));
		for (int i = 0; i < NR_EVENTS; i++) {
			REQUIRE(last[i] <= raw[i]);
			last[i] = raw[i];
		}
		usleep(50);
	}
	return NULL;
}

TEST(starts_and_stops_that_cross_leave_it_started)
{
	uint64_t before[NR_EVENTS], after[NR_EVENTS];
	pthread_t threads[CALLERS];

	mon = pfmon_open("faults,instructions", NULL);
	ASSERT_OK(pfmon_start(mon));
	begin_callers(threads, stop_and_start);
	work_in_rounds();
	end_callers(threads);
	EXPECT_EQ(0, (int)failures);

	touch_pages(1);
	ASSERT_OK(pfmon_read_raw(mon, before));
	touch_pages(PAGES);
	known_loop(MILLION);
	ASSERT_OK(pfmon_read_raw(mon, after));
	EXPECT_WITHIN(PAGES, PAGES + 2, after[FAULTS] - before[FAULTS]);
	EXPECT_WITHIN(MILLION, (at_place("smp") ? 6 : 1.01) * MILLION,
		      after[INSTRUCTIONS] - before[INSTRUCTIONS]);
}

static pthread_barrier_t all_failed;

static void *fail_in_turn(void *number)
{
	size_t event = 100 + (long)number;
	char expected[32];

	snprintf(expected, sizeof(expected), "number %zu;", event);
	REQUIRE(!pfmon_event(mon, event));
	pthread_barrier_wait(&all_failed);
	REQUIRE(strstr(pfmon_error(), expected));
	return NULL;
}

TEST(each_thread_has_its_own_error)
{
	pthread_t threads[CALLERS];

	mon = pfmon_open("instructions", NULL);
	ASSERT_MONITOR(mon);
	pthread_barrier_init(&all_failed, NULL, CALLERS);
	begin_callers(threads, fail_in_turn);
	end_callers(threads);
	EXPECT_EQ(0, (int)failures);
}

TEST_HARNESS_MAIN
