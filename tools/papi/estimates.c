// SPDX-License-Identifier: MIT
/* The values of a multiplexed set, and what is derived and summed from them. */
#include <string.h>
#include <sys/param.h>

#include "component.h"

/* PAPI has no word for it, and an error would stop the many programs that read as they start. */
#define NOT_COUNTED (-1)

void papi_estimates_rebase(struct event_set *set)
{
	struct estimates *estimates = set->estimates;

	memcpy(estimates->base, estimates->now, (size_t)set->count * sizeof(*estimates->now));
	for (int i = 0; i < set->count; i++)
		set->values[i] = NOT_COUNTED;
	for (int i = 0; i < set->info->NumberOfEvents; i++)
		estimates->derivations[i].valid = false;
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

/* Whether there was work that is neither counted nor scaled for.  An offline CPU does none. */
static bool is_short(const struct pfmon_count *now, const struct pfmon_count *base)
{
	bool unscaled = now->gaps & PFMON_GAP_UNLIKE_CORE ||
			(now->gaps & PFMON_GAP_OFFLINE && now->gaps & PFMON_GAP_EVICTED);

	return now->gaps & LASTING_GAPS || (unscaled && now->uncounted_ns > base->uncounted_ns);
}

int papi_estimates_update(struct event_set *set)
{
	int status = PAPI_OK;

	for (int i = 0; i < set->count; i++) {
		const struct pfmon_count *now = &set->estimates->now[i], *base = &set->estimates->base[i];
		long long *value = &set->values[set->positions[i]], fresh = estimate_since(now, base);

		/* Programs subtract one read from the next, so an estimate is never taken back. */
		*value = MAX(*value, fresh);
		if (!now->gaps)
			continue;
		set->gaps |= now->gaps;
		if (is_short(now, base))
			status = PAPI_ECLOST;
	}
	return status;
}

static bool lacks_operand(const struct event_set *set, const EventInfo_t *event)
{
	for (int i = 0; i < PAPI_EVENTS_IN_DERIVED_EVENT && event->pos[i] >= 0; i++)
		if (set->values[event->pos[i]] == NOT_COUNTED)
			return true;
	return false;
}

long long papi_set_derive(EventSetInfo_t *info, int index,
			  long long (*formula)(EventInfo_t *event, long long *operands))
{
	EventInfo_t *event = &info->EventInfoArray[index];
	struct event_set *set = info->ctl_state;
	long long raw[MAX(set->count, 1)];
	struct derivation now, *last;

	if (!set->estimates)
		return formula(event, set->values);
	if (lacks_operand(set, event))
		return NOT_COUNTED;
	now = (struct derivation){ .valid = true, .value = formula(event, set->values) };
	if (event->derived != DERIVED_SUB && event->derived != DERIVED_POSTFIX)
		return now.value;

	/* A preset's difference is a count.  Another formula may truly fall, which the counters tell. */
	if (event->derived != DERIVED_SUB || !IS_PRESET(event->event_code)) {
		for (int i = 0; i < set->count; i++)
			raw[set->positions[i]] = (long long)(set->estimates->now[i].raw -
							     set->estimates->base[i].raw);
		now.counted = formula(event, raw);
	}
	last = &set->estimates->derivations[index];
	if (last->valid && now.counted >= last->counted)
		now.value = MAX(now.value, last->value);
	*last = now;
	return now.value;
}

/* The time that the event's value stands for. */
static uint64_t time_since_base(const struct event_set *set, const EventInfo_t *event)
{
	uint64_t now_ns;
	int i = 0;

	while (i < set->count - 1 && set->positions[i] != event->pos[0])
		i++;
	now_ns = scaled_time(&set->estimates->now[i]);
	return now_ns - MIN(scaled_time(&set->estimates->base[i]), now_ns);
}

/* Time before an event's first turn is made up for at the rate of the first value that it has. */
static long long add_estimate(struct event_set *set, int index, long long sum, long long value)
{
	const EventInfo_t *event = &set->info->EventInfoArray[index];
	bool counted = value != NOT_COUNTED || !lacks_operand(set, event);
	struct debt *debt = &set->estimates->debts[index];
	uint64_t owed_ns = debt->sum == sum ? debt->ns : 0, time_ns;

	debt->ns = 0;
	if (counted && !owed_ns)
		return sum + value;
	time_ns = time_since_base(set, event);
	if (!counted || !time_ns) {
		*debt = (struct debt){ owed_ns + time_ns, sum ?: NOT_COUNTED };
		return debt->sum;
	}
	return (sum == NOT_COUNTED ? 0 : sum) + value +
	       (long long)((double)value * (double)owed_ns / (double)time_ns);
}

int papi_set_accumulate(EventSetInfo_t *info, long long *sums)
{
	struct event_set *set = info->ctl_state;

	if (set->lost)
		return PAPI_ECLOST;
	for (int i = 0; i < info->NumberOfEvents; i++)
		sums[i] = set->estimates ? add_estimate(set, i, sums[i], info->sw_stop[i]) :
					   sums[i] + info->sw_stop[i];
	return PAPI_OK;
}
