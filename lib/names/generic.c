// SPDX-License-Identifier: MIT
/* perf's own names: generic hardware, cache and software events, raw codes and tracepoints. */
#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "../util.h"
#include "names.h"

#ifdef __aarch64__
#define ON_ARM true
#else
#define ON_ARM false
#endif

struct generic {
	struct {
		uint32_t type;
		uint64_t config;
	};
	const char *name;
	const char *synonym;
	const char *arm_alias;		/* elsewhere, sysfs uses the synonym or the name */
	const char *description;
};

#define HARDWARE(id) { PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id }
#define SOFTWARE(id) { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id }
#define CACHE_CONFIG(cache, operation, miss) ((cache) | (operation) << 8 | (miss) << 16)
#define CACHE_READ(cache, miss) \
	CACHE_CONFIG(PERF_COUNT_HW_CACHE_##cache, PERF_COUNT_HW_CACHE_OP_READ, miss)

static const struct generic generics[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles", "cpu_cycles", "Processor cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL, "inst_retired", "Instructions retired" },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL, "l1d_cache",
	  "Cache accesses; which cache depends on the processor" },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL, "l1d_cache_refill",
	  "Cache misses; which cache depends on the processor" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions", "br_retired",
	  "Branches retired" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL, "br_mis_pred", "Mispredicted branches" },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL, "bus_cycles", "Bus cycles" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "idle-cycles-frontend", "stalled-cycles-frontend",
	  "stall_frontend", "Cycles in which the front end delivered nothing" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "idle-cycles-backend", "stalled-cycles-backend",
	  "stall_backend", "Cycles in which the back end accepted nothing" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL, NULL, "Cycles at the nominal frequency" },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL, NULL, "Time by each CPU's clock" },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL, NULL, "Time on a CPU, in either mode" },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults", NULL, "Page faults" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs", NULL, "Context switches" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations", NULL, "Moves to another CPU" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL, NULL, "Page faults that needed no I/O" },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL, NULL, "Page faults that needed I/O" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL, NULL,
	  "Unaligned accesses that the kernel mended" },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL, NULL,
	  "Instructions that the kernel emulated" },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches", NULL, NULL,
	  "Context switches to another cgroup" },
};

/* In the order of enum perf_hw_cache_id and enum perf_hw_cache_op_id. */
static const char * const caches[] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};

static const char * const cache_operations[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

#define CACHE_EVENTS (ARRAY_SIZE(caches) * ARRAY_SIZE(cache_operations) * 2)

static const struct {
	uint64_t config;
	const char *alias;
} arm_cache_aliases[] = {
	{ CACHE_READ(L1D, 0), "l1d_cache" },	{ CACHE_READ(L1D, 1), "l1d_cache_refill" },
	{ CACHE_READ(L1I, 0), "l1i_cache" },	{ CACHE_READ(L1I, 1), "l1i_cache_refill" },
	{ CACHE_READ(LL, 0), "ll_cache_rd" },	{ CACHE_READ(LL, 1), "ll_cache_miss_rd" },
	{ CACHE_READ(DTLB, 0), "l1d_tlb" },	{ CACHE_READ(DTLB, 1), "l1d_tlb_refill" },
	{ CACHE_READ(ITLB, 0), "l1i_tlb" },	{ CACHE_READ(ITLB, 1), "l1i_tlb_refill" },
	{ CACHE_READ(BPU, 0), "br_pred" },	{ CACHE_READ(BPU, 1), "br_mis_pred" },
};

/* Writes the name of cache event number @index, and returns its config. */
static uint64_t cache_event(char name[PFM_NAME_MAX], size_t index)
{
	size_t miss = index % 2;
	size_t operation = index / 2 % ARRAY_SIZE(cache_operations);
	size_t cache = index / 2 / ARRAY_SIZE(cache_operations);

	snprintf(name, PFM_NAME_MAX, "%s-%s", caches[cache], cache_operations[operation][miss]);
	return CACHE_CONFIG(cache, operation, miss);
}

static const struct generic *generic_of(const struct pfm_code *code)
{
	for (size_t i = 0; i < ARRAY_SIZE(generics); i++)
		if (generics[i].type == code->type && generics[i].config == code->config[0])
			return &generics[i];
	return NULL;
}

static const char *alias_of(const struct pfm_code *code)
{
	const struct generic *generic = generic_of(code);

	if (generic)
		return ON_ARM ? generic->arm_alias : generic->synonym ?: generic->name;
	if (!ON_ARM || code->type != PERF_TYPE_HW_CACHE)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(arm_cache_aliases); i++)
		if (arm_cache_aliases[i].config == code->config[0])
			return arm_cache_aliases[i].alias;
	return NULL;
}

/*
 * The module takes the processor's own codes, which sysfs gives.  sysfs also
 * leaves out what the hardware lacks, which arm64's driver would count as 0.
 */
static void complete_hardware(struct pfm_code *code)
{
	bool branches = code->type == PERF_TYPE_HARDWARE &&
			code->config[0] == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	const char *alias = alias_of(code);

	code->core = true;
	strcpy(code->pmu, pfm_core_pmu()->name);
	if (alias && pfm_sysfs_core_alias(code, alias))
		return;
	if (ON_ARM && branches && pfm_sysfs_core_alias(code, "pc_write_retired"))
		return;
	code->absent = ON_ARM && alias;
	code->perf_only = "only the kernel's driver knows this event's code";
}

static void complete_software(struct pfm_code *code)
{
	strcpy(code->pmu, "software");
	switch (code->config[0]) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		code->scale = 1e-6;
		strcpy(code->unit, "msec");
		break;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
	case PERF_COUNT_SW_CPU_MIGRATIONS:
	case PERF_COUNT_SW_CGROUP_SWITCHES:
		code->kernel_only = true;
		break;
	}
}

void pfm_generic_complete(struct pfm_code *code)
{
	if (code->type == PERF_TYPE_SOFTWARE) {
		complete_software(code);
	} else if (code->type == PERF_TYPE_TRACEPOINT) {
		strcpy(code->pmu, "tracepoint");
		code->kernel_only = true;
	} else {
		complete_hardware(code);
	}
}

bool pfm_code_has_levels(const struct pfm_code *code)
{
	return code->core || code->type == PERF_TYPE_SOFTWARE || code->type == PERF_TYPE_TRACEPOINT;
}

static bool lookup_named(struct pfm_code *code, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(generics); i++) {
		const struct generic *generic = &generics[i];

		if (strcasecmp(name, generic->name) != 0 &&
		    (!generic->synonym || strcasecmp(name, generic->synonym) != 0))
			continue;
		code->type = generic->type;
		code->config[0] = generic->config;
		code->description = generic->description;
		strcpy(code->canonical, generic->name);
		return true;
	}
	for (size_t i = 0; strchr(name, '-') && i < CACHE_EVENTS; i++) {
		code->config[0] = cache_event(code->canonical, i);
		if (strcasecmp(name, code->canonical) != 0)
			continue;
		code->type = PERF_TYPE_HW_CACHE;
		code->description = "A generic cache event; the kernel chooses its meaning";
		return true;
	}
	return false;
}

static bool lookup_raw(struct pfm_code *code, const char *name)
{
	const char *digits = name + (strncasecmp(name, "r0x", 3) != 0 ? 1 : 3);
	size_t length = strspn(digits, "0123456789abcdefABCDEF");

	if ((*name != 'r' && *name != 'R') || !length || length > 16 || digits[length])
		return false;
	code->type = PERF_TYPE_RAW;
	code->config[0] = strtoull(digits, NULL, 16);
	code->description = "A raw event code";
	snprintf(code->canonical, PFM_NAME_MAX, "r%jx", (uintmax_t)code->config[0]);
	return true;
}

int pfm_generic_lookup(struct pfm_code *code, const char *name)
{
	if (lookup_raw(code, name))
		pfm_sysfs_complete(code);
	else if (lookup_named(code, name))
		pfm_generic_complete(code);
	else
		return 0;
	return 1;
}

int pfm_generic_each(pfm_name_visit *visit, void *data)
{
	char name[PFM_NAME_MAX];
	int result = 0;

	for (size_t i = 0; !result && i < ARRAY_SIZE(generics); i++) {
		result = visit(generics[i].name, data);
		if (!result && generics[i].synonym)
			result = visit(generics[i].synonym, data);
	}
	for (size_t i = 0; !result && i < CACHE_EVENTS; i++) {
		cache_event(name, i);
		result = visit(name, data);
	}
	return result;
}

int pfm_tracepoint_lookup(struct pfm_code *code, const char *name)
{
	char *colon;
	long id;

	if (strchr(name, '.') || !strchr(name, ':'))
		return 0;
	/* Letter case apart, the name is the path. */
	for (size_t i = 0; i <= strlen(name); i++)
		code->canonical[i] = (char)tolower((unsigned char)name[i]);
	colon = strchr(code->canonical, ':');
	if (pfm_file_number(&id, "/sys/kernel/tracing/events/%.*s/%s/id",
			    (int)(colon - code->canonical), code->canonical, colon + 1))
		return 0;
	code->type = PERF_TYPE_TRACEPOINT;
	code->config[0] = (uint64_t)id;
	code->description = PFM_TRACEPOINT_DESCRIPTION;
	pfm_generic_complete(code);
	return 1;
}
