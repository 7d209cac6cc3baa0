// SPDX-License-Identifier: MIT
/*
 * A hardware breakpoint raises SIGTRAP in the thread that hits it. As its
 * tracer, pfmon acts while that thread stands still, and then drops the signal.
 * The program's code is never changed, and the breakpoints go when pfmon does.
 */
#include <elf.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "address.h"
#include "trigger.h"

#ifndef TRAP_PERF
#define TRAP_PERF 6
#endif

#ifdef __x86_64__
#define BREAKPOINT_LENGTH sizeof(long)
#else
#define BREAKPOINT_LENGTH HW_BREAKPOINT_LEN_4
#endif

#ifdef __aarch64__
#define STEPS_PAST_BREAKPOINTS true
#else
#define STEPS_PAST_BREAKPOINTS false
#endif

/* POWER's perf has breakpoints on data alone. */
#if defined(__x86_64__) || defined(__aarch64__)
#define HAS_BREAKPOINTS true
#else
#define HAS_BREAKPOINTS false
#endif

/* The si_code with which ptrace says so. */
#define STEPPED_INTO_HANDLER SIGTRAP

#define TRACE_OPTIONS ((long)(PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE))

enum point_name { ENTRY, START, STOP, NR_POINTS };

struct point {
	uint64_t address;
	int fd;			/* -1 while it is not set */
};

struct trigger {
	const struct options *options;
	pid_t pid;
	trigger_action *action;
	void *data;
	struct point points[NR_POINTS];
	bool executed, replaced;
	bool counting;
	bool whole_call;	/* stop where the start's function returns */
	uint64_t stack;		/* its stack pointer on entry */
};

struct frame {
	uint64_t pc, stack;
	uint64_t return_address;	/* on a function's first instruction only */
};

/* All zeroes on a processor that is not known here. */
static struct frame read_frame(pid_t tid)
{
#if defined(__x86_64__) || defined(__aarch64__)
	struct user_regs_struct regs = {};

	ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &(struct iovec) { &regs, sizeof(regs) });
#ifdef __x86_64__
	return (struct frame) { regs.rip, regs.rsp, ptrace(PTRACE_PEEKDATA, tid, regs.rsp, NULL) };
#else
	return (struct frame) { regs.pc, regs.sp, regs.regs[30] };
#endif
#else
	return (struct frame) {};
#endif
}

static void set_point(struct point *point, pid_t tid, uint64_t address, bool all_threads)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = address,
		.bp_len = BREAKPOINT_LENGTH,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_ADDR,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.inherit = all_threads,
		.inherit_thread = all_threads,
		.remove_on_exec = 1,
		.sigtrap = 1,
	};

	point->address = address;
	point->fd = (int)syscall(SYS_perf_event_open, &attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (point->fd < 0)
		die("cannot set a breakpoint at %#llx: %s; triggers need a free debug register and kernel.perf_event_paranoid at 2 or less",
		    attr.bp_addr, strerror(errno));
}

static void clear_point(struct point *point)
{
	if (point->fd >= 0)
		close(point->fd);
	point->fd = -1;
}

/* A stop that is due to be ignored would still cost the program a trap at every call. */
void trigger_follow(struct trigger *trigger, bool counting)
{
	if (!trigger || trigger->options->trigger_start)
		return;
	trigger->counting = counting;
	if (trigger->points[STOP].fd >= 0)
		ioctl(trigger->points[STOP].fd,
		      counting ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* At the program's entry point its libraries are loaded, and it has one thread. */
static void reach_entry(struct trigger *trigger)
{
	const char *start = trigger->options->trigger_start, *stop = trigger->options->trigger_stop;
	uint64_t start_address = start ? address_find(trigger->pid, start) : 0;
	uint64_t stop_address = stop ? address_find(trigger->pid, stop) : 0;

	clear_point(&trigger->points[ENTRY]);
	trigger->whole_call = start_address == stop_address;
	if (start)
		set_point(&trigger->points[START], trigger->pid, start_address, true);
	if (stop && !trigger->whole_call)
		set_point(&trigger->points[STOP], trigger->pid, stop_address, true);
	trigger_follow(trigger, trigger->counting);
	ptrace(PTRACE_SETOPTIONS, trigger->pid, NULL, TRACE_OPTIONS);
}

static void watch_for_entry(struct trigger *trigger)
{
	set_point(&trigger->points[ENTRY], trigger->pid, address_of_entry(trigger->pid), false);
}

static void reach_start(struct trigger *trigger, pid_t tid)
{
	if (trigger->counting)
		return;
	if (!trigger->options->trigger_repeat)
		clear_point(&trigger->points[START]);
	if (trigger->whole_call) {
		struct frame frame = read_frame(tid);

		if (!frame.return_address)
			die("cannot tell where %s returns to; give another stop address",
			    trigger->options->trigger_start);
		trigger->stack = frame.stack;
		set_point(&trigger->points[STOP], tid, frame.return_address, false);
	}
	trigger->counting = true;
	trigger->action(trigger->data, true);
}

/* A recursive call may return to the same address, but deeper in the stack. */
static void reach_stop(struct trigger *trigger, pid_t tid)
{
	if (!trigger->counting || (trigger->whole_call && read_frame(tid).stack < trigger->stack))
		return;
	trigger->counting = false;
	trigger->action(trigger->data, false);
	if (trigger->whole_call || !trigger->options->trigger_repeat)
		clear_point(&trigger->points[STOP]);
}

/* A trap may come after its breakpoint has been cleared. */
static void take_trap(struct trigger *trigger, pid_t tid, uint64_t address)
{
	for (int name = 0; name < NR_POINTS; name++) {
		const struct point *point = &trigger->points[name];

		if (point->fd < 0 || point->address != address)
			continue;
		if (name == ENTRY)
			reach_entry(trigger);
		else if (name == START)
			reach_start(trigger, tid);
		else
			reach_stop(trigger, tid);
	}
}

/*
 * arm64 gets past a breakpoint by turning them all off for one step. PTRACE_CONT
 * would cancel that step and leave them off, so a thread that still stands on
 * one is stepped, as is one that a signal took from there into its handler.
 */
static bool owes_step(const struct trigger *trigger, pid_t tid, int trap)
{
	uint64_t pc;

	if (!STEPS_PAST_BREAKPOINTS)
		return false;
	pc = read_frame(tid).pc;
	for (int name = 0; name < NR_POINTS; name++)
		if (trigger->points[name].address == pc)
			return true;
	return trap == TRAP_PERF || trap == STEPPED_INTO_HANDLER;
}

void trigger_stopped(struct trigger *trigger, pid_t tid, int status)
{
	int event = status >> 16, signal = event ? 0 : WSTOPSIG(status);
	siginfo_t trap = {};

	if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) {
		/* Job control: the thread stays stopped until somebody continues it. */
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
		return;
	}
	if (event == PTRACE_EVENT_EXEC) {
		trigger->replaced = trigger->executed;
		trigger->executed = true;
		if (!trigger->replaced)
			watch_for_entry(trigger);
	}
	if (signal == SIGTRAP)
		ptrace(PTRACE_GETSIGINFO, tid, NULL, &trap);
	if (trap.si_code == TRAP_PERF)
		take_trap(trigger, tid, (uintptr_t)trap.si_addr);
	if (trap.si_code == TRAP_PERF ||
	    (STEPS_PAST_BREAKPOINTS &&
	     (trap.si_code == TRAP_TRACE || trap.si_code == STEPPED_INTO_HANDLER)))
		signal = 0;
	ptrace(!event && owes_step(trigger, tid, trap.si_code) ? PTRACE_SINGLESTEP : PTRACE_CONT,
	       tid, NULL, (long)signal);
}

struct trigger *trigger_new(const struct options *options, pid_t pid, trigger_action *action,
			    void *data)
{
	struct trigger *trigger = xcalloc(1, sizeof(*trigger));

	if (!HAS_BREAKPOINTS)
		die("code triggers are for arm64 and x86-64; mark the code as a region, and use --regions");
	*trigger = (struct trigger) {
		.options = options, .pid = pid, .action = action, .data = data,
		.counting = !options_start_later(options),
	};
	for (int name = 0; name < NR_POINTS; name++)
		trigger->points[name].fd = -1;
	/* Until the triggers are set, pfmon may yet refuse them; then the command must not run. */
	if (ptrace(PTRACE_SEIZE, pid, NULL, TRACE_OPTIONS | PTRACE_O_EXITKILL))
		die("cannot trace the command for its triggers: %s; see kernel.yama.ptrace_scope",
		    strerror(errno));
	return trigger;
}

void trigger_explain(const struct trigger *trigger, struct result *result)
{
	if (!trigger)
		return;
	if (trigger->replaced)
		result_warn(result, "the command went on to execute another program, which had no triggers");
	else if (trigger->counting && trigger->options->trigger_stop)
		result_warn(result, "the stop trigger was not reached, so counting went on to the end");
}

void trigger_free(struct trigger *trigger)
{
	for (int name = 0; trigger && name < NR_POINTS; name++)
		clear_point(&trigger->points[name]);
	free(trigger);
}
