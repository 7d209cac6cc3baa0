/* SPDX-License-Identifier: MIT */
/* A function's flow graph, from its machine code, and the loops in that. */
#ifndef PFMON_PROFILE_FLOW_H
#define PFMON_PROFILE_FLOW_H

#include "debuginfo.h"

#define NONE		UINT32_MAX
#define MAX_LOOP_DEPTH	(MAX_SCOPES - MAX_INLINING - 1)

struct block {
	uint64_t start, end;
	uint64_t last;		/* the address of its last instruction */
	uint64_t target;	/* of its jump, or 0 */
	bool falls_through, jumps_by_table, padding;
	bool ends_in_call;	/* but for padding */
	uint32_t *successors, *predecessors;
	size_t nr_successors, nr_predecessors;
	uint32_t loop;		/* the innermost that it is in, or NONE */
};

struct loop {
	uint32_t header;	/* the first block through which it is entered */
	uint32_t parent;	/* an earlier loop, or NONE */
};

struct flow {
	struct block *blocks;	/* in order of address */
	struct loop *loops;
	size_t nr_blocks, nr_loops;
	uint32_t entry;
};

bool flow_can_decode(const struct binary *binary);
/* Leaves @flow empty unless flow_can_decode(). It starts at @ranges[0]. */
void flow_decode(struct flow *flow, const struct binary *binary, const struct code_range *ranges,
		 size_t nr_ranges);
void flow_add_edge(struct flow *flow, uint32_t from, uint32_t to);
/* The block that has @address, or NONE. */
uint32_t flow_block(const struct flow *flow, uint64_t address);
void flow_free(struct flow *flow);

/* Finds the loops, and each block's place in them. */
void flow_find_loops(struct flow *flow);
bool flow_in_loop(const struct flow *flow, uint32_t block, uint32_t loop);

#endif
