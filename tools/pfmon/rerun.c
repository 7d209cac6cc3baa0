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

struct reruns {
	struct job *job;
	struct input input;
	int signals;
	struct series *series;
	unsigned int nr_sessions;
	uint64_t elapsed_ns, counting_ns, user_ns, system_ns;
	int first_status, exit_status;
};

static void series_add(struct series *series, const struct count *count)
{
	double distance = (double)count->value - series->mean;

	if (!count->counted) {
		if (!series->nr && count->enabled_ns)
			series->sum = *count;
		return;
	}
	if (!series->nr++)
		series->sum = (struct count) {};
	count_add(&series->sum, count);
	series->mean += distance / series->nr;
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

/* The runs' scatter holds any error of multiplexing too, so it gives the interval. */
static struct count series_mean(const struct series *series)
{
	struct count count = series->sum;
	unsigned int nr = series->nr;
	uint64_t margin;

	if (nr < 2)
		return count;
	count.value = share(count.value, nr);
	count.raw = share(count.raw, nr);
	count.running_ns = share(count.running_ns, nr);
	count.enabled_ns = share(count.enabled_ns, nr);
	count.spread = sqrt(series->squares / (nr - 1));
	margin = (uint64_t)ceil(student(nr - 1) * count.spread / sqrt(nr));
	count.bounded = true;
	count.low = count.value > margin ? count.value - margin : 0;
	count.high = count.value + margin;
	return count;
}

static void keep_run(struct reruns *reruns)
{
	struct result *result = &reruns->job->result;

	if (!reruns->series)
		reruns->series = xcalloc(result->nr_events, sizeof(*reruns->series));
	for (size_t i = 0; i < result->nr_events; i++) {
		series_add(&reruns->series[i], &result->totals[i]);
		result->totals[i] = (struct count) {};
	}
	reruns->elapsed_ns += result->elapsed_ns;
	reruns->counting_ns += result->counting_ns;
	reruns->user_ns += result->user_ns;
	reruns->system_ns += result->system_ns;
	reruns->nr_sessions++;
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
	unsigned int number = reruns->nr_sessions + 1;
	int status;

	session_run(&session);
	status = session_finish(&session);
	input_end_run(&reruns->input);
	if (number == 1)
		reruns->first_status = status;
	reruns->exit_status = reruns->exit_status ?: status;
	if (number == 1 || (!session.ended_by && status == reruns->first_status))
		keep_run(reruns);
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
	unsigned int round = 0;
	bool more = true;
	int set;

	input_open(&reruns.input);
	for (; more && round < job->options.repeat; round += more) {
		set = 0;
		do
			more = run_once(&reruns, job->options.exact ? set : ALL_SETS);
		while (more && job->options.exact && ++set < job->nr_sets);
	}
	for (size_t i = 0; i < result->nr_events; i++)
		result->totals[i] = series_mean(&reruns.series[i]);
	result->nr_runs = round ?: 1;
	result->elapsed_ns = share(reruns.elapsed_ns, reruns.nr_sessions);
	result->counting_ns = share(reruns.counting_ns, reruns.nr_sessions);
	result->user_ns = share(reruns.user_ns, reruns.nr_sessions);
	result->system_ns = share(reruns.system_ns, reruns.nr_sessions);
	result->exit_status = reruns.exit_status;
	free(reruns.series);
}
