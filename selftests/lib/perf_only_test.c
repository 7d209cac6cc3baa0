// SPDX-License-Identifier: MIT
/*
 * Events that need more of an x86 PMU than a counter are never the module's.
 * perf counts them, beside the module's events, or its refusal is explained.
 * Runs on: x86_64:amd x86_64:intel
 */
#include "common.h"

/* Each kind by its bare code, which only the module can tell from others, and by name. */
static const char * const intel[] = {
	/* offcore */
	"r1b7", "r1bb", "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/", "OCR:DEMAND_DATA_RD_L3_HIT",
	/* for PEBS alone */
	"r1cd", "r1c6", "r1c0", "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=3", "FRONTEND_RETIRED:DSB_MISS",
	"instructions:pp",
	/* top-down */
	"r400", "r8000", "TOPDOWN:SLOTS",
	NULL,
};

static const char * const amd[] = {
	/* paired */
	"rff03", "cpu/event=3,umask=1/", "RETIRED_SSE_AVX_FLOPS:ANY",
	NULL,
};

#define for_each_name(name) \
	for (const char * const *name = at_place("intel") ? intel : amd; *name; name++)

static struct pfmon *open_beside_instructions(const char *name, enum pfmon_source source)
{
	char events[128];

	snprintf(events, sizeof(events), "instructions,%s", name);
	unsetenv("PFMON_SOURCE");
	return pfmon_open(events, OPTIONS(.source = source));
}

TEST(the_module_refuses_each_by_name)
{
	for_each_name(name) {
		struct pfmon *mon = open_beside_instructions(*name, PFMON_SOURCE_MODULE);

		EXPECT_REFUSED(!mon, EOPNOTSUPP, *name);
	}
}

TEST(perf_counts_each_or_says_that_it_cannot)
{
	int counted = 0;

	for_each_name(name) {
		struct pfmon *mon = open_beside_instructions(*name, PFMON_SOURCE_ANY);
		struct pfmon_count counts[2];

		if (!mon) {
			EXPECT_EQ(ENOENT, errno);
			EXPECT_CONTAINS(pfmon_error(), "this machine cannot count");
			EXPECT_CONTAINS(pfmon_error(), *name);
			continue;
		}
		ASSERT_OK(pfmon_start(mon));
		known_loop(MILLION);
		ASSERT_OK(pfmon_stop(mon));
		ASSERT_OK(pfmon_read(mon, counts, 2));
		EXPECT_EQ(PFMON_SOURCE_MODULE, counts[0].source);
		EXPECT_WITHIN(MILLION, MILLION + OVERHEAD, counts[0].value);
		EXPECT_EQ(PFMON_SOURCE_PERF, counts[1].source)
			TH_LOG("%s", *name);
		EXPECT_CONTAINS(pfmon_event(mon, 1)->source_reason, "needs");
		EXPECT_NE(0, counts[1].flags & PFMON_COUNTED);
		pfmon_close(mon);
		counted++;
	}
	/* The emulator has no PEBS and no top-down, but perf takes offcore and paired events. */
	EXPECT_LE(at_place("intel") ? 4 : 3, counted);
}

TEST_HARNESS_MAIN
