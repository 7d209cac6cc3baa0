// SPDX-License-Identifier: MIT
/*
 * Items are matched to slots, a slot being one counter of one set.  An item
 * that finds no free slot tries to push others along to one (an augmenting
 * path), and only if that fails is a set added.  Groups go first, the largest
 * first, each into the first set that has room.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "pack.h"

/* A set that is this far from the end is tried for groups of one size only until one fails. */
#define PATIENCE 32

struct node {
	struct pfm_pack_item *item;
	size_t group_size;
	struct node *pusher;		/* during a search: who wants its slot */
};

struct packer {
	struct node **queue;
	struct node *(*slots)[PFM_PACK_COUNTERS];
	int sets;
	int first_free[PFM_PACK_COUNTERS];	/* no earlier set has that counter free */
	uint32_t leads_to[PFM_PACK_COUNTERS];	/* where the holders of that counter could go */
	int first_tried;			/* for groups of the present size */
};

#define for_each_counter(counter, mask) \
	for (int rest_ = (int)(mask), counter; rest_ && (counter = __builtin_ctz(rest_), 1); \
	     rest_ &= rest_ - 1)

/* Moves @node to a free slot, whoever wanted its old one into that, and so on. */
static void shift_along(struct packer *packer, struct node *node, int set, int counter)
{
	for (; node; node = node->pusher) {
		int old_set = node->item->set, old_counter = node->item->counter;

		packer->slots[set][counter] = node;
		packer->leads_to[counter] |= node->item->counters;
		node->item->set = set;
		node->item->counter = counter;
		set = old_set;
		counter = old_counter;
	}
}

static int first_free_set(struct packer *packer, int counter)
{
	int *set = &packer->first_free[counter];

	while (*set < packer->sets && packer->slots[*set][counter])
		++*set;
	return *set;
}

/* Spares the search, which visits every set, where it is sure to fail. */
static bool may_reach_free_slot(struct packer *packer, uint32_t counters)
{
	for (uint32_t seen = 0, fresh; (fresh = counters & ~seen); seen |= fresh) {
		for_each_counter(counter, fresh) {
			if (first_free_set(packer, counter) < packer->sets)
				return true;
			counters |= packer->leads_to[counter];
		}
	}
	return false;
}

static bool take_free_slot(struct packer *packer, struct node *node, bool confined)
{
	int best_set = packer->sets, best_counter = 0;

	for_each_counter(counter, node->item->counters) {
		int set = confined ? node->item->set : first_free_set(packer, counter);

		if (set < best_set && !packer->slots[set][counter]) {
			best_set = set;
			best_counter = counter;
		}
	}
	if (best_set == packer->sets)
		return false;
	shift_along(packer, node, best_set, best_counter);
	return true;
}

/* A breadth-first search.  A @confined item, like any of a group, stays in item->set. */
static bool place(struct packer *packer, struct node *start, bool confined)
{
	size_t head = 0, tail = 0;
	uint32_t searched = 0;		/* counters whose slots in all sets are queued */
	bool placed = false;

	packer->queue[tail++] = start;
	while (head < tail) {
		struct node *node = packer->queue[head++];
		bool stays = confined || node->group_size > 1;

		placed = take_free_slot(packer, node, stays);
		if (placed)
			break;
		for_each_counter(counter, node->item->counters & ~searched) {
			int set = stays ? node->item->set : 0, end = stays ? set + 1 : packer->sets;

			for (; set < end; set++) {
				struct node *holder = packer->slots[set][counter];

				if (!holder->pusher) {
					holder->pusher = node;
					packer->queue[tail++] = holder;
				}
			}
		}
		searched |= stays ? 0 : node->item->counters;
	}
	while (tail)
		packer->queue[--tail]->pusher = NULL;
	return placed;
}

static bool place_group(struct packer *packer, struct node *group, int set)
{
	size_t placed = 0;

	for (; placed < group->group_size; placed++) {
		group[placed].item->set = set;
		if (!place(packer, &group[placed], true))
			break;
	}
	if (placed == group->group_size)
		return true;
	while (placed--)
		packer->slots[set][group[placed].item->counter] = NULL;
	return false;
}

static bool has_room(const struct packer *packer, const struct node *group, int set)
{
	uint32_t wanted = 0;
	size_t room = 0;

	/* Others can make way, so every counter that is wanted in the set counts. */
	for (size_t i = 0; i < group->group_size; i++)
		wanted |= group[i].item->counters;
	for (int counter = 0; counter < PFM_PACK_COUNTERS; counter++)
		wanted |= packer->slots[set][counter] ? packer->slots[set][counter]->item->counters : 0;
	for_each_counter(counter, wanted)
		room += !packer->slots[set][counter];
	return room >= group->group_size;
}

static bool place_anywhere(struct packer *packer, struct node *group)
{
	if (group->group_size == 1)
		return may_reach_free_slot(packer, group->item->counters) &&
		       place(packer, group, false);
	for (int set = packer->first_tried; set < packer->sets; set++) {
		if (has_room(packer, group, set) && place_group(packer, group, set))
			return true;
		if (set < packer->sets - PATIENCE)
			packer->first_tried = set + 1;
	}
	return false;
}

static int larger_first(const void *a, const void *b)
{
	const struct node *first = a, *second = b;

	if (first->group_size != second->group_size)
		return first->group_size < second->group_size ? 1 : -1;
	return first->item < second->item ? -1 : 1;
}

static int pack_nodes(struct packer *packer, struct node *nodes, size_t count, bool set_per_group,
		      struct pfm_pack_item **misfit)
{
	bool grouped = false;

	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && nodes[end].item->group == nodes[first].item->group;)
			end++;
		for (size_t i = first; i < end; i++)
			nodes[i].group_size = end - first;
		grouped |= end - first > 1;
	}
	if (grouped && !set_per_group)
		qsort(nodes, count, sizeof(*nodes), larger_first);

	for (struct node *group = nodes; group < nodes + count; group += group->group_size) {
		if (group > nodes && group[-1].group_size != group->group_size)
			packer->first_tried = 0;
		if (!set_per_group && place_anywhere(packer, group))
			continue;
		memset(packer->slots[packer->sets], 0, sizeof(*packer->slots));
		if (!place_group(packer, group, packer->sets++)) {
			*misfit = group->item;
			errno = ENOSPC;
			return -1;
		}
	}
	return packer->sets;
}

/* The usual case: all in one group or in none, and each finds a counter free in one set. */
static bool pack_plainly(struct pfm_pack_item *items, size_t count, bool set_per_group)
{
	bool together = count && items->group == items[count - 1].group;
	uint32_t taken = 0;

	if (!together && (set_per_group || !count))
		return false;
	for (size_t i = 0; i < count; i++) {
		uint32_t vacant = items[i].counters & ~taken;

		if (!vacant || (i && (items[i].group == items[i - 1].group) != together))
			return false;
		items[i].set = 0;
		items[i].counter = __builtin_ctz(vacant);
		taken |= vacant & -vacant;
	}
	return true;
}

static int search(struct pfm_pack_item *items, size_t count, bool set_per_group, size_t *misfit)
{
	struct node *nodes = malloc(count * sizeof(*nodes));
	struct packer packer = {
		.queue = malloc(count * sizeof(struct node *)),
		.slots = malloc(count * sizeof(*packer.slots)),
	};
	struct pfm_pack_item *failed = items;
	int sets = -1;

	if (nodes && packer.queue && packer.slots) {
		for (size_t i = 0; i < count; i++)
			nodes[i] = (struct node){ .item = &items[i] };
		sets = pack_nodes(&packer, nodes, count, set_per_group, &failed);
	}
	*misfit = (size_t)(failed - items);
	free(nodes);
	free(packer.queue);
	free(packer.slots);
	return sets;
}

int pfm_pack(struct pfm_pack_item *items, size_t count, bool set_per_group, size_t *misfit)
{
	*misfit = 0;
	return pack_plainly(items, count, set_per_group) ? 1 : search(items, count, set_per_group, misfit);
}
