// SPDX-License-Identifier: MIT
/*
 * Seeded random calls and scribbled rings, while a bystander's count stays right.
 * FUZZ_SEED and FUZZ_RUNS in the environment choose other or more of them.
 *
 * Runs on: smp
 */
#include "../kmod/test.h"
#include "fuzz.h"

#define STEPS		1500
#define SPARE_RUNS	20

/* Calls that were all refused would have tested little. */
static bool went_deep(const struct fuzz_tally *tally)
{
	for (int command = 0; command < NR_COMMANDS; command++)
		if (!tally->accepted[command] || !tally->refused[command])
			return false;
	return tally->overflows && tally->scribbles;
}

static void fuzz_beside_a_bystander(struct __test_metadata *_metadata, int flags)
{
	struct fuzz_tally *tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	long first = strtol(getenv("FUZZ_SEED") ?: "1", NULL, 0);
	long runs = strtol(getenv("FUZZ_RUNS") ?: "2", NULL, 0), run;
	struct worker bystander = worker_new();
	int fd = counter(0, work_selector());

	ASSERT_EQ(0, ctx_load(fd, bystander.pid, PFM_LOAD_START));
	for (run = 0; run < runs || (run < runs + SPARE_RUNS && !went_deep(tally)); run++) {
		worker_begin(bystander, work, 1000);
		ASSERT_EQ(0, fuzz(first + run, STEPS, flags, tally))
			TH_LOG("seed %ld", first + run);
		worker_wait(bystander);
	}
	EXPECT_TRUE(went_deep(tally));
	if (total_of(fd, 0, 0).head.gaps == PFM_GAP_BUSY)
		EXPECT_WITHIN(read_pmd(fd, 0, 0), work_events(run * 500), work_events(run * 1001));
	else
		EXPECT_WORK(read_pmd(fd, 0, 0), run * 1000, run * CALL_OVERHEAD);
}

TEST_F_TIMEOUT(kmod, random_calls_as_root, 0)
{
	fuzz_beside_a_bystander(_metadata, 0);
}

TEST_F_TIMEOUT(kmod, random_calls_as_a_user, 0)
{
	ASSERT_EQ(0, change_setting(SYSCTL("perf_event_paranoid"), "1"));
	fuzz_beside_a_bystander(_metadata, FUZZ_UNPRIVILEGED);
}

TEST_HARNESS_MAIN
