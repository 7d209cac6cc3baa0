// SPDX-License-Identifier: MIT
/*
 * An unprivileged user may do what perf_event would let them, and no more.
 *
 * Runs on: exact
 */
#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "test.h"

#define USER_ID		1000
#define OTHER_ID	1001

static long become(uid_t id, uint64_t capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = {};

	for (int i = 0; i < 2; i++)
		sets[i].effective = sets[i].permitted = capabilities >> 32 * i;
	MUST(prctl(PR_SET_KEEPCAPS, 1));
	MUST(setgroups(0, NULL) | setresgid(id, id, id) | setresuid(id, id, id));
	MUST(syscall(SYS_capset, &header, sets));
	MUST(prctl(PR_SET_DUMPABLE, 1));
	return MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
}

static long become_user(long capabilities)
{
	return become(USER_ID, capabilities);
}

static long become_other(long unused)
{
	return become(OTHER_ID, 0);
}

static struct worker user_with(uint64_t capabilities)
{
	struct worker worker = worker_new();

	worker_run(worker, become_user, capabilities);
	return worker;
}

static void set_paranoid(const char *level)
{
	MUST(change_setting(SYSCTL("perf_event_paranoid"), level));
}

/* Each returns the first error on the way to counting. */
static long try(uint32_t flags, uint64_t value, pid_t target)
{
	int fd = ctx_create(flags), error;

	if (fd < 0)
		return fd;
	error = ctx_write_pmc(fd, 0, 0, value) ?: ctx_load(fd, target, PFM_LOAD_START);
	close(fd);
	return error;
}

static long try_thread(long pid)
{
	return try(0, USER_INSTRUCTIONS, pid);
}

static long try_blocking(long pid)
{
	return try(PFM_FL_NOTIFY_BLOCK, USER_INSTRUCTIONS, pid);
}

static long try_kernel(long unused)
{
	return try(0, KERNEL_INSTRUCTIONS, 0);
}

static long try_cpu(long cpu)
{
	return try(PFM_FL_SYSTEM_WIDE, USER_INSTRUCTIONS, cpu);
}

static long permitted(long unused)
{
	return device_info().flags & (PFM_INFO_MAY_COUNT | PFM_INFO_MAY_KERNEL | PFM_INFO_MAY_CPU);
}

TEST_F(kmod, paranoid_levels_and_capabilities)
{
	uint64_t capabilities[] = { 0, BIT(CAP_SYS_PTRACE), BIT(CAP_PERFMON), BIT(CAP_SYS_ADMIN) };
	static const char *const levels[] = { "-1", "0", "1", "2", "3" };

	for (int level = -1; level <= 3; level++) {
		set_paranoid(levels[level + 1]);
		for (int i = 0; i < ARRAY_SIZE(capabilities); i++) {
			bool admin = capabilities[i] == BIT(CAP_SYS_ADMIN);
			bool perfmon = admin || capabilities[i] == BIT(CAP_PERFMON);
			bool count = level <= 2 || admin;
			bool kernel = count && (level <= 1 || perfmon);
			bool cpu = count && (level <= 0 || perfmon);
			struct worker user = user_with(capabilities[i]);

			EXPECT_EQ(count ? 0 : -EACCES, worker_run(user, try_thread, 0));
			EXPECT_EQ(kernel ? 0 : -EACCES, worker_run(user, try_kernel, 0));
			EXPECT_EQ(cpu ? 0 : -EACCES, worker_run(user, try_cpu, 0));
			EXPECT_EQ(count * PFM_INFO_MAY_COUNT | kernel * PFM_INFO_MAY_KERNEL |
				  cpu * PFM_INFO_MAY_CPU, worker_run(user, permitted, 0));
			ASSERT_TRUE(__test_passed(_metadata))
				TH_LOG("at level %d with capabilities %#lx", level,
				       capabilities[i]);
			worker_exit(user);
		}
	}
}

static long enter_user_namespace(long unused)
{
	return MUST(unshare(CLONE_NEWUSER));
}

TEST_F(kmod, a_user_namespace_grants_nothing)
{
	struct worker user = user_with(0);

	set_paranoid("2");
	worker_run(user, enter_user_namespace, 0);
	EXPECT_EQ(0, worker_run(user, try_thread, 0));
	EXPECT_EQ(-EACCES, worker_run(user, try_kernel, 0));
	EXPECT_EQ(-EACCES, worker_run(user, try_cpu, 0));
	EXPECT_EQ(-EPERM, worker_run(user, try_thread, getpid()));
}

static long set_dumpable(long dumpable)
{
	return MUST(prctl(PR_SET_DUMPABLE, dumpable));
}

TEST_F(kmod, other_processes_follow_the_rules_of_ptrace)
{
	struct worker user = user_with(0), own = user_with(0), other = worker_new();
	struct worker tracer = user_with(BIT(CAP_SYS_PTRACE));
	struct worker observer = user_with(BIT(CAP_PERFMON));

	set_paranoid("-1");
	worker_run(other, become_other, 0);
	EXPECT_EQ(0, worker_run(user, try_thread, own.pid));
	EXPECT_EQ(0, worker_run(user, try_blocking, own.pid));
	EXPECT_EQ(-EPERM, worker_run(user, try_thread, other.pid));
	EXPECT_EQ(-EPERM, worker_run(user, try_thread, getpid()));
	/* The same user, but with a capability that the caller lacks. */
	EXPECT_EQ(-EPERM, worker_run(user, try_thread, observer.pid));
	EXPECT_EQ(0, worker_run(tracer, try_thread, other.pid));
	EXPECT_EQ(0, worker_run(tracer, try_blocking, other.pid));
	EXPECT_EQ(0, worker_run(observer, try_thread, other.pid));
	EXPECT_EQ(-EPERM, worker_run(observer, try_blocking, other.pid));
	worker_run(own, set_dumpable, 0);
	EXPECT_EQ(-EPERM, worker_run(user, try_thread, own.pid));
	EXPECT_EQ(0, worker_run(own, try_thread, 0));
}

TEST_F(kmod, a_passed_descriptor_gives_its_values_and_no_more)
{
	struct worker target = worker_new();
	int loaded = sampler(0, 1, USER_INSTRUCTIONS, BIT(40));
	int kernel = counter(0, KERNEL_INSTRUCTIONS);
	int cpu = counter(PFM_FL_SYSTEM_WIDE, USER_CYCLES);
	struct perf_event_mmap_page *ring;

	set_paranoid("2");
	ASSERT_EQ(0, ctx_load(loaded, target.pid, PFM_LOAD_START));
	worker_run(target, loop, MILLION);
	become_user(0);
	EXPECT_COUNT(total_of(loaded, 0, 0).pmd.count, MILLION, CALL_OVERHEAD);
	EXPECT_EQ(-EPERM, ctx_write_pmc(loaded, 0, 0, USER_CYCLES));
	EXPECT_EQ(-EPERM, ctx_write_pmd(loaded, periodic(1000, PFM_REGFL_OVFL_NOTIFY)));
	EXPECT_EQ(-EPERM, ring_try_map(loaded, 0, 1, &ring));
	EXPECT_EQ(-EACCES, ctx_load(kernel, 0, 0));
	EXPECT_EQ(-EACCES, ctx_load(cpu, 0, 0));
	ASSERT_EQ(0, ctx_unload(loaded));
	EXPECT_EQ(-EPERM, ctx_load(loaded, target.pid, 0));
	EXPECT_EQ(0, ctx_load(loaded, 0, 0));
	EXPECT_EQ(-EACCES, ctx_write_pmc(loaded, 0, 0, KERNEL_INSTRUCTIONS));
}

static char program[256];

/* A copy of the workload that belongs to root. */
static void install_program(mode_t mode)
{
	int from = MUST(open("workload", O_RDONLY)), to;

	snprintf(program, sizeof(program), "%s/workload-%d", getenv("TMPDIR") ?: "/tmp", getpid());
	to = MUST(creat(program, 0700));
	while (MUST(sendfile(to, from, NULL, 1 << 20)))
		;
	MUST(fchmod(to, mode));
	close(from);
	close(to);
}

static long run_program(long unused)
{
	known_loop(MILLION);
	return MUST(execl(program, "workload", "loop", "2000000", NULL));
}

static struct total count_program(uint32_t flags)
{
	int fd = counter(flags | PFM_FL_INHERIT, USER_INSTRUCTIONS);
	struct worker shell = worker_new();

	MUST(ctx_load(fd, shell.pid, PFM_LOAD_START));
	worker_begin(shell, run_program, 0);
	MUST(reap(shell.pid) ? -ECHILD : 0);
	return total_of(fd, 0, 0);
}

static void expect_across_exec(struct __test_metadata *_metadata, mode_t mode,
			       uint64_t capabilities, uint32_t flags, bool followed)
{
	pid_t pid;

	install_program(mode);
	pid = fork_mortal();
	if (!pid) {
		struct total total;

		become_user(capabilities);
		total = count_program(flags);
		EXPECT_COUNT(total.pmd.count, (followed ? 3 : 1) * MILLION, EXEC_OVERHEAD);
		EXPECT_EQ(!followed, total.head.threads_dropped);
		EXPECT_EQ(followed ? 0 : PFM_STATUS_GAPS, total.head.status);
		_exit(0);
	}
	EXPECT_EQ(0, reap(pid));
	unlink(program);
}

TEST_F(kmod, nothing_is_counted_across_a_privileged_exec)
{
	set_paranoid("2");
	expect_across_exec(_metadata, 0755, 0, 0, true);
	expect_across_exec(_metadata, 04755, 0, 0, false);
	expect_across_exec(_metadata, 02755, 0, 0, false);
	expect_across_exec(_metadata, 0711, 0, 0, false);
	expect_across_exec(_metadata, 04755, BIT(CAP_PERFMON), 0, true);
	expect_across_exec(_metadata, 04755, BIT(CAP_PERFMON), PFM_FL_NOTIFY_BLOCK, false);
}

/* Runs as process 1 of a new namespace, whose next process is 2. */
static void check_namespace(struct __test_metadata *_metadata, pid_t outsider)
{
	int fd = sampler(0, 1, USER_PUNCTUAL, 100000), plain = counter(0, USER_PUNCTUAL);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 1);
	struct worker worker = worker_new();
	struct pfm_result results[2];
	struct pfm_reg_id reg = {};
	struct pfm_row rows[2];
	struct pfm_results request = results_request(&reg, rows, results, 2);
	struct sample sample = {};

	EXPECT_EQ(-ESRCH, ctx_load(fd, outsider, 0));
	MUST(ctx_load(fd, 2, PFM_LOAD_START));
	MUST(ctx_write_pmd(plain, periodic(100000, PFM_REGFL_OVFL_NOTIFY)));
	MUST(ctx_load(plain, 2, PFM_LOAD_START));
	worker_run(worker, loop, MILLION);
	ring_next(ring, &sample);
	EXPECT_EQ(2, sample.pid);
	EXPECT_EQ(2, sample.tid);
	EXPECT_EQ(2, next_message(plain).msg_ovfl_tid);
	MUST(call(fd, PFM_IOC_READ_RESULTS, &request));
	EXPECT_EQ(2, rows[1].pid);
	EXPECT_EQ(2, rows[1].tid);
}

TEST_F(kmod, ids_are_those_of_the_callers_pid_namespace)
{
	pid_t outsider = getpid(), init;

	MUST(unshare(CLONE_NEWPID));
	init = fork_mortal();
	if (!init) {
		check_namespace(_metadata, outsider);
		_exit(0);
	}
	EXPECT_EQ(0, reap(init));
}

static int map_new_ring(uint32_t pages, struct perf_event_mmap_page **ring)
{
	int fd = sampler(0, pages, USER_CYCLES, MILLION), error = ring_try_map(fd, 0, pages, ring);

	close(fd);
	return error;
}

TEST_F(kmod, rings_are_charged_to_the_locked_memory_limit)
{
	struct rlimit limit = { 40 * getpagesize(), 40 * getpagesize() };
	struct perf_event_mmap_page *first, *second;

	set_paranoid("2");
	MUST(change_setting(SYSCTL("perf_event_mlock_kb"), "0"));
	MUST(setrlimit(RLIMIT_MEMLOCK, &limit));
	ASSERT_EQ(0, map_new_ring(64, &first));
	ring_unmap(first);
	let_leases_lapse();

	become_user(0);
	EXPECT_EQ(-EPERM, map_new_ring(64, &first));
	ASSERT_EQ(0, map_new_ring(32, &first));
	EXPECT_EQ(-EPERM, map_new_ring(32, &second));
	ring_unmap(first);
	let_leases_lapse();
	EXPECT_EQ(0, map_new_ring(32, &second));
}

/* Though a worker frees its pages. */
TEST_F(kmod, a_large_ring_is_no_longer_charged_once_it_is_closed)
{
	struct rlimit limit = { 300 * getpagesize(), 300 * getpagesize() };
	struct perf_event_mmap_page *ring, *other;

	set_paranoid("2");
	MUST(change_setting(SYSCTL("perf_event_mlock_kb"), "0"));
	MUST(setrlimit(RLIMIT_MEMLOCK, &limit));
	become_user(0);
	for (int i = 0; i < 10; i++) {
		ASSERT_EQ(0, map_new_ring(256, &ring));
		EXPECT_EQ(-EPERM, map_new_ring(256, &other));
		ring_unmap(ring);
	}
}

TEST_F(kmod, each_user_has_perfs_allowance_for_rings)
{
	struct perf_event_mmap_page *ring;
	char kilobytes[32];

	set_paranoid("2");
	snprintf(kilobytes, sizeof(kilobytes), "%d", 9 * getpagesize() / 1024);
	MUST(change_setting(SYSCTL("perf_event_mlock_kb"), kilobytes));
	MUST(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){}));
	become(OTHER_ID, 0);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		EXPECT_EQ(0, map_new_ring(8, &ring));
	EXPECT_EQ(-EPERM, map_new_ring(8, &ring));
}

TEST_HARNESS_MAIN
