/* SPDX-License-Identifier: MIT */
/* The module source: core events, through /dev/perfmon. */
#ifndef PFMON_MODULE_H
#define PFMON_MODULE_H

#include <string.h>

#include <perfmon/reader.h>

#include "../results.h"

extern const struct pfm_source pfm_source_module;

/* Returns a descriptor that can become a context, or fails with the reason why none can. */
int pfm_device_open(struct pfm_info *info);

/*
 * Takes on the core events that the module can serve, and gives them their
 * sets.  It takes over @fd.  mon->module stays NULL if there are none.
 */
int pfm_module_plan(struct pfmon *mon, int fd, const struct pfm_info *info, enum pfm_care care);

/* pfmon_read_raw() for a monitor whose .plain is set. */
int pfm_module_read_plain(const struct pfmon *mon, uint64_t *values);

/* With PFMON_OVERFLOW_BLOCK: walks the rings, and the samples of threads that are held. */
int pfm_module_walk_blocked(const struct pfm_walk *walk);

/* The rest is for this directory. */

struct pfm_context {
	int fd;
	int cpu;			/* -1 for a thread's */
};

struct pfm_module {
	struct pfm_info info;
	size_t context_count;
	struct pfm_context *contexts;
	bool has_periods;
	uint32_t rows;			/* in the last table of threads */
	bool notifies;
	struct pfm_held *held;		/* with PFMON_OVERFLOW_BLOCK */
	struct pfm_reader reader;
	const void *reads_sets;		/* the thread that may have a view of several sets */
	pid_t reader_tid;
	bool was_read;			/* by that thread */

	/* The registers of a plain monitor, in the order of its events. */
	struct pfm_reg_id plain_regs[PFM_MAX_PMDS];

	/* With PFMON_YIELD: what the last stop read, if the monitor is plain. */
	bool loaded, has_final;
	uint32_t final_status;
	struct pfm_value final[PFM_MAX_PMDS];

	/* The module's events as columns, ordered by set and then by register. */
	size_t count;
	struct pfm_event **events;
	struct pfm_reg_id *regs;
	int set_count;
	size_t *set_starts;		/* each set's first column, and then the end */
};

#define for_each_context(context, module) \
	for (const struct pfm_context *context = (module)->contexts; \
	     context < (module)->contexts + (module)->context_count; context++)

/* A read looks at nothing else of its entries. */
static inline void pfm_name_registers(struct pfm_value *entries, const struct pfm_reg_id *regs,
				      size_t count)
{
	for (size_t i = 0; i < count; i++)
		memcpy(&entries[i], &regs[i], sizeof(*regs));
}

/* The reading half of struct pfm_source. */
int pfm_module_read(struct pfmon *mon, struct pfmon_count *counts, size_t n);
int pfm_module_read_raw(struct pfmon *mon, uint64_t *values);
int pfm_module_read_parts(struct pfmon *mon, struct pfm_parts *parts);
int pfm_module_sample_totals(struct pfmon *mon, const struct pfm_event *event,
			     struct pfmon_sample_totals *totals);

extern const struct pfm_ring_format pfm_format_module;

#define PFM_MODULE_SAMPLE_TYPE \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

pfarg_pmc_t pfm_pmc_of(const struct pfm_event *event);

/* Which of the fixed counters can count the event, as a mask. */
uint32_t pfm_fixed_counters_of(const struct pfm_event *event);

int pfm_context_load(const struct pfmon *mon, const struct pfm_context *context, uint32_t flags);
int pfm_contexts_open(struct pfmon *mon);
void pfm_contexts_close(struct pfmon *mon);

/* Where any of these fails, reads take the system call. */
void pfm_view_open(struct pfmon *mon, int fd);
bool pfm_view_read_sets(struct pfm_module *module, uint64_t *values);
bool pfm_view_read_columns(const struct pfm_module *module, uint64_t *values);

/* Fails with the cause of errno, after a call on the device for @event. */
int pfm_module_fail(const struct pfmon *mon, const struct pfm_event *event);

void pfm_module_on_signal(struct pfmon *mon, struct pfm_event *unused, void *ucontext);

#endif
