// SPDX-License-Identifier: GPL-2.0
/* Starting and stopping the module. Documentation/design.md is the map. */
#include <linux/module.h>

#include "device.h"
#include "follow.h"
#include "overflow.h"
#include "resident.h"
#include "ring.h"
#include "sysctl.h"
#include "view.h"

static void read_settings(void)
{
	if (atomic_read(&pfm_interrupt_hooks.users))
		pfm_overflow_update_rate();
	pfm_view_update_allowed();
}

static const struct pfm_lease_user lease_user = {
	.overflow = pfm_overflow_interrupt,
	.granted = pfm_cpu_granted,
	.upkeep = read_settings,
};

/* The module loads without a usable PMU too, so that it can say what is wrong. */
static int __init pfm_init(void)
{
	int err = pfm_follow_init() ?: pfm_sysctls_init() ?: pmu_init();

	if (err)
		return err;
	pfm_cpus_init();
	err = pfm_lease_init(&lease_user);
	if (err)
		goto leave_pmu;
	err = pfm_residents_init();
	if (err)
		goto end_lease;
	if (pfm_lease_state() != PFM_PMU_READY)
		pr_info("perfmon: no usable PMU (state %u); pfmon -I says why\n", pfm_pmu.state);
	err = pfm_device_init();
	if (!err)
		return 0;

	pfm_residents_exit();
end_lease:
	pfm_lease_exit();
leave_pmu:
	pmu_exit();
	return err;
}

static void remove_hooks(void)
{
	struct pfm_hooks *all[] = { &pfm_thread_hooks, &pfm_interrupt_hooks, &pfm_view_hooks };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(all); i++)
		pfm_hooks_exit(all[i]);
	tracepoint_synchronize_unregister();
	/* A task may have been preempted on its way out of our task work. */
	synchronize_rcu_tasks();
	for (i = 0; i < ARRAY_SIZE(all); i++)
		cancel_delayed_work_sync(&all[i]->upkeep);
}

static void __exit pfm_exit(void)
{
	pfm_device_exit();
	pfm_rings_exit();
	remove_hooks();
	pfm_residents_exit();
	pfm_lease_exit();
	pfm_cpus_exit();
	pmu_exit();
}

/* Built into the kernel, it must come after the PMU's driver. */
late_initcall(pfm_init);
module_exit(pfm_exit);

MODULE_DESCRIPTION("Virtualised hardware performance counters, behind /dev/perfmon");
MODULE_LICENSE("GPL");
