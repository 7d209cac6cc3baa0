// SPDX-License-Identifier: MIT
/* The module's samples, slices and messages, as the everyday API's records and callbacks. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "../error.h"
#include "../overflow.h"
#include "module.h"

/* So many held threads are served between two walks of the side band. */
#define BATCH 64

/* Messages that have been read. A walk that stops leaves the rest to the next. */
struct pfm_held {
	size_t next, count, waiting;
	pfarg_ovfl_msg_t messages[BATCH];
};

#define for_each_column(column, module, set) \
	for (size_t column = (module)->set_starts[set]; column < (module)->set_starts[(set) + 1]; \
	     column++)

static uint64_t record_time(const struct perf_event_header *header)
{
	if (header->type == PFM_RECORD_SLICE)
		return ((const struct pfm_slice_record *)header)->time;
	return ((const struct pfm_sample_head *)header)->time;
}

static int deliver_slice(const struct pfm_walk *walk, const struct pfm_slice_record *slice)
{
	const struct pfm_module *module = walk->mon->module;
	struct pfmon_value values[PFM_MAX_PMDS];
	size_t count = 0;

	for_each_column(column, module, slice->set) {
		values[count] = (struct pfmon_value){
			module->events[column]->index, slice->deltas[count],
		};
		count++;
	}
	return walk->visit(&(struct pfmon_record){
		PFMON_RECORD_SLICE, (pid_t)slice->pid, (pid_t)slice->tid, (int)slice->cpu, slice->time,
		.slice = { slice->set, slice->start, slice->length, count, values },
	}, walk->data);
}

static int deliver_sample(const struct pfm_walk *walk, const struct pfm_sample_head *head)
{
	const struct pfmon *mon = walk->mon;
	struct pfm_cursor cursor = { head->rest };
	struct pfmon_value values[PFM_MAX_PMDS];
	struct pfmon_record record = {
		PFMON_RECORD_SAMPLE, head->pid, head->tid, head->cpu, head->time,
		.sample = {
			.event = head->id,
			.ip = head->ip,
			.period = pfm_take(&cursor),
			.kernel = (head->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
				  PERF_RECORD_MISC_KERNEL,
		},
	};

	if (pfm_has_flag(mon, PFMON_SAMPLE_COUNTS | PFMON_SAMPLE_RESET)) {
		/* Their number, which the set tells us too. */
		pfm_take(&cursor);
		for_each_column(column, mon->module, mon->events[head->id].info.set)
			if (!mon->module->events[column]->period.long_period)
				values[record.sample.value_count++] = (struct pfmon_value){
					mon->module->events[column]->index, pfm_take(&cursor),
				};
		record.sample.values = values;
	}
	pfm_take_stack(&cursor, mon, &record.sample);
	return walk->visit(&record, walk->data);
}

static int deliver(const struct pfm_walk *walk, const struct pfm_ring *ring,
		   const struct perf_event_header *header)
{
	if (header->type == PFM_RECORD_SLICE)
		return deliver_slice(walk, (const void *)header);
	return header->type == PERF_RECORD_SAMPLE ? deliver_sample(walk, (const void *)header) : 0;
}

const struct pfm_ring_format pfm_format_module = { record_time, deliver };

/* The descriptor does not block. */
static bool take_overflow(const struct pfm_module *module, pfarg_ovfl_msg_t *message)
{
	while (read(module->contexts->fd, message, sizeof(*message)) == sizeof(*message))
		if (message->msg_type == PFM_MSG_OVFL)
			return true;
	return false;
}

static bool overflowed(const pfarg_ovfl_msg_t *message, const struct pfm_event *event)
{
	return message->msg_ovfl_pmds[0] >> event->reg & 1;
}

/* The counters stand still until the restart, so the callbacks are not counted. */
void pfm_module_on_signal(struct pfmon *mon, struct pfm_event *unused, void *ucontext)
{
	struct pfm_module *module = mon->module;
	pfarg_ovfl_msg_t message;

	if (!take_overflow(module, &message))
		return;
	for_each_column(column, module, message.msg_active_set)
		if (overflowed(&message, module->events[column]))
			pfm_overflow_call(mon, module->events[column], message.msg_ovfl_ip, ucontext);
	pfm_restart(module->contexts->fd);
}

/* Takes each PMD out of the message as it goes. */
static int deliver_message(const struct pfm_walk *walk, pfarg_ovfl_msg_t *message)
{
	const struct pfm_module *module = walk->mon->module;
	struct timespec now;
	int result = 0;

	clock_gettime(CLOCK_MONOTONIC, &now);
	for_each_column(column, module, message->msg_active_set) {
		const struct pfm_event *event = module->events[column];

		if (result || !overflowed(message, event))
			continue;
		message->msg_ovfl_pmds[0] &= ~(1ULL << event->reg);
		result = walk->visit(&(struct pfmon_record){
			PFMON_RECORD_SAMPLE, (pid_t)message->msg_ovfl_pid, (pid_t)message->msg_ovfl_tid,
			message->msg_ovfl_cpu, pfm_nanoseconds(&now),
			.sample = {
				.event = event->index,
				.ip = message->msg_ovfl_ip,
				.period = event->period.long_period,
				.kernel = (int64_t)message->msg_ovfl_ip < 0,
			},
		}, walk->data);
	}
	return result;
}

static size_t take_batch(const struct pfm_module *module, struct pfm_held *held)
{
	held->next = 0;
	held->count = 0;
	while (held->count < BATCH && take_overflow(module, &held->messages[held->count]))
		held->count++;
	held->waiting = held->count;
	return held->count;
}

/* Messages are taken first, so that the side band has all that their threads did before. */
int pfm_module_walk_blocked(const struct pfm_walk *walk)
{
	struct pfm_module *module = walk->mon->module;
	struct pfm_held *held = module->held = module->held ?: calloc(1, sizeof(*held));
	bool more;
	int result;

	if (!held)
		return pfm_fail_memory();
	do {
		more = held->next < held->count || take_batch(module, held) == BATCH;
		result = pfm_rings_walk(&walk->mon->rings, walk);
		while (!result && held->next < held->count) {
			result = deliver_message(walk, &held->messages[held->next]);
			held->next += !result;
		}
		/* All of them, since nothing would prompt the caller to walk again. */
		for (; held->waiting; held->waiting--)
			pfm_restart(module->contexts->fd);
	} while (!result && more);
	return result;
}
