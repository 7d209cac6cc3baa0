/* SPDX-License-Identifier: MIT */
/* Event names, in each of their spellings, and what they mean on this machine. */
#ifndef PFMON_NAMES_H
#define PFMON_NAMES_H

#include <stdbool.h>
#include <stdint.h>

#include <pfmon.h>

#define PFM_SYSFS "/sys/bus/event_source/devices"
#define PFM_NAME_MAX 512
#define PFM_PMU_NAME_MAX 64
#define PFM_TRACEPOINT_DESCRIPTION "A kernel tracepoint"

/* A resolved name.  It owns nothing, so it can be copied. */
struct pfm_code {
	char pmu[PFM_PMU_NAME_MAX];	/* stands for every PMU that pfm_pmu_matches() */
	char unit[24];
	const char *description;
	double scale;
	uint32_t type;
	uint64_t config[3];
	unsigned int levels;		/* those that the name asks for */
	unsigned int precise;
	bool core;
	bool host_wide;
	bool kernel_only;
	bool absent;			/* this machine's PMU is known to lack it */
	const char *perf_only;		/* why the module cannot serve this core event */
	char canonical[PFM_NAME_MAX];	/* last, so that a copy can end with its text */
};

/* Fails with a suggestion if there is no such name. */
int pfm_name_resolve(struct pfm_code *code, const char *name);

/* Points @event into @code. */
void pfm_code_describe(const struct pfm_code *code, struct pfmon_event *event);

/* Whether the code's PMU can tell privilege levels apart. */
bool pfm_code_has_levels(const struct pfm_code *code);

/* The processor's own PMU; the first, if its cores are of several kinds. */
struct pfm_core {
	char name[PFM_PMU_NAME_MAX];
	uint32_t type;
	unsigned int kinds;		/* 0 if there is no PMU */
};

const struct pfm_core *pfm_core_pmu(void);
bool pfm_pmu_is_core(const char *pmu);
bool pfm_pmu_is_host_wide(const char *pmu);

/* Whether @pmu is @pattern, or one of its numbered instances: imc for uncore_imc_2. */
bool pfm_pmu_matches(const char *pmu, const char *pattern);

/*
 * Each spelling has a lookup, which takes a name without modifiers and returns
 * 1 if it is its own, 0 if it is not, and -1 if it is but is wrong; and a walk
 * over its names.
 */
typedef int pfm_name_visit(const char *name, void *data);

int pfm_generic_lookup(struct pfm_code *code, const char *name);
int pfm_generic_each(pfm_name_visit *visit, void *data);
int pfm_preset_lookup(struct pfm_code *code, const char *name);
int pfm_preset_each(pfm_name_visit *visit, void *data);
int pfm_sysfs_lookup(struct pfm_code *code, const char *name);
int pfm_sysfs_each(pfm_name_visit *visit, void *data);
int pfm_native_lookup(struct pfm_code *code, const char *name);
int pfm_native_each(pfm_name_visit *visit, void *data);
int pfm_tracepoint_lookup(struct pfm_code *code, const char *name);

/* All of the lookups in turn. */
int pfm_name_lookup(struct pfm_code *code, const char *name);

/* Completes a code that has one of perf's generic types. */
void pfm_generic_complete(struct pfm_code *code);

/* Completes a code from the PMU that has its type. */
void pfm_sysfs_complete(struct pfm_code *code);

/* Encodes the core PMU's @alias; false if it has none. */
bool pfm_sysfs_core_alias(struct pfm_code *code, const char *alias);

/* The known name that @name is most likely a slip for; false if none is close. */
bool pfm_name_suggest(char suggestion[PFM_NAME_MAX], const char *name);

#endif
