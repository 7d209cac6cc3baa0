// SPDX-License-Identifier: MIT
/* The component as PAPI sees it.  Names and presets come from PAPI's own libpfm4 table. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "component.h"

#include <components/perf_event/pe_libpfm4_events.h>

unsigned int papi_forks;

static struct native_event_table_t table;

const struct native_event_t *papi_native_event(int code)
{
	int index = _papi_hwi_get_ntv_idx((unsigned int)code);

	if (index >= 0 && index < table.num_native_events)
		return &table.native_events[index];
	/* PAPI knows no index for an event that it came upon by enumeration. */
	for (index = table.num_native_events; index--;)
		if (table.native_events[index].papi_event_code == code)
			return &table.native_events[index];
	return NULL;
}

int papi_failure(void)
{
	int error = errno;

	PAPIERROR("%s", pfmon_error());
	errno = error;
	switch (error) {
	case EACCES:
	case EPERM:
		return PAPI_EPERM;
	case EBUSY:
	case ENOSPC:
		return PAPI_ECNFLCT;
	case ENOENT:
		return PAPI_ENOEVNT;
	case ENODEV:
	case EOPNOTSUPP:
		return PAPI_ENOSUPP;
	case ENOMEM:
		return PAPI_ENOMEM;
	case EINVAL:
		return PAPI_EINVAL;
	default:
		return PAPI_ESYS;
	}
}

static int enumerate(unsigned int *code, int modifier)
{
	return _pe_libpfm4_ntv_enum_events(code, modifier, _perfmon_vector.cmp_info.CmpIdx, &table);
}

static int name_to_code(const char *name, unsigned int *code)
{
	return _pe_libpfm4_ntv_name_to_code(name, code, _perfmon_vector.cmp_info.CmpIdx, &table);
}

static int code_to_name(unsigned int code, char *name, int size)
{
	return _pe_libpfm4_ntv_code_to_name(code, name, size, &table);
}

static int code_to_description(unsigned int code, char *text, int size)
{
	return _pe_libpfm4_ntv_code_to_descr(code, text, size, &table);
}

static int code_to_info(unsigned int code, PAPI_event_info_t *info)
{
	return _pe_libpfm4_ntv_code_to_info(code, info, &table);
}

static void count_fork(void)
{
	papi_forks++;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, count_fork);
}

static int disable(PAPI_component_info_t *info, int error, const char *reason)
{
	snprintf(info->disabled_reason, sizeof(info->disabled_reason), "%s", reason);
	info->disabled = error;
	return error;
}

/* Stops the walk at the processor's own counters. */
static int describe_core(const struct pfmon_pmu *pmu, void *data)
{
	PAPI_component_info_t *info = data;

	if (!pmu->core)
		return 0;
	if (!pmu->usable) {
		disable(info, PAPI_ECMP, pmu->reason);
		return 1;
	}
	if (pmu->counters)
		info->num_cntrs = (int)pmu->counters;
	if (pmu->source == PFMON_SOURCE_MODULE)
		snprintf(info->description, sizeof(info->description),
			 "CPU counters, through the perfmon module");
	else
		snprintf(info->description, sizeof(info->description),
			 "CPU counters, through perf_event: %s", pmu->reason);
	return 1;
}

/* Programs ask whether a preset exists before they use it, and perf would count 0 for these. */
static void withdraw_absent_presets(PAPI_component_info_t *info)
{
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		hwi_presets_t *preset = &_papi_hwi_presets[i];
		bool absent = false;

		for (unsigned int k = 0; k < preset->count && !absent; k++)
			absent = papi_event_is_absent((int)preset->code[k]);
		info->num_preset_events -= absent;
		while (absent && preset->count)
			free(preset->name[--preset->count]);
	}
}

static int start_up(int index)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	PAPI_component_info_t *info = &_perfmon_vector.cmp_info;
	int error;

	pthread_once(&once, watch_forks);
	info->CmpIdx = index;
	info->hardware_intr_sig = SIGRTMIN + 2;
	error = _papi_libpfm4_init(&_perfmon_vector) ?:
		_pe_libpfm4_init(&_perfmon_vector, index, &table, PMU_TYPE_CORE | PMU_TYPE_OS);
	if (pfmon_each_pmu(describe_core, info) < 0)
		return disable(info, PAPI_ESYS, pfmon_error());
	if (error && !info->disabled)
		return disable(info, error, "libpfm4 does not know this processor; upgrade it");
	if (!info->disabled)
		withdraw_absent_presets(info);
	return info->disabled;
}

static int shut_down(void)
{
	_pe_libpfm4_shutdown(&_perfmon_vector, &table);
	return _papi_libpfm4_shutdown(&_perfmon_vector);
}

/* Threads have no state apart from their event sets. */
static int nothing_to_do(void *context)
{
	return PAPI_OK;
}

papi_vector_t _perfmon_vector = {
	.cmp_info = {
		.name = "perfmon",
		.short_name = "perfmon",
		.description = "CPU counters",
		.version = PFMON_VERSION,
		.num_mpx_cntrs = MAX_EVENTS,
		.default_domain = PAPI_DOM_USER,
		.available_domains = PAPI_DOM_USER | PAPI_DOM_KERNEL,
		.default_granularity = PAPI_GRN_THR,
		.available_granularities = PAPI_GRN_THR | PAPI_GRN_SYS,
		.hardware_intr = 1,
		.kernel_multiplex = 1,
		.attach = 1,
		/* Not needed, but with it clients hold a child until they have attached. */
		.attach_must_ptrace = 1,
		.cpu = 1,
		.inherit = 1,
		.cntr_umasks = 1,
	},
	.size = {
		.context = sizeof(int),
		.control_state = sizeof(struct event_set),
		.reg_value = sizeof(int),
		.reg_alloc = sizeof(int),
	},

	.init_component = start_up,
	.shutdown_component = shut_down,
	.init_thread = nothing_to_do,
	.shutdown_thread = nothing_to_do,

	.ntv_enum_events = enumerate,
	.ntv_name_to_code = name_to_code,
	.ntv_code_to_name = code_to_name,
	.ntv_code_to_descr = code_to_description,
	.ntv_code_to_info = code_to_info,

	.init_control_state = papi_set_init,
	.allocate_registers = papi_set_remember,
	.update_control_state = papi_set_events,
	.set_domain = papi_set_domain,
	.ctl = papi_set_option,
	.set_overflow = papi_set_overflow,

	.start = papi_set_start,
	.stop = papi_set_stop,
	.read = papi_set_read,
	.reset = papi_set_reset,
	.dispatch_timer = papi_on_timer,
};
