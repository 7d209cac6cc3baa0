// SPDX-License-Identifier: MIT
/* Starting and stopping the module's contexts. */
#include <errno.h>

#include "../error.h"
#include "calls.h"
#include "module.h"

/* EINVAL is an unloaded context: its threads have exited, so there is nothing left to do. */
static int switched(const struct pfmon *mon, int result)
{
	return result && errno != EINVAL ? pfm_module_fail(mon, mon->module->events[0]) : 0;
}

static int stop_and_unload(struct pfmon *mon)
{
	struct pfm_module *module = mon->module;
	struct pfm_vector vector = {
		.size = sizeof(vector), .flags = PFM_STOP_UNLOAD, .entry_size = sizeof(*module->final),
		.count = mon->plain ? (uint32_t)module->count : 0, .entries = (uintptr_t)module->final,
	};
	int result = 0;

	if (!module->loaded)
		return 0;
	pfm_name_registers(module->final, module->plain_regs, vector.count);
	for_each_context(context, module)
		result |= ioctl(context->fd, PFM_IOC_STOP, &vector);
	module->loaded = false;
	module->has_final = mon->plain && !result;
	module->final_status = vector.status;
	return switched(mon, result);
}

static int load_and_start(struct pfmon *mon)
{
	struct pfm_module *module = mon->module;

	if (module->loaded)
		return 0;
	module->loaded = true;
	module->has_final = false;
	for_each_context(context, module) {
		if (pfm_context_load(mon, context, PFM_LOAD_START)) {
			int error = errno;

			stop_and_unload(mon);
			errno = error;
			return -1;
		}
	}
	return 0;
}

static int start(struct pfmon *mon)
{
	if (pfm_has_flag(mon, PFMON_YIELD))
		return load_and_start(mon);
	for_each_context(context, mon->module)
		if (switched(mon, pfm_start(context->fd, NULL)))
			return -1;
	return 0;
}

static int stop_only(struct pfmon *mon)
{
	int result = 0;

	for_each_context(context, mon->module)
		result |= switched(mon, pfm_stop(context->fd));
	return result;
}

static int stop(struct pfmon *mon)
{
	if (!pfm_has_flag(mon, PFMON_YIELD))
		return stop_only(mon);
	/* An unload would drop a notification, even the stop's own, and with it the next period. */
	if (mon->module->notifies && mon->module->loaded && !stop_only(mon))
		while (!pfm_restart(mon->module->contexts->fd))
			;
	return stop_and_unload(mon);
}

const struct pfm_source pfm_source_module = {
	.attach = pfm_contexts_open,
	.start = start,
	.stop = stop,
	.read = pfm_module_read,
	.read_raw = pfm_module_read_raw,
	.read_parts = pfm_module_read_parts,
	.sample_totals = pfm_module_sample_totals,
	.detach = pfm_contexts_close,
};
