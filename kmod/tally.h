/* SPDX-License-Identifier: GPL-2.0 */
/* Adding up targets, in an array with a struct pfm_result for each column of a table. */
#ifndef PFM_TALLY_H
#define PFM_TALLY_H

#include "slices.h"
#include "values.h"

/* Neighbouring columns of one set. */
struct pfm_group {
	const struct pfm_set *set;
	size_t offset;			/* of its first result */
	const union pfm_reg_name *names;
	const union pfm_reg_name *end;

	/* With sums, what is the same for each column waits here until the tally is settled. */
	u64 active;
	u64 runs;
	struct pfm_set_sums sums;
};

struct pfm_tally {
	struct pfm_group *groups;
	struct pfm_group *end;
	size_t result_size;		/* results may end before their sums */
	bool overflows;			/* there may be some */
	bool sums;			/* there are some, and the caller wants them */
};

/* Field by field, since the compiler would call memset(). */
static __always_inline void pfm_group_clear(struct pfm_group *group)
{
	group->active = 0;
	group->runs = 0;
	group->sums = (struct pfm_set_sums){};
}

static __always_inline void pfm_tally_append(struct pfm_tally *tally, const struct pfm_set *set,
					     const union pfm_reg_name *names,
					     const union pfm_reg_name *end, u32 column)
{
	struct pfm_group *group = tally->end++;

	group->set = set;
	group->offset = column * tally->result_size;
	group->names = names;
	group->end = end;
	pfm_group_clear(group);
}

void pfm_tally_add_counts(const struct pfm_tally *tally, void *results,
			  const struct pfm_target *target);
void pfm_tally_add_with_sums(const struct pfm_tally *tally, void *results,
			     const struct pfm_target *target);
void pfm_tally_settle_sums(const struct pfm_tally *tally, void *results);

/* The caller holds @target, whose values are current. */
static __always_inline void pfm_tally_add(const struct pfm_tally *tally, void *results,
					  const struct pfm_target *target)
{
	if (tally->sums)
		pfm_tally_add_with_sums(tally, results, target);
	else
		pfm_tally_add_counts(tally, results, target);
}

/* Complete @results, before they are used or targets are added to others. */
static __always_inline void pfm_tally_settle(const struct pfm_tally *tally, void *results)
{
	if (tally->sums)
		pfm_tally_settle_sums(tally, results);
}

void pfm_tally_merge(const struct pfm_tally *tally, struct pfm_result *total,
		     const struct pfm_result *part, u32 columns);

#endif
