// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "merge.h"
#include "result_json.h"
#include "text.h"

#define MAX_WARNINGS	20
#define MAX_CPUS	8192	/* as many as pfmon can count */
#define HASH_FACTOR	0x9e3779b97f4a7c15

struct host {
	struct member sum;
	uint8_t **cpus;		/* for each event, NULL or a bit for each CPU that is in the sum */
	size_t nr_events;
};

struct merger {
	struct merge *merge;
	const struct request *request;
	struct host *hosts;
	size_t nr_hosts;
	json_t *host_index;
	uint64_t nr_members;	/* of all views */
	int next_rank;		/* all below it are accounted for */

	/* Of the file in hand. */
	struct result file;
	int rank;
	int *event;		/* the merge's index for each of the file's */
	bool overlaps;		/* it has CPUs that an earlier rank had */
	struct member member;	/* its counts are in the merge's order */
};

static int add_event(struct result *all, const struct event *event)
{
	struct event *copy = result_add_like(all, event->name, event);

	copy->set = event->set;
	copy->per_host = event->per_host;
	return (int)all->nr_events - 1;
}

static void match_events(struct merger *m)
{
	struct result *all = &m->merge->all;

	m->event = result_match_events(all, &m->file);
	for (size_t i = 0; i < m->file.nr_events; i++) {
		const struct event *event = &m->file.events[i];

		if (m->event[i] < 0)
			m->event[i] = add_event(all, event);
		if (all->nr_events > RESULT_MAX_EVENTS)
			die("the ranks of %s have more than %d events among them; choose a --rank",
			    m->merge->launch.path, RESULT_MAX_EVENTS);
		if (strcmp(all->events[m->event[i]].source ?: "", event->source ?: "") != 0)
			result_warn(all, "%s does not have the same source in every rank", event->name);
		if (event_levels_differ(&all->events[m->event[i]], event))
			result_warn(all, "%s does not have the same levels in every rank", event->name);
	}
	m->member.nr_counts = all->nr_events;
	m->member.counts = xcalloc(all->nr_events, sizeof(*m->member.counts));
}

/* Not linear, so that sums of different members' hashes differ. */
static uint64_t hash(uint64_t number)
{
	for (int round = 0; round < 3; round++)
		number = (number ^ number >> 32) * HASH_FACTOR;
	return number;
}

/* Takes over @label. */
static void set_member(struct merger *m, const struct count *counts, char *label)
{
	uint64_t member = hash(++m->nr_members);

	free(m->member.label);
	m->member.label = label;
	for (size_t i = 0; i < m->file.nr_events; i++) {
		m->member.counts[m->event[i]] = counts[i];
		m->member.counts[m->event[i]].members = counts[i].counted ? member : 0;
	}
}

static void add_member(struct merger *m, struct view *view)
{
	view_add(view, &m->member, &m->merge->all, &m->merge->metrics);
}

/* The place of @name in an array that has @nr names so far; @nr if it is new. */
static size_t index_of(json_t *index, const char *name, size_t nr)
{
	const json_t *known = json_object_get(index, name);

	if (known)
		return json_integer_value(known);
	json_object_set_new(index, name, json_integer((json_int_t)nr));
	return nr;
}

static struct host *find_host(struct merger *m)
{
	size_t index = index_of(m->host_index, m->file.host, m->nr_hosts);
	struct host *host;

	if (index == m->nr_hosts)
		array_push(m->hosts, m->nr_hosts)->sum.label = xstrdup(m->file.host);
	host = &m->hosts[index];
	while (host->nr_events < m->member.nr_counts) {
		(void)array_push(host->sum.counts, host->sum.nr_counts);
		(void)array_push(host->cpus, host->nr_events);
	}
	return host;
}

static void host_free(struct host *host)
{
	for (size_t i = 0; i < host->nr_events; i++)
		free(host->cpus[i]);
	free(host->cpus);
	free(host->sum.label);
	free(host->sum.counts);
}

/* False if it was taken already. */
static bool take_cpu(uint8_t **cpus, int cpu)
{
	if (cpu >= MAX_CPUS)
		return true;
	*cpus = *cpus ?: xcalloc(MAX_CPUS / 8, 1);
	if ((*cpus)[cpu / 8] & 1 << cpu % 8)
		return false;
	(*cpus)[cpu / 8] |= 1 << cpu % 8;
	return true;
}

/* Strikes the file's @event from the CPUs on which an earlier rank had it, and those from @total. */
static void strike_shared_cpus(struct merger *m, struct host *host, size_t event,
			       struct count *total)
{
	const struct rows *cpus = &m->file.rows[ROW_CPU];
	struct count rest = {};
	bool struck = false;

	for (size_t i = 0; i < cpus->nr; i++) {
		struct count *count = &cpus->row[i].counts[event];

		if (count->counted && !take_cpu(&host->cpus[m->event[event]], cpus->row[i].cpu)) {
			*count = (struct count) {};
			struck = true;
		}
		count_add(&rest, count);
	}
	m->overlaps |= struck;
	if (!struck || m->merge->all.events[m->event[event]].per_host)
		return;
	rest.members = rest.counted ? total->members : 0;
	*total = rest;
	result_warn(&m->merge->all, "some ranks counted the same CPUs; the totals have each CPU once");
}

/* What an earlier rank has counted for the whole host is struck from this one. */
static void add_rank(struct merger *m)
{
	struct count *news = xcalloc(m->member.nr_counts, sizeof(*news));
	struct host *host = find_host(m);

	result_mark_shared(&m->file, m->file.totals);
	set_member(m, m->file.totals, xasprintf("rank %d", m->rank));
	m->overlaps = false;
	for (size_t i = 0; i < m->file.nr_events; i++) {
		int event = m->event[i];
		struct count *own = &m->member.counts[event], *sum = &host->sum.counts[event];

		if (m->merge->all.events[event].per_host && sum->counted)
			*own = (struct count) {};
		else if (m->merge->all.events[event].per_host && own->counted)
			own->members = hash(host - m->hosts + 1);
		news[event] = *own;
		strike_shared_cpus(m, host, i, &news[event]);
		count_add(sum, &news[event]);
		sum->shared = m->request->rank != NO_RANK && own->shared;
	}
	if (m->file.counting_ns > host->sum.counting_ns)
		host->sum.counting_ns = m->file.counting_ns;
	m->member.news = news;
	add_member(m, &m->merge->views[VIEW_RANK]);
	m->member.news = NULL;
	free(news);
}

static char *thread_label(const struct merger *m, const struct row *row)
{
	char *thread = row_thread_name(row), *label;

	if (m->file.rank == NO_RANK)
		return thread;
	label = xasprintf("rank %d %s", m->rank, thread);
	free(thread);
	return label;
}

static size_t max_kept(const struct request *request, enum view_kind kind)
{
	if (request->by == kind)
		return request->all_members ? SIZE_MAX : 0;
	return request->by == NR_VIEW_KINDS && kind != VIEW_REGION ? FEW_MEMBERS : 0;
}

static void add_region(struct merger *m, const struct row *row)
{
	struct merge *merge = m->merge;
	size_t index = index_of(merge->region_index, row->name, merge->nr_regions);
	struct view *region;

	if (index == merge->nr_regions)
		*array_push(merge->regions, merge->nr_regions) = (struct view) {
			.name = xstrdup(row->name),
			.max_kept = max_kept(m->request, VIEW_REGION),
		};
	region = &merge->regions[index];
	set_member(m, row->counts, thread_label(m, &(struct row) { .tid = row->tid }));
	add_member(m, region);
	region->calls += row->calls;
	for (size_t i = 0; i < m->file.nr_events; i++)
		count_add(&region->events[m->event[i]].exclusive, &row->exclusive[i]);
}

static bool has_counts(const struct result *file, const struct row *row)
{
	for (size_t i = 0; i < file->nr_events; i++)
		if (row->counts[i].counted)
			return true;
	return false;
}

static void add_rows(struct merger *m)
{
	const struct rows *rows = m->file.rows;

	for (size_t i = 0; i < rows[ROW_THREAD].nr; i++) {
		const struct row *row = &rows[ROW_THREAD].row[i];

		/* Many threads in one row would pass for an imbalance. */
		if (!row->tid)
			continue;
		set_member(m, row->counts, thread_label(m, row));
		add_member(m, &m->merge->views[VIEW_THREAD]);
	}
	for (size_t i = 0; i < rows[ROW_CPU].nr; i++) {
		const struct row *row = &rows[ROW_CPU].row[i];

		if (!has_counts(&m->file, row) && m->overlaps)
			continue;
		set_member(m, row->counts, xasprintf("%s CPU%d", m->file.host, row->cpu));
		add_member(m, &m->merge->views[VIEW_CPU]);
	}
	m->member.counting_ns = 0;
	for (size_t i = 0; i < rows[ROW_REGION].nr; i++)
		add_region(m, &rows[ROW_REGION].row[i]);
}

static void add_range(json_t *ranges, int first, int last)
{
	json_t *latest = json_array_get(ranges, json_array_size(ranges) - 1);

	if (first > last)
		return;
	if (latest && json_integer_value(json_array_get(latest, 1)) == first - 1)
		json_array_set_new(latest, 1, json_integer(last));
	else
		json_array_append_new(ranges, json_pack("[ii]", first, last));
}

static void start_with(struct merger *m)
{
	struct result *all = &m->merge->all, *file = &m->file;

	metrics_for_result(&m->merge->metrics, m->request->metrics, m->request->nr_metrics, file);
	all->command = file->command;
	file->command = NULL;
	all->host = xstrdup(file->host);
	all->cpu_model = xstrdup(file->cpu_model);
	all->arch = xstrdup(file->arch);
	all->rank = file->rank;
	all->nr_ranks = file->nr_ranks;
	all->nr_runs = file->nr_runs;
	all->started_ns = file->started_ns;
}

static void add_file(struct merger *m)
{
	struct merge *merge = m->merge;
	struct result *all = &merge->all;

	if (!all->host)
		start_with(m);
	match_events(m);
	result_take_longest(all, &m->file);
	for (size_t i = 0; i < m->file.nr_warnings && all->nr_warnings < MAX_WARNINGS; i++)
		result_warn(all, "%s", m->file.warnings[i]);
	if (m->file.exit_status)
		add_range(merge->failed, m->rank, m->rank);

	m->member.counting_ns = m->file.counting_ns;
	add_rank(m);
	add_rows(m);

	free(m->member.label);
	free(m->member.counts);
	m->member = (struct member) {};
	free(m->event);
}

static void read_file(struct merger *m, const struct saved_file *saved)
{
	char *fault;

	if (saved->rank != NO_RANK) {
		if (!saved->finished)
			return;
		add_range(m->merge->missing, m->next_rank, saved->rank - 1);
		m->next_rank = saved->rank + 1;
	}
	fault = result_load(&m->file, saved->path);
	m->rank = m->file.rank == NO_RANK ? 0 : m->file.rank;
	if (!fault && saved->rank != NO_RANK && saved->rank != m->rank)
		fault = xasprintf("it holds rank %d", m->rank);
	if (fault)
		json_array_append_new(m->merge->damaged,
				      json_pack("{so so so}", "rank",
						json_integer_if(saved->rank != NO_RANK, saved->rank),
						"file", text_json(saved->path),
						"reason", text_json(fault)));
	else if (m->request->rank == NO_RANK || m->request->rank == m->rank)
		add_file(m);
	free(fault);
	result_free(&m->file);
}

static void read_files(struct merger *m)
{
	const struct saved_launch *launch = &m->merge->launch;
	int last = launch->files[launch->nr_files - 1].rank, only = m->request->rank;

	m->next_rank = only == NO_RANK ? 0 : only;
	for (size_t i = 0; i < launch->nr_files; i++) {
		if (only == NO_RANK || launch->files[i].rank == only || last == NO_RANK)
			read_file(m, &launch->files[i]);
		saved_show_progress(launch, i + 1);
	}
	if (last != NO_RANK && last < m->merge->all.nr_ranks)
		last = m->merge->all.nr_ranks - 1;
	if (only == NO_RANK)
		add_range(m->merge->missing, m->next_rank, last);
}

static void __attribute__((noreturn)) explain_nothing(const struct merge *merge, int rank)
{
	const json_t *damaged = json_array_get(merge->damaged, 0);

	if (damaged)
		die("cannot use %s: %s", json_string_value(json_object_get(damaged, "file")),
		    json_string_value(json_object_get(damaged, "reason")));
	if (rank != NO_RANK)
		die("%s has no results of rank %d", merge->launch.path, rank);
	die("%s has no results: it is still running, was killed, or found the disk full%s",
	    merge->launch.path,
	    merge->launch.nr_older ? "; for an older launch, name its directory" : "");
}

void merge_run(struct merge *merge, const char *path, const struct request *request)
{
	struct merger merger = { .merge = merge, .request = request, .host_index = json_object() };

	*merge = (struct merge) {
		.region_index = json_object(),
		.missing = json_array(), .failed = json_array(), .damaged = json_array(),
	};
	for (int kind = 0; kind < VIEW_REGION; kind++)
		merge->views[kind].max_kept = max_kept(request, kind);
	saved_find(&merge->launch, path);
	read_files(&merger);
	if (!merge->views[VIEW_RANK].nr_members)
		explain_nothing(merge, request->rank);
	for (size_t i = 0; i < merger.nr_hosts; i++) {
		view_add(&merge->views[VIEW_HOST], &merger.hosts[i].sum, &merge->all, &merge->metrics);
		host_free(&merger.hosts[i]);
	}
	free(merger.hosts);
	json_decref(merger.host_index);
}

const struct view *merge_region(const struct merge *merge, const char *name)
{
	const json_t *index = json_object_get(merge->region_index, name);

	return index ? &merge->regions[json_integer_value(index)] : NULL;
}

bool merge_has_only_regions(const struct merge *merge)
{
	for (size_t i = 0; i < merge->all.nr_events; i++)
		if (view_event(&merge->views[VIEW_RANK], i)->total.counted)
			return false;
	return merge->nr_regions > 0;
}

void merge_free(struct merge *merge)
{
	for (int kind = 0; kind < VIEW_REGION; kind++)
		view_free(&merge->views[kind]);
	for (size_t i = 0; i < merge->nr_regions; i++)
		view_free(&merge->regions[i]);
	free(merge->regions);
	json_decref(merge->region_index);
	json_decref(merge->missing);
	json_decref(merge->failed);
	json_decref(merge->damaged);
	metrics_free(&merge->metrics);
	result_free(&merge->all);
	saved_launch_free(&merge->launch);
}
