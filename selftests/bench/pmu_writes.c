// SPDX-License-Identifier: GPL-2.0
/*
 * Counts arm64's PMU register writes, whoever makes them, by searching the given
 * text for their MSR instructions. A kprobe cannot sit on an MSR, so it sits on
 * the next instruction that can have one. A branch that lands behind the MSR
 * gets a probe too, which takes that false count back.
 */
#include <linux/bitops.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

/* Instructions from a write to its probe, at most. */
#define MAX_DISTANCE	8

static unsigned long text[4];
static int nr_text;
module_param_array(text, ulong, &nr_text, 0);
MODULE_PARM_DESC(text, "pairs of addresses: the first and the last function to search");

struct probe {
	struct kprobe kprobe;
	struct list_head node;
	u32 *target;	/* of a branch */
	long weight;
};

static LIST_HEAD(probes);
static atomic_long_t writes;

/* By address: how many of the next probe's writes a branch to there has skipped. */
static DEFINE_XARRAY(skipped);

static int get_count(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%ld\n", atomic_long_read(&writes));
}

static const struct kernel_param_ops count_ops = { .get = get_count };
module_param_cb(count, &count_ops, NULL, 0444);

static void count_writes(struct kprobe *kprobe, struct pt_regs *regs, unsigned long flags)
{
	struct probe *probe = container_of(kprobe, struct probe, kprobe);

	if (!probe->target || instruction_pointer(regs) == (unsigned long)probe->target)
		atomic_long_add(probe->weight, &writes);
}

static int add_probe(u32 *address, u32 *target, long weight)
{
	struct probe *probe = kzalloc(sizeof(*probe), GFP_KERNEL);
	int error;

	if (!probe)
		return -ENOMEM;
	probe->kprobe.addr = (kprobe_opcode_t *)address;
	probe->kprobe.post_handler = count_writes;
	probe->target = target;
	probe->weight = weight;
	error = register_kprobe(&probe->kprobe);
	if (error)
		kfree(probe);
	else
		list_add(&probe->node, &probes);
	return error;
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

static unsigned long skipped_at(u32 *address)
{
	return xa_to_value(xa_load(&skipped, (unsigned long)address));
}

static int probe_write(u32 *address, u32 insn)
{
	int count = 0, error;

	/* The probe of an earlier write stands for this one too. */
	if (!writes_pmu(insn) || skipped_at(address))
		return 0;
	for (int i = 1; i <= MAX_DISTANCE; i++) {
		count += writes_pmu(address[i - 1]);
		error = xa_err(xa_store(&skipped, (unsigned long)&address[i], xa_mk_value(count),
					GFP_KERNEL)) ?: add_probe(&address[i], NULL, count);
		if (error != -EINVAL)
			return error;
	}
	/* KVM's world switch, and the way back from suspend, which no benchmark runs. */
	pr_info("pmu_writes: cannot count the write at %pS\n", address);
	return 0;
}

/* In instructions, or 0 if this is no direct branch. */
static int branch_distance(u32 insn)
{
	if ((insn & 0xfc000000) == 0x14000000)		/* B */
		return sign_extend32(insn, 25);
	if ((insn & 0xff000000) == 0x54000000 ||	/* B.cond */
	    (insn & 0x7e000000) == 0x34000000)		/* CBZ, CBNZ */
		return sign_extend32(insn >> 5, 18);
	if ((insn & 0x7e000000) == 0x36000000)		/* TBZ, TBNZ */
		return sign_extend32(insn >> 5, 13);
	return 0;
}

static int probe_branch(u32 *address, u32 insn)
{
	int distance = branch_distance(insn), error;
	long count = distance ? skipped_at(address + distance) : 0;

	error = count ? add_probe(address, address + distance, -count) : 0;
	return error == -EINVAL ? 0 : error;
}

static unsigned long function_end(unsigned long function)
{
	char symbol[KSYM_SYMBOL_LEN], *size;
	unsigned long bytes;

	sprint_symbol(symbol, function);	/* name+offset/size [module] */
	size = strchr(symbol, '/');
	return size && !kstrtoul(strsep(&size, " ") + 1, 16, &bytes) ? function + bytes : function;
}

static int search(int (*visit)(u32 *address, u32 insn))
{
	u32 insns[64];
	int error = 0;

	for (int range = 0; range + 1 < nr_text; range += 2) {
		u32 *next = (u32 *)round_down(text[range], sizeof(insns));
		u32 *end = (u32 *)function_end(text[range + 1]);

		for (; next < end && !error; next += ARRAY_SIZE(insns))
			if (!copy_from_kernel_nofault(insns, next, sizeof(insns)))
				for (int i = 0; i < ARRAY_SIZE(insns) && !error; i++)
					error = visit(next + i, insns[i]);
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

/* A probe hides its instruction, and a branch after a write has one already. */
static int probe_hidden_branches(void)
{
	struct probe *probe;
	int error = 0;

	list_for_each_entry(probe, &probes, node)
		if (!error && !probe->target)
			error = probe_branch((u32 *)probe->kprobe.addr, probe->kprobe.opcode);
	return error;
}

static int __init pmu_writes_init(void)
{
	int error = search(probe_write) ?: probe_hidden_branches() ?: search(probe_branch);

	xa_destroy(&skipped);
	if (error)
		remove_probes();
	return error ?: list_empty(&probes) ? -ENOENT : 0;
}

module_init(pmu_writes_init);
module_exit(remove_probes);
MODULE_DESCRIPTION("Counts writes to arm64's PMU registers");
MODULE_LICENSE("GPL");
