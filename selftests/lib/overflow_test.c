// SPDX-License-Identifier: MIT
/*
 * Samples and callbacks on core events.  Cycles are used because the emulator's
 * interrupt is on time for them, and there a cycle is an instruction.
 * Runs on: exact nomodule
 */
#include <poll.h>
#include <pthread.h>
#include <signal.h>

#include "common.h"

struct seen {
	uint64_t samples, in_loop, events, shortest, longest, first, stacks, last_value, slices;
	uint64_t registers, last_register, sliced[12];
	pid_t tid;
};

static int note(const struct pfmon_record *record, void *data)
{
	const struct pfmon_sample *sample = &record->sample;
	struct seen *seen = data;

	if (record->type == PFMON_RECORD_SLICE) {
		seen->slices++;
		for (size_t i = 0; i < record->slice.value_count; i++)
			seen->sliced[record->slice.values[i].event] += record->slice.values[i].value;
	}
	if (record->type != PFMON_RECORD_SAMPLE)
		return 0;
	if (!seen->samples++) {
		seen->first = sample->period;
		seen->shortest = sample->period;
	}
	seen->shortest = sample->period < seen->shortest ? sample->period : seen->shortest;
	seen->longest = sample->period > seen->longest ? sample->period : seen->longest;
	seen->in_loop += in_known_loop(sample->ip) && !sample->kernel;
	seen->events += sample->period;
	seen->stacks += sample->chain_length >= 2 && sample->chain[1] == sample->ip &&
			sample->regs_mask && sample->stack_size == 256;
	seen->last_value = sample->value_count == 1 && sample->values->event == 0 ?
			   sample->values->value : 0;
	seen->registers = __builtin_popcountll(sample->regs_mask);
	seen->last_register = seen->registers ? sample->regs[seen->registers - 1] : 0;
	seen->tid = record->tid;
	return 0;
}

/* Samples the last event while a loop runs. */
static int sample_loop(struct pfmon *mon, const struct pfmon_period *period, uint64_t instructions,
		       struct seen *seen)
{
	*seen = (struct seen){};
	if (pfmon_set_period(mon, pfmon_event_count(mon) - 1, period) || pfmon_attach(mon) ||
	    pfmon_start(mon))
		return -1;
	known_loop(instructions);
	return pfmon_stop(mon) ?: pfmon_each_record(mon, note, seen);
}

TEST(samples_land_in_the_loop_with_their_stacks)
{
	struct pfmon *mon = pfmon_new("cycles", OPTIONS(.flags = PFMON_CALL_CHAIN, .stack_bytes = 256));
	struct pfmon_count count;
	struct seen seen;

	ASSERT_OK(sample_loop(mon, PERIOD(.long_period = 100000), 10 * MILLION + 50000, &seen));
	EXPECT_EQ(100, seen.samples);
	EXPECT_LE(98, seen.in_loop);
	EXPECT_LE(98, seen.stacks);
	EXPECT_EQ(10 * MILLION, seen.events);
	EXPECT_EQ(gettid(), seen.tid);
	ASSERT_OK(pfmon_read(mon, &count, 1));
	EXPECT_WITHIN(10 * MILLION + 50000, 10 * MILLION + 50000 + OVERHEAD, count.value);
	EXPECT_EQ(core_source(), count.source);
}

TEST(fewer_registers_on_request)
{
	struct pfmon *mon = pfmon_new("cycles", OPTIONS(.stack_bytes = 256,
							.flags = PFMON_CALL_CHAIN | PFMON_FRAME_REGISTERS));
	struct seen seen;

	ASSERT_OK(sample_loop(mon, PERIOD(.long_period = 100000), 550000, &seen));
	EXPECT_WITHIN(4, 5, seen.stacks);
	EXPECT_WITHIN(4, 5, seen.registers);
	EXPECT_TRUE(in_known_loop(seen.last_register));
}

TEST(a_full_ring_accounts_for_every_overflow)
{
	struct pfmon *mon = pfmon_new("cycles", OPTIONS(.ring_bytes = 1));
	struct pfmon_sample_totals totals;
	struct seen seen;

	ASSERT_OK(sample_loop(mon, PERIOD(.short_period = 20000), 10 * MILLION + 10000, &seen));
	ASSERT_OK(pfmon_sample_totals(mon, 0, &totals));
	EXPECT_EQ(seen.samples, totals.sampled);
	EXPECT_EQ(core_source() == PFMON_SOURCE_MODULE, totals.exact);
	/* There perf does throttle. */
	if (on_debug_kernel() && !totals.exact)
		return;
	EXPECT_LT(300, totals.lost);
	EXPECT_EQ(500, totals.sampled + totals.lost + totals.throttled);
}

FIXTURE(slow_rate) {
	long rate;
};

FIXTURE_SETUP(slow_rate)
{
	self->rate = read_number(SYSCTL("perf_event_max_sample_rate"));
	ASSERT_EQ(0, write_number(SYSCTL("perf_event_max_sample_rate"), 2000));
}

FIXTURE_TEARDOWN(slow_rate)
{
	write_number(SYSCTL("perf_event_max_sample_rate"), self->rate);
}

/* The module counts on while it throttles; perf stops the counter. */
TEST_F(slow_rate, a_throttled_count_is_whole_or_says_that_it_is_short)
{
	struct pfmon *mon = pfmon_new("cycles", NULL);
	bool module = core_source() == PFMON_SOURCE_MODULE;
	struct pfmon_sample_totals totals;
	struct pfmon_count count;
	struct seen seen;

	ASSERT_OK(sample_loop(mon, PERIOD(.long_period = 20000), 20 * MILLION, &seen));
	ASSERT_OK(pfmon_sample_totals(mon, 0, &totals));
	ASSERT_OK(pfmon_read(mon, &count, 1));
	EXPECT_GT(500, totals.sampled);
	EXPECT_EQ(module, totals.exact);
	EXPECT_EQ(module ? 0 : PFMON_GAP_THROTTLED, count.gaps);
	if (module)
		EXPECT_EQ(1000, totals.sampled + totals.throttled);
}

/* Page faults fill the ring first, so perf's word that it throttles the cycles finds no room. */
TEST_F(slow_rate, throttling_behind_a_full_ring_is_not_called_exact)
{
	struct pfmon *mon = pfmon_new("faults,cycles:u", OPTIONS(.ring_bytes = 1));
	struct pfmon_sample_totals faults, cycles;
	struct seen seen = {};

	ASSERT_OK(pfmon_set_period(mon, 0, PERIOD(.long_period = 1)));
	ASSERT_OK(pfmon_set_period(mon, 1, PERIOD(.long_period = 100000)));
	ASSERT_OK(pfmon_attach(mon));
	ASSERT_OK(pfmon_start(mon));
	touch_pages(getpagesize() / 8);
	known_loop(40 * MILLION);
	ASSERT_OK(pfmon_stop(mon));
	ASSERT_OK(pfmon_each_record(mon, note, &seen));
	ASSERT_OK(pfmon_sample_totals(mon, 0, &faults));
	ASSERT_OK(pfmon_sample_totals(mon, 1, &cycles));
	EXPECT_TRUE(faults.lost && faults.exact);
	EXPECT_EQ(cycles.sampled + cycles.lost + cycles.throttled >= 400, cycles.exact);
}

struct calls {
	pid_t thread;
	volatile int count, elsewhere, in_loop, bad_reads;
};

static void on_overflow(struct pfmon *mon, const struct pfmon_overflow *overflow, void *data)
{
	struct calls *calls = data;
	uint64_t values[2];

	calls->count++;
	calls->elsewhere += gettid() != calls->thread || overflow->event != 1;
	calls->in_loop += in_known_loop(overflow->ip);
	calls->bad_reads += pfmon_read_raw(mon, values) || values[1] / MILLION != calls->count;
}

static void *count_calls(void *data)
{
	struct calls *calls = data;
	struct pfmon *mon = pfmon_new("instructions,cycles", NULL);

	calls->thread = gettid();
	if (pfmon_on_overflow(mon, 1, MILLION, on_overflow, calls) || pfmon_attach(mon) ||
	    pfmon_start(mon))
		return strdup(pfmon_error());
	known_loop(10.5 * MILLION);
	pfmon_close(mon);
	return NULL;
}

TEST(each_thread_gets_its_own_callbacks)
{
	struct calls calls[3] = {};
	pthread_t threads[3];
	void *error;

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, count_calls, &calls[i]);
	for (int i = 0; i < 3; i++) {
		pthread_join(threads[i], &error);
		ASSERT_EQ(NULL, error) TH_LOG("%s", (char *)error);
		EXPECT_EQ(10, calls[i].count);
		EXPECT_LE(9, calls[i].in_loop);
		EXPECT_EQ(0, calls[i].elsewhere);
		EXPECT_EQ(0, calls[i].bad_reads);
	}
}

static void stop_at_once(struct pfmon *mon, const struct pfmon_overflow *overflow, void *calls)
{
	++*(int *)calls;
	pfmon_stop(mon);
}

TEST(a_callback_may_stop_and_the_next_start_has_its_period)
{
	for (int yields = 0; yields < 2; yields++) {
		struct pfmon *mon = pfmon_new("cycles", OPTIONS(.flags = yields ? PFMON_YIELD : 0));
		struct pfmon_count count;
		volatile int calls = 0;

		ASSERT_OK(pfmon_on_overflow(mon, 0, MILLION, stop_at_once, (void *)&calls));
		ASSERT_OK(pfmon_attach(mon));
		for (int round = 1; round <= 2; round++) {
			ASSERT_OK(pfmon_start(mon));
			known_loop(3 * MILLION);
			ASSERT_OK(pfmon_read(mon, &count, 1));
			EXPECT_EQ(round, calls);
			EXPECT_WITHIN(round * MILLION, round * (MILLION + OVERHEAD), count.value);
		}
		pfmon_close(mon);
	}
}

static void count_call(struct pfmon *mon, const struct pfmon_overflow *overflow, void *calls)
{
	++*(int *)calls;
}

static void mask_overflows(int how)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN + 4);
	sigprocmask(how, &signals, NULL);
}

TEST_F(slow_rate, a_count_with_a_callback_is_whole_or_says_that_it_is_short)
{
	bool module = core_source() == PFMON_SOURCE_MODULE;

	/* Alone, with the signal blocked, and as the second of a set. */
	for (int round = 0; round < 3; round++) {
		struct pfmon *mon = pfmon_new(round == 2 ? "{instructions,cycles}" : "cycles", NULL);
		size_t last = pfmon_event_count(mon) - 1;
		struct pfmon_count counts[2];
		int calls = 0, status;
		uint64_t raw[2];
		bool whole;

		ASSERT_OK(pfmon_on_overflow(mon, last, 100000, count_call, &calls));
		ASSERT_OK(pfmon_attach(mon));
		mask_overflows(round == 1 ? SIG_BLOCK : SIG_UNBLOCK);
		ASSERT_OK(pfmon_start(mon));
		known_loop(20 * MILLION);
		ASSERT_OK(pfmon_stop(mon));
		ASSERT_OK(pfmon_read(mon, counts, last + 1));
		/* The debug kernel's signals may be too slow to reach the rate. */
		whole = on_debug_kernel() ? counts[last].raw >= 20 * MILLION : module;
		EXPECT_EQ(whole || module, counts[last].raw >= 20 * MILLION);
		EXPECT_EQ(whole ? 0 : PFMON_GAP_THROTTLED, counts[last].gaps);
		EXPECT_TRUE(counts[0].raw >= 20 * MILLION || counts[0].gaps);
		/* A forked child has none of the rings. */
		if (!fork())
			_exit(pfmon_read_raw(mon, raw) < 0);
		wait(&status);
		EXPECT_EQ(0, status);
		mask_overflows(SIG_UNBLOCK);
		pfmon_close(mon);
	}
}

TEST(more_callbacks_than_a_ring_holds_are_no_gap)
{
	struct pfmon *mon = pfmon_new("cycles", NULL);
	struct pfmon_count count;
	int calls = 0;

	if (on_debug_kernel())
		return;
	ASSERT_OK(pfmon_on_overflow(mon, 0, 100000, count_call, &calls));
	ASSERT_OK(pfmon_attach(mon) ?: pfmon_start(mon));
	known_loop(60 * MILLION);
	ASSERT_OK(pfmon_stop(mon) ?: pfmon_read(mon, &count, 1));
	EXPECT_LE(600, calls);
	EXPECT_EQ(0, count.gaps);
}

TEST(counting_goes_on_while_the_signal_is_blocked)
{
	for (int yields = 0; yields < 2; yields++) {
		struct pfmon *mon = pfmon_new("cycles", OPTIONS(.flags = yields ? PFMON_YIELD : 0));
		struct pfmon_count count;
		volatile int calls = 0;

		ASSERT_OK(pfmon_on_overflow(mon, 0, MILLION, count_call, (void *)&calls));
		ASSERT_OK(pfmon_attach(mon));
		mask_overflows(SIG_BLOCK);
		ASSERT_OK(pfmon_start(mon));
		known_loop(5.2 * MILLION);
		ASSERT_OK(pfmon_stop(mon));
		mask_overflows(SIG_UNBLOCK);
		EXPECT_EQ(core_source() == PFMON_SOURCE_PERF ? 5 : 1, calls);

		calls = 0;
		ASSERT_OK(pfmon_start(mon));
		known_loop(3.2 * MILLION);
		ASSERT_OK(pfmon_read(mon, &count, 1));
		EXPECT_EQ(3, calls);
		EXPECT_WITHIN(8.4 * MILLION, 8.4 * MILLION + 3 * OVERHEAD, count.value);
		pfmon_close(mon);
	}
}

/* The hardware's period has a floor, so some of these end without an interrupt, at the stop. */
TEST(an_overflow_at_a_stop_that_yields_does_not_end_the_callbacks)
{
	struct pfmon *mon = pfmon_new("cycles", OPTIONS(.flags = PFMON_YIELD));
	struct pfmon_count count;
	volatile int calls = 0;

	ASSERT_OK(pfmon_on_overflow(mon, 0, 20000, count_call, (void *)&calls));
	ASSERT_OK(pfmon_attach(mon));
	for (int round = 0; round < 1000; round++) {
		ASSERT_OK(pfmon_start(mon));
		ASSERT_OK(pfmon_stop(mon));
	}
	calls = 0;
	ASSERT_OK(pfmon_start(mon));
	known_loop(MILLION / 10);
	ASSERT_OK(pfmon_stop(mon));
	ASSERT_OK(pfmon_read(mon, &count, 1));
	EXPECT_LE(MILLION / 10 + 2 * 20000, count.value);
	EXPECT_WITHIN(4, 6, calls);
}

TEST(a_callback_needs_a_signal_and_no_slices)
{
	struct pfmon *mon = pfmon_new("cycles", OPTIONS(.flags = PFMON_TRACE_SLICES));

	EXPECT_REFUSED(pfmon_on_overflow(mon, 0, MILLION, count_call, NULL), EINVAL, "TRACE_SLICES");
	mon = pfmon_new("cycles", OPTIONS(.overflow_signal = SIGRTMAX + 1));
	EXPECT_REFUSED(pfmon_on_overflow(mon, 0, MILLION, count_call, NULL), EINVAL, "no signal");
}

static void users_handler(int signal)
{
}

TEST(the_programs_own_handler_is_not_replaced)
{
	struct pfmon *mon = pfmon_new("cycles", OPTIONS(.overflow_signal = SIGUSR1));

	signal(SIGUSR1, users_handler);
	ASSERT_OK(pfmon_on_overflow(mon, 0, MILLION, stop_at_once, NULL));
	EXPECT_REFUSED(pfmon_attach(mon), EBUSY, ".overflow_signal");
	signal(SIGUSR1, SIG_DFL);
	ASSERT_OK(pfmon_attach(mon));
}

/* Without the module, the cases below check that they are refused with the remedy. */
static bool goes_on(struct __test_metadata *_metadata, int result)
{
	if (core_source() == PFMON_SOURCE_PERF)
		EXPECT_REFUSED(result, EOPNOTSUPP, "modprobe perfmon");
	else
		ASSERT_OK(result);
	return !result;
}

TEST(samples_carry_counts)
{
	struct pfmon *mon = pfmon_new("instructions,cycles", OPTIONS(.flags = PFMON_SAMPLE_COUNTS));
	struct pfmon_count counts[2];
	struct seen seen;
	int result;

	result = sample_loop(mon, PERIOD(.long_period = MILLION), 5.5 * MILLION, &seen);
	if (!goes_on(_metadata, result))
		return;
	EXPECT_WITHIN(5 * MILLION - 200, 5 * MILLION + 200, seen.last_value);
	pfmon_close(mon);

	mon = pfmon_new("instructions,cycles", OPTIONS(.flags = PFMON_SAMPLE_RESET));
	ASSERT_OK(sample_loop(mon, PERIOD(.long_period = MILLION), 5.5 * MILLION, &seen));
	EXPECT_WITHIN(MILLION - 200, MILLION + 200, seen.last_value);
	ASSERT_OK(pfmon_read(mon, counts, 2));
	EXPECT_WITHIN(5.5 * MILLION, 5.5 * MILLION + OVERHEAD, counts[0].value);
}

TEST(long_short_and_random_periods)
{
	struct pfmon *mon = pfmon_new("cycles", NULL);
	struct seen seen;

	ASSERT_OK(sample_loop(mon, PERIOD(.long_period = MILLION, .short_period = 100000,
					  .random_mask = 0xffff, .random_seed = 7),
			      11 * MILLION, &seen));
	/* perf has one period, and says so in each sample. */
	EXPECT_WITHIN(11 * MILLION - 140000, 11 * MILLION + OVERHEAD, seen.events);
	if (core_source() == PFMON_SOURCE_PERF)
		return;
	EXPECT_EQ(MILLION, seen.first);
	EXPECT_WITHIN(95, 107, seen.samples);
	EXPECT_WITHIN(100000 - 0x8000, 80000, seen.shortest);
	EXPECT_REFUSED(sample_loop(pfmon_new("cycles", NULL),
				   PERIOD(.long_period = 0x800, .random_mask = 0xfff), 0, &seen),
		       EINVAL, "too wide");
}

static void five_million(void)
{
	known_loop(5.5 * MILLION);
}

TEST(a_blocked_thread_waits_for_the_reader)
{
	struct child child = hold_child(five_million);
	struct pfmon *mon = pfmon_new("cycles", OPTIONS(.target = PFMON_TARGET_THREAD, .pid = child.pid,
							.flags = PFMON_OVERFLOW_BLOCK));
	struct pfmon_count count;
	struct seen seen = {};

	ASSERT_OK(pfmon_set_period(mon, 0, PERIOD(.long_period = MILLION)));
	if (!goes_on(_metadata, pfmon_attach(mon)))
		return;
	ASSERT_OK(pfmon_start(mon));
	release(child);
	usleep(30000);
	ASSERT_OK(pfmon_read(mon, &count, 1));
	EXPECT_WITHIN(MILLION, MILLION + 200, count.value);
	while (!waitpid(child.pid, NULL, WNOHANG))
		if (poll(&(struct pollfd){ pfmon_poll_fd(mon), POLLIN, 0 }, 1, 100) == 1)
			ASSERT_OK(pfmon_each_record(mon, note, &seen));
	EXPECT_EQ(5, seen.in_loop);
	EXPECT_EQ(child.pid, seen.tid);
}

static int note_and_stop(const struct pfmon_record *record, void *seen)
{
	return note(record, seen) ?: record->type == PFMON_RECORD_SAMPLE;
}

static void three_processes(void)
{
	if (fork())
		fork();
	known_loop(1.5 * MILLION);
	while (wait(NULL) > 0)
		;
}

TEST(a_walk_that_stops_keeps_the_other_threads_samples)
{
	struct child child = hold_child(three_processes);
	struct pfmon *mon = pfmon_new("cycles", OPTIONS(.target = PFMON_TARGET_THREAD, .pid = child.pid,
							.flags = PFMON_OVERFLOW_BLOCK | PFMON_INHERIT));
	struct seen seen = {};

	ASSERT_OK(pfmon_set_period(mon, 0, PERIOD(.long_period = MILLION)));
	if (!goes_on(_metadata, pfmon_attach(mon)))
		return;
	ASSERT_OK(pfmon_start(mon));
	release(child);
	usleep(200000);
	for (int walk = 1; walk <= 3; walk++) {
		EXPECT_EQ(1, pfmon_each_record(mon, note_and_stop, &seen));
		EXPECT_EQ(walk, seen.in_loop);
		if (walk == 1)
			EXPECT_EQ(child.pid, waitpid(child.pid, NULL, 0));
	}
}

TEST(slices_add_up_to_the_raw_counts)
{
	struct pfmon *mon = pfmon_new(repeated("instructions,cycles", 6),
				      OPTIONS(.flags = PFMON_TRACE_SLICES | PFMON_YIELD,
					      .mux_slice_ns = 100000, .mux_policy = "round-robin"));
	struct pfmon_count counts[12];
	struct seen seen = {};

	if (!goes_on(_metadata, pfmon_attach(mon)))
		return;
	ASSERT_OK(pfmon_start(mon));
	known_loop(10 * MILLION);
	ASSERT_OK(pfmon_stop(mon));
	ASSERT_OK(pfmon_each_record(mon, note, &seen));
	ASSERT_OK(pfmon_read(mon, counts, 12));
	EXPECT_WITHIN(95, on_debug_kernel() ? 200 : 110, seen.slices);
	for (int i = 0; i < 12; i++)
		EXPECT_EQ(counts[i].raw, seen.sliced[i]);
	EXPECT_REFUSED(!pfmon_open("cycles", OPTIONS(.mux_policy = "round-robbin")), ENOENT,
		       "round-robin");
}

TEST_HARNESS_MAIN
