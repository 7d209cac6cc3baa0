// SPDX-License-Identifier: MIT
/*
 * The loop finder against the definition of a natural loop, on random flow graphs.
 * Runs on: host
 */
#include <kselftest_harness.h>

#include "flow.h"

#define MAX_BLOCKS	14
#define GRAPHS		20000

/* The blocks that @from leads to without entering @avoid, as bits. */
static unsigned int reach(const struct flow *flow, uint32_t from, uint32_t avoid, unsigned int seen)
{
	if (from == avoid || seen >> from & 1)
		return seen;
	seen |= 1U << from;
	for (size_t i = 0; i < flow->blocks[from].nr_successors; i++)
		seen = reach(flow, flow->blocks[from].successors[i], avoid, seen);
	return seen;
}

static unsigned int natural_loop(const struct flow *flow, uint32_t header)
{
	unsigned int live = reach(flow, flow->entry, NONE, 0), latches = 0, body = 0;
	unsigned int dominated = live & ~reach(flow, flow->entry, header, 0);

	for (size_t i = 0; i < flow->blocks[header].nr_predecessors; i++)
		latches |= dominated & 1U << flow->blocks[header].predecessors[i];
	for (uint32_t block = 0; block < flow->nr_blocks; block++)
		if (live >> block & 1 && reach(flow, block, header, 0) & latches)
			body |= 1U << block;
	return latches ? body | 1U << header : 0;
}

static bool was_found(const struct flow *flow, unsigned int wanted)
{
	for (uint32_t loop = 0; loop < flow->nr_loops; loop++) {
		unsigned int body = 0;

		for (uint32_t block = 0; block < flow->nr_blocks; block++)
			body |= flow_in_loop(flow, block, loop) << block;
		if (body == wanted)
			return true;
	}
	return false;
}

static bool is_on_cycle(const struct flow *flow, uint32_t block)
{
	unsigned int onward = 0;

	for (size_t i = 0; i < flow->blocks[block].nr_successors; i++)
		onward = reach(flow, flow->blocks[block].successors[i], NONE, onward);
	return (onward & reach(flow, flow->entry, NONE, 0)) >> block & 1;
}

static void make_graph(struct flow *flow)
{
	*flow = (struct flow){ .nr_blocks = 1 + random() % MAX_BLOCKS };
	flow->blocks = xcalloc(flow->nr_blocks, sizeof(*flow->blocks));
	for (uint32_t block = 0; block < flow->nr_blocks; block++) {
		flow->blocks[block].loop = NONE;
		if (block + 1 < flow->nr_blocks && random() % 5)
			flow_add_edge(flow, block, block + 1);
		while (random() % 5 < 2)
			flow_add_edge(flow, block, random() % flow->nr_blocks);
	}
}

TEST(every_natural_loop_and_every_cycle_is_found)
{
	size_t nested = 0;

	srandom(1);
	for (int graph = 0; graph < GRAPHS; graph++) {
		struct flow flow;

		make_graph(&flow);
		flow_find_loops(&flow);
		for (uint32_t block = 0; block < flow.nr_blocks; block++) {
			unsigned int natural = natural_loop(&flow, block);

			ASSERT_TRUE(!natural || was_found(&flow, natural))
				TH_LOG("graph %d, header %u", graph, block);
			ASSERT_EQ(is_on_cycle(&flow, block), flow.blocks[block].loop != NONE)
				TH_LOG("graph %d, block %u", graph, block);
		}
		for (size_t i = 0; i < flow.nr_loops; i++)
			nested += flow.loops[i].parent != NONE;
		flow_free(&flow);
	}
	EXPECT_GT(nested, GRAPHS / 10);
}

/* Block 2 calls abort(), and is laid out before block 3, which goes back to 1. */
TEST(a_call_that_does_not_return_makes_no_loop)
{
	static const uint32_t edges[][2] = { { 0, 1 }, { 0, 3 }, { 1, 2 }, { 2, 3 }, { 3, 1 } };
	struct flow flow = { .nr_blocks = 4, .blocks = xcalloc(4, sizeof(struct block)) };

	flow.blocks[2].ends_in_call = true;
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
		flow_add_edge(&flow, edges[i][0], edges[i][1]);
	flow_find_loops(&flow);
	EXPECT_EQ(0, flow.nr_loops);
	flow_free(&flow);
}

TEST_HARNESS_MAIN
