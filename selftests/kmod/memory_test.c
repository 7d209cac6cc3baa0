// SPDX-License-Identifier: MIT
/*
 * What contexts and threads cost in kernel memory, and who is charged for it.
 *
 * Runs on: exact
 */
#include <sys/stat.h>

#include "test.h"

#define ROOT	"/sys/fs/cgroup/"
#define THREADS	128

static char group[64];

static char *group_file(const char *name)
{
	static char path[128];

	snprintf(path, sizeof(path), "%s/%s", group, name);
	return path;
}

/* The bytes of kernel memory that a job is charged, in a cgroup of its own. */
static long charged_for(job_fn job, long argument)
{
	struct worker worker = worker_new();
	long bytes;

	snprintf(group, sizeof(group), ROOT "perfmon-test-%d", worker.pid);
	MUST(write_text(ROOT "cgroup.subtree_control", "+memory"));
	MUST(mkdir(group, 0755));
	MUST(write_number(group_file("cgroup.procs"), worker.pid));
	worker_run(worker, job, argument);
	/* Long enough for the statistics to be gathered. */
	sleep(3);
	bytes = MUST(read_field(group_file("memory.stat"), "\nkernel "));
	worker_kill(worker);
	rmdir(group);
	return bytes;
}

static long start_threads(long monitored)
{
	if (monitored)
		MUST(ctx_load(counters(PFM_FL_INHERIT, USER_INSTRUCTIONS, free_counters()), 0,
			      PFM_LOAD_START));
	for (int i = 0; i < THREADS; i++)
		thread_new(sleep_forever, 0);
	return 0;
}

TEST_F(kmod, a_thread_is_charged_less_than_4_kib)
{
	long plain = charged_for(start_threads, false);

	EXPECT_WITHIN((charged_for(start_threads, true) - plain) / THREADS, 128, 4096);
}

static long make_sets(long n)
{
	static struct pfm_setdesc sets[PFM_MAX_SETS];
	static struct pfm_pmc pmcs[PFM_MAX_SETS];
	int fd = MUST(ctx_create(PFM_FL_INHERIT));

	for (int id = 0; id < n; id++) {
		sets[id].set_id = id;
		pmcs[id] = (struct pfm_pmc){ .reg_set = id, .reg_value = USER_INSTRUCTIONS };
	}
	MUST(call_vector(fd, PFM_IOC_CREATE_SETS, sets, n));
	MUST(call_vector(fd, PFM_IOC_WRITE_PMCS, pmcs, n));
	return MUST(ctx_load(fd, 0, PFM_LOAD_START));
}

/* A set holds at least a selector, a value, its runs and its time. */
TEST_F(kmod, sets_are_charged_to_the_cgroup)
{
	long one = charged_for(make_sets, 1), most = PFM_MAX_INHERITED_SETS;

	EXPECT_WITHIN((charged_for(make_sets, most) - one) / most, 32, 8192);
}

static long start_threads_with_sets(long n)
{
	return make_sets(n) ?: start_threads(false);
}

TEST_F(kmod, each_threads_share_of_the_sets_is_charged)
{
	long one = charged_for(start_threads_with_sets, 1);

	EXPECT_WITHIN((charged_for(start_threads_with_sets, 33) - one) / THREADS / 32, 24, 4096);
}

static long outlive_threads(long n)
{
	MUST(ctx_load(counters(PFM_FL_INHERIT, USER_INSTRUCTIONS, 2), 0, PFM_LOAD_START));
	while (n--)
		work_in_thread(0);
	return 0;
}

TEST_F(kmod, threads_that_have_exited_hold_nothing)
{
	long few = charged_for(outlive_threads, 8);

	EXPECT_LT(charged_for(outlive_threads, 2 * THREADS), few + 2 * THREADS * 64);
}

TEST_HARNESS_MAIN
