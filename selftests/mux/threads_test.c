// SPDX-License-Identifier: MIT
/*
 * Policies in threads that move between CPUs, and threads with many sets.
 * Runs on: exact smp
 */
#include <kselftest_harness.h>
#include <policy/sums.h>
#include <pthread.h>

#include "context.h"

#define NR_SETS		4
#define NR_THREADS	3
#define NR_HOPS		8
#define HOP		1500000		/* instructions */
#define TRUTH		(NR_THREADS * NR_HOPS * HOP)

static void *hop(void *first_cpu)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);

	for (long i = 0; i < NR_HOPS; i++) {
		if (pin(0, ((long)first_cpu + i) % cpus))
			abort();
		known_loop(HOP);
	}
	return NULL;
}

static pthread_t start_hopping(long first_cpu)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, hop, (void *)first_cpu))
		abort();
	return thread;
}

static int monitor(int nr_sets, const char *policy, uint64_t slice_ns)
{
	int fd = context_of(PFM_FL_INHERIT, nr_sets, 2, 1000000000, policy,
			    (struct pfm_policy_choice){ .seed = 1, .slice_ns = slice_ns });

	if (ctx_load(fd, 0, PFM_LOAD_START))
		abort();
	return fd;
}

static struct reading count_one_by_one(int nr_sets, const char *policy, uint64_t slice_ns)
{
	int fd = monitor(nr_sets, policy, slice_ns);
	struct reading reading;

	for (long i = 0; i < NR_THREADS; i++)
		pthread_join(start_hopping(i), NULL);
	ctx_unload(fd);
	reading = read_total(fd, nr_sets);
	close(fd);
	return reading;
}

/* Each moment belongs to one set, and to no more than a gap of each other set. */
static void expect_times_add_up(struct __test_metadata *_metadata, const struct reading *reading)
{
	uint64_t counted = reading->row.time_enabled - reading->row.time_uncounted, running = 0;

	for (const struct pfm_result *set = reading->sets; set < reading->sets + reading->nr_sets; set++) {
		running += set->time_running;
		EXPECT_LE(set->time_running + set->sums.gap_time, counted);
	}
	EXPECT_EQ(counted, running);
}

TEST(every_policy_follows_a_thread_from_cpu_to_cpu)
{
	for_each_policy(name) {
		struct reading reading = count_one_by_one(NR_SETS, name, 0);

		expect_times_add_up(_metadata, &reading);
		EXPECT_GE(total_count(&reading), TRUTH) TH_LOG("%s", name);
		EXPECT_LT(worst_error(&reading), on_debug_kernel() ? 0.4 : 0.1) TH_LOG("%s", name);
	}
}

/* A guest's CPUs share one clock, so a busy sibling spoils rates. Counts and times must hold. */
TEST(every_policy_runs_on_all_cpus_at_once_while_it_is_read)
{
	for_each_policy(name) {
		int fd = monitor(NR_SETS, name, 50000);
		pthread_t threads[NR_THREADS];
		struct reading reading;
		uint64_t before = 0;

		for (long i = 0; i < NR_THREADS; i++)
			threads[i] = start_hopping(i);
		for (int i = 0; i < NR_THREADS; usleep(500)) {
			i += !pthread_tryjoin_np(threads[i], NULL);
			reading = read_total(fd, NR_SETS);
			expect_times_add_up(_metadata, &reading);
			EXPECT_GE(total_count(&reading), before) TH_LOG("%s", name);
			before = total_count(&reading);
		}
		EXPECT_GE(before, TRUTH) TH_LOG("%s", name);
		for (int set = 0; set < NR_SETS; set++)
			EXPECT_EQ(NR_THREADS, reading.sets[set].sums.edge_threads) TH_LOG("%s", name);
		close(fd);
	}
}

/* The module shares work between neighbouring columns of a set, and between rows. */
TEST(a_result_is_the_same_in_a_table_of_any_shape)
{
	enum { WIDTH = 3, COLUMNS = NR_SETS * WIDTH, ROWS = NR_THREADS + 2 };
	int fd = context_of(PFM_FL_INHERIT | PFM_FL_PER_THREAD, NR_SETS, WIDTH, 1, "jitter",
			    (struct pfm_policy_choice){ .seed = 1, .slice_ns = 30000 });
	struct pfm_result table[ROWS][COLUMNS], alone;
	struct pfm_reg_id regs[COLUMNS];
	struct pfm_row rows[ROWS];

	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	for (long i = 0; i < NR_THREADS; i++)
		pthread_join(start_hopping(i), NULL);
	known_loop(HOP);
	ASSERT_EQ(0, ctx_stop(fd));
	for (int i = 0; i < COLUMNS; i++)
		regs[i] = (struct pfm_reg_id){ i % WIDTH, SET_ID(i / WIDTH) };

	for (uint32_t room = 1; room <= ROWS; room++) {
		ASSERT_EQ(ROWS, read_table(fd, regs, COLUMNS, room, rows, *table));
		for (int i = 0; i < COLUMNS; i++) {
			read_table(fd, &regs[i], 1, 1, rows, &alone);
			EXPECT_EQ(0, memcmp(&alone, &table[0][i], sizeof(alone)));
		}
	}
	for (int i = 0; i < COLUMNS; i++) {
		struct pfm_result sum = {};

		for (int row = 1; row < ROWS; row++) {
			sum.count += table[row][i].count;
			sum.time_running += table[row][i].time_running;
			sum.runs += table[row][i].runs;
			pfm_sums_add(&sum.sums, &table[row][i].sums);
		}
		EXPECT_EQ(NR_THREADS, sum.sums.edge_threads);
		EXPECT_EQ(0, memcmp(&sum, &table[0][i], sizeof(sum)));
	}
	close(fd);
}

/* Their state for so many does not fit in one block of memory. */
TEST(threads_keep_a_hundred_sets_apart)
{
	struct reading reading = count_one_by_one(MOST_SETS, "round-robin", 40000);

	expect_times_add_up(_metadata, &reading);
	EXPECT_GE(total_count(&reading), TRUTH);
	for (int set = 0; set < MOST_SETS; set++) {
		EXPECT_EQ(NR_THREADS, reading.sets[set].sums.edge_threads);
		/* The debug kernel's interrupts are so slow that such slices are lengthened. */
		EXPECT_GE(reading.sets[set].runs, (on_debug_kernel() ? 1 : 2) * NR_THREADS);
		EXPECT_LT(reading.sets[set].count, total_count(&reading) / 20);
	}
}

TEST_HARNESS_MAIN
