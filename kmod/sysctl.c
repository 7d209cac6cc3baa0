// SPDX-License-Identifier: GPL-2.0
/*
 * perf's settings, which are not exported. Reading one through procfs would cost a
 * tenth of opening a monitor, so their variables are looked up in the sysctl tree, once.
 */
#include <linux/rbtree.h>
#include <linux/stop_machine.h>
#include <linux/string.h>
#include <linux/sysctl.h>

#include "sysctl.h"

static struct setting {
	const char *name;
	int strictest;		/* stands in for one that the kernel does not have */
	const int *value;
} settings[PFM_NR_SYSCTLS] __ro_after_init = {
	[PFM_SYSCTL_PARANOID] = { "perf_event_paranoid", INT_MAX },
	[PFM_SYSCTL_SAMPLE_RATE] = { "perf_event_max_sample_rate", HZ },
	[PFM_SYSCTL_MLOCK_KB] = { "perf_event_mlock_kb", 0 },
#ifdef CONFIG_ARM64
	[PFM_SYSCTL_USER_ACCESS] = { "perf_user_access", 0 },
#endif
};

int pfm_sysctl(enum pfm_sysctl which)
{
	return READ_ONCE(*settings[which].value);
}

static const int * __init find_variable(const struct ctl_dir *directory, const char *name)
{
	const struct ctl_table *entry;
	const struct ctl_node *node;
	struct rb_node *at;

	for (at = rb_first(&directory->root); at; at = rb_next(at)) {
		node = rb_entry(at, struct ctl_node, node);
		entry = &node->header->ctl_table[node - node->header->node];
		if (!strcmp(entry->procname, name) && entry->maxlen == sizeof(int))
			return entry->data;
	}
	return NULL;
}

static int __init find_settings(void *directory)
{
	struct setting *setting;

	for (setting = settings; setting < settings + PFM_NR_SYSCTLS; setting++)
		setting->value = find_variable(directory, setting->name) ?: &setting->strictest;
	return 0;
}

int __init pfm_sysctls_init(void)
{
	/* An empty directory of our own leads to the one that it is in. */
	struct ctl_table_header *ours = register_sysctl_mount_point("kernel/perfmon");
	int err;

	if (!ours)
		return -ENOMEM;
	/* The tree's spinlock is private, but nobody holds one while the machine stands. */
	err = stop_machine(find_settings, ours->parent->header.parent, NULL);
	unregister_sysctl_table(ours);
	return err;
}
