/* SPDX-License-Identifier: MIT */
/* From one sample to its stack in the profile. */
#ifndef PFMON_PROFILE_WALK_H
#define PFMON_PROFILE_WALK_H

#include "cfi.h"
#include "plugin.h"
#include "tasks.h"

#define MAX_FRAMES	(MAX_DEPTH - 2)	/* leaves room for the marks of a cut */
#define RECENT_FRAMES	4096

/* What an address meant, in one version of an address space. */
struct frame {
	uint64_t address;
	uint32_t version;
	uint32_t site;
	uint32_t parent, stack;		/* the last stack that it was the innermost frame of */
	const struct step *step;
};

struct walker {
	struct profile *profile;
	enum call_graph call_graph;
	struct cfi cfi;
	uint32_t kernel;		/* objects; the kernel's is made when first needed */
	bool has_kernel;
	struct frame cut, unknown;

	uint64_t regs_mask;
	uint8_t reg_position[CFI_REGISTERS + 1];	/* in a sample; the last is the pc */

	const struct space *space;
	size_t nr_frames;
	struct frame *frames[MAX_DEPTH];	/* innermost first */
	uint32_t sites[MAX_DEPTH];		/* theirs, as a later frame may evict them */
	struct frame recent[RECENT_FRAMES];
};

void walker_init(struct walker *walker, struct profile *profile, enum call_graph call_graph);
uint32_t walker_stack(struct walker *walker, const struct space *space,
		      const struct pfmon_sample *sample);

#endif
