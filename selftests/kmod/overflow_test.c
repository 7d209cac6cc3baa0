// SPDX-License-Identifier: MIT
/*
 * Overflow without a buffer: masks, messages, signals and restarts.
 *
 * Runs on: exact silicon
 */
#include "test.h"

#define PERIOD	100000

/* How late the punctual event's interrupt may be. */
#define SKID	(in_emulator ? 0 : 5000)

/* PMD 0 overflows and PMD 1 counts instructions. */
static int notifier(uint32_t flags, struct pfm_pmd pmd)
{
	int fd = counter(flags, USER_PUNCTUAL);

	MUST(ctx_write_pmc(fd, 0, 1, USER_INSTRUCTIONS));
	MUST(ctx_write_pmd(fd, pmd));
	return fd;
}

static int plain_notifier(uint32_t flags)
{
	return notifier(flags, periodic(PERIOD, PFM_REGFL_OVFL_NOTIFY));
}

static void loop_until_masked(int fd)
{
	for (int i = 0; i < 100 && state_of(fd) != PFM_CTX_MASKED; i++)
		known_loop(PERIOD * 10);
}

static long load_and_overflow(long fd)
{
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	loop_until_masked(fd);
	return gettid();
}

TEST_F(kmod, notification_masks_and_says_where)
{
	struct pfm_pmd pmd = periodic(PERIOD, PFM_REGFL_OVFL_NOTIFY);
	int fd = MUST(ctx_create(0)), cpu = sched_getcpu();
	struct pfm_ovfl_msg message;

	pmd.reg_set = 7;
	pmd.reg_num = 1;
	MUST(pin(0, cpu));
	ASSERT_EQ(0, ctx_create_set(fd, 7, 0, 0));
	ASSERT_EQ(0, ctx_write_pmc(fd, 7, 0, USER_INSTRUCTIONS));
	ASSERT_EQ(0, ctx_write_pmc(fd, 7, 1, USER_PUNCTUAL));
	ASSERT_EQ(0, ctx_write_pmd(fd, pmd));
	ASSERT_EQ(0, ctx_load_set(fd, 0, PFM_LOAD_START, 7));
	EXPECT_EQ(0, ready(fd));
	known_loop(20 * PERIOD);

	EXPECT_EQ(POLLIN, ready(fd));
	message = next_message(fd);
	EXPECT_EQ(0, ready(fd));
	EXPECT_EQ(PFM_MSG_OVFL, message.msg_type);
	EXPECT_EQ(getpid(), message.msg_ovfl_pid);
	EXPECT_EQ(7, message.msg_active_set);
	EXPECT_EQ(cpu, message.msg_ovfl_cpu);
	EXPECT_EQ(BIT(1), message.msg_ovfl_pmds[0]);
	EXPECT_TRUE(in_known_loop(message.msg_ovfl_ip));
	EXPECT_EQ(PFM_CTX_MASKED, total_of(fd, 7, 1).head.state);
	EXPECT_EQ(BIT(1), set_info(fd, 7).set_ovfl_pmds[0]);
	EXPECT_WITHIN(read_pmd(fd, 7, 1), 0, 200 + SKID);
	if (in_emulator)
		EXPECT_COUNT(read_pmd(fd, 7, 0), PERIOD, 200);
}

TEST_F(kmod, pid_and_tid_are_as_named)
{
	int fd = plain_notifier(0);
	pid_t tid = thread_join(thread_new(load_and_overflow, fd));
	struct pfm_ovfl_msg message = next_message(fd);

	EXPECT_EQ(PFM_MSG_OVFL, message.msg_type);
	EXPECT_EQ(getpid(), message.msg_ovfl_pid);
	EXPECT_EQ(tid, message.msg_ovfl_tid);
	EXPECT_EQ(PFM_MSG_END, next_message(fd).msg_type);
}

TEST_F(kmod, a_mask_holds_counters_and_time)
{
	int fd = plain_notifier(0);
	struct total before, after;

	load_and_overflow(fd);
	before = total_of(fd, 0, 1);
	known_loop(MILLION);
	usleep(100);
	EXPECT_EQ(0, ctx_stop(fd));
	EXPECT_EQ(0, ctx_start(fd));
	known_loop(MILLION);
	after = total_of(fd, 0, 1);
	EXPECT_EQ(PFM_CTX_MASKED, after.head.state);
	EXPECT_EQ(before.pmd.count, after.pmd.count);
	EXPECT_EQ(before.row.time_enabled, after.row.time_enabled);
	EXPECT_EQ(1, total_of(fd, 0, 0).pmd.sampled);
}

TEST_F(kmod, restart_loads_the_long_resets)
{
	struct pfm_pmd pmd = periodic(PERIOD, PFM_REGFL_OVFL_NOTIFY);
	struct pfm_pmd other = { .reg_num = 1, .reg_long_reset = 5000, .reg_short_reset = 7000 };
	uint64_t untouched;
	int fd;

	pmd.reg_long_reset = -3 * PERIOD;
	pmd.reg_short_reset = -2 * PERIOD;
	pmd.reg_reset_pmds[0] = BIT(1);
	fd = notifier(0, pmd);
	ASSERT_EQ(0, ctx_write_pmd(fd, other));
	ASSERT_EQ(0, ctx_write_pmc(fd, 0, 2, USER_INSTRUCTIONS));
	EXPECT_EQ(-EBUSY, ctx_restart(fd));
	load_and_overflow(fd);
	untouched = read_pmd(fd, 0, 2);

	/* A restart does not start what was stopped. */
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_EQ(0, ctx_restart(fd));
	EXPECT_EQ(-EBUSY, ctx_restart(fd));
	known_loop(PERIOD);
	EXPECT_EQ(PFM_CTX_LOADED, state_of(fd));
	EXPECT_EQ(0, set_info(fd, 0).set_ovfl_pmds[0]);
	EXPECT_EQ(-3 * PERIOD, (int64_t)read_pmd(fd, 0, 0));
	EXPECT_EQ(-3 * PERIOD, (int64_t)last_reset(fd, 0, 0));
	EXPECT_EQ(5000, read_pmd(fd, 0, 1));
	EXPECT_EQ(untouched, read_pmd(fd, 0, 2));

	ASSERT_EQ(0, ctx_start(fd));
	loop_until_masked(fd);
	EXPECT_WITHIN(total_of(fd, 0, 0).pmd.count, 4 * PERIOD, 4 * PERIOD + 400 + 2 * SKID);
}

TEST_F(kmod, without_notification_the_mask_is_silent)
{
	int fd = notifier(0, periodic(PERIOD, 0));
	uint64_t count;

	load_and_overflow(fd);
	EXPECT_EQ(PFM_CTX_MASKED, state_of(fd));
	EXPECT_EQ(0, ready(fd));
	EXPECT_EQ(-EBUSY, ctx_restart(fd));
	count = read_pmd(fd, 0, 1);
	ASSERT_EQ(0, ctx_unload(fd));
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	known_loop(MILLION);
	EXPECT_COUNT(read_pmd(fd, 0, 1) - count, MILLION, CALL_OVERHEAD);
}

TEST_F(kmod, two_pmds_overflow_together)
{
	struct pfm_pmd pmd = periodic(PERIOD, PFM_REGFL_OVFL_NOTIFY);
	int fd = counters(0, USER_PUNCTUAL, 2);

	ASSERT_EQ(0, ctx_write_pmd(fd, pmd));
	pmd.reg_num = 1;
	ASSERT_EQ(0, ctx_write_pmd(fd, pmd));
	load_and_overflow(fd);
	EXPECT_EQ(BIT(0) | BIT(1), next_message(fd).msg_ovfl_pmds[0]);
	ASSERT_EQ(0, ctx_stop(fd));
	EXPECT_EQ(0, ctx_restart(fd));
	EXPECT_EQ(-PERIOD, (int64_t)read_pmd(fd, 0, 0));
	EXPECT_EQ(-PERIOD, (int64_t)read_pmd(fd, 0, 1));
}

TEST_F(kmod, a_period_written_while_running)
{
	int fd = counter(0, USER_PUNCTUAL);

	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	ASSERT_EQ(0, ctx_write_pmd(fd, periodic(1000 * PERIOD, PFM_REGFL_OVFL_NOTIFY)));
	known_loop(PERIOD);
	ASSERT_EQ(0, ctx_write_pmd(fd, periodic(PERIOD, PFM_REGFL_OVFL_NOTIFY)));
	loop_until_masked(fd);
	EXPECT_EQ(PFM_MSG_OVFL, next_message(fd).msg_type);
	EXPECT_WITHIN(read_pmd(fd, 0, 0), 0, 200 + SKID);
}

TEST_F(kmod, reading_messages)
{
	struct worker worker = worker_new();
	struct pfm_ovfl_msg messages[2];
	int fd = plain_notifier(0);

	MUST(fcntl(fd, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(EAGAIN, read(fd, messages, sizeof(messages)) < 0 ? errno : 0);
	MUST(fcntl(fd, F_SETFL, 0));
	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
	worker_begin(worker, loop, 20 * PERIOD);
	EXPECT_EQ(sizeof(*messages), read(fd, messages, sizeof(messages)));
	EXPECT_EQ(worker.pid, messages[0].msg_ovfl_tid);
	worker_wait(worker);

	/* Neither failure uses up the message, and a thread has one at most. */
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, ctx_restart(fd));
		worker_run(worker, loop, 20 * PERIOD);
	}
	EXPECT_EQ(EINVAL, read(fd, messages, sizeof(*messages) - 1) < 0 ? errno : 0);
	EXPECT_EQ(EFAULT, syscall(SYS_read, fd, 8, sizeof(*messages)) < 0 ? errno : 0);
	EXPECT_EQ(PFM_MSG_OVFL, next_message(fd).msg_type);
	EXPECT_EQ(0, ready(fd));
}

static void do_nothing(int signal)
{
}

TEST_F(kmod, a_signal_ends_a_waiting_read)
{
	struct pfm_ovfl_msg message;
	int fd = plain_notifier(0);

	MUST(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = do_nothing }, NULL));
	ualarm(20000, 0);
	EXPECT_EQ(EINTR, read(fd, &message, sizeof(message)) < 0 ? errno : 0);
}

static __thread struct {
	int fd;
	long signals, wrong_fd, failed_restarts;
} mine;

static void on_overflow(int signal, siginfo_t *info, void *unused)
{
	mine.signals++;
	mine.wrong_fd += info->si_fd != mine.fd;
	mine.failed_restarts += !!ctx_restart(info->si_fd);
}

/* Returns 0 if this thread got a signal for each of its own overflows, and no other. */
static long take_own_signals(long flags)
{
	struct sigaction action = { .sa_sigaction = on_overflow, .sa_flags = SA_SIGINFO };
	struct f_owner_ex owner = { .type = F_OWNER_TID, .pid = gettid() };
	struct pfm_result result;

	mine.fd = plain_notifier(flags);
	MUST(sigaction(SIGRTMIN, &action, NULL));
	MUST(fcntl(mine.fd, F_SETOWN_EX, &owner));
	MUST(fcntl(mine.fd, F_SETSIG, SIGRTMIN));
	MUST(fcntl(mine.fd, F_SETFL, O_ASYNC));
	MUST(ctx_load(mine.fd, 0, PFM_LOAD_START));
	known_loop(50 * PERIOD + PERIOD / 2);
	MUST(ctx_stop(mine.fd));
	result = total_of(mine.fd, 0, 0).pmd;
	if (!mine.wrong_fd && !mine.failed_restarts && mine.signals == result.sampled &&
	    (mine.signals == 50 || !in_emulator))
		return 0;
	fprintf(stderr, "# %ld signals for %llu overflows, %ld with another fd, %ld stuck\n",
		mine.signals, result.sampled, mine.wrong_fd, mine.failed_restarts);
	return 1;
}

TEST_F(kmod, each_thread_takes_its_own_signals)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		threads[i] = thread_new(take_own_signals, 0);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(0, thread_join(threads[i]));
	EXPECT_EQ(0, mine.signals);
}

TEST_F(kmod, signals_without_messages)
{
	EXPECT_EQ(0, take_own_signals(PFM_FL_OVFL_NO_MSG));
	MUST(fcntl(mine.fd, F_SETFL, 0));
	ASSERT_EQ(0, ctx_start(mine.fd));
	loop_until_masked(mine.fd);
	EXPECT_EQ(PFM_CTX_MASKED, state_of(mine.fd));
	EXPECT_EQ(0, ready(mine.fd));
}

TEST_F(kmod, sigio_tells_of_overflow_and_of_the_end)
{
	struct timespec patience = { .tv_sec = 1 };
	struct worker worker = worker_new();
	int fd = plain_notifier(0);
	sigset_t io;

	sigemptyset(&io);
	sigaddset(&io, SIGIO);
	sigprocmask(SIG_BLOCK, &io, NULL);
	MUST(fcntl(fd, F_SETOWN, getpid()));
	MUST(fcntl(fd, F_SETFL, O_ASYNC));
	ASSERT_EQ(0, ctx_load(fd, worker.pid, PFM_LOAD_START));
	worker_run(worker, loop, 20 * PERIOD);
	EXPECT_EQ(SIGIO, sigtimedwait(&io, NULL, &patience));
	EXPECT_EQ(PFM_MSG_OVFL, next_message(fd).msg_type);
	worker_exit(worker);
	EXPECT_EQ(SIGIO, sigtimedwait(&io, NULL, &patience));
	EXPECT_EQ(PFM_MSG_END, next_message(fd).msg_type);
}

TEST_F(kmod, a_thread_that_blocks_the_signal_may_count_on)
{
	int fd = MUST(ctx_create_with((struct pfm_create){ .flags = PFM_FL_SIGNAL_MAY_WAIT,
							   .signal = SIGIO }));
	struct pfm_pmd pmd = periodic(PERIOD, PFM_REGFL_OVFL_NOTIFY);
	struct pfm_result result;
	sigset_t io;

	sigemptyset(&io);
	sigaddset(&io, SIGIO);
	sigprocmask(SIG_BLOCK, &io, NULL);
	MUST(ctx_write_pmc(fd, 0, 0, USER_PUNCTUAL));
	pmd.reg_short_reset = 0;
	MUST(ctx_write_pmd(fd, pmd));
	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	known_loop(20.5 * PERIOD);
	ASSERT_EQ(0, ctx_stop(fd));
	result = total_of(fd, 0, 0).pmd;
	EXPECT_LE(4 * PERIOD, result.count);
	EXPECT_EQ(1, result.sampled);
	EXPECT_EQ(result.count / PERIOD - 1, result.throttled);
	EXPECT_EQ(PFM_MSG_OVFL, next_message(fd).msg_type);

	ASSERT_EQ(0, ctx_restart(fd));
	sigprocmask(SIG_UNBLOCK, &io, NULL);
	ASSERT_EQ(0, ctx_start(fd));
	loop_until_masked(fd);
	EXPECT_EQ(PFM_CTX_MASKED, state_of(fd));
}

static int held_worker(struct worker *worker)
{
	int fd;

	*worker = worker_new();
	fd = plain_notifier(PFM_FL_NOTIFY_BLOCK);
	MUST(ctx_load(fd, worker->pid, PFM_LOAD_START));
	worker_begin(*worker, loop, 20 * PERIOD + PERIOD / 2);
	next_message(fd);
	usleep(20000);
	return fd;
}

/* Held, the target runs nothing uncounted. */
TEST_F(kmod, blocking_holds_the_target_until_each_restart)
{
	struct worker worker;
	int fd = held_worker(&worker), restarts = 0;

	for (; !worker_is_done(worker) && restarts < 1000; restarts++) {
		ASSERT_EQ(0, ctx_restart(fd));
		usleep(20000);
	}
	worker_wait(worker);
	EXPECT_EQ(restarts, total_of(fd, 0, 0).pmd.sampled);
	if (in_emulator)
		EXPECT_EQ(20, restarts);
	EXPECT_COUNT(read_pmd(fd, 0, 1), 20 * PERIOD + PERIOD / 2, CALL_OVERHEAD);
}

TEST_F(kmod, unload_close_or_a_kill_frees_a_held_target)
{
	struct worker worker;
	int fd = held_worker(&worker);

	EXPECT_FALSE(worker_is_done(worker));
	ASSERT_EQ(0, ctx_unload(fd));
	worker_wait(worker);

	fd = held_worker(&worker);
	EXPECT_FALSE(worker_is_done(worker));
	close(fd);
	worker_wait(worker);

	fd = held_worker(&worker);
	worker_kill(worker);
	EXPECT_EQ(PFM_MSG_END, next_message(fd).msg_type);
}

TEST_F(kmod, other_signals_do_not_free_a_held_target)
{
	struct worker worker;
	int fd;

	signal(SIGUSR1, do_nothing);
	fd = held_worker(&worker);
	MUST(kill(worker.pid, SIGUSR1));
	usleep(50000);
	EXPECT_FALSE(worker_is_done(worker));
	ASSERT_EQ(0, ctx_unload(fd));
	worker_wait(worker);
}

static long restart(long fd)
{
	return ctx_restart(fd);
}

TEST_F(kmod, restart_takes_the_callers_notification_or_the_oldest)
{
	struct pfm_pmd pmd = periodic(20 * PERIOD, PFM_REGFL_OVFL_NOTIFY);
	int fd = notifier(PFM_FL_INHERIT, pmd);
	struct worker workers[3];

	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	for (int i = 0; i < 3; i++) {
		workers[i] = worker_new();
		worker_run(workers[i], loop, 100 * PERIOD);
		EXPECT_EQ(workers[i].pid, next_message(fd).msg_ovfl_tid);
	}
	EXPECT_EQ(PFM_CTX_LOADED, state_of(fd));
	EXPECT_EQ(0, worker_run(workers[2], restart, fd));
	EXPECT_EQ(0, ctx_restart(fd));
	for (int i = 0; i < 3; i++)
		worker_run(workers[i], loop, 100 * PERIOD);
	EXPECT_EQ(workers[0].pid, next_message(fd).msg_ovfl_tid);
	EXPECT_EQ(workers[2].pid, next_message(fd).msg_ovfl_tid);
	EXPECT_EQ(0, ready(fd));
}

TEST_HARNESS_MAIN
