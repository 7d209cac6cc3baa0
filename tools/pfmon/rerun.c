// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "input.h"
#include "rerun.h"
#include "session.h"

/* One event over the runs that counted it. */
struct series {
	unsigned int nr;
	struct count sum;
	double mean, squares;	/* Welford's running sums */
};

struct times {
	unsigned int nr_sessions, nr_started;
	uint64_t elapsed_ns, counting_ns, user_ns, system_ns;
};

/* One run, which under --exact is a session for each set. */
struct run {
	struct count *counts;
	struct times times;
};

struct tally {
	unsigned int nr_runs;
	struct series *series;
	struct times times;
};

struct reruns {
	struct job *job;
	struct input input;
	int signals;
	struct run run;			/* the one in hand */
	struct tally started, unstarted;	/* by whether counting ever was */
	unsigned int nr_sessions;
	int first_status, exit_status;
};

/* A target that slept all through the counting did nothing, and that belongs in a mean. */
static void series_add(struct series *series, const struct count *count, bool started)
{
	double distance = (double)count->value - series->mean;

	if (!count->counted && (count->enabled_ns || !started)) {
		if (!series->sum.counted && count->enabled_ns)
			series->sum = *count;
		return;
	}
	if (count->counted && !series->sum.counted)
		series->sum = (struct count) {};
	count_add(&series->sum, count);
	series->mean += distance / ++series->nr;
	series->squares += distance * ((double)count->value - series->mean);
}

/* Student's t at 97.5%: a table, then a series in 1/n that is within 0.3% of it. */
static double student(unsigned int freedom)
{
	static const double table[] = { 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365 };

	if (freedom <= ARRAY_SIZE(table))
		return table[freedom - 1];
	return 1.96 + 2.372 / freedom + 2.823 / ((double)freedom * freedom);
}

static uint64_t share(uint64_t sum, unsigned int nr)
{
	return (sum + nr / 2) / nr;
}

/*
 * The runs' scatter holds the error of multiplexing only if each drew its own schedule.
 * Otherwise that error stays, and so it does where a run was too short to know it.
 */
static struct count series_mean(const struct series *series, bool one_schedule)
{
	struct count count = series->sum;
	unsigned int nr = series->nr;
	uint64_t margin;

	if (nr < 2 || !count.counted)
		return count;
	count.value = share(count.value, nr);
	count.raw = share(count.raw, nr);
	count.low = one_schedule ? share(count.low, nr) : count.value;
	count.high = one_schedule ? share(count.high, nr) : count.value;
	count.running_ns = share(count.running_ns, nr);
	count.enabled_ns = share(count.enabled_ns, nr);
	count.spread = sqrt(series->squares / (nr - 1));
	margin = (uint64_t)ceil(student(nr - 1) * count.spread / sqrt(nr));
	count.low = count.low > margin ? count.low - margin : 0;
	count.high += margin;
	return count;
}

static void times_add(struct times *sum, const struct times *part)
{
	sum->nr_sessions += part->nr_sessions;
	sum->nr_started += part->nr_started;
	sum->elapsed_ns += part->elapsed_ns;
	sum->counting_ns += part->counting_ns;
	sum->user_ns += part->user_ns;
	sum->system_ns += part->system_ns;
}

static void keep_session(struct run *run, struct result *result)
{
	run->counts = run->counts ?: xcalloc(result->nr_events, sizeof(*run->counts));
	for (size_t i = 0; i < result->nr_events; i++) {
		count_add(&run->counts[i], &result->totals[i]);
		result->totals[i] = (struct count) {};
	}
	times_add(&run->times, &(struct times) {
		1, result->counting_ns != 0,
		result->elapsed_ns, result->counting_ns, result->user_ns, result->system_ns,
	});
}

static void keep_run(struct reruns *reruns)
{
	const struct run *run = &reruns->run;
	size_t nr_events = reruns->job->result.nr_events;
	bool started = run->times.nr_started == run->times.nr_sessions;
	struct tally *tally = started ? &reruns->started : &reruns->unstarted;

	tally->series = tally->series ?: xcalloc(nr_events, sizeof(*tally->series));
	for (size_t i = 0; i < nr_events; i++)
		series_add(&tally->series[i], &run->counts[i], started);
	times_add(&tally->times, &run->times);
	tally->nr_runs++;
}

static void take_means(struct job *job, const struct tally *tally)
{
	const struct pfmon_options *monitor = &job->options.monitor;
	const struct times *times = &tally->times;
	struct result *result = &job->result;

	for (size_t i = 0; i < result->nr_events; i++) {
		const struct series *series = &tally->series[i];

		result->totals[i] = series_mean(series, monitor->mux_seed || monitor->mux_policy);
		if (!series->sum.counted || series->nr == tally->nr_runs)
			continue;
		result->totals[i].only_runs = series->nr;
		result_warn(result, "%s was counted in only %u of %u runs, and its mean is theirs",
			    result->events[i].name, series->nr, tally->nr_runs);
	}
	result->nr_runs = tally->nr_runs;
	result->elapsed_ns = share(times->elapsed_ns, times->nr_sessions);
	result->counting_ns = share(times->counting_ns, times->nr_started ?: 1);
	result->user_ns = share(times->user_ns, times->nr_sessions);
	result->system_ns = share(times->system_ns, times->nr_sessions);
}

/* False if no more runs should follow. One that is unlike the first is left out. */
static bool run_once(struct reruns *reruns, int set)
{
	struct result *result = &reruns->job->result;
	struct session session = {
		.job = reruns->job,
		.signals = reruns->signals,
		.input = input_begin_run(&reruns->input),
		.set = set,
	};
	unsigned int number = ++reruns->nr_sessions;
	int status;

	session_run(&session);
	status = session_finish(&session);
	input_end_run(&reruns->input);
	if (number == 1)
		reruns->first_status = status;
	reruns->exit_status = reruns->exit_status ?: status;
	if (number == 1 || (!session.ended_by && status == reruns->first_status))
		keep_session(&reruns->run, result);
	if (session.ended_by)
		result_warn(result, "run %u was interrupted%s", number,
			    number == 1 ? "" : ", and is left out");
	else if (status != reruns->first_status)
		result_warn(result, "run %u ended with status %d, the first with %d; it is left out, and was the last",
			    number, status, reruns->first_status);
	return !session.ended_by && status == reruns->first_status;
}

void rerun_all(struct job *job, int signals)
{
	struct reruns reruns = { .job = job, .signals = signals };
	struct result *result = &job->result;
	bool more = true;
	int set;

	input_open(&reruns.input);
	for (unsigned int round = 0; more && round < job->options.repeat; round++) {
		set = 0;
		do
			more = run_once(&reruns, job->options.exact ? set : ALL_SETS);
		while (more && job->options.exact && ++set < job->nr_sets);
		if (more || !round)
			keep_run(&reruns);
		free(reruns.run.counts);
		reruns.run = (struct run) {};
	}
	take_means(job, reruns.started.nr_runs ? &reruns.started : &reruns.unstarted);
	if (reruns.unstarted.nr_runs)
		result_warn(result, "%u of %u runs ended before counting was started%s",
			    reruns.unstarted.nr_runs, reruns.unstarted.nr_runs + reruns.started.nr_runs,
			    reruns.started.nr_runs ? "; the means are those of the rest" : "");
	result->exit_status = reruns.exit_status;
	free(reruns.started.series);
	free(reruns.unstarted.series);
}
