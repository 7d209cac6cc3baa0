// SPDX-License-Identifier: MIT
/*
 * Rings of the module's and perf's records, walked into a profile. Only the kernel
 * can write records, so they are whole; their order and their fields are arbitrary.
 */
#include <search.h>
#include <unistd.h>

#include "../../lib/module/module.h"
#include "../../lib/perf/perf.h"
#include "../../tools/profile/walk.h"
#include "fuzz.h"

#define RING_BYTES	1024
#define NR_EVENTS	2
#define NO_SUCH_PID	0x7f000000

enum { MODULE, PERF, SIDE_BAND, EXITS, NR_RINGS };

struct machine {
	struct input *input;
	struct pfmon *mon;
	uint64_t record[RING_BYTES / 8];
	size_t words;
	size_t written, delivered;
	struct tasks tasks;
	struct walker walker;
};

static void put(struct machine *m, uint64_t word)
{
	m->record[m->words++] = word;
}

static uint64_t take_byte(struct machine *m)
{
	return TAKE(m->input, uint8_t);
}

static uint64_t take_address(struct machine *m)
{
	return (uint64_t)TAKE(m->input, int8_t) << 8;
}

/* Two of eight tasks. */
static uint64_t take_ids(struct machine *m)
{
	uint64_t byte = take_byte(m);

	return (NO_SUCH_PID + (byte & 7)) | (NO_SUCH_PID + (byte >> 4 & 7)) << 32;
}

static void put_some(struct machine *m, size_t nr)
{
	while (nr--)
		put(m, take_address(m));
}

static void put_text(struct machine *m)
{
	static const char texts[][24] = { "", "/", "//anon", "[vdso]", "/none (deleted)", "/none" };

	memcpy(&m->record[m->words], texts[take_byte(m) % ARRAY_SIZE(texts)], sizeof(*texts));
	m->words += sizeof(*texts) / 8;
}

static uint32_t put_sample(struct machine *m, int ring)
{
	size_t nr = take_byte(m) % 16, stack_words = take_byte(m) % 8;

	put(m, 0);
	put(m, take_address(m));
	put(m, take_ids(m));
	put_some(m, ring == MODULE ? 3 : 2);
	if (ring == MODULE) {
		/* The count of the event that is not sampled. */
		put(m, 1);
		put_some(m, 1);
	}
	put(m, nr);
	while (nr--)
		put(m, take_byte(m) & 1 ? PERF_CONTEXT_USER : take_address(m));
	if (pfm_user_registers(m->mon)) {
		put(m, stack_words ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE);
		put_some(m, stack_words ? __builtin_popcountll(pfm_user_registers(m->mon)) : 0);
	}
	put(m, 8 * stack_words);
	put_some(m, stack_words);
	if (stack_words)
		put(m, take_byte(m) % (8 * stack_words + 1));
	return PERF_RECORD_SAMPLE;
}

static uint32_t put_side_band(struct machine *m)
{
	static const uint32_t types[] = {
		PERF_RECORD_MMAP2, PERF_RECORD_COMM, PERF_RECORD_FORK, PERF_RECORD_EXIT,
		PERF_RECORD_LOST,
	};
	uint32_t type = types[take_byte(m) % ARRAY_SIZE(types)];

	put(m, take_ids(m));
	if (type == PERF_RECORD_MMAP2) {
		put(m, take_byte(m) << 8);
		put(m, (take_byte(m) + 1) << 8);
		put_some(m, 1);
		put(m, take_byte(m) % 21);
		put_some(m, 3);
	}
	if (type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM)
		put_text(m);
	else
		put(m, take_ids(m));
	put(m, take_ids(m));
	put_some(m, 3);
	return type;
}

/* Both sources' other records are numbers throughout. */
static uint32_t put_other(struct machine *m, int ring)
{
	put(m, take_ids(m));
	put_some(m, 1);
	if (ring == PERF)
		return PERF_RECORD_THROTTLE;
	if (ring == EXITS) {
		put_some(m, 3);
		return PERF_RECORD_READ;
	}
	put(m, (uint64_t)NR_EVENTS << 48);
	put_some(m, 2 + NR_EVENTS);
	return PFM_RECORD_SLICE;
}

static void check_order(const void *node, VISIT which, void *data)
{
	const struct mapping *mapping = *(struct mapping *const *)node;
	uint64_t *end = data;

	if (which != postorder && which != leaf)
		return;
	assert(*end <= mapping->start && mapping->start < mapping->end);
	*end = mapping->end;
}

static int visit(const struct pfmon_record *record, void *data)
{
	struct machine *m = data;
	struct task *task;

	m->delivered++;
	tasks_follow(&m->tasks, record);
	if (record->type != PFMON_RECORD_SAMPLE)
		return 0;
	task = tasks_find(&m->tasks, record->pid, record->tid);
	tasks_thread(&m->tasks, task);
	twalk_r(task->space->mappings, check_order, &(uint64_t){ 0 });
	/* A saved profile with an empty stack would be refused as damaged. */
	assert(walker_stack(&m->walker, task->space, &record->sample) != EMPTY_STACK);
	return 0;
}

static void drain(struct machine *m, struct pfm_rings *rings)
{
	assert(!pfm_rings_walk(rings, &(struct pfm_walk){ m->mon, visit, m }));
	assert(m->delivered == m->written);
}

static void write_record(struct machine *m, struct pfm_rings *rings)
{
	uint8_t choice = take_byte(m);
	struct pfm_ring *ring = &rings->rings[choice % NR_RINGS];
	struct perf_event_header header = { .misc = (choice & 0x60) << 8 | (choice >> 2 & 3) };

	m->words = 1;
	if (ring->tag == SIDE_BAND)
		header.type = put_side_band(m);
	else if (ring->tag == EXITS || choice >= 0xe0)
		header.type = put_other(m, ring->tag);
	else
		header.type = put_sample(m, ring->tag);
	header.size = 8 * m->words;
	memcpy(m->record, &header, sizeof(header));
	if (ring->control->data_head + header.size - ring->control->data_tail > RING_BYTES)
		drain(m, rings);
	for (size_t i = 0; i < m->words; i++, ring->control->data_head += 8)
		memcpy((char *)ring->data + ring->control->data_head % RING_BYTES, &m->record[i], 8);
	m->written += header.type != PERF_RECORD_THROTTLE && header.type != PERF_RECORD_READ;
}

static void run_rings(struct machine *m)
{
	const struct pfm_ring_format *formats[NR_RINGS] = {
		&pfm_format_module, &pfm_format_samples, &pfm_format_side_band, &pfm_format_exits,
	};
	struct perf_event_mmap_page controls[NR_RINGS] = {};
	struct pfm_ring all[NR_RINGS];
	struct pfm_rings rings = { .count = NR_RINGS, .rings = all, .mapper = getpid() };

	for (int i = 0; i < NR_RINGS; i++)
		all[i] = (struct pfm_ring){ .format = formats[i], .tag = i, .control = &controls[i],
					    .data = malloc(RING_BYTES), .size = RING_BYTES };
	while (m->input->size)
		write_record(m, &rings);
	drain(m, &rings);
	for (int i = 0; i < NR_RINGS; i++)
		free((void *)all[i].data);
	free(rings.heap);
	free(rings.unwrapped);
}

bool fuzz_one(struct input *input)
{
	struct pfm_event events[NR_EVENTS] = {
		{ .period.long_period = 1, .info.levels = PFMON_USER }, { .index = 1 },
	};
	struct pfm_counter counters[NR_RINGS] = { [EXITS].event = &events[1] };
	struct pfm_tally tallies[NR_EVENTS] = {};
	struct pfm_perf perf = {
		.counters = counters, .tallies = tallies,
		.sampler_count = 1, .samplers = &(struct pfm_sampler){ .event = events },
		.threads.event_count = NR_EVENTS,
	};
	struct pfm_module module = {
		.events = (struct pfm_event *[]){ &events[0], &events[1] },
		.set_starts = (size_t[]){ 0, NR_EVENTS },
	};
	struct pfmon mon = {
		.events = events, .event_count = NR_EVENTS, .perf = &perf, .module = &module,
		.options.flags = PFMON_CALL_CHAIN | PFMON_FRAME_REGISTERS | PFMON_SAMPLE_COUNTS,
		.options.stack_bytes = 64,
	};
	struct machine *m = xcalloc(1, sizeof(*m));
	bool sampled;

	m->input = input;
	m->mon = &mon;
	m->tasks.profile = profile_new();
	walker_init(&m->walker, m->tasks.profile, take_byte(m) % (CALL_GRAPH_DWARF + 1));
	run_rings(m);
	sampled = m->tasks.profile->nr_threads;
	cfi_free(&m->walker.cfi);
	tasks_free(&m->tasks);
	profile_free(m->tasks.profile);
	pfm_parts_free(&perf.threads);
	free(m);
	return sampled;
}
