// SPDX-License-Identifier: MIT
#include "measure.h"

#include <err.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "kmod/machine.h"

#define PERF_INTERVAL "/sys/bus/event_source/devices/cpu/perf_event_mux_interval_ms"

struct child {
	pid_t pid;
	int gate;
};

static const uint64_t *signals(void)
{
	static const uint64_t amd[] = { 0xc2, 0x129, 0x229 }, intel[] = { 0xc4, 0x81d0, 0x82d0 };
	char text[4096];

	return strstr(read_text("/proc/cpuinfo", text, sizeof(text)), "GenuineIntel") ? intel : amd;
}

const char *event_list(int nr)
{
	static char list[NR_EVENTS * 16];
	const uint64_t *codes = signals();
	char *end = list;

	for (int i = 0; i < nr; i++)
		end += sprintf(end, ",r%llx:u", (unsigned long long)codes[i % NR_SIGNALS]);
	return list + 1;
}

static struct child hold(const char *const *command)
{
	int gate[2];
	pid_t pid;
	char byte;

	if (pipe2(gate, O_CLOEXEC))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (pid) {
		close(gate[0]);
		return (struct child){ pid, gate[1] };
	}
	close(gate[1]);
	/* The same addresses, so that the truth is the same on every run. */
	personality(ADDR_NO_RANDOMIZE);
	if (dup2(open("/dev/null", O_WRONLY), 1) == 1 && read(gate[0], &byte, 1) == 1)
		execvp(command[0], (char **)command);
	_exit(127);
}

static void release(struct run *run, struct child child, const char *const *command)
{
	struct rusage usage;
	int status;

	if (write(child.gate, "", 1) != 1 || wait4(child.pid, &status, 0, &usage) < 0 || status)
		errx(1, "%s failed", command[0]);
	close(child.gate);
	run->cpu_ns = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
		      (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3;
}

void run_ours(struct run *run, const char *const *command, int nr_events, const char *policy,
	      uint64_t seed)
{
	struct child child = hold(command);
	struct pfmon *mon = pfmon_new(event_list(nr_events), &(struct pfmon_options){
		.size = sizeof(struct pfmon_options),
		.flags = PFMON_INHERIT,
		.target = PFMON_TARGET_EXEC,
		.pid = child.pid,
		.source = PFMON_SOURCE_MODULE,
		.mux_policy = policy,
		.mux_seed = seed,
	});

	run->nr_sets = pfmon_plan(mon);
	if (run->nr_sets < 0 || pfmon_attach(mon))
		errx(1, "%s", pfmon_error());
	release(run, child, command);
	if (pfmon_read(mon, run->counts, nr_events))
		errx(1, "%s", pfmon_error());
	pfmon_close(mon);
}

/* As perf stat does it: an event each, inherited, and scaled by time. */
void run_perf(struct run *run, const char *const *command, int interval_ms)
{
	long usual_ms = read_number(PERF_INTERVAL);
	const uint64_t *codes = signals();
	struct child child;
	int fds[NR_EVENTS];

	/* The module keeps its counters for a moment after its last use. */
	sleep(3);
	if (interval_ms && write_number(PERF_INTERVAL, interval_ms))
		errx(1, "cannot write " PERF_INTERVAL);
	child = hold(command);
	for (int i = 0; i < NR_EVENTS; i++) {
		struct perf_event_attr attr = perf_attr(codes[i % NR_SIGNALS], USER);

		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr.disabled = attr.enable_on_exec = attr.inherit = 1;
		fds[i] = perf_open(&attr, child.pid, -1, -1);
		if (fds[i] < 0)
			errx(1, "perf_event_open: %s", strerror(-fds[i]));
	}
	release(run, child, command);
	for (int i = 0; i < NR_EVENTS; i++) {
		struct { uint64_t raw, enabled, running; } got;

		if (read(fds[i], &got, sizeof(got)) != sizeof(got))
			err(1, "read");
		close(fds[i]);
		run->counts[i] = (struct pfmon_count){
			.value = got.running ? (double)got.raw * got.enabled / got.running : 0,
			.coverage = (double)got.running / got.enabled,
			.flags = got.running ? PFMON_COUNTED : 0,
		};
	}
	write_number(PERF_INTERVAL, usual_ms);
}
