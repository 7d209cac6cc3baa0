// SPDX-License-Identifier: MIT
/*
 * Properties of the policies, the sums and the estimator, on seeded inputs.
 * Runs on: host power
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
		EXPECT_LT(fabs(pfm_wide_value(&thread.event.steps) / steps - 1), 1e-3);
		EXPECT_LT(fabs(pfm_wide_value(&result.sums.echoes) / echoes - 1), 1e-3);
	}
}

/* An event that comes in three slices of seven, and a lasting change that no batch cancels. */
static struct pfmon_count count_a_loop(int slices, uint64_t change)
{
	struct pfm_result result = {};
	struct thread thread = {};

	for (int i = 0; i < slices; i++) {
		thread.now += i ? 400000 : 0;
		count_for(&thread, &result, 100000,
			  (3 * i % 7 < 3 ? 10000 : 0) + (i >= slices - 5 ? change : 0));
	}
	return finish(&thread, &result);
}

static double half_width(struct pfmon_count count)
{
	return (count.high - count.low) / 2.0;
}

TEST(errors_that_cancel_within_a_batch_narrow_the_interval)
{
	double few = half_width(count_a_loop(63, 0)), many = half_width(count_a_loop(16 * 63, 0));

	/* From the steps alone, it would be four times as wide. */
	EXPECT_LT(many, few);
	EXPECT_GT(many, few / 4);
	EXPECT_GT(half_width(count_a_loop(16 * 63, 1000000)), 4 * many);
}

TEST(the_batches_steps_match_floating_point)
{
	double squares = 0, counts[11] = {}, times[11] = {}, last = 0;
	struct thread thread = { .later = true };
	struct pfm_result result = {};

	srand48(5);
	for (int gap = -1; gap < 10 * PFM_BATCH_GAPS + 7; gap++) {
		uint64_t time = up_to(800000), count = up_to(1000000);

		thread.now += time;
		count_for(&thread, &result, 100000, count);
		if (gap >= 0) {
			counts[gap / PFM_BATCH_GAPS] += (count + last) / 200000 * time;
			times[gap / PFM_BATCH_GAPS] += time;
		}
		last = count;
	}
	for (int i = 1; i < 11; i++)
		squares += pow((counts[i] / times[i] - counts[i - 1] / times[i - 1]) *
			       2 / (1 / times[i] + 1 / times[i - 1]), 2);
	finish(&thread, &result);
	EXPECT_LT(fabs(pfm_wide_value(&result.sums.batch_steps) / squares - 1), 1e-3);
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
		pfm_sums_add(&pooled.sums, &own.sums);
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
	turn = pfm_schedule_begin(&schedule, &plan, nr_sets, &(struct pfm_birth){}, state);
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
	const struct pfm_policy *random[] = {
		&pfm_policy_offbeat, &pfm_policy_shuffle, &pfm_policy_jitter,
	};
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

		for (int i = 1; i <= 500; i++) {
			struct pfm_birth birth = { .ordinal = i * kinds };

			starts[pfm_schedule_begin(&schedule, &plan, 5, &birth, NULL).set]++;
		}
		for (int set = 0; set < 5; set++)
			EXPECT_LE(abs(starts[set] - 100), 8);
	}
}

/* The events by @time of a loop that has one a nanosecond for a third of its @period. */
static uint64_t loop_total(uint64_t time, uint64_t period)
{
	return time / period * (period / 3) + min_t(u64, time % period, period / 3);
}

/* The worst of six sets' relative errors in 120 ms. Another event adds up to @noise a nanosecond. */
static double loop_error(const struct pfm_policy *policy, uint64_t seed, uint64_t period, double noise)
{
	uint64_t counts[2], state[64] = {};
	struct pfm_slice slice = { .nr_counts = 2, .counts = counts };
	struct pfm_result results[6] = {};
	struct thread threads[6] = {};
	struct pfm_schedule schedule;
	struct pfm_plan plan;
	struct pfm_turn turn;
	double worst = 0;

	pfm_plan_init(&plan, policy, &(struct pfm_policy_choice){ .seed = seed });
	turn = pfm_schedule_begin(&schedule, &plan, 6, &(struct pfm_birth){}, state);
	for (; slice.start < 120000000; slice.start += slice.length) {
		slice.set = turn.set;
		slice.length = turn.length;
		counts[0] = loop_total(slice.start + slice.length, period) - loop_total(slice.start, period);
		counts[1] = noise * up_to(slice.length);
		threads[slice.set].now = slice.start;
		count_for(&threads[slice.set], &results[slice.set], slice.length, counts[0]);
		turn = pfm_schedule_next(&schedule, &plan, 6, &slice);
	}
	for (int set = 0; set < 6; set++) {
		threads[set].now = slice.start;
		worst = fmax(worst, fabs((double)finish(&threads[set], &results[set]).value /
					 loop_total(slice.start, period) - 1));
	}
	return worst;
}

struct loop_errors {
	double mean, worst;
};

/* Over a thousand periods, from a quarter of a round to four rounds. */
static struct loop_errors sweep_loops(const struct pfm_policy *policy, double noise)
{
	struct loop_errors errors = {};

	srand48(6);
	for (int i = 0; i < 1000; i++) {
		double error = loop_error(policy, 1 + i, 6 * PFM_DEFAULT_SLICE_NS * exp2(i / 250.0 - 2),
					  noise);

		errors.mean += error / 1000;
		errors.worst = fmax(errors.worst, error);
	}
	return errors;
}

TEST(offbeat_samples_loops_of_any_period_more_evenly_than_chance)
{
	struct loop_errors random = sweep_loops(&pfm_policy_shuffle, 0);
	struct loop_errors offbeat = sweep_loops(&pfm_policy_offbeat, 0);

	EXPECT_LT(offbeat.mean, random.mean / 3);
	EXPECT_LT(offbeat.worst, random.worst);
	EXPECT_GT(sweep_loops(&pfm_policy_round_robin, 0).worst, 1);
}

/* Each round that keeps step with such a loop adds about a point to the error. */
TEST(offbeat_soon_leaves_a_loop_at_or_near_a_multiple_of_its_round)
{
	static const double rounds[] = { 1.0 / 3, 0.5, 1, 2, 3 };

	for (size_t i = 0; i < ARRAY_SIZE(rounds); i++) {
		for (int percent = 96; percent <= 104; percent += 4) {
			uint64_t period = 6 * PFM_DEFAULT_SLICE_NS * rounds[i] * percent / 100;
			double mean = 0;

			for (int seed = 1; seed <= 300; seed++)
				mean += loop_error(&pfm_policy_offbeat, seed, period, 0) / 300;
			EXPECT_LT(mean, 0.033)
				TH_LOG("%.4f at %d%% of %.2f rounds", mean, percent, rounds[i]);
		}
	}
}

TEST(offbeat_keeps_off_a_loop_that_another_event_hides)
{
	for (double noise = 0.3; noise < 100; noise *= 3) {
		struct loop_errors random = sweep_loops(&pfm_policy_shuffle, noise);
		struct loop_errors offbeat = sweep_loops(&pfm_policy_offbeat, noise);

		EXPECT_LT(offbeat.mean, 1.1 * random.mean) TH_LOG("noise %g", noise);
		EXPECT_LT(offbeat.worst, 1) TH_LOG("noise %g", noise);
	}
}

static uint64_t first_length(uint64_t siblings, uint64_t age)
{
	struct pfm_birth birth = { .ordinal = 1, .age = age, .siblings = siblings };
	struct pfm_schedule schedule;
	uint64_t state[64] = {};
	struct pfm_plan plan;

	pfm_plan_init(&plan, &pfm_policy_offbeat, &(struct pfm_policy_choice){ .slice_ns = 80000 });
	return pfm_schedule_begin(&schedule, &plan, 4, &birth, state).length;
}

TEST(the_more_threads_there_have_been_the_longer_their_first_slices)
{
	EXPECT_EQ(20000, first_length(0, 0));
	EXPECT_EQ(160000, first_length(8, 1000000));
	EXPECT_EQ(320000, first_length(1000, 1000000));
	EXPECT_EQ(2000000, first_length(1000, 10000000000));
}

TEST_HARNESS_MAIN
