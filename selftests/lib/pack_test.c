// SPDX-License-Identifier: MIT
/*
 * The packer's plans are valid, and as short as Hall's theorem says they can be.
 * Runs on: host power
 */
#include <errno.h>
#include <kselftest_harness.h>

#include "../../lib/module/pack.c"

#define COUNTERS 6
#define MOST 40

static bool is_valid(const struct pfm_pack_item *items, size_t count, int sets)
{
	uint32_t *used = calloc(sets, sizeof(*used));
	bool valid = true;

	for (size_t i = 0; valid && i < count; i++) {
		uint32_t counter = 1U << items[i].counter;

		valid = items[i].set >= 0 && items[i].set < sets && items[i].counters & counter &&
			!(used[items[i].set] & counter) &&
			(!i || items[i].group != items[i - 1].group || items[i].set == items[i - 1].set);
		if (valid)
			used[items[i].set] |= counter;
	}
	free(used);
	return valid;
}

/* The items that only some counters can count need so many rounds of those. */
static int fewest_sets(const struct pfm_pack_item *items, size_t count)
{
	int fewest = 0;

	for (uint32_t some = 1; some < 1 << COUNTERS; some++) {
		int confined = 0, width = __builtin_popcount(some);

		for (size_t i = 0; i < count; i++)
			confined += !(items[i].counters & ~some);
		if ((confined + width - 1) / width > fewest)
			fewest = (confined + width - 1) / width;
	}
	return fewest;
}

static uint32_t random_mask(void)
{
	return 1 << rand() % COUNTERS | (rand() & rand() & ((1 << COUNTERS) - 1));
}

TEST(single_events_take_the_fewest_sets)
{
	srand(1);
	for (int round = 0; round < 5000; round++) {
		struct pfm_pack_item items[MOST];
		size_t count = 1 + rand() % MOST, misfit;
		int sets;

		for (size_t i = 0; i < count; i++)
			items[i] = (struct pfm_pack_item){ random_mask(), i, 0, 0 };
		sets = pfm_pack(items, count, false, &misfit);
		ASSERT_EQ(fewest_sets(items, count), sets) TH_LOG("round %d", round);
		ASSERT_TRUE(is_valid(items, count, sets));
	}
}

TEST(groups_stay_together_or_are_rightly_refused)
{
	int refused = 0;

	srand(2);
	for (int round = 0; round < 5000; round++) {
		size_t count = 1 + rand() % MOST, group = 0, misfit, end;
		struct pfm_pack_item items[MOST];
		bool set_per_group = round % 2;
		int sets;

		for (size_t i = 0; i < count; i++, group += rand() % 3 != 0)
			items[i] = (struct pfm_pack_item){ random_mask(), group, 0, 0 };
		sets = pfm_pack(items, count, set_per_group, &misfit);
		if (sets > 0) {
			ASSERT_TRUE(is_valid(items, count, sets)) TH_LOG("round %d", round);
			for (size_t i = 0; set_per_group && i < count; i++)
				ASSERT_EQ(items[i].group, items[i].set);
			continue;
		}
		for (end = misfit; end < count && items[end].group == items[misfit].group;)
			end++;
		ASSERT_EQ(ENOSPC, errno);
		ASSERT_LT(1, fewest_sets(items + misfit, end - misfit));
		refused++;
	}
	EXPECT_LT(100, refused);
}

TEST(small_groups_fill_the_gaps_of_large_ones)
{
	const size_t groups[] = { 0, 0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3 };
	struct pfm_pack_item items[ARRAY_SIZE(groups)];
	size_t misfit;

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		items[i] = (struct pfm_pack_item){ 0x3f, groups[i], 0, 0 };
	EXPECT_EQ(2, pfm_pack(items, ARRAY_SIZE(items), false, &misfit));
}

TEST(the_most_events)
{
	static struct pfm_pack_item items[16384];
	size_t misfit;

	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		items[i] = (struct pfm_pack_item){ i % 2 ? 0x0f : 0xff, i, 0, 0 };
	ASSERT_EQ(2048, pfm_pack(items, ARRAY_SIZE(items), false, &misfit));
	EXPECT_TRUE(is_valid(items, ARRAY_SIZE(items), 2048));
}

TEST_HARNESS_MAIN
