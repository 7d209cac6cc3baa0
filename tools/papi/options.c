// SPDX-License-Identifier: MIT
/* Changes to a stopped event set.  One that is refused leaves the set as it was. */
#include <errno.h>
#include <sched.h>
#include <string.h>

#include "component.h"

/*
 * Tries the set now, where programs look for errors.  A multiplexed one is put
 * together at its start, when it is known which events are whose operands.
 */
static int renew(struct event_set *set, int first_new)
{
	if (set->count && !set->options.multiplexed)
		return papi_set_open(set);
	papi_set_close(set);
	return papi_set_check(set, first_new);
}

int papi_set_init(void *state)
{
	struct event_set *set = state;

	set->options.cpu = -1;
	if (_perfmon_vector.cmp_info.default_granularity == PAPI_GRN_SYS)
		set->options.cpu = sched_getcpu();
	return PAPI_OK;
}

/* Of PAPI's calls on adding an event, only this one names the event set. */
int papi_set_remember(EventSetInfo_t *info)
{
	((struct event_set *)info->ctl_state)->info = info;
	return PAPI_OK;
}

static int threshold_of(const struct event_set *set, int code)
{
	for (int i = 0; i < set->count; i++)
		if (set->codes[i] == code)
			return set->thresholds[i];
	return 0;
}

/* Removing an event moves another, and PAPI leaves those that use it pointing at the old place. */
static void place(const struct event_set *set, NativeInfo_t *native, int position)
{
	int old = native->ni_position;

	native->ni_position = position;
	for (int i = 0; old > position && i < set->info->NumberOfEvents; i++)
		for (int k = 0; k < PAPI_EVENTS_IN_DERIVED_EVENT; k++)
			if (set->info->EventInfoArray[i].pos[k] == old)
				set->info->EventInfoArray[i].pos[k] = position;
}

int papi_set_events(void *state, NativeInfo_t *natives, int count, void *context)
{
	struct event_set *set = state;
	int same = 0;

	while (same < count && same < set->count && set->codes[same] == natives[same].ni_papi_code)
		same++;
	for (int i = 0; i < count; i++)
		place(set, &natives[i], i);
	/* PAPI also calls this whenever a thread turns from one event set to another. */
	if (same == count && same == set->count)
		return PAPI_OK;

	/* An event only ever moves towards the front, so its old place is still intact. */
	for (int i = same; i < count; i++) {
		set->thresholds[i] = threshold_of(set, natives[i].ni_papi_code);
		set->codes[i] = natives[i].ni_papi_code;
	}
	set->count = count;
	return renew(set, same);
}

static int change(struct event_set *set, struct set_options options)
{
	struct set_options old = set->options;
	int error;

	set->options = options;
	error = renew(set, 0);
	if (error)
		set->options = old;
	return error;
}

static unsigned int levels_of(int domain)
{
	return (domain & PAPI_DOM_USER ? PFMON_USER : 0) |
	       (domain & PAPI_DOM_KERNEL ? PFMON_KERNEL : 0);
}

int papi_set_domain(void *state, int domain)
{
	struct event_set *set = state;
	struct set_options options = set->options;

	options.levels = levels_of(domain);
	return options.levels ? change(set, options) : PAPI_EINVAL;
}

static int set_granularity(EventSetInfo_t *info, int granularity)
{
	struct event_set *set = info->ctl_state;
	struct set_options options = set->options;

	if (granularity != PAPI_GRN_THR && granularity != PAPI_GRN_SYS)
		return PAPI_ECMP;
	if (!(info->state & PAPI_CPU_ATTACHED))
		options.cpu = granularity == PAPI_GRN_SYS ? sched_getcpu() : -1;
	return change(set, options);
}

static int attach(struct event_set *set, pid_t tid)
{
	struct set_options options = set->options;

	if (tid < 0)
		return PAPI_EINVAL;
	/* An empty event set has no monitor that would notice. */
	if (tid && sched_getscheduler(tid) < 0 && errno == ESRCH)
		return PAPI_ESYS;
	options.tid = tid;
	return change(set, options);
}

int papi_set_option(void *context, int code, _papi_int_option_t *option)
{
	struct set_options options;
	struct event_set *set;

	switch (code) {
	case PAPI_DOMAIN:
		return papi_set_domain(option->domain.ESI->ctl_state, option->domain.domain);
	case PAPI_GRANUL:
		return set_granularity(option->granularity.ESI, option->granularity.granularity);
	case PAPI_ATTACH:
		return attach(option->attach.ESI->ctl_state, (pid_t)option->attach.tid);
	case PAPI_DETACH:
		return attach(option->attach.ESI->ctl_state, 0);
	case PAPI_CPU_ATTACH:
		set = option->cpu.ESI->ctl_state;
		options = set->options;
		options.cpu = (int)option->cpu.cpu_num;
		return options.cpu < 0 ? PAPI_EINVAL : change(set, options);
	case PAPI_INHERIT:
		set = option->inherit.ESI->ctl_state;
		options = set->options;
		options.inherit = option->inherit.inherit;
		return change(set, options);
	case PAPI_MULTIPLEX:
		set = option->multiplex.ESI->ctl_state;
		options = set->options;
		options.multiplexed = true;
		return change(set, options);
	/* These two are the framework's own. */
	case PAPI_DEF_ITIMER:
	case PAPI_DEF_ITIMER_NS:
		return PAPI_OK;
	default:
		return PAPI_ENOSUPP;
	}
}

int papi_set_overflow(EventSetInfo_t *info, int index, int threshold)
{
	struct event_set *set = info->ctl_state;
	int position = info->EventInfoArray[index].pos[0], old, error;

	/* A handler is told of overflows by a vector of 64 bits. */
	if (position < 0 || position >= 64)
		return PAPI_EINVAL;
	old = set->thresholds[position];
	if (threshold == old)
		return PAPI_OK;
	set->thresholds[position] = threshold;
	error = papi_set_open(set);
	if (error)
		set->thresholds[position] = old;
	return error;
}
