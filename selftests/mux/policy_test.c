// SPDX-License-Identifier: MIT
/*
 * Policies in the module: choosing one, its slices and sums, and other modules'.
 * Runs on: exact x86_64:exact
 */
#include <kselftest_harness.h>
#include <policy/sums.h>
#include <pthread.h>
#include <sys/mman.h>

#include "context.h"

#define NR_SETS		4
#define SLICE_NS	100000

/* The sets' own timeouts never come. */
static int context(uint32_t flags, int nr_sets, const char *policy, struct pfm_policy_choice choice)
{
	return context_of(flags, nr_sets, 1, 1000000000, policy, choice);
}

static struct reading count_loop(int fd, int nr_sets, long length)
{
	if (ctx_load(fd, 0, PFM_LOAD_START))
		abort();
	known_loop(length);
	if (ctx_unload(fd))
		abort();
	return read_total(fd, nr_sets);
}

/* The debug kernel's ticks and calls take whole slices, in which the loop stands still. */
static double allowing(double error)
{
	return on_debug_kernel() ? 5 * error : error;
}

static uint64_t total_runs(const struct reading *reading)
{
	uint64_t runs = 0;

	for (int set = 0; set < NR_SETS; set++)
		runs += reading->sets[set].runs;
	return runs;
}

TEST(a_bad_choice_is_refused_and_changes_nothing)
{
	int fd = context(0, NR_SETS, "round-robin", (struct pfm_policy_choice){ .slice_ns = SLICE_NS });
	struct pfm_policy_choice endless = { .size = sizeof(endless) };
	struct reading reading;

	memset(endless.name, 'a', sizeof(endless.name));
	EXPECT_EQ(-EINVAL, call(fd, PFM_IOC_SET_POLICY, &endless));
	EXPECT_EQ(-ENOENT, choose(fd, "best", (struct pfm_policy_choice){}));
	EXPECT_EQ(-EINVAL, choose(fd, "jitter", (struct pfm_policy_choice){ .flags = 1 }));
	EXPECT_EQ(-EINVAL, choose(fd, "jitter", (struct pfm_policy_choice){ .params[2] = 101 }));
	EXPECT_EQ(-EINVAL, choose(fd, "jitter", (struct pfm_policy_choice){ .params[3] = 1 }));
	EXPECT_EQ(-EINVAL, choose(fd, "jitter", (struct pfm_policy_choice){ .slice_ns = -1 }));
	ASSERT_EQ(0, ctx_load(fd, 0, 0));
	EXPECT_EQ(-EBUSY, choose(fd, "jitter", (struct pfm_policy_choice){}));
	ASSERT_EQ(0, ctx_unload(fd));

	reading = count_loop(fd, NR_SETS, 40 * SLICE_NS);
	EXPECT_LE(labs((long)(reading.row.time_enabled / total_runs(&reading)) - SLICE_NS),
		  allowing(0.1) * SLICE_NS);
}

TEST(no_name_gives_the_timeouts_back)
{
	int fd = context(0, NR_SETS, "shuffle", (struct pfm_policy_choice){});
	struct reading reading;

	ASSERT_EQ(0, choose(fd, "", (struct pfm_policy_choice){}));
	reading = count_loop(fd, NR_SETS, 1000000);
	EXPECT_EQ(1, total_runs(&reading));
	EXPECT_FALSE(pfm_sums_exist(&reading.sets[0].sums));
}

TEST(every_policy_estimates_a_steady_loop)
{
	ASSERT_STREQ("offbeat shuffle jitter round-robin rate-of-change variance\n", policies());
	for_each_policy(name) {
		int fd = context(0, NR_SETS, name, (struct pfm_policy_choice){ .seed = 1 });
		struct reading reading = count_loop(fd, NR_SETS, 40000000);

		EXPECT_LT(worst_error(&reading), allowing(0.02)) TH_LOG("%s", name);
		close(fd);
	}
}

TEST(reading_takes_in_the_unfinished_slice_and_disturbs_nothing)
{
	int fd = context(0, NR_SETS, "round-robin", (struct pfm_policy_choice){ .slice_ns = SLICE_NS });
	struct reading reading;

	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	/* So many rounds that no tick, and no read, takes much of one set's time. */
	for (int i = 0; i < 80; i++) {
		known_loop(4 * SLICE_NS + SLICE_NS / 8);
		reading = read_total(fd, NR_SETS);
		for (int set = 0; set < NR_SETS; set++)
			EXPECT_EQ(reading.row.time_enabled,
				  reading.sets[set].time_running + reading.sets[set].sums.gap_time);
	}
	EXPECT_LE(total_runs(&reading), reading.row.time_enabled / SLICE_NS + 1);
	EXPECT_LT(worst_error(&reading), allowing(0.04));
}

TEST(loads_shorter_than_a_slice_see_every_set_between_them)
{
	int fd = context(0, NR_SETS, "round-robin", (struct pfm_policy_choice){ .seed = 1 });
	struct reading reading;

	for (int i = 0; i < 60; i++)
		reading = count_loop(fd, NR_SETS, 50000);
	EXPECT_LT(worst_error(&reading), allowing(0.05));
}

TEST(sums_that_would_miss_earlier_counts_are_withheld)
{
	int fd = context(0, NR_SETS, "shuffle", (struct pfm_policy_choice){});

	EXPECT_NE(0, count_loop(fd, NR_SETS, 1000000).sets[0].sums.gap_time);
	ASSERT_EQ(0, ctx_create_set(fd, 5, PFM_SETFL_TIME_SWITCH, SLICE_NS));
	EXPECT_EQ(0, read_total(fd, NR_SETS).sets[0].sums.gap_time);
	EXPECT_EQ(0, count_loop(fd, NR_SETS, 1000000).sets[0].sums.gap_time);
}

static void *short_thread(void *unused)
{
	known_loop(60000);
	return NULL;
}

TEST(threads_shorter_than_a_slice_see_every_set_between_them)
{
	for (uint32_t keep = 0; keep <= PFM_FL_PER_THREAD; keep += PFM_FL_PER_THREAD) {
		int fd = context(PFM_FL_INHERIT | keep, NR_SETS, "round-robin",
				 (struct pfm_policy_choice){ .seed = 1 });
		struct reading reading;
		pthread_t thread;

		ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
		for (int i = 0; i < 100; i++) {
			ASSERT_EQ(0, pthread_create(&thread, NULL, short_thread, NULL));
			pthread_join(thread, NULL);
		}
		ASSERT_EQ(0, ctx_unload(fd));
		reading = read_total(fd, NR_SETS);
		EXPECT_GE(reading.sets[NR_SETS - 1].sums.edge_threads, 20);
		EXPECT_LT(worst_error(&reading), allowing(0.08));
		close(fd);
	}
}

/* These count a loop somewhere, and return the thread. */
static pid_t count_own_loop(int fd)
{
	count_loop(fd, 1, 4000000);
	return gettid();
}

/* Its slices are cut from outside: by a start that names a set, and by the unload. */
static pid_t count_sleeping_child(int fd)
{
	pid_t child = fork();

	while (!child) {
		raise(SIGSTOP);
		known_loop(1000000);
	}
	waitpid(child, NULL, WUNTRACED);
	ctx_load(fd, child, 0);
	for (int set = NR_SETS; set--; ) {
		ctx_start_set(fd, SET_ID(set));
		kill(child, SIGCONT);
		waitpid(child, NULL, WUNTRACED);
	}
	ctx_unload(fd);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return child;
}

/* Checks the records of @count against its results, and returns the order of their sets. */
static uint64_t check_trace(struct __test_metadata *_metadata, int fd, int nr_sets,
			    pid_t (*count)(int fd))
{
	size_t page = getpagesize();
	struct perf_event_mmap_page *control = mmap(NULL, (1 + RING_PAGES) * page,
						    PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct pfm_event_history events[NR_SETS] = {};
	struct pfm_set_history sets[NR_SETS] = {};
	uint64_t counts[NR_SETS] = {}, now = 0, order = 0, nr = 0;
	const struct pfm_slice_record *record;
	struct reading reading;
	pid_t thread;

	ASSERT_NE(MAP_FAILED, control);
	thread = count(fd);
	reading = read_total(fd, nr_sets);
	for (size_t at = 0; at < control->data_head; at += record->size, nr++) {
		struct pfm_gap gap;
		int set;

		record = (void *)control + page + at;
		set = record->set / SET_ID(1);
		ASSERT_EQ(PFM_RECORD_SLICE, record->type);
		ASSERT_EQ(1, record->nr_deltas);
		ASSERT_EQ(now, record->start);
		ASSERT_EQ(thread, record->tid);
		gap = pfm_set_history_add(&sets[set], now, record->length);
		pfm_event_history_add(&events[set], &gap, record->deltas[0]);
		counts[set] += record->deltas[0];
		now += record->length;
		order = nr < 24 ? 4 * order + set : order;
	}
	EXPECT_GE(nr, 24);
	EXPECT_EQ(reading.row.time_enabled, now);
	for (int set = 0; set < nr_sets; set++) {
		struct pfm_sums sums = {};

		pfm_sums_add_history(&sums, &sets[set], &events[set], now, true);
		EXPECT_EQ(reading.sets[set].count, counts[set]);
		if (pfm_sums_exist(&reading.sets[set].sums))
			EXPECT_EQ(0, memcmp(&sums, &reading.sets[set].sums, sizeof(sums)));
	}
	munmap(control, (1 + RING_PAGES) * page);
	close(fd);
	return order;
}

static uint64_t traced_order(struct __test_metadata *_metadata, int nr_sets, uint64_t seed)
{
	return check_trace(_metadata, context(PFM_FL_TRACE_SLICES, nr_sets, "shuffle",
					      (struct pfm_policy_choice){ .seed = seed }),
			   nr_sets, count_own_loop);
}

TEST(slice_records_add_up_to_the_results_and_a_seed_repeats_them)
{
	uint64_t first = traced_order(_metadata, NR_SETS, 1);
	uint64_t unseeded = traced_order(_metadata, NR_SETS, 0);

	EXPECT_EQ(first, traced_order(_metadata, NR_SETS, 1));
	EXPECT_NE(first, traced_order(_metadata, NR_SETS, 2));
	/* Two draws give the same five rounds once in 1,024 times. */
	for (int tries = 0; tries < 4; tries++)
		if (traced_order(_metadata, NR_SETS, 0) != unseeded)
			return;
	ASSERT_TRUE(false) TH_LOG("seed 0 is not drawn at random");
}

TEST(one_set_has_slices_only_if_they_are_traced)
{
	struct reading reading = count_loop(context(0, 1, "shuffle", (struct pfm_policy_choice){}),
					    1, 1000000);

	EXPECT_EQ(1, reading.sets[0].runs);
	traced_order(_metadata, 1, 1);
}

TEST(sets_that_rotate_by_their_timeouts_are_traced_too)
{
	int fd = context(PFM_FL_TRACE_SLICES, NR_SETS, "", (struct pfm_policy_choice){});

	for (int set = 0; set < NR_SETS; set++)
		ASSERT_EQ(0, ctx_create_set(fd, SET_ID(set), PFM_SETFL_TIME_SWITCH, SLICE_NS));
	EXPECT_EQ(0x1b1b1b1b1b1b, check_trace(_metadata, fd, NR_SETS, count_own_loop));
}

TEST(the_slices_of_a_sleeping_thread_are_traced_to_their_end)
{
	check_trace(_metadata, context(PFM_FL_TRACE_SLICES, NR_SETS, "shuffle",
				       (struct pfm_policy_choice){}),
		    NR_SETS, count_sleeping_child);
}

TEST(another_module_adds_a_policy_and_stays_while_it_is_used)
{
	struct reading reading;
	int fd;

	ASSERT_EQ(0, system("modprobe favour"));
	EXPECT_NE(NULL, strstr(policies(), " favour\n"));
	fd = context(0, NR_SETS, "favour", (struct pfm_policy_choice){ .params[0] = 5 });
	EXPECT_NE(0, system("rmmod favour 2>/dev/null"));
	/* Wherever in a round the loop ends, that moves the ratio by less than 0.3. */
	reading = count_loop(fd, NR_SETS, 24000000);
	EXPECT_LT(fabs((double)reading.sets[0].time_running / reading.sets[1].time_running - 5),
		  allowing(0.5));

	ASSERT_EQ(0, choose(fd, "shuffle", (struct pfm_policy_choice){}));
	close(context(0, NR_SETS, "favour", (struct pfm_policy_choice){}));
	EXPECT_EQ(0, system("rmmod favour"));
	EXPECT_EQ(-ENOENT, choose(fd, "favour", (struct pfm_policy_choice){}));
}

TEST(absurd_answers_leave_the_machine_running)
{
	struct reading reading;
	int fd;

	ASSERT_EQ(0, system("modprobe absurd"));
	fd = context(0, NR_SETS, "absurd", (struct pfm_policy_choice){});
	reading = count_loop(fd, NR_SETS, 20000000);
	EXPECT_LE(total_runs(&reading), reading.row.time_enabled / PFM_MIN_SLICE_NS * 11 / 10);
	EXPECT_LT(worst_error(&reading), allowing(0.05));
	close(fd);

	fd = context(0, NR_SETS, "absurd", (struct pfm_policy_choice){ .params[0] = -1 });
	reading = count_loop(fd, NR_SETS, 2000000);
	EXPECT_EQ(2, total_runs(&reading));
	close(fd);
	EXPECT_EQ(0, system("rmmod absurd"));
}

TEST_HARNESS_MAIN
