// SPDX-License-Identifier: MIT
/* The plugin: it folds records into a profile as they come, and keeps none of them. */
#include <inttypes.h>
#include <stdlib.h>

#include "capture.h"
#include "store.h"
#include "display.h"
#include "walk.h"

struct collector {
	struct profile *profile;
	struct tasks tasks;
	struct task *last_task;
	size_t nr_events;
	const size_t *event;
	uint64_t lost_records;
	struct walker walker;
};

static struct collector *start(size_t nr_events, const size_t *event, enum call_graph call_graph)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));

	collector->profile = profile_new();
	collector->profile->has_callers = call_graph != CALL_GRAPH_NONE;
	collector->tasks.profile = collector->profile;
	collector->nr_events = nr_events;
	collector->event = event;
	walker_init(&collector->walker, collector->profile, call_graph);
	return collector;
}

static void adopt(struct collector *collector, pid_t pid)
{
	tasks_adopt(&collector->tasks, pid);
}

static void add_sample(struct collector *collector, const struct pfmon_record *record)
{
	const struct pfmon_sample *sample = &record->sample;
	struct task *task = collector->last_task;
	struct tally tally = { .event = collector->event[sample->event], .samples = 1,
			       .value = sample->period };

	if (!task || task->tid != record->tid) {
		task = tasks_find(&collector->tasks, record->pid, record->tid);
		tasks_thread(&collector->tasks, task);
		collector->last_task = task;
	}
	tally.thread = task->thread - 1;
	tally.stack = walker_stack(&collector->walker, task->space, sample);
	profile_add(collector->profile, tally);

	/* What the other events counted since the previous sample. They are numbered after all. */
	for (size_t i = 0; i < sample->value_count; i++) {
		tally.event = collector->nr_events + collector->event[sample->values[i].event];
		tally.samples = 0;
		tally.value = sample->values[i].value;
		profile_add(collector->profile, tally);
	}
}

static void add_record(struct collector *collector, const struct pfmon_record *record)
{
	if (record->type == PFMON_RECORD_SAMPLE) {
		add_sample(collector, record);
	} else if (record->type == PFMON_RECORD_LOST) {
		collector->lost_records += record->lost;
	} else if (record->type != PFMON_RECORD_SLICE) {
		tasks_follow(&collector->tasks, record);
		collector->last_task = NULL;
	}
}

/*
 * Renumbers the tallies for event @from and, with @total, scales them to add up
 * to exactly that. They go to the end of @kept.
 */
static void keep_event(struct profile *profile, uint32_t from, uint32_t to, const uint64_t *total,
		       struct tally **kept, size_t *nr_kept)
{
	struct sampling *sampling = &profile->sampling[to];
	__uint128_t so_far = 0;

	for (size_t i = 0; i < profile->nr_tallies; i++) {
		if (profile->tallies[i].event == from) {
			sampling->seen += profile->tallies[i].value;
			sampling->taken += profile->tallies[i].samples;
		}
	}
	for (size_t i = 0; i < profile->nr_tallies; i++) {
		struct tally tally = profile->tallies[i];

		if (tally.event != from)
			continue;
		so_far += tally.value;
		if (total && sampling->seen)
			tally.value = so_far * *total / sampling->seen - sampling->value;
		sampling->value += tally.value;
		tally.event = to;
		*array_push(*kept, *nr_kept) = tally;
	}
}

static bool has_tallies(const struct profile *profile, uint32_t event)
{
	for (size_t i = 0; i < profile->nr_tallies; i++)
		if (profile->tallies[i].event == event)
			return true;
	return false;
}

static void stop(struct collector *collector, const struct result *result,
		 const struct sampled_event *events, const struct metrics *metrics)
{
	struct profile *profile = collector->profile;
	struct tally *kept = NULL;
	size_t nr_kept = 0;

	for (size_t i = 0; i < collector->nr_events; i++) {
		uint32_t from = events[i].period ? i : collector->nr_events + i, to;
		const struct count *total = &result->totals[i];

		if (!events[i].period && !has_tallies(profile, from))
			continue;
		to = profile_add_event(profile, &result->events[i], result->events[i].name);
		profile->about.totals[to] = *total;
		profile->sampling[to] = (struct sampling){
			.result_event = i,
			.period = events[i].period,
			.lost = events[i].totals.lost,
			.throttled = events[i].totals.throttled,
			.inexact = events[i].period && !events[i].totals.exact,
		};
		keep_event(profile, from, to,
			   events[i].scale && total->counted ? &total->value : NULL,
			   &kept, &nr_kept);
	}
	result_take_longest(&profile->about, result);
	free(profile->tallies);
	map_free(&profile->tally_map);
	profile->tallies = kept;
	profile->nr_tallies = nr_kept;

	for (size_t i = 0; i < metrics->nr; i++)
		profile_add_metric(profile, metrics->metric[i].name, metrics->metric[i].expression);
	if (collector->walker.has_kernel)
		capture_kernel_names(profile, collector->walker.kernel);
	if (collector->lost_records)
		result_warn(&profile->about,
			    "%" PRIu64 " records of new mappings and tasks were lost, so %s",
			    collector->lost_records, "some samples may be under the wrong object");
	cfi_free(&collector->walker.cfi);
	tasks_free(&collector->tasks);
}

static int save(struct collector *collector, const char *result_path, const struct result *rank)
{
	return store_save(collector->profile, result_path, rank);
}

static void print(struct collector *collector, const struct cutoff *cutoff, FILE *out)
{
	struct analysis *analysis = analysis_new(collector->profile, NULL);
	struct display view = { .analysis = analysis, .level = LEVEL_FUNCTION, .cutoff = *cutoff };

	display_define_metrics(&view, NULL, 0);
	display_note_gaps(&view);
	print_profile(&view, out);
	display_free(&view);
	analysis_free(analysis);
}

__attribute__((visibility("default"))) const struct profiler profiler = {
	.version = PFMON_VERSION,
	.start = start,
	.adopt = adopt,
	.record = add_record,
	.stop = stop,
	.save = save,
	.print = print,
};
