/* SPDX-License-Identifier: MIT */
/* Work of a known size: instructions, or page faults where there is no PMU to count on. */
#ifndef SELFTESTS_PFMON_EFFORT_H
#define SELFTESTS_PFMON_EFFORT_H

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../kmod/known.h"

static inline void effort(uint64_t size)
{
	const char *event = getenv("EVENT");
	size_t page = getpagesize();
	char *memory;

	if (!event || strcmp(event, "page-faults")) {
		known_loop(size);
		return;
	}
	memory = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	while (size--) {
		*(volatile char *)memory = 1;
		madvise(memory, page, MADV_DONTNEED);
	}
	munmap(memory, page);
}

#endif
