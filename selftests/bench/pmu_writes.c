// SPDX-License-Identifier: GPL-2.0
/*
 * Counts arm64's PMU register writes, whoever makes them, with a kprobe on
 * every MSR instruction in the given text that names such a register.
 */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

static unsigned long text[4];
static int nr_text;
module_param_array(text, ulong, &nr_text, 0);
MODULE_PARM_DESC(text, "pairs of addresses: the first and the last function to search");

struct probe {
	struct kprobe kprobe;
	struct list_head node;
};

static LIST_HEAD(probes);
static atomic_long_t writes;

static int get_count(char *buffer, const struct kernel_param *param)
{
	unsigned long count = atomic_long_read(&writes);
	struct probe *probe;

	list_for_each_entry(probe, &probes, node)
		count += probe->kprobe.nmissed;
	return sysfs_emit(buffer, "%lu\n", count);
}

static const struct kernel_param_ops count_ops = { .get = get_count };
module_param_cb(count, &count_ops, NULL, 0444);

static int count_write(struct kprobe *kprobe, struct pt_regs *regs)
{
	atomic_long_inc(&writes);
	return 0;
}

static bool writes_pmu(u32 insn)
{
	u32 op1 = insn >> 16 & 7, crn = insn >> 12 & 15, crm = insn >> 8 & 15;

	if ((insn & 0xfff80000) != 0xd5180000)	/* MSR, with op0 = 3 */
		return false;
	if (op1 == 0)				/* PMINTENSET, PMINTENCLR */
		return crn == 9 && crm == 14;
	return op1 == 3 && (crn == 9 || (crn == 14 && crm >= 8));
}

static int add_probe(u32 *insn)
{
	struct probe *probe = kzalloc(sizeof(*probe), GFP_KERNEL);

	if (!probe)
		return -ENOMEM;
	probe->kprobe.addr = (kprobe_opcode_t *)insn;
	probe->kprobe.pre_handler = count_write;
	if (register_kprobe(&probe->kprobe)) {
		/* KVM's world switch and the boot code, which no benchmark runs. */
		pr_info("pmu_writes: cannot count the write at %pS\n", insn);
		kfree(probe);
		return 0;
	}
	list_add(&probe->node, &probes);
	return 0;
}

static unsigned long function_end(unsigned long function)
{
	char symbol[KSYM_SYMBOL_LEN], *size;

	sprint_symbol(symbol, function);	/* name+offset/size */
	size = strchr(symbol, '/');
	return function + (size ? simple_strtoul(size + 1, NULL, 16) : 0);
}

static int search(unsigned long start, unsigned long end)
{
	u32 insns[64];
	int error = 0;

	for (start &= -sizeof(insns); start < end && !error; start += sizeof(insns)) {
		if (copy_from_kernel_nofault(insns, (void *)start, sizeof(insns)))
			continue;
		for (int i = 0; i < ARRAY_SIZE(insns) && !error; i++)
			if (writes_pmu(insns[i]))
				error = add_probe((u32 *)start + i);
	}
	return error;
}

static void remove_probes(void)
{
	struct probe *probe, *next;

	list_for_each_entry_safe(probe, next, &probes, node) {
		unregister_kprobe(&probe->kprobe);
		kfree(probe);
	}
}

static int __init pmu_writes_init(void)
{
	int error = 0;

	for (int i = 0; i + 1 < nr_text && !error; i += 2)
		error = search(text[i], function_end(text[i + 1]));
	if (error)
		remove_probes();
	return error ?: list_empty(&probes) ? -ENOENT : 0;
}

module_init(pmu_writes_init);
module_exit(remove_probes);
MODULE_DESCRIPTION("Counts writes to arm64's PMU registers");
MODULE_LICENSE("GPL");
