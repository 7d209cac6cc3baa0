// SPDX-License-Identifier: MIT
/* Which events the module takes, and the set and register of each. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "../error.h"
#include "calls.h"
#include "module.h"
#include "pack.h"

#define low_bits(count) ((1U << (count)) - 1)

static bool is_ours(const struct pfm_event *event)
{
	return event->info.source == PFMON_SOURCE_MODULE;
}

static int dry_run(const struct pfm_module *module, size_t first, size_t end)
{
	pfarg_pmc_t pmcs[PFM_MAX_PMCS];

	for (size_t i = first; i < end; i++)
		pmcs[i - first] = pfm_pmc_of(module->events[i]);
	return pfm_ioctl_vector(module->contexts->fd, PFM_IOC_FIT, pmcs, end - first, sizeof(*pmcs));
}

/* A group stays together, so one event that needs perf takes the others along. */
static void choose_events(struct pfmon *mon)
{
	struct pfm_event *last = mon->events + mon->event_count, *end;
	struct pfm_module *module = mon->module;

	module->count = 0;
	for (struct pfm_event *first = mon->events; first < last; first = end) {
		bool needs_perf = false;

		for (end = first; end < last && end->group == first->group; end++)
			needs_perf |= end->code.core && end->code.perf_only;
		for (struct pfm_event *event = first; event < end; event++) {
			if (!event->code.core)
				continue;
			event->info.source = needs_perf ? PFMON_SOURCE_PERF : PFMON_SOURCE_MODULE;
			event->info.source_reason = !needs_perf ? "the module drives the core counters" :
				event->code.perf_only ?: "another event of its set needs perf";
			event->info.set = PFMON_NO_SET;
			if (is_ours(event))
				module->events[module->count++] = event;
		}
	}
}

static int dry_run_copies(const struct pfm_module *module, const struct pfm_event *event,
			  unsigned int copies)
{
	pfarg_pmc_t pmcs[PFM_MAX_PMCS];

	for (unsigned int i = 0; i < copies; i++)
		pmcs[i] = pfm_pmc_of(event);
	return pfm_ioctl_vector(module->contexts->fd, PFM_IOC_FIT, pmcs, copies, sizeof(*pmcs));
}

/*
 * The module knows which counters can count an event, and tells only whether a
 * set fits; so this tries copies of each.  Returns whether it learnt anything.
 */
static int measure_events(struct pfmon *mon, unsigned int general)
{
	struct pfm_module *module = mon->module;
	bool learnt = false;

	for (size_t i = 0; i < module->count; i++) {
		struct pfm_event *event = module->events[i];
		unsigned int copies = MAX(general, 1);

		if (event->capacity)
			continue;
		while (copies && dry_run_copies(module, event, copies)) {
			if (errno != EOPNOTSUPP && errno != EINVAL && errno != ENOSPC)
				return pfm_module_fail(mon, event);
			copies = errno == ENOSPC ? copies - 1 : 0;
		}
		if (!copies)
			event->code.perf_only = errno == ENOSPC ?
				"no counter that can count it is free for the module" :
				"it needs more of the PMU than a counter";
		event->capacity = (uint16_t)copies;
		learnt = true;
	}
	return learnt;
}

/*
 * The packer's counters are @general that stand for the free ones, and the fixed
 * ones.  Events that only some can count are, as on Intel, tied to the lowest.
 */
static uint32_t counters_for(const struct pfm_info *info, const struct pfm_event *event,
			     unsigned int general)
{
	return low_bits(event->capacity ? MIN(event->capacity, general) : general) |
	       (pfm_fixed_counters_of(event) << info->nr_general & (uint32_t)info->avail_pmcs);
}

/* The general PMCs are only names, so the nth counter gets the nth that is available. */
static uint16_t register_for(const struct pfm_info *info, int counter)
{
	uint64_t available = info->avail_pmcs;

	if ((unsigned int)counter >= info->nr_general)
		return (uint16_t)counter;
	while (counter--)
		available &= available - 1;
	return (uint16_t)__builtin_ctzll(available);
}

static int compare_columns(const void *a, const void *b)
{
	const struct pfm_event *first = *(struct pfm_event * const *)a;
	const struct pfm_event *second = *(struct pfm_event * const *)b;

	return first->info.set - second->info.set ?: first->reg - second->reg;
}

static void make_columns(struct pfm_module *module, const struct pfm_pack_item *items)
{
	for (size_t i = 0; i < module->count; i++) {
		module->events[i]->info.set = items[i].set;
		module->events[i]->reg = register_for(&module->info, items[i].counter);
	}
	pfm_sort(module->events, module->count, sizeof(struct pfm_event *), compare_columns);
	for (size_t i = 0; i < module->count; i++) {
		const struct pfm_event *event = module->events[i];

		module->regs[i] = (struct pfm_reg_id){ event->reg, (uint16_t)event->info.set };
		module->set_starts[event->info.set + 1] = i + 1;
	}
}

static int pack(struct pfmon *mon, unsigned int general)
{
	struct pfm_module *module = mon->module;
	struct pfm_pack_item few[PFM_MAX_PMCS], *items = PFM_ROOM(few, module->count);
	bool follows = pfm_has_flag(mon, PFMON_INHERIT) || mon->options.target == PFMON_TARGET_PROCESS;
	int most = follows ? PFM_MAX_INHERITED_SETS : PFM_MAX_SETS;
	size_t misfit;

	if (!items)
		return pfm_fail_memory();
	for (size_t i = 0; i < module->count; i++)
		items[i] = (struct pfm_pack_item){
			.counters = counters_for(&module->info, module->events[i], general),
			.group = module->events[i]->group,
		};
	module->set_count = pfm_pack(items, module->count, mon->explicit_sets, &misfit);
	if (module->set_count > 0)
		make_columns(module, items);
	pfm_room_free(few, items);
	if (module->set_count > most)
		return pfm_fail(E2BIG, "the events need %d sets, and the most is %d; count them in several runs",
				module->set_count, most);
	if (module->set_count > 0)
		return 0;
	if (errno != ENOSPC)
		return pfm_fail_memory();
	return pfm_fail(ENOSPC, "the set of '%s' does not fit on the %u free counters (of %u; the NMI watchdog, other monitors and perf's reserve have the rest); make it smaller",
			module->events[misfit]->info.name, general, module->info.nr_general);
}

static bool all_sets_fit(const struct pfm_module *module)
{
	for (int set = 0; set < module->set_count; set++)
		if (dry_run(module, module->set_starts[set], module->set_starts[set + 1]))
			return false;
	return true;
}

/* The module has the last word, so a plan that it refuses is made again with less. */
static int plan(struct pfmon *mon, enum pfm_care care)
{
	struct pfm_module *module = mon->module;
	unsigned int general = (unsigned int)__builtin_popcountll(module->info.avail_pmcs &
								   low_bits(module->info.nr_general));

	for (;;) {
		int packed, learnt;

		choose_events(mon);
		if (!module->count)
			return 0;
		packed = pack(mon, general);
		if (!packed && (care == PFM_HOPEFUL || all_sets_fit(module)))
			return 0;
		if (packed && (care == PFM_HOPEFUL || errno != ENOSPC))
			return -1;
		learnt = measure_events(mon, general);
		if (learnt < 0)
			return -1;
		if (learnt)
			continue;
		errno = ENOSPC;
		if (packed)
			return -1;
		if (!general--)
			return pfm_module_fail(mon, module->events[0]);
	}
}

static struct pfm_module *new_module(const struct pfmon *mon)
{
	size_t contexts = MAX(mon->cpus.count, 1), events = mon->event_count;
	struct pfm_module *module;

	/* One block, its arrays in the order of their alignment. */
	module = malloc(sizeof(*module) + events * (sizeof(void *) + sizeof(*module->regs)) +
			(events + 1) * sizeof(size_t) + contexts * sizeof(*module->contexts));
	if (!module)
		return NULL;
	*module = (struct pfm_module){ .events = (void *)(module + 1) };
	module->set_starts = (void *)(module->events + events);
	module->contexts = (void *)(module->set_starts + events + 1);
	module->regs = (void *)(module->contexts + contexts);
	module->set_starts[0] = 0;
	return module;
}

int pfm_module_plan(struct pfmon *mon, int fd, const struct pfm_info *info, enum pfm_care care)
{
	int result;

	mon->module = new_module(mon);
	if (!mon->module) {
		close(fd);
		return pfm_fail_memory();
	}
	mon->module->info = *info;
	mon->module->contexts[mon->module->context_count++].fd = fd;
	result = plan(mon, care);
	if (result || !mon->module->count)
		pfm_contexts_close(mon);
	else
		mon->set_count = mon->module->set_count;
	return result;
}
