/* SPDX-License-Identifier: MIT */
/* A context with sets and a policy, and its results, by ioctl alone. */
#ifndef SELFTESTS_MUX_CONTEXT_H
#define SELFTESTS_MUX_CONTEXT_H

#include <math.h>

#include "../../lib/estimate.h"
#include "kmod/calls.h"
#include "kmod/machine.h"

#define RING_PAGES	32
#define MOST_SETS	100	/* in a reading */
/* Sparse, so that an id is never taken for an index. */
#define SET_ID(set)	(10 * (set))

/* The module's list, in a buffer that the next call reuses. */
static inline char *policies(void)
{
	static char text[256];

	return read_text(PARAMETER("policies"), text, sizeof(text));
}

#define for_each_policy(name) \
	for (char *name = strtok(policies(), "\n "); name; name = strtok(NULL, "\n "))

static inline int choose(int fd, const char *name, struct pfm_policy_choice choice)
{
	choice.size = sizeof(choice);
	snprintf(choice.name, sizeof(choice.name), "%s", name);
	return call(fd, PFM_IOC_SET_POLICY, &choice);
}

/*
 * PMD 0 of each set counts user instructions. The others count those or the
 * kernel's by turns, so that a switch has selectors to write. Aborts on failure.
 */
static inline int context_of(uint32_t flags, int nr_sets, int width, uint64_t timeout,
			     const char *policy, struct pfm_policy_choice choice)
{
	int fd = ctx_create_with((struct pfm_create){
		.flags = flags,
		.ring_pages = flags & PFM_FL_TRACE_SLICES ? RING_PAGES : 0,
	});

	for (int set = 0; set < nr_sets; set++) {
		if (ctx_create_set(fd, SET_ID(set), PFM_SETFL_TIME_SWITCH, timeout))
			abort();
		for (int pmc = 0; pmc < width; pmc++)
			if (ctx_write_pmc(fd, SET_ID(set), pmc, pmc && set % 2 ?
					  KERNEL_INSTRUCTIONS : USER_INSTRUCTIONS))
				abort();
	}
	if (choose(fd, policy, choice))
		abort();
	return fd;
}

/* Returns how many rows there are, of which no more than @room are filled. */
static inline uint32_t read_table(int fd, const struct pfm_reg_id *regs, uint32_t columns,
				  uint32_t room, struct pfm_row *rows, struct pfm_result *results)
{
	struct pfm_results request = {
		.size = sizeof(request), .nr_regs = columns, .nr_rows = room,
		.regs = (uintptr_t)regs, .rows = (uintptr_t)rows, .results = (uintptr_t)results,
		.row_size = sizeof(*rows), .result_size = sizeof(*results),
	};

	if (call(fd, PFM_IOC_READ_RESULTS, &request))
		abort();
	return request.nr_rows;
}

struct reading {
	int nr_sets;
	struct pfm_row row;
	struct pfm_result sets[MOST_SETS];
};

static inline struct reading read_total(int fd, int nr_sets)
{
	struct pfm_reg_id regs[MOST_SETS];
	struct reading reading = { .nr_sets = nr_sets };

	for (int set = 0; set < nr_sets; set++)
		regs[set] = (struct pfm_reg_id){ 0, SET_ID(set) };
	read_table(fd, regs, nr_sets, 1, &reading.row, reading.sets);
	return reading;
}

/* The sets count the same thing in turn, so their sum is the truth. */
static inline uint64_t total_count(const struct reading *reading)
{
	uint64_t count = 0;

	for (int set = 0; set < reading->nr_sets; set++)
		count += reading->sets[set].count;
	return count;
}

static inline double worst_error(const struct reading *reading)
{
	double truth = total_count(reading), worst = 0;
	struct pfmon_count count;

	for (int set = 0; set < reading->nr_sets; set++) {
		pfm_estimate(&reading->sets[set], reading->row.time_enabled, &count);
		worst = fmax(worst, count.flags & PFMON_HAS_INTERVAL ? fabs(count.value / truth - 1) : 1);
	}
	return worst;
}

#endif
