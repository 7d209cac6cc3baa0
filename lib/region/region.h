/* SPDX-License-Identifier: MIT */
/*
 * A thread's markers.  The thread has a monitor of its own, and two clocks that
 * derive from it: the inclusive one stands still inside markers, the exclusive
 * one inside finished regions as well.  A region gets what each has advanced.
 *
 * A marker's usual path has a fixed cost, which is calibrated.  Whatever else
 * it has to do is a detour, which is measured by reading before and after.
 */
#ifndef PFMON_REGION_H
#define PFMON_REGION_H

#include "key.h"

#pragma GCC visibility push(hidden)

#define PFM_REGION_MAX_NAME	4096
#define PFM_REGION_MAX_DEPTH	65536

#define PFM_HEADER_SPOILT \
	"the command has overwritten what its markers are to count; look for a stray pointer"

enum pfm_language {
	PFM_C,
	PFM_FORTRAN,
	PFM_LANGUAGES
};

/* How every Fortran compiler's CFI_cdesc_t must start. */
struct pfm_fortran_string {
	const char *text;
	size_t length;
};

/* What markers add to a count. */
enum pfm_cost {
	PFM_COST_INSIDE,		/* of their own region */
	PFM_COST_WHOLE,			/* of the regions around it */
	PFM_COST_BEGIN_DETOUR,		/* more, beyond what a detour measures */
	PFM_COST_END_DETOUR,
	PFM_COSTS
};

/* A thread's values, each with as many lanes as a sum. */
enum pfm_region_value {
	PFM_NOW,			/* the last reading */
	PFM_INCLUSIVE_LAG,		/* of that clock, behind the counters */
	PFM_EXCLUSIVE_LAG,
	PFM_FIRST_COST,			/* PFM_COSTS for each language */
	PFM_DETOUR_START = PFM_FIRST_COST + PFM_LANGUAGES * PFM_COSTS,
	PFM_REGION_VALUES
};

#define PFM_COST(language, cost) (PFM_FIRST_COST + (language) * PFM_COSTS + (cost))

/* An open region. */
struct pfm_frame {
	struct pfm_region *region;
	struct pfm_quad start[];	/* the inclusive clock less the sum; the exclusive clock */
};

struct pfm_region_thread {
	struct key_constants keys;
	struct pfm_frame *top, *last;	/* the innermost; the last that there is room for */
	struct pfm_region **buckets;	/* chains that end in pfm_no_region */
	uint64_t shift;			/* from a hash to its bucket */
	struct pfmon *mon;		/* NULL once counting has failed */

	struct pfm_frame *bottom;	/* not a real one: it holds pfm_no_region */
	size_t region_count;
	size_t event_count, quads;
	bool multiplexed;
	bool calibrating;		/* its records are private */
	struct pfmon_count *counts;
	struct pfm_region_chunk *chunk;
	struct pfm_region_thread *forked_from;
	struct pfm_quad values[];
};

/* @quads is thread->quads, which the caller may know to be a constant. */
static inline struct pfm_quad *pfm_value(struct pfm_region_thread *thread, size_t value, size_t quads)
{
	return &thread->values[value * quads];
}

static inline size_t pfm_frame_size(size_t quads)
{
	return sizeof(struct pfm_frame) + 2 * quads * sizeof(struct pfm_quad);
}

static inline struct pfm_frame *pfm_frame_step(struct pfm_frame *frame, long steps, size_t quads)
{
	return (struct pfm_frame *)((char *)frame + steps * (long)pfm_frame_size(quads));
}

static inline struct pfm_quad pfm_plus(struct pfm_quad a, struct pfm_quad b)
{
	return (struct pfm_quad){ a.low + b.low, a.high + b.high };
}

static inline struct pfm_quad pfm_minus(struct pfm_quad a, struct pfm_quad b)
{
	return (struct pfm_quad){ a.low - b.low, a.high - b.high };
}

/* Starts the call that @frame stands for, at the last reading. */
static inline __attribute__((always_inline)) void
pfm_frame_open(struct pfm_region_thread *thread, struct pfm_frame *frame,
	       const struct pfm_region *region, size_t quads)
{
	for (size_t i = 0; i < quads; i++) {
		struct pfm_quad now = pfm_value(thread, PFM_NOW, quads)[i];
		struct pfm_quad inclusive = pfm_minus(now, pfm_value(thread, PFM_INCLUSIVE_LAG, quads)[i]);
		struct pfm_quad exclusive = pfm_minus(now, pfm_value(thread, PFM_EXCLUSIVE_LAG, quads)[i]);

		frame->start[i] = pfm_minus(inclusive, region->sums[i]);
		frame->start[quads + i] = exclusive;
	}
}

/* Books that call, as ending at the last reading. */
static inline __attribute__((always_inline)) void
pfm_frame_close(struct pfm_region_thread *thread, struct pfm_frame *frame,
		enum pfm_language language, size_t quads)
{
	struct pfm_quad *inside = pfm_value(thread, PFM_COST(language, PFM_COST_INSIDE), quads);
	struct pfm_quad *wholes = pfm_value(thread, PFM_COST(language, PFM_COST_WHOLE), quads);
	struct pfm_quad *inclusive_lags = pfm_value(thread, PFM_INCLUSIVE_LAG, quads);
	struct pfm_quad *exclusive_lags = pfm_value(thread, PFM_EXCLUSIVE_LAG, quads);
	struct pfm_region *region = frame->region;

	/* All loads come before the stores, which the compiler can then pair. */
	for (size_t i = 0; i < quads; i++) {
		struct pfm_quad end = pfm_minus(pfm_value(thread, PFM_NOW, quads)[i], inside[i]);
		struct pfm_quad inclusive_lag = inclusive_lags[i], whole = wholes[i];
		/* What the exclusive lag becomes, once that clock is put back to its start. */
		struct pfm_quad exclusive_lag = pfm_minus(end, frame->start[quads + i]);
		struct pfm_quad own = pfm_minus(exclusive_lag, exclusive_lags[i]);
		struct pfm_quad exclusive = pfm_plus(region->sums[quads + i], own);

		/* Overwrites what recursive calls have added, so that nothing counts twice. */
		region->sums[i] = pfm_minus(pfm_minus(end, inclusive_lag), frame->start[i]);
		region->sums[quads + i] = exclusive;
		inclusive_lags[i] = pfm_plus(inclusive_lag, whole);
		exclusive_lags[i] = pfm_plus(exclusive_lag, whole);
	}
	region->ended++;
	thread->top = pfm_frame_step(frame, -1, quads);
}

/* thread.c */

/* Cleared once it is known that no pfmon listens. */
extern volatile int pfm_regions_wanted;
/* The calling thread, if its monitor has one set of up to four events. */
extern __thread struct pfm_region_thread *pfm_usual_thread
	__attribute__((tls_model("initial-exec")));

/* The calling thread, which it sets up if need be; NULL if markers do nothing. */
struct pfm_region_thread *pfm_region_thread(void);
/* Into PFM_NOW.  Returns as pfmon_read_raw() does. */
int pfm_region_read(struct pfm_region_thread *thread);
/* After a read that did not return 0: spoils the calls up to @top, and tries to go on. */
void pfm_region_recover(struct pfm_region_thread *thread, int status, struct pfm_frame *top);
/* Passes on pfmon_error(), spoils the open calls, and counts only calls from now on. */
void pfm_region_give_up(struct pfm_region_thread *thread);
/* Whether @name was begun before the fork that made this process.  Ends it. */
bool pfm_region_end_inherited(const char *name, size_t length);

/* detour.c; @length is SIZE_MAX for a name with a terminator */

/* Returns the region and has made room for its frame, or returns NULL. */
struct pfm_region *pfm_detour_begin(struct pfm_region_thread *thread, const char *name,
				    size_t length, enum pfm_language language);
/* The read for the call that was just begun did not return 0. */
void pfm_detour_begin_again(struct pfm_region_thread *thread, int status);
int pfm_detour_end(struct pfm_region_thread *thread, const char *name, size_t length,
		   int status, enum pfm_language language);

/* table.c */

extern struct pfm_region pfm_no_region;

/* Starts an empty table and stack. */
int pfm_table_open(struct pfm_region_thread *thread);
void pfm_table_close(struct pfm_region_thread *thread);
/* Adds the region if it is new. */
struct pfm_region *pfm_table_get(struct pfm_region_thread *thread, const char *name,
				 size_t length);
int pfm_table_deepen(struct pfm_region_thread *thread);
bool pfm_region_is(const struct pfm_region *region, size_t quads, const char *name, size_t length);

/* store.c */

/* NULL if no pfmon listens. */
const struct pfm_regions_header *pfm_store_header(void);
/* A zeroed record with that name, in one of the thread's chunks. */
struct pfm_region *pfm_store_add(struct pfm_region_thread *thread, const char *name,
				 size_t length);
void pfm_store_leave(struct pfm_region_thread *thread);
/* Has pfmon show pfmon_error(), unless it has a problem to show already. */
void pfm_store_complain(void);

/* calibrate.c */

/* Fills in the costs of the calling thread, which has no table yet. */
int pfm_region_calibrate(struct pfm_region_thread *thread);

#pragma GCC visibility pop

#endif
