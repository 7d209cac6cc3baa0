// SPDX-License-Identifier: MIT
/*
 * On arm64 a thread that may read one counter may read all. They must tell it
 * nothing of other tasks, and the kernel's switch can be thrown at any moment.
 *
 * Runs on: arm64:exact arm64:smp arm64:vhe arm64:max
 */
#include <sys/socket.h>
#include <sys/wait.h>

#include "test.h"
#include "view.h"

#define CYCLE_COUNTER		31
#define NR_COUNTERS		32
#define CONFIG1_USER_READS	BIT(1)
#define SECRET			(4 * MILLION)
#define STEP			1000

static struct pfm_reader reader;
static int nr_general;

static int start_viewing(uint64_t event)
{
	int fd = counter(0, event);

	MUST(change_setting(USER_ACCESS, "1"));
	MUST(view_try_map(fd, 1, &reader));
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	return fd;
}

/* Their low halves. A read that the module skips gives rubbish, and changes @seq. */
static void read_all(uint32_t *values, const volatile uint32_t *seq)
{
	uint32_t seen;

	do {
		seen = *seq;
		for (int i = 0; i < nr_general; i++)
			values[i] = pfm_reader_signed(i, 0);
		values[CYCLE_COUNTER] = pfm_reader_signed(CYCLE_COUNTER, 0);
	} while (seen != *seq);
}

static long monitor_self(long unused)
{
	int fd = counters(0, USER_INSTRUCTIONS, 3);

	MUST(ctx_write_pmc(fd, 0, 3, USER_CYCLES));
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	return fd;
}

static long read_own(long fd)
{
	return read_pmd(fd, 0, 3);
}

static struct worker keeper_of_secrets(long *fd)
{
	struct worker worker;

	MUST(pin(0, 0));
	nr_general = device_info().nr_general;
	worker = worker_new();
	*fd = worker_run(worker, monitor_self, 0);
	return worker;
}

static struct worker asked;

static long ask(long instructions)
{
	return worker_run(asked, loop, instructions);
}

/* A thread that reads nothing comes between the worker and the reader. */
static long ask_through_a_thread(long instructions)
{
	return thread_join(thread_new(ask, instructions));
}

/* The worker's counters run on after it has left, and one of them becomes the reader's. */
static void look_at(struct __test_metadata *_metadata, struct worker worker, long fd,
		    const volatile uint32_t *seq)
{
	uint32_t before[NR_COUNTERS] = {}, after[NR_COUNTERS] = {};
	const job_fn ways[] = { ask, ask_through_a_thread };

	asked = worker;
	ask(STEP);
	read_all(before, seq);
	for (int way = 0; way < ARRAY_SIZE(ways); way++) {
		ways[way](SECRET);
		read_all(after, seq);
		for (int i = 0; i < NR_COUNTERS; i++) {
			EXPECT_EQ(before[i], after[i])
				TH_LOG("on counter %d, the way %d", i, way);
		}
	}
	EXPECT_LE(SECRET, worker_run(worker, read_own, fd));
}

/* The readers count an event that never happens, so that no counter has a reason to move. */
TEST_F(kmod, a_reader_sees_nothing_of_another_process)
{
	long fd;
	struct worker worker = keeper_of_secrets(&fd);

	start_viewing(selector(work_event(), USER));
	ASSERT_EQ(PFM_VIEW_LIVE, (uint32_t)reader.view->flags);
	look_at(_metadata, worker, fd, &reader.view->seq);
}

static void look_through_perf(struct __test_metadata *_metadata, struct worker worker, long fd)
{
	struct perf_event_attr attr = perf_attr(work_event(), USER);
	struct perf_event_mmap_page *page;

	attr.config1 = CONFIG1_USER_READS;
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, MUST(perf_open(&attr, 0, -1, -1)), 0);
	ASSERT_NE(MAP_FAILED, page);
	ASSERT_NE(0, page->index);
	look_at(_metadata, worker, fd, &page->lock);
}

TEST_F(kmod, nor_does_a_reader_of_perfs_page)
{
	struct worker worker;
	long fd;

	MUST(change_setting(USER_ACCESS, "1"));
	worker = keeper_of_secrets(&fd);
	look_through_perf(_metadata, worker, fd);
}

TEST_F(kmod, even_if_reads_were_forbidden_when_the_other_began)
{
	struct worker worker;
	long fd;

	MUST(change_setting(USER_ACCESS, "0"));
	worker = keeper_of_secrets(&fd);
	MUST(change_setting(USER_ACCESS, "1"));
	usleep(LEASE_LINGER_US);
	look_through_perf(_metadata, worker, fd);
}

static long read_a_counter(long unused)
{
	return pfm_reader_signed(0, 0);
}

TEST_F(kmod, the_next_task_is_shut_out)
{
	struct worker worker;

	MUST(pin(0, 0));
	worker = worker_new();
	start_viewing(USER_INSTRUCTIONS);
	worker_begin(worker, read_a_counter, 0);
	MUST(shutdown(worker.socket, SHUT_WR));
	EXPECT_EQ(SIGILL, WTERMSIG(reap(worker.pid)));
}

TEST_F(kmod, forbidding_reads_does_not_kill_a_reader)
{
	int fd = start_viewing(work_selector());
	uint32_t seq = reader.view->seq, index = reader.view->pmds[0].index;
	uint64_t value;

	/* The worst moment: after the look at the view, and before the read. */
	ASSERT_EQ(PFM_VIEW_LIVE, (uint32_t)reader.view->flags);
	MUST(change_setting(USER_ACCESS, "0"));
	usleep(LEASE_LINGER_US);
	pfm_reader_signed(index, 0);
	EXPECT_NE(seq, (uint32_t)reader.view->seq);

	work(5);
	EXPECT_FALSE(pfm_reader_read(&reader, &value));
	EXPECT_WORK(read_pmd(fd, 0, 0), 5, 0);
	EXPECT_EQ(0, device_info().flags & PFM_INFO_USER_READS);
	EXPECT_EQ(-EOPNOTSUPP, view_try_map(MUST(ctx_create(0)), 1, &reader));
}

static long forbid_reads(long unused)
{
	MUST(pin(0, has_two_cpus()));
	usleep(5000);
	return MUST(write_number(USER_ACCESS, 0));
}

/* It never sleeps, and with two CPUs the switch is thrown on the other. */
TEST_F(kmod, a_busy_reader_is_exact_until_it_is_shut_out)
{
	uint64_t units = 0, deadline, value;
	int fd;

	MUST(pin(0, 0));
	fd = start_viewing(work_selector());
	thread_new(forbid_reads, 0);
	deadline = now_ns() + LEASE_LINGER_US * 1000ULL;
	while (pfm_reader_read(&reader, &value)) {
		ASSERT_EQ(work_events(units), value);
		ASSERT_GT(deadline, now_ns()) TH_LOG("the view is still live");
		known_loop(50 * STEP);
		work(1);
		units++;
	}
	EXPECT_EQ(0, read_number(USER_ACCESS));
	EXPECT_LT(0, units);
	EXPECT_WORK(read_pmd(fd, 0, 0), units, 0);
}

TEST_HARNESS_MAIN
