// SPDX-License-Identifier: MIT
/*
 * Events that Intel ties to the low counters and Linux's driver does not. The
 * emulator cannot count them, so this looks at the selector registers.
 *
 * Runs on: x86_64:intel-rapids
 */
#include "kmod/test.h"
#include "probe.h"

#define FIRST_SELECTOR	0x186
#define ENABLED		BIT(22)
#define LOW_COUNTERS	4

static int counter_of(uint64_t event)
{
	int msr = MUST(open("/dev/cpu/0/msr", O_RDONLY)), found = -1;
	uint64_t value;

	for (unsigned int i = 0; i < identify_cpu().general; i++) {
		MUST(pread(msr, &value, sizeof(value), FIRST_SELECTOR + i));
		if (value & ENABLED && (value & 0xffff) == event)
			found = i;
	}
	close(msr);
	return found;
}

TEST_F(kmod, they_stay_low_when_perf_places_everything_again)
{
	const uint64_t events[] = { 0x05a3, 0x06a3, 0x0ca3 };
	struct perf_event_attr attr = perf_attr(identify_cpu().branches, USER);
	int fd = MUST(ctx_create(0)), older[LOW_COUNTERS];

	ASSERT_EQ(0, system("modprobe msr"));
	pin(0, 0);
	/* The driver gives the lowest counters to the oldest events. */
	attr.pinned = 1;
	attr.disabled = 1;
	for (int i = 0; i < LOW_COUNTERS; i++)
		older[i] = MUST(perf_open(&attr, -1, 0, -1));
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		MUST(ctx_write_pmc(fd, 0, i, selector(events[i], USER)));
	MUST(ctx_load(fd, 0, PFM_LOAD_START));

	for (int enabled = 0; enabled < LOW_COUNTERS; enabled++) {
		MUST(ioctl(older[enabled], PERF_EVENT_IOC_ENABLE, 0));
		for (size_t i = 0; i < ARRAY_SIZE(events); i++)
			EXPECT_WITHIN(counter_of(events[i]), 0, LOW_COUNTERS - 1);
	}
	run_loop(1000);
	for (int i = 0; i < LOW_COUNTERS; i++)
		EXPECT_GE(read_event(older[i]), 1000 * LOOP_BRANCHES);
	EXPECT_EQ(0, total_of(fd, 0, 0).head.status);
}

TEST_HARNESS_MAIN
