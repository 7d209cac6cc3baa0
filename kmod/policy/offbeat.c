// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The sets in order, for slices of one length. Evenly spaced slices follow phases
 * best, and sample a loop far more evenly than random ones, unless the loop keeps
 * step with the round. So each set's slices are compared with those of the rounds
 * before, and the length is kept only while that shows the program moving past
 * them. Otherwise another is drawn. Rounds that kept step stay in the estimate,
 * and so does a little of each change of length: both are kept few.
 */
#include <perfmon_policy.h>

#define LAGS		6	/* rounds that are looked back on */
#define MEMORY		8	/* rounds in a mean distance */
#define MOST_ROUNDS	256	/* at one length, for a loop that none of this shows */
#define EARLY_ROUNDS	4	/* after a draw, while what the draw showed still holds */
#define PLACES		65536	/* from the shortest length that is drawn to the longest */

enum verdict {
	KEEP,
	NUDGE,	/* a repeat after several rounds, which a small change ends */
	LEAP,	/* a repeat at every round, or nothing to go by */
};

struct offbeat {
	u64 length;
	u64 grown;		/* what that was drawn around */
	u32 place;		/* of the draw, among PLACES */
	u32 left;		/* slices until the next verdict */
	u32 rest;		/* of the round after those, if that verdict is a glance */
	u32 rounds;		/* that have ended since the draw */
	u64 distances[LAGS];	/* of rates from those 1, 2... rounds before; up to MEMORY rounds' */
	u64 widest;		/* of their means, halved at each draw */
	u64 rates;		/* of this round, added up */
	bool uneven;		/* the round that followed the draw was unlike the one before */
};

/* A set's latest slices, the newest first: all of its events in 65,536 ns. */
struct recent {
	u32 rates[LAGS];
};

/*
 * A new thread costs as much as a few switches, and draws a set as they do. So
 * the more threads there have been, the longer its first round: up to four times.
 */
static u64 offbeat_first(struct pfm_schedule *schedule)
{
	u64 eighths = schedule->siblings ? 8 + min_t(u64, schedule->siblings, 24) : 0;
	struct offbeat *beat = schedule->state;

	beat->left = schedule->nr_sets;
	beat->length = max_t(u64, pfm_grown_slice(schedule), schedule->slice_ns / 8 * eighths);
	return beat->length;
}

static void compare(struct offbeat *beat, struct recent *recent, const struct pfm_slice *ended)
{
	u64 events = 0;
	u32 rate;

	for (u32 i = 0; i < ended->nr_counts; i++)
		events += ended->counts[i];
	rate = (events << 16) / ended->length;
	beat->rates += rate;
#pragma GCC unroll 6
	for (int lag = LAGS - 1; lag >= 0; lag--) {
		s64 change = (s64)rate - recent->rates[lag];

		beat->distances[lag] += change < 0 ? -change : change;
		recent->rates[lag] = lag ? recent->rates[lag - 1] : rate;
	}
}

/* Fills in a round's mean distance at each lag that lies since the draw, and counts those. */
static u32 take_means(struct offbeat *beat, u64 means[LAGS])
{
	u32 known = min_t(u32, beat->rounds, LAGS), lag;

	/* The draw moved each set to another part of any loop, and shows how unlike those are. */
	if (!known) {
		beat->widest = max_t(u64, beat->widest, beat->distances[0]);
		beat->uneven = beat->distances[0] > beat->rates / 24;
	}
	beat->rates = 0;
	for (lag = 0; lag < known; lag++) {
		means[lag] = beat->distances[lag] / min_t(u32, beat->rounds - lag, MEMORY);
		beat->widest = max_t(u64, beat->widest, means[lag]);
		if (beat->rounds - lag >= MEMORY)
			beat->distances[lag] -= means[lag];
	}
	for (; lag < LAGS; lag++)
		beat->distances[lag] = 0;
	return known;
}

/* A steady program, or one that is all noise, seems to keep step too. Any length suits those. */
static enum verdict judge_round(struct offbeat *beat)
{
	u64 means[LAGS];
	u32 known = take_means(beat, means), closest = 0;

	for (u32 lag = 0; lag < known; lag++) {
		/* The sooner a repeat comes, the more harm it does, and the wider its berth. */
		if (4 * (lag + 1) * means[lag] <= beat->widest)
			return lag ? NUDGE : LEAP;
		if (lag < LAGS / 2 && means[lag] < means[closest])
			closest = lag;
	}
	/* Noise hides a likeness, but one that does not fade at twice the lag is a repeat. */
	if (known == LAGS && means[2 * closest + 1] < means[closest] + means[closest] / 8)
		return LEAP;
	return KEEP;
}

/* Half of the first round that can repeat another is enough to tell that it does. */
static enum verdict glance(const struct pfm_schedule *schedule, struct offbeat *beat)
{
	beat->left = beat->rest;
	beat->rest = 0;
	return 3 * beat->distances[0] * schedule->nr_sets <=
	       beat->widest * (schedule->nr_sets - beat->left) ? LEAP : KEEP;
}

/*
 * From 4/5 to 4/3 of the growing slice. The lengths beside one that kept step
 * nearly do so too, and a leap goes about half of the way round the range.
 */
static void draw(struct pfm_schedule *schedule, struct offbeat *beat, enum verdict verdict, u64 grown)
{
	u64 least = grown / 5 * 4;

	if (beat->grown < schedule->slice_ns)
		beat->place = pfm_random(schedule, PLACES);
	else if (verdict == LEAP)
		beat->place += PLACES * 7 / 16 + pfm_random(schedule, PLACES * 3 / 16);
	else
		beat->place += PLACES / 16 + pfm_random(schedule, PLACES / 8);
	beat->place %= PLACES;
	beat->length = least + (grown + grown / 3 - least) * beat->place / PLACES;
	beat->grown = grown;
	beat->left = schedule->nr_sets;
	beat->rest = 0;
	beat->rounds = 0;
	beat->rates = 0;
	beat->widest /= 2;
	for (u32 lag = 0; lag < LAGS; lag++)
		beat->distances[lag] = 0;
}

static enum verdict end_round(const struct pfm_schedule *schedule, struct offbeat *beat, u64 grown)
{
	enum verdict verdict = judge_round(beat);

	beat->rest = beat->rounds++ ? 0 : schedule->nr_sets / 2;
	beat->left = schedule->nr_sets - beat->rest;
	if (beat->rounds >= MOST_ROUNDS || beat->grown < schedule->slice_ns ||
	    grown > beat->grown + beat->grown / 4)
		return LEAP;
	return verdict;
}

/* Two short rounds and no more, or a run of a few milliseconds would cost too much. */
static u64 hastened_slice(const struct pfm_schedule *schedule)
{
	u64 grown = pfm_grown_slice(schedule);

	return max_t(u64, grown, min_t(u64, grown * 5 / 2, schedule->slice_ns));
}

/* Returns the set that is next, of which @set is the one in order. */
static PFM_SELDOM u32 review(struct pfm_schedule *schedule, struct offbeat *beat, u32 set)
{
	u64 grown = hastened_slice(schedule);
	enum verdict verdict = beat->rest ? glance(schedule, beat) : end_round(schedule, beat, grown);

	if (verdict == KEEP)
		return set;
	/*
	 * A new length moves a round's first sets hardly at all, and they would see
	 * the same part of a loop once more. Beginning elsewhere moves them all.
	 */
	if (verdict == LEAP && beat->uneven && beat->rounds <= EARLY_ROUNDS &&
	    grown >= schedule->slice_ns)
		set = (set + schedule->nr_sets * 2 / 3) % schedule->nr_sets;
	draw(schedule, beat, verdict, grown);
	return set;
}

static struct pfm_turn offbeat_next(struct pfm_schedule *schedule, const struct pfm_slice *ended)
{
	struct offbeat *beat = schedule->state;
	struct recent *recents = schedule->set_states;
	u32 set = pfm_set_after(schedule, ended->set);

	compare(beat, &recents[ended->set], ended);
	if (!--beat->left)
		set = review(schedule, beat, set);
	return (struct pfm_turn){ set, beat->length };
}

PFM_POLICY(offbeat,
	   .name = "offbeat",
	   .params = { PFM_PARAM_GROWTH, PFM_PARAM_LONGEST },
	   .state_size = sizeof(struct offbeat),
	   .set_state_size = sizeof(struct recent),
	   .first = offbeat_first,
	   .next = offbeat_next);
