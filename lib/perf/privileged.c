// SPDX-License-Identifier: MIT
/*
 * At the exec of a set-uid or unreadable program the kernel takes a thread's
 * events away, just as if it had exited.  What gives that away is that the new
 * program never does anything.
 */
#include <unistd.h>

#include "perf.h"

/* Any other exec maps its program before the thread can exit. */
int pfm_privileged_note(struct pfmon *mon, const struct pfmon_record *record)
{
	struct pfm_execs *execs = &mon->perf->execs;
	struct pfm_ids *unmapped = &execs->unmapped;
	int *slot;

	if (!pfm_has_flag(mon, PFMON_SIDE_BAND))
		return 0;
	if (record->type == PFMON_RECORD_COMM && record->comm.exec) {
		slot = PFM_APPEND(unmapped->ids, unmapped->count);
		if (!slot)
			return -1;
		*slot = record->tid;
	}
	if (record->type == PFMON_RECORD_LOST)
		unmapped->count = 0;
	if (record->type != PFMON_RECORD_MMAP && record->type != PFMON_RECORD_EXIT)
		return 0;
	for (size_t i = unmapped->count; i--;) {
		if (unmapped->ids[i] != record->tid)
			continue;
		execs->dropped |= record->type == PFMON_RECORD_EXIT;
		unmapped->ids[i] = unmapped->ids[--unmapped->count];
	}
	return 0;
}

/* Any other command takes a page fault in user mode as soon as it runs. */
static bool command_was_dropped(struct pfm_perf *perf)
{
	struct pfm_execs *execs = &perf->execs;
	const struct pfm_counter *witness = &perf->counters[execs->witness - 1];
	struct pfm_reading reading;
	char byte;

	if (pfm_counter_read(witness, &reading) || !reading.enabled_ns)
		return false;
	/* While we may look at it, it is in the middle of its exec.  If not, it may just have run. */
	if (!reading.value && (readlink(execs->program, &byte, 1) >= 0 ||
			       pfm_counter_read(witness, &reading)))
		return false;
	execs->began = reading.value;
	return !reading.value;
}

uint32_t pfm_privileged_gap(struct pfmon *mon)
{
	struct pfm_execs *execs = &mon->perf->execs;

	if (execs->dropped || (execs->witness && !execs->began && command_was_dropped(mon->perf)))
		return PFMON_GAP_PRIVILEGED;
	return 0;
}
