// SPDX-License-Identifier: GPL-2.0
/* Making and deleting event sets. */
#include <linux/nospec.h>
#include <linux/slab.h>

#include "load.h"
#include "sets.h"

/* Of a set that a call has made but not yet committed to, or is about to delete. */
#define UNSETTLED	U32_MAX

/* Call after changing the selectors. No CPU's slots can hold the new stamp yet. */
void pfm_set_restamp(struct pfm_set *set)
{
	static atomic64_t stamps;

	/* Pairs with pfm_place(). */
	smp_store_release(&set->stamp, atomic64_inc_return(&stamps));
}

/* Where @id is, or belongs. */
static u32 position(struct pfm_set *const *sets, u32 count, u16 id)
{
	u32 low = 0, middle;

	while (low < count) {
		middle = (low + count) / 2;
		if (sets[middle]->id < id)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

struct pfm_set *pfm_set_search(const struct pfm_context *ctx, u16 id)
{
	u32 at = array_index_nospec(id, ctx->nr_sets);

	/* Most contexts number their sets from 0 without gaps. */
	if (ctx->sets[at]->id == id)
		return ctx->sets[at];
	at = position(ctx->sets, ctx->nr_sets, id);
	return at < ctx->nr_sets && ctx->sets[at]->id == id ? ctx->sets[at] : NULL;
}

static struct pfm_set *new_set(const struct pfm_context *ctx, u16 id)
{
	size_t size = sizeof(struct pfm_set) + pmu_nr_regs() * sizeof(struct pfm_reg);
	bool inherits = ctx->flags & PFM_FL_INHERIT;
	struct pfm_set *set = kzalloc(size + (1 + inherits) * pfm_set_state_size(),
				      GFP_KERNEL_ACCOUNT);

	if (!set)
		return NULL;
	set->id = id;
	set->index = UNSETTLED;
	set->own[PFM_ROLE_FIRST] = (void *)set + size;
	if (inherits)
		set->own[PFM_ROLE_REST] = (void *)set + size + pfm_set_state_size();
	pfm_set_restamp(set);
	return set;
}

/* Bring what the context knows of its sets up to date. */
void pfm_sets_summarise(struct pfm_context *ctx)
{
	struct pfm_demand demand = {};
	u8 levels = 0;
	u32 i;

	for (i = 0; i < ctx->nr_sets; i++) {
		demand = pfm_demand_max(demand, ctx->sets[i]->demand);
		levels |= ctx->sets[i]->levels;
	}
	ctx->demand = demand;
	ctx->levels = levels;
}

static void renumber(struct pfm_context *ctx)
{
	u32 i;

	for (i = 0; i < ctx->nr_sets; i++)
		ctx->sets[i]->index = i;
	WRITE_ONCE(ctx->set_zero, ctx->sets[0]);
	ctx->first.set = ctx->sets[0];
	ctx->first.state = pfm_state_of(&ctx->first, ctx->sets[0]);
}

int pfm_sets_init(struct pfm_context *ctx)
{
	static const struct pfm_setdesc set_zero;

	return pfm_sets_create(ctx, &set_zero, 1);
}

void pfm_sets_destroy(struct pfm_context *ctx)
{
	u32 i;

	for (i = 0; i < ctx->nr_sets; i++)
		kfree(ctx->sets[i]);
	kvfree(ctx->sets);
}

static bool is_valid(const struct pfm_setdesc *desc)
{
	return !desc->reserved &&
	       !(desc->set_flags & ~(PFM_SETFL_OVFL_SWITCH | PFM_SETFL_TIME_SWITCH)) &&
	       (!(desc->set_flags & PFM_SETFL_TIME_SWITCH) ||
		(desc->set_timeout && desc->set_timeout <= PFM_MAX_SLICE_NS));
}

/* Add the missing sets to @sets, a copy of the context's array. */
static int add_missing(const struct pfm_context *ctx, struct pfm_set **sets, u32 *nr_sets,
		       const struct pfm_setdesc *descs, u32 count)
{
	struct pfm_set *set;
	u32 i, at;

	for (i = 0; i < count; i++) {
		at = position(sets, *nr_sets, descs[i].set_id);
		if (at < *nr_sets && sets[at]->id == descs[i].set_id)
			continue;
		if (*nr_sets == PFM_MAX_SETS)
			return -E2BIG;
		set = new_set(ctx, descs[i].set_id);
		if (!set)
			return -ENOMEM;
		memmove(&sets[at + 1], &sets[at], (*nr_sets - at) * sizeof(*sets));
		sets[at] = set;
		++*nr_sets;
		cond_resched();
	}
	return 0;
}

int pfm_sets_create(struct pfm_context *ctx, const void *entries, u32 count)
{
	const struct pfm_setdesc *descs = entries;
	u32 nr_sets = ctx->nr_sets, i;
	struct pfm_set **sets, *set;
	int err;

	for (i = 0; i < count; i++)
		if (!is_valid(&descs[i]))
			return -EINVAL;
	if (pfm_loaded(ctx))
		return -EBUSY;

	sets = kvmalloc_array(min(nr_sets + count, (u32)PFM_MAX_SETS), sizeof(*sets),
			      PFM_GFP_LARGE);
	if (!sets)
		return -ENOMEM;
	for (i = 0; i < nr_sets; i++)
		sets[i] = ctx->sets[i];
	err = add_missing(ctx, sets, &nr_sets, descs, count);
	if (err) {
		for (i = 0; i < nr_sets; i++)
			if (sets[i]->index == UNSETTLED)
				kfree(sets[i]);
		kvfree(sets);
		return err;
	}

	/* The threads that were kept have no room for more sets. */
	if (nr_sets != ctx->nr_sets)
		pfm_context_fold_kept(ctx);
	swap(ctx->sets, sets);
	kvfree(sets);
	ctx->nr_sets = nr_sets;
	renumber(ctx);
	for (i = 0; i < count; i++) {
		set = pfm_set_find(ctx, descs[i].set_id);
		set->flags = descs[i].set_flags;
		set->timeout = max(descs[i].set_timeout, PFM_MIN_SLICE_NS);
	}
	return 0;
}

int pfm_sets_delete(struct pfm_context *ctx, const void *entries, u32 count)
{
	const struct pfm_setdesc *descs = entries;
	struct pfm_set *set;
	u32 i, kept = 0;

	if (pfm_loaded(ctx))
		return -EBUSY;
	/* Marking each set shows one that is named twice. */
	for (i = 0; i < count; i++) {
		set = pfm_set_find(ctx, descs[i].set_id);
		if (!set || !set->id || set->index == UNSETTLED || descs[i].reserved)
			break;
		set->index = UNSETTLED;
	}
	renumber(ctx);
	if (i < count)
		return -EINVAL;
	if (!count)
		return 0;

	pfm_context_fold_kept(ctx);
	for (i = 0; i < count; i++)
		pfm_set_find(ctx, descs[i].set_id)->index = UNSETTLED;
	for (i = 0; i < ctx->nr_sets; i++) {
		if (ctx->sets[i]->index == UNSETTLED)
			kfree(ctx->sets[i]);
		else
			ctx->sets[kept++] = ctx->sets[i];
	}
	ctx->nr_sets = kept;
	renumber(ctx);
	pfm_sets_summarise(ctx);
	return 0;
}
