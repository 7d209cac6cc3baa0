/* SPDX-License-Identifier: MIT */
/* From one sample to its stack in the profile. */
#ifndef PFMON_PROFILE_WALK_H
#define PFMON_PROFILE_WALK_H

#include "cfi.h"
#include "plugin.h"
#include "tasks.h"

#define MAX_FRAMES	(MAX_DEPTH - 2)	/* leaves room for the marks of a cut */
#define RECENT_FRAMES	16384

/* What an address meant, in one version of an address space. */
struct frame {
	uint64_t address;
	uint32_t version;
	uint32_t site;
	const struct step *step;
};

struct walker {
	struct profile *profile;
	enum call_graph call_graph;
	struct cfi cfi;
	uint32_t kernel;		/* objects; the kernel's is made when first needed */
	bool has_kernel;
	uint32_t cut, unknown;		/* sites */

	uint64_t regs_mask;
	uint8_t reg_position[CFI_REGISTERS + 1];	/* in a sample; the last is the pc */

	const struct space *space;
	uint32_t version;		/* of that */
	size_t nr_frames;
	uint32_t sites[MAX_DEPTH];	/* of the sample in hand, innermost first */
	/* The stack before, outermost first: most of the next one will be the same. */
	size_t last_depth;
	uint32_t last_sites[MAX_DEPTH], last_stacks[MAX_DEPTH];
	struct frame recent[RECENT_FRAMES];
};

void walker_init(struct walker *walker, struct profile *profile, enum call_graph call_graph);
uint32_t walker_stack(struct walker *walker, const struct space *space,
		      const struct pfmon_sample *sample);

#endif
