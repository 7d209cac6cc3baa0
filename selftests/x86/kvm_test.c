// SPDX-License-Identifier: MIT
/*
 * A thread that runs a virtual CPU counts its own events and not its guest's,
 * while KVM turns SVM or VMX on and off. The emulator has only SVM.
 *
 * Runs on: x86_64:amd x86_64:amd-v2 x86_64:silicon
 */
#include "guest.h"
#include "kmod/test.h"
#include "probe.h"

#define GUEST_ROUNDS	3000000

GUEST_CODE(spin, "1: dec %esi; jnz 1b");

/* With a selector that has just been written. */
static uint64_t count_loop(int fd)
{
	uint64_t before;

	MUST(ctx_write_pmc(fd, 0, 0, selector(other_event(0), USER)));
	MUST(ctx_write_pmc(fd, 0, 0, USER_INSTRUCTIONS));
	before = read_pmd(fd, 0, 0);
	known_loop(MILLION);
	return read_pmd(fd, 0, 0) - before;
}

TEST_F(kmod, a_guest_is_left_out)
{
	struct perf_event_attr attr = perf_attr(EVENT_INSTRUCTIONS, USER | KERNEL);
	int fd = counters(0, selector(EVENT_INSTRUCTIONS, USER | KERNEL), 2), all, host;
	uint64_t before, ours, hosts;
	struct guest guest;

	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	EXPECT_COUNT(count_loop(fd), MILLION, CALL_OVERHEAD);

	/* Newer kernels turn SVM on with the module, older ones with the first guest. */
	if (in_emulator)
		MUST(-system("modprobe kvm_amd"));
	else if (access("/dev/kvm", F_OK))
		SKIP(return, "KVM is not loaded");
	guest = guest_new(spin, spin_end);
	EXPECT_COUNT(count_loop(fd), MILLION, CALL_OVERHEAD);

	/* One selector was written before SVM came on, and one after. */
	MUST(ctx_write_pmc(fd, 0, 0, selector(EVENT_INSTRUCTIONS, KERNEL)));
	host = MUST(open_event(attr, -1));
	attr.exclude_guest = 0;
	all = MUST(open_event(attr, -1));
	before = read_pmd(fd, 0, 0) + read_pmd(fd, 0, 1);
	guest_run(guest, GUEST_ROUNDS);
	ours = read_pmd(fd, 0, 0) + read_pmd(fd, 0, 1) - before;
	hosts = read_event(host);
	EXPECT_WITHIN(ours, 100, 2 * hosts);
	EXPECT_GE(read_event(all) - hosts, 2 * GUEST_ROUNDS * 9 / 10);

	guest_close(guest);
	if (in_emulator && !access("/sys/module/kvm_amd/initstate", F_OK))
		MUST(-system("modprobe -r kvm_amd"));
	EXPECT_COUNT(count_loop(fd), MILLION, CALL_OVERHEAD);
}

TEST_HARNESS_MAIN
