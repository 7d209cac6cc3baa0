/* SPDX-License-Identifier: MIT */
/* Random arguments for each command: likely to be accepted, and then perhaps spoilt. */
#ifndef SELFTESTS_SOAK_ARGUMENTS_H
#define SELFTESTS_SOAK_ARGUMENTS_H

#include "chance.h"

#define NR_COMMANDS	(_IOC_NR(PFM_IOC_READ_RESULTS) + 1)

/* What a context was set up with. Most requests keep within it. */
struct shape {
	unsigned int nr_sets, nr_regs;
	bool setting_up;	/* a vector is to name all of it, and nothing is spoilt */
};

struct request {
	unsigned long command;
	void *argument;
	bool spoilt;
};

/* Each part ends just before an unmapped page, and lasts until the thread's next request. */
struct request request_new(unsigned long command, struct shape shape, uint32_t target);

#endif
