// SPDX-License-Identifier: MIT
/*
 * Properties of the policies, the sums and the estimator, on seeded inputs.
 * Runs on: host
 */
#include <kselftest_harness.h>
#include <math.h>
#include <policy/schedule.h>
#include <policy/sums.h>

#include "../../lib/estimate.h"

/* One event in one thread. */
struct thread {
	struct pfm_set_history set;
	struct pfm_event_history event;
	uint64_t now;
	bool later;	/* than the first */
};

static void count_for(struct thread *thread, struct pfm_result *result, uint64_t length,
		      uint64_t count)
{
	struct pfm_gap gap = pfm_set_history_add(&thread->set, thread->now, length);

	pfm_event_history_add(&thread->event, &gap, count);
	thread->now += length;
	result->count += count;
	result->time_running += length;
	result->runs++;
}

static struct pfmon_count finish(struct thread *thread, struct pfm_result *result)
{
	struct pfmon_count count;

	pfm_sums_add_history(&result->sums, &thread->set, &thread->event, thread->now,
			     !thread->later);
	pfm_estimate(result, thread->now, &count);
	return count;
}

static uint64_t up_to(uint64_t most)
{
	return 1 + (uint64_t)(drand48() * most);
}

/* From microseconds to minutes, where the squares are far past 64 bits. */
TEST(a_steady_rate_is_recovered_at_any_scale)
{
	srand48(1);
	for (uint64_t scale = 1000; scale <= 100000000000; scale *= 10) {
		struct pfm_result result = {};
		struct thread thread = {};
		struct pfmon_count count;

		for (int i = 0; i < 500; i++) {
			uint64_t length = scale + up_to(scale);

			thread.now += i ? up_to(8 * scale) : 0;
			count_for(&thread, &result, length, 7 * length);
		}
		count = finish(&thread, &result);
		EXPECT_EQ(PFMON_COUNTED | PFMON_ESTIMATED | PFMON_HAS_INTERVAL, count.flags);
		EXPECT_LT(fabs(count.value / (7.0 * thread.now) - 1), 1e-6);
		EXPECT_LT(count.high - count.low, count.value / 100000 + 30);
	}
}

TEST(the_integer_sums_match_floating_point)
{
	srand48(2);
	for (uint64_t most = 1000; most <= 1000000000000; most *= 1000) {
		double filled = 0, steps = 0, echoes = 0, last_step = 0, last = 0;
		struct thread thread = { .later = true };
		struct pfm_result result = {};

		for (int i = 0; i < 1000; i++) {
			uint64_t gap = up_to(800000), count = up_to(most);
			double step = i ? (count - last) / 100000 * gap : 0;

			thread.now += gap;
			count_for(&thread, &result, 100000, count);
			filled += i ? (count + last) / 200000 * gap : 0;
			steps += step * step;
			echoes += step * last_step;
			last_step = step;
			last = count;
		}
		finish(&thread, &result);
		EXPECT_LT(fabs(result.sums.gap_count / filled - 1), 1e-6);
		EXPECT_LT(fabs(thread.event.steps / steps - 1), 1e-3);
		EXPECT_LT(fabs(pfm_wide_value(&result.sums.echoes) / echoes - 1), 1e-3);
	}
}

TEST(rare_events_keep_their_fractions)
{
	struct pfm_result result = {};
	struct thread thread = {};

	/* Half of each gap's fill is 0.75 of an event. */
	for (int i = 0; i < 1000; i++) {
		count_for(&thread, &result, 100000, i % 10 == 5);
		thread.now += 150000;
	}
	EXPECT_EQ(250, finish(&thread, &result).value);
}

TEST(an_event_never_seen_may_still_have_come)
{
	struct pfm_result result = {};
	struct thread thread = {};
	struct pfmon_count count;

	for (int i = 0; i < 100; i++) {
		count_for(&thread, &result, 100000, 0);
		thread.now += 400000;
	}
	count = finish(&thread, &result);
	EXPECT_EQ(0, count.value);
	EXPECT_EQ(0, count.low);
	EXPECT_EQ(12, count.high);
}

TEST(each_kind_of_result_has_its_flags)
{
	struct pfm_result result = {};
	struct thread thread = { .now = 400 };
	struct pfmon_count count;

	pfm_estimate(&result, 1000, &count);
	EXPECT_EQ(0, count.flags);

	count_for(&thread, &result, 100, 50);
	count = finish(&thread, &result);
	EXPECT_EQ(PFMON_COUNTED | PFMON_ESTIMATED, count.flags);
	EXPECT_EQ(250, count.value);

	pfm_estimate(&result, 100, &count);
	EXPECT_EQ(PFMON_COUNTED | PFMON_HAS_INTERVAL, count.flags);
	EXPECT_EQ(50, count.low);
	EXPECT_EQ(50, count.high);
}

TEST(pooled_results_equal_their_threads_added_up)
{
	struct pfm_result together = {}, pooled = {};

	srand48(3);
	for (int i = 0; i < 50; i++) {
		struct thread thread = { .later = i };
		struct pfm_result own = {};

		for (int slices = up_to(4) - 1; slices; slices--) {
			thread.now += up_to(1 << 20);
			count_for(&thread, &own, up_to(1 << 18), up_to(1ULL << 36));
		}
		pfm_sums_add_history(&together.sums, &thread.set, &thread.event, thread.now, !i);
		finish(&thread, &own);
		pfm_result_add(&pooled, &own);
	}
	EXPECT_NE(0, pooled.sums.steps.high);
	EXPECT_EQ(0, memcmp(&together.sums, &pooled.sums, sizeof(pooled.sums)));
}

/* Returns the fewest turns that any set had, and a hash of all the choices. */
static uint64_t drive(const struct pfm_policy *policy, struct pfm_policy_choice choice,
		      uint32_t nr_sets, uint64_t *hash)
{
	uint64_t *turns = calloc(nr_sets, sizeof(*turns)), fewest = UINT64_MAX, counts[4];
	struct pfm_slice slice = { .nr_counts = 4, .counts = counts };
	struct pfm_schedule schedule;
	struct pfm_plan plan;
	struct pfm_turn turn;
	void *state;

	if (!pfm_plan_init(&plan, policy, &choice))
		abort();
	state = calloc(1, pfm_plan_state_size(&plan, nr_sets) + 1);
	turn = pfm_schedule_begin(&schedule, &plan, nr_sets, 0, 0, 0, state);
	srand48(4);
	for (*hash = 0; schedule.slices < 20 * nr_sets; ) {
		if (turn.set >= nr_sets || turn.length < PFM_MIN_SLICE_NS ||
		    turn.length > PFM_MAX_SLICE_NS)
			abort();
		turns[turn.set]++;
		*hash = pfm_scramble(*hash + turn.set) + turn.length;
		slice.set = turn.set;
		slice.length = up_to(1000) > 100 ? turn.length : 1;
		/* Odd sets are wild, and even ones count nothing. */
		for (int i = 0; i < 4; i++)
			counts[i] = turn.set % 2 ? up_to(1ULL << up_to(40)) : 0;
		turn = pfm_schedule_next(&schedule, &plan, nr_sets, &slice);
	}
	for (uint32_t set = 0; set < nr_sets; set++)
		fewest = min_t(u64, fewest, turns[set]);
	free(turns);
	free(state);
	return fewest;
}

TEST(no_policy_starves_a_set)
{
	static const uint32_t sizes[] = { 1, 2, 5, 64, 1024 };
	uint64_t hash;

	for (const struct pfm_policy *const *policy = pfm_built_in_policies; *policy; policy++) {
		EXPECT_TRUE(pfm_policy_valid(*policy));
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
			EXPECT_GE(drive(*policy, (struct pfm_policy_choice){}, sizes[i], &hash), 5)
				TH_LOG("%s with %u sets", (*policy)->name, sizes[i]);
		}
	}
}

TEST(extreme_parameters_do_no_harm)
{
	uint64_t hash;

	for (const struct pfm_policy *const *policy = pfm_built_in_policies; *policy; policy++) {
		for (int ends = 0; ends < 2 << PFM_POLICY_PARAMS; ends++) {
			struct pfm_policy_choice choice = {
				.slice_ns = ends >> PFM_POLICY_PARAMS ? PFM_MAX_SLICE_NS : 1,
			};

			for (int i = 0; i < PFM_POLICY_PARAMS; i++)
				if ((*policy)->params[i].name)
					choice.params[i] = ends >> i & 1 ?
							   (*policy)->params[i].limit : 1;
			EXPECT_GE(drive(*policy, choice, 7, &hash), 1);
		}
	}
}

TEST(a_seed_repeats_the_choices)
{
	const struct pfm_policy *random[] = { &pfm_policy_shuffle, &pfm_policy_jitter };
	uint64_t first, again, other;

	for (size_t i = 0; i < ARRAY_SIZE(random); i++) {
		drive(random[i], (struct pfm_policy_choice){ .seed = 1 }, 5, &first);
		drive(random[i], (struct pfm_policy_choice){ .seed = 1 }, 5, &again);
		drive(random[i], (struct pfm_policy_choice){ .seed = 2 }, 5, &other);
		EXPECT_EQ(first, again);
		EXPECT_NE(first, other);
	}
}

/* Such as the stages of a pipeline that a script runs over and over. */
TEST(threads_that_take_turns_start_with_every_set)
{
	struct pfm_schedule schedule;
	struct pfm_plan plan;

	pfm_plan_init(&plan, &pfm_policy_round_robin, &(struct pfm_policy_choice){ .seed = 9 });
	for (int kinds = 1; kinds <= 10; kinds++) {
		int starts[5] = {};

		for (int i = 1; i <= 500; i++)
			starts[pfm_schedule_begin(&schedule, &plan, 5, 0, i * kinds, 0, NULL).set]++;
		for (int set = 0; set < 5; set++)
			EXPECT_LE(abs(starts[set] - 100), 8);
	}
}

TEST_HARNESS_MAIN
