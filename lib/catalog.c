// SPDX-License-Identifier: MIT
/* What this machine has: its PMUs, who serves each, and their events. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "module/module.h"
#include "perf/perf.h"

#define REASON_MAX 512

struct event_walk {
	int (*visit)(const struct pfmon_event *event, void *data);
	void *data;
};

static int visit_if_present(const char *name, void *data)
{
	struct pfm_event event = { .info = { .name = name, .levels = PFMON_USER } };
	const struct event_walk *walk = data;

	if (pfm_name_lookup(&event.code, name) != 1 || pfm_expect_present(&event.code, name))
		return 0;
	/* Only the driver knows which of the generic events it has. */
	if ((event.code.type == PERF_TYPE_HARDWARE || event.code.type == PERF_TYPE_HW_CACHE) &&
	    pfm_probe_event(&event) && errno == ENOENT)
		return 0;
	if (event.code.kernel_only || !pfm_code_has_levels(&event.code))
		event.info.levels |= PFMON_KERNEL;
	pfm_code_describe(&event.code, &event.info);
	return walk->visit(&event.info, walk->data);
}

int pfmon_each_event(int (*visit)(const struct pfmon_event *event, void *data), void *data)
{
	struct event_walk walk = { visit, data };

	return pfm_generic_each(visit_if_present, &walk) ?:
	       pfm_preset_each(visit_if_present, &walk) ?:
	       pfm_sysfs_each(visit_if_present, &walk) ?:
	       pfm_native_each(visit_if_present, &walk);
}

/* Whether perf would let this user count, as tried on a clock. */
static bool perf_permits(const char *pmu, unsigned int levels, bool host_wide)
{
	struct pfm_event clock = {
		.info = { .name = pmu, .levels = levels },
		.code = { .type = PERF_TYPE_SOFTWARE, .host_wide = host_wide },
	};

	return !pfm_probe_event(&clock);
}

static struct pfmon_pmu describe_core(char reason[REASON_MAX])
{
	struct pfmon_pmu pmu = {
		.name = pfm_core_pmu()->name, .core = true, .source = PFMON_SOURCE_PERF,
		.reason = reason,
	};
	enum pfmon_source wanted = PFMON_SOURCE_ANY;
	struct pfm_info info = {};
	int fd = pfm_source_from_environment(&wanted) ?: pfm_device_open(&info);

	snprintf(reason, REASON_MAX, "%s", fd < 0 ? pfmon_error() : "PFMON_SOURCE asks for perf");
	if (fd >= 0)
		close(fd);
	if (fd >= 0 && wanted != PFMON_SOURCE_PERF) {
		pmu.usable = true;
		pmu.source = PFMON_SOURCE_MODULE;
		pmu.reason = "the module drives the core counters";
		pmu.counters = (unsigned int)__builtin_popcountll(info.avail_pmcs);
	} else if (pfm_core_pmu()->kinds && wanted != PFMON_SOURCE_MODULE) {
		pmu.usable = perf_permits(pmu.name, PFMON_USER, false);
		pmu.counters = pmu.usable ? pfm_probe_counters() : 0;
		if (!pmu.usable)
			snprintf(reason, REASON_MAX, "%s", pfmon_error());
	}
	return pmu;
}

static struct pfmon_pmu describe_other(const char *name, char reason[REASON_MAX])
{
	struct pfmon_pmu pmu = {
		.name = name, .core = pfm_pmu_is_core(name), .source = PFMON_SOURCE_PERF,
		.reason = reason,
	};
	bool filters = pmu.core || !strcmp(name, "software");

	pmu.usable = perf_permits(name, filters ? PFMON_USER : PFMON_USER | PFMON_KERNEL,
				  pfm_pmu_is_host_wide(name));
	snprintf(reason, REASON_MAX, "%s", !pmu.usable ? pfmon_error() :
		 pmu.core ? "the module drives one kind of core" :
		 "the module drives only the core counters");
	return pmu;
}

int pfmon_each_pmu(int (*visit)(const struct pfmon_pmu *pmu, void *data), void *data)
{
	struct pfm_listing pmus = pfm_listing_open(PFM_SYSFS);
	char reason[REASON_MAX];
	struct pfmon_pmu pmu = describe_core(reason);
	int result = visit(&pmu, data);

	for (int i = 0; !result && i < pmus.count; i++) {
		if (!strcmp(pmus.entries[i]->d_name, pfm_core_pmu()->name))
			continue;
		pmu = describe_other(pmus.entries[i]->d_name, reason);
		result = visit(&pmu, data);
	}
	pfm_listing_close(&pmus);
	return result;
}
