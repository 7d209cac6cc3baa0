// SPDX-License-Identifier: MIT
/*
 * Mappings that replace parts of each other, against a table of pages.
 * Runs on: host
 */
#include <kselftest_harness.h>

#include "tasks.h"

#define PAGES	64
#define PARENT	0x7f000000
#define CHILD	(PARENT + 1)

/* 0 where nothing is mapped. */
static uint64_t offset_at(struct tasks *tasks, pid_t pid, uint64_t address)
{
	const struct mapping *mapping = space_find(tasks_find(tasks, pid, pid)->space, address);

	return mapping ? address - mapping->start + mapping->offset : 0;
}

TEST(the_latest_mapping_holds_and_a_fork_takes_a_copy)
{
	struct tasks tasks = { .profile = profile_new() };
	uint64_t now[PAGES] = {}, at_fork[PAGES] = {};

	srand48(1);
	for (uint64_t round = 1; round <= 1000; round++) {
		struct pfmon_record record = { .type = PFMON_RECORD_MMAP, .pid = PARENT, .tid = PARENT };
		uint64_t start = lrand48() % (PAGES - 12), length = lrand48() % 12;

		record.mmap = (struct pfmon_mmap){ .start = start, .length = length,
						   .offset = round * PAGES, .path = "//anon" };
		tasks_follow(&tasks, &record);
		for (uint64_t i = 0; i < length; i++)
			now[start + i] = round * PAGES + i;
		if (round % 10 == 1) {
			tasks_follow(&tasks, &(struct pfmon_record){
				.type = PFMON_RECORD_FORK, .pid = CHILD, .tid = CHILD,
				.task = { .parent_pid = PARENT, .parent_tid = PARENT },
			});
			memcpy(at_fork, now, sizeof(now));
		}
		for (int page = 0; page < PAGES; page++) {
			ASSERT_EQ(now[page], offset_at(&tasks, PARENT, page));
			ASSERT_EQ(at_fork[page], offset_at(&tasks, CHILD, page));
		}
	}
}

TEST_HARNESS_MAIN
