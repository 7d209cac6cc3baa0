// SPDX-License-Identifier: GPL-2.0
/*
 * Reads by rdpmc. The driver lets a process in, as it does for one that maps a
 * perf event. It moves and restarts slots only while the PMU is disabled, so a
 * view is published again whenever that is enabled.
 */
#include <linux/device.h>
#include <linux/kprobes.h>
#include <linux/uaccess.h>
#include <asm/tlbflush.h>
#include <asm/trapnr.h>

#include "pmu/user.h"

#define RDPMC	0x330f

bool pfm_x86_all_may_read __read_mostly;

static const struct pmu_user_watcher *watcher;
static struct kprobe trap;
static void (*drivers_enable)(struct pmu *pmu);

/* This flag is all that the driver asks of an event that is mapped. */
static struct perf_event readable = { .hw.flags = PERF_EVENT_FLAG_USER_READ_CNT };

static struct device_attribute *rdpmc_attribute(void)
{
	const struct attribute_group **group;
	struct attribute **attr;

	for (group = pfm_pmu.perf->attr_groups; group && *group; group++)
		for (attr = (*group)->attrs; attr && *attr; attr++)
			if (!strcmp((*attr)->name, "rdpmc"))
				return container_of(*attr, struct device_attribute, attr);
	return NULL;
}

/* Ask the driver's sysfs file directly: a path could lead anywhere, and takes locks. */
bool pmu_user_allowed(void)
{
	struct device_attribute *attr = pfm_pmu.perf ? rdpmc_attribute() : NULL;
	/* sysfs wants a whole page, and a fresh one would have to be cleared. */
	static char text[PAGE_SIZE] __aligned(PAGE_SIZE);
	static DEFINE_MUTEX(text_mutex);
	char level;

	mutex_lock(&text_mutex);
	level = attr && attr->show(pfm_pmu.perf->dev, attr, text) > 0 ? text[0] : '0';
	WRITE_ONCE(pfm_x86_all_may_read, level == '2');
	mutex_unlock(&text_mutex);
	return IS_ENABLED(CONFIG_KPROBES) && level != '0';
}

static void enable(struct pmu *pmu)
{
	drivers_enable(pmu);
	watcher->disturbed();
}

static bool fixed_up(struct pt_regs *regs, int trapnr, unsigned long code, unsigned long address)
{
	return true;
}

/*
 * An administrator can forbid rdpmc between a reader's look at the view and its
 * read. This is the entry of the last function that can spare a thread the
 * signal for a fault, and has the arguments of fixed_up().
 */
static int before_signal(struct kprobe *probe, struct pt_regs *regs)
{
	struct pt_regs *user = (struct pt_regs *)regs_get_kernel_argument(regs, 0);
	unsigned long flags;
	bool ours;
	u16 insn;

	if ((int)regs_get_kernel_argument(regs, 1) != X86_TRAP_GP ||
	    copy_from_user_nofault(&insn, (void __user *)user->ip, sizeof(insn)) || insn != RDPMC)
		return 0;
	local_irq_save(flags);
	ours = watcher->trapped();
	local_irq_restore(flags);
	if (!ours)
		return 0;
	user->ip += sizeof(insn);
	instruction_pointer_set(regs, (unsigned long)fixed_up);
	return 1;
}

/* A probe that has one is never optimised into a jump, which would ignore the new address. */
static void after_signal(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

int pmu_user_watch(const struct pmu_user_watcher *new_watcher)
{
	watcher = new_watcher;
	trap = (struct kprobe){
		.symbol_name = "fixup_vdso_exception",
		.pre_handler = before_signal,
		.post_handler = after_signal,
	};
	if (register_kprobe(&trap))
		return -EOPNOTSUPP;
	pmu_wrap(pfm_pmu.perf->pmu_enable, drivers_enable, enable);
	return 0;
}

void pmu_user_unwatch(void)
{
	pmu_unwrap(pfm_pmu.perf->pmu_enable, drivers_enable);
	unregister_kprobe(&trap);
}

int pmu_user_map(struct mm_struct *mm)
{
	pfm_pmu.perf->event_mapped(&readable, mm);
	return 0;
}

void pmu_user_unmap(struct mm_struct *mm)
{
	pfm_pmu.perf->event_unmapped(&readable, mm);
}

/* The driver has cleared the counters that nobody uses, when it set CR4.PCE. */
bool pmu_user_open(void)
{
	return __read_cr4() & X86_CR4_PCE;
}

void pmu_user_close(void)
{
}
