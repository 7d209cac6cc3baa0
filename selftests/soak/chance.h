/* SPDX-License-Identifier: MIT */
/* Seeded choices, for each thread its own, and checks that end the process. */
#ifndef SELFTESTS_SOAK_CHANCE_H
#define SELFTESTS_SOAK_CHANCE_H

#include "../kmod/ring.h"

#define LENGTH(array)	(sizeof(array) / sizeof(*(array)))

void seed_chance(uint64_t seed);
uint64_t any_word(void);
uint64_t below(uint64_t limit);
bool one_in(uint64_t n);
/* Small, near a power of two or near a limit of the ABI, more often than not. */
uint64_t awkward_word(void);
/* Sleeps for up to so long, or four times that on the debug kernel, where all is slower. */
void doze(uint64_t microseconds);

#define PICK(...) ({					\
	const uint64_t choices[] = { __VA_ARGS__ };	\
	choices[below(LENGTH(choices))];		\
})

#define CHECK_WITHIN(value, low, high)	check_within(#value, __FILE__, __LINE__, value, low, high)
#define CHECK_EQUAL(value, truth) ({		\
	uint64_t wanted = (truth);		\
	CHECK_WITHIN(value, wanted, wanted);	\
})

void check_within(const char *text, const char *file, int line, uint64_t value, uint64_t low,
		  uint64_t high);

#endif
