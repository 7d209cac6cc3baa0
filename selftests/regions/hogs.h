/* SPDX-License-Identifier: MIT */
/* Pinned perf events on CPU 0 that are older than the module's, and so can evict them. */
#ifndef SELFTESTS_HOGS_H
#define SELFTESTS_HOGS_H

#include <sys/prctl.h>

#include "kmod/known.h"
#include "kmod/machine.h"

#define HOGS 8

/* Before anything else counts. */
static inline void hogs_open(int *fds)
{
	struct perf_event_attr attr = perf_attr(other_event(0), USER);

	pin(0, 0);
	/* Until the module has given back the counters of earlier tests. */
	usleep(1500000);
	attr.pinned = 1;
	attr.disabled = 1;
	for (int i = 0; i < HOGS; i++)
		fds[i] = perf_open(&attr, -1, 0, -1);
}

/* Takes every general counter for a while, and waits for the module to have them back. */
static inline void hogs_feed(const int *fds)
{
	prctl(PR_TASK_PERF_EVENTS_ENABLE);
	known_loop(1000000);
	for (int i = 0; i < HOGS; i++)
		close(fds[i]);
	for (int i = 0; i < 20; i++)
		usleep(20000);
}

#endif
