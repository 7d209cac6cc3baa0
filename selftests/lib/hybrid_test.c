// SPDX-License-Identifier: MIT
/*
 * Through perf, an event of one kind of core reports the time spent on others, and is
 * not scaled up to it. hybrid_pmu.ko makes CPU 1 such a core, and counts nanoseconds.
 * Runs on: arm64:smp
 */
#include "common.h"

#define EVENT "small/config=1/"
#define STAY (20 * MILLION)

FIXTURE(hybrid) {
	struct pfmon *mon;
};

FIXTURE_SETUP(hybrid)
{
	unsetenv("PFMON_SOURCE");
	ASSERT_EQ(0, system("modprobe hybrid_pmu"));
}

FIXTURE_TEARDOWN(hybrid)
{
	pfmon_close(self->mon);
	EXPECT_EQ(0, system("rmmod hybrid_pmu"));
}

static void visit_both_cpus(struct __test_metadata *_metadata, struct pfmon *mon)
{
	struct pfmon_count count;

	ASSERT_EQ(0, pin(0, 0));
	ASSERT_OK(pfmon_attach(mon));
	ASSERT_OK(pfmon_start(mon));
	for (int cpu = 0; cpu < 2; cpu++) {
		ASSERT_EQ(0, pin(0, cpu));
		known_loop(STAY);
	}
	ASSERT_OK(pfmon_stop(mon));
	ASSERT_OK(pfmon_read(mon, &count, 1));
	EXPECT_EQ(PFMON_GAP_UNLIKE_CORE, count.gaps & PFMON_GAP_UNLIKE_CORE);
	EXPECT_LE(STAY, count.raw);
	EXPECT_EQ(count.raw, count.value);
	EXPECT_LE(STAY, count.uncounted_ns);
	EXPECT_EQ(count.enabled_ns, count.running_ns + count.uncounted_ns);
}

TEST_F(hybrid, a_thread)
{
	self->mon = pfmon_new(EVENT, NULL);
	visit_both_cpus(_metadata, self->mon);
}

/* The next three take a descriptor on each CPU. */
TEST_F(hybrid, threads_that_are_told_apart)
{
	self->mon = pfmon_new(EVENT, OPTIONS(.flags = PFMON_INHERIT | PFMON_PER_THREAD));
	visit_both_cpus(_metadata, self->mon);
}

TEST_F(hybrid, threads_that_are_sampled)
{
	self->mon = pfmon_new(EVENT, OPTIONS(.flags = PFMON_INHERIT));
	ASSERT_OK(pfmon_set_period(self->mon, 0, PERIOD(.long_period = MILLION)));
	visit_both_cpus(_metadata, self->mon);
}

TEST_F(hybrid, all_cpus)
{
	self->mon = pfmon_new(EVENT, OPTIONS(.target = PFMON_TARGET_CPUS));
	visit_both_cpus(_metadata, self->mon);
}

TEST_F(hybrid, only_the_other_kind_is_not_zero)
{
	struct pfmon_count count;

	ASSERT_EQ(0, pin(0, 0));
	for (int whole_cpu = 0; whole_cpu < 2; whole_cpu++) {
		pfmon_close(self->mon);
		self->mon = pfmon_open(EVENT, whole_cpu ? OPTIONS(.target = PFMON_TARGET_CPUS,
								  .cpus = "0") : NULL);
		ASSERT_OK(pfmon_start(self->mon));
		known_loop(STAY);
		ASSERT_OK(pfmon_read(self->mon, &count, 1));
		EXPECT_EQ(0, count.flags & PFMON_COUNTED);
		EXPECT_EQ(PFMON_GAP_UNLIKE_CORE, count.gaps);
	}
}

TEST_HARNESS_MAIN
