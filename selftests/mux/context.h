/* SPDX-License-Identifier: MIT */
/* A context with sets and a policy, by ioctl alone. */
#ifndef SELFTESTS_MUX_CONTEXT_H
#define SELFTESTS_MUX_CONTEXT_H

#include "kmod/calls.h"
#include "kmod/machine.h"

#define RING_PAGES	32
/* Sparse, so that an id is never taken for an index. */
#define SET_ID(set)	(10 * (set))

static inline int choose(int fd, const char *name, struct pfm_policy_choice choice)
{
	choice.size = sizeof(choice);
	snprintf(choice.name, sizeof(choice.name), "%s", name);
	return call(fd, PFM_IOC_SET_POLICY, &choice);
}

/*
 * PMD 0 of each set counts user instructions. The others count those or the
 * kernel's by turns, so that a switch has selectors to write. Aborts on failure.
 */
static inline int context_of(uint32_t flags, int nr_sets, int width, uint64_t timeout,
			     const char *policy, struct pfm_policy_choice choice)
{
	int fd = ctx_create_with((struct pfm_create){
		.flags = flags,
		.ring_pages = flags & PFM_FL_TRACE_SLICES ? RING_PAGES : 0,
	});

	for (int set = 0; set < nr_sets; set++) {
		if (ctx_create_set(fd, SET_ID(set), PFM_SETFL_TIME_SWITCH, timeout))
			abort();
		for (int pmc = 0; pmc < width; pmc++)
			if (ctx_write_pmc(fd, SET_ID(set), pmc, pmc && set % 2 ?
					  KERNEL_INSTRUCTIONS : USER_INSTRUCTIONS))
				abort();
	}
	if (choose(fd, policy, choice))
		abort();
	return fd;
}

#endif
