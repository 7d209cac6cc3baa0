// SPDX-License-Identifier: MIT
#include "chance.h"

static __thread unsigned short state[3];

void seed_chance(uint64_t seed)
{
	seed *= 0x9e3779b97f4a7c15ULL;
	for (int i = 0; i < 3; i++)
		state[i] = seed >> (16 * i + 16);
}

uint64_t any_word(void)
{
	uint64_t high = (uint32_t)jrand48(state);

	return high << 32 | (uint32_t)jrand48(state);
}

uint64_t below(uint64_t limit)
{
	return (any_word() >> 8) % limit;
}

bool one_in(uint64_t n)
{
	return !below(n);
}

uint64_t awkward_word(void)
{
	uint64_t limit = PICK(PFM_MAX_PMCS, PFM_MAX_SETS, PFM_MAX_ENTRIES, PFM_MAX_ARG_SIZE,
			      PFM_MAX_FRAMES, PFM_MAX_STACK_COPY, PFM_MIN_SLICE_NS);
	uint64_t word = PICK(below(20), BIT(below(64)), BIT(8 << below(3)), limit, any_word());

	word += below(3) - 1;
	return one_in(4) ? -word : word;
}

void doze(uint64_t microseconds)
{
	usleep(1 + below(on_debug_kernel() ? 4 * microseconds : microseconds));
}

void check_within(const char *text, const char *file, int line, uint64_t value, uint64_t low,
		  uint64_t high)
{
	if (value >= low && value <= high)
		return;
	fprintf(stderr, "# %s:%d: %s is %lu, not within %lu to %lu\n",
		file, line, text, value, low, high);
	_exit(1);
}
