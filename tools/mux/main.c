// SPDX-License-Identifier: MIT
/* pfmon-mux: replays a trace under each combination of choices, and scores it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../../lib/estimate.h"
#include "options.h"
#include "print.h"
#include "replay.h"
#include "table.h"

/* Without --runs: as many as take about as long as one run of this many slices. */
#define SLICES_OF_WORK	1000000
#define USUAL_RUNS	40
#define MOST_SLICES	1000000000	/* in one run */

struct study {
	struct options options;
	struct trace trace;
	struct timeline timeline;
	size_t nr_groups;	/* of events that are scored together */
	struct row *rows;
	size_t nr_rows;
};

static void settle_defaults(struct study *study)
{
	struct options *options = &study->options;
	const struct trace *trace = &study->trace;
	uint64_t work = max_t(u64, trace->nr_slices, trace->traced_ns / PFM_DEFAULT_SLICE_NS);

	options->nr_events = options->nr_events ?: trace->nr_events;
	if (!options->runs)
		options->runs = min_t(u64, USUAL_RUNS, SLICES_OF_WORK / work ?: 1);
	if (!options->counters.items[0]) {
		options->counters.items[0] = 1;
		for (uint32_t set = 0; trace->nr_sets > 1 && set < trace->nr_sets; set++)
			options->counters.items[0] = max_t(u64, options->counters.items[0],
							   trace->widths[set]);
	}
	study->nr_groups = 1;
	if (options->per_event)
		study->nr_groups = min_t(size_t, options->nr_events, trace->nr_events);
}

static void warn_of_limits(const struct study *study)
{
	const struct trace *trace = &study->trace;

	if (trace->nr_sets > 1)
		warnx("%s was itself multiplexed, so its gaps are filled in and errors come out low; trace one set for a true score",
		      trace->path);
	if (trace_lacks_time(trace->traced_ns, trace->monitored_ns))
		warnx("%s lost slices, and only %.0f%% of the run is replayed", trace->path,
		      100.0 * (double)trace->traced_ns / (double)trace->monitored_ns);
	if (study->options.nr_events == 1)
		warnx("one event needs no multiplexing; --events=24 --counters=5 replays copies of it");
}

static struct replay_setup make_setup(const struct options *options,
				      const struct candidate *candidate, uint32_t counters,
				      uint64_t slice_ns)
{
	struct pfm_policy_choice choice = { .slice_ns = slice_ns };
	struct replay_setup setup = {
		.nr_events = options->nr_events,
		.counters = counters,
		.switch_ns = options->switch_ns,
	};

	memcpy(choice.params, candidate->params, sizeof(choice.params));
	if (!pfm_plan_init(&setup.plan, candidate->policy, &choice))
		die("--policy=%s: a parameter is too large, or one too many; --list shows them",
		    candidate->text);
	if (replay_nr_sets(&setup) > PFM_MAX_SETS)
		die("%zu events on %u counters make more than the module's %d sets; raise --counters",
		    setup.nr_events, counters, PFM_MAX_SETS);
	return setup;
}

/* Scores one combination, in a row for each group, @stride rows apart. */
static void measure(const struct study *study, struct replay_setup *setup,
		    enum estimator estimator, struct row *rows, size_t stride)
{
	struct replay_outcome outcome = { xcalloc(setup->nr_events, sizeof(*outcome.results)), 0, 0 };
	struct tally *tallies = xcalloc(study->nr_groups, sizeof(*tallies));
	double switches = 0;

	if (study->timeline.length_ns / setup->plan.slice_ns > MOST_SLICES)
		die("%s would take over %s slices of %s; give a longer --slice", study->trace.path,
		    grouped(MOST_SLICES).text, duration_text(setup->plan.slice_ns).text);
	for (uint64_t run = 0; run < study->options.runs; run++) {
		setup->plan.seed = study->options.seed + run;
		replay(&study->timeline, setup, &outcome);
		switches += (double)outcome.switches / (double)study->options.runs;
		for (size_t i = 0; i < setup->nr_events; i++) {
			size_t source = i % study->trace.nr_events;
			struct pfmon_count count;

			if (estimator == ESTIMATOR_SCALE)
				outcome.results[i].sums = (struct pfm_sums){};
			pfm_estimate(&outcome.results[i], outcome.enabled_ns, &count);
			tally_add(&tallies[source % study->nr_groups], &count,
				  study->timeline.totals[source]);
		}
	}
	for (size_t group = 0; group < study->nr_groups; group++) {
		struct row *row = &rows[group * stride];

		row->estimator = estimator_names[estimator];
		row->counters = setup->counters;
		row->slice_ns = setup->plan.slice_ns;
		row->event = study->options.per_event ? study->trace.events[group].name : NULL;
		row->score = tally_score(&tallies[group]);
		row->cost = 100 * switches * (double)setup->switch_ns /
			    (double)study->timeline.length_ns;
	}
	free(outcome.results);
	free(tallies);
}

/* The slice varies fastest among the rows, so that each line of a plot is together. */
static void sweep_slices(struct study *study, const struct candidate *candidate,
			 enum estimator estimator, uint32_t counters)
{
	const struct list *slices = &study->options.slices;
	size_t first = study->nr_rows;

	for (size_t i = 0; i < slices->nr * study->nr_groups; i++)
		array_push(study->rows, study->nr_rows)->policy = candidate->text;
	for (size_t i = 0; i < slices->nr; i++) {
		struct replay_setup setup = make_setup(&study->options, candidate, counters,
						       slices->items[i]);

		measure(study, &setup, estimator, &study->rows[first + i], slices->nr);
	}
}

static void print_study(const struct study *study)
{
	const struct trace *trace = &study->trace;

	if (study->options.format == FORMAT_CSV) {
		print_csv(study->rows, study->nr_rows);
	} else if (study->options.format == FORMAT_SVG) {
		print_svg(study->rows, study->nr_rows);
	} else {
		print_line(stdout, STYLE_FAINT,
			   "%s: time %s, slices %s, threads %zu; replayed events %zu, runs %" PRIu64,
			   trace->path, duration_text(trace->traced_ns).text,
			   grouped(trace->nr_slices).text, trace->nr_threads,
			   study->options.nr_events, study->options.runs);
		print_table(study->rows, study->nr_rows);
	}
}

static void run_study(struct study *study)
{
	const struct options *options = &study->options;

	if (!study->trace.nr_slices)
		die("%s has no slices: nothing ran while it was recorded", study->trace.path);
	settle_defaults(study);
	warn_of_limits(study);
	timeline_build(&study->timeline, &study->trace, options->switch_ns);
	for (size_t i = 0; i < options->nr_candidates; i++)
		for (size_t j = 0; j < options->estimators.nr; j++)
			for (size_t k = 0; k < options->counters.nr; k++)
				sweep_slices(study, &options->candidates[i],
					     options->estimators.items[j],
					     options->counters.items[k]);
	print_study(study);
	timeline_free(&study->timeline);
}

int main(int argc, char **argv)
{
	static struct study study;

	options_parse(&study.options, argc, argv);
	trace_read(&study.trace, study.options.trace);
	if (study.options.dump)
		print_slices(&study.trace);
	else
		run_study(&study);
	trace_free(&study.trace);
	flush_stdout();
	return 0;
}
