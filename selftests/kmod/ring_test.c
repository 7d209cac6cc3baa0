// SPDX-License-Identifier: MIT
/*
 * Rings: wrapping, filling, waking and mapping.
 *
 * Runs on: exact smp
 */
#include "test.h"

#define UNITS	20	/* of work in a period */
#define PERIOD	work_events(UNITS)

static int work_sampler(uint32_t flags, uint32_t pages)
{
	return sampler(flags, pages, work_selector(), PERIOD);
}

static void work_periods(int periods)
{
	work(periods * UNITS);
}

/* After this, each overflow comes early in a period's work, so its interrupt has time. */
static long lead_in(long unused)
{
	return work(UNITS * 3 / 4);
}

static void start(int fd)
{
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	lead_in(0);
}

/* Samples of 72 bytes straddle the end of the ring. */
TEST_F(kmod, a_drained_ring_wraps_and_loses_nothing)
{
	struct pfm_create create = { .ring_pages = 1, .sample_type = PERF_SAMPLE_READ };
	int fd = sampler_with(create, work_selector(), PERIOD), samples = 0;
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 1);
	struct sample sample;

	EXPECT_EQ(getpagesize(), ring->data_offset);
	EXPECT_EQ(getpagesize(), ring->data_size);
	start(fd);
	while (ring->data_tail < 2.5 * ring->data_size) {
		work_periods(10);
		for (; ring_next(ring, &sample); samples++) {
			ASSERT_EQ(SAMPLE_SIZE + 8, sample.header.size);
			ASSERT_EQ(gettid(), sample.tid);
			ASSERT_EQ(PERIOD, sample.period);
		}
	}
	ASSERT_EQ(0, ctx_stop(fd));
	samples += ring_drain(ring);
	EXPECT_EQ(samples, total_of(fd, 0, 0).pmd.sampled);
	EXPECT_EQ(samples, total_of(fd, 0, 0).pmd.count / PERIOD);
}

/* The first is one run of pages, and the second is longer than any. */
TEST_F(kmod, a_large_ring_is_whole_even_in_a_part_of_a_mapping)
{
	struct pfm_create create = { .sample_type = PERF_SAMPLE_STACK_USER, .sample_stack_user = 4000 };
	size_t skipped = 3 * getpagesize();

	for (create.ring_pages = 128; create.ring_pages <= 2048; create.ring_pages *= 16) {
		int fd = sampler_with(create, work_selector(), PERIOD);
		struct perf_event_mmap_page *ring = ring_map(fd, 0, create.ring_pages);
		char *part = (char *)ring_map(fd, 0, create.ring_pages);
		size_t size = ring->data_offset + ring->data_size;
		struct sample sample;

		MUST(munmap(part, skipped));
		start(fd);
		while (ring->data_tail < ring->data_size) {
			work_periods(50);
			while (ring_next(ring, &sample)) {
				ASSERT_EQ(gettid(), sample.tid);
				ASSERT_EQ(4000, sample.rest[0]);
			}
		}
		ASSERT_EQ(0, ctx_stop(fd));
		close(fd);
		EXPECT_EQ(0, memcmp((char *)ring + skipped, part + skipped, size - skipped));
		MUST(munmap(part + skipped, size - skipped));
		ring_unmap(ring);
	}
}

TEST_F(kmod, a_full_ring_counts_its_losses_and_recovers)
{
	int fd = work_sampler(0, 1), room = getpagesize() / SAMPLE_SIZE;
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 1);
	struct pfm_result result;

	start(fd);
	work_periods(room + 30);
	result = total_of(fd, 0, 0).pmd;
	EXPECT_WORK(result.count, (room + 30) * UNITS + UNITS * 3 / 4, CALL_OVERHEAD);
	EXPECT_WITHIN(result.sampled, room - 1, room);
	EXPECT_EQ(result.count / PERIOD - result.sampled, result.lost);
	EXPECT_EQ(0, result.throttled);
	EXPECT_EQ(result.sampled, ring_drain(ring));
	work_periods(10);
	EXPECT_EQ(10, ring_drain(ring));
	EXPECT_EQ(result.lost, total_of(fd, 0, 0).pmd.lost);
}

TEST_F(kmod, samples_are_lost_until_there_is_a_ring)
{
	int fd = work_sampler(0, 1);
	struct perf_event_mmap_page *ring;

	start(fd);
	work_periods(7);
	ring = ring_map(fd, 0, 1);
	work_periods(5);
	EXPECT_EQ(5, ring_drain(ring));
	EXPECT_EQ(7, total_of(fd, 0, 0).pmd.lost);
}

TEST_F(kmod, poll_waits_for_the_watermark)
{
	for (int bytes = 0; bytes <= 10 * SAMPLE_SIZE; bytes += 10 * SAMPLE_SIZE) {
		struct pfm_create create = { .ring_pages = 1, .wakeup_bytes = bytes };
		int fd = sampler_with(create, work_selector(), PERIOD);
		int enough = ((bytes ?: getpagesize() / 2) + SAMPLE_SIZE - 1) / SAMPLE_SIZE;
		struct perf_event_mmap_page *ring = ring_map(fd, 0, 1);

		start(fd);
		work_periods(enough - 1);
		EXPECT_EQ(0, ready(fd));
		work_periods(1);
		EXPECT_EQ(POLLIN, ready(fd));
		EXPECT_EQ(POLLIN, ready(fd));
		EXPECT_EQ(enough, ring_drain(ring));
		EXPECT_EQ(0, ready(fd));
		ASSERT_EQ(0, ctx_unload(fd));
	}
}

static long work_and_pause(long rounds)
{
	while (rounds--) {
		work_periods(10);
		usleep(5000);
	}
	return 0;
}

/* The reader sleeps between wake-ups, so one that is missed overruns the ring. */
TEST_F(kmod, a_sleeping_reader_is_woken_every_time)
{
	struct worker worker = worker_new();
	int fd = work_sampler(0, 1), samples = 0;
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 1);
	struct pollfd waits[] = {
		{ .fd = fd, .events = POLLIN },
		{ .fd = worker.socket, .events = POLLIN },
	};

	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
	worker_run(worker, lead_in, 0);
	worker_begin(worker, work_and_pause, 20);
	while (!waits[1].revents) {
		ASSERT_GT(poll(waits, 2, 5000), 0);
		samples += ring_drain(ring);
	}
	EXPECT_EQ(200, samples + ring_drain(ring));
}

TEST_F(kmod, the_watermark_raises_the_signal)
{
	struct pfm_create create = { .ring_pages = 1, .wakeup_bytes = 3 * SAMPLE_SIZE };
	int fd = sampler_with(create, work_selector(), PERIOD);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 1);
	struct timespec moment = { .tv_nsec = 10 * MILLION };
	sigset_t signals;
	siginfo_t info;

	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	MUST(fcntl(fd, F_SETOWN, getpid()));
	MUST(fcntl(fd, F_SETSIG, SIGRTMIN));
	MUST(fcntl(fd, F_SETFL, O_ASYNC));
	start(fd);
	for (int round = 0; round < 3; round++) {
		work_periods(2);
		EXPECT_EQ(-1, sigtimedwait(&signals, &info, &moment));
		work_periods(1);
		ASSERT_EQ(SIGRTMIN, sigtimedwait(&signals, &info, &moment));
		EXPECT_EQ(fd, info.si_fd);
		EXPECT_EQ(3, ring_drain(ring));
	}
}

static long work_on_cpu(long cpu)
{
	MUST(pin(0, cpu));
	lead_in(0);
	work_periods(10 + cpu);
	return 0;
}

/* Each child starts a period of its own, whatever its parent had left of one. */
TEST_F(kmod, an_inheriting_context_has_a_ring_for_each_cpu)
{
	int fd = work_sampler(PFM_FL_INHERIT, 1), cpus = has_two_cpus() ? 2 : 1;
	struct perf_event_mmap_page *rings[2];
	struct worker workers[2];
	struct sample sample;

	for (int cpu = 0; cpu < cpus; cpu++)
		rings[cpu] = ring_map(fd, cpu, 1);
	start(fd);
	for (int cpu = 0; cpu < cpus; cpu++) {
		workers[cpu] = worker_new();
		worker_begin(workers[cpu], work_on_cpu, cpu);
	}
	for (int cpu = 0; cpu < cpus; cpu++) {
		int samples = 0;

		worker_wait(workers[cpu]);
		for (; ring_next(rings[cpu], &sample); samples++) {
			ASSERT_EQ(workers[cpu].pid, sample.tid);
			ASSERT_EQ(cpu, sample.cpu);
		}
		EXPECT_EQ(10 + cpu, samples);
	}
	EXPECT_EQ(0, total_of(fd, 0, 0).pmd.lost);
}

TEST_F(kmod, a_ring_outlives_its_descriptor_and_the_other_way_round)
{
	int fd = work_sampler(0, 1);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 1);

	start(fd);
	work_periods(3);
	ring_unmap(ring);
	work_periods(3);
	EXPECT_EQ(6, overflows(total_of(fd, 0, 0).pmd));
	ring = ring_map(fd, 0, 1);
	ring_drain(ring);
	work_periods(4);
	ASSERT_EQ(0, ctx_stop(fd));
	close(fd);
	EXPECT_EQ(4, ring_drain(ring));
	ring_unmap(ring);
}

TEST_F(kmod, a_wrong_control_page_spoils_only_the_samples)
{
	uint64_t tails[] = { 1, -1, -8, BIT(63), 4097, BIT(32) + 8 };
	int fd = work_sampler(0, 1);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 1);

	start(fd);
	for (int i = 0; i < ARRAY_SIZE(tails); i++) {
		memset(ring, 0xa5 + i, getpagesize());
		ring->data_tail = tails[i];
		work_periods(5);
		ready(fd);
	}
	EXPECT_EQ(5 * ARRAY_SIZE(tails), overflows(total_of(fd, 0, 0).pmd));
}

static int try_map(int fd, long pages, int protection, int flags, long first_page)
{
	void *map = mmap(NULL, pages * getpagesize(), protection, flags, fd,
			 first_page * getpagesize());

	return map == MAP_FAILED ? -errno : 0;
}

TEST_F(kmod, wrong_mappings_are_refused)
{
	int fd = work_sampler(0, 2), both = PROT_READ | PROT_WRITE;
	long cpus = sysconf(_SC_NPROCESSORS_CONF);

	EXPECT_EQ(-EINVAL, try_map(fd, 2, both, MAP_SHARED, 0));
	EXPECT_EQ(-EINVAL, try_map(fd, 4, both, MAP_SHARED, 0));
	EXPECT_EQ(-EINVAL, try_map(fd, 3, both, MAP_SHARED, 1));
	EXPECT_EQ(-EINVAL, try_map(fd, 3, both, MAP_SHARED, 3));
	EXPECT_EQ(-EINVAL, try_map(fd, 3, both, MAP_PRIVATE, 0));
	EXPECT_EQ(0, try_map(fd, 3, both, MAP_SHARED, 0));
	fd = work_sampler(PFM_FL_INHERIT, 2);
	EXPECT_EQ(0, try_map(fd, 3, both, MAP_SHARED, 3 * (cpus - 1)));
	EXPECT_EQ(-EINVAL, try_map(fd, 3, both, MAP_SHARED, 3 * 100000));
	EXPECT_EQ(-EINVAL, try_map(MUST(ctx_create(0)), 1, both, MAP_SHARED, 0));
	EXPECT_EQ(-EBADFD, try_map(MUST(device_open()), 3, both, MAP_SHARED, 0));
}

TEST_HARNESS_MAIN
