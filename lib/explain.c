// SPDX-License-Identifier: MIT
/* The causes and remedies behind the kernel's error numbers. */
#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "error.h"
#include "monitor.h"

/* The inode that the kernel gives its first user namespace. */
#define HOST_USER_NAMESPACE 0xeffffffdU

/* The root of a rootless container has every capability, and perf heeds none. */
static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
	struct stat own;

	if (!stat("/proc/self/ns/user", &own) && own.st_ino != HOST_USER_NAMESPACE)
		return false;
	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

int pfm_fail_denied(const struct pfm_wish *wish)
{
	bool privileged = has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN);
	int needed = wish->whole_cpu ? 0 : wish->kernel ? 1 : 2;
	long paranoid = 0;

	pfm_file_number(&paranoid, "/proc/sys/kernel/perf_event_paranoid");
	/* Debian's level 3 yields to CAP_SYS_ADMIN alone. */
	if (paranoid > 2 ? !has_capability(CAP_SYS_ADMIN) : !privileged && paranoid > needed)
		return pfm_fail(EACCES, "kernel.perf_event_paranoid is %ld, which forbids counting '%s'%s; as root, run 'sysctl kernel.perf_event_paranoid=%d'",
				paranoid, wish->name,
				wish->whole_cpu ? " on whole CPUs" :
				wish->kernel ? " in the kernel" : "", needed);
	if (wish->pid && wish->pid != gettid() && !privileged)
		return pfm_fail(EACCES, "process %d is another user's, or is not dumpable; monitor it as its owner, or with CAP_PERFMON",
				wish->pid);
	if (!access("/sys/module/perfmon", F_OK) && access(PFM_DEVICE, F_OK))
		return pfm_fail(EACCES, "a container's policy forbids counting '%s', and there is no " PFM_DEVICE "; pass the device into this container, and for software events and profiles allow perf_event_open",
				wish->name);
	return pfm_fail(EACCES, "a container's or security module's policy forbids counting '%s'; have it allow perf_event_open and /dev/perfmon",
			wish->name);
}

int pfm_fail_system(int error, const struct pfm_wish *wish)
{
	switch (error) {
	case EACCES:
	case EPERM:
		return pfm_fail_denied(wish);
	case EMFILE:
		return pfm_fail_descriptors();
	case ENFILE:
		return pfm_fail(error, "the system has no file descriptor left; raise fs.file-max");
	case ENOMEM:
		return pfm_fail_memory();
	case ESRCH:
		return pfm_fail(error, "there is no process or thread %d; check its id with ps",
				wish->pid);
	default:
		return pfm_fail(error, "cannot count '%s': %s", wish->name, strerror(error));
	}
}

int pfm_expect_present(const struct pfm_code *code, const char *name)
{
	if (code->core && !pfm_core_pmu()->kinds)
		return pfm_fail(ENODEV, "this machine has no PMU to count '%s', as is usual in a virtual machine; use software events such as task-clock, or have the hypervisor expose the PMU",
				name);
	if (code->absent)
		return pfm_fail(ENOENT, "this processor does not implement '%s'; 'pfmon -l' lists its events",
				name);
	return 0;
}

const char *pfmon_source_name(enum pfmon_source source)
{
	switch (source) {
	case PFMON_SOURCE_MODULE:
		return "perfmon";
	case PFMON_SOURCE_PERF:
		return "perf";
	default:
		return "any";
	}
}

const char *pfmon_gap_reason(uint32_t gaps)
{
	switch (gaps & -gaps) {
	case PFMON_GAP_EVICTED:
		return "another user of the PMU had the counter";
	case PFMON_GAP_OFFLINE:
		return "a CPU was offline or suspended";
	case PFMON_GAP_UNLIKE_CORE:
		return "the target ran on a kind of core that could not count it";
	case PFMON_GAP_LOST_THREAD:
		return "a new thread could not be followed";
	case PFMON_GAP_PRIVILEGED:
		return "the target ran a privileged program";
	case PFMON_GAP_THROTTLED:
		return "perf stopped a counter whose samples came too fast";
	default:
		return "";
	}
}
