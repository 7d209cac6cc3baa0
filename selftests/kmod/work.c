// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "known.h"
#include "pmu_swinc.h"
#include "work.h"

#define SOFTWARE_INCREMENT	0x00

static int incrementer = -1;

bool work_prepare(void)
{
	incrementer = open("/sys/kernel/debug/pmu_swinc", O_RDONLY | O_CLOEXEC);
	return work_is_exact();
}

bool work_is_exact(void)
{
	return incrementer >= 0;
}

uint64_t work_event(void)
{
	return work_is_exact() ? SOFTWARE_INCREMENT : EVENT_INSTRUCTIONS;
}

int work_levels(void)
{
	return work_is_exact() ? KERNEL : USER;
}

uint64_t work_selector(void)
{
	return selector(work_event(), work_levels());
}

uint64_t work_events(uint64_t units)
{
	return units * (work_is_exact() ? SWINC_UNIT : 10000);
}

long work(long units)
{
	if (!work_is_exact())
		known_loop(work_events(units));
	else if (ioctl(incrementer, 0, units))
		abort();
	return 0;
}
