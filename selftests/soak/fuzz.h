/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_SOAK_FUZZ_H
#define SELFTESTS_SOAK_FUZZ_H

#include "arguments.h"

/* In memory that is shared with the caller. */
struct fuzz_tally {
	uint64_t accepted[NR_COMMANDS], refused[NR_COMMANDS];
	uint64_t scribbles, overflows;
};

#define FUZZ_UNPRIVILEGED	0x1
#define FUZZ_FAILING_SLAB	0x2	/* if the kernel has been set up for that */

/*
 * Two threads of a new process make random calls on the same few descriptors,
 * and then exit with all of it in use. Returns the status as waitpid() gives it.
 */
int fuzz(uint64_t seed, int steps, int flags, struct fuzz_tally *tally);

#endif
