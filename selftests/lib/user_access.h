/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_LIB_USER_ACCESS_H
#define SELFTESTS_LIB_USER_ACCESS_H

/* The kernel's own switch for reads from user space: 1 allows them, 0 forbids them. */
#ifdef __aarch64__
#define USER_ACCESS "/proc/sys/kernel/perf_user_access"
#define PERF_USER_READS 0x2	/* in config1 */
#else
#define USER_ACCESS "/sys/bus/event_source/devices/cpu/rdpmc"
#define PERF_USER_READS 0
#endif

/* Longer than the module keeps its counters after the last unload. */
#define LEASE_LINGER_US 400000

#endif
