// SPDX-License-Identifier: MIT
/*
 * The processor manuals' names, through libpfm4.  Starting it takes longer than
 * all the rest of a short run, so it is the last spelling to be tried.
 */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <perfmon/pfmlib_perf_event.h>

#include "../error.h"
#include "names.h"

/* libpfm4 has no locks, and its caller may have terminated it meanwhile. */
static bool start_libpfm(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	int status;

	pthread_mutex_lock(&lock);
	status = pfm_initialize();
	pthread_mutex_unlock(&lock);
	return status == PFM_SUCCESS;
}

/* The description of the one unit mask that @name has, or else of its event. */
static const char *describe(int index, const char *name)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	const char *mask = strpbrk(strstr(name, "::") ? strstr(name, "::") + 2 : name, ":.");

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return "";
	for (int i = 0; mask && i < event.nattrs; i++) {
		pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &attribute) == PFM_SUCCESS &&
		    attribute.type == PFM_ATTR_UMASK && !strcasecmp(attribute.name, mask + 1))
			return attribute.desc;
	}
	return event.desc ?: "";
}

/* Keeps the PMU, event and masks, and those modifiers that are set and are not levels. */
static void shorten(char canonical[PFM_NAME_MAX], char *full_name)
{
	size_t length = 0;
	const char *part;

	while ((part = strsep(&full_name, ":")) && length < PFM_NAME_MAX) {
		const char *value = strchr(part, '=');

		if (value && (!strcmp(value, "=0") || strstr("u=1 k=1 h=1 mh=1", part)))
			continue;
		length += (size_t)snprintf(canonical + length, PFM_NAME_MAX - length, "%s%s",
					   length ? ":" : "", part);
	}
}

int pfm_native_lookup(struct pfm_code *code, const char *name)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	char *full_name = NULL;
	pfm_perf_encode_arg_t request = { .attr = &attr, .fstr = &full_name, .size = sizeof(request) };
	int status;

	if (!start_libpfm())
		return 0;
	status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
	if (status == PFM_ERR_NOTFOUND)
		return 0;
	if (status != PFM_SUCCESS)
		return pfm_fail(EINVAL, "the event '%s' is wrong: %s", name, pfm_strerror(status));

	code->type = attr.type;
	code->config[0] = attr.config;
	code->config[1] = attr.config1;
	code->config[2] = attr.config2;
	/* A subsystem's tracepoints are masks: hundreds, each slow to ask for, and none described. */
	code->description = attr.type == PERF_TYPE_TRACEPOINT ? PFM_TRACEPOINT_DESCRIPTION :
								describe(request.idx, name);
	if (attr.exclude_user != attr.exclude_kernel)
		code->levels = attr.exclude_user ? PFMON_KERNEL : PFMON_USER;
	shorten(code->canonical, full_name);
	free(full_name);
	if (attr.type <= PERF_TYPE_HW_CACHE)
		pfm_generic_complete(code);
	else
		pfm_sysfs_complete(code);
	return 1;
}

static int each_mask(const char *prefix, int index, pfm_name_visit *visit, void *data)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	char name[PFM_NAME_MAX];
	int result = 0, masks = 0;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return 0;
	for (int i = 0; !result && i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		masks++;
		snprintf(name, sizeof(name), "%s%s:%s", prefix, event.name, mask.name);
		result = visit(name, data);
	}
	snprintf(name, sizeof(name), "%s%s", prefix, event.name);
	return masks ? result : visit(name, data);
}

int pfm_native_each(pfm_name_visit *visit, void *data)
{
	int result = 0;

	if (!start_libpfm())
		return 0;
	for (pfm_pmu_t id = PFM_PMU_NONE; !result && id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
		char prefix[PFM_PMU_NAME_MAX] = "";

		/* Its generic PMU only renames what perf's spelling has. */
		if (pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		if (pmu.type != PFM_PMU_TYPE_CORE)
			snprintf(prefix, sizeof(prefix), "%s::", pmu.name);
		for (int i = pmu.first_event; !result && i >= 0; i = pfm_get_event_next(i))
			result = each_mask(prefix, i, visit, data);
	}
	return result;
}
