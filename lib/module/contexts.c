// SPDX-License-Identifier: MIT
/* Creating, programming and loading a monitor's contexts: a thread's, or one for each CPU. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../error.h"
#include "../overflow.h"
#include "calls.h"
#include "module.h"

#define TRACE_RING_BYTES (1UL << 20)

static bool is_called_back(const struct pfm_module *module)
{
	for (size_t i = 0; i < module->count; i++)
		if (module->events[i]->call)
			return true;
	return false;
}

static size_t ring_bytes(const struct pfmon *mon)
{
	bool records = mon->module->has_periods && !is_called_back(mon->module) &&
		       !pfm_has_flag(mon, PFMON_OVERFLOW_BLOCK);

	if (pfm_has_flag(mon, PFMON_TRACE_SLICES) && !mon->options.ring_bytes)
		return MAX(pfm_ring_size(mon), TRACE_RING_BYTES);
	return records || pfm_has_flag(mon, PFMON_TRACE_SLICES) ? pfm_ring_size(mon) : 0;
}

static uint32_t context_flags(const struct pfmon *mon)
{
	uint32_t flags = 0;

	if (mon->options.target == PFMON_TARGET_CPUS)
		flags |= PFM_FL_SYSTEM_WIDE;
	if (mon->options.target == PFMON_TARGET_PROCESS)
		flags |= PFM_FL_INHERIT_THREADS;
	if (pfm_has_flag(mon, PFMON_INHERIT))
		flags |= PFM_FL_INHERIT;
	if (pfm_has_flag(mon, PFMON_PER_THREAD))
		flags |= PFM_FL_PER_THREAD;
	if (pfm_has_flag(mon, PFMON_TRACE_SLICES))
		flags |= PFM_FL_TRACE_SLICES;
	if (pfm_has_flag(mon, PFMON_OVERFLOW_BLOCK))
		flags |= PFM_FL_NOTIFY_BLOCK;
	return flags;
}

static int create(const struct pfmon *mon, int fd)
{
	struct pfm_create request = { .size = sizeof(request), .flags = context_flags(mon) };
	size_t bytes = ring_bytes(mon);

	if (mon->module->has_periods && is_called_back(mon->module)) {
		request.flags |= PFM_FL_SIGNAL_MAY_WAIT;
		request.signal = (uint32_t)mon->options.overflow_signal;
	}
	if (bytes) {
		request.ring_pages = (uint32_t)(bytes / (size_t)getpagesize());
		request.sample_type = PFM_MODULE_SAMPLE_TYPE;
		if (pfm_has_flag(mon, PFMON_SAMPLE_COUNTS | PFMON_SAMPLE_RESET))
			request.sample_type |= PERF_SAMPLE_READ;
		if (pfm_has_flag(mon, PFMON_CALL_CHAIN))
			request.sample_type |= PERF_SAMPLE_CALLCHAIN;
		if (mon->options.stack_bytes) {
			request.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
			request.sample_regs_user = pfm_user_registers(mon);
			request.sample_stack_user = mon->options.stack_bytes;
		}
	}
	return ioctl(fd, PFM_IOC_CREATE, &request) ? pfm_module_fail(mon, mon->module->events[0]) : 0;
}

static int choose_policy(const struct pfmon *mon, int fd)
{
	const char *name = mon->options.mux_policy ?: PFM_DEFAULT_POLICY;
	struct pfm_policy_choice choice = {
		.size = sizeof(choice), .seed = mon->options.mux_seed,
		.slice_ns = mon->options.mux_slice_ns,
	};
	char known[512] = "";

	memcpy(choice.params, mon->options.mux_params, sizeof(choice.params));
	if (snprintf(choice.name, sizeof(choice.name), "%s", name) < (int)sizeof(choice.name) && *name) {
		if (!ioctl(fd, PFM_IOC_SET_POLICY, &choice))
			return 0;
		if (errno == EINVAL)
			return pfm_fail(EINVAL, "the policy '%s' refuses its parameters or the slice; see their ranges in the manual",
					name);
		if (errno != ENOENT)
			return pfm_module_fail(mon, mon->module->events[0]);
	}
	pfm_file_read(known, sizeof(known), "/sys/module/perfmon/parameters/policies");
	return pfm_fail(ENOENT, "there is no multiplexing policy '%s'; choose one of: %s", name, known);
}

static int create_sets(const struct pfmon *mon, int fd)
{
	int count = mon->module->set_count, result;
	pfarg_setdesc_t *sets;

	/* A mistyped policy is refused even when one set would do. */
	if (count == 1 && !pfm_has_flag(mon, PFMON_TRACE_SLICES) && !mon->options.mux_policy)
		return 0;
	sets = calloc((size_t)count, sizeof(*sets));
	if (!sets)
		return pfm_fail_memory();
	for (int i = 0; i < count; i++)
		sets[i] = (pfarg_setdesc_t){
			.set_id = (uint16_t)i, .set_flags = PFM_SETFL_TIME_SWITCH,
			.set_timeout = PFM_MAX_SLICE_NS,	/* the policy overrides it */
		};
	result = pfm_create_evtsets(fd, sets, count) ? pfm_module_fail(mon, mon->module->events[0]) :
						       choose_policy(mon, fd);
	free(sets);
	return result;
}

/* The kernel level is what a user is most likely to be refused. */
static const struct pfm_event *most_demanding(const struct pfm_module *module)
{
	for (size_t i = 0; i < module->count; i++)
		if (module->events[i]->info.levels & PFMON_KERNEL)
			return module->events[i];
	return module->events[0];
}

static int write_selectors(const struct pfmon *mon, int fd)
{
	const struct pfm_module *module = mon->module;
	pfarg_pmc_t few[PFM_MAX_PMCS], *pmcs = PFM_ROOM(few, module->count);
	size_t i = 0;
	int result;

	if (!pmcs)
		return pfm_fail_memory();
	do {
		pmcs[i] = pfm_pmc_of(module->events[i]);
		pmcs[i].reg_num = module->regs[i].reg_num;
		pmcs[i].reg_set = module->regs[i].reg_set;
	} while (++i < module->count);
	result = pfm_write_pmcs(fd, pmcs, (int)module->count) ?
		 pfm_module_fail(mon, most_demanding(module)) : 0;
	pfm_room_free(few, pmcs);
	return result;
}

static uint64_t unsampled_registers(const struct pfm_module *module, int set)
{
	uint64_t registers = 0;

	for (size_t i = module->set_starts[set]; i < module->set_starts[set + 1]; i++)
		if (!module->events[i]->period.long_period)
			registers |= 1ULL << module->regs[i].reg_num;
	return registers;
}

static int write_period(const struct pfmon *mon, int fd, const struct pfm_event *event)
{
	const struct pfmon_period *period = &event->period;
	uint64_t others = unsampled_registers(mon->module, event->info.set);
	pfarg_pmd_t pmd = {
		.reg_num = event->reg,
		.reg_set = (uint16_t)event->info.set,
		.reg_value = -period->long_period,
		.reg_long_reset = -period->long_period,
		.reg_short_reset = -period->short_period,
		.reg_smpl_eventid = event->index,
		.reg_random_mask = period->random_mask,
		.reg_random_seed = period->random_seed,
	};

	if (period->random_mask - period->random_mask / 2 >= MIN(period->long_period, period->short_period))
		return pfm_fail(EINVAL, "the random mask of '%s' is too wide; keep it under twice the period less 1",
				event->info.name);
	if (period->random_mask)
		pmd.reg_flags |= PFM_REGFL_RANDOM;
	if (event->call || pfm_has_flag(mon, PFMON_OVERFLOW_BLOCK)) {
		pmd.reg_flags |= PFM_REGFL_OVFL_NOTIFY;
		mon->module->notifies = true;
	}
	if (pfm_has_flag(mon, PFMON_SAMPLE_COUNTS | PFMON_SAMPLE_RESET))
		pmd.reg_smpl_pmds[0] = others;
	if (pfm_has_flag(mon, PFMON_SAMPLE_RESET))
		pmd.reg_reset_pmds[0] = others;
	return pfm_write_pmds(fd, &pmd, 1) ? pfm_module_fail(mon, event) : 0;
}

static int map_rings(struct pfmon *mon, int fd)
{
	size_t bytes = ring_bytes(mon);
	struct pfm_ids cpus;
	int result;

	if (!bytes)
		return pfm_has_flag(mon, PFMON_OVERFLOW_BLOCK) ? pfm_poll_watch(mon, fd) : 0;
	if (!pfm_inherits(mon))
		return pfm_rings_map(mon, &mon->rings, fd, 0, bytes, &pfm_format_module, 0);
	result = pfm_cpus_online(&cpus);
	for (size_t i = 0; !result && i < cpus.count; i++)
		result = pfm_rings_map(mon, &mon->rings, fd,
				       cpus.ids[i] * ((off_t)bytes + getpagesize()), bytes,
				       &pfm_format_module, 0);
	free(cpus.ids);
	return result;
}

int pfm_context_load(const struct pfmon *mon, const struct pfm_context *context, uint32_t flags)
{
	pfarg_load_t target = {
		.load_pid = (uint32_t)(context->cpu < 0 ? mon->options.pid : context->cpu),
		.load_flags = flags,
	};

	if (mon->options.target == PFMON_TARGET_EXEC)
		target.load_flags |= PFM_LOAD_START_ON_EXEC;
	else if (mon->options.target == PFMON_TARGET_PROCESS)
		target.load_flags |= PFM_LOAD_PROCESS;
	return pfm_load_context(context->fd, &target) ?
	       pfm_module_fail(mon, most_demanding(mon->module)) : 0;
}

static int open_context(struct pfmon *mon, const struct pfm_context *context)
{
	struct pfm_module *module = mon->module;
	int fd = context->fd;

	if (create(mon, fd) || create_sets(mon, fd) || write_selectors(mon, fd))
		return -1;
	for (size_t i = 0; i < module->count; i++)
		if (module->events[i]->period.long_period && write_period(mon, fd, module->events[i]))
			return -1;
	if (map_rings(mon, fd))
		return -1;
	if (is_called_back(module) && pfm_overflow_listen(mon, fd, NULL, pfm_module_on_signal))
		return -1;
	pfm_view_open(mon, fd);
	if (pfm_context_load(mon, context, 0))
		return -1;
	/* The load has checked the target and the permissions. */
	return pfm_has_flag(mon, PFMON_YIELD) ? pfm_unload_context(fd) : 0;
}

int pfm_contexts_open(struct pfmon *mon)
{
	struct pfm_module *module = mon->module;

	for (size_t i = 0; i < module->count; i++)
		module->has_periods |= module->events[i]->period.long_period != 0;
	for (size_t i = 0; i < MAX(mon->cpus.count, 1); i++) {
		struct pfm_context *context = &module->contexts[i];

		/* The first descriptor is the one that the plan was made with. */
		if (i) {
			context->fd = open(PFM_DEVICE, O_RDWR | O_CLOEXEC | O_NONBLOCK);
			if (context->fd < 0)
				return pfm_module_fail(mon, module->events[0]);
			module->context_count++;
		}
		context->cpu = mon->cpus.count ? mon->cpus.ids[i] : -1;
		if (open_context(mon, context))
			return -1;
	}
	mon->plain = mon->source_count == 1 && module->context_count == 1 &&
		     module->count <= PFM_MAX_PMDS && !module->has_periods;
	for (size_t i = 0; mon->plain && i < module->count; i++)
		module->plain_regs[module->events[i]->index] = module->regs[i];
	return 0;
}

void pfm_contexts_close(struct pfmon *mon)
{
	struct pfm_module *module = mon->module;
	int error = errno;

	if (!module)
		return;
	mon->reader.thread = NULL;
	mon->plain = false;
	pfm_reader_close(&module->reader);
	for (size_t i = 0; i < module->context_count; i++)
		close(module->contexts[i].fd);
	free(module->held);
	free(module);
	mon->module = NULL;
	errno = error;
}
