// SPDX-License-Identifier: MIT
/*
 * KVM's mediated PMU hands every counter to the guest, ours too, each time that
 * it enters one.
 *
 * Runs on: mediated
 */
#include "guest.h"
#include "kmod/test.h"
#include "kmod/view.h"
#include "probe.h"

#define GUEST_ROUNDS	3000000
#define ROUNDS		100000
#define PERIOD		30011
#define RUNS		5

/* Has AMD's six counters count branches from zero, and reads the first. */
GUEST_CODE(count_branches,
	   "	xor %edx, %edx\n"
	   "	mov $0xc0010200, %ecx\n"
	   "1:	mov $0x4300c2, %eax; wrmsr; inc %ecx\n"
	   "	xor %eax, %eax; wrmsr; inc %ecx\n"
	   "	cmp $12, %cl; jne 1b\n"
	   "	mov $0xc0000301, %ecx; mov $0x3f, %eax; wrmsr\n"
	   "2:	dec %esi; jnz 2b\n"
	   "	xor %ecx, %ecx; rdpmc");

TEST_F(kmod, counts_reads_and_samples_survive_a_guest_that_has_the_counters)
{
	struct cpu_model cpu = identify_cpu();
	struct perf_event_attr all = perf_attr(cpu.branches, USER);
	int fd = sampler(0, 8, selector(cpu.instructions, USER), PERIOD);
	uint64_t before[2], after[2];
	struct pfm_reader reader = {};
	struct total sampled;
	struct guest guest;

	MUST(change_setting(SYSCTL("nmi_watchdog"), "0"));
	MUST(-system("modprobe kvm_amd enable_mediated_pmu=1"));
	ring_map(fd, 0, 8);
	MUST(ctx_write_pmc(fd, 0, 1, selector(cpu.loads, USER)));
	MUST(view_try_map(fd, 2, &reader));
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	guest = guest_new(count_branches, count_branches_end);
	all.exclude_guest = 0;
	ASSERT_EQ(-EOPNOTSUPP, open_event(all, -1)) TH_LOG("the PMU is not mediated");

	for (int run = 0; run < RUNS; run++) {
		ASSERT_TRUE(pfm_reader_read(&reader, before));
		run_loop(ROUNDS);
		EXPECT_COUNT(guest_run(guest, GUEST_ROUNDS), GUEST_ROUNDS, GUEST_ROUNDS / 100);
		run_loop(ROUNDS);
		ASSERT_TRUE(pfm_reader_read(&reader, after));
		EXPECT_COUNT(after[0] - before[0], 2 * ROUNDS * LOOP_INSTRUCTIONS, 2 * CALL_OVERHEAD);
		EXPECT_COUNT(after[1] - before[1], 2 * ROUNDS * LOOP_LOADS, CALL_OVERHEAD);
	}
	MUST(ctx_stop(fd));
	EXPECT_COUNT(read_pmd(fd, 0, 1), after[1], CALL_OVERHEAD);
	sampled = total_of(fd, 0, 0);
	EXPECT_EQ(0, sampled.head.status);
	EXPECT_EQ(sampled.pmd.count / PERIOD, sampled.pmd.sampled);
	guest_close(guest);
}

TEST_HARNESS_MAIN
