// SPDX-License-Identifier: MIT
/*
 * Threads of a process that stay in the kernel and never sleep. They can only be
 * linked and unlinked by task work.
 *
 * Runs on: x86_64:intel
 */
#include <linux/io_uring.h>

#include "test.h"

#define VHOST(name)	"/sys/module/busy_vhost/parameters/" name
#define BUSY_US		30000

static long start_vhost_worker(long unused)
{
	return MUST(write_number(VHOST("start"), 1));
}

static long start_polling_thread(long unused)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 3600000 };
	int ring = MUST(syscall(SYS_io_uring_setup, 1, &params));

	/* It polls only once it has been woken. */
	usleep(1000);
	return MUST(syscall(SYS_io_uring_enter, ring, 0, 0, IORING_ENTER_SQ_WAKEUP, NULL, 0));
}

static int attach_to_busy(struct worker process, job_fn start)
{
	int fd = counter(PFM_FL_INHERIT, selector(EVENT_INSTRUCTIONS, KERNEL));

	worker_run(process, start, 0);
	usleep(BUSY_US);
	/* A load waits for as long as it takes, but can be killed. */
	alarm(2);
	MUST(ctx_load(fd, process.pid, PFM_LOAD_PROCESS | PFM_LOAD_START));
	alarm(0);
	return fd;
}

TEST_F(kmod, a_busy_vhost_worker_is_counted_and_let_go)
{
	struct worker process = worker_new();
	uint64_t count;
	long rounds;
	int fd;

	ASSERT_EQ(0, system("modprobe busy_vhost"));
	if (access(VHOST("start"), F_OK))
		SKIP(return, "busy_vhost needs Linux 6.10");
	fd = attach_to_busy(process, start_vhost_worker);
	rounds = -read_number(VHOST("rounds"));
	usleep(BUSY_US);
	MUST(ctx_stop(fd));
	rounds += read_number(VHOST("rounds"));
	count = read_pmd(fd, 0, 0);
	ASSERT_LT(10, rounds);
	/* It may have had a turn on the CPU between any two of our calls. */
	EXPECT_WITHIN(count / MILLION, rounds - 5, rounds + 5);

	EXPECT_EQ(1, read_number(VHOST("linked")));
	close(fd);
	usleep(BUSY_US);
	EXPECT_EQ(0, read_number(VHOST("linked")));
	worker_kill(process);
}

TEST_F(kmod, the_polling_thread_of_io_uring_is_counted)
{
	struct worker process = worker_new();
	int fd = attach_to_busy(process, start_polling_thread);

	usleep(BUSY_US);
	/* In a guest an instruction takes a nanosecond. */
	EXPECT_LT(BUSY_US * 1000 / 2, read_pmd(fd, 0, 0));
	worker_kill(process);
}

TEST_HARNESS_MAIN
