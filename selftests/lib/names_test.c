// SPDX-License-Identifier: MIT
/*
 * Event names and the event string.  libpfm4 is told to take this machine for a Skylake server.
 * Runs on: host power
 */
#include "common.h"

static __attribute__((constructor)) void force_model(void)
{
#ifdef __aarch64__
	setenv("LIBPFM_FORCE_PMU", "arm_n1", 1);
#elif defined(__powerpc64__)
	setenv("LIBPFM_FORCE_PMU", "power9", 1);
#else
	setenv("LIBPFM_FORCE_PMU", "skx", 1);
#endif
	unsetenv("PFMON_SOURCE");
}

static const struct pfmon_event *only(const char *name)
{
	return pfmon_event(pfmon_new(name, NULL), 0);
}

TEST(any_letter_case)
{
	const char * const names[] = { "page-faults", "PAGE-FAULTS", "Faults", " faults\r\n" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct pfmon_event *event = only(names[i]);

		ASSERT_MONITOR(event);
		EXPECT_EQ(PERF_TYPE_SOFTWARE, event->perf_type);
		EXPECT_EQ(PERF_COUNT_SW_PAGE_FAULTS, event->perf_config[0]);
	}
}

TEST(cpu_cycles_is_known_on_any_processor)
{
	const struct pfmon_event *event = only("CPU_CYCLES");

	ASSERT_MONITOR(event);
	EXPECT_TRUE(event->core);
}

TEST(raw_codes_and_levels)
{
	const struct {
		const char *name;
		unsigned int levels;
	} cases[] = {
		{ "r1c4", PFMON_USER }, { "R1C4:K", PFMON_KERNEL }, { "r0x1c4:u", PFMON_USER },
		{ "r1c4:uk", PFMON_USER | PFMON_KERNEL }, { "r1c4:k:u", PFMON_USER | PFMON_KERNEL },
		{ "r1c4:u=0", PFMON_KERNEL }, { "r1c4:u=0:k=1", PFMON_KERNEL },
		{ "r1c4:kpp", PFMON_KERNEL }, { "{r1c4}:k", PFMON_KERNEL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct pfmon_event *event = only(cases[i].name);

		ASSERT_MONITOR(event);
		EXPECT_TRUE(event->core);
		EXPECT_EQ(0x1c4, event->perf_config[0]);
		EXPECT_EQ(cases[i].levels, event->levels) TH_LOG("%s", cases[i].name);
	}
}

TEST(default_levels_yield_to_modifiers)
{
	struct pfmon *mon = pfmon_new("cycles,cycles:u", OPTIONS(.levels = PFMON_KERNEL));

	ASSERT_MONITOR(mon);
	EXPECT_EQ(PFMON_KERNEL, pfmon_event(mon, 0)->levels);
	EXPECT_EQ(PFMON_USER, pfmon_event(mon, 1)->levels);
}

/* The codes are those of the vendors' manuals. */
TEST(manual_names_and_presets)
{
	const struct {
		const char *name;
		uint64_t config;
	} cases[] = {
#ifdef __aarch64__
		{ "l1d_cache_refill", 0x03 }, { "arm_n1::BR_RETIRED:u", 0x21 }, { "papi_l2_dcm", 0x17 },
#elif defined(__powerpc64__)
		{ "pm_br_mpred_cmpl", 0x400f6 }, { "power9::PM_RUN_INST_CMPL:u", 0x400fa },
#else
		{ "BR_INST_RETIRED:CONDITIONAL", 0x01c4 }, { "br_inst_retired.conditional:uk", 0x01c4 },
		{ "skx::L1D:REPLACEMENT", 0x0151 }, { "papi_l1_dcm", 0x0151 },
		{ "PAPI_LD_INS", 0x81d0 }, { "UOPS_ISSUED:ANY:c=1:i=1:k", 0x0180010e },
#endif
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct pfmon_event *event = only(cases[i].name);

		ASSERT_MONITOR(event);
		EXPECT_EQ(cases[i].config, event->perf_config[0]) TH_LOG("%s", cases[i].name);
		EXPECT_STRNE("", event->description);
	}
}

TEST(terms_keep_their_commas)
{
	struct pfmon *mon = pfmon_new("cs,SOFTWARE/config1=0,config=0x2/k,task-clock", NULL);

	ASSERT_MONITOR(mon);
	ASSERT_EQ(3, pfmon_event_count(mon));
	EXPECT_STREQ("SOFTWARE/config1=0,config=0x2/k", pfmon_event(mon, 1)->name);
	EXPECT_EQ(PERF_COUNT_SW_PAGE_FAULTS, pfmon_event(mon, 1)->perf_config[0]);
	EXPECT_EQ(PFMON_KERNEL, pfmon_event(mon, 1)->levels);
	EXPECT_STREQ("msec", pfmon_event(mon, 2)->unit);
}

TEST(near_misses_get_a_suggestion)
{
	const char * const cases[][2] = {
		{ "instrutcions", "'instructions'" }, { "cycle:u", "'cycles'" },
		{ "page_faults", "'page-faults'" }, { "PAPI_TOT_IN", "'PAPI_TOT_INS'" },
		{ "L1-dcache-load-miss", "'L1-dcache-load-misses'" },
#ifdef __x86_64__
		{ "L1D:REPLACMENT", "'L1D:REPLACEMENT'" },
#endif
		{ "zzzzzzzzzzzz", "pfmon -l" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(NULL, pfmon_new(cases[i][0], NULL));
		EXPECT_CONTAINS(pfmon_error(), cases[i][1]);
	}
}

TEST(malformed_strings)
{
	const struct {
		const char *events;
		int error;
		const char *message;
	} cases[] = {
		{ "", EINVAL, "no event" }, { " , ,", EINVAL, "no event" }, { "{}", EINVAL, "no event" },
		{ "{cs,faults", EINVAL, "unclosed" }, { "cs}", EINVAL, "unopened" },
		{ "{cs,{faults}}", EINVAL, "nested" }, { "{cs;faults}", EINVAL, "unclosed" },
		{ "cycles instructions", EINVAL, "put commas" },
		{ "cycles:x", EINVAL, "modifier" }, { "cycles:u=0:k=0", EINVAL, "no level" },
		{ "software/config=2", EINVAL, "malformed" }, { "software/config=x/", EINVAL, "number" },
		{ "software/colour=1/", ENOENT, "colour" }, { "nowhere/event=1/", ENOENT, "no PMU named" },
		{ "cs:u", EINVAL, "only in the kernel" }, { "r12345678123456789", ENOENT, "no event" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_REFUSED(!pfmon_new(cases[i].events, NULL), cases[i].error, cases[i].message);
}

TEST(limits)
{
	char name[600] = {};

	EXPECT_EQ(16384, pfmon_event_count(pfmon_new(repeated("cs", 16384), NULL)));
	EXPECT_REFUSED(!pfmon_new(repeated("cs", 16385), NULL), E2BIG, "16384");
	EXPECT_REFUSED(!pfmon_new(memset(name, 'x', 511), NULL), ENOENT, "no event");
	EXPECT_REFUSED(!pfmon_new(memset(name, 'x', 512), NULL), ENAMETOOLONG, "longer");
}

TEST(random_strings_parse_or_explain)
{
	const char * const pieces[] = {
		"cs", "r8", "software", "config", "=", "2", "/", ",", ";", "{", "}", ":", "u", "k", " ",
		"faults", "\xff", "%n", "..",
	};
	int parsed = 0;

	srand(1);
	for (int round = 0; round < 3000; round++) {
		char text[128] = "";
		struct pfmon *mon;

		for (int count = 1 + rand() % 6; count--;)
			strcat(text, pieces[rand() % ARRAY_SIZE(pieces)]);
		errno = 0;
		mon = pfmon_new(text, NULL);
		ASSERT_TRUE(mon || errno) TH_LOG("%s", text);
		for (size_t i = 0; i < pfmon_event_count(mon); i++)
			ASSERT_NE(NULL, strstr(text, pfmon_event(mon, i)->name));
		parsed += mon != NULL;
		pfmon_close(mon);
	}
	EXPECT_LT(100, parsed);
}

TEST(options_by_size)
{
	struct {
		struct pfmon_options options;
		uint64_t newer;
	} longer = { .options.size = sizeof(longer) };
	struct pfmon_options shorter = { offsetof(struct pfmon_options, levels), .levels = ~0U };

	EXPECT_NE(NULL, pfmon_new("cs", &shorter));
	EXPECT_NE(NULL, pfmon_new("cs", &longer.options));
	longer.newer = 1;
	EXPECT_REFUSED(!pfmon_new("cs", &longer.options), E2BIG, "upgrade");
	EXPECT_REFUSED(!pfmon_new("cs", &(struct pfmon_options){}), EINVAL, ".size");
	EXPECT_REFUSED(!pfmon_new("cs", OPTIONS(.flags = 1ULL << 40)), EINVAL, "unknown flag");
	EXPECT_REFUSED(!pfmon_new("cs", OPTIONS(.pid = 1)), EINVAL, ".target");
	EXPECT_REFUSED(!pfmon_new("cs", OPTIONS(.stack_bytes = 61441)), EINVAL, "61440");
	EXPECT_REFUSED(!pfmon_new("cs", OPTIONS(.target = PFMON_TARGET_CPUS, .cpus = "3-1")), EINVAL,
		       "0,2-5");
	EXPECT_REFUSED(!pfmon_new("cs", OPTIONS(.target = PFMON_TARGET_CPUS, .cpus = "0,8000")),
		       ENODEV, "CPU 8000");
}

TEST(calls_after_a_failed_open_keep_its_message)
{
	struct pfmon *mon = pfmon_open("cycels", NULL);
	struct pfmon_count count;

	EXPECT_EQ(-1, pfmon_start(mon));
	EXPECT_EQ(-1, pfmon_read(mon, &count, 1));
	EXPECT_EQ(-1, pfmon_read_raw(mon, &count.raw));
	EXPECT_CONTAINS(pfmon_error(), "'cycles'");
	pfmon_close(mon);
}

TEST_HARNESS_MAIN
