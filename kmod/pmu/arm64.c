// SPDX-License-Identifier: GPL-2.0
/* Arm's PMUv3: what it has, and its selectors. */
#include <linux/stacktrace.h>
#include <asm/arch_timer.h>

#include "pmu/pmu.h"

#define PMUV3P5		6		/* ID_AA64DFR0_EL1.PMUVer with 64-bit counters */

u64 pfm_arm_counter_bits __read_mostly;

void pmu_slot_attr(struct perf_event_attr *attr, int fixed)
{
	attr->type = PERF_TYPE_RAW;
	attr->config = fixed < 0 ? ARMV8_PMUV3_PERFCTR_SW_INCR : ARMV8_PMUV3_PERFCTR_CPU_CYCLES;
}

int pmu_probe(struct perf_event *event)
{
	struct arm_pmu *pmu = to_arm_pmu(event->pmu);

	/* Apple's cores have an arm_pmu too, with other registers and no version. */
	if (!pmu->pmuver)
		return -ENODEV;
	pfm_pmu.nr_general = min_t(unsigned int, pfm_arm_nr_general(pmu), PFM_MAX_GENERAL);
	pfm_pmu.nr_fixed = pfm_arm_has_cycle_counter(pmu);
	pfm_pmu.width = 32;
	pfm_arm_counter_bits = pmu->pmuver >= PMUV3P5 ? U64_MAX : U32_MAX;
	pmu_set_clock_rate(arch_timer_get_cntfrq());
	return 0;
}

int pmu_filter(u64 raw, struct pfm_selector *out)
{
	u64 event = raw & ARM_EVENT;

	if (raw & ~(ARM_EVENT | ARM_NO_KERNEL | ARM_NO_USER | ARM_WITH_EL2))
		return -EINVAL;
	if (event == ARMV8_PMUV3_PERFCTR_CHAIN)
		return -EOPNOTSUPP;

	out->levels = (raw & ARM_NO_USER ? 0 : PFM_LEVEL_USER) |
		      (raw & ARM_NO_KERNEL ? 0 : PFM_LEVEL_KERNEL);
	out->fixed = event == ARMV8_PMUV3_PERFCTR_CPU_CYCLES && pfm_pmu.nr_fixed ? 0 : -1;
	out->bits = raw & ~ARM_WITH_EL2;
	/* Under VHE our kernel is at EL2, and EL1 is a guest's. */
	if (is_kernel_in_hyp_mode())
		out->bits |= raw & ARM_NO_KERNEL ? 0 : ARM_WITH_EL2 | ARM_NO_KERNEL;
	return 0;
}

u64 pmu_instructions(unsigned int levels)
{
	return ARMV8_PMUV3_PERFCTR_INST_RETIRED |
	       (levels & PFM_LEVEL_USER ? 0 : ARM_NO_USER) |
	       (levels & PFM_LEVEL_KERNEL ? 0 : ARM_NO_KERNEL);
}

/*
 * Under VHE, KVM sets U while a vCPU is loaded and clears it afterwards, in the
 * counters that counted user mode when the driver started them.
 */
void pfm_arm_select_at_el2(struct perf_event *event, u64 bits)
{
	bool user_changes = (event->hw.config_base ^ bits) & ARM_NO_USER;

	pmu_shadow(event, bits);
	if (event->hw.state)
		return;
	if (user_changes) {
		event->pmu->stop(event, PERF_EF_UPDATE);
		event->pmu->start(event, PERF_EF_RELOAD);
	} else {
		bits |= arm_read(event->hw.idx, ARM_SELECTORS) & ARM_NO_USER;
		arm_write_selector(event, bits);
	}
}

/* A module can unwind only from where it is, so the interrupt's own frames take some room. */
unsigned int pmu_kernel_callers(struct pt_regs *regs, unsigned long *callers, unsigned int room)
{
	unsigned int count = stack_trace_save(callers, room, 0), ours = 0;

	while (ours < count && callers[ours++] != instruction_pointer(regs))
		;
	memmove(callers, callers + ours, (count - ours) * sizeof(*callers));
	return count - ours;
}
