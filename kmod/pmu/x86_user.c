// SPDX-License-Identifier: GPL-2.0
/* On x86 a thread reads its counters by ioctl. */
#include "pmu/user.h"

bool pmu_user_allowed(void)
{
	return false;
}

int pmu_user_watch(const struct pmu_user_watcher *watcher)
{
	return -EOPNOTSUPP;
}

void pmu_user_unwatch(void)
{
}

int pmu_user_map(struct mm_struct *mm)
{
	return -EOPNOTSUPP;
}

void pmu_user_unmap(struct mm_struct *mm)
{
}

void pmu_user_open(void)
{
}

void pmu_user_close(void)
{
}

int pmu_user_index(const struct perf_event *event)
{
	return -1;
}
