// SPDX-License-Identifier: MIT
/* Whether the module can serve this user, and the selectors that it takes. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../error.h"
#include "module.h"

#if defined(__aarch64__) || defined(__x86_64__)
#define HAS_MODULE true
#else
#define HAS_MODULE false
#endif

static int fail_to_open(void)
{
	if (errno == ENOENT && !access("/sys/module/perfmon", F_OK))
		return pfm_fail(ENOENT, "the perfmon module is loaded, but there is no " PFM_DEVICE "; pass the device into this container");
	if (errno == ENOENT || errno == ENXIO || errno == ENODEV)
		return pfm_fail(ENOENT, "the perfmon module is not loaded; as root, run 'modprobe perfmon'");
	if (errno == EACCES || errno == EPERM)
		return pfm_fail(EACCES, "you may not open " PFM_DEVICE "; ask its administrator for access");
	return pfm_fail_system(errno, &(struct pfm_wish){ .name = "core events" });
}

static int check_info(const struct pfm_info *info)
{
	static const char * const faults[] = {
		[PFM_PMU_MISCOUNTS] = "it miscounted a known loop",
		[PFM_PMU_IGNORES_SELECTOR] = "it ignored a change of event",
		[PFM_PMU_NO_OVERFLOW] = "it raised no interrupt on overflow",
	};

	if (info->version != PFM_ABI_VERSION)
		return pfm_fail(EPROTO, "the perfmon module speaks version %u, and libpfmon version %d; install both from one release",
				info->version, PFM_ABI_VERSION);
	if (!(info->flags & PFM_INFO_MAY_COUNT))
		return pfm_fail_denied(&(struct pfm_wish){ .name = "events" });
	if (info->state < ARRAY_SIZE(faults) && faults[info->state])
		return pfm_fail(ENODEV, "the PMU failed the perfmon module's check, as %s; please report this, with dmesg",
				faults[info->state]);
	if (info->state != PFM_PMU_READY && info->state != PFM_PMU_BUSY)
		return pfm_fail(ENODEV, "the perfmon module cannot drive this kind of PMU; use PFMON_SOURCE=perf");
	if (info->state == PFM_PMU_BUSY || !info->avail_pmcs)
		return pfm_fail(EBUSY, "no counter is free for the perfmon module; end other monitors, or run 'sysctl kernel.nmi_watchdog=0'");
	return 0;
}

int pfm_device_open(struct pfm_info *info)
{
	int fd, error;

	if (!HAS_MODULE && pfm_core_pmu()->kinds)
		return pfm_fail(ENOENT, "the perfmon module is for x86-64 and arm64 alone; PFMON_SOURCE=perf does without it");
	if (!pfm_core_pmu()->kinds)
		return pfm_fail(ENODEV, "this machine has no PMU, so it has no core events; use one that has, or have the hypervisor expose it, and run 'modprobe perfmon'");
	fd = open(PFM_DEVICE, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return fail_to_open();
	*info = (struct pfm_info){ .size = sizeof(*info) };
	if (ioctl(fd, PFM_IOC_INFO, info))
		pfm_fail(errno, PFM_DEVICE " does not answer: %m; load the module again");
	else if (!check_info(info))
		return fd;
	error = errno;
	close(fd);
	errno = error;
	return -1;
}

int pfm_module_fail(const struct pfmon *mon, const struct pfm_event *event)
{
	struct pfm_wish wish = {
		.name = event->info.name,
		.whole_cpu = mon->options.target == PFMON_TARGET_CPUS,
		.kernel = event->info.levels & PFMON_KERNEL,
		.pid = mon->options.pid,
	};

	if (errno == EBUSY || errno == ENOSPC)
		return pfm_fail(errno, "too few counters are free for '%s' and its set, as another monitor or the NMI watchdog holds them; end that, or count fewer events at once",
				wish.name);
	if (errno == ENODEV)
		return pfm_fail(errno, "the perfmon module does not serve one of the CPUs; leave it out, or use PFMON_SOURCE=perf");
	return pfm_fail_system(errno, &wish);
}

#ifdef __aarch64__

#define SELECTOR_NO_KERNEL (1ULL << 31)
#define SELECTOR_NO_USER (1ULL << 30)
#define EVENT_CYCLES 0x11

pfarg_pmc_t pfm_pmc_of(const struct pfm_event *event)
{
	return (pfarg_pmc_t){
		.reg_value = event->code.config[0] |
			     (event->info.levels & PFMON_KERNEL ? 0 : SELECTOR_NO_KERNEL) |
			     (event->info.levels & PFMON_USER ? 0 : SELECTOR_NO_USER),
	};
}

uint32_t pfm_fixed_counters_of(const struct pfm_event *event)
{
	return event->code.config[0] == EVENT_CYCLES;
}

#else

#define SELECTOR_USER (1ULL << 16)
#define SELECTOR_KERNEL (1ULL << 17)
#define SELECTOR_INTERRUPT (1ULL << 20)
#define SELECTOR_ENABLE (1ULL << 22)

/* Like perf, this takes the levels from the modifiers, whatever a raw code has there. */
static uint64_t bare_code(const struct pfm_event *event)
{
	return event->code.config[0] &
	       ~(SELECTOR_USER | SELECTOR_KERNEL | SELECTOR_INTERRUPT | SELECTOR_ENABLE);
}

pfarg_pmc_t pfm_pmc_of(const struct pfm_event *event)
{
	return (pfarg_pmc_t){
		.reg_value = bare_code(event) | SELECTOR_INTERRUPT | SELECTOR_ENABLE |
			     (event->info.levels & PFMON_KERNEL ? SELECTOR_KERNEL : 0) |
			     (event->info.levels & PFMON_USER ? SELECTOR_USER : 0),
	};
}

uint32_t pfm_fixed_counters_of(const struct pfm_event *event)
{
	/* Intel's instructions, cycles and reference cycles.  AMD has no fixed counters. */
	static const uint64_t fixed_events[] = { 0x00c0, 0x003c, 0x0300 };

	for (size_t i = 0; i < ARRAY_SIZE(fixed_events); i++)
		if (bare_code(event) == fixed_events[i])
			return 1U << i;
	return 0;
}

#endif
