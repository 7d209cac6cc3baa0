// SPDX-License-Identifier: GPL-2.0
/*
 * While it is loaded, the processor has a fault that the emulator cannot give it.
 * On arm64 that is "stands" or "silent"; on x86 it claims to be a hybrid.
 */
#include <linux/module.h>

#ifdef CONFIG_ARM64

#include <linux/perf/arm_pmu.h>

static char *fault = "";
module_param(fault, charp, 0);

static struct arm_pmu *pmu;
static void (*start_sound)(struct arm_pmu *pmu);

static void start_faulty(struct arm_pmu *unused)
{
	start_sound(pmu);
	write_sysreg(GENMASK(30, 0), pmintenclr_el1);
	if (!strcmp(fault, "stands"))
		write_sysreg(GENMASK(30, 0), pmcntenclr_el0);
	isb();
}

static int __init pmu_fault_init(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW, .size = sizeof(attr), .disabled = 1 };
	struct perf_event *event = perf_event_create_kernel_counter(&attr, 0, NULL, NULL, NULL);

	if (IS_ERR(event))
		return PTR_ERR(event);
	pmu = to_arm_pmu(event->pmu);
	perf_event_release_kernel(event);
	start_sound = pmu->start;
	smp_store_release(&pmu->start, start_faulty); /* after start_sound, which it calls */
	return 0;
}

static void __exit pmu_fault_exit(void)
{
	WRITE_ONCE(pmu->start, start_sound);
	synchronize_rcu();
}

#else

#include <asm/processor.h>

static int __init pmu_fault_init(void)
{
	set_bit(X86_FEATURE_HYBRID_CPU, (unsigned long *)boot_cpu_data.x86_capability);
	return 0;
}

static void __exit pmu_fault_exit(void)
{
	clear_bit(X86_FEATURE_HYBRID_CPU, (unsigned long *)boot_cpu_data.x86_capability);
}

#endif

module_init(pmu_fault_init);
module_exit(pmu_fault_exit);
MODULE_DESCRIPTION("Gives the PMU a fault, for which perfmon must refuse it");
MODULE_LICENSE("GPL");
