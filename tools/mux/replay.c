// SPDX-License-Identifier: MIT
#include "replay.h"

#include <policy/sums.h>
#include <stdlib.h>
#include <string.h>

#include "util.h"

/* Where the replay has got to in one traced set of the thread. */
struct cursor {
	const struct curve *curve;	/* NULL if the thread never had that set */
	const double *knot;
};

struct player {
	const struct trace *trace;
	const struct replay_setup *setup;
	struct replay_outcome *outcome;
	uint32_t nr_sets;
	const struct traced_event **sources;	/* of each event */
	/* The rest is one thread's. */
	struct cursor *cursors;
	struct pfm_set_history *sets;
	struct pfm_event_history *events;
	void *policy_state;
};

static uint64_t total_at(struct player *player, size_t event, uint64_t time)
{
	const struct traced_event *source = player->sources[event];
	struct cursor *cursor = &player->cursors[source->set];

	if (!cursor->curve)
		return 0;
	return curve_total(cursor->curve, &cursor->knot, source->place, (double)time);
}

/* Counts @slice, in which the program ran from @from to @to of its own time. */
static void count_slice(struct player *player, struct pfm_slice *slice, uint64_t *counts,
			uint64_t from, uint64_t to)
{
	size_t first = (size_t)slice->set * player->setup->counters;
	struct pfm_gap gap = pfm_set_history_add(&player->sets[slice->set], slice->start,
						 slice->length);

	slice->nr_counts = min_t(size_t, player->setup->counters, player->setup->nr_events - first);
	for (uint32_t i = 0; i < slice->nr_counts; i++)
		counts[i] = total_at(player, first + i, from);
	for (uint32_t i = 0; i < slice->nr_counts; i++) {
		struct pfm_result *result = &player->outcome->results[first + i];

		counts[i] = max_t(u64, total_at(player, first + i, to), counts[i]) - counts[i];
		pfm_event_history_add(&player->events[first + i], &gap, counts[i]);
		result->count += counts[i];
		result->time_running += slice->length;
		result->runs++;
	}
}

static void begin_thread(struct player *player, const struct thread_timeline *line)
{
	memset(player->cursors, 0, player->trace->nr_sets * sizeof(*player->cursors));
	memset(player->sets, 0, player->nr_sets * sizeof(*player->sets));
	memset(player->events, 0, player->setup->nr_events * sizeof(*player->events));
	memset(player->policy_state, 0, pfm_plan_state_size(&player->setup->plan, player->nr_sets));
	for (size_t i = 0; i < line->nr_curves; i++)
		player->cursors[line->curves[i].set] =
			(struct cursor){ &line->curves[i], line->curves[i].knots };
}

static void play_thread(struct player *player, const struct thread_timeline *line, size_t ordinal)
{
	const struct replay_setup *setup = player->setup;
	uint64_t counts[PFM_MAX_PMDS], done = 0;
	struct pfm_slice slice = { .counts = counts };
	struct pfm_birth birth = {
		.ordinal = ordinal,
		.age = player->trace->threads[ordinal].born_ns,
		.siblings = ordinal,
	};
	struct pfm_schedule schedule;
	struct pfm_turn turn;

	begin_thread(player, line);
	turn = pfm_schedule_begin(&schedule, &setup->plan, player->nr_sets, &birth,
				  player->policy_state);
	for (;;) {
		/* The switch that ends a slice takes its time from that slice. */
		uint64_t run = turn.length - setup->switch_ns, left = line->length_ns - done;
		bool last = run >= left || player->nr_sets == 1;

		slice.set = turn.set;
		slice.length = last ? left : turn.length;
		count_slice(player, &slice, counts, done, done + (last ? left : run));
		if (last)
			break;
		turn = pfm_schedule_next(&schedule, &setup->plan, player->nr_sets, &slice);
		slice.start += slice.length;
		done += run;
		player->outcome->switches++;
	}

	player->outcome->enabled_ns += slice.start + slice.length;
	for (size_t i = 0; i < setup->nr_events; i++)
		pfm_sums_add_history(&player->outcome->results[i].sums,
				     &player->sets[i / setup->counters], &player->events[i],
				     slice.start + slice.length, !ordinal);
}

void replay(const struct timeline *timeline, const struct replay_setup *setup,
	    struct replay_outcome *outcome)
{
	const struct trace *trace = timeline->trace;
	uint32_t nr_sets = replay_nr_sets(setup);
	struct player player = {
		.trace = trace,
		.setup = setup,
		.outcome = outcome,
		.nr_sets = nr_sets,
		.sources = xcalloc(setup->nr_events, sizeof(const struct traced_event *)),
		.cursors = xcalloc(trace->nr_sets, sizeof(*player.cursors)),
		.sets = xcalloc(nr_sets, sizeof(*player.sets)),
		.events = xcalloc(setup->nr_events, sizeof(*player.events)),
		.policy_state = xcalloc(1, pfm_plan_state_size(&setup->plan, nr_sets) + 1),
	};

	memset(outcome->results, 0, setup->nr_events * sizeof(*outcome->results));
	outcome->enabled_ns = 0;
	outcome->switches = 0;
	for (size_t i = 0; i < setup->nr_events; i++)
		player.sources[i] = &trace->events[i % trace->nr_events];
	for (size_t i = 0; i < trace->nr_threads; i++)
		play_thread(&player, &timeline->threads[i], i);

	free(player.sources);
	free(player.cursors);
	free(player.sets);
	free(player.events);
	free(player.policy_state);
}
