/* SPDX-License-Identifier: MIT */
/* Packing events into the fewest sets.  This knows nothing of the kernel. */
#ifndef PFMON_PACK_H
#define PFMON_PACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PFM_PACK_COUNTERS 16

struct pfm_pack_item {
	uint32_t counters;		/* those that can count it, as a mask */
	size_t group;			/* neighbours with the same group share a set */
	int set, counter;		/* the result */
};

/*
 * Returns the number of sets, which is the least possible if no group has more
 * than one item.  With @set_per_group the groups are the sets, in their order.
 * On failure it returns -1: with errno ENOSPC, item @misfit is in a group that
 * fits in no set.
 */
int pfm_pack(struct pfm_pack_item *items, size_t count, bool set_per_group, size_t *misfit);

#endif
