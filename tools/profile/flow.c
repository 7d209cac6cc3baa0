// SPDX-License-Identifier: MIT
#include <capstone/capstone.h>
#include <stdlib.h>
#include <string.h>

#include "flow.h"

/* No loop is found in a function that is longer. */
#define MAX_FUNCTION_BYTES (16 << 20)

enum transfer {
	GOES_ON,
	PADS,
	CALLS,
	BRANCHES,		/* or goes on */
	JUMPS,
	STOPS,
};

struct instruction {
	uint64_t address;
	uint64_t target;	/* 0 if it is computed */
	uint8_t size, transfer;
	bool leads;		/* a block */
};

struct decoder {
	csh handle;
	bool is_arm64;
	struct instruction *all;
	size_t nr;
};

static enum transfer x86_transfer(const cs_insn *insn)
{
	switch (insn->id) {
	case X86_INS_JMP:
		return JUMPS;
	case X86_INS_CALL:
		return CALLS;
	case X86_INS_RET:
	case X86_INS_UD2:
	case X86_INS_HLT:
		return STOPS;
	case X86_INS_NOP:
	case X86_INS_INT3:
		return PADS;
	case X86_INS_LOOP:
	case X86_INS_LOOPE:
	case X86_INS_LOOPNE:
		return BRANCHES;
	default:
		return insn->mnemonic[0] == 'j' || !strncmp(insn->mnemonic, "bnd j", 5) ? BRANCHES :
											  GOES_ON;
	}
}

static enum transfer arm64_transfer(const cs_insn *insn)
{
	switch (insn->id) {
	case ARM64_INS_B:
		return insn->mnemonic[1] == '.' ? BRANCHES : JUMPS;
	case ARM64_INS_BR:
		return JUMPS;
	case ARM64_INS_BL:
	case ARM64_INS_BLR:
		return CALLS;
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		return BRANCHES;
	case ARM64_INS_RET:
	case ARM64_INS_BRK:
		return STOPS;
	case ARM64_INS_NOP:
		return PADS;
	default:
		return GOES_ON;
	}
}

/* On both machines a direct target is the whole of the last operand. */
static uint64_t direct_target(const cs_insn *insn)
{
	const char *comma = strrchr(insn->op_str, ',');
	const char *operand = comma ? comma + 2 : insn->op_str;

	return strtoull(operand + (*operand == '#'), NULL, 0);
}

/*
 * Capstone lags behind the vector extensions, and to lose step in a kernel of
 * AVX-512 would be to lose its loop. None of them jumps, so the length will do.
 * Returns that of a VEX or EVEX instruction, otherwise 1.
 */
static size_t x86_vector_length(const uint8_t *code, size_t size)
{
	size_t length = *code == 0x62 ? 4 : *code == 0xc4 ? 3 : *code == 0xc5 ? 2 : 0;
	unsigned int map, opcode, mod, base;

	if (!length || size < length + 3)
		return 1;
	map = *code == 0xc5 ? 1 : code[1] & 7;
	opcode = code[length++];
	if (map == 1 && opcode == 0x77)
		return length;
	mod = code[length] >> 6;
	base = code[length++] & 7;
	if (mod != 3 && base == 4)
		base = code[length++] & 7;
	length += mod == 1 ? 1 : mod == 2 || (mod == 0 && base == 5) ? 4 : 0;
	length += map == 3 || (map == 1 && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 ||
					    (opcode >= 0xc4 && opcode <= 0xc6)));
	return length <= size ? length : 1;
}

static void decode_range(struct decoder *decoder, const struct binary *binary,
			 struct code_range range)
{
	uint64_t address = range.start, available = range.end - range.start;
	const uint8_t *code = binary_bytes(binary, address, &available);
	cs_insn *insn = must_have(cs_malloc(decoder->handle));
	size_t size = code && available <= MAX_FUNCTION_BYTES ? available : 0;

	while (size) {
		struct instruction *next = array_push(decoder->all, decoder->nr);
		size_t length = decoder->is_arm64 ? 1 : x86_vector_length(code, size);

		next->address = address;
		next->leads = address == range.start;
		if (length == 1 && cs_disasm_iter(decoder->handle, &code, &size, &address, insn)) {
			next->size = insn->size;
			next->transfer = decoder->is_arm64 ? arm64_transfer(insn) :
							     x86_transfer(insn);
			if (next->transfer == BRANCHES || next->transfer == JUMPS)
				next->target = direct_target(insn);
			continue;
		}
		next->size = decoder->is_arm64 && size >= 4 ? 4 : length;
		code += next->size;
		address += next->size;
		size -= next->size;
	}
	cs_free(insn, 1);
}

static void make_blocks(struct flow *flow, struct instruction *all, size_t nr)
{
	struct block *block = NULL;

	for (size_t i = 0; i < nr; i++) {
		size_t upto = count_starts(all, nr, sizeof(*all), all[i].target);

		if (all[i].target && upto && all[i].target - all[upto - 1].address < all[upto - 1].size)
			all[upto - 1].leads = true;
		if (all[i].transfer >= BRANCHES && i + 1 < nr)
			all[i + 1].leads = true;
	}
	for (size_t i = 0; i < nr; i++) {
		if (!block || all[i].leads) {
			block = array_push(flow->blocks, flow->nr_blocks);
			*block = (struct block){ .start = all[i].address, .padding = true,
						 .loop = NONE };
		}
		block->last = all[i].address;
		block->end = all[i].address + all[i].size;
		block->target = all[i].target;
		block->padding &= all[i].transfer == PADS;
		if (all[i].transfer != PADS)
			block->ends_in_call = all[i].transfer == CALLS;
		block->falls_through = all[i].transfer <= BRANCHES;
		block->jumps_by_table = all[i].transfer == JUMPS && !all[i].target;
	}
}

uint32_t flow_block(const struct flow *flow, uint64_t address)
{
	size_t upto = count_starts(flow->blocks, flow->nr_blocks, sizeof(*flow->blocks), address);

	return upto && address < flow->blocks[upto - 1].end ? upto - 1 : NONE;
}

void flow_add_edge(struct flow *flow, uint32_t from, uint32_t to)
{
	*array_push(flow->blocks[from].successors, flow->blocks[from].nr_successors) = to;
	*array_push(flow->blocks[to].predecessors, flow->blocks[to].nr_predecessors) = from;
}

static void link_blocks(struct flow *flow)
{
	for (uint32_t i = 0; i < flow->nr_blocks; i++) {
		const struct block *block = &flow->blocks[i];
		uint32_t target = block->target ? flow_block(flow, block->target) : NONE;

		if (target != NONE)
			flow_add_edge(flow, i, target);
	}
	for (uint32_t i = 0; i + 1 < flow->nr_blocks; i++) {
		const struct block *block = &flow->blocks[i];

		if (block->falls_through && block->end == block[1].start &&
		    (!block->padding || block->nr_predecessors || i == flow->entry))
			flow_add_edge(flow, i, i + 1);
	}
}

/* A block that nothing leads to is taken for a case of the nearest computed jump before it. */
static void link_cases(struct flow *flow)
{
	uint32_t table = NONE;

	for (uint32_t i = 0; table == NONE && i < flow->nr_blocks; i++)
		if (flow->blocks[i].jumps_by_table)
			table = i;
	for (uint32_t i = 0; table != NONE && i < flow->nr_blocks; i++) {
		const struct block *block = &flow->blocks[i];

		if (!block->nr_predecessors && !block->padding && i != flow->entry)
			flow_add_edge(flow, table, i);
		if (block->jumps_by_table)
			table = i;
	}
}

bool flow_can_decode(const struct binary *binary)
{
	return binary->machine == EM_AARCH64 || binary->machine == EM_X86_64;
}

void flow_decode(struct flow *flow, const struct binary *binary, const struct code_range *ranges,
		 size_t nr_ranges)
{
	struct decoder decoder = { .is_arm64 = binary->machine == EM_AARCH64 };

	*flow = (struct flow){};
	if (!flow_can_decode(binary) ||
	    cs_open(decoder.is_arm64 ? CS_ARCH_ARM64 : CS_ARCH_X86,
		    decoder.is_arm64 ? CS_MODE_ARM : CS_MODE_64, &decoder.handle) != CS_ERR_OK)
		return;
	for (size_t i = 0; i < nr_ranges; i++)
		decode_range(&decoder, binary, ranges[i]);
	cs_close(&decoder.handle);
	if (!decoder.all)
		return;
	if (nr_ranges > 1)
		qsort(decoder.all, decoder.nr, sizeof(*decoder.all), compare_starts);
	make_blocks(flow, decoder.all, decoder.nr);
	free(decoder.all);
	flow->entry = flow_block(flow, ranges[0].start);
	link_blocks(flow);
	link_cases(flow);
}

void flow_free(struct flow *flow)
{
	for (size_t i = 0; i < flow->nr_blocks; i++) {
		free(flow->blocks[i].successors);
		free(flow->blocks[i].predecessors);
	}
	free(flow->blocks);
	free(flow->loops);
	*flow = (struct flow){};
}
