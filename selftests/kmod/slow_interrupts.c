// SPDX-License-Identifier: GPL-2.0
/*
 * While it is loaded, each interrupt of the PMU is as slow as under a hypervisor,
 * in a part that neither perf nor perfmon times. With symbol=irq_exit_rcu, the
 * timer's are.
 */
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>

static unsigned int microseconds = 100;
module_param(microseconds, uint, 0);

static int dawdle(struct kprobe *probe, struct pt_regs *regs)
{
	udelay(microseconds);
	return 0;
}

static struct kprobe probe = { .pre_handler = dawdle };
static char *symbol = "perf_sample_event_took";
module_param(symbol, charp, 0);

static int __init slow_interrupts_init(void)
{
	probe.symbol_name = symbol;
	return register_kprobe(&probe);
}

static void __exit slow_interrupts_exit(void)
{
	unregister_kprobe(&probe);
}

module_init(slow_interrupts_init);
module_exit(slow_interrupts_exit);
MODULE_DESCRIPTION("Slows the PMU's interrupts down");
MODULE_LICENSE("GPL");
