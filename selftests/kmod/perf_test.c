// SPDX-License-Identifier: MIT
/*
 * The module beside perf_event: each stays right while the other comes and goes.
 *
 * Runs on: exact
 */
#include "test.h"

/* An event that no fixed counter can take. */
#define GENERAL	selector(other_event(0), USER)

static int perf_counter(uint64_t event, pid_t pid, bool pinned)
{
	struct perf_event_attr attr = perf_attr(event, USER);

	attr.pinned = pinned;
	return MUST(perf_open(&attr, pid, pid < 0 ? sched_getcpu() : -1, -1));
}

/* A pinned event that found no counter reads as the end of the file. */
static int64_t perf_value(int fd)
{
	uint64_t value;

	return read(fd, &value, sizeof(value)) == sizeof(value) ? value : -1;
}

/* Takes every general counter that is left on this CPU, and returns how many that was. */
static int take_counters(int *fds)
{
	int n = 0;

	while (n < 32 && perf_value(fds[n] = perf_counter(other_event(0), -1, true)) >= 0)
		n++;
	close(fds[n]);
	return n;
}

static int counters_left_to_perf(void)
{
	int fds[33], n = take_counters(fds);

	for (int i = 0; i < n; i++)
		close(fds[i]);
	return n;
}

/* perf's events for a CPU must be on the one that the test runs on. */
__attribute__((constructor)) static void stay_on_one_cpu(void)
{
	MUST(pin(0, sched_getcpu()));
}

/* Each kind makes perf stop, move or restart the counters that the module has borrowed. */
TEST_F(kmod, perf_events_come_and_go)
{
	int fd = counters(0, USER_INSTRUCTIONS, 2), rounds = 60;

	ASSERT_EQ(0, ctx_write_pmc(fd, 0, 2, USER_CYCLES));
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	for (int round = 0; round < rounds; round++) {
		struct perf_event_attr attr = perf_attr(EVENT_INSTRUCTIONS, USER);
		int theirs;

		attr.pinned = round & 1;
		attr.sample_period = round & 4 ? 30000 : 0;
		theirs = MUST(perf_open(&attr, round & 2 ? -1 : 0, sched_getcpu(), -1));
		known_loop(50000);
		usleep(1);
		known_loop(50000);
		EXPECT_COUNT(perf_value(theirs), 100000, round & 2 ? MILLION : CALL_OVERHEAD);
		close(theirs);
		known_loop(100000);
	}
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_COUNT(read_pmd(fd, 0, 0), rounds * 200000, rounds * 500);
	EXPECT_EQ(read_pmd(fd, 0, 0), read_pmd(fd, 0, 1));
	if (in_emulator)
		EXPECT_EQ(read_pmd(fd, 0, 0), read_pmd(fd, 0, 2));
	EXPECT_EQ(0, total_of(fd, 0, 0).head.status);
}

/* An older pinned event is placed first, so each of ours changes its counter. */
TEST_F(kmod, perf_moves_the_counters_under_sets_and_samples)
{
	int older = perf_counter(other_event(0), -1, true);
	int fd = sampler(0, 8, USER_PUNCTUAL, 70000);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 8);
	struct pfm_result result;

	for (int id = 0; id < 2; id++) {
		ASSERT_EQ(0, ctx_create_set(fd, id, PFM_SETFL_TIME_SWITCH, 130000));
		ASSERT_EQ(0, ctx_write_pmc(fd, id, 1 + id, USER_INSTRUCTIONS));
		ASSERT_EQ(0, ctx_write_pmc(fd, id, 2 - id, selector(0, USER)));
	}
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	for (int round = 0; round < 100; round++) {
		MUST(ioctl(older, round % 2 ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0));
		known_loop(100000);
	}
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_COUNT(read_pmd(fd, 0, 1) + read_pmd(fd, 1, 2), 10 * MILLION, 100 * 100);
	EXPECT_EQ(0, read_pmd(fd, 0, 2) + read_pmd(fd, 1, 1));
	result = total_of(fd, 0, 0).pmd;
	EXPECT_EQ(result.count / 70000, overflows(result));
	EXPECT_WITHIN(ring_drain(ring), overflows(result) * 0.9, overflows(result));
}

#ifdef __aarch64__
/* A new pinned event has the driver place all again, and the general slot is the older. */
TEST_F(kmod, a_general_slot_stays_off_the_cycle_counter_where_the_driver_has_thresholds)
{
	bool stays = !system("test -e /sys/bus/event_source/devices/armv8*/format/threshold");
	int fd = counters(0, USER_CYCLES, 2);
	const volatile struct pfm_view *view;

	ASSERT_EQ(0, change_setting(SYSCTL("perf_user_access"), "1"));
	view = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, PFM_VIEW_OFFSET);
	ASSERT_NE(MAP_FAILED, (void *)view);
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	EXPECT_EQ(31, (int)view->pmds[0].index);
	perf_counter(other_event(0), -1, true);
	ASSERT_EQ(0, ctx_stop(fd) ?: ctx_start(fd));
	EXPECT_EQ(31, (int)view->pmds[stays ? 0 : 1].index);
}
#endif

TEST_F(kmod, perf_multiplexes_in_what_is_left)
{
	int fd = counters(0, USER_INSTRUCTIONS, free_counters()), theirs[16];
	uint64_t sum = 0;

	ASSERT_EQ(0, ctx_load(fd, 0, 0));
	for (int i = 0; i < ARRAY_SIZE(theirs); i++)
		theirs[i] = perf_counter(EVENT_INSTRUCTIONS, 0, false);
	ASSERT_EQ(0, ctx_start(fd));
	known_loop(30 * MILLION);
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_COUNT(read_pmd(fd, 0, 0), 30 * MILLION, CALL_OVERHEAD);
	EXPECT_COUNT(read_pmd(fd, 0, 1), 30 * MILLION, CALL_OVERHEAD);
	for (int i = 0; i < ARRAY_SIZE(theirs); i++)
		sum += perf_value(theirs[i]);
	EXPECT_GE(sum, 30 * MILLION);
}

TEST_F(kmod, perf_stays_right_while_contexts_come_and_go)
{
	int theirs = perf_counter(EVENT_INSTRUCTIONS, 0, false);

	for (int round = 0; round < 10; round++) {
		int fd = counters(0, round % 2 ? USER_INSTRUCTIONS : KERNEL_INSTRUCTIONS,
				  1 + round % 3);

		ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
		known_loop(500000);
		close(fd);
		known_loop(500000);
		if (round % 4 == 0)
			let_leases_lapse();
	}
	EXPECT_COUNT(perf_value(theirs), 10 * MILLION, 10 * 1000);
}

/* Runs a command that names @event and prints a number. */
static long shell_number(const char *format, long event)
{
	char line[256];
	FILE *output;

	snprintf(line, sizeof(line), format, event);
	output = popen(line, "re");
	if (!output || !fgets(line, sizeof(line), output) || pclose(output))
		return -1;
	return strtol(line, NULL, 10);
}

static long perf_stat(long event)
{
	return shell_number("perf stat -x, -e r%lx:u ./workload loop 10000000 2>&1", event);
}

static long perf_record(long event)
{
	return shell_number("perf record -q -B -N --no-bpf-event -o $TMPDIR/perf.data -c 100000"
			    " -e r%lx:u ./workload loop 10000000 &&"
			    " perf script -i $TMPDIR/perf.data -F tid | wc -l", event);
}

/* Until @perf has finished, @sentinel runs a loop now and then. Returns its instructions. */
static uint64_t take_turns(struct worker perf, struct worker sentinel)
{
	uint64_t instructions = 0;

	for (; !worker_is_done(perf); instructions += 100000) {
		worker_run(sentinel, loop, 100000);
		usleep(2000);
	}
	return instructions;
}

TEST_F(kmod, perf_stat_and_perf_record)
{
	struct worker sentinel = worker_new(), perf = worker_new();
	int fd = counters(0, USER_INSTRUCTIONS, 2);
	uint64_t truth;

	ASSERT_EQ(0, ctx_load(fd, sentinel.pid, PFM_LOAD_START));
	worker_begin(perf, perf_stat, EVENT_INSTRUCTIONS);
	truth = take_turns(perf, sentinel);
	EXPECT_COUNT(worker_wait(perf), 10 * MILLION, EXEC_OVERHEAD);
	worker_begin(perf, perf_record, EVENT_PUNCTUAL);
	truth += take_turns(perf, sentinel);
	EXPECT_WITHIN(worker_wait(perf), in_emulator ? 99 : 10, in_emulator ? 101 : 400);
	EXPECT_COUNT(read_pmd(fd, 0, 0), truth, truth / 100000 * 150);
	EXPECT_EQ(read_pmd(fd, 0, 0), read_pmd(fd, 0, 1));
}

TEST_F(kmod, eviction_is_reported_and_counting_resumes)
{
	int older[33], n = take_counters(older), fd = counter(0, GENERAL);
	uint64_t start, gap, lost;
	struct total total;

	for (int i = 0; i < n; i++)
		MUST(ioctl(older[i], PERF_EVENT_IOC_DISABLE, 0));
	/* Two, since one may sit on a fixed counter, which perf's events leave alone. */
	for (int reg = 0; reg < 2; reg++)
		ASSERT_EQ(0, ctx_write_pmc(fd, 0, reg, USER_INSTRUCTIONS));
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	known_loop(2 * MILLION);
	for (int i = 0; i < n; i++)
		MUST(ioctl(older[i], PERF_EVENT_IOC_ENABLE, 0));
	start = now_ns();
	known_loop(10 * MILLION);
	gap = now_ns() - start;
	for (int i = 0; i < n; i++) {
		EXPECT_GE(perf_value(older[i]), 0);
		close(older[i]);
	}
	for (int i = 0; i < 20; i++) {
		known_loop(100000);
		usleep(20000);
	}
	start = read_pmd(fd, 0, 0) + read_pmd(fd, 0, 1);
	known_loop(MILLION);
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_COUNT(read_pmd(fd, 0, 0) + read_pmd(fd, 0, 1) - start, 2 * MILLION,
		     4 * CALL_OVERHEAD);

	total = total_of(fd, 0, read_pmd(fd, 0, 1) < read_pmd(fd, 0, 0));
	lost = total.row.time_uncounted + total.pmd.time_missed;
	EXPECT_EQ(PFM_STATUS_GAPS, total.head.status);
	EXPECT_EQ(PFM_GAP_BUSY, total.head.gaps);
	EXPECT_WITHIN(total.pmd.count, 3 * MILLION, 5 * MILLION + TASK_OVERHEAD);
	EXPECT_WITHIN(lost, gap * 0.95, total.row.time_enabled);
	EXPECT_EQ(total.row.time_enabled - lost, total.pmd.time_running);
	/* The time that it claims to have counted is the time that it did count. */
	if (in_emulator)
		EXPECT_WITHIN(total.pmd.time_running, total.pmd.count,
			      total.pmd.count + total.row.time_enabled - 15 * MILLION);
}

TEST_F(kmod, contexts_that_want_one_counter_do_not_keep_their_thread_from_running)
{
	struct pfm_pmc pmc = { .reg_value = GENERAL, .reg_counters = BIT(1) };
	int fds[3], starved = 0;

	for (int i = 0; i < 3; i++) {
		fds[i] = MUST(ctx_create(0));
		ASSERT_EQ(0, call_vector(fds[i], PFM_IOC_WRITE_PMCS, &pmc, 1));
		ASSERT_EQ(0, ctx_load(fds[i], 0, PFM_LOAD_START));
	}
	known_loop(MILLION);
	let_leases_lapse();
	for (int i = 0; i < 3; i++)
		starved += total_of(fds[i], 0, 0).head.gaps == PFM_GAP_BUSY;
	EXPECT_GE(starved, 2);
}

TEST_F(kmod, counters_that_perf_holds_are_not_offered)
{
	int before = free_counters(), theirs[33], n;
	int fd = counter(0, GENERAL), device = MUST(device_open());
	struct pfm_pmc pmc = { .reg_value = GENERAL };

	let_leases_lapse();
	n = take_counters(theirs);
	EXPECT_EQ(0, free_counters());
	EXPECT_EQ(-ENOSPC, call_vector(device, PFM_IOC_FIT, &pmc, 1));
	EXPECT_EQ(-EBUSY, ctx_load(fd, 0, 0));
	for (int i = 1; i < n; i++)
		close(theirs[i]);
	EXPECT_EQ(before - 1, free_counters());
	EXPECT_EQ(0, call_vector(device, PFM_IOC_FIT, &pmc, 1));
	EXPECT_EQ(0, ctx_load(fd, 0, 0));
}

TEST_F(kmod, only_what_is_needed_is_borrowed_and_all_is_returned)
{
	int all = counters_left_to_perf(), fd = counters(0, GENERAL, 2);

	let_leases_lapse();
	EXPECT_EQ(all, counters_left_to_perf());
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	let_leases_lapse();
	EXPECT_EQ(all - 2, counters_left_to_perf());
	ASSERT_EQ(0, ctx_unload(fd));
	let_leases_lapse();
	EXPECT_EQ(all, counters_left_to_perf());
}

TEST_F(kmod, the_administrator_sets_the_share)
{
	int all = counters_left_to_perf(), fd;

	EXPECT_EQ(all - 1, free_counters());
	fd = counters(0, GENERAL, all - 1);
	ASSERT_EQ(0, ctx_load(fd, 0, 0));
	let_leases_lapse();
	EXPECT_EQ(1, counters_left_to_perf());
	ASSERT_EQ(0, ctx_unload(fd));
	let_leases_lapse();

	MUST(change_setting(PARAMETER("spare_counters"), "0"));
	EXPECT_EQ(all, free_counters());
	MUST(change_setting(PARAMETER("max_counters"), "2"));
	EXPECT_EQ(2, free_counters());
	EXPECT_EQ(-EBUSY, ctx_load(fd, 0, 0));
	EXPECT_EQ(0, ctx_load(counters(0, GENERAL, 2), 0, 0));
}

TEST_HARNESS_MAIN
