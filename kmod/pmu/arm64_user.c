// SPDX-License-Identifier: GPL-2.0
/*
 * Reads from EL0. The driver clears PMUSERENR_EL0 whenever it restarts the PMU,
 * which it does after any change to our slots. So a thread that may still read
 * has a true view. One that was shut out by an interrupt is let in again as that
 * ends, and otherwise when its read traps. One that reads perf events of its own
 * is never shut out, so its view is published again at each restart.
 */
#include <linux/interrupt.h>
#include <linux/kprobes.h>
#include <linux/uaccess.h>

#include "hooks.h"
#include "pmu/user.h"
#include "sysctl.h"

#define USER_READS	(ARMV8_PMU_USERENR_ER | ARMV8_PMU_USERENR_CR)

/* MRS of PMCCNTR_EL0 and of PMEVCNTR<n>_EL0, into any register. */
#define MRS_CYCLES	0xd53b9d00
#define MRS_CYCLES_MASK	0xffffffe0
#define MRS_EVENT	0xd53be800
#define MRS_EVENT_MASK	0xfffffc00

static const struct pmu_user_watcher *watcher;
static struct tracepoint *irq_exit_point;
static struct kprobe trap;
static void (*drivers_start)(struct arm_pmu *pmu);

bool pmu_user_allowed(void)
{
	return IS_ENABLED(CONFIG_KPROBES) && pfm_sysctl(PFM_SYSCTL_USER_ACCESS) > 0;
}

/* If the thread reads perf events of its own, the driver lets it in, whatever we do. */
static void on_irq_exit(void *unused, int irq, struct irqaction *action, int ret)
{
	if (!read_sysreg(pmuserenr_el0) || pmu_user_reads(current))
		watcher->disturbed();
}

/* The driver's handler starts the PMU by a direct call, and everything else through this. */
static void start(struct arm_pmu *pmu)
{
	drivers_start(pmu);
	if (read_sysreg(pmuserenr_el0))
		watcher->disturbed();
}

/* At the entry of force_signal_inject(signal, code, address, error). */
static int before_signal(struct kprobe *probe, struct pt_regs *regs)
{
	struct pt_regs *user = current_pt_regs();
	__le32 bytes;
	u32 insn;

	if ((int)regs_get_kernel_argument(regs, 0) != SIGILL ||
	    (int)regs_get_kernel_argument(regs, 1) != ILL_ILLOPC || compat_user_mode(user))
		return 0;
	/* The kernel has just read it, so its page is there. */
	if (copy_from_user_nofault(&bytes, (void __user *)user->pc, sizeof(bytes)))
		return 0;
	insn = le32_to_cpu(bytes);
	if (((insn & MRS_CYCLES_MASK) != MRS_CYCLES && (insn & MRS_EVENT_MASK) != MRS_EVENT) ||
	    !watcher->trapped())
		return 0;
	user->pc += sizeof(insn);
	instruction_pointer_set(regs, procedure_link_pointer(regs));
	return 1;
}

int pmu_user_watch(const struct pmu_user_watcher *new_watcher)
{
	int err;

	watcher = new_watcher;
	irq_exit_point = irq_exit_point ?: pfm_tracepoint("irq_handler_exit");
	if (!irq_exit_point)
		return -EOPNOTSUPP;
	trap = (struct kprobe){ .symbol_name = "force_signal_inject", .pre_handler = before_signal };
	if (register_kprobe(&trap))
		return -EOPNOTSUPP;
	err = tracepoint_probe_register(irq_exit_point, on_irq_exit, NULL);
	if (err) {
		unregister_kprobe(&trap);
		return err;
	}
	pmu_wrap(to_arm_pmu(pfm_pmu.perf)->start, drivers_start, start);
	return 0;
}

void pmu_user_unwatch(void)
{
	pmu_unwrap(to_arm_pmu(pfm_pmu.perf)->start, drivers_start);
	tracepoint_probe_unregister(irq_exit_point, on_irq_exit, NULL);
	unregister_kprobe(&trap);
}

int pmu_user_map(struct mm_struct *mm)
{
	return 0;
}

void pmu_user_unmap(struct mm_struct *mm)
{
}

/* Access is to all counters, so as the driver does, clear those that nobody uses. */
bool pmu_user_open(void)
{
	struct arm_pmu *pmu = to_arm_pmu(pfm_pmu.perf);
	struct pmu_hw_events *placed = this_cpu_ptr(pmu->hw_events);
	unsigned long unused = pfm_arm_idx_mask(pmu) & ~placed->used_mask[0];

	/* A set without counters runs on any kind of core. */
	if (!cpumask_test_cpu(smp_processor_id(), &pmu->supported_cpus))
		return false;
	/* While a vCPU runs, the register is KVM's. */
	if (current->flags & PF_VCPU)
		return true;
	for (; unused; unused &= unused - 1)
		arm_write((int)__ffs(unused), 0, ARM_COUNTERS);
	write_sysreg(USER_READS, pmuserenr_el0);
	return true;
}

void pmu_user_close(void)
{
	if (!(current->flags & PF_VCPU) && !pmu_user_reads(current))
		write_sysreg(0, pmuserenr_el0);
}
