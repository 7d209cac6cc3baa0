// SPDX-License-Identifier: MIT
/* Choosing the source of each event, and refusing what no source can do. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "error.h"
#include "module/module.h"
#include "perf/perf.h"

static int pass_over_module(struct pfmon *mon)
{
	free(mon->passed_over);
	mon->passed_over = strdup(pfmon_error());
	return mon->passed_over ? 0 : pfm_fail_memory();
}

static int offer_to_module(struct pfmon *mon, enum pfm_care care)
{
	struct pfm_info info;
	int fd = pfm_device_open(&info);

	if (fd >= 0)
		return pfm_module_plan(mon, fd, &info, care);
	if (mon->options.source == PFMON_SOURCE_MODULE || errno == EMFILE)
		return -1;
	return pass_over_module(mon);
}

static int choose_sources(struct pfmon *mon, enum pfm_care care)
{
	bool has_core = false;

	for_each_event(event, mon) {
		if (pfm_expect_present(&event->code, event->info.name))
			return -1;
		has_core |= event->code.core;
		event->info.source = PFMON_SOURCE_PERF;
		event->info.source_reason = event->code.core ? "perf was asked for" :
					    "the module drives only the core counters";
	}
	if (!has_core || mon->options.source == PFMON_SOURCE_PERF)
		return 0;
	if (offer_to_module(mon, care))
		return -1;
	for_each_event(event, mon) {
		if (!event->code.core || event->info.source == PFMON_SOURCE_MODULE)
			continue;
		event->info.source_reason = mon->passed_over ?: event->info.source_reason;
		if (mon->options.source == PFMON_SOURCE_MODULE)
			return pfm_fail(EOPNOTSUPP, "the module cannot count '%s', as %s; let perf count it, with PFMON_SOURCE=any",
					event->info.name, event->info.source_reason);
	}
	return 0;
}

static int fail_needs_module(const char *what, const struct pfm_event *event)
{
	return pfm_fail(EOPNOTSUPP, "%s needs the module, but perf serves '%s': %s", what,
			event->info.name, event->info.source_reason);
}

static int check_blocking(const struct pfmon *mon)
{
	bool samples = false;

	for_each_event(event, mon)
		samples |= pfm_is_sampled(event);
	if (!samples || mon->options.target == PFMON_TARGET_SELF ||
	    mon->options.target == PFMON_TARGET_CPUS)
		return pfm_fail(EINVAL, "only another thread that is sampled can be held at an overflow; give a period and such a target, or do not block");
	if (mon->options.stack_bytes || pfm_has_flag(mon, PFMON_CALL_CHAIN | PFMON_SAMPLE_COUNTS |
							  PFMON_SAMPLE_RESET | PFMON_TRACE_SLICES))
		return pfm_fail(EINVAL, "the sample of a thread that is held has only its address; ask for no stacks, counts or slices, or do not block");
	return 0;
}

static int check_features(const struct pfmon *mon)
{
	static const uint64_t no_params[ARRAY_SIZE(mon->options.mux_params)];
	const struct pfmon_options *options = &mon->options;
	bool tuned = options->mux_policy || options->mux_slice_ns ||
		     memcmp(options->mux_params, no_params, sizeof(no_params)) != 0;

	if (pfm_has_flag(mon, PFMON_TRACE_SLICES) && !mon->module)
		return fail_needs_module("a trace of slices", mon->events);
	for_each_event(event, mon) {
		if (event->call && pfm_has_flag(mon, PFMON_TRACE_SLICES))
			return pfm_fail(EINVAL, "one monitor cannot both trace slices and call back; open two");
		if (event->info.source != PFMON_SOURCE_PERF)
			continue;
		if (tuned && event->code.core && !mon->module)
			return fail_needs_module("a multiplexing policy or slice", event);
		if (pfm_is_sampled(event) &&
		    pfm_has_flag(mon, PFMON_SAMPLE_COUNTS | PFMON_SAMPLE_RESET | PFMON_OVERFLOW_BLOCK))
			return fail_needs_module("blocking, or recording counts in samples,", event);
	}
	return pfm_has_flag(mon, PFMON_OVERFLOW_BLOCK) ? check_blocking(mon) : 0;
}

static int plan_for_perf(struct pfmon *mon, enum pfm_care care)
{
	bool needed = pfm_has_flag(mon, PFMON_SIDE_BAND);

	for_each_event(event, mon) {
		if (event->info.source != PFMON_SOURCE_PERF)
			continue;
		needed = true;
		if (care == PFM_THOROUGH && !event->code.core && pfm_probe_event(event))
			return -1;
	}
	if (!needed)
		return 0;
	mon->sources[mon->source_count++] = &pfm_source_perf;
	return pfm_probe_sets(mon);
}

int pfm_plan(struct pfmon *mon, enum pfm_care care)
{
	if (pfm_expect_monitor(mon))
		return -1;
	if (mon->state != PFM_NEW)
		return 0;
	mon->set_count = 0;
	if (choose_sources(mon, care) || check_features(mon) || plan_for_perf(mon, care)) {
		pfm_source_module.detach(mon);
		mon->source_count = 0;
		return -1;
	}
	if (mon->module)
		mon->sources[mon->source_count++] = &pfm_source_module;
	mon->state = PFM_PLANNED;
	return 0;
}

int pfmon_plan(struct pfmon *mon)
{
	return pfm_plan(mon, PFM_THOROUGH) ?: MAX(mon->set_count, 1);
}

/* A plan without core events has not asked the module, so that is done here. */
const char *pfmon_notice(const struct pfmon *constant)
{
	struct pfmon *mon = (struct pfmon *)constant;
	struct pfm_info info;

	if (!mon || mon->module || mon->options.source == PFMON_SOURCE_PERF)
		return NULL;
	pthread_mutex_lock(&mon->lock);
	if (!mon->passed_over) {
		int fd = pfm_device_open(&info);

		if (fd < 0)
			pass_over_module(mon);
		else
			close(fd);
	}
	pthread_mutex_unlock(&mon->lock);
	return mon->passed_over;
}
