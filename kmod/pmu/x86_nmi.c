// SPDX-License-Identifier: GPL-2.0
/* What follows from overflows being NMIs. */
#include <asm/nmi.h>
#include <asm/unwind.h>

#include "pmu/pmu.h"

DEFINE_PER_CPU(unsigned long, pfm_x86_rewritten);

/*
 * Without a status register, the driver knows an overflow by the counter's sign.
 * If we rewrite the counter while the NMI is on its way, nobody else will claim
 * that, and the kernel may be set to panic. The counts have settled the overflow.
 */
static int claim_late_nmi(unsigned int type, struct pt_regs *regs)
{
	if (jiffies - this_cpu_read(pfm_x86_rewritten) > 1)
		return NMI_DONE;
	this_cpu_write(pfm_x86_rewritten, jiffies - 2);
	return NMI_HANDLED;
}

static bool has_overflow_status(void)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_INTEL || boot_cpu_has(X86_FEATURE_PERFMON_V2);
}

int pmu_init(void)
{
	return has_overflow_status() ? 0 :
	       register_nmi_handler(NMI_UNKNOWN, claim_late_nmi, 0, KBUILD_MODNAME);
}

void pmu_exit(void)
{
	pfm_x86_unwrap_driver();
	if (!has_overflow_status())
		unregister_nmi_handler(NMI_UNKNOWN, KBUILD_MODNAME);
}

/* Not from here: a nested NMI overwrites the link from our stack to the interrupted one. */
unsigned int pmu_kernel_callers(struct pt_regs *regs, unsigned long *callers, unsigned int room)
{
	struct unwind_state state;
	unsigned int count = 0;

	for (unwind_start(&state, current, regs, NULL); count < room && !unwind_done(&state);
	     unwind_next_frame(&state)) {
		callers[count] = unwind_get_return_address(&state);
		if (!callers[count])
			break;
		count++;
	}
	return count;
}
