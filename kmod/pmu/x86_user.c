// SPDX-License-Identifier: GPL-2.0
/*
 * Reads by rdpmc. The driver lets a process in, as it does for one that maps a
 * perf event, but tells nobody when it moves or reloads a slot. So a live view
 * is published again on each return to user mode.
 */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/kprobes.h>
#include <linux/uaccess.h>
#include <linux/user-return-notifier.h>
#include <asm/tlbflush.h>
#include <asm/trapnr.h>

#include "pmu/user.h"

#define RDPMC	0x330f

struct sentry {
	bool wanted;
	bool posted;
	struct user_return_notifier notifier;
};

bool pfm_x86_all_may_read __read_mostly;

static DEFINE_PER_CPU(struct sentry, sentries);
static const struct pmu_user_watcher *watcher;
static struct kprobe trap;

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

/* KVM edits the same list with interrupts on, so an interrupt of the kernel must not. */
static bool may_edit_list(void)
{
	return in_task() || pfm_interrupted_user_mode();
}

/* Returns whether the sentry is posted. One that cannot be recalled now goes at its next call. */
static bool want_sentry(bool wanted)
{
	struct sentry *sentry = this_cpu_ptr(&sentries);

	sentry->wanted = wanted;
	if (sentry->posted == wanted || !may_edit_list())
		return sentry->posted;
	sentry->posted = wanted;
	if (wanted)
		user_return_notifier_register(&sentry->notifier);
	else
		user_return_notifier_unregister(&sentry->notifier);
	return wanted;
}

static void on_user_return(struct user_return_notifier *notifier)
{
	if (this_cpu_read(sentries.wanted))
		watcher->disturbed();
	else
		want_sentry(false);
}

static long recall_sentry(void *unused)
{
	local_irq_disable();
	want_sentry(false);
	local_irq_enable();
	return 0;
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
	int cpu;

	watcher = new_watcher;
	for_each_possible_cpu(cpu)
		per_cpu(sentries, cpu).notifier.on_user_return = on_user_return;
	trap = (struct kprobe){
		.symbol_name = "fixup_vdso_exception",
		.pre_handler = before_signal,
		.post_handler = after_signal,
	};
	return register_kprobe(&trap) ? -EOPNOTSUPP : 0;
}

void pmu_user_unwatch(void)
{
	struct sentry *sentry;
	int cpu;

	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		sentry = per_cpu_ptr(&sentries, cpu);
		if (!READ_ONCE(sentry->posted))
			continue;
		if (cpu_online(cpu)) {
			work_on_cpu(cpu, recall_sentry, NULL);
		} else {
			hlist_del(&sentry->notifier.link);
			sentry->posted = false;
		}
	}
	cpus_read_unlock();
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
	return want_sentry(true) && __read_cr4() & X86_CR4_PCE;
}

void pmu_user_close(void)
{
	want_sentry(false);
}

/* The return from an NMI calls no notifier. */
bool pmu_user_disturbs_on_return(void)
{
	return want_sentry(true) && !in_nmi();
}
