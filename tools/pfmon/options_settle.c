// SPDX-License-Identifier: MIT
/* Which options go together, and the target that they add up to. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "options.h"

static void refuse_if(bool wrong, const char *message)
{
	if (wrong)
		die("%s", message);
}

static void check_target(const struct options *o)
{
	bool own_command = o->command && !o->attach && !o->system_wide;

	refuse_if(!o->command && !o->attach && !o->system_wide && o->action == ACTION_MEASURE,
		  "nothing to measure; give a command, -p PID or --system-wide (see pfmon --help)");
	refuse_if(o->attach && o->system_wide,
		  "-p and --system-wide are two targets; choose one");
	refuse_if(o->pin_command && !(o->monitor.cpus && o->command),
		  "--pin-command needs a command and --cpu-list");
	refuse_if(o->per_cpu && !o->system_wide, "--per-cpu needs --system-wide or --cpu-list");
	refuse_if(o->per_thread && o->system_wide,
		  "--system-wide counts CPUs, not threads; use --per-cpu in place of --per-thread");
	refuse_if(o->regions && !own_command,
		  "--regions needs a command to run, without -p or --system-wide");
	refuse_if(options_triggers(o) && (!o->command || o->attach),
		  "code triggers are set as a program starts; give a command, without -p");
	refuse_if(o->trigger_repeat && !(o->trigger_start && o->trigger_stop),
		  "--trigger-code-repeat needs both a start and a stop address");
	refuse_if(o->delay_ns && (o->trigger_start || o->dont_start),
		  "--trigger-start-delay is one way to start; leave out the start address and --dont-start");
	refuse_if(o->regions && (options_start_later(o) || o->trigger_stop || o->interval_ns ||
				 o->no_follow || o->mux_trace),
		  "under --regions the markers do the counting; leave out triggers, delays, intervals, --no-follow and --mux-trace");
}

static void check_reruns(const struct options *o)
{
	if (!options_rerun(o) || o->action != ACTION_MEASURE)
		return;
	refuse_if(!o->command || o->attach,
		  "--exact and --repeat run a command again; give one, without -p");
	refuse_if(o->per_thread || o->per_cpu || o->regions || o->interval_ns || o->mux_trace,
		  "--exact and --repeat give totals; for threads, CPUs, regions, intervals or a trace, run once");
}

static void check_output(const struct options *o)
{
	refuse_if(o->append && !o->outfile, "--append needs --outfile");
	refuse_if(o->interval_ns && o->interval_ns < NSEC_PER_MSEC,
		  "--print-interval must be at least 1 ms");
	refuse_if(o->interval_ns && (o->per_thread || o->per_cpu) && o->format == FORMAT_CSV,
		  "with -x, intervals and threads or CPUs have different columns; choose one, or use --json");
}

/* /proc opens a thread's directory too, though it lists only processes. */
static bool is_process(pid_t pid)
{
	FILE *status = open_proc(pid, "status");
	bool process = true;
	char *line = NULL;
	size_t size = 0;

	while (status && getline(&line, &size, status) > 0)
		if (!strncmp(line, "Tgid:", 5))
			process = strtol(line + 5, NULL, 10) == pid;
	if (status)
		fclose(status);
	free(line);
	return process;
}

static enum pfmon_target choose_target(const struct options *o)
{
	if (o->system_wide)
		return PFMON_TARGET_CPUS;
	if (o->attach)
		return !o->no_follow && is_process(o->attach) ? PFMON_TARGET_PROCESS :
								PFMON_TARGET_THREAD;
	return options_start_later(o) ? PFMON_TARGET_THREAD : PFMON_TARGET_EXEC;
}

void options_settle(struct options *o)
{
	struct pfmon_options *monitor = &o->monitor;

	check_target(o);
	check_reruns(o);
	check_output(o);

	monitor->target = choose_target(o);
	monitor->pid = o->system_wide ? 0 : o->attach ?: getpid();
	if (!o->system_wide && !o->no_follow)
		monitor->flags |= PFMON_INHERIT;
	if (!o->system_wide && !o->regions && (o->per_thread || (o->save && !options_rerun(o))))
		monitor->flags |= PFMON_PER_THREAD;
	if (o->lists_are_sets && !monitor->mux_policy)
		monitor->mux_policy = "round-robin";
	if (o->mux_trace)
		monitor->flags |= PFMON_TRACE_SLICES;
}
