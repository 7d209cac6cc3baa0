// SPDX-License-Identifier: GPL-2.0
/*
 * A read runs these loops for each event of each thread. So each kind of target has
 * its own, made from inline functions with constant arguments.
 */
#include "tally.h"

#define for_each_group(group, tally) \
	for (group = (tally)->groups; group < (tally)->end; group++)

/* All but the set's own time and runs. */
static __always_inline void add_counter(struct pfm_result *result,
					const struct pfm_counter *counter,
					const struct pfm_set_state *state)
{
	u64 missed = counter->missed;

	result->count += counter->count;
	if (likely(!missed))
		return;
	result->time_running -= min(missed, state->active);
	result->time_missed += missed;
}

static __always_inline void add_overflows(struct pfm_result *result,
					  const struct pfm_counter *counter)
{
	result->sampled += counter->sampled;
	result->lost += counter->lost;
	result->throttled += counter->throttled;
}

void pfm_tally_add_counts(const struct pfm_tally *tally, void *results,
			  const struct pfm_target *target)
{
	bool overflows = tally->overflows;
	const union pfm_reg_name *name, *end;
	const struct pfm_set_state *state;
	const struct pfm_counter *counter;
	size_t size = tally->result_size;
	const struct pfm_group *group;
	struct pfm_result *result;
	u64 active, runs;

	for_each_group(group, tally) {
		state = pfm_state_of(target, group->set);
		active = state->active;
		runs = state->runs;
		/* Most sets never get a turn in a short thread. */
		if (!runs)
			continue;
		result = results + group->offset;
		for (name = group->names, end = group->end; name < end; name++) {
			counter = &state->counters[name->id.reg_num];
			result->time_running += active;
			result->runs += runs;
			add_counter(result, counter, state);
			if (overflows)
				add_overflows(result, counter);
			result = (void *)result + size;
		}
	}
}

/* With @unfinished, a copy of each history takes in the slice under way. */
static __always_inline void add_events(struct pfm_result *result, const struct pfm_group *group,
				       const struct pfm_set_state *state,
				       const struct pfm_set_log *log,
				       const struct pfm_weights *weights,
				       const struct pfm_gap *unfinished)
{
	const union pfm_reg_name *name = group->names, *end = group->end;
	const struct pfm_counter *counters = state->counters, *counter;
	const struct pfm_event_log *events = log->events, *event;
	struct pfm_event_history copy __uninitialized;

	/* Each address then takes one instruction. */
	OPTIMIZER_HIDE_VAR(counters);
	OPTIMIZER_HIDE_VAR(events);
	do {
		counter = &counters[name->id.reg_num];
		event = &events[name->id.reg_num];
		OPTIMIZER_HIDE_VAR(event);
		if (unfinished) {
			copy = event->history;
			pfm_event_history_add(&copy, unfinished, counter->count - event->seen);
		}
		pfm_sums_add_event(&result->sums, weights, unfinished ? &copy : &event->history);
		add_counter(result++, counter, state);
	} while (++name < end);
}

static __always_inline void add_logged(struct pfm_result *result, struct pfm_group *group,
				       const struct pfm_target *target, enum pfm_role role,
				       const struct pfm_set_state *state,
				       const struct pfm_set_log *log)
{
	struct pfm_weights weights = pfm_set_sums_add(&group->sums, &log->history, target->time,
						      role == PFM_ROLE_FIRST);

	add_events(result, group, state, log, &weights, NULL);
}

/* It works on copies, so that reading does not cut the slice short. */
static noinline void add_unfinished(struct pfm_result *result, struct pfm_group *group,
				    const struct pfm_target *target, const struct pfm_set_log *log)
{
	struct pfm_set_history history = log->history;
	u64 start = target->slices->start;
	struct pfm_gap gap = pfm_set_history_add(&history, start, target->time - start);
	struct pfm_weights weights = pfm_set_sums_add(&group->sums, &history, target->time,
						      target->role == PFM_ROLE_FIRST);

	add_events(result, group, target->state, log, &weights, &gap);
}

/* For a set without a history. @sums are by PMD, if it has any. */
static noinline void add_unlogged(struct pfm_result *result, const struct pfm_group *group,
				  const struct pfm_set_state *state, const struct pfm_sums *sums)
{
	const union pfm_reg_name *name;

	for (name = group->names; name < group->end; name++, result++) {
		add_counter(result, &state->counters[name->id.reg_num], state);
		if (sums)
			pfm_sums_add(&result->sums, &sums[name->id.reg_num]);
	}
}

static __always_inline void add_groups(const struct pfm_tally *tally, void *results,
				       const struct pfm_target *target, enum pfm_role role)
{
	const struct pfm_set *unfinished =
		role != PFM_ROLE_REST && target->time != target->slices->start ? target->set : NULL;
	const struct pfm_set_log *log = NULL;
	const struct pfm_set_state *state;
	struct pfm_result *result;
	struct pfm_group *group, *end = tally->end;
	u64 active;

	for (group = tally->groups; group < end; group++) {
		if (role == PFM_ROLE_OTHER) {
			log = pfm_cell_of(target, group->set);
			state = (void *)log + pfm_cells_of(target)->state_at;
		} else {
			log = role == PFM_ROLE_FIRST ? pfm_log_of(target, group->set) : NULL;
			state = group->set->own[role];
		}
		if (!state->runs)
			continue;
		result = results + group->offset;
		active = state->active;
		group->runs += state->runs;
		group->active += active;
		if (role == PFM_ROLE_REST) {
			add_unlogged(result, group, state, pfm_rest_sums_of(target->ctx, group->set));
		} else if (group->set == unfinished) {
			add_unfinished(result, group, target, log);
		} else if (!log->history.last_length) {
			add_unlogged(result, group, state, NULL);
		} else if (pfm_is_batched(&log->history)) {
			/* The same as below, but with the test outside the loop. */
			add_logged(result, group, target, role, state, log);
		} else {
			add_logged(result, group, target, role, state, log);
		}
	}
}

static noinline void add_all_overflows(const struct pfm_tally *tally, struct pfm_result *result,
				       const struct pfm_target *target)
{
	const struct pfm_set_state *state;
	const union pfm_reg_name *name;
	const struct pfm_group *group;

	for_each_group(group, tally) {
		state = pfm_state_of(target, group->set);
		for (name = group->names; name < group->end; name++, result++)
			if (state->runs)
				add_overflows(result, &state->counters[name->id.reg_num]);
	}
}

void pfm_tally_add_with_sums(const struct pfm_tally *tally, void *results,
			     const struct pfm_target *target)
{
	if (target->role == PFM_ROLE_OTHER)
		add_groups(tally, results, target, PFM_ROLE_OTHER);
	else if (target->role == PFM_ROLE_FIRST)
		add_groups(tally, results, target, PFM_ROLE_FIRST);
	else
		add_groups(tally, results, target, PFM_ROLE_REST);
	if (tally->overflows)
		add_all_overflows(tally, results, target);
}

void pfm_tally_settle_sums(const struct pfm_tally *tally, void *results)
{
	const union pfm_reg_name *name, *end;
	struct pfm_set_sums sums __uninitialized;
	struct pfm_result *result;
	struct pfm_group *group;
	u64 active, runs;

	for_each_group(group, tally) {
		active = group->active;
		runs = group->runs;
		if (!runs)
			continue;
		sums = group->sums;
		pfm_group_clear(group);
		result = results + group->offset;
		for (name = group->names, end = group->end; name < end; name++, result++) {
			result->time_running += active;
			result->runs += runs;
			pfm_sums_add_set(&result->sums, &sums);
		}
	}
}

/* @part is settled. */
void pfm_tally_merge(const struct pfm_tally *tally, struct pfm_result *total,
		     const struct pfm_result *part, u32 columns)
{
	size_t size = tally->result_size;
	bool overflows = tally->overflows, sums = tally->sums;

	for (; columns--; total = (void *)total + size, part = (void *)part + size) {
		if (!part->runs)
			continue;
		total->count += part->count;
		total->time_running += part->time_running;
		total->time_missed += part->time_missed;
		total->runs += part->runs;
		if (overflows) {
			total->sampled += part->sampled;
			total->lost += part->lost;
			total->throttled += part->throttled;
		}
		if (sums)
			pfm_sums_add(&total->sums, &part->sums);
	}
}
