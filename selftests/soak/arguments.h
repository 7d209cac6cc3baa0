/* SPDX-License-Identifier: MIT */
/* Random arguments for each command: likely to be accepted, and then perhaps spoilt. */
#ifndef SELFTESTS_SOAK_ARGUMENTS_H
#define SELFTESTS_SOAK_ARGUMENTS_H

#include "chance.h"

#define NR_COMMANDS	(_IOC_NR(PFM_IOC_READ_RESULTS) + 1)

struct request {
	unsigned long command;
	void *argument;
	bool spoilt;
};

/* Each part ends just before an unmapped page, and lasts until the thread's next request. */
struct request request_new(unsigned long command, uint32_t target);

#endif
