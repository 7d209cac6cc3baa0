// SPDX-License-Identifier: MIT
/*
 * Targets beyond the caller: CPUs, a process that is creating threads, and an uncore PMU.
 * Runs on: exact smp nomodule
 */
#include <pthread.h>

#include "common.h"
#include "regions/hogs.h"

#define ADVANCE "/sys/module/uncore_pmu/parameters/advance"

/*
 * On arm64 the emulator lets whatever a sibling runs into a CPU's count. Only the
 * clock limits that, at an instruction a nanosecond. On x86-64 each counts for itself.
 */
static uint64_t at_most(uint64_t alone, const struct pfmon_count *count)
{
#ifdef __aarch64__
	if (at_place("smp"))
		return count->enabled_ns;
#endif
	return alone;
}

#define EXPECT_ABOUT(truth, value, count) \
	EXPECT_WITHIN((truth) * 0.97, at_most((truth) * 1.1, count), value)

FIXTURE(uncore) {
	struct pfmon *mon;
};

FIXTURE_SETUP(uncore)
{
	ASSERT_EQ(0, system("modprobe uncore_pmu"));
}

FIXTURE_TEARDOWN(uncore)
{
	pfmon_close(self->mon);
	EXPECT_EQ(0, system("rmmod uncore_pmu"));
}

static int add_parts(const struct pfmon_part *part, void *data)
{
	uint64_t *sums = data;

	sums[0] += part->counts[0].raw;
	sums[1] += part->counts[1].raw;
	if (part->cpu >= 0)
		sums[2 + part->cpu] = part->counts[0].raw;
	return 0;
}

TEST_F(uncore, counts_in_one_run_with_the_core)
{
	struct pfmon_count counts[5];

	self->mon = pfmon_open("instructions,uncore_test_1/reads/,READS,test/event=0x21/,faults", NULL);
	write_number(ADVANCE, 5);
	ASSERT_OK(pfmon_start(self->mon));
	known_loop(MILLION);
	write_number(ADVANCE, 1000);
	ASSERT_OK(pfmon_stop(self->mon));
	write_number(ADVANCE, 5);
	ASSERT_OK(pfmon_read(self->mon, counts, 5));
	EXPECT_ABOUT(MILLION, counts[0].value, &counts[0]);
	EXPECT_EQ(core_source(), counts[0].source);
	EXPECT_EQ(2000, counts[1].value);
	EXPECT_EQ(1000 + 2000, counts[2].value);
	EXPECT_EQ((1000 + 2000) * 0x201, counts[3].value);
	EXPECT_EQ(PFMON_SOURCE_PERF, counts[3].source);
	EXPECT_TRUE(pfmon_event(self->mon, 2)->host_wide);
	EXPECT_STREQ("MiB", pfmon_event(self->mon, 2)->unit);
	EXPECT_TRUE(pfmon_event(self->mon, 2)->scale == 1.0 / 16384);
}

TEST_F(uncore, counts_once_however_many_cpus)
{
	struct pfmon_count counts[2];
	uint64_t sums[4] = {};

	self->mon = pfmon_open("cpu-clock,uncore_test_0/reads/", OPTIONS(.target = PFMON_TARGET_CPUS));
	ASSERT_OK(pfmon_start(self->mon));
	write_number(ADVANCE, 1000);
	ASSERT_OK(pfmon_read(self->mon, counts, 2));
	ASSERT_OK(pfmon_each_part(self->mon, add_parts, sums));
	EXPECT_EQ(1000, counts[1].value);
	EXPECT_EQ(1000, sums[1]);
}

static int add_periods(const struct pfmon_record *record, void *sums)
{
	if (record->type == PFMON_RECORD_SAMPLE)
		((uint64_t *)sums)[record->sample.event] += record->sample.period;
	return 0;
}

TEST_F(uncore, is_sampled_on_every_box_in_one_run_with_the_core)
{
	struct pfmon_sample_totals totals;
	struct pfmon_count counts[2];
	uint64_t sums[2] = {};

	self->mon = pfmon_new("instructions,test/event=2/", NULL);
	ASSERT_OK(pfmon_set_period(self->mon, 1, PERIOD(.long_period = 300)));
	ASSERT_OK(pfmon_attach(self->mon));
	write_number(ADVANCE, 1000);
	ASSERT_OK(pfmon_start(self->mon));
	known_loop(MILLION);
	write_number(ADVANCE, 1000);
	ASSERT_OK(pfmon_stop(self->mon));
	ASSERT_OK(pfmon_each_record(self->mon, add_periods, sums));
	ASSERT_OK(pfmon_sample_totals(self->mon, 1, &totals));
	ASSERT_OK(pfmon_read(self->mon, counts, 2));
	EXPECT_ABOUT(MILLION, counts[0].value, &counts[0]);
	EXPECT_EQ(2000 + 4000, counts[1].value);
	EXPECT_EQ(2000 / 300 + 4000 / 300, totals.sampled);
	EXPECT_EQ(0, totals.lost + totals.throttled);
	EXPECT_EQ(0, sums[0]);
	EXPECT_EQ(totals.sampled * 300, sums[1]);
}

TEST_F(uncore, refusals)
{
	EXPECT_REFUSED(!pfmon_open("reads:u", NULL), EINVAL, "drop the level");
	EXPECT_REFUSED(!pfmon_open("test/event=0x100/", NULL), ERANGE, "too large");
	EXPECT_REFUSED(!pfmon_open("test/event=0/", NULL), ENOENT, "cannot count");
	EXPECT_REFUSED(!pfmon_open("raeds", NULL), ENOENT, "'reads'");
	self->mon = pfmon_new("reads", NULL);
	ASSERT_OK(pfmon_set_period(self->mon, 0, PERIOD(.long_period = 10)));
	EXPECT_REFUSED(pfmon_attach(self->mon), EINVAL, "cannot sample");
}

TEST(each_cpu_has_its_own_share)
{
	struct pfmon *mon = pfmon_open("instructions,faults", OPTIONS(.target = PFMON_TARGET_CPUS));
	int cpus = sysconf(_SC_NPROCESSORS_ONLN);
	struct pfmon_count counts[2];
	uint64_t sums[4] = {}, raw[2];

	ASSERT_OK(pfmon_start(mon));
	for (int cpu = 0; cpu < cpus; cpu++) {
		ASSERT_EQ(0, pin(0, cpu));
		known_loop(5 * MILLION * (cpu + 1));
	}
	ASSERT_OK(pfmon_stop(mon));
	ASSERT_OK(pfmon_read(mon, counts, 2));
	ASSERT_OK(pfmon_read_raw(mon, raw));
	ASSERT_OK(pfmon_each_part(mon, add_parts, sums));
	for (int cpu = 0; cpu < cpus; cpu++)
		EXPECT_ABOUT(5 * MILLION * (cpu + 1), sums[2 + cpu], &counts[0]);
	EXPECT_EQ(core_source(), counts[0].source);
	EXPECT_EQ(counts[0].value, sums[0]);
	EXPECT_EQ(counts[0].value, raw[0]);
	EXPECT_EQ(counts[1].value, sums[1]);
}

TEST(a_cpu_that_was_offline_is_reported)
{
	const char *online = "/sys/devices/system/cpu/cpu1/online";
	struct pfmon_count counts[2];
	struct pfmon *mon = pfmon_open("cycles,cpu-clock", OPTIONS(.target = PFMON_TARGET_CPUS));

	ASSERT_OK(pfmon_start(mon));
	usleep(50000);
	ASSERT_OK(pfmon_read(mon, counts, 2));
	EXPECT_EQ(0, counts[0].gaps | counts[1].gaps);
	if (!at_place("smp"))
		return;

	ASSERT_EQ(0, write_number(online, 0));
	usleep(100000);
	EXPECT_REFUSED(!pfmon_open("cycles", OPTIONS(.target = PFMON_TARGET_CPUS, .cpus = "1")), ENODEV,
		       "offline");
	ASSERT_EQ(0, write_number(online, 1));
	ASSERT_OK(pfmon_read(mon, counts, 2));
	for (int i = 0; i < 2; i++) {
		EXPECT_NE(0, counts[i].gaps & PFMON_GAP_OFFLINE);
		EXPECT_LE(100 * MILLION, counts[i].uncounted_ns);
		EXPECT_GT(1.1 * counts[i].raw + 1, counts[i].value);
	}
}

TEST(time_that_is_lost_to_perf_beside_an_unlike_core_is_not_called_exact)
{
	const char *served = "/sys/module/perfmon/parameters/cpus";
	struct pfmon_count count;
	struct pfmon *mon;
	int hogs[HOGS];
	char were[64];

	if (!at_place("smp"))
		return;
	hogs_open(hogs);
	mon = pfmon_open("instructions,instructions", NULL);
	ASSERT_OK(pfmon_start(mon));
	hogs_feed(hogs);
	read_text(served, were, sizeof(were));
	ASSERT_EQ(0, write_text(served, "0"));
	pin(0, 1);
	known_loop(MILLION);
	EXPECT_EQ(0, pfmon_read(mon, &count, 1));
	ASSERT_EQ(0, write_text(served, were));
	EXPECT_EQ(PFMON_GAP_EVICTED | PFMON_GAP_UNLIKE_CORE, count.gaps);
	EXPECT_EQ(0, count.flags & PFMON_HAS_INTERVAL);
}

static struct {
	volatile bool go;
	volatile int threads;
} *shared;

static void *wait_then_loop(void *unused)
{
	while (!shared->go)
		usleep(20000);
	known_loop(MILLION);
	return NULL;
}

static void keep_creating(void)
{
	pthread_t threads[30];

	while (shared->threads < ARRAY_SIZE(threads)) {
		pthread_create(&threads[shared->threads], NULL, wait_then_loop, NULL);
		shared->threads++;
		usleep(200);
	}
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}

static int count_millions(const struct pfmon_part *part, void *data)
{
	*(int *)data += part->counts[0].raw > 0.97 * MILLION;
	return 0;
}

TEST(a_process_that_is_creating_threads)
{
	struct pfmon_count count;
	struct child child;
	struct pfmon *mon;
	int threads = 0;

	shared = mmap(NULL, sizeof(*shared), PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	child = hold_child(keep_creating);
	release(child);
	while (shared->threads < 3)
		usleep(100);
	mon = pfmon_open("instructions", OPTIONS(.target = PFMON_TARGET_PROCESS, .pid = child.pid,
						 .flags = PFMON_PER_THREAD));
	ASSERT_OK(pfmon_start(mon));
	shared->go = true;
	waitpid(child.pid, NULL, 0);
	ASSERT_OK(pfmon_read(mon, &count, 1));
	EXPECT_WITHIN(29.5 * MILLION, at_most(30.5 * MILLION, &count), count.raw);
	EXPECT_EQ(0, count.gaps);
	ASSERT_OK(pfmon_each_part(mon, count_millions, &threads));
	if (core_source() == PFMON_SOURCE_MODULE)
		EXPECT_EQ(30, threads);
}

TEST_HARNESS_MAIN
