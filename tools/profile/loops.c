// SPDX-License-Identifier: MIT
/*
 * A loop is a strongly connected part of the flow graph. Without the edges that
 * start its next round, what is still strongly connected is the loops inside it.
 *
 * With one entry that gives the natural loops. But gcc -O2 enters even a plain
 * triple nest at two places, and an entry can be an inner loop's header too; the
 * edges that are the inner loop's own come from blocks that the entry dominates.
 * Dominators are found by Cooper, Harvey and Kennedy's iteration.
 */
#include <stdlib.h>
#include <string.h>

#include "flow.h"

/* Which edges into a block are left out. */
enum cut { CUT_NONE, CUT_UNDOMINATED, CUT_ALL };

struct region {
	uint32_t *blocks;
	size_t nr;
	uint32_t id;
};

struct search {
	struct flow *flow;
	uint32_t nr_regions;
	/* For each block. */
	uint32_t *region;	/* the innermost so far */
	uint32_t *rank;		/* in a postorder of the whole, or NONE if nothing reaches it */
	uint32_t *dominator;	/* the nearest, or NONE */
	uint8_t *cut;
	uint32_t *tried, *path;	/* room for a depth-first walk */
};

typedef bool edge_test(const struct search *search, uint32_t from, uint32_t to);

static uint32_t *new_numbers(size_t nr)
{
	return memset(xcalloc(nr, sizeof(uint32_t)), 0xff, nr * sizeof(uint32_t));
}

static uint32_t common_dominator(const struct search *search, uint32_t a, uint32_t b)
{
	while (a != b) {
		if (search->rank[a] < search->rank[b])
			a = search->dominator[a];
		else
			b = search->dominator[b];
	}
	return a;
}

static void find_dominators(struct search *search, const struct region *all)
{
	for (size_t i = 0; i < all->nr; i++)
		search->rank[all->blocks[i]] = i;
	search->dominator[search->flow->entry] = search->flow->entry;
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = all->nr - 1; i--;) {
			uint32_t at = all->blocks[i], common = NONE;
			const struct block *block = &search->flow->blocks[at];

			for (size_t j = 0; j < block->nr_predecessors; j++) {
				uint32_t from = block->predecessors[j];

				if (search->dominator[from] != NONE)
					common = common == NONE ? from :
						 common_dominator(search, from, common);
			}
			changed |= search->dominator[at] != common;
			search->dominator[at] = common;
		}
	}
}

static bool dominates(const struct search *search, uint32_t header, uint32_t block)
{
	while (search->rank[block] < search->rank[header])
		block = search->dominator[block];
	return block == header;
}

static bool is_uncut(const struct search *search, uint32_t from, uint32_t to)
{
	return search->region[from] == search->region[to] && search->cut[to] != CUT_ALL &&
	       (search->cut[to] == CUT_NONE || dominates(search, to, from));
}

/* Neither a natural loop's own edge, nor the return from a call that may never return. */
static bool is_sure_and_onward(const struct search *search, uint32_t from, uint32_t to)
{
	return is_uncut(search, from, to) && !search->flow->blocks[from].ends_in_call &&
	       !dominates(search, to, from);
}

/*
 * Appends what @start leads to, in postorder, to @order. A block's count in tried
 * is NONE before and past its successors after. Returns whether it met a cycle.
 */
static bool walk(struct search *search, uint32_t start, edge_test *follows, struct region *order)
{
	const struct block *blocks = search->flow->blocks;
	uint32_t *tried = search->tried, *path = search->path;
	bool cycle = false;
	size_t depth = 0;

	if (tried[start] == NONE) {
		tried[start] = 0;
		path[depth++] = start;
	}
	while (depth) {
		uint32_t at = path[depth - 1], edge = tried[at]++, next;

		if (edge == blocks[at].nr_successors) {
			order->blocks[order->nr++] = at;
			depth--;
			continue;
		}
		next = blocks[at].successors[edge];
		if (!follows(search, at, next))
			continue;
		cycle |= tried[next] <= blocks[next].nr_successors;
		if (tried[next] == NONE) {
			tried[next] = 0;
			path[depth++] = next;
		}
	}
	return cycle;
}

/* Puts the blocks of @region in postorder. Returns whether there is a cycle. */
static bool sort_region(struct search *search, struct region *region, edge_test *follows)
{
	struct region order = { new_numbers(region->nr), 0, region->id };
	bool cycle = false;

	for (size_t i = 0; i < region->nr; i++)
		search->tried[region->blocks[i]] = NONE;
	for (size_t i = 0; i < region->nr; i++)
		cycle |= walk(search, region->blocks[i], follows, &order);
	free(region->blocks);
	*region = order;
	return cycle;
}

/* Moves @start, and what is left of its region that leads to it, into a new one. */
static struct region take_component(struct search *search, uint32_t start)
{
	struct region part = { .id = search->nr_regions++ };
	uint32_t outer = search->region[start];

	*array_push(part.blocks, part.nr) = start;
	search->tried[start] = NONE;
	for (size_t i = 0; i < part.nr; i++) {
		const struct block *block = &search->flow->blocks[part.blocks[i]];

		for (size_t j = 0; j < block->nr_predecessors; j++) {
			uint32_t from = block->predecessors[j];

			if (search->region[from] == outer && search->tried[from] != NONE &&
			    is_uncut(search, from, part.blocks[i])) {
				search->tried[from] = NONE;
				*array_push(part.blocks, part.nr) = from;
			}
		}
	}
	for (size_t i = 0; i < part.nr; i++)
		search->region[part.blocks[i]] = part.id;
	return part;
}

static bool is_entry(const struct search *search, uint32_t at)
{
	const struct block *block = &search->flow->blocks[at];

	for (size_t i = 0; i < block->nr_predecessors; i++)
		if (search->region[block->predecessors[i]] != search->region[at] &&
		    search->rank[block->predecessors[i]] != NONE)
			return true;
	return at == search->flow->entry;
}

/* Cuts the edges that go round @part. Returns its header, or NONE if it is no loop. */
static uint32_t open_up(struct search *search, struct region *part)
{
	uint32_t header = NONE;
	size_t nr_entries = 0;
	bool is_loop;

	for (size_t i = 0; i < part->nr; i++) {
		if (is_entry(search, part->blocks[i])) {
			nr_entries++;
			header = part->blocks[i] < header ? part->blocks[i] : header;
		}
	}
	/* What follows a call to abort() looks like a second way into the code after it. */
	is_loop = sort_region(search, part, nr_entries == 1 ? is_uncut : is_sure_and_onward);
	for (size_t i = 0; i < part->nr; i++)
		if (is_entry(search, part->blocks[i]))
			search->cut[part->blocks[i]] = nr_entries == 1 ? CUT_ALL : CUT_UNDOMINATED;
	return is_loop ? header : NONE;
}

/* Kosaraju's way: backwards from each block, in reverse postorder. Frees @region. */
static void find_inside(struct search *search, struct region region, uint32_t parent, int depth)
{
	struct flow *flow = search->flow;
	bool cycle = depth < MAX_LOOP_DEPTH && sort_region(search, &region, is_uncut);

	for (size_t i = region.nr; cycle && i--;) {
		uint32_t loop = parent, header;
		struct region part;

		if (search->region[region.blocks[i]] != region.id)
			continue;
		part = take_component(search, region.blocks[i]);
		header = open_up(search, &part);
		if (header != NONE) {
			loop = flow->nr_loops;
			*array_push(flow->loops, flow->nr_loops) = (struct loop){ header, parent };
		}
		for (size_t j = 0; j < part.nr; j++)
			flow->blocks[part.blocks[j]].loop = loop;
		find_inside(search, part, loop, depth + 1);
	}
	free(region.blocks);
}

void flow_find_loops(struct flow *flow)
{
	size_t nr = flow->nr_blocks;
	struct search search = { .flow = flow, .nr_regions = 1, .region = new_numbers(nr),
				 .rank = new_numbers(nr), .dominator = new_numbers(nr),
				 .cut = xcalloc(nr, 1), .tried = new_numbers(nr),
				 .path = new_numbers(nr) };

	if (flow->entry < nr) {
		struct region all = { new_numbers(nr) };

		walk(&search, flow->entry, is_uncut, &all);
		find_dominators(&search, &all);
		for (size_t i = 0; i < all.nr; i++)
			search.region[all.blocks[i]] = all.id;
		find_inside(&search, all, NONE, 0);
	}
	free(search.region);
	free(search.rank);
	free(search.dominator);
	free(search.cut);
	free(search.tried);
	free(search.path);
}

bool flow_in_loop(const struct flow *flow, uint32_t block, uint32_t loop)
{
	uint32_t around = flow->blocks[block].loop;

	while (around != NONE && around != loop)
		around = flow->loops[around].parent;
	return around == loop;
}
