// SPDX-License-Identifier: MIT
/* pfmon's side of the file that it shares with the markers. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../../lib/region/layout.h"
#include "regions.h"

#define FILE_LIMIT	(4ULL << 30)
/* Clear of the numbers that scripts redirect. */
#define LOWEST_FD	64
#define MAX_WARNINGS	10

struct entry {
	const struct pfm_region_chunk *chunk;
	const struct pfm_region *region;
	const char *name;
};

/* The command can write anything in the file, so all of it is copied and checked. */
struct gathered {
	size_t nr_events;
	void **chunks;
	size_t nr_chunks;
	struct entry *entries;
	size_t nr_entries;
	size_t nr_warnings;
};

/* A region's markers that had no partner, over all threads. */
struct strays {
	uint64_t begins, ends;
};

static int file;
static uint64_t header_size, file_size;

static void make_file(void)
{
	int low = memfd_create("pfmon-regions", MFD_ALLOW_SEALING);
	struct rlimit limit;

	file = fcntl(low, F_DUPFD, LOWEST_FD);
	if (file < 0)
		file = low;
	else
		close(low);
	/* It takes memory only where it is used. */
	getrlimit(RLIMIT_FSIZE, &limit);
	file_size = MIN(FILE_LIMIT, limit.rlim_cur);
	if (file_size <= header_size)
		die("--regions needs a file in memory; raise ulimit -f");
	if (file < 0 || ftruncate(file, (off_t)file_size) ||
	    fcntl(file, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL))
		err(EXIT_TROUBLE, "cannot make room for the regions");
}

void regions_prepare(const char *events, const struct pfmon_options *options,
		     struct pfmon *planned)
{
	size_t nr_events = pfmon_event_count(planned);
	struct pfm_regions_header *header;
	char *address;

	header_size = roundup(sizeof(*header) + nr_events + strlen(events) + 1,
			      (size_t)getpagesize());
	make_file();
	header = xcalloc(1, header_size);
	*header = (struct pfm_regions_header) {
		.greeting.version = PFM_REGIONS_VERSION,
		.size = header_size, .used = header_size, .limit = file_size,
		.mux_seed = options->mux_seed, .mux_slice_ns = options->mux_slice_ns,
		.source = options->source, .event_count = (uint32_t)nr_events,
	};
	memcpy(header->mux_params, options->mux_params, sizeof(header->mux_params));
	snprintf(header->mux_policy, sizeof(header->mux_policy), "%s", options->mux_policy ?: "");
	for (size_t i = 0; i < nr_events; i++) {
		const struct pfmon_event *event = pfmon_event(planned, i);

		if (event->host_wide)
			die("'%s' counts the whole host, not a thread's region; leave it out of --regions",
			    event->name);
		header->text[i] = (char)event->levels;
	}
	strcpy(header->text + nr_events, events);

	if (getentropy(&header->greeting.token, sizeof(header->greeting.token)) ||
	    pwrite(file, header, header_size, 0) < 0)
		err(EXIT_TROUBLE, "cannot set up the regions");
	address = xasprintf("%d:%d:%" PRIx64, getpid(), file, header->greeting.token);
	setenv(PFM_REGIONS_VARIABLE, address, 1);
	free(address);
	free(header);
}

static bool fetch(void *copy, size_t size, uint64_t offset)
{
	return pread(file, copy, size, (off_t)offset) == (ssize_t)size;
}

static bool has_possible_sums(const struct pfm_region *region, size_t quads)
{
	const int64_t *lanes = (const int64_t *)region->sums;

	for (size_t i = 0; i < 2 * quads * sizeof(struct pfm_quad) / sizeof(*lanes); i++)
		if (__builtin_fabs((double)lanes[i]) >= PFM_LANE_LIMIT)
			return false;
	return true;
}

static bool list_regions(struct gathered *all, const struct pfm_region_chunk *chunk)
{
	size_t quads = pfm_region_quads(all->nr_events, chunk->multiplexed);

	for (size_t at = sizeof(*chunk), size; at < chunk->used; at += size) {
		const struct pfm_region *region = (const void *)((const char *)chunk + at);
		const char *name = pfm_region_name(region, quads);

		if (chunk->used - at < sizeof(*region))
			return false;
		size = pfm_region_size(quads, region->name_length);
		if (chunk->used - at < size || name[region->name_length] ||
		    !has_possible_sums(region, quads))
			return false;
		*array_push(all->entries, all->nr_entries) = (struct entry) { chunk, region, name };
	}
	return true;
}

static bool gather(struct gathered *all, uint64_t end)
{
	struct pfm_region_chunk head, *chunk;

	for (uint64_t at = header_size; at < end && fetch(&head, sizeof(head), at); at += head.size) {
		/* Its thread died before writing it, or found no room. */
		if (!head.used) {
			head.size = (uint32_t)getpagesize();
			continue;
		}
		if (head.used < sizeof(head) || head.used > head.size || head.size > end - at)
			return false;
		chunk = xcalloc(1, head.used);
		*array_push(all->chunks, all->nr_chunks) = chunk;
		if (!fetch(chunk, head.used, at))
			return false;
		*chunk = head;
		if (!list_regions(all, chunk))
			return false;
	}
	return true;
}

static int compare_entries(const void *a, const void *b)
{
	const struct entry *first = a, *second = b;
	const struct pfm_region_chunk *one = first->chunk, *other = second->chunk;

	return strverscmp(first->name, second->name) ?:
	       (one->pid > other->pid) - (one->pid < other->pid) ?:
	       (one->tid > other->tid) - (one->tid < other->tid);
}

/* The markers' cost varies a little, so what is left of a small count may be below zero. */
static uint64_t at_least_zero(int64_t value)
{
	return value < 0 ? 0 : (uint64_t)value;
}

static struct count count_of(const uint64_t *lanes, size_t event, bool multiplexed)
{
	struct count count = {};

	if (!multiplexed)
		return count_exact(at_least_zero((int64_t)lanes[event]));
	lanes += event * PFM_LANE_KINDS;
	if ((int64_t)lanes[PFM_LANE_RUNNING] > 0) {
		count = count_exact(at_least_zero(pfm_lanes_estimate(lanes)));
		count.running_ns = lanes[PFM_LANE_RUNNING];
	}
	count.enabled_ns = at_least_zero((int64_t)lanes[PFM_LANE_ENABLED]);
	if (count.running_ns < count.enabled_ns) {
		count.bounded = false;
		count.raw = (uint64_t)((double)count.value * count_coverage(&count));
	}
	return count;
}

static void add_entry(struct row *row, const struct entry *entry, size_t nr_events)
{
	bool multiplexed = entry->chunk->multiplexed;
	const struct pfm_quad *sums = entry->region->sums;
	size_t quads = pfm_region_quads(nr_events, multiplexed);

	for (size_t i = 0; i < nr_events; i++) {
		struct count inclusive = count_of((const uint64_t *)sums, i, multiplexed);
		struct count exclusive = count_of((const uint64_t *)(sums + quads), i, multiplexed);

		/* The two are scaled and rounded up to zero apart. */
		if (exclusive.value > inclusive.value)
			exclusive = inclusive;
		count_add(&row->counts[i], &inclusive);
		count_add(&row->exclusive[i], &exclusive);
	}
}

/* A thread has several entries for a region if it has run several programs. */
static void add_row(struct result *result, const struct entry *entries, size_t nr,
		    struct strays *strays)
{
	uint64_t calls = 0;
	bool spoilt = false;
	struct row *row;

	for (size_t i = 0; i < nr; i++) {
		const struct pfm_region *region = entries[i].region;

		calls += region->ended;
		spoilt |= region->spoilt;
		strays->begins += region->begun - MIN(region->ended, region->begun);
		strays->ends += region->unmatched;
	}
	if (!calls)
		return;
	row = result_add_row(result, ROW_REGION);
	row->name = xstrdup(entries->name);
	row->pid = entries->chunk->pid;
	row->tid = entries->chunk->tid;
	row->calls = calls;
	for (size_t i = 0; i < nr && !spoilt; i++)
		if (entries[i].region->ended)
			add_entry(row, &entries[i], result->nr_events);
}

static void warn_of_strays(struct result *result, struct gathered *all, const char *name,
			   const struct strays *strays)
{
	if (strays->ends && all->nr_warnings++ < MAX_WARNINGS)
		result_warn(result, "region '%s' had %" PRIu64 " unmatched end%s; a region must end in the thread that began it, and before those around it",
			    name, strays->ends, strays->ends == 1 ? "" : "s");
	if (strays->begins && all->nr_warnings++ < MAX_WARNINGS)
		result_warn(result, "region '%s' had %" PRIu64 " call%s that never ended; only finished calls are counted",
			    name, strays->begins, strays->begins == 1 ? "" : "s");
}

static void add_rows(struct result *result, struct gathered *all)
{
	const struct entry *end = all->entries + all->nr_entries, *next;
	struct strays strays = {};

	qsort(all->entries, all->nr_entries, sizeof(*all->entries), compare_entries);
	for (const struct entry *entry = all->entries; entry < end; entry = next) {
		for (next = entry + 1; next < end && !compare_entries(entry, next); next++)
			;
		add_row(result, entry, (size_t)(next - entry), &strays);
		if (next == end || strcmp(next->name, entry->name) != 0) {
			warn_of_strays(result, all, entry->name, &strays);
			strays = (struct strays) {};
		}
	}
	if (all->nr_warnings > MAX_WARNINGS)
		result_warn(result, "%zu more warnings of markers without a partner are left out",
			    all->nr_warnings - MAX_WARNINGS);
}

void regions_collect(struct result *result)
{
	struct gathered all = { .nr_events = result->nr_events };
	struct pfm_regions_header header = {};

	if (!fetch(&header, sizeof(header), 0) || !gather(&all, MIN(header.used, file_size)))
		result_warn(result, "the command overwrote its regions' counts, so none are shown; look for a stray pointer");
	else if (all.nr_entries)
		add_rows(result, &all);
	else if (!header.problem_taken && !header.greeting.other_version)
		result_warn(result, "the command reached no region; mark some with pfmon_region_begin() and pfmon_region_end(), and keep " PFM_REGIONS_VARIABLE " in its environment");

	if (header.problem_taken)
		result_warn(result, "some regions were not counted: %.*s",
			    (int)sizeof(header.problem), header.problem);
	if (header.greeting.other_version)
		result_warn(result, "a program's markers are from another version of libpfmon, and were not counted; link it with version " PFMON_VERSION);

	while (all.nr_chunks)
		free(all.chunks[--all.nr_chunks]);
	free(all.chunks);
	free(all.entries);
	close(file);
}
