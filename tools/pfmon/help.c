// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "options.h"

static const char *const lines[] = {
	"Examples:",
	"  pfmon -- xz -k file                        count a useful handful of events",
	"  pfmon -e instructions,cycles:k -- ./app    count these",
	"  pfmon -m cache --per-thread -- ./app       miss ratios for each thread",
	"  pfmon -p 1234 -t 5                         five seconds of a running process",
	"  pfmon --sample -g --save=run -- ./app      profile it; then pfmon-report --html=run.html run",
	"  mpiexec -n 4 pfmon --save=run -m ipc -- ./solver && pfmon-report run",
	"",
	"Usage: pfmon [OPTION]... [--] [COMMAND [ARGUMENT]...]",
	"",
	"Events",
	"  -e, --events=EV,...     in perf's, libpfm4's or PAPI's spelling; {a,b} stay together",
	"  -c, --event-file=FILE   a PerfSuite event list, or one name on each line",
	"  -m, --metric=METRIC     ipc, branch, cache, tlb, flops, memory, or 'name=expression'",
	"  -u, -k                  user level (the default), kernel level; -uk is both",
	"  --priv-levels=u,uk,...  the same, for each event",
	"  -l, -L[REGEX]           list events: names alone, or with descriptions",
	"  -i EVENT, -I            describe an event; say what serves each PMU, and why",
	"  --check-events-only     show how the events would be counted, and run nothing",
	"More events than counters",
	"  --exact                 run the command once for each set, and estimate nothing",
	"  --mux-policy=NAME[:P,...]  --mux-slice=100us  --mux-seed=N  --mux-trace=FILE",
	"  --switch-timeout=MS     each -e is a set, and has turns this long",
	"What and when",
	"  -p, --attach-task=PID   a running process or thread",
	"  -a, --system-wide       all CPUs; or --cpu-list=0,2-5, and --pin-command to those",
	"  --no-follow             the first thread alone, without threads and children",
	"  -t, --session-timeout=S stop after S seconds",
	"  --trigger-start-delay=S start after S seconds; --dont-start: on SIGUSR1",
	"  --trigger-code-start-address=FUNCTION  --trigger-code-stop-address=FUNCTION",
	"                          the same function for both counts one call to it",
	"  --trigger-code-repeat   ... every time",
	"  -r, --repeat=N          run N times, and show the mean and the spread",
	"Profiles",
	"  --sample                sample each event; or choose --long-smpl-periods=N,...",
	"  -g, --call-graph=dwarf  with callers: by frame pointer, or for code built without one",
	"  --smpl-show-top=N  --smpl-cum-threshold=PERCENT  --smpl-outfile=FILE",
	"Results, on standard error",
	"  --per-thread  --per-cpu  --regions  --print-interval=MS",
	"  -x SEPARATOR, --json    perf stat's CSV, or JSON",
	"  -o, --outfile=FILE      write them here; --append adds to it",
	"  --save=DIRECTORY        keep them for pfmon-report, a file for each rank",
	"  --with-header  --show-time  --no-cmd-output  -v, --verbose",
};

void options_help(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		puts(lines[i]);
	puts("\nThe exit status is the command's, or 125 if pfmon failed. See pfmon(1).");
}
