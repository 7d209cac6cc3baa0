/* SPDX-License-Identifier: MIT */
/*
 * Work whose count is known on any number of CPUs. It is the known loop, but
 * for QEMU's arm64, where it is software increments and the count is exact.
 * A unit takes about ten microseconds in a guest.
 */
#ifndef SELFTESTS_WORK_H
#define SELFTESTS_WORK_H

#include <stdbool.h>
#include <stdint.h>

/* Uses increments if pmu_swinc.ko is loaded, and says whether it is. */
bool work_prepare(void);
bool work_is_exact(void);
uint64_t work_event(void);
int work_levels(void);
uint64_t work_selector(void);
uint64_t work_events(uint64_t units);

/* Returns 0. */
long work(long units);

#endif
