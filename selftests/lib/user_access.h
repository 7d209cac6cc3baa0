/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_LIB_USER_ACCESS_H
#define SELFTESTS_LIB_USER_ACCESS_H

/* The kernel's own switch for reads from user space: 1 allows them, 0 forbids them. */
#ifdef __aarch64__
#define USER_ACCESS "/proc/sys/kernel/perf_user_access"
#else
#define USER_ACCESS "/sys/bus/event_source/devices/cpu/rdpmc"
#endif

/* Longer than the module keeps its counters after the last unload. */
#define LEASE_LINGER_US 400000

#endif
