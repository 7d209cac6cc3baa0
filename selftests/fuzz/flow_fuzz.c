// SPDX-License-Identifier: MIT
/* A byte for the machine, two pieces of a function as offsets and lengths, and its code. */
#include <sys/param.h>

#include "../../tools/profile/flow.h"
#include "fuzz.h"

#define START 0x1000

static const struct input *code;

const uint8_t *__wrap_binary_bytes(const struct binary *binary, uint64_t address, uint64_t *size)
{
	if (address - START >= code->size)
		return NULL;
	*size = MIN(*size, code->size - (address - START));
	return (const uint8_t *)code->at + (address - START);
}

static void check(const struct flow *flow)
{
	for (uint32_t i = 0; i < flow->nr_loops; i++) {
		assert(flow->loops[i].parent == NONE || flow->loops[i].parent < i);
		assert(flow_in_loop(flow, flow->loops[i].header, i));
	}
	for (size_t i = 0; i < flow->nr_blocks; i++) {
		int depth = 0;

		for (uint32_t loop = flow->blocks[i].loop; loop != NONE; depth++)
			loop = flow->loops[loop].parent;
		assert(depth <= MAX_LOOP_DEPTH);
	}
}

bool fuzz_one(struct input *input)
{
	struct binary binary = { .machine = TAKE(input, uint8_t) & 1 ? EM_AARCH64 : EM_X86_64 };
	struct code_range ranges[2];
	struct flow flow;
	bool has_loops;

	for (int i = 0; i < 2; i++) {
		ranges[i].start = START + TAKE(input, uint8_t);
		ranges[i].end = ranges[i].start + 4 * TAKE(input, uint8_t);
	}
	code = input;
	flow_decode(&flow, &binary, ranges, ranges[1].end > ranges[1].start ? 2 : 1);
	flow_find_loops(&flow);
	check(&flow);
	has_loops = flow.nr_loops;
	flow_free(&flow);
	return has_loops;
}
