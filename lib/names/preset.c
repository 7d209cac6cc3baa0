// SPDX-License-Identifier: MIT
/* Those of PAPI's presets that one counter can count. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "../error.h"
#include "../util.h"
#include "names.h"

/*
 * The first candidate that this processor has is taken.  Names in lower case
 * with underscores are Arm's architected events, as sysfs spells them.
 */
static const struct preset {
	const char *name;
	const char *description;
	const char *candidates[4];
} presets[] = {
	{ "PAPI_TOT_CYC", "Total cycles", { "cycles" } },
	{ "PAPI_TOT_INS", "Instructions completed", { "instructions" } },
	{ "PAPI_REF_CYC", "Reference clock cycles", { "ref-cycles" } },
	{ "PAPI_BR_INS", "Branch instructions", { "branches" } },
	{ "PAPI_BR_MSP", "Mispredicted branches", { "branch-misses" } },
	{ "PAPI_BR_CN", "Conditional branches",
	  { "BR_INST_RETIRED:COND", "BR_INST_RETIRED:CONDITIONAL",
	    "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS" } },
	{ "PAPI_BR_TKN", "Branches taken",
	  { "BR_INST_RETIRED:COND_TAKEN", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS" } },
	{ "PAPI_LD_INS", "Load instructions",
	  { "ld_retired", "MEM_INST_RETIRED:ALL_LOADS", "MEM_UOPS_RETIRED:ALL_LOADS",
	    "LS_DISPATCH:LD_DISPATCH" } },
	{ "PAPI_SR_INS", "Store instructions",
	  { "st_retired", "MEM_INST_RETIRED:ALL_STORES", "MEM_UOPS_RETIRED:ALL_STORES",
	    "LS_DISPATCH:STORE_DISPATCH" } },
	{ "PAPI_FP_OPS", "Floating-point operations", { "RETIRED_SSE_AVX_FLOPS:ANY" } },
	{ "PAPI_L1_DCA", "Level 1 data cache accesses",
	  { "l1d_cache", "DATA_CACHE_ACCESSES",
	    "LS_DISPATCH:LD_ST_DISPATCH:STORE_DISPATCH:LD_DISPATCH" } },
	{ "PAPI_L1_DCM", "Level 1 data cache misses",
	  { "l1d_cache_refill", "L1D:REPLACEMENT",
	    "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S:CHANGE_TO_X" } },
	{ "PAPI_L1_ICA", "Level 1 instruction cache accesses",
	  { "l1i_cache", "32_BYTE_INSTRUCTION_CACHE_FETCH" } },
	{ "PAPI_L1_ICM", "Level 1 instruction cache misses",
	  { "l1i_cache_refill", "L2_RQSTS:ALL_CODE_RD", "REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ" } },
	{ "PAPI_L2_DCA", "Level 2 data cache accesses",
	  { "l2d_cache", "L2_RQSTS:ALL_DEMAND_REFERENCES" } },
	{ "PAPI_L2_DCM", "Level 2 data cache misses",
	  { "l2d_cache_refill", "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C" } },
	{ "PAPI_L2_TCM", "Level 2 cache misses", { "l2d_cache_refill", "LLC_REFERENCES" } },
	{ "PAPI_L3_TCA", "Level 3 cache accesses", { "l3d_cache", "LLC_REFERENCES" } },
	{ "PAPI_L3_TCM", "Level 3 cache misses", { "l3d_cache_refill", "LLC_MISSES" } },
	{ "PAPI_TLB_DM", "Data TLB misses", { "l1d_tlb_refill", "L1_DTLB_MISS" } },
	{ "PAPI_TLB_IM", "Instruction TLB misses",
	  { "l1i_tlb_refill", "ITLB_MISSES:MISS_CAUSES_A_WALK" } },
	{ "PAPI_RES_STL", "Cycles stalled on any resource",
	  { "stall_backend", "RESOURCE_STALLS:ANY" } },
};

static int choose(struct pfm_code *code, const struct preset *preset)
{
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(preset->candidates) && preset->candidates[i]; i++) {
		struct pfm_code candidate;

		if (pfm_name_lookup(&candidate, preset->candidates[i]) != 1 || !candidate.core)
			continue;
		*code = candidate;
		code->description = preset->description;
		found = true;
		if (!code->absent)
			break;
	}
	if (!found)
		return pfm_fail(ENOENT, "no single event of this processor is %s; 'pfmon -l' lists its events",
				preset->name);
	return 1;
}

int pfm_preset_lookup(struct pfm_code *code, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(presets); i++)
		if (!strcasecmp(name, presets[i].name))
			return choose(code, &presets[i]);
	return 0;
}

int pfm_preset_each(pfm_name_visit *visit, void *data)
{
	int result = 0;

	for (size_t i = 0; !result && i < ARRAY_SIZE(presets); i++)
		result = visit(presets[i].name, data);
	return result;
}
