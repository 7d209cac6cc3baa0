// SPDX-License-Identifier: GPL-2.0
/*
 * Raises arm64's software increment event. It is the one signal that QEMU
 * counts exactly for each CPU while another CPU is busy.
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/sched/signal.h>

#include <asm/sysreg.h>

#include "pmu_swinc.h"

static struct dentry *file;

/* About ten thousand instructions. */
static void do_unit(void)
{
	for (int i = 0; i < SWINC_UNIT; i++) {
		unsigned long turns = 36;

		write_sysreg(GENMASK(30, 0), pmswinc_el0);
		isb();
		asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r" (turns) : : "cc");
	}
}

static long increment(struct file *unused, unsigned int command, unsigned long units)
{
	while (units-- && !fatal_signal_pending(current)) {
		preempt_disable();
		do_unit();
		preempt_enable();
		cond_resched();
	}
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = increment,
};

static int __init pmu_swinc_init(void)
{
	file = debugfs_create_file_unsafe("pmu_swinc", 0600, NULL, NULL, &operations);
	return PTR_ERR_OR_ZERO(file);
}

static void __exit pmu_swinc_exit(void)
{
	debugfs_remove(file);
}

module_init(pmu_swinc_init);
module_exit(pmu_swinc_exit);
MODULE_DESCRIPTION("Raises the PMU's software increment event");
MODULE_LICENSE("GPL");
