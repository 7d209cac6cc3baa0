// SPDX-License-Identifier: MIT
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>

#include "choice.h"
#include "lazy.h"
#include "outfile.h"
#include "sample.h"
#include "sample_options.h"

static const struct profiler *plugin;
static struct collector *collector;
static const size_t *job_event;		/* for each of the monitor's events */
static struct outfile outfile;

/* Primes, for some thousands of samples a second from a busy core. */
static uint64_t usual_period(const struct pfmon_event *event)
{
	static const struct {
		const char *word;
		uint64_t period;
	} rates[] = {
		{ "miss", 10007 }, { "mis_pred", 10007 }, { "misp", 10007 }, { "refill", 10007 },
		{ "branch", 100003 }, { "br_", 100003 },
		{ "cycles", 400009 }, { "clk", 400009 }, { "inst", 400009 }, { "uops", 400009 },
	};

	if (is_clock(event))
		return 249989;
	if (event->perf_type == PERF_TYPE_SOFTWARE || event->perf_type == PERF_TYPE_TRACEPOINT)
		return 7;
	for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
		if (strcasestr(event->canonical, rates[i].word))
			return rates[i].period;
	return 100003;
}

/* Its periods are 0 if the event takes no samples. @number is the event's in the job. */
static struct pfmon_period period_for(const struct pfmon_event *event, size_t number)
{
	struct period_options given = number < sample_options.nr_periods ?
				      sample_options.periods[number] : (struct period_options){};
	struct pfmon_period period = { sizeof(period), given.long_period ?: given.short_period,
				       given.short_period ?: given.long_period, given.random_mask,
				       given.random_seed };
	uint32_t seed = 0;

	if (period.long_period || !sample_options.choose_periods || event->host_wide)
		return period;
	period.long_period = usual_period(event);
	period.short_period = period.long_period;
	if (!given.random_given) {
		/*
		 * All ones, and between a half and the whole of the period. With less,
		 * samples creep through a loop of that length and share it out badly.
		 */
		period.random_mask = UINT64_MAX >> __builtin_clzll(period.long_period) >> 1;
		if (getrandom(&seed, sizeof(seed), GRND_NONBLOCK) > 0)
			period.random_seed = seed;
	}
	return period;
}

void sample_set_periods(struct pfmon *monitor, const size_t *event)
{
	size_t nr = pfmon_event_count(monitor);

	if (!sample_wanted())
		return;
	if (!event && sample_options.nr_periods > nr)
		die("there are sampling periods for %zu events, but only %zu; give one for each -e event",
		    sample_options.nr_periods, nr);
	for (size_t i = 0; i < nr; i++) {
		struct pfmon_period period = period_for(pfmon_event(monitor, i), event ? event[i] : i);

		if (period.long_period && pfmon_set_period(monitor, i, &period))
			die("%s", pfmon_error());
	}
}

static void load_plugin(void)
{
	plugin = lazy_symbol(PROFILER_FILE, PROFILER_SYMBOL);
	if (strcmp(plugin->version, PFMON_VERSION) != 0)
		die("%s is of version %s and pfmon of %s; install them together", PROFILER_FILE,
		    plugin->version, PFMON_VERSION);
}

void sample_begin(struct job *job, const struct selection *selection)
{
	struct rlimit files;

	if (!sample_wanted())
		return;
	if (sample_options.outfile)
		outfile_open(&outfile, job, sample_options.outfile);
	/* Each binary that the target maps is held open. The command has its limits already. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	load_plugin();
	job_event = selection->event;
	collector = plugin->start(job->result.nr_events, job_event, sample_options.call_graph);
	if (job->options.attach || job->options.system_wide)
		plugin->adopt(collector, job->options.attach);
}

void sample_record(const struct pfmon_record *record)
{
	if (collector)
		plugin->record(collector, record);
}

void sample_end(struct job *job, const struct selection *selection)
{
	struct sampled_event *events;

	if (!collector)
		return;
	events = xcalloc(job->result.nr_events, sizeof(*events));
	for (size_t i = 0; i < selection->nr; i++) {
		const struct pfmon_event *event = pfmon_event(selection->monitor, i);
		struct sampled_event *sampled = &events[job_event[i]];

		sampled->period = period_for(event, job_event[i]).short_period;
		/* A clock counts in the kernel too, where it may take no samples. */
		sampled->scale = !is_clock(event) || event->levels == (PFMON_USER | PFMON_KERNEL);
		if (sampled->period && pfmon_sample_totals(selection->monitor, i, &sampled->totals))
			result_warn(&job->result, "%s", pfmon_error());
	}
	plugin->stop(collector, &job->result, events, &job->metrics);
	free(events);
}

int sample_save(const char *path, const struct result *rank)
{
	return collector ? plugin->save(collector, path, rank) : 0;
}

static bool print_to_outfile(const struct job *job)
{
	int failure;

	outfile_begin(&outfile, job);
	plugin->print(collector, &sample_options.cutoff, outfile.stream);
	failure = outfile_close(&outfile, job);
	if (failure) {
		warnx("cannot write %s: %s", outfile.path, strerror(failure));
		plugin->print(collector, &sample_options.cutoff, stderr);
	}
	return !failure;
}

void sample_print(FILE *out)
{
	if (collector && !outfile.path)
		plugin->print(collector, &sample_options.cutoff, out);
}

bool sample_print_apart(const struct job *job, bool saved)
{
	if (outfile.path)
		return print_to_outfile(job);
	if (job->options.format != FORMAT_TABLE && !saved)
		sample_print(stderr);
	return true;
}
