// SPDX-License-Identifier: GPL-2.0
/*
 * perf's settings, which are not exported. They are read from a private mount of
 * procfs, since a user can mount anything over /proc in a namespace.
 */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mount.h>

#include "sysctl.h"

static struct setting {
	const char *path;
	int strictest;		/* stands in for a value that cannot be read */
	struct file *file;
} settings[PFM_NR_SYSCTLS] = {
	[PFM_SYSCTL_PARANOID] = { "sys/kernel/perf_event_paranoid", INT_MAX },
	[PFM_SYSCTL_SAMPLE_RATE] = { "sys/kernel/perf_event_max_sample_rate", HZ },
	[PFM_SYSCTL_MLOCK_KB] = { "sys/kernel/perf_event_mlock_kb", 0 },
#ifdef CONFIG_ARM64
	[PFM_SYSCTL_USER_ACCESS] = { "sys/kernel/perf_user_access", 0 },
#endif
};

static struct vfsmount *proc;

/* Sleeps. */
int pfm_sysctl(enum pfm_sysctl which)
{
	struct file *file = settings[which].file;
	int value = settings[which].strictest;
	const struct cred *callers;
	char text[16] = {};
	loff_t position = 0;
	ssize_t length;

	if (!file)
		return value;
	/* A security module would ask whether the caller may read it. */
	callers = override_creds(file->f_cred);
	length = kernel_read(file, text, sizeof(text) - 1, &position);
	revert_creds(callers);
	return length > 0 && !kstrtoint(text, 10, &value) ? value : settings[which].strictest;
}

void pfm_sysctls_exit(void)
{
	unsigned int i;

	for (i = 0; i < PFM_NR_SYSCTLS; i++)
		if (!IS_ERR_OR_NULL(settings[i].file))
			fput(settings[i].file);
	kern_unmount(proc);
}

int pfm_sysctls_init(void)
{
	struct file_system_type *type = get_fs_type("proc");
	unsigned int i;

	proc = type ? kern_mount(type) : ERR_PTR(-ENODEV);
	if (IS_ERR(proc))
		return PTR_ERR(proc);
	for (i = 0; i < PFM_NR_SYSCTLS; i++) {
		settings[i].file = file_open_root_mnt(proc, settings[i].path, O_RDONLY, 0);
		/* A machine without a PMU has no switch for reading it. */
		if (settings[i].file == ERR_PTR(-ENOENT))
			settings[i].file = NULL;
		if (IS_ERR(settings[i].file)) {
			pfm_sysctls_exit();
			return PTR_ERR(settings[i].file);
		}
	}
	return 0;
}
