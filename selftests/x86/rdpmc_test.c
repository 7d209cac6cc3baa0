// SPDX-License-Identifier: MIT
/*
 * Reads by rdpmc stay exact while perf moves the counters, and the kernel's
 * switch for them can be thrown at any moment.
 *
 * Runs on: x86_64:amd x86_64:amd-v2 x86_64:intel x86_64:intel-legacy
 */
#include <sys/mman.h>
#include <sys/wait.h>
#include <x86intrin.h>

#include "kmod/test.h"
#include "probe.h"

#define RDPMC_SWITCH	"/sys/bus/event_source/devices/cpu/rdpmc"
#define PAGE		4096
#define ROUNDS		2000

static struct cpu_model cpu;
static const volatile struct pfm_view *view;

/* PMD 0 counts branches, and PMD 1 instructions: on Intel, on a fixed counter. */
static int start_viewing(void)
{
	int fd = counter(0, selector(cpu.branches, USER));

	MUST(ctx_write_pmc(fd, 0, 1, selector(cpu.instructions, USER)));
	view = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, PFM_VIEW_OFFSET);
	MUST(view == MAP_FAILED ? -errno : 0);
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	return fd;
}

/* Ends the test if the view is not live. */
static uint64_t read_view(int pmd)
{
	uint64_t value;
	uint32_t seq;

	do {
		seq = view->seq;
		MUST(view->flags == PFM_VIEW_LIVE ? 0 : -ENODATA);
		value = view->pmds[pmd].offset +
			((int64_t)(__rdpmc((int)view->pmds[pmd].index) << view->shift) >> view->shift);
	} while (seq != view->seq);
	return value;
}

static void expect_agreement(struct __test_metadata *_metadata, int fd)
{
	for (int pmd = 0; pmd < 2; pmd++) {
		uint64_t before = read_view(pmd), after;

		run_loop(ROUNDS);
		after = read_view(pmd);
		EXPECT_COUNT(after - before,
			     ROUNDS * (pmd ? LOOP_INSTRUCTIONS : LOOP_BRANCHES), CALL_OVERHEAD);
		EXPECT_COUNT(read_pmd(fd, 0, pmd), after, CALL_OVERHEAD);
	}
}

/* With the watchdog's counter free, or a choosier event arriving, the driver deals afresh. */
static void expect_a_move_to_be_followed(struct __test_metadata *_metadata, int fd)
{
	uint32_t index = view->pmds[0].index;

	MUST(change_setting(SYSCTL("nmi_watchdog"), "0"));
	MUST(open_event(perf_attr(cpu.loads, USER), -1));
	/* With four counters, loads can go anywhere, and nothing has to move. */
	if (cpu.general > 4)
		EXPECT_NE(index, (uint32_t)view->pmds[0].index);
	expect_agreement(_metadata, fd);
}

TEST_F(kmod, the_view_follows_the_threads_own_perf_calls)
{
	let_leases_lapse();
	expect_a_move_to_be_followed(_metadata, start_viewing());
}

TEST_F(kmod, the_view_follows_perfs_rotation)
{
	int fd = start_viewing();

	for (unsigned int i = 0; i < cpu.general + 2; i++)
		MUST(open_event(perf_attr(i % 2 ? cpu.loads : cpu.branches, USER), -1));
	for (int round = 0; round < 500; round++)
		expect_agreement(_metadata, fd);
}

TEST_F(kmod, two_views_stay_right_when_one_stops)
{
	int first, second;

	let_leases_lapse();
	first = start_viewing();
	second = start_viewing();
	MUST(ctx_stop(first));
	expect_a_move_to_be_followed(_metadata, second);
}

/* On Intel its second set leaves a fixed counter idle, which an NMI cannot wipe. */
static void start_switching_on_overflow(void)
{
	int fd = MUST(ctx_create(0));

	for (int set = 0; set < 2; set++) {
		struct pfm_pmd pmd = periodic(100003, 0);

		pmd.reg_set = set;
		pmd.reg_ovfl_switch_cnt = 1;
		MUST(ctx_create_set(fd, set, PFM_SETFL_OVFL_SWITCH, 0));
		MUST(ctx_write_pmc(fd, set, 0, selector(cpu.branches, USER)));
		MUST(ctx_write_pmd(fd, pmd));
	}
	MUST(ctx_write_pmc(fd, 0, 1, selector(cpu.cycles, USER)));
	MUST(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, PFM_VIEW_OFFSET) == MAP_FAILED ? -errno : 0);
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
}

TEST_F(kmod, a_view_stays_right_while_another_switches_sets_in_an_nmi)
{
	int fd;

	MUST(change_setting(SYSCTL("nmi_watchdog"), "0"));
	let_leases_lapse();
	fd = start_viewing();
	start_switching_on_overflow();
	for (int round = 0; round < 300; round++)
		expect_agreement(_metadata, fd);
}

TEST_F(kmod, forbidding_rdpmc_does_not_kill_a_reader)
{
	int fd = start_viewing();
	uint32_t seq = view->seq;

	/* The worst moment: after the look at the view, and before the read. */
	ASSERT_EQ(PFM_VIEW_LIVE, (uint32_t)view->flags);
	MUST(change_setting(RDPMC_SWITCH, "0"));
	__rdpmc((int)view->pmds[0].index);
	EXPECT_NE(seq, (uint32_t)view->seq);
	EXPECT_EQ(0, (uint32_t)view->flags);

	run_loop(ROUNDS);
	EXPECT_GE(read_pmd(fd, 0, 0), ROUNDS * LOOP_BRANCHES);
	EXPECT_EQ(0, device_info().flags & PFM_INFO_USER_READS);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, PROT_READ, MAP_SHARED, MUST(ctx_create(0)),
				   PFM_VIEW_OFFSET));
}

/* The counters run on after their thread has left. */
static void look_at_another_process(struct __test_metadata *_metadata)
{
	const uint64_t secret = 4000000;
	uint64_t before[PFM_MAX_PMCS], moved;
	int ask[2], done[2];
	char byte = 0;

	MUST(change_setting(SYSCTL("nmi_watchdog"), "0"));
	MUST(pipe(ask) || pipe(done) ? -errno : 0);
	if (!fork()) {
		int fd = counter(0, selector(cpu.instructions, USER));

		MUST(ctx_write_pmc(fd, 0, 1, selector(cpu.branches, USER)));
		MUST(ctx_load(fd, 0, PFM_LOAD_START));
		close(ask[1]);
		while (write(done[1], &byte, 1) == 1 && read(ask[0], &byte, 1) == 1)
			run_loop(secret);
		_exit(0);
	}
	ASSERT_EQ(1, read(done[0], &byte, 1));

	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < cpu.general; i++)
			before[i] = __rdpmc(i);
		ASSERT_EQ(1, write(ask[1], &byte, 1));
		ASSERT_EQ(1, read(done[0], &byte, 1));
	}
	for (int i = 0; i < cpu.general; i++) {
		moved = __rdpmc(i) - before[i];
		EXPECT_EQ(0, moved);
	}
	close(ask[1]);
	wait(NULL);
}

/* A mapping alone lets a process in. */
TEST_F(kmod, a_reader_sees_nothing_of_another_process)
{
	view = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, counter(0, selector(cpu.branches, USER)),
		    PFM_VIEW_OFFSET);
	ASSERT_NE(MAP_FAILED, (void *)view);
	look_at_another_process(_metadata);
}

TEST_F(kmod, nor_does_anybody_when_all_may_read)
{
	MUST(change_setting(RDPMC_SWITCH, "2"));
	look_at_another_process(_metadata);
}

TEST_F(kmod, even_if_rdpmc_was_forbidden_when_monitoring_began)
{
	MUST(change_setting(RDPMC_SWITCH, "0"));
	MUST(ctx_load(counter(0, USER_INSTRUCTIONS), worker_new().pid, PFM_LOAD_START));
	MUST(change_setting(RDPMC_SWITCH, "2"));
	let_leases_lapse();
	look_at_another_process(_metadata);
}

TEST_SIGNAL(unmapping_the_view_shuts_the_process_out, SIGSEGV)
{
	start_viewing();
	munmap((void *)view, PAGE);
	TH_LOG("read %llu", __rdpmc(0));
}

int main(int argc, char **argv)
{
	cpu = identify_cpu();
	return test_harness_run(argc, argv);
}
