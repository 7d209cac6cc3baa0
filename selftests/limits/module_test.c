// SPDX-License-Identifier: MIT
/*
 * The limits of Documentation/limits.md that take the module, and that
 * kmod/reject_test does not reach.
 * Runs on: slow
 */
#include <pfmon.h>

#include "kmod/test.h"

TEST_F(kmod, the_longest_vector)
{
	static struct pfm_value values[PFM_MAX_ENTRIES + 1];
	int fd = counter(0, USER_INSTRUCTIONS);

	ASSERT_EQ(0, ctx_write_pmd(fd, (struct pfm_pmd){ .reg_value = 42 }));
	EXPECT_EQ(-E2BIG, call_vector(fd, PFM_IOC_READ_PMDS, values, PFM_MAX_ENTRIES + 1));
	EXPECT_EQ(0, values[0].reg_value);
	EXPECT_EQ(0, call_vector(fd, PFM_IOC_READ_PMDS, values, PFM_MAX_ENTRIES));
	EXPECT_EQ(42, values[PFM_MAX_ENTRIES - 1].reg_value);
}

static struct pfmon *open_sets(int nr, uint64_t flags)
{
	static char events[(PFM_MAX_SETS + 1) * sizeof("instructions;")];
	char *end = events;

	while (nr--)
		end = stpcpy(end, "instructions;");
	return pfmon_open(events, &(struct pfmon_options){
		.size = sizeof(struct pfmon_options), .flags = flags,
	});
}

TEST_F(kmod, the_most_sets_of_a_monitor)
{
	EXPECT_NE(NULL, open_sets(4096, 0)) TH_LOG("%s", pfmon_error());
	EXPECT_EQ(NULL, open_sets(4097, 0));
	EXPECT_EQ(E2BIG, errno);
	EXPECT_NE(NULL, strstr(pfmon_error(), "the most is 4096"));

	EXPECT_NE(NULL, open_sets(1024, PFMON_INHERIT)) TH_LOG("%s", pfmon_error());
	EXPECT_EQ(NULL, open_sets(1025, PFMON_INHERIT));
	EXPECT_NE(NULL, strstr(pfmon_error(), "the most is 1024"));
}

static int attach_sampler(struct pfmon_options options, uint64_t period)
{
	struct pfmon *mon;
	int error;

	options.size = sizeof(options);
	mon = pfmon_new("cycles", &options);
	error = pfmon_set_period(mon, 0, &(struct pfmon_period){
		.size = sizeof(struct pfmon_period), .long_period = period,
	}) || pfmon_attach(mon) ? errno : 0;
	pfmon_close(mon);
	return error;
}

TEST_F(kmod, the_largest_ring_stack_and_period)
{
	struct pfmon_options most = { .ring_bytes = 256 << 20, .stack_bytes = 61440,
				      .flags = PFMON_CALL_CHAIN };

	EXPECT_EQ(0, attach_sampler(most, INT64_MAX)) TH_LOG("%s", pfmon_error());
	EXPECT_EQ(EINVAL, attach_sampler((struct pfmon_options){}, INT64_MAX + 1ULL));
	EXPECT_NE(NULL, strstr(pfmon_error(), "2^63 - 1"));
	EXPECT_EQ(EINVAL, attach_sampler((struct pfmon_options){ .ring_bytes = (256 << 20) + 1 }, 1));
	EXPECT_NE(NULL, strstr(pfmon_error(), "at most 256 MiB"));
	EXPECT_EQ(EINVAL, attach_sampler((struct pfmon_options){ .stack_bytes = 61441 }, 1));
	EXPECT_NE(NULL, strstr(pfmon_error(), "at most 61440"));
}

static uint32_t rows_of(int fd)
{
	struct pfm_reg_id reg = {};
	struct pfm_result result;
	struct pfm_row row;
	struct pfm_results request = results_request(&reg, &row, &result, 1);

	MUST(call(fd, PFM_IOC_READ_RESULTS, &request));
	return request.nr_rows;
}

/* With so many sets, a few hundred threads fill the room. Only set 0 has a turn. */
TEST_F_TIMEOUT(kmod, exited_threads_past_the_room_share_a_row, 0)
{
	static struct pfm_setdesc sets[PFM_MAX_INHERITED_SETS + 1];
	int fd = counter(PFM_FL_INHERIT | PFM_FL_PER_THREAD, USER_INSTRUCTIONS);
	uint32_t threads = 0, rows;

	for (int i = 0; i <= PFM_MAX_INHERITED_SETS; i++)
		sets[i].set_id = i;
	ASSERT_EQ(0, call_vector(fd, PFM_IOC_CREATE_SETS, sets, PFM_MAX_INHERITED_SETS + 1));
	ASSERT_EQ(-E2BIG, ctx_load(fd, 0, PFM_LOAD_START));
	ASSERT_EQ(0, call_vector(fd, PFM_IOC_DELETE_SETS, &sets[PFM_MAX_INHERITED_SETS], 1));
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	do {
		for (int i = 0; i < 50; i++, threads++)
			thread_join(thread_new(loop, 100000));
		rows = rows_of(fd);
	} while (rows > threads && threads < 5000);
	EXPECT_WITHIN(rows, 50, threads);
	EXPECT_COUNT(read_pmd(fd, 0, 0), threads * 100000ULL, threads * TASK_OVERHEAD);
}

TEST_HARNESS_MAIN
