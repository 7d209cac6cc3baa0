// SPDX-License-Identifier: MIT
/*
 * Start, stop, read and overflow.  A monitor's counts only grow, so a start or
 * a reset notes where they stand, and a read gives the difference.
 */
#include <string.h>
#include <sys/param.h>

#include "component.h"

/* PAPI has no word for it, and an error would stop the many programs that read as they start. */
#define NOT_COUNTED (-1)

/* The time that went uncounted so far; if that cannot be told, a value that matches no other. */
static uint64_t missed_time(const struct event_set *set)
{
	struct pfmon_count counts[MAX(set->count, 1)];
	uint64_t missed_ns = 0;

	if (pfmon_read(set->mon, counts, (size_t)set->count))
		return set->missed_ns + 1;
	for (int i = 0; i < set->count; i++)
		missed_ns += counts[i].enabled_ns - counts[i].running_ns;
	return missed_ns;
}

static int take_reading(struct event_set *set)
{
	int status;

	if (set->estimates)
		status = pfmon_read(set->mon, set->estimates->now, (size_t)set->count);
	else
		status = pfmon_read_raw(set->mon, set->raw);
	set->has_gaps = status > 0;
	return status < 0 ? papi_failure() : PAPI_OK;
}

/* Makes the last reading the zero. */
static void rebase(struct event_set *set)
{
	size_t count = (size_t)set->count;

	if (set->estimates) {
		memcpy(set->estimates->base, set->estimates->now, count * sizeof(struct pfmon_count));
		for (size_t i = 0; i < count; i++)
			set->values[i] = NOT_COUNTED;
		return;
	}
	memcpy(set->base, set->raw, count * sizeof(*set->raw));
	if (set->has_gaps)
		set->missed_ns = missed_time(set);
}

static bool is_plain(const struct event_set *set)
{
	for (int i = 0; i < set->info->NumberOfEvents; i++)
		if (set->info->EventInfoArray[i].derived != NOT_DERIVED ||
		    set->info->EventInfoArray[i].pos[0] != i)
			return false;
	return set->info->NumberOfEvents == set->count && !set->estimates;
}

int papi_set_start(void *context, void *state)
{
	struct event_set *set = state;

	/* A forked child counts itself, and leaves its parent's monitor alone. */
	if (!set->mon || set->forks != papi_forks) {
		int error = papi_set_open(set);

		if (error)
			return error;
	}
	/* Nothing has been counted since the reading at the stop. */
	rebase(set);
	set->running = true;
	set->direct = is_plain(set);
	if (!pfmon_start(set->mon))
		return PAPI_OK;
	set->running = false;
	set->direct = false;
	return papi_failure();
}

int papi_set_stop(void *context, void *state)
{
	struct event_set *set = state;

	if (!set->running)
		return PAPI_OK;
	if (set->forks == papi_forks && pfmon_stop(set->mon))
		return papi_failure();
	set->running = false;
	set->direct = false;
	return take_reading(set);
}

int papi_set_reset(void *context, void *state)
{
	int error = take_reading(state);

	if (!error)
		rebase(state);
	return error;
}

/* The time that an estimate stands for: not that on CPUs that were offline, or lack the event. */
static uint64_t scaled_time(const struct pfmon_count *count)
{
	bool unlike = count->gaps & (PFMON_GAP_OFFLINE | PFMON_GAP_UNLIKE_CORE);

	return count->enabled_ns - (unlike ? MIN(count->uncounted_ns, count->enabled_ns) : 0);
}

static long long estimate_since(const struct pfmon_count *now, const struct pfmon_count *base)
{
	uint64_t raw = now->raw - base->raw, running_ns = now->running_ns - base->running_ns;
	uint64_t enabled_ns = scaled_time(now) - MIN(scaled_time(base), scaled_time(now));

	if (running_ns >= enabled_ns)
		return (long long)raw;
	if (!(now->flags & PFMON_COUNTED))
		return NOT_COUNTED;
	if (!base->enabled_ns)
		return (long long)now->value;
	/* No turn since the last start or reset: go by the rate so far. */
	if (!running_ns) {
		raw = now->raw;
		running_ns = now->running_ns;
	}
	return running_ns ? (long long)((double)raw * (double)enabled_ns / (double)running_ns) :
			    NOT_COUNTED;
}

/* Programs subtract one read from the next, so an estimate is never taken back. */
static void estimate(struct event_set *set)
{
	for (int i = 0; i < set->count; i++) {
		long long *value = &set->values[set->positions[i]];
		long long fresh = estimate_since(&set->estimates->now[i], &set->estimates->base[i]);

		*value = MAX(*value, fresh);
	}
}

static void subtract(struct event_set *set)
{
	for (int i = 0; i < set->count; i++)
		set->values[i] = (long long)(set->raw[i] - set->base[i]);
}

int papi_set_read(void *context, void *state, long long **values, int flags)
{
	struct event_set *set = state;
	int error = set->running ? take_reading(set) : PAPI_OK;

	*values = set->values;
	if (error)
		return error;
	if (set->estimates) {
		estimate(set);
		return PAPI_OK;
	}
	subtract(set);
	return set->has_gaps && missed_time(set) != set->missed_ns ? PAPI_ECLOST : PAPI_OK;
}

int papi_lacks_operand(const EventInfo_t *event, const long long *values)
{
	for (int i = 0; i < PAPI_EVENTS_IN_DERIVED_EVENT && event->pos[i] >= 0; i++)
		if (values[event->pos[i]] == NOT_COUNTED)
			return 1;
	return 0;
}

int papi_set_read_directly(void *state, long long *values)
{
	typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
	const struct event_set *set = state;
	size_t left;

	if (!set->direct || pfmon_read_raw(set->mon, (uint64_t *)values))
		return 0;
	left = (size_t)set->count * sizeof(*values);
	if (left % sizeof(pair)) {
		values[set->count - 1] -= (long long)set->base[set->count - 1];
		left -= sizeof(*values);
	}
	while (left) {
		left -= sizeof(pair);
		*(pair *)((char *)values + left) -= *(const pair *)((const char *)set->base + left);
	}
	return 1;
}

/* PAPI calls the program's handler, or adds to its profile. */
static void dispatch(siginfo_t *info, void *ucontext, uint64_t address, long long overflowed)
{
	_papi_hwi_context_t signal = { info, ucontext };
	ThreadInfo_t *thread = NULL;

	_papi_hwi_dispatch_overflow_signal(&signal, (vptr_t)address ?: GET_OVERFLOW_ADDRESS(signal),
					   NULL, overflowed, 0, &thread,
					   _perfmon_vector.cmp_info.CmpIdx);
}

void papi_on_overflow(struct pfmon *mon, const struct pfmon_overflow *overflow, void *state)
{
	const struct event_set *set = state;

	if (set->running)
		dispatch(NULL, overflow->ucontext, overflow->ip,
			 (long long)(1ULL << set->positions[overflow->event]));
}

/* PAPI_OVERFLOW_FORCE_SW: PAPI reads on each tick, and looks for overflows itself. */
void papi_on_timer(int signal, siginfo_t *info, void *ucontext)
{
	dispatch(info, ucontext, 0, 0);
}
