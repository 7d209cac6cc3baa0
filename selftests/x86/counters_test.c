// SPDX-License-Identifier: MIT
/*
 * What is particular to x86, through the module: events that are tied to
 * counters, fixed counters, NMIs at any instruction, and register writes.
 *
 * Runs on: x86_64:amd x86_64:amd-v2 x86_64:intel x86_64:intel-legacy
 */
#include "kmod/test.h"
#include "probe.h"

#define ROUNDS		20000
#define WATCHDOG	SYSCTL("nmi_watchdog")

static struct cpu_model cpu;

static uint64_t per_round(uint64_t event)
{
	return event == cpu.loads ? LOOP_LOADS : event == cpu.stores ? LOOP_STORES :
	       event == cpu.branches ? LOOP_BRANCHES : LOOP_INSTRUCTIONS;
}

static int write_events(int fd, uint16_t set, const uint64_t *events, int n)
{
	struct pfm_pmc pmcs[PFM_MAX_PMCS];

	for (int i = 0; i < n; i++)
		pmcs[i] = (struct pfm_pmc){
			.reg_num = i, .reg_set = set, .reg_value = selector(events[i], USER),
		};
	return call_vector(fd, PFM_IOC_WRITE_PMCS, pmcs, n);
}

static int start_counting(const uint64_t *events, int n)
{
	int fd = MUST(ctx_create(0));

	MUST(write_events(fd, 0, events, n));
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	return fd;
}

/* The first @n PMDs count @events over a run of the loop. */
static void expect_loop(struct __test_metadata *_metadata, int fd, const uint64_t *events, int n)
{
	for (int i = 0; i < n; i++) {
		uint64_t before = read_pmd(fd, 0, i);

		run_loop(ROUNDS);
		EXPECT_COUNT(read_pmd(fd, 0, i) - before, ROUNDS * per_round(events[i]),
			     CALL_OVERHEAD);
	}
	EXPECT_EQ(0, total_of(fd, 0, 0).head.status);
}

static int usable_counters(void)
{
	return __builtin_popcountll(device_info().avail_pmcs & (BIT(cpu.general) - 1));
}

TEST_F(kmod, the_counters_are_the_processors)
{
	struct pfm_info info = device_info();

	EXPECT_EQ(PFM_PMU_READY, info.state);
	EXPECT_EQ(cpu.general, info.nr_general);
	/* One is left to perf. AMD's watchdog takes another, and Intel's a fixed one. */
	EXPECT_EQ(cpu.general - 1 - !cpu.intel, usable_counters());
	EXPECT_EQ(cpu.intel, info.avail_pmcs >> cpu.general);
}

TEST_F(kmod, any_order_of_events_counts_right)
{
	const uint64_t all[] = { cpu.loads, cpu.stores, cpu.instructions, cpu.cycles, cpu.branches };
	unsigned int seed = 1;
	uint64_t events[PFM_MAX_PMCS];

	for (int round = 0; round < 25; round++) {
		int n = 1 + rand_r(&seed) % usable_counters(), tied = 0, fd;

		for (int i = 0; i < n; i++) {
			unsigned int kind = tied < 4 ? rand_r(&seed) % 5 : 2 + rand_r(&seed) % 3;

			tied += kind < 2;
			events[i] = all[kind];
		}
		fd = start_counting(events, n);
		expect_loop(_metadata, fd, events, n);
		close(fd);
	}
}

static int fit(uint64_t raw, int n)
{
	struct pfm_pmc pmcs[PFM_MAX_PMCS];
	int fd = MUST(device_open()), result;

	for (int i = 0; i < n; i++)
		pmcs[i] = (struct pfm_pmc){ .reg_num = i, .reg_value = selector(raw, USER) };
	result = call_vector(fd, PFM_IOC_FIT, pmcs, n);
	close(fd);
	return result;
}

TEST_F(kmod, a_set_fits_as_the_hardware_allows)
{
	int n = usable_counters();

	EXPECT_EQ(0, fit(cpu.branches, n));
	EXPECT_EQ(-ENOSPC, fit(cpu.branches, n + 1));
	EXPECT_EQ(cpu.intel ? 0 : -ENOSPC, fit(cpu.instructions, n + 1));
	EXPECT_EQ(0, fit(cpu.loads, n < 4 ? n : 4));
	EXPECT_EQ(-ENOSPC, fit(cpu.loads, 5));
}

TEST_F(kmod, events_that_need_more_than_a_counter_are_refused)
{
	/* Offcore, latency, front end, reference cycles, top-down, AnyThread, in a transaction. */
	const uint64_t intel[] = { 0x01b7, 0x01bb, 0x01cd, 0x01c6, 0x0300, 0x0400, 0x8000,
				   0x20003c, 0x10000003c };
	/* Paired, merge, guest only. */
	const uint64_t amd[] = { 0xff03, 0xf000000ff, 0x100000000c0 };

	for (size_t i = 0; i < (cpu.intel ? ARRAY_SIZE(intel) : ARRAY_SIZE(amd)); i++)
		EXPECT_EQ(-EOPNOTSUPP, fit(cpu.intel ? intel[i] : amd[i], 1));
	/* Pin control, and reserved bits. */
	EXPECT_EQ(-EINVAL, fit(cpu.instructions | BIT(19), 1));
	EXPECT_EQ(-EINVAL, fit(cpu.instructions | BIT(36), 1));
	EXPECT_EQ(-EINVAL, fit(cpu.instructions | BIT(63), 1));
}

/* Enabling a pinned event has perf take every slot off and add it again. */
static void have_slots_added_again(void)
{
	MUST(change_setting(WATCHDOG, "0"));
	MUST(write_text(WATCHDOG, "1"));
}

TEST_F(kmod, perf_does_not_push_a_tied_event_off_its_counters)
{
	const uint64_t free_event = cpu.branches, tied_event = cpu.stores;
	int fd = start_counting(&free_event, 1), others[4];

	for (int round = 0; round < 2; round++) {
		int whole = 0;

		MUST(write_events(fd, 0, &tied_event, 1));
		/* These want all the low counters, and the driver serves the choosiest first. */
		for (int i = 0; i < 4; i++)
			others[i] = MUST(open_event(perf_attr(cpu.loads, USER), -1));
		expect_loop(_metadata, fd, &tied_event, 1);
		/* perf rotates them, so any one may have missed a part of the loop. */
		for (int i = 0; i < 4; i++) {
			whole += read_event(others[i]) >= ROUNDS * LOOP_LOADS;
			close(others[i]);
		}
		EXPECT_GT(whole, 0);

		MUST(write_events(fd, 0, &free_event, 1));
		have_slots_added_again();
	}
}

TEST_F(kmod, a_general_slot_stays_off_the_fixed_counters)
{
	const uint64_t before[] = { cpu.instructions, cpu.instructions, cpu.cycles };
	const uint64_t after[] = { cpu.branches, cpu.loads, cpu.stores };
	int fd = start_counting(after, 3);

	MUST(write_events(fd, 0, before, 3));
	have_slots_added_again();
	MUST(write_text(WATCHDOG, "0"));
	expect_loop(_metadata, fd, before, 3);
	MUST(write_events(fd, 0, after, 3));
	MUST(open_event(perf_attr(cpu.branches, USER), -1));
	expect_loop(_metadata, fd, after, 3);
}

TEST_F(kmod, a_fixed_counter_follows_the_levels)
{
	for (int round = 0; round < 4; round++) {
		int level = round % 2 ? KERNEL : USER;
		int fd = counter(0, selector(cpu.instructions, level));

		MUST(ctx_load(fd, 0, PFM_LOAD_START));
		run_loop(ROUNDS);
		MUST(ctx_stop(fd));
		if (level == USER)
			EXPECT_COUNT(read_pmd(fd, 0, 0), ROUNDS * LOOP_INSTRUCTIONS, CALL_OVERHEAD);
		else
			EXPECT_WITHIN(read_pmd(fd, 0, 0), 100, ROUNDS * LOOP_INSTRUCTIONS / 4);
		close(fd);
	}
}

TEST_F(kmod, an_overflow_can_switch_to_tied_events)
{
	const uint64_t period = ROUNDS * LOOP_BRANCHES, tied[] = { cpu.loads, cpu.stores };
	struct pfm_pmd trigger = periodic(period, 0);
	int fd = MUST(ctx_create(0));

	let_leases_lapse();
	trigger.reg_ovfl_switch_cnt = 1;
	MUST(ctx_create_set(fd, 0, PFM_SETFL_OVFL_SWITCH, 0));
	MUST(ctx_create_set(fd, 1, 0, 0));
	MUST(write_events(fd, 0, &cpu.branches, 1));
	MUST(write_events(fd, 1, tied, 2));
	MUST(ctx_write_pmd(fd, trigger));
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	run_loop(3 * ROUNDS);
	MUST(ctx_stop(fd));
	EXPECT_WITHIN(read_pmd(fd, 1, 0), 2 * ROUNDS * LOOP_LOADS - 200,
		      2 * ROUNDS * LOOP_LOADS + 200);
	EXPECT_WITHIN(read_pmd(fd, 1, 1), 2 * ROUNDS * LOOP_STORES - 200,
		      2 * ROUNDS * LOOP_STORES + 200);
}

static long count_and_yield(long unused)
{
	start_counting((uint64_t[]){ cpu.instructions, cpu.branches, cpu.loads }, 3);
	for (int i = 0; i < 2000; i++)
		sched_yield();
	return 0;
}

TEST_F(kmod, switches_between_counting_threads_write_no_register)
{
	struct worker other = worker_new();
	int fd = start_counting((uint64_t[]){ cpu.instructions, cpu.branches, cpu.loads }, 3);
	uint32_t writes;

	worker_begin(other, count_and_yield, 0);
	for (int i = 0; i < 500; i++)
		sched_yield();
	writes = msr_writes();
	for (int i = 0; i < 500; i++)
		sched_yield();
	read_pmd(fd, 0, 0);
	MUST(ctx_stop(fd));
	MUST(ctx_start(fd));
	EXPECT_EQ(0, msr_writes() - writes);
	EXPECT_FALSE(worker_is_done(other));
	worker_kill(other);
}

static long yield_forever(long unused)
{
	while (!sched_yield())
		;
	return 0;
}

/*
 * perf's NMIs and our own, at prime periods of kernel instructions, sweep over
 * our switches, reads and set switches. The two sets' counts must add up exactly.
 */
TEST_F(kmod, an_nmi_may_come_at_any_instruction)
{
	const int turns = 3000, rounds = 200;
	struct perf_event_attr storm = perf_attr(cpu.instructions, KERNEL);
	struct pfm_pmd own = periodic(10007, 0);
	struct worker other = worker_new();
	int fd = MUST(ctx_create_with((struct pfm_create){ .ring_pages = 1 }));
	int truth = MUST(open_event(perf_attr(cpu.stores, USER), -1));
	uint64_t counted, expected;
	long interrupts = nmis();

	MUST(change_setting(WATCHDOG, "0"));
	for (int set = 0; set < 2; set++) {
		MUST(ctx_create_set(fd, set, PFM_SETFL_TIME_SWITCH, PFM_MIN_SLICE_NS));
		MUST(ctx_write_pmc(fd, set, set, selector(cpu.stores, USER)));
		MUST(ctx_write_pmc(fd, set, !set, selector(cpu.cycles, KERNEL)));
		own.reg_set = set;
		own.reg_num = !set;
		MUST(ctx_write_pmd(fd, own));
	}
	storm.sample_period = 20011;
	MUST(perf_open(&storm, -1, 0, -1));
	worker_begin(other, yield_forever, 0);

	expected = -read_event(truth);
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	for (int i = 0; i < turns; i++) {
		run_loop(rounds + i % 13);
		read_pmd(fd, 0, 0);
		sched_yield();
	}
	MUST(ctx_stop(fd));
	expected += read_event(truth);
	worker_kill(other);

	counted = read_pmd(fd, 0, 0) + read_pmd(fd, 1, 1);
	EXPECT_GE(expected, (uint64_t)turns * rounds * LOOP_STORES);
	EXPECT_WITHIN(counted, expected - 100, expected);
	EXPECT_GE(nmis() - interrupts, turns / 2);
	EXPECT_GE(set_info(fd, 1).set_runs, 100);
}

/*
 * A stop rewrites a counter that has a period. One that wrapped just before has
 * an NMI on its way, and the kernel must not find that a stranger. AMD's driver
 * would put up with it for a tenth of a second after any other.
 */
TEST_F(kmod, an_nmi_that_comes_after_its_counter_was_rewritten_is_known)
{
	int fd = counter(0, selector(cpu.stores, USER | KERNEL));
	uint64_t stores;

	MUST(change_setting(WATCHDOG, "0"));
	MUST(ctx_write_pmd(fd, periodic(MILLION, 0)));
	MUST(ctx_load(fd, 0, PFM_LOAD_START) ?: ctx_stop(fd));
	stores = read_pmd(fd, 0, 0);
	MUST(ctx_start(fd) ?: ctx_stop(fd));
	stores = read_pmd(fd, 0, 0) - stores;
	for (uint64_t period = stores - 20; period < stores + 60; period++) {
		usleep(120000);
		MUST(ctx_unload(fd) ?: ctx_write_pmd(fd, periodic(period, 0)) ?: ctx_load(fd, 0, 0));
		MUST(ctx_start(fd) ?: ctx_stop(fd));
	}
	EXPECT_NE(0, system("dmesg | grep -q 'NMI received for unknown reason'"));
	EXPECT_WITHIN(total_of(fd, 0, 0).pmd.sampled, 10, 79);
}

int main(int argc, char **argv)
{
	cpu = identify_cpu();
	return test_harness_run(argc, argv);
}
