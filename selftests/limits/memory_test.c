// SPDX-License-Identifier: MIT
/*
 * Contexts are made until descriptors or a cgroup's memory run out.
 * Runs on: slow
 */
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "kmod/test.h"

#define ROOT		"/sys/fs/cgroup/"
#define GROUP		ROOT "perfmon-full"
#define GROUP_BYTES	(4 << 20)
#define SETS		256
#define LEAST_SET_BYTES	32
#define NEVER_KILLED	(-1000)

TEST_F(kmod, a_context_takes_one_descriptor)
{
	int first = MUST(ctx_create(0));
	struct rlimit before, few;

	getrlimit(RLIMIT_NOFILE, &before);
	few = (struct rlimit){ first + 2, before.rlim_max };
	setrlimit(RLIMIT_NOFILE, &few);
	EXPECT_EQ(first + 1, ctx_create(0));
	EXPECT_EQ(-EMFILE, ctx_create(0));
	setrlimit(RLIMIT_NOFILE, &before);
}

static int add_context(void)
{
	static struct pfm_setdesc sets[SETS];
	int fd = ctx_create(0);

	for (int i = 0; i < ARRAY_SIZE(sets); i++)
		sets[i].set_id = i;
	return fd < 0 ? fd : call_vector(fd, PFM_IOC_CREATE_SETS, sets, ARRAY_SIZE(sets));
}

/* Exits with the error that ended it, if counting went on and there is room again afterwards. */
static void __attribute__((noreturn)) fill_group(int oom_score)
{
	int fd = counter(0, USER_INSTRUCTIONS), limit = MUST(open(GROUP "/memory.max", O_WRONLY));
	int error = 0;

	MUST(write_number("/proc/self/oom_score_adj", oom_score));
	/* A page fault in a full cgroup would wait for ever. */
	MUST(mlockall(MCL_CURRENT));
	MUST(write_number(GROUP "/cgroup.procs", getpid()));
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	for (int i = 0; !error && i < GROUP_BYTES / SETS / LEAST_SET_BYTES; i++)
		error = add_context();
	loop(MILLION);
	MUST(write(limit, "max", 3));
	MUST(add_context());
	_exit(read_pmd(fd, 0, 0) >= MILLION ? -error : 0);
}

/* The kernel's report of a full cgroup has a call trace. A true warning would taint it. */
static int status_in_full_group(int oom_score)
{
	long taint = MUST(read_field(SYSCTL("tainted"), ""));
	pid_t pid;
	int status;

	MUST(change_setting(SYSCTL("printk"), "4"));
	MUST(write_text(ROOT "cgroup.subtree_control", "+memory"));
	MUST(mkdir(GROUP, 0755));
	MUST(write_number(GROUP "/memory.max", GROUP_BYTES));
	pid = fork_mortal();
	if (!pid)
		fill_group(oom_score);
	status = reap(pid);
	rmdir(GROUP);
	MUST(read_field(SYSCTL("tainted"), "") == taint ? 0 : -EIO);
	return status;
}

TEST_F(kmod, a_full_cgroup_kills_as_for_any_other_memory)
{
	EXPECT_EQ(W_EXITCODE(0, SIGKILL), status_in_full_group(0));
}

TEST_F(kmod, a_full_cgroup_refuses_what_it_cannot_kill)
{
	EXPECT_EQ(W_EXITCODE(ENOMEM, 0), status_in_full_group(NEVER_KILLED));
}

TEST_HARNESS_MAIN
