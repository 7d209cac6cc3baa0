// SPDX-License-Identifier: MIT
/*
 * The twelve calls as a program for perfmon2 makes them, with libpfm4 for the selectors.
 * Runs on: exact
 */
#include <inttypes.h>
#include <kselftest_harness.h>
#include <sys/mman.h>

#include <perfmon/pfmlib.h>
#include <perfmon/perfmon.h>
#include <perfmon/pfmlib_perf_event.h>

#include "kmod/known.h"

#define LOOP 1000000

static int new_context(const pfarg_ring_t *ring)
{
	pfarg_ctx_t ctx = {};

	return pfm_create_context(&ctx, ring ? PFM_RING_FORMAT : NULL, ring, ring ? sizeof(*ring) : 0);
}

static int load_on_self(int fd)
{
	return pfm_load_context(fd, &(pfarg_load_t){ .load_pid = getpid() });
}

TEST(count_an_event_that_libpfm4_encodes)
{
	uint64_t code;
	pfm_pmu_encode_arg_t encoding = { .codes = &code, .count = 1, .size = sizeof(encoding) };
	pfarg_pmd_t pmd = { .reg_value = 5ULL << 32 };
	int fd = new_context(NULL);

	ASSERT_LE(0, fd);
	ASSERT_EQ(PFM_SUCCESS, pfm_initialize());
#ifdef __aarch64__
	/* As the man page advises, since libpfm4 swaps Arm's two level bits. */
	ASSERT_EQ(0, pfm_get_os_event_encoding("INST_RETIRED", PFM_PLM0 | PFM_PLM3, PFM_OS_NONE,
					       &encoding));
	code |= 1U << 31;
#else
	ASSERT_TRUE(!pfm_get_os_event_encoding("INSTRUCTION_RETIRED", PFM_PLM3, PFM_OS_NONE, &encoding) ||
		    !pfm_get_os_event_encoding("RETIRED_INSTRUCTIONS", PFM_PLM3, PFM_OS_NONE, &encoding));
#endif
	ASSERT_EQ(0, pfm_write_pmcs(fd, &(pfarg_pmc_t){ .reg_value = code }, 1));
	ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(0, load_on_self(fd));
		ASSERT_EQ(0, pfm_start(fd, NULL));
		known_loop(LOOP);
		ASSERT_EQ(0, pfm_stop(fd));
		known_loop(LOOP);
		ASSERT_EQ(0, pfm_unload_context(fd));
	}
	ASSERT_EQ(0, pfm_read_pmds(fd, &pmd, 1));
	EXPECT_GT(2000, pmd.reg_value - (5ULL << 32) - 2 * LOOP) TH_LOG("%" PRIu64, pmd.reg_value);
}

TEST(sets_are_created_started_described_and_deleted)
{
	pfarg_setdesc_t set = { .set_id = 7 };
	pfarg_setinfo_t info[] = { { .set_id = 0 }, { .set_id = 7 } };
	pfarg_pmd_t pmd = { .reg_set = 7 }, time = { .reg_num = PFM_PMD_ACTIVE_TIME, .reg_set = 7 };
	int fd = new_context(NULL);

	ASSERT_EQ(0, pfm_create_evtsets(fd, &set, 1));
	ASSERT_EQ(0, pfm_write_pmcs(fd, &(pfarg_pmc_t){ .reg_set = 7, .reg_value = USER_INSTRUCTIONS },
				    1));
	ASSERT_EQ(0, load_on_self(fd));
	ASSERT_EQ(0, pfm_start(fd, &(pfarg_start_t){ .start_set = 7 }));
	known_loop(LOOP);
	ASSERT_EQ(0, pfm_unload_context(fd));
	ASSERT_EQ(0, pfm_read_pmds(fd, &pmd, 1));
	EXPECT_GT(2000, pmd.reg_value - LOOP);
	ASSERT_EQ(0, pfm_getinfo_evtsets(fd, info, 2));
	EXPECT_EQ(0, info[0].set_act_duration);
	EXPECT_LE(LOOP, info[1].set_act_duration);
	ASSERT_EQ(0, pfm_read_pmds(fd, &time, 1));
	EXPECT_EQ(info[1].set_act_duration, time.reg_value);
	EXPECT_EQ(1, info[0].set_avail_pmcs[0] & 1);
	ASSERT_EQ(0, pfm_delete_evtsets(fd, &set, 1));
	EXPECT_EQ(-1, pfm_read_pmds(fd, &pmd, 1));
	EXPECT_EQ(-1, pfm_read_pmds(fd, &time, 1));
	EXPECT_EQ(EINVAL, errno);
}

static int start_with_period(int fd)
{
	pfarg_pmd_t pmd = {
		.reg_flags = PFM_REGFL_OVFL_NOTIFY, .reg_value = -LOOP, .reg_long_reset = -LOOP,
		.reg_short_reset = -LOOP,
	};

	return pfm_write_pmcs(fd, &(pfarg_pmc_t){ .reg_value = USER_PUNCTUAL }, 1) ?:
	       pfm_write_pmds(fd, &pmd, 1) ?: load_on_self(fd) ?: pfm_start(fd, NULL);
}

TEST(a_notification_is_read_and_acknowledged)
{
	int fd = new_context(NULL);
	pfarg_msg_t message;

	ASSERT_EQ(0, start_with_period(fd));
	EXPECT_EQ(-1, pfm_restart(fd));
	EXPECT_EQ(EBUSY, errno);
	for (int round = 0; round < 2; round++) {
		known_loop(2 * LOOP);
		ASSERT_EQ(sizeof(message), read(fd, &message, sizeof(message)));
		EXPECT_EQ(PFM_MSG_OVFL, message.type);
		EXPECT_EQ(getpid(), message.pfm_ovfl_msg.msg_ovfl_pid);
		EXPECT_EQ(1, message.pfm_ovfl_msg.msg_ovfl_pmds[0]);
		EXPECT_TRUE(in_known_loop(message.pfm_ovfl_msg.msg_ovfl_ip));
		ASSERT_EQ(0, pfm_restart(fd));
	}
}

TEST(the_ring_format_gives_a_buffer)
{
	int fd = new_context(&(pfarg_ring_t){ .ring_pages = 1, .sample_type = PERF_SAMPLE_IP });
	volatile struct perf_event_mmap_page *ring;

	ring = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, ring);
	ASSERT_EQ(0, start_with_period(fd));
	known_loop(3.5 * LOOP);
	EXPECT_EQ(3 * (sizeof(struct perf_event_header) + sizeof(uint64_t)), ring->data_head);
}

#define EXPECT_ERRNO(error, call) EXPECT_EQ(error, (call) == -1 ? errno : 0)

TEST(bad_arguments)
{
	pfarg_ctx_t ctx = { .ctx_flags = PFM_FL_NOTIFY_BLOCK | PFM_FL_SYSTEM_WIDE };
	int fd = new_context(NULL);

	EXPECT_ERRNO(EINVAL, pfm_create_context(&ctx, NULL, NULL, 0));
	EXPECT_ERRNO(EINVAL, pfm_create_context(&(pfarg_ctx_t){}, "default", &ctx, sizeof(ctx)));
	EXPECT_ERRNO(EFAULT, pfm_create_context(NULL, NULL, NULL, 0));
	EXPECT_ERRNO(EFAULT, pfm_load_context(fd, NULL));
	EXPECT_ERRNO(EINVAL, pfm_write_pmcs(fd, &(pfarg_pmc_t){}, -1));
	EXPECT_ERRNO(EINVAL, pfm_start(fd, NULL));
	EXPECT_ERRNO(EINVAL, pfm_stop(fd));
	EXPECT_EQ(fd + 1, dup(0));
}

TEST_HARNESS_MAIN
