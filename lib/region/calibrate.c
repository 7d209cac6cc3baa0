// SPDX-License-Identifier: MIT
/*
 * What the markers cost, in each event: found once in a process, by calling
 * them as a program does, around nothing.
 */
#include <errno.h>
#include <stdlib.h>

#include "../error.h"
#include "region.h"

#define ROUNDS		9
#define MAX_SPOILT	20
#define PATIENCE_NS	100000000	/* for every set to have had its turn */

#define OUTER "outer"
#define INNER "inner"

struct trial {
	struct pfm_region_thread *thread;
	enum pfm_language language;
	const char *outer, *begin, *end;
	struct pfm_region *measured;
};

static __attribute__((noinline)) void run_c(const char *outer, const char *begin, const char *end)
{
	pfmon_region_begin(outer);
	pfmon_region_begin(begin);
	pfmon_region_end(end);
	pfmon_region_end(outer);
}

static __attribute__((noinline)) void run_fortran(const char *outer, const char *begin,
						  const char *end)
{
	pfmon_fortran_region_begin(&(struct pfm_fortran_string){ outer, strlen(OUTER) });
	pfmon_fortran_region_begin(&(struct pfm_fortran_string){ begin, strlen(INNER) });
	pfmon_fortran_region_end(&(struct pfm_fortran_string){ end, strlen(INNER) });
	pfmon_fortran_region_end(&(struct pfm_fortran_string){ outer, strlen(OUTER) });
}

static void run(const struct trial *trial)
{
	(trial->language == PFM_C ? run_c : run_fortran)(trial->outer, trial->begin, trial->end);
}

static uint64_t *clear_sums(const struct trial *trial)
{
	trial->measured->spoilt = false;
	return memset(trial->measured->sums, 0, trial->thread->quads * sizeof(struct pfm_quad));
}

static int compare_signed(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

static int fail_interrupted(void)
{
	return pfm_fail(EBUSY, "counting is interrupted all the time; see whether perf holds the counters, or the thread runs on another kind of core");
}

/* The median passes over interrupts and cold caches. */
static int measure_median(const struct trial *trial, uint64_t *cost)
{
	size_t events = trial->thread->event_count;
	uint64_t (*rounds)[ROUNDS] = calloc(events, sizeof(*rounds));
	int spoilt = 0;

	if (!rounds)
		return pfm_fail_memory();
	for (int round = 0; round < ROUNDS && spoilt < MAX_SPOILT;) {
		const uint64_t *sums = clear_sums(trial);

		run(trial);
		for (size_t i = 0; i < events; i++)
			rounds[i][round] = sums[i];
		if (trial->measured->spoilt)
			spoilt++;
		else
			round++;
	}
	for (size_t i = 0; i < events; i++) {
		qsort(rounds[i], ROUNDS, sizeof(**rounds), compare_signed);
		cost[i] = rounds[i][ROUNDS / 2];
	}
	free(rounds);
	return spoilt == MAX_SPOILT ? fail_interrupted() : 0;
}

static bool all_had_turns(const uint64_t *lanes, size_t events, uint64_t rounds)
{
	for (size_t i = 0; i < events; i++, lanes += PFM_LANE_KINDS)
		if (lanes[PFM_LANE_RUNNING] * rounds < lanes[PFM_LANE_ENABLED] * ROUNDS &&
		    lanes[PFM_LANE_ENABLED] < PATIENCE_NS)
			return false;
	return true;
}

static int measure_mean(const struct trial *trial, uint64_t *cost)
{
	size_t events = trial->thread->event_count;
	const uint64_t *lanes = clear_sums(trial);
	int64_t rounds = 0;
	int spoilt = 0;

	while (!rounds || !all_had_turns(lanes, events, (uint64_t)rounds)) {
		run(trial);
		if (!trial->thread->mon)
			return 0;
		rounds++;
		if (!trial->measured->spoilt)
			continue;
		if (++spoilt == MAX_SPOILT)
			return fail_interrupted();
		clear_sums(trial);
		rounds = 0;
	}

	for (size_t i = 0; i < events; i++, lanes += PFM_LANE_KINDS, cost += PFM_LANE_KINDS)
		if (lanes[PFM_LANE_RUNNING])
			cost[PFM_LANE_COST] = (uint64_t)(pfm_lanes_estimate(lanes) / rounds);
	return 0;
}

/* What is left in the region @name, with the costs found so far taken out, is @cost. */
static int measure(struct trial *trial, const char *name, enum pfm_cost cost)
{
	struct pfm_region_thread *thread = trial->thread;
	uint64_t *lanes = (uint64_t *)pfm_value(thread, PFM_COST(trial->language, cost),
						thread->quads);

	trial->measured = pfm_table_get(thread, name, strlen(name));
	if (!trial->measured)
		return -1;
	run(trial);
	return thread->multiplexed ? measure_mean(trial, lanes) : measure_median(trial, lanes);
}

/* A name at the start of a page takes a detour. */
static int measure_language(struct pfm_region_thread *thread, enum pfm_language language,
			    char *page)
{
	const char *detour = strcpy(page, INNER), *inner = strcpy(page + KEY_BYTES, INNER);
	const char *outer = strcpy(page + 2 * KEY_BYTES, OUTER);
	struct trial trial = { thread, language, outer, inner, inner, NULL };

	if (measure(&trial, INNER, PFM_COST_INSIDE) || measure(&trial, OUTER, PFM_COST_WHOLE))
		return -1;
	trial.begin = detour;
	if (measure(&trial, OUTER, PFM_COST_BEGIN_DETOUR))
		return -1;
	trial.end = detour;
	return measure(&trial, OUTER, PFM_COST_END_DETOUR);
}

static int measure_all(struct pfm_region_thread *thread)
{
	char *page = aligned_alloc(SMALLEST_PAGE, SMALLEST_PAGE);
	int result;

	if (!page)
		return pfm_fail_memory();
	thread->calibrating = true;
	result = pfm_table_open(thread);
	for (int language = 0; !result && language < PFM_LANGUAGES; language++)
		result = measure_language(thread, language, page);
	pfm_table_close(thread);
	thread->calibrating = false;
	free(page);
	return result;
}

int pfm_region_calibrate(struct pfm_region_thread *thread)
{
	/* No lock, which a fork could catch held: threads that race each measure. */
	static void *known[2];
	void **shared = &known[thread->multiplexed], *none = NULL;
	void *costs = pfm_value(thread, PFM_FIRST_COST, thread->quads);
	size_t size = thread->quads * sizeof(struct pfm_quad) * PFM_LANGUAGES * PFM_COSTS;
	void *copy = __atomic_load_n(shared, __ATOMIC_ACQUIRE);

	if (copy) {
		memcpy(costs, copy, size);
		return 0;
	}
	if (measure_all(thread))
		return -1;
	copy = thread->mon ? malloc(size) : NULL;
	if (copy && !__atomic_compare_exchange_n(shared, &none, memcpy(copy, costs, size), false,
						 __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		free(copy);
	return 0;
}
