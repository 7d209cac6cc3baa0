// SPDX-License-Identifier: MIT
/*
 * The module's costs beside perf_event's. Documentation/performance.md has the
 * method. Usage: core_bench [--no-writes] [ROW]..., where a ROW may be a pattern.
 *
 * Runs on: exact silicon
 */
#include <fnmatch.h>
#include <glob.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "bench.h"

#ifdef __x86_64__
#define SAMPLE_TARGET		(2.0 / 3)
#define SAMPLE_READ_TARGET	(2.0 / 3)
#else
#define SAMPLE_TARGET		0.6
#define SAMPLE_READ_TARGET	0.5
#endif

/* "The same cost", to within the noise of timer ticks. */
#define UNCHANGED	1.02

enum {
	ADDED = 1,		/* less the cost of the workload without counters */
	NO_WRITES = 2,
	BYTES = 4,		/* the target is a size, not a ratio */
	AGAINST_OURS = 8,	/* the peer is the module too, with another variant */
	AGAINST_NONE = 16,	/* an idle module, against none */
};

static const struct row {
	const char *name, *title;
	void (*run)(struct trial *trial);
	int rounds;
	double target;
	int flags, variant, peer_variant;
} rows[] = {
	{ "switch", "Context switch out and in", bench_switch, 1000, 0.1, ADDED },
	{ "switch-reader", "The same, for a thread that reads without a system call",
	  bench_switch, 1000, 0.1, ADDED, READING },
	{ "switch-inherited", "Switch between tasks that inherited one context",
	  bench_switch_inherited, 1000, 0.5, ADDED },
	{ "start-stop", "Start and stop", bench_start_stop, 1000, 1.0 / 3 },
	{ "read", "Read by system call", bench_read, 1000, 0.5 },
	{ "reset", "Set the counts to zero", bench_reset, 1000, 0.5 },
	{ "period", "Change a period", bench_period, 1000, 0.5 },
	{ "other-call", "Whole system call of a thread that reads without one",
	  bench_other_call, 1000, UNCHANGED, NO_WRITES },
	{ "sample", "One sample", bench_sample, 800, SAMPLE_TARGET, ADDED },
	{ "sample-reader", "The same, for a thread that reads without a system call",
	  bench_sample_reader, 800, SAMPLE_TARGET, ADDED },
	{ "sample-read", "One sample that records four counters", bench_sample, 800,
	  SAMPLE_READ_TARGET, ADDED, PERF_SAMPLE_READ },
	{ "set-switch", "Set switch", bench_set_switch, 640, 0.2, ADDED, 2 },
	{ "lifecycle", "Create, program, load and start, stop and read, close",
	  bench_lifecycle, 1500, 0.5, 0, FUSED },
	{ "lifecycle-separate", "The same, with a call for each step",
	  bench_lifecycle, 1500, 0.5, 0, SEPARATE },
	{ "first", "The first of those, waits included", bench_first_use, 1 },
	{ "fork", "Added to a fork and exit", bench_fork, 200, 0.25, ADDED },
	{ "signal", "Signal to a handler that restarts, and back", bench_signal, 400, 2.0 / 3,
	  ADDED, FROZEN },
	{ "signal-running", "The same, with counters that never stop", bench_signal, 400, 2.0 / 3,
	  ADDED, RUNNING },
	{ "load-unload", "Load and start, then stop, read and unload",
	  bench_load_unload, 1000, 1.0 / 3 },
	{ "bystander", "Added to a switch between unmonitored tasks",
	  bench_bystander, 1000, 0, ADDED },
	{ "memory", "Bytes for each inheriting thread", bench_memory, 1, 4096,
	  ADDED | BYTES | NO_WRITES },
	{ "switch-crowd", "Switch with 1,000 monitored threads, against ours with one",
	  bench_switch, 2000, UNCHANGED, ADDED | AGAINST_OURS, CROWDED, INHERITING },
	{ "set-switch-1024", "Set switch among 1,024 sets, against ours among two",
	  bench_set_switch, 640, UNCHANGED, ADDED | AGAINST_OURS, 1024, 2 },
	{ "idle-switch", "Whole switch beside an idle module, against none",
	  bench_bystander, 1000, UNCHANGED, AGAINST_NONE | NO_WRITES },
	{ "idle-fork", "Whole fork and exit beside an idle module, against none",
	  bench_fork, 100, UNCHANGED, AGAINST_NONE | NO_WRITES },
};

#define NR_ROWS	(sizeof(rows) / sizeof(*rows))

struct figures {
	double ours, peer;
};

static struct {
	char path[128];
	long value;
} saved[4];

/* perf's finest rotation, and no lowering of the sample rate because probes are slow. */
static void save_and_change_settings(uint32_t pmu_type)
{
	glob_t pmus;

	strcpy(saved[0].path, SYSCTL("perf_cpu_time_max_percent"));
	strcpy(saved[1].path, SYSCTL("nmi_watchdog"));
	if (glob("/sys/bus/event_source/devices/*", 0, NULL, &pmus))
		errx(1, "perf_event has no PMUs");
	for (size_t i = 0; i < pmus.gl_pathc; i++) {
		char type[128];

		snprintf(type, sizeof(type), "%s/type", pmus.gl_pathv[i]);
		if (read_number(type) == pmu_type)
			snprintf(saved[2].path, sizeof(saved[2].path),
				 "%s/perf_event_mux_interval_ms", pmus.gl_pathv[i]);
	}
	globfree(&pmus);
	strcpy(saved[3].path, USER_ACCESS);
	for (int i = 0; i < 4; i++)
		saved[i].value = read_number(saved[i].path);
	must(write_number(saved[0].path, 0), saved[0].path);
	must(write_number(saved[2].path, SLICE_NS / 1000000), "perf_event_mux_interval_ms");
}

static void restore_setting(int i)
{
	if (read_number(saved[i].path) != saved[i].value)
		write_number(saved[i].path, saved[i].value);
}

/* In a process of its own, once leases and perf's scheduler hooks have lapsed. */
static struct cost measure(const struct row *row, enum source source, int variant, int divisor)
{
	static struct cost *shared;
	struct trial trial = { source, (row->rounds + divisor - 1) / divisor, variant };
	int status;

	if (!shared)
		shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	*shared = (struct cost){};
	trial.cost = shared;
	usleep(1500000);
	fflush(stdout);
	if (!fork()) {
		row->run(&trial);
		_exit(0);
	}
	wait(&status);
	restore_setting(1);
	restore_setting(3);
	if (status || !shared->operations) {
		warnx("%s: the measurement failed", row->name);
		return (struct cost){ NAN, NAN, NAN };
	}
	return *shared;
}

static double per_operation(struct cost cost, struct cost base, bool writes)
{
	return (writes ? cost.writes - base.writes : cost.amount - base.amount) / cost.operations;
}

static struct figures compare_idle(const struct row *row)
{
	struct figures figures = { NAN, NAN };
	struct cost none = {};

	measure(row, MODULE, row->variant, row->rounds);
	figures.ours = per_operation(measure(row, NOBODY, row->variant, 1), none, false);
	if (!system("rmmod perfmon")) {
		figures.peer = per_operation(measure(row, NOBODY, row->variant, 1), none, false);
		if (system("modprobe perfmon"))
			errx(1, "perfmon.ko does not load again");
	}
	return figures;
}

static struct figures compare(const struct row *row, bool writes)
{
	int divisor = writes ? 16 : 1;
	struct cost base = {}, ours, peer;

	if (row->flags & AGAINST_NONE)
		return compare_idle(row);
	if (row->flags & ADDED)
		base = measure(row, NOBODY, row->variant, divisor);
	ours = measure(row, MODULE, row->variant, divisor);
	if (row->flags & AGAINST_OURS)
		peer = measure(row, MODULE, row->peer_variant, divisor);
	else
		peer = measure(row, PERF, row->variant, divisor);
	return (struct figures){ per_operation(ours, base, writes),
				 per_operation(peer, base, writes) };
}

static void print_number(double number, int width, int decimals)
{
	if (isnan(number))
		printf("%*s", width, "-");
	else
		printf("%*.*f", width, decimals, number);
}

static void print_row(const struct row *row, struct figures cost, struct figures writes)
{
	double ratio = cost.peer > 0 ? cost.ours / cost.peer : NAN;
	double judged = row->flags & BYTES ? cost.ours : ratio;
	const char *verdict = isnan(judged) ? "FAILED" : judged <= row->target ? "met" : "MISSED";

	printf("%-19s", row->name);
	print_number(cost.ours, 9, 0);
	print_number(cost.peer, 9, 0);
	print_number(ratio, 7, 3);
	print_number(row->target ?: NAN, 7, row->flags & BYTES ? 0 : 3);
	printf(" %-6s", row->target ? verdict : "");
	print_number(writes.ours, 7, 1);
	print_number(writes.peer, 7, 1);
	printf("  %s\n", row->title);
	fflush(stdout);
}

static bool select_rows(const char *pattern, bool *selected)
{
	bool any = false;

	for (size_t i = 0; i < NR_ROWS; i++)
		if (!fnmatch(pattern, rows[i].name, 0))
			selected[i] = any = true;
	return any;
}

static int list_rows(void)
{
	fprintf(stderr, "usage: core_bench [--no-writes] [ROW]...\n");
	for (size_t i = 0; i < NR_ROWS; i++)
		fprintf(stderr, "  %-19s %s\n", rows[i].name, rows[i].title);
	return 2;
}

int main(int argc, char **argv)
{
	bool no_writes = argc > 1 && !strcmp(argv[1], "--no-writes"), selected[NR_ROWS] = {};
	struct figures writes[NR_ROWS];
	struct pfm_info info = device_info();
	bool failed = false;

	for (int i = 1 + no_writes; i < argc; i++)
		if (!select_rows(argv[i], selected))
			return list_rows();
	if (argc == 1 + no_writes)
		select_rows("*", selected);
	if (!info.version || info.state != PFM_PMU_READY)
		errx(1, "perfmon.ko is not loaded, or has no PMU to drive");
	must(pin(0, sched_getcpu()), "sched_setaffinity");
	save_and_change_settings(info.pmu_type);

	for (size_t i = 0; i < NR_ROWS; i++)
		writes[i] = (struct figures){ NAN, NAN };
	/* A pass of its own, because counting writes can cost instructions. */
	if (!no_writes && meter_writes_on()) {
		for (size_t i = 0; i < NR_ROWS; i++)
			if (selected[i] && !(rows[i].flags & NO_WRITES))
				writes[i] = compare(&rows[i], true);
		meter_writes_off();
	}
	printf("Four counters, %ld CPU(s)%14s%35s\n", sysconf(_SC_NPROCESSORS_ONLN),
	       emulated() ? "instructions" : "nanoseconds", "PMU writes");
	printf("%-19s%9s%9s%7s%7s%14s%7s\n", "", "ours", "perf", "ratio", "target", "ours", "perf");
	for (size_t i = 0; i < NR_ROWS; i++) {
		if (selected[i]) {
			struct figures cost = compare(&rows[i], false);

			print_row(&rows[i], cost, writes[i]);
			failed |= isnan(cost.ours) || isnan(cost.peer);
		}
	}
	restore_setting(0);
	restore_setting(2);
	return failed;
}
