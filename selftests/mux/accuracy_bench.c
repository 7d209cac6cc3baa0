// SPDX-License-Identifier: MIT
/*
 * accuracy_bench [--traces | PROGRAM...]: the error and the overhead of each policy
 * and of perf_event, the honesty of the intervals, and what a replay predicts.
 * It leaves PROGRAM.trace in TMPDIR, and with --traces does only that.
 * Only the emulated x86 PMU has events that do not follow its clock.
 * Runs on: x86_64:exact
 */
#include <err.h>
#include <linux/perfmon.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../tools/mux/score.h"
#include "measure.h"
#include "util.h"

/* The default was chosen on one half of the suite, and is reported on the other. */
enum half { CHOOSE, REPORT, NR_HALVES };

#define MADE_UP(name, half) { name, half, { "./workload", name } }

static const struct program {
	const char *name;
	enum half half;
	const char *command[6];
} suite[] = {
	MADE_UP("steady", CHOOSE),
	MADE_UP("phased", CHOOSE),
	MADE_UP("shorter", CHOOSE),
	MADE_UP("at-slice", CHOOSE),
	MADE_UP("at-round", CHOOSE),
	MADE_UP("at-24ms", CHOOSE),
	MADE_UP("bursty", CHOOSE),
	MADE_UP("threads", CHOOSE),
	{ "xz", CHOOSE, { "xz", "-T1", "-2", "-kc", "words" } },
	{ "sort", CHOOSE, { "sort", "--parallel=1", "words", "words" } },

	MADE_UP("restless", REPORT),
	MADE_UP("short", REPORT),
	MADE_UP("near-slice", REPORT),
	MADE_UP("at-4ms", REPORT),
	MADE_UP("spiky", REPORT),
	MADE_UP("sleeping", REPORT),
	{ "processes", REPORT, { "dash", "-c", "for i in $(seq 60); do /bin/true; done" } },
	{ "gzip", REPORT, { "gzip", "-c", "words" } },
	{ "python", REPORT, { "python3", "-Sc", "sorted(str(i * i) for i in range(50000))" } },
	{ "factor", REPORT, { "factor", "1000000000100000000002379" } },
};

/* The default's runs come to 200 over the suite. */
static const struct method {
	const char *name;
	int runs;
	int perf_ms;	/* -1 for ours, and 0 for perf's default */
} methods[] = {
	{ PFM_DEFAULT_POLICY, 10, -1 },
	{ "shuffle", 2, -1 },
	{ "jitter", 2, -1 },
	{ "round-robin", 1, -1 },
	{ "rate-of-change", 1, -1 },
	{ "variance", 1, -1 },
	{ "perf", 2, 0 },
	{ "perf-1ms", 2, 1 },
};

#define NR_METHODS	ARRAY_SIZE(methods)
#define DEFAULT		0
#define PERF		6

static struct summary {
	int programs;
	double errors, overheads, worst, worst_overhead;
} summaries[NR_HALVES][NR_METHODS];

static struct tally default_tally;
static double worst_loss = -INFINITY, worst_prediction = 1;

static void write_words(void)
{
	FILE *file = fopen("words", "w");

	srand48(1);
	for (int i = 0; file && i < 40000; i++)
		fprintf(file, "%lx%c", (long)(pow(drand48(), 4) * 50000) * 7919, i % 2 ? '\n' : ' ');
	if (!file || fclose(file))
		err(1, "words");
}

static double overhead_of(const struct run *run, const struct run *truth)
{
	return 100 * (run->cpu_ns / truth->cpu_ns - 1);
}

static struct score measure(const struct program *program, size_t index, const struct run *truth,
			    int *nr_sets)
{
	struct summary *summary = &summaries[program->half][index];
	const struct method *method = &methods[index];
	struct tally tally = {};
	double overhead = 0;
	struct score score;
	struct run run;

	for (int seed = 1; seed <= method->runs; seed++) {
		if (method->perf_ms >= 0) {
			run_perf(&run, program->command, method->perf_ms);
		} else {
			run_ours(&run, program->command, NR_EVENTS, method->name,
				 100 * (program - suite) + seed);
			*nr_sets = run.nr_sets;
		}
		overhead += overhead_of(&run, truth) / method->runs;
		for (int i = 0; i < NR_EVENTS; i++) {
			tally_add(&tally, &run.counts[i], truth->counts[i % NR_SIGNALS].value);
			if (index == DEFAULT)
				tally_add(&default_tally, &run.counts[i],
					  truth->counts[i % NR_SIGNALS].value);
		}
	}
	score = tally_score(&tally);
	printf("  %-16s %7.2f%% %7.1f%% %8.2f%%", method->name, score.error, score.worst, overhead);
	if (index == DEFAULT)
		printf(" %6.1f%% %6.1f", score.held, score.width);
	putchar('\n');

	summary->programs++;
	summary->errors += score.error;
	summary->overheads += overhead;
	summary->worst = fmax(summary->worst, score.worst);
	summary->worst_overhead = fmax(summary->worst_overhead, overhead);
	return score;
}

/* This and the replay go through the commands, as a user would. */
static void record(const struct program *program)
{
	char *line = xasprintf("setarch -R pfmon --outfile=/dev/null -e %s --mux-trace=%s.trace "
			       "--mux-policy=round-robin --mux-slice=25us --",
			       event_list(NR_SIGNALS), program->name);

	for (const char *const *word = program->command; *word; word++)
		line = xasprintf("%s '%s'", line, *word);
	if (system(xasprintf("%s >/dev/null", line)))
		errx(1, "cannot trace %s", program->name);
}

static double predict(const struct program *program, int nr_sets)
{
	FILE *output = popen(xasprintf("pfmon-mux --format=csv --policy=%s --events=%d --counters=%d "
				       "--runs=200 %s.trace | tail -1 | cut -d, -f6",
				       PFM_DEFAULT_POLICY, NR_EVENTS,
				       (NR_EVENTS + nr_sets - 1) / nr_sets, program->name), "r");
	double error;

	if (!output || fscanf(output, "%lf", &error) != 1 || pclose(output))
		errx(1, "cannot replay %s", program->name);
	return error;
}

static void study(const struct program *program)
{
	struct score scores[NR_METHODS];
	struct run truth;
	double predicted;
	int nr_sets = 0;

	/* A program's first run may differ: Python's writes its bytecode. */
	for (int i = 0; i < 2; i++)
		run_ours(&truth, program->command, NR_SIGNALS, NULL, 0);
	if (truth.counts[0].flags & PFMON_ESTIMATED)
		errx(1, "the truth itself was multiplexed");
	printf("%-10s %4.0f ms %8s %8s %9s %7s %6s\n", program->name, truth.cpu_ns / 1e6, "error",
	       "worst", "overhead", "held", "width");
	for (size_t i = 0; i < NR_METHODS; i++)
		scores[i] = measure(program, i, &truth, &nr_sets);
	record(program);
	predicted = predict(program, nr_sets);
	printf("  %-16s %7.2f%%  (%d sets)\n", "default, replayed", predicted, nr_sets);

	worst_loss = fmax(worst_loss, scores[DEFAULT].error - scores[PERF].error);
	worst_prediction = fmax(worst_prediction, exp(fabs(log(predicted / scores[DEFAULT].error))));
}

static void summarise(enum half half, const char *title)
{
	const struct summary *perf = &summaries[half][PERF];

	if (!perf->programs)
		return;
	printf("\n%-18s %8s %8s %9s %8s %8s\n", title, "error", "worst", "overhead", "at most",
	       "of perf");
	for (size_t i = 0; i < NR_METHODS; i++) {
		const struct summary *summary = &summaries[half][i];

		printf("  %-16s %7.2f%% %7.1f%% %8.2f%% %7.2f%% %8.3f\n", methods[i].name,
		       summary->errors / summary->programs, summary->worst,
		       summary->overheads / summary->programs, summary->worst_overhead,
		       summary->errors / perf->errors);
	}
}

static void study_long_run(void)
{
	static const char *const command[] = { "./workload", "long", NULL };
	struct tally tally = {};
	struct run truth, run;

	run_ours(&truth, command, NR_SIGNALS, NULL, 0);
	run_ours(&run, command, NR_EVENTS, NULL, 1);
	for (int i = 0; i < NR_EVENTS; i++)
		tally_add(&tally, &run.counts[i], truth.counts[i % NR_SIGNALS].value);
	printf("A run of %.1f s under the default: error %.2f%%, overhead %.2f%%\n",
	       truth.cpu_ns / 1e9, tally_score(&tally).error, overhead_of(&run, &truth));
}

static bool wanted(const char *name, char **names)
{
	for (char **other = names; *other; other++)
		if (!strcmp(*other, name))
			return true;
	return !*names;
}

int main(int argc, char **argv)
{
	char *workload = realpath("workload", NULL);
	struct score score;
	size_t estimates;

	if (!workload || chdir(getenv("TMPDIR") ?: "/tmp") || symlink(workload, "workload"))
		err(1, "cannot put the workload in TMPDIR");
	setenv("PYTHONHASHSEED", "0", 1);
	setvbuf(stdout, NULL, _IOLBF, 0);
	write_words();
	if (argc == 2 && !strcmp(argv[1], "--traces")) {
		for (size_t i = 0; i < ARRAY_SIZE(suite); i++)
			record(&suite[i]);
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(suite); i++)
		if (wanted(suite[i].name, argv + 1))
			study(&suite[i]);
	summarise(CHOOSE, "Chosen on");
	summarise(REPORT, "Reported on");

	estimates = default_tally.nr;
	score = tally_score(&default_tally);
	printf("\nThe default's intervals, over %zu runs: %.1f%% held, %.1f times the RMS error\n",
	       estimates / NR_EVENTS, score.held, score.width);
	printf("Its error less perf's, on the program where that is most: %+.2f points\n", worst_loss);
	printf("Its replay and its live error differ by at most a factor of %.2f\n", worst_prediction);
	if (wanted("long", argv + 1))
		study_long_run();
	return 0;
}
