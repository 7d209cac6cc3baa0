// SPDX-License-Identifier: MIT
/*
 * A thread that runs a virtual CPU counts its own events and not its guest's,
 * while KVM turns SVM on and off. The emulator has no VMX.
 *
 * Runs on: x86_64:amd x86_64:amd-v2
 */
#include <linux/kvm.h>
#include <sys/mman.h>

#include "kmod/test.h"
#include "probe.h"

#define ROUNDS		20000
#define GUEST_BRANCHES	3000000
#define PAGE		4096

static struct cpu_model cpu;

struct guest {
	int kvm, vm, vcpu;
};

static struct guest guest_new(void)
{
	/* In real mode: 1: dec %ecx; jnz 1b; hlt */
	static const uint8_t code[] = { 0x66, 0x49, 0x75, 0xfc, 0xf4 };
	void *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = {
		.memory_size = PAGE, .userspace_addr = (uintptr_t)memory,
	};
	struct kvm_sregs segments;
	struct guest guest;

	memcpy(memory, code, sizeof(code));
	guest.kvm = MUST(open("/dev/kvm", O_RDWR));
	guest.vm = MUST(ioctl(guest.kvm, KVM_CREATE_VM, 0));
	MUST(ioctl(guest.vm, KVM_SET_USER_MEMORY_REGION, &region));
	guest.vcpu = MUST(ioctl(guest.vm, KVM_CREATE_VCPU, 0));
	MUST(ioctl(guest.vcpu, KVM_GET_SREGS, &segments));
	segments.cs.base = 0;
	segments.cs.selector = 0;
	MUST(ioctl(guest.vcpu, KVM_SET_SREGS, &segments));
	return guest;
}

static void guest_run(struct guest guest)
{
	struct kvm_regs regs = { .rcx = GUEST_BRANCHES, .rflags = 2 };

	MUST(ioctl(guest.vcpu, KVM_SET_REGS, &regs));
	MUST(ioctl(guest.vcpu, KVM_RUN, 0));
	MUST(ioctl(guest.vcpu, KVM_GET_REGS, &regs));
	MUST(regs.rcx ? -EIO : 0);
}

static uint64_t count_loop(int fd, uint64_t event)
{
	uint64_t before;

	MUST(ctx_write_pmc(fd, 0, 0, selector(event, USER)));
	before = read_pmd(fd, 0, 0);
	run_loop(ROUNDS);
	return read_pmd(fd, 0, 0) - before;
}

TEST_F(kmod, a_guest_is_left_out)
{
	struct perf_event_attr attr = perf_attr(cpu.branches, USER | KERNEL);
	int fd = counters(0, selector(cpu.branches, USER | KERNEL), 2), all, host;
	uint64_t before, ours, hosts;
	struct guest guest;

	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	EXPECT_COUNT(count_loop(fd, cpu.loads), ROUNDS * LOOP_LOADS, CALL_OVERHEAD);

	/* Newer kernels turn SVM on with the module, older ones with the first guest. */
	MUST(-system("modprobe kvm_amd")); /* NOLINT(cert-env33-c) */
	guest = guest_new();
	EXPECT_COUNT(count_loop(fd, cpu.stores), ROUNDS * LOOP_STORES, CALL_OVERHEAD);

	/* One selector was written before SVM came on, and one after. */
	MUST(ctx_write_pmc(fd, 0, 0, selector(cpu.branches, KERNEL)));
	host = MUST(open_event(attr, -1));
	attr.exclude_guest = 0;
	all = MUST(open_event(attr, -1));
	before = read_pmd(fd, 0, 0) + read_pmd(fd, 0, 1);
	guest_run(guest);
	ours = read_pmd(fd, 0, 0) + read_pmd(fd, 0, 1) - before;
	hosts = read_event(host);
	EXPECT_WITHIN(ours, 100, 2 * hosts);
	EXPECT_GE(read_event(all) - hosts, GUEST_BRANCHES * 9 / 10);

	close(guest.vcpu);
	close(guest.vm);
	close(guest.kvm);
	if (!access("/sys/module/kvm_amd/initstate", F_OK))
		MUST(-system("modprobe -r kvm_amd")); /* NOLINT(cert-env33-c) */
	EXPECT_COUNT(count_loop(fd, cpu.loads), ROUNDS * LOOP_LOADS, CALL_OVERHEAD);
}

int main(int argc, char **argv)
{
	cpu = identify_cpu();
	return test_harness_run(argc, argv);
}
