// SPDX-License-Identifier: MIT
#include <linux/kvm.h>
#include <sys/mman.h>

#include "guest.h"
#include "kmod/support.h"

#define PAGE		4096
#define CPUID_LEAVES	256
#define TSS_ADDRESS	0xfffbd000	/* for an Intel CPU that cannot run real mode itself */

/* With these and a local APIC, a guest has all the PMU that KVM can give it. */
static void give_all_features(struct guest guest)
{
	struct kvm_cpuid2 *cpuid = calloc(1, sizeof(*cpuid) + CPUID_LEAVES * sizeof(*cpuid->entries));

	cpuid->nent = CPUID_LEAVES;
	MUST(ioctl(guest.kvm, KVM_GET_SUPPORTED_CPUID, cpuid));
	MUST(ioctl(guest.vcpu, KVM_SET_CPUID2, cpuid));
	free(cpuid);
}

struct guest guest_new(const char *code, const char *end)
{
	void *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = {
		.memory_size = PAGE, .userspace_addr = (uintptr_t)memory,
	};
	struct kvm_sregs segments;
	struct guest guest;

	memcpy(memory, code, end - code);
	guest.kvm = MUST(open("/dev/kvm", O_RDWR));
	guest.vm = MUST(ioctl(guest.kvm, KVM_CREATE_VM, 0));
	MUST(ioctl(guest.vm, KVM_SET_TSS_ADDR, TSS_ADDRESS));
	MUST(ioctl(guest.vm, KVM_CREATE_IRQCHIP, 0));
	MUST(ioctl(guest.vm, KVM_SET_USER_MEMORY_REGION, &region));
	guest.vcpu = MUST(ioctl(guest.vm, KVM_CREATE_VCPU, 0));
	give_all_features(guest);
	MUST(ioctl(guest.vcpu, KVM_GET_SREGS, &segments));
	segments.cs.base = 0;
	segments.cs.selector = 0;
	MUST(ioctl(guest.vcpu, KVM_SET_SREGS, &segments));
	return guest;
}

uint32_t guest_run(struct guest guest, uint32_t rounds)
{
	struct kvm_regs regs = { .rsi = rounds, .rflags = 2 };

	MUST(ioctl(guest.vcpu, KVM_SET_REGS, &regs));
	MUST(ioctl(guest.vcpu, KVM_RUN, 0));
	MUST(ioctl(guest.vcpu, KVM_GET_REGS, &regs));
	MUST(regs.rsi ? -EIO : 0);
	return regs.rax;
}

void guest_close(struct guest guest)
{
	close(guest.vcpu);
	close(guest.vm);
	close(guest.kvm);
}
