// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The sets in order, for slices of one length. Evenly spaced slices follow phases
 * best, and sample a loop far more evenly than random ones, unless the loop keeps
 * step with the round. So each set's slices are compared with those of the rounds
 * before, and the length is kept only while that shows the program moving past
 * them. Otherwise another is drawn.
 */
#include <perfmon_policy.h>

#define LAGS		6	/* rounds that are looked back on */
#define MEMORY		8	/* rounds in a mean distance */
#define MOST_ROUNDS	256	/* at one length, for a loop that none of this shows */

struct offbeat {
	u64 length;
	u64 grown;		/* what that was drawn around */
	u32 left;		/* slices of this round */
	u32 rounds;		/* that have ended since the draw */
	u64 distances[LAGS];	/* of rates from those 1, 2... rounds before; up to MEMORY rounds' */
	u64 widest;		/* of their means, halved at each draw */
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
	if (!known)
		beat->widest = max_t(u64, beat->widest, beat->distances[0]);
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

/* Also true of a steady program, or one that is all noise. Any length suits those. */
static bool may_keep_step(struct offbeat *beat)
{
	u64 means[LAGS];
	u32 known = take_means(beat, means), closest = 0;

	for (u32 lag = 0; lag < known; lag++) {
		/* To repeat at every round is the worst, so that is given the widest berth. */
		if (means[lag] <= beat->widest / (lag ? 16 : 4))
			return true;
		if (lag < LAGS / 2 && means[lag] < means[closest])
			closest = lag;
	}
	/* Noise hides a likeness, but one that does not fade at twice the lag is a repeat. */
	return known == LAGS && means[2 * closest + 1] < means[closest] + means[closest] / 8;
}

static PFM_SELDOM void end_round(struct pfm_schedule *schedule, struct offbeat *beat)
{
	u64 grown = pfm_grown_slice(schedule), least = grown / 3 * 2;

	beat->left = schedule->nr_sets;
	if (!may_keep_step(beat) && ++beat->rounds < MOST_ROUNDS &&
	    beat->grown >= schedule->slice_ns && grown <= beat->grown + beat->grown / 4)
		return;
	beat->length = least + pfm_random(schedule, grown + grown / 2 - least);
	beat->grown = grown;
	beat->rounds = 0;
	beat->widest /= 2;
}

static struct pfm_turn offbeat_next(struct pfm_schedule *schedule, const struct pfm_slice *ended)
{
	struct offbeat *beat = schedule->state;
	struct recent *recents = schedule->set_states;

	compare(beat, &recents[ended->set], ended);
	if (!--beat->left)
		end_round(schedule, beat);
	return (struct pfm_turn){ pfm_set_after(schedule, ended->set), beat->length };
}

PFM_POLICY(offbeat,
	   .name = "offbeat",
	   .params = { PFM_PARAM_GROWTH, PFM_PARAM_LONGEST },
	   .state_size = sizeof(struct offbeat),
	   .set_state_size = sizeof(struct recent),
	   .first = offbeat_first,
	   .next = offbeat_next);
