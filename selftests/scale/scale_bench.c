// SPDX-License-Identifier: MIT
/*
 * Each step of a monitor's life through the library, beside perf_event's system
 * calls, as threads, events, CPUs and samples grow. Usage: scale_bench [PATTERN].
 *
 * Runs on: exact wide
 */
#include <fnmatch.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "crowd.h"
#include "scale.h"

#define LIVES		3
#define SETTLE_US	1500000
#define SAMPLES_A_DRAIN	500
#define RING		(256 << 10)

#define INHERITED(t, e)	{ PFMON_TARGET_SELF, .inherit = true, .threads = (t), .events = (e) }
#define ATTACHED(t)	{ PFMON_TARGET_PROCESS, .inherit = true, .threads = (t), .events = 4 }
#define SAMPLED(s, r)	{ PFMON_TARGET_SELF, .events = 4, .samples = (s), .ring_bytes = (r) }
#define CPUS(c, e)	{ PFMON_TARGET_CPUS, .cpus = (c), .events = (e) }

static const struct row {
	const char *name;
	struct job job;
	bool wide;		/* for a machine with eight CPUs, where the others are for one */
} rows[] = {
	{ "inherit-10", INHERITED(10, 4) },
	{ "inherit-100", INHERITED(100, 4) },
	{ "inherit-1000", INHERITED(1000, 4) },
	{ "attach-10", ATTACHED(10) },
	{ "attach-100", ATTACHED(100) },
	{ "attach-1000", ATTACHED(1000) },
	{ "events-4", { PFMON_TARGET_SELF, .events = 4 } },
	{ "events-40", { PFMON_TARGET_SELF, .events = 40, .effort = 10000000 } },
	{ "events-40-long", { PFMON_TARGET_SELF, .events = 40, .effort = 2000000000 } },
	{ "events-400", { PFMON_TARGET_SELF, .events = 400, .effort = 100000000 } },
	{ "events-40-busy-10",
	  { PFMON_TARGET_SELF, .inherit = true, .threads = 10, .events = 40, .effort = 10000000 } },
	{ "events-40-inherit-100", INHERITED(100, 40) },
	{ "events-400-inherit-10", INHERITED(10, 400) },
	{ "samples-1000", SAMPLED(1000, RING) },
	{ "samples-10000", SAMPLED(10000, 16 * RING) },
	{ "cpus-1", CPUS(1, 4) },
	{ "cpus-8", CPUS(8, 4), true },
	{ "cpus-8-events-40", CPUS(8, 40), true },
	{ "cpus-8-samples-1000",
	  { PFMON_TARGET_CPUS, .cpus = 8, .events = 4, .samples = 1000, .ring_bytes = RING }, true },
};

enum step { OPEN, START, WORK, READ, RAW, PARTS, STOP, CLOSE, STEPS };

static const char * const step_names[] = {
	"open", "start", "work", "read", "raw", "parts", "stop", "close",
};

/* The least that each step took in any life, which leaves out ticks and the first lease. */
struct costs {
	int64_t steps[STEPS];
};

#define TIMED(costs, step, operation) do {				\
	int64_t spent = now_ns();					\
									\
	operation;							\
	spent = now_ns() - spent;					\
	if (!(costs)->steps[step] || spent < (costs)->steps[step])	\
		(costs)->steps[step] = spent;				\
} while (0)

static struct crowd crowd;
static int orders[2], replies[2];

static void pass_byte(int to, int from)
{
	char byte = 0;

	if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
		exit(0);
}

/* The process to attach to. It ends with its parent. */
static pid_t fork_crowd(int threads)
{
	pid_t pid = pipe(orders) || pipe(replies) ? -1 : fork();
	char byte;

	if (pid < 0 || (pid && read(replies[0], &byte, 1) != 1))
		err(1, "start a process");
	if (pid)
		return pid;
	close(orders[1]);
	for (crowd_gather(&crowd, threads);; crowd_work(&crowd))
		pass_byte(replies[1], orders[0]);
}

static void take_samples(const struct job *job, const struct side *side)
{
	int64_t samples = 0;

	for (int i = 0; i < job->samples / SAMPLES_A_DRAIN; i++) {
		known_loop((uint64_t)SAMPLES_A_DRAIN * PERIOD);
		samples += side ? side->drain() : SAMPLES_A_DRAIN;
	}
	if (llabs(samples - job->samples) > job->samples / 20)
		errx(1, "%jd samples were taken, not %d", (intmax_t)samples, job->samples);
}

static void work(const struct job *job, const struct side *side)
{
	known_loop(job->effort);
	crowd.effort = job->effort;
	if (job->pid)
		pass_byte(orders[1], replies[0]);
	else if (job->threads)
		crowd_gather(&crowd, job->threads);
	else if (job->samples)
		take_samples(job, side);
}

static void expect_counts(uint64_t found)
{
	if (!found)
		errx(1, "the counters did not count");
}

/* With no @side, only the work is done. */
static void live(const struct job *job, const struct side *side, struct costs *costs)
{
	if (side) {
		TIMED(costs, OPEN, side->open(job));
		TIMED(costs, START, side->start());
	}
	if (job->threads || job->samples || job->effort)
		TIMED(costs, WORK, work(job, side));
	if (side) {
		for (int i = 0; i < 2; i++) {
			TIMED(costs, READ, expect_counts(side->read()));
			TIMED(costs, RAW, expect_counts(side->read_raw()));
		}
		if (job->target != PFMON_TARGET_SELF)
			TIMED(costs, PARTS, expect_counts(side->read_parts()));
		TIMED(costs, STOP, side->stop());
		TIMED(costs, CLOSE, side->close());
	}
	if (job->threads && !job->pid)
		crowd_dismiss(&crowd);
	/* So that what waits for RCU is freed, and the next life does not pay for it. */
	usleep(50000);
}

/* In a process of its own, once leases and perf's scheduler hooks have lapsed. */
static struct costs measure(const struct row *row, const struct side *side)
{
	struct costs *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct job job = row->job;
	int status;

	usleep(SETTLE_US);
	if (!fork()) {
		struct sched_param lowest = { .sched_priority = 1 };

		/* Each thread then runs until it sleeps, so all sides switch equally often. */
		if (sched_setscheduler(0, SCHED_FIFO, &lowest))
			err(1, "sched_setscheduler");
		if (job.target == PFMON_TARGET_PROCESS)
			job.pid = fork_crowd(job.threads);
		for (int i = 0; i < LIVES; i++)
			live(&job, side, shared);
		_exit(0);
	}
	if (wait(&status) < 0 || status)
		errx(1, "%s: the measurement failed", row->name);
	return *shared;
}

static void report(const char *row, const char *step, int64_t ours, int64_t perf)
{
	printf("%-22s %-6s %11jd %11jd %6.2f%s\n", row, step, (intmax_t)ours, (intmax_t)perf,
	       (double)ours / perf, ours > perf ? "  SLOWER" : "");
}

static void compare(const struct row *row)
{
	struct costs alone = measure(row, NULL);
	struct costs ours = measure(row, &by_library), perf = measure(row, &by_perf);
	int64_t our_life = 0, perfs_life = 0;

	for (enum step step = 0; step < STEPS; step++) {
		if (!ours.steps[step])
			continue;
		ours.steps[step] -= alone.steps[step];
		perf.steps[step] -= alone.steps[step];
		report(step ? "" : row->name, step_names[step], ours.steps[step], perf.steps[step]);
		if (step == RAW)
			continue;
		our_life += ours.steps[step];
		perfs_life += perf.steps[step];
	}
	report("", "all", our_life, perfs_life);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	bool wide = sysconf(_SC_NPROCESSORS_ONLN) >= 8;

	/* perf needs a descriptor for each event of each thread. */
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 8192, 8192 }) || pin(0, 0))
		err(1, "prepare");
	printf("%-29s %11s %11s %6s\n", emulated() ? "Instructions" : "Nanoseconds", "ours", "perf",
	       "ratio");
	fflush(stdout);
	for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++)
		if (rows[i].wide == wide && (argc < 2 || !fnmatch(argv[1], rows[i].name, 0)))
			compare(&rows[i]);
	return 0;
}
