// SPDX-License-Identifier: MIT
/*
 * The call-frame rules of a function, and then samples in it. A byte gives each
 * register, return address and word of the stack.
 */
#include <dwarf.h>
#include <linux/perf_event.h>
#include <search.h>

#include "../../tools/profile/binary.h"
#include "../../tools/profile/walk.h"
#include "fuzz.h"

#define CODE		0x400000
#define CODE_BYTES	64
#define STACK		0x7f0000
#define WORDS		32

/* The least that libdw takes: one segment, and .eh_frame with one entry. */
struct __attribute__((packed)) image {
	Elf64_Ehdr header;
	Elf64_Phdr segments[2];
	uint8_t index[4];
	uint32_t frames;
	struct __attribute__((packed)) {
		uint32_t length, id;
		uint8_t version;
		char augmentation[2];
		uint8_t code_factor, data_factor, return_register, rules[14];
	} cie;
	struct __attribute__((packed)) {
		uint32_t length, cie;
		uint64_t start, size;
		uint8_t rules[48];
	} fde;
	uint32_t end;
};

static void write_image(const char *path, struct input *input)
{
	const size_t index = offsetof(struct image, index);
	struct image image = {
		.header = {
			.e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_EXEC, .e_machine = CFI_MACHINE, .e_version = EV_CURRENT,
			.e_phoff = sizeof(Elf64_Ehdr), .e_ehsize = sizeof(Elf64_Ehdr),
			.e_phentsize = sizeof(Elf64_Phdr), .e_phnum = 2,
		},
		.segments = {
			{ PT_LOAD, PF_R | PF_X, 0, CODE, CODE, sizeof(image), sizeof(image), 4096 },
			{ PT_GNU_EH_FRAME, PF_R, index, CODE + index, CODE + index, 8, 8, 4 },
		},
		.index = { 1, DW_EH_PE_udata4, DW_EH_PE_omit, DW_EH_PE_omit },
		.frames = CODE + offsetof(struct image, cie),
		.cie = { sizeof(image.cie) - 4, 0, 1, "S", 1, 0x78, base_registers[BASE_RA],
			 { DW_CFA_def_cfa, base_registers[BASE_SP], 8,
			   DW_CFA_offset | base_registers[BASE_RA], 1 } },
		.fde = { sizeof(image.fde) - 4, sizeof(image.cie) + 4, CODE, CODE_BYTES },
	};

	/* All but the frames of signals have no augmentation. */
	if (!(TAKE(input, uint8_t) & 1))
		memmove(image.cie.augmentation, image.cie.augmentation + 1, sizeof(image.cie) - 10);
	fuzz_take(input, image.fde.rules, sizeof(image.fde.rules));
	fuzz_write(path, &image, sizeof(image));
}

static uint64_t take_word(struct input *input)
{
	uint8_t byte = TAKE(input, uint8_t);

	if (byte < 0x80)
		return CODE + byte;
	if (byte < 0xe0)
		return STACK + 4 * (byte - 0x90);
	return byte == 0xe0 ? PERF_CONTEXT_USER : byte == 0xe1 ? TAKE(input, uint64_t) : (int8_t)byte;
}

static uint64_t *take_words(struct input *input, size_t nr)
{
	uint64_t *words = malloc(nr * sizeof(*words));

	for (size_t i = 0; i < nr; i++)
		words[i] = take_word(input);
	return words;
}

static void walk_sample(struct walker *walker, const struct space *space, struct input *input)
{
	static const uint64_t masks[] = { 0, 0x1c2, 0xff0fff, 0x1e0080000, 0x1ffffffff };
	struct pfmon_sample sample = { .regs_mask = masks[TAKE(input, uint8_t) % ARRAY_SIZE(masks)] };

	sample.kernel = TAKE(input, uint8_t) & 1;
	sample.chain_length = TAKE(input, uint8_t) % WORDS;
	sample.stack_size = TAKE(input, uint8_t);
	sample.ip = take_word(input);
	sample.regs = take_words(input, __builtin_popcountll(sample.regs_mask));
	sample.chain = take_words(input, sample.chain_length);
	sample.stack = take_words(input, (sample.stack_size + 7) / 8);
	assert(walker_stack(walker, space, &sample) != EMPTY_STACK || !walker->nr_frames);
	assert(walker->nr_frames <= MAX_DEPTH);
	free((void *)sample.regs);
	free((void *)sample.chain);
	free((void *)sample.stack);
}

static int all_equal(const void *a, const void *b)
{
	return 0;
}

bool fuzz_one(struct input *input)
{
	struct object object = { .path = intern("binary") };
	struct walker *walker = xcalloc(1, sizeof(*walker));
	struct mapping mapping = { CODE, CODE + 0x70 };
	struct space space = { .version = 1 };
	struct profile *profile = profile_new();
	bool unwound;

	write_image(object.path, input);
	object.fd = open_regular(object.path);
	object_identify(&object, object.fd);
	mapping.object = profile_object(profile, &object);
	tsearch(&mapping, &space.mappings, all_equal);
	walker_init(walker, profile, TAKE(input, uint8_t) & 1 ? CALL_GRAPH_FP : CALL_GRAPH_DWARF);
	while (input->size)
		walk_sample(walker, &space, input);
	unwound = walker->nr_frames > 2;
	tdelete(&mapping, &space.mappings, all_equal);
	cfi_free(&walker->cfi);
	profile_free(profile);
	free(walker);
	return unwound;
}
