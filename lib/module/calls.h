/* SPDX-License-Identifier: MIT */
#ifndef PFMON_CALLS_H
#define PFMON_CALLS_H

#include <sys/ioctl.h>

#include <perfmon/perfmon.h>

static inline int pfm_ioctl_vector(int fd, unsigned long command, const void *entries, size_t count,
				   size_t entry_size)
{
	struct pfm_vector vector = {
		.size = sizeof(vector),
		.count = (uint32_t)count,
		.entry_size = (uint32_t)entry_size,
		.entries = (uintptr_t)entries,
	};

	return ioctl(fd, command, &vector);
}

#endif
