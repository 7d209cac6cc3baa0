// SPDX-License-Identifier: MIT
/*
 * A period that the kernel's own handling of its interrupt uses up, or a slice.
 * Runs on: exact
 */
#include "test.h"

#define SLOW_PMU	"modprobe slow_interrupts"
#define SLOW_TIMER	SLOW_PMU " symbol=irq_exit_rcu"
#define WORK		(4 * MILLION)

static void expect_progress(struct __test_metadata *_metadata, int fd, int nr_sets,
			    const char *slow_down)
{
	uint64_t counted = 0;

	ASSERT_EQ(0, system(slow_down));
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	for (int i = 0; i < 20; i++) {
		known_loop(WORK / 20);
		getppid();
	}
	MUST(ctx_unload(fd));
	/* The CPU may still be throttled, and the next test would find it so. */
	let_leases_lapse();
	ASSERT_EQ(0, system("rmmod slow_interrupts"));
	for (int set = 0; set < nr_sets; set++)
		counted += read_pmd(fd, set, 1);
	EXPECT_COUNT(counted, WORK, 3 * CALL_OVERHEAD);
}

TEST_F(kmod, slow_interrupts_of_a_tiny_period_leave_time_to_work)
{
	int fd = sampler(0, 1, selector(EVENT_PUNCTUAL, KERNEL), 1);
	struct pfm_result result;

	ring_map(fd, 0, 1);
	MUST(ctx_write_pmc(fd, 0, 1, USER_INSTRUCTIONS));
	expect_progress(_metadata, fd, 1, SLOW_PMU);
	result = total_of(fd, 0, 0).pmd;
	EXPECT_EQ(result.count, overflows(result));
}

TEST_F(kmod, so_do_those_that_switch_sets)
{
	int fd = MUST(ctx_create(0));

	for (int set = 0; set < 2; set++) {
		struct pfm_pmd pmd = periodic(1, 0);

		pmd.reg_set = set;
		pmd.reg_ovfl_switch_cnt = 1;
		MUST(ctx_create_set(fd, set, PFM_SETFL_OVFL_SWITCH, 0));
		MUST(ctx_write_pmc(fd, set, 0, selector(EVENT_PUNCTUAL, KERNEL)));
		MUST(ctx_write_pmc(fd, set, 1, USER_INSTRUCTIONS));
		MUST(ctx_write_pmd(fd, pmd));
	}
	expect_progress(_metadata, fd, 2, SLOW_PMU);
}

static int two_slices(uint64_t second_ns)
{
	int fd = MUST(ctx_create_with((struct pfm_create){ .ring_pages = 1 }));

	for (int set = 0; set < 2; set++) {
		MUST(ctx_create_set(fd, set, PFM_SETFL_TIME_SWITCH,
				    set ? second_ns : PFM_MIN_SLICE_NS));
		MUST(ctx_write_pmc(fd, set, 1, USER_INSTRUCTIONS));
	}
	return fd;
}

/* An interrupt that only just outlasts a slice is hardly late. No set may be left out. */
TEST_F(kmod, so_do_those_of_the_shortest_slices)
{
	const int delays[] = { 14, 16, 18, 20, 22, 24, 30, 100 };
	char slow_down[128];

	for (int i = 0; i < ARRAY_SIZE(delays); i++) {
		int fd = two_slices(PFM_MIN_SLICE_NS);

		snprintf(slow_down, sizeof(slow_down), SLOW_TIMER " microseconds=%d", delays[i]);
		expect_progress(_metadata, fd, 2, slow_down);
		EXPECT_WITHIN(read_pmd(fd, 0, 1), WORK * 0.3, WORK * 0.7);
		close(fd);
	}
}

TEST_F(kmod, a_short_slice_after_a_long_one_has_time_too)
{
	int fd = two_slices(600000);

	expect_progress(_metadata, fd, 2, SLOW_TIMER);
	EXPECT_GE(read_pmd(fd, 0, 1), WORK / 40);
}

/* The overflow pauses and resumes the thread, which asks for the timer anew. */
TEST_F(kmod, so_do_slices_whose_every_timer_ends_a_period)
{
	int fd = two_slices(PFM_MIN_SLICE_NS);

	for (int set = 0; set < 2; set++) {
		struct pfm_pmd pmd = periodic(50000, 0);

		pmd.reg_set = set;
		pmd.reg_reset_pmds[0] = BIT(2);
		MUST(ctx_write_pmc(fd, set, 0, selector(EVENT_PUNCTUAL, KERNEL)));
		MUST(ctx_write_pmc(fd, set, 2, USER_INSTRUCTIONS));
		MUST(ctx_write_pmd(fd, pmd));
	}
	expect_progress(_metadata, fd, 2, SLOW_TIMER);
}

/*
 * An interrupt that lands in the arming of a counter has that done again, and the
 * short period can then end in the next try, and so on. It takes an NMI, and code
 * as slow as the debug kernel's. The first counter's period sweeps that moment.
 */
TEST_F(kmod, a_tiny_period_does_not_keep_its_own_arming_from_ending)
{
	uint64_t kernel = selector(EVENT_PUNCTUAL, KERNEL);
	struct pfm_pmd tiny = periodic(1, 0);

	tiny.reg_num = 1;
	for (int period = 200; period < 1500; period += 100) {
		int fd = sampler(0, 1, kernel, period);

		MUST(ctx_write_pmc(fd, 0, 1, selector(EVENT_INSTRUCTIONS, KERNEL)));
		MUST(ctx_write_pmd(fd, tiny));
		MUST(ctx_write_pmc(fd, 0, 2, USER_INSTRUCTIONS));
		MUST(ctx_load(fd, 0, PFM_LOAD_START));
		known_loop(MILLION / 10);
		MUST(ctx_unload(fd));
		EXPECT_COUNT(read_pmd(fd, 0, 2), MILLION / 10, CALL_OVERHEAD);
		close(fd);
		/* A throttled CPU would arm nothing. */
		let_leases_lapse();
	}
}

TEST_HARNESS_MAIN
