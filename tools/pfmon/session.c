// SPDX-License-Identifier: MIT
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "collect.h"
#include "info.h"
#include "output.h"
#include "ranks.h"
#include "regions.h"
#include "sample.h"
#include "session.h"
#include "trace.h"
#include "trigger.h"

/* Well inside the time that schedulers leave between SIGTERM and SIGKILL. */
#define GRACE_NS	(2 * NSEC_PER_SEC)
/* A lone thread has no pidfd, so its end is looked for this often. */
#define THREAD_POLL_NS	(50 * NSEC_PER_MSEC)
#define MAX_CPUS	8192

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return timespec_ns(time);
}

static uint64_t now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return !a || (b && b < a) ? b : a;
}

/* How long the counting had been on by @time. */
static uint64_t counting_ns(const struct session *session, uint64_t time)
{
	uint64_t since = session->counting_since;

	return session->counted_ns + (since && time > since ? time - since : 0);
}

static void set_counting(void *data, bool on)
{
	struct session *session = data;
	struct pfmon *monitor = session->selection.monitor;
	uint64_t time;

	if (!monitor || !session->measuring)
		return;
	trigger_follow(session->trigger, on);
	if (on ? pfmon_start(monitor) : pfmon_stop(monitor)) {
		result_warn(&session->job->result, "%s", pfmon_error());
		return;
	}
	time = now();
	session->counted_ns = counting_ns(session, time);
	session->counting_since = on ? time : 0;
}

static int take_record(const struct pfmon_record *record, void *data)
{
	sample_record(record);
	ranks_record(record);
	trace_record(record);
	return 0;
}

static void drain_records(struct session *session)
{
	if (session->selection.monitor &&
	    pfmon_each_record(session->selection.monitor, take_record, session) < 0)
		result_warn(&session->job->result, "%s", pfmon_error());
}

static void reap(struct session *session)
{
	struct child *child = &session->child;
	struct rusage usage;
	int status;
	pid_t pid;

	/* A trigger traces threads, whose ids are not known here. */
	while (child->pid && !child->ended) {
		pid = wait4(session->trigger ? -1 : child->pid, &status, WNOHANG | __WALL, &usage);
		if (pid <= 0)
			return;
		if (WIFSTOPPED(status)) {
			trigger_stopped(session->trigger, pid, status);
		} else if (pid == child->pid) {
			child->ended = true;
			child->wait_status = status;
			child->usage = usage;
		}
	}
}

/*
 * The terminal has signalled the command too, which may well carry on after
 * Ctrl-C. Anyone else may have signalled pfmon alone, and wants an end.
 */
static void take_signal(struct session *session, int signal, bool typed)
{
	bool running = session->child.pid && !session->child.ended;

	if (signal == SIGCHLD) {
		reap(session);
		return;
	}
	if (signal == SIGUSR1 || signal == SIGUSR2) {
		if (session->job->options.dont_start)
			set_counting(session, signal == SIGUSR1);
		else if (running)
			kill(session->child.pid, signal);
		return;
	}
	session->ended_by = signal;
	session->from_terminal = typed && signal != SIGHUP;
	if (running && session->from_terminal)
		return;
	if (running)
		kill(session->child.pid, signal);
	if (session->measuring)
		session->give_up_at = earlier(session->give_up_at, now() + (running ? GRACE_NS : 0));
}

/* Sleeps until something happens, or @deadline. False if the attached task is gone. */
static bool wait_once(struct session *session, uint64_t deadline)
{
	const struct options *options = &session->job->options;
	bool measuring = session->measuring && session->selection.monitor;
	bool lone_thread = measuring && options->attach && session->target < 0;
	struct pollfd waits[] = {
		{ .fd = session->signals, .events = POLLIN },
		{ .fd = measuring ? pfmon_poll_fd(session->selection.monitor) : -1, .events = POLLIN },
		{ .fd = measuring ? session->target : -1, .events = POLLIN },
	};
	uint64_t time = now(), left;
	struct signalfd_siginfo signal;

	deadline = earlier(deadline, lone_thread ? time + THREAD_POLL_NS : 0);
	left = deadline > time ? deadline - time : 0;
	ppoll(waits, ARRAY_SIZE(waits), !deadline ? NULL : &(struct timespec) {
		.tv_sec = (time_t)(left / NSEC_PER_SEC), .tv_nsec = (long)(left % NSEC_PER_SEC),
	}, NULL);
	if (waits[1].revents)
		drain_records(session);
	while (waits[0].revents && read(session->signals, &signal, sizeof(signal)) > 0)
		take_signal(session, (int)signal.ssi_signo, signal.ssi_code == SI_KERNEL);
	return !waits[2].revents && !(lone_thread && kill(options->attach, 0) && errno == ESRCH);
}

static void end_interval(struct session *session, uint64_t time)
{
	struct job *job = session->job;
	struct row *row = collect_interval(&job->result, &session->selection, session->previous);
	uint64_t length = job->options.interval_ns;

	row->start_ns = session->last_interval_at - session->begun_at;
	row->end_ns = time - session->begun_at;
	row->counting_ns = counting_ns(session, time) - session->previous_ns;
	for (size_t i = 0; !row->counting_ns && i < job->result.nr_events; i++)
		if (!row->counts[i].raw)
			row->counts[i] = (struct count) {};
	session->previous_ns += row->counting_ns;
	session->last_interval_at = time;
	session->interval_at = session->begun_at + (row->end_ns / length + 1) * length;
	output_interval(job, row);
}

static void watch(struct session *session)
{
	const struct options *options = &session->job->options;
	uint64_t timeout_at = 0, time;

	if (options->timeout_ns)
		timeout_at = session->begun_at + options->delay_ns + options->timeout_ns;
	while (wait_once(session, earlier(earlier(session->start_at, session->interval_at),
					  earlier(timeout_at, session->give_up_at)))) {
		time = now();
		if (session->child.ended || (session->give_up_at && time >= session->give_up_at))
			return;
		if (timeout_at && time >= timeout_at) {
			session->timed_out = true;
			return;
		}
		if (session->start_at && time >= session->start_at) {
			session->start_at = 0;
			set_counting(session, true);
		}
		if (session->interval_at && time >= session->interval_at)
			end_interval(session, time);
	}
}

static int add_cpu(const struct pfmon_part *part, void *cpus)
{
	CPU_SET_S(part->cpu, CPU_ALLOC_SIZE(MAX_CPUS), (cpu_set_t *)cpus);
	return 0;
}

static void pin_command(const struct session *session)
{
	cpu_set_t *cpus = xcalloc(1, CPU_ALLOC_SIZE(MAX_CPUS));

	if (pfmon_each_part(session->selection.monitor, add_cpu, cpus))
		die("%s", pfmon_error());
	if (sched_setaffinity(session->child.pid, CPU_ALLOC_SIZE(MAX_CPUS), cpus))
		die("--pin-command: cannot run on CPUs %s: %s; choose among those that this job may use",
		    session->job->options.monitor.cpus, strerror(errno));
	free(cpus);
}

/* The markers need the counters, so pfmon checks the events and does not attach. */
static void prepare_regions(struct job *job)
{
	struct selection selection;

	selection_plan(&selection, job, 0, ALL_SETS);
	if (selection.nr < job->result.nr_events)
		die("an event that counts the whole host has no regions; leave it out");
	if (job->options.verbose)
		info_print_plan(selection.monitor, stderr);
	regions_prepare(job->events, &job->options.monitor, selection.monitor);
	selection_close(&selection);
}

static void prepare(struct session *session)
{
	struct job *job = session->job;
	const struct options *options = &job->options;
	struct pfmon *monitor;

	if (options->regions)
		prepare_regions(job);
	if (options->command)
		child_fork(&session->child, options->command, session->input,
			   options->no_command_output);
	if (!options->regions)
		selection_plan(&session->selection, job, session->child.pid, session->set);
	monitor = session->selection.monitor;
	if (monitor && options->verbose)
		info_print_plan(monitor, stderr);
	fflush(stderr);
	if (monitor && pfmon_attach(monitor))
		die("%s", pfmon_error());
	if (monitor && options->mux_trace)
		trace_open(launcher_own_file(&job->place, options->mux_trace), monitor);
	if (monitor)
		sample_begin(job, &session->selection);
	if (monitor && options->pin_command)
		pin_command(session);
	if (options_triggers(options))
		session->trigger = trigger_new(options, session->child.pid, set_counting, session);
	session->target = options->attach ? (int)syscall(SYS_pidfd_open, options->attach, 0) : -1;
	session->previous = xcalloc(job->result.nr_events, sizeof(*session->previous));
}

static void begin(struct session *session)
{
	const struct options *options = &session->job->options;
	struct result *result = &session->job->result;
	struct pfmon *monitor = session->selection.monitor;

	result->started_ns = result->started_ns ?: clock_ns(CLOCK_REALTIME);
	session->measuring = true;
	session->begun_at = now();
	session->last_interval_at = session->begun_at;
	if (!options_start_later(options))
		session->counting_since = session->begun_at;
	if (options->interval_ns)
		session->interval_at = session->begun_at + options->interval_ns;
	if (options->delay_ns)
		session->start_at = session->begun_at + options->delay_ns;
	if (monitor && options->monitor.target != PFMON_TARGET_EXEC &&
	    !options_start_later(options) && pfmon_start(monitor))
		die("%s", pfmon_error());
	if (options->command)
		child_release(&session->child);
}

static int exit_status(const struct session *session)
{
	const struct child *child = &session->child;

	if (!child->pid || session->timed_out)
		return 0;
	if (child->ended)
		return child_exit_status(child);
	return session->ended_by ? 128 + session->ended_by : 0;
}

static void collect(struct session *session)
{
	struct job *job = session->job;
	const struct options *options = &job->options;
	struct result *result = &job->result;
	bool counted = false;

	child_times(&session->child, &result->user_ns, &result->system_ns);
	drain_records(session);
	if (session->selection.monitor && options->mux_trace && trace_close(result))
		job->lost_output = true;
	if (options->interval_ns)
		end_interval(session, session->ended_at);
	collect_totals(result, &session->selection, result->totals);
	sample_end(job, &session->selection);
	if (options->monitor.flags & PFMON_PER_THREAD ||
	    (options->system_wide && (options->per_cpu || options->save) && !options_rerun(options)))
		collect_parts(result, &session->selection);
	if (options->regions)
		regions_collect(result);
	for (size_t i = 0; i < result->nr_events; i++)
		counted |= result->totals[i].counted;
	if (!counted && options_start_later(options) && !options_rerun(options))
		result_warn(result, "the run ended before counting was started");
	else if (!counted && options->attach && !result->totals->enabled_ns)
		result_warn(result, "the target did not run while it was monitored");
	if (session->timed_out && session->child.pid)
		result_warn(result, "the time was up, so the command was ended");
	result->elapsed_ns = session->ended_at - session->begun_at;
	result->counting_ns = counting_ns(session, session->ended_at);
	result->exit_status = exit_status(session);
}

void session_run(struct session *session)
{
	struct job *job = session->job;
	struct child *child = &session->child;
	int failure;

	prepare(session);
	begin(session);
	watch(session);
	/* This fails, and need not succeed, if the target is gone. */
	if (session->selection.monitor)
		pfmon_stop(session->selection.monitor);
	session->measuring = false;
	session->ended_at = now();
	failure = child->pid ? child_exec_error(child) : 0;
	if (failure)
		errx(failure == ENOENT ? 127 : 126, "cannot run %s: %s", job->options.command[0],
		     strerror(failure));
	trigger_explain(session->trigger, &job->result);
	collect(session);
}

int session_finish(struct session *session)
{
	struct child *child = &session->child;
	uint64_t kill_at = 0;

	if (child->pid && !child->ended && !session->ended_by) {
		/* The command was there for a time that is up, or a target that is gone. */
		session->timed_out = true;
		kill(child->pid, SIGTERM);
		kill_at = now() + GRACE_NS;
	}
	while (child->pid && !child->ended) {
		wait_once(session, kill_at);
		if (!child->ended && kill_at && now() >= kill_at) {
			kill(child->pid, SIGKILL);
			kill_at = 0;
		}
	}
	trigger_free(session->trigger);
	selection_close(&session->selection);
	free(session->previous);
	if (session->target >= 0)
		close(session->target);
	return exit_status(session);
}
