// SPDX-License-Identifier: MIT
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "choice.h"
#include "collect.h"
#include "info.h"
#include "output.h"
#include "ranks.h"
#include "rerun.h"
#include "sample.h"
#include "session.h"
#include "table.h"

static void describe_job(struct job *job)
{
	const struct options *options = &job->options;
	struct result *result = &job->result;

	result_set_command(result, options->command);
	result->rank = job->place.rank;
	result->nr_ranks = job->place.nr_ranks;
	result->nr_runs = 1;
	/* /proc/cpuinfo is slow to make on a large machine. */
	if (options->save || options->with_header || options->format == FORMAT_JSON)
		info_describe_host(result);
}

/* A shell leaves its loop only if the command died of the Ctrl-C itself. */
static void pass_on_interrupt(void)
{
	sigset_t interrupt;

	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	raise(SIGINT);
	sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
}

static int measure(struct job *job)
{
	struct session session = { .job = job, .input = STDIN_FILENO, .set = ALL_SETS };
	bool rerun = options_rerun(&job->options), written;
	int status;

	if (rerun && launcher_has_company(&job->place))
		die("a rank cannot run again on its own; leave out --exact and --repeat, or put pfmon in front of the launcher: pfmon --exact -- mpiexec ...");
	session.signals = child_take_signals();
	output_claim(job);
	describe_job(job);
	ranks_prepare(job);
	choice_make(job);
	output_open(job);
	if (rerun)
		rerun_all(job, session.signals);
	else
		session_run(&session);
	collect_explain(&job->result);
	ranks_explain(job);
	written = output_result(job) && !job->lost_output;
	status = rerun ? job->result.exit_status : session_finish(&session);
	if (session.from_terminal && status == 128 + SIGINT)
		pass_on_interrupt();
	return status || written ? status : EXIT_TROUBLE;
}

static void check_events(struct job *job)
{
	struct selection selection;

	choice_make(job);
	selection_plan(&selection, job, 0, ALL_SETS);
	if (selection.monitor)
		info_print_plan(selection.monitor, stdout);
	for (size_t i = 0; i < job->metrics.nr; i++) {
		const struct metric *metric = &job->metrics.metric[i];

		print_line(stdout, STYLE_PLAIN, "  %s = %s%s", metric->name, metric->expression,
			   metric->nr_missing ? "  (not available)" : "");
	}
	for (size_t i = 0; i < job->result.nr_warnings; i++)
		warnx("%s", job->result.warnings[i]);
	selection_close(&selection);
}

int main(int argc, char **argv)
{
	static struct job job;
	struct options *options = &job.options;

	options_parse(options, argc, argv);
	options_settle(options);
	sample_settle(options);
	job.place = launcher_place(environ);
	switch (options->action) {
	case ACTION_MEASURE:
		return measure(&job);
	case ACTION_CHECK:
		check_events(&job);
		break;
	case ACTION_LIST:
	case ACTION_LIST_LONG:
		info_print_events(options->subject, options->action == ACTION_LIST_LONG);
		break;
	case ACTION_DESCRIBE:
		info_print_event(options->subject, &options->monitor);
		break;
	case ACTION_MACHINE:
		info_print_machine();
		break;
	}
	flush_stdout();
	return 0;
}
