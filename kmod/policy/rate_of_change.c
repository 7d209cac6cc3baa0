// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * After Lim et al.: run the set whose counts are furthest from growing along a
 * line, weighed by how long it has waited. Three points of a running total are
 * on a line if the two rates between them are equal.
 */
#include <perfmon_policy.h>

#define WHOLLY_BENT	256
/* The choice looks at every set, so with very many the slices must be longer. */
#define NS_PER_SET	1000

struct course {
	u64 rates[PFM_MAX_PMDS];
	u64 last_turn;
	u64 bend;
};

static void follow(struct course *course, const struct pfm_slice *slice)
{
	course->bend = 0;
	for (u32 i = 0; i < slice->nr_counts; i++) {
		u64 rate = pfm_rate(slice, i);
		u64 high = max_t(u64, rate, course->rates[i]);
		u64 change = high - min_t(u64, rate, course->rates[i]);

		course->bend = max_t(u64, course->bend, change * WHOLLY_BENT / (high | 1));
		course->rates[i] = rate;
	}
}

static struct pfm_turn rate_of_change_next(struct pfm_schedule *schedule,
					   const struct pfm_slice *ended)
{
	struct pfm_turn turn = {
		.set = ended->set,
		.length = max_t(u64, schedule->slice_ns, (u64)schedule->nr_sets * NS_PER_SET),
	};
	/* Even a straight course must be looked at: a bent one gets params[0] times its turns. */
	u64 least = max_t(u64, WHOLLY_BENT / schedule->params[0], 1);
	struct course *courses = schedule->set_states;
	u64 worst = 0;

	follow(&courses[ended->set], ended);
	courses[ended->set].last_turn = schedule->slices;
	if (schedule->slices < 2ULL * schedule->nr_sets) {
		turn.set = pfm_set_after(schedule, ended->set);
		return turn;
	}
	for (u32 set = 0; set < schedule->nr_sets; set++) {
		u64 waited = schedule->slices - courses[set].last_turn;
		u64 need = max_t(u64, courses[set].bend, least) * waited;

		if (need > worst) {
			worst = need;
			turn.set = set;
		}
	}
	return turn;
}

PFM_POLICY(rate_of_change,
	   .name = "rate-of-change",
	   .params = { { "most turns of one set to each of another", 4, WHOLLY_BENT } },
	   .set_state_size = sizeof(struct course),
	   .next = rate_of_change_next);
