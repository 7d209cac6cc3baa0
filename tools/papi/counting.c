// SPDX-License-Identifier: MIT
/*
 * Start, stop, read and overflow.  A monitor's counts only grow, so a start or
 * a reset notes where they stand, and a read gives the difference.
 */
#include <string.h>
#include <sys/param.h>

#include "component.h"

/* The time that went uncounted so far; if that cannot be told, a value that matches no other. */
static uint64_t missed_time(struct event_set *set)
{
	struct pfmon_count counts[MAX(set->count, 1)];
	uint64_t missed_ns = 0;

	if (pfmon_read(set->mon, counts, (size_t)set->count))
		return set->missed_ns + 1;
	for (int i = 0; i < set->count; i++) {
		missed_ns += counts[i].enabled_ns - counts[i].running_ns;
		set->gaps |= counts[i].gaps;
	}
	return set->gaps & LASTING_GAPS ? set->missed_ns + 1 : missed_ns;
}

static int take_reading(struct event_set *set)
{
	int status;

	if (set->estimates)
		status = pfmon_read(set->mon, set->estimates->now, (size_t)set->count);
	else
		status = pfmon_read_raw(set->mon, set->raw);
	if (status < 0)
		return papi_failure();
	set->has_gaps = status;
	return PAPI_OK;
}

/* Makes the last reading the zero. */
static void rebase(struct event_set *set)
{
	if (set->estimates) {
		papi_estimates_rebase(set);
		return;
	}
	memcpy(set->base, set->raw, (size_t)set->count * sizeof(*set->raw));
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

	/*
	 * A forked child counts itself, and leaves its parent's monitor alone.
	 * Only a new monitor can tell whether perf throttles again.
	 */
	if (!set->mon || set->forks != papi_forks || set->gaps & PFMON_GAP_THROTTLED) {
		int error = papi_set_open(set);

		if (error)
			return error;
	}
	/* Nothing has been counted since the reading at the stop. */
	rebase(set);
	set->lost = false;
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
	set->lost = take_reading(set) != PAPI_OK;
	return PAPI_OK;
}

int papi_set_reset(void *context, void *state)
{
	struct event_set *set = state;
	int error = set->running ? take_reading(set) : PAPI_OK;

	set->lost = false;
	if (!error)
		rebase(set);
	return error;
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
		error = papi_estimates_update(set);
	} else {
		subtract(set);
		if (set->has_gaps && missed_time(set) != set->missed_ns)
			error = PAPI_ECLOST;
	}
	if (!set->running && (error || set->lost)) {
		set->lost = true;
		return PAPI_ECLOST;
	}
	return error;
}

int papi_set_was_lost(const void *state)
{
	return ((const struct event_set *)state)->lost;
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
