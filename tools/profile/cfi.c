// SPDX-License-Identifier: MIT
#include <dwarf.h>
#include <search.h>
#include <stdlib.h>

#include "binary.h"
#include "cfi.h"

#ifdef __aarch64__
const uint8_t base_registers[] = { [BASE_FP] = 29, [BASE_RA] = 30, [BASE_SPARE] = 19, [BASE_SP] = 31 };
#elif defined(__powerpc64__)
const uint8_t base_registers[] = { [BASE_FP] = 31, [BASE_RA] = 65, [BASE_SPARE] = 30, [BASE_SP] = 1 };
#else
const uint8_t base_registers[] = { [BASE_FP] = 6, [BASE_RA] = 16, [BASE_SPARE] = 3, [BASE_SP] = 7 };
#endif

struct cfi_object {
	bool opened;
	struct binary *binary;
	void *steps;		/* a search tree, by address */
};

#define MAX_TERMS 8

/* An expression, worked out as far as it can be without a sample. */
struct reduction {
	struct rule terms[MAX_TERMS];
	size_t depth;
	uint64_t address;
	bool used_address;
};

static bool push(struct reduction *r, uint64_t base, uint64_t offset)
{
	if (r->depth == MAX_TERMS)
		return false;
	r->terms[r->depth++] = (struct rule){ .base = base, .offset = (int32_t)offset };
	return true;
}

static bool push_register(struct reduction *r, uint64_t number, uint64_t offset)
{
	/* x86's PLT has one rule for all entries, which looks at the low bits of the address. */
	if (CFI_MACHINE == EM_X86_64 && number == base_registers[BASE_RA]) {
		r->used_address = true;
		return push(r, BASE_ZERO, (r->address + offset) & 0xffff);
	}
	for (enum base base = 0; base <= BASE_SP; base++)
		if (number == base_registers[base])
			return push(r, base, offset);
	if (number >= CFI_REGISTERS || !push(r, BASE_OTHER, offset))
		return false;
	r->terms[r->depth - 1].other = number;
	return true;
}

static bool combine(struct reduction *r, uint8_t operation)
{
	struct rule *left, *right;

	if (r->depth < 2)
		return false;
	right = &r->terms[--r->depth];
	left = right - 1;
	if (left->load || right->load || right->base != BASE_ZERO ||
	    (operation != DW_OP_plus && left->base != BASE_ZERO))
		return false;
	if (operation == DW_OP_plus)
		left->offset = (int32_t)((uint32_t)left->offset + right->offset);
	else if (operation == DW_OP_and)
		left->offset &= right->offset;
	else if (operation == DW_OP_ge)
		left->offset = left->offset >= right->offset;
	else
		left->offset = (int32_t)((uint32_t)left->offset << (right->offset & 31));
	return true;
}

static bool reduce_operation(struct reduction *r, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(r, BASE_CFA, 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(r, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(r, op->number, op->number2);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(r, BASE_ZERO, op->atom - DW_OP_lit0);
	case DW_OP_plus_uconst:
		return push(r, BASE_ZERO, op->number) && combine(r, DW_OP_plus);
	case DW_OP_plus:
	case DW_OP_and:
	case DW_OP_ge:
	case DW_OP_shl:
		return combine(r, op->atom);
	case DW_OP_deref:
		if (!r->depth || r->terms[r->depth - 1].load)
			return false;
		r->terms[r->depth - 1].load = true;
		return true;
	default:
		return false;
	}
}

/* With @is_location the expression gives where the value is, unless it says otherwise. */
static struct rule reduce(struct reduction *r, const Dwarf_Op *ops, size_t nr, bool is_location)
{
	static const Dwarf_Op load = { .atom = DW_OP_deref };
	bool good = nr > 0;

	r->depth = 0;
	if (nr == 1 && ops->atom == DW_OP_regx && push_register(r, ops->number, 0))
		return r->terms[0];
	if (nr && ops[nr - 1].atom == DW_OP_stack_value) {
		is_location = false;
		nr--;
	}
	for (size_t i = 0; good && i < nr; i++)
		good = reduce_operation(r, &ops[i]);
	if (good && is_location)
		good = reduce_operation(r, &load);
	return good && r->depth ? r->terms[r->depth - 1] : (struct rule){ .base = BASE_UNKNOWN };
}

static bool has_frame_record(const struct step *step)
{
	const struct rule *fp = &step->callers[BASE_FP], *ra = &step->callers[BASE_RA];
	bool saved_as_pair = ra->load && fp->base == ra->base && ra->offset - 8L == fp->offset;

	/* On POWER each frame begins with a link to the last. */
	if (CFI_MACHINE == EM_PPC64)
		return step->cfa.base != BASE_SP || step->cfa.offset;
	/* On arm64 gcc goes on describing the frame from sp when it has a frame pointer. */
	return fp->load && ((saved_as_pair && CFI_MACHINE == EM_AARCH64) || step->cfa.base == BASE_FP);
}

static struct step *compile(Dwarf_Frame *frame, uint64_t address, uint64_t bias)
{
	struct step *step = xcalloc(1, sizeof(*step));
	struct reduction reduction = { .address = address };
	Dwarf_Op room[3], *ops;
	size_t nr;

	/* libdw's start of a row is too low after DW_CFA_restore_state, so it is not used. */
	dwarf_frame_info(frame, NULL, &step->end, &step->signal);
	step->start = address;
	step->end += bias;
	if (dwarf_frame_cfa(frame, &ops, &nr))
		nr = 0;
	step->cfa = reduce(&reduction, ops, nr, false);

	for (enum base base = 0; base < NR_RESTORED; base++) {
		step->callers[base].base = base;
		if (dwarf_frame_register(frame, base_registers[base], room, &ops, &nr))
			continue;
		/* No operations means unchanged or, if there is room for them, undefined. */
		if (nr)
			step->callers[base] = reduce(&reduction, ops, nr, true);
		else if (base == BASE_RA && ops)
			step->outermost = true;
	}
	if (reduction.used_address || step->end <= address)
		step->end = address + 1;
	step->framed = has_frame_record(step);
	return step;
}

static struct step *read_step(const struct cfi *cfi, const struct binary *binary, uint64_t address)
{
	Dwarf_Addr bias;
	Dwarf_CFI *table = dwfl_module_eh_cfi(binary->module, &bias);
	Dwarf_Frame *frame;
	struct step *step;

	if (!table || dwarf_cfi_addrframe(table, address - bias, &frame)) {
		table = cfi->use_debug_frame ? dwfl_module_dwarf_cfi(binary->module, &bias) : NULL;
		if (!table || dwarf_cfi_addrframe(table, address - bias, &frame))
			return NULL;
	}
	step = compile(frame, address, bias);
	free(frame);
	return step;
}

static int compare_steps(const void *a, const void *b)
{
	const struct step *left = a, *right = b;

	return (left->start >= right->end) - (left->end <= right->start);
}

static struct cfi_object *object_of(struct cfi *cfi, const struct profile *profile, uint32_t number)
{
	const struct object *object = &profile->objects[number];
	struct cfi_object *known;
	const char *problem;

	while (cfi->nr_objects <= number)
		array_push(cfi->objects, cfi->nr_objects)->opened = false;
	known = &cfi->objects[number];
	if (!known->opened && object->kind == OBJECT_FILE)
		known->binary = binary_open(object, &problem);
	known->opened = true;
	return known->binary && known->binary->machine == CFI_MACHINE ? known : NULL;
}

const struct step *cfi_step(struct cfi *cfi, const struct profile *profile, uint32_t site)
{
	/* The dynamic linker's first few instructions have no frame information. */
	static const struct step entry_code = { .outermost = true };
	const uint64_t entry_length = 80;
	struct cfi_object *object = object_of(cfi, profile, profile->sites[site].object);
	struct step wanted = {}, *step, **found;

	if (!object || !binary_address(object->binary, profile->sites[site].offset, &wanted.start))
		return NULL;
	wanted.end = wanted.start + 1;
	found = tfind(&wanted, &object->steps, compare_steps);
	if (found)
		return *found;

	step = read_step(cfi, object->binary, wanted.start);
	if (!step)
		return wanted.start - object->binary->entry < entry_length ? &entry_code : NULL;
	/* Stop short of whatever is known already of the rest of the row. */
	while ((found = tfind(step, &object->steps, compare_steps)))
		step->end = (*found)->start;
	must_have(tsearch(step, &object->steps, compare_steps));
	return step;
}

void cfi_free(struct cfi *cfi)
{
	for (size_t i = 0; i < cfi->nr_objects; i++) {
		tdestroy(cfi->objects[i].steps, free);
		binary_close(cfi->objects[i].binary);
	}
	free(cfi->objects);
}
