// SPDX-License-Identifier: MIT
/* A thread's monitor: from its first marker, through forks and failures, to its exit. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "../error.h"
#include "../monitor.h"
#include "region.h"

volatile int pfm_regions_wanted = true;
__thread struct pfm_region_thread *pfm_usual_thread;

static __thread struct pfm_region_thread *self;
/* What the thread that forked this process had open. */
static __thread struct pfm_region_thread *inherited;
/* Set while there is no thread to use, as when a marked malloc() serves the set-up. */
static __thread bool barred;
static pthread_key_t exit_key;

static void become(struct pfm_region_thread *thread)
{
	bool usual = thread && thread->mon && !thread->multiplexed && thread->quads == 1;

	self = thread;
	pfm_usual_thread = usual ? thread : NULL;
}

static void free_thread(void *data)
{
	struct pfm_region_thread *thread = data;

	become(NULL);
	barred = true;
	pfmon_close(thread->mon);
	pfm_table_close(thread);
	free(thread->counts);
	free(thread);
	barred = false;
}

/* The child counts afresh from its first marker; open calls stay the parent's. */
static void after_fork(void)
{
	struct pfm_region_thread *thread = self;

	if (!thread)
		return;
	become(NULL);
	pthread_setspecific(exit_key, NULL);
	barred = true;
	pfmon_close(thread->mon);
	barred = false;
	thread->forked_from = inherited;
	inherited = thread;
}

bool pfm_region_end_inherited(const char *name, size_t length)
{
	for (struct pfm_region_thread *old = inherited; old; old = old->forked_from) {
		for (struct pfm_frame *frame = old->top; frame != old->bottom;
		     frame = pfm_frame_step(frame, -1, old->quads)) {
			if (pfm_region_is(frame->region, old->quads, name, length)) {
				old->top = pfm_frame_step(frame, -1, old->quads);
				return true;
			}
		}
	}
	return false;
}

static int process_error;

static void set_up_process(void)
{
	process_error = pthread_key_create(&exit_key, free_thread) ?:
			pthread_atfork(NULL, NULL, after_fork);
}

static struct pfmon *open_monitor(const struct pfm_regions_header *header, bool *multiplexed)
{
	struct pfmon_options options = {
		.size = sizeof(options),
		.source = header->source,
		.mux_policy = *header->mux_policy ? header->mux_policy : NULL,
		.mux_seed = header->mux_seed,
		.mux_slice_ns = header->mux_slice_ns,
	};
	struct pfmon *mon;
	int sets = 0;

	memcpy(options.mux_params, header->mux_params, sizeof(options.mux_params));
	mon = pfmon_new(header->text + header->event_count, &options);
	if (mon && mon->event_count != header->event_count)
		sets = pfm_fail(EINVAL, PFM_HEADER_SPOILT);
	else if (mon)
		mon->unscaled = true;
	for (size_t i = 0; mon && !sets && i < header->event_count; i++)
		if (pfmon_event(mon, i)->levels != (unsigned int)header->text[i])
			sets = pfmon_set_levels(mon, i, (unsigned int)header->text[i]);
	sets = sets ?: pfmon_plan(mon);
	*multiplexed = sets > 1;
	if (sets > 0 && !pfmon_attach(mon) && !pfmon_start(mon))
		return mon;
	pfmon_close(mon);
	pfm_store_complain();
	return NULL;
}

static int start_counting(struct pfm_region_thread *thread)
{
	if (thread->mon && pfm_region_calibrate(thread))
		pfm_region_give_up(thread);
	return pfm_table_open(thread);
}

static struct pfm_region_thread *new_thread(const struct pfm_regions_header *header)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct pfm_region_thread *thread;
	struct pfmon *mon;
	bool multiplexed;
	size_t quads;

	pthread_once(&once, set_up_process);
	if (process_error) {
		pfm_fail(process_error, "cannot follow threads: %s", strerror(process_error));
		return NULL;
	}
	mon = open_monitor(header, &multiplexed);
	quads = pfm_region_quads(header->event_count, multiplexed);
	thread = calloc(1, sizeof(*thread) + PFM_REGION_VALUES * quads * sizeof(struct pfm_quad));
	if (!thread) {
		pfmon_close(mon);
		pfm_fail_memory();
		return NULL;
	}
	*thread = (struct pfm_region_thread){
		.mon = mon, .event_count = header->event_count, .quads = quads,
		.multiplexed = multiplexed,
		.counts = calloc(header->event_count, sizeof(*thread->counts)),
	};
	become(thread);
	if (!thread->counts || pthread_setspecific(exit_key, thread))
		pfm_fail_memory();
	else if (!start_counting(thread))
		return thread;
	pthread_setspecific(exit_key, NULL);
	free_thread(thread);
	return NULL;
}

static void set_up_thread(void)
{
	const struct pfm_regions_header *header;
	int error = errno;

	barred = true;
	header = pfm_store_header();
	if (!header)
		pfm_regions_wanted = false;
	else if (!new_thread(header))
		pfm_store_complain();
	barred = !self;
	errno = error;
}

struct pfm_region_thread *pfm_region_thread(void)
{
	if (!self && !barred)
		set_up_thread();
	return self;
}

int pfm_region_read(struct pfm_region_thread *thread)
{
	uint64_t *lanes = (uint64_t *)pfm_value(thread, PFM_NOW, thread->quads);
	uint64_t uncounted_ns = 0;

	if (!thread->mon)
		return -1;
	if (!thread->multiplexed)
		return pfmon_read_raw(thread->mon, lanes);
	if (pfmon_read(thread->mon, thread->counts, thread->event_count))
		return -1;
	for (size_t i = 0; i < thread->event_count; i++, lanes += PFM_LANE_KINDS) {
		lanes[PFM_LANE_RAW] = thread->counts[i].raw;
		lanes[PFM_LANE_RUNNING] = thread->counts[i].running_ns;
		lanes[PFM_LANE_ENABLED] = thread->counts[i].enabled_ns;
		uncounted_ns |= thread->counts[i].uncounted_ns;
	}
	return uncounted_ns != 0;
}

static void spoil_up_to(struct pfm_region_thread *thread, struct pfm_frame *top)
{
	for (; top != thread->bottom; top = pfm_frame_step(top, -1, thread->quads))
		top->region->spoilt = true;
}

void pfm_region_give_up(struct pfm_region_thread *thread)
{
	struct pfmon *mon = thread->mon;
	int error = errno;

	pfm_store_complain();
	/* Only the first time: a program that is past a limit comes here with each marker. */
	if (mon)
		spoil_up_to(thread, thread->top);
	thread->mon = NULL;
	become(thread);
	pfmon_close(mon);
	errno = error;
}

/* A context that has had a gap is only ever read by system call, so this takes a new one. */
static void replace_monitor(struct pfm_region_thread *thread, bool lost_calls)
{
	struct pfmon *old = thread->mon;
	uint32_t gaps = 0;
	bool multiplexed;

	if (!pfmon_read(old, thread->counts, thread->event_count))
		for (size_t i = 0; i < thread->event_count; i++)
			gaps |= thread->counts[i].gaps;
	pfm_fail(EBUSY, "counting was interrupted: %s", pfmon_gap_reason(gaps ?: PFMON_GAP_EVICTED));
	if (lost_calls)
		pfm_store_complain();

	thread->mon = NULL;
	become(thread);
	pfmon_close(old);
	thread->mon = open_monitor(pfm_store_header(), &multiplexed);
	become(thread);
	if (thread->mon && multiplexed && !thread->multiplexed) {
		pfm_fail(EBUSY, "other users have taken counters; count fewer events");
		pfm_region_give_up(thread);
	}
}

void pfm_region_recover(struct pfm_region_thread *thread, int status, struct pfm_frame *top)
{
	/* Without a monitor, each end spoils its own call. */
	if (!thread->mon) {
		if (top != thread->bottom)
			top->region->spoilt = true;
		return;
	}
	if (status < 0)
		pfm_region_give_up(thread);
	else
		replace_monitor(thread, top != thread->bottom && !thread->calibrating);
	spoil_up_to(thread, top);
}
