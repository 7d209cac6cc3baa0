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
	uint64_t stack, return_address;
};

/* The return address is right on a function's first instruction only. */
static struct frame read_frame(pid_t tid)
{
#if defined(__x86_64__) || defined(__aarch64__)
	struct user_regs_struct regs = {};

	ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &(struct iovec) { &regs, sizeof(regs) });
#ifdef __x86_64__
	return (struct frame) { regs.rsp, ptrace(PTRACE_PEEKDATA, tid, regs.rsp, NULL) };
#else
	return (struct frame) { regs.sp, regs.regs[30] };
#endif
#else
	die("on this processor a trigger cannot stop at a return; give another stop address");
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
	ptrace(PTRACE_SETOPTIONS, trigger->pid, NULL, TRACE_OPTIONS);
}

static void reach_start(struct trigger *trigger, pid_t tid)
{
	if (trigger->counting)
		return;
	if (!trigger->options->trigger_repeat)
		clear_point(&trigger->points[START]);
	if (trigger->whole_call) {
		struct frame frame = read_frame(tid);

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

/* Whether the trap was one of ours. It may come after its breakpoint has been cleared. */
static bool take_trap(struct trigger *trigger, pid_t tid)
{
	siginfo_t info = {};

	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) || info.si_code != TRAP_PERF)
		return false;
	for (int name = 0; name < NR_POINTS; name++) {
		const struct point *point = &trigger->points[name];

		if (point->fd < 0 || point->address != (uintptr_t)info.si_addr)
			continue;
		if (name == ENTRY)
			reach_entry(trigger);
		else if (name == START)
			reach_start(trigger, tid);
		else
			reach_stop(trigger, tid);
	}
	return true;
}

void trigger_stopped(struct trigger *trigger, pid_t tid, int status)
{
	int event = status >> 16, signal = WSTOPSIG(status);

	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
		/* Job control: the thread stays stopped until somebody continues it. */
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
		return;
	}
	if (event == PTRACE_EVENT_EXEC) {
		if (!trigger->executed)
			set_point(&trigger->points[ENTRY], tid, address_of_entry(tid), false);
		trigger->replaced = trigger->executed;
		trigger->executed = true;
	}
	if (event || (signal == SIGTRAP && take_trap(trigger, tid)))
		signal = 0;
	ptrace(PTRACE_CONT, tid, NULL, (long)signal);
}

struct trigger *trigger_new(const struct options *options, pid_t pid, trigger_action *action,
			    void *data)
{
	struct trigger *trigger = xcalloc(1, sizeof(*trigger));

	*trigger = (struct trigger) {
		.options = options, .pid = pid, .action = action, .data = data,
		.counting = !options->trigger_start,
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
