// SPDX-License-Identifier: MIT
/*
 * perf's events on a CPU that goes offline and comes back. The truth is a number of page faults.
 * Runs on: smp
 */
#include <poll.h>
#include <sys/resource.h>

#include "common.h"

#define ONLINE "/sys/devices/system/cpu/cpu1/online"
#define PAGES 1000
/* The faults of this program's own code and stack. */
#define STRAY 60
#define AWAY_US 100000

enum { FAULTS, CYCLES, INSTRUCTIONS, EVENTS };

FIXTURE(cpu) {
	struct pfmon *mon;
	struct pfmon_count counts[EVENTS];
};

FIXTURE_SETUP(cpu)
{
	ASSERT_EQ(0, pin(0, 0));
	self->mon = pfmon_new("page-faults,{cycles,instructions}",
			      OPTIONS(.target = PFMON_TARGET_CPUS, .cpus = "1",
				      .source = PFMON_SOURCE_PERF));
	ASSERT_MONITOR(self->mon);
}

FIXTURE_TEARDOWN(cpu)
{
	pfmon_close(self->mon);
	write_number(ONLINE, 1);
}

static void work_there(void)
{
	if (pin(0, 1))
		abort();
	touch_pages(PAGES);
	known_loop(10 * MILLION);
	pin(0, 0);
}

static void leave_and_return(void)
{
	if (write_number(ONLINE, 0) || usleep(AWAY_US) || write_number(ONLINE, 1))
		abort();
}

#define READ() ASSERT_OK(pfmon_read(self->mon, self->counts, EVENTS))
#define START() ASSERT_OK(pfmon_attach(self->mon) ?: pfmon_start(self->mon))

/* The emulator lets a busy sibling into a CPU's instructions. */
#define EXPECT_WORKS(times, gap) do {							\
	READ();										\
	EXPECT_WITHIN((times) * PAGES, (times) * PAGES + STRAY, self->counts[FAULTS].value); \
	EXPECT_LE((times) * 10 * MILLION, self->counts[INSTRUCTIONS].raw);		\
	for (int i = 0; i < EVENTS; i++) {						\
		EXPECT_EQ(gap, self->counts[i].gaps);					\
		EXPECT_EQ(self->counts[i].raw, self->counts[i].value);			\
	}										\
} while (0)

TEST_F(cpu, resumes_at_a_read_and_reports_the_time_until_then)
{
	uint64_t left, gap_ns = 0;

	START();
	work_there();
	EXPECT_WORKS(1, 0);
	for (int round = 1; round <= 2; round++) {
		left = now_ns();
		leave_and_return();
		work_there();
		usleep(AWAY_US);
		EXPECT_WORKS(round, PFMON_GAP_OFFLINE);
		gap_ns += now_ns() - left;

		work_there();
		usleep(4 * AWAY_US);
		EXPECT_WORKS(round + 1, PFMON_GAP_OFFLINE);
		for (int i = 0; i < EVENTS; i++) {
			const struct pfmon_count *count = &self->counts[i];

			EXPECT_WITHIN(round * 2000ULL * AWAY_US, gap_ns, count->uncounted_ns);
			EXPECT_EQ(count->enabled_ns, count->running_ns + count->uncounted_ns);
		}
	}
}

TEST_F(cpu, resumes_at_a_raw_read)
{
	uint64_t values[EVENTS];

	START();
	work_there();
	ASSERT_EQ(0, write_number(ONLINE, 0));
	usleep(AWAY_US);
	EXPECT_EQ(1, pfmon_read_raw(self->mon, values));
	EXPECT_WITHIN(PAGES, PAGES + STRAY, values[FAULTS]);
	ASSERT_EQ(0, write_number(ONLINE, 1));
	EXPECT_EQ(1, pfmon_read_raw(self->mon, values));
	work_there();
	EXPECT_WORKS(2, PFMON_GAP_OFFLINE);
}

TEST_F(cpu, a_short_gap_in_a_long_run_is_reported)
{
	START();
	work_there();
	sleep(20);
	leave_and_return();
	ASSERT_OK(pfmon_stop(self->mon));
	EXPECT_WORKS(1, PFMON_GAP_OFFLINE);
}

TEST_F(cpu, nothing_is_missed_while_it_is_stopped)
{
	START();
	work_there();
	ASSERT_OK(pfmon_stop(self->mon));
	leave_and_return();
	ASSERT_OK(pfmon_start(self->mon));
	work_there();
	EXPECT_WORKS(2, 0);
}

TEST_F(cpu, a_stopped_monitor_stays_stopped)
{
	START();
	work_there();
	leave_and_return();
	ASSERT_OK(pfmon_stop(self->mon));
	READ();
	work_there();
	EXPECT_WORKS(1, PFMON_GAP_OFFLINE);
}

TEST_F(cpu, without_descriptors_the_gap_goes_on)
{
	struct rlimit usual;

	START();
	work_there();
	leave_and_return();
	getrlimit(RLIMIT_NOFILE, &usual);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max });
	READ();
	work_there();
	EXPECT_WORKS(1, PFMON_GAP_OFFLINE);
	setrlimit(RLIMIT_NOFILE, &usual);
	READ();
	work_there();
	EXPECT_WORKS(2, PFMON_GAP_OFFLINE);
}

static int count_samples(const struct pfmon_record *record, void *samples)
{
	*(int *)samples += record->type == PFMON_RECORD_SAMPLE && record->sample.event == FAULTS;
	return 0;
}

TEST_F(cpu, its_return_wakes_a_sampler_who_resumes)
{
	struct pollfd wait = { .events = POLLIN };
	struct pfmon_sample_totals totals;
	int samples = 0;

	ASSERT_OK(pfmon_set_period(self->mon, FAULTS, PERIOD(.long_period = 100)));
	START();
	wait.fd = pfmon_poll_fd(self->mon);
	for (int round = 0; round < 2; round++) {
		work_there();
		leave_and_return();
		EXPECT_EQ(1, poll(&wait, 1, 0));
		ASSERT_OK(pfmon_each_record(self->mon, count_samples, &samples));
		EXPECT_EQ(0, poll(&wait, 1, 0));
	}
	work_there();
	ASSERT_OK(pfmon_each_record(self->mon, count_samples, &samples));
	ASSERT_OK(pfmon_sample_totals(self->mon, FAULTS, &totals));
	EXPECT_EQ(3 * PAGES / 100, samples);
	EXPECT_EQ(samples, totals.sampled);
	EXPECT_WORKS(3, PFMON_GAP_OFFLINE);
}

/* These two kinds of monitor have a counter on each CPU. */
TEST_F(cpu, a_thread_is_counted_on_one_that_was_offline_at_the_attach)
{
	for (int sampled = 0; sampled < 2; sampled++) {
		int samples = 0;

		pfmon_close(self->mon);
		self->mon = pfmon_new("page-faults,{cycles,instructions}",
				      OPTIONS(.flags = PFMON_INHERIT | (sampled ? 0 : PFMON_PER_THREAD),
					      .source = PFMON_SOURCE_PERF));
		if (sampled)
			ASSERT_OK(pfmon_set_period(self->mon, FAULTS, PERIOD(.long_period = 100)));
		ASSERT_EQ(0, write_number(ONLINE, 0));
		START();
		ASSERT_EQ(0, write_number(ONLINE, 1));
		work_there();
		READ();
		EXPECT_WITHIN(PAGES, PAGES + STRAY, self->counts[FAULTS].value);
		EXPECT_LE(10 * MILLION, self->counts[INSTRUCTIONS].raw);
		ASSERT_OK(pfmon_each_record(self->mon, count_samples, &samples));
		EXPECT_EQ(sampled * PAGES / 100, samples);
	}
}

TEST_HARNESS_MAIN
