// SPDX-License-Identifier: MIT
/* An ELF file with samples all over its code: symbols, inlined functions, lines and loops. */
#include <unistd.h>

#include "../../tools/profile/describe.h"
#include "fuzz.h"

#define SITES_IN_A_SEGMENT 64

static void add_sites(struct profile *profile, uint32_t object, const struct binary *binary)
{
	for (size_t i = 0; i < binary->nr_segments && i < 8; i++) {
		const GElf_Phdr *segment = &binary->segments[i];
		uint64_t step = segment->p_filesz / SITES_IN_A_SEGMENT;

		for (int j = 0; segment->p_flags & PF_X && j < SITES_IN_A_SEGMENT; j++)
			profile_site(profile, object, segment->p_offset + j * step);
	}
}

bool fuzz_one(struct input *input)
{
	struct object object = { .path = intern("binary") };
	struct profile *profile = profile_new();
	struct binary *binary = NULL;
	struct analysis *analysis;
	const char *problem;
	uint32_t number;

	fuzz_write(object.path, input->at, input->size);
	object.fd = open_regular(object.path);
	if (object_identify(&object, object.fd))
		binary = binary_open(&object, &problem);
	number = profile_object(profile, &object);
	if (binary)
		add_sites(profile, number, binary);
	binary_close(binary);

	analysis = analysis_new(profile, &describe_loops);
	for (size_t i = 0; i < analysis->nr_scopes; i++)
		free(scope_label(&analysis->scopes[i]));
	analysis_free(analysis);
	profile_free(profile);
	return binary;
}
