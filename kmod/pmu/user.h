/* SPDX-License-Identifier: GPL-2.0 */
/* What an architecture provides for reads from user mode. */
#ifndef PFM_PMU_USER_H
#define PFM_PMU_USER_H

#include "pmu/pmu.h"

/* Both are called with interrupts off, and concern the current thread. */
struct pmu_user_watcher {
	/* perf may have moved its slots, or shut it out. May come in an NMI. */
	void (*disturbed)(void);
	/* Its read of a counter has trapped. Returns whether it will retry, if that is skipped. */
	bool (*trapped)(void);
};

/* These sleep. */
bool pmu_user_allowed(void);
int pmu_user_watch(const struct pmu_user_watcher *watcher);
void pmu_user_unwatch(void);

/* A process maps a view, or unmaps one. Under its mmap_lock, or at its end. */
int pmu_user_map(struct mm_struct *mm);
void pmu_user_unmap(struct mm_struct *mm);

/* Let the current thread read the counters, or no longer. Interrupts are off. */
bool pmu_user_open(void);
void pmu_user_close(void);

#endif
