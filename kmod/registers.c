// SPDX-License-Identifier: GPL-2.0
/* Writing PMCs and PMDs: everything is checked before anything is changed. */
#include <linux/slab.h>
#include <linux/sort.h>

#include "load.h"
#include "overflow.h"
#include "permission.h"
#include "place.h"
#include "registers.h"
#include "sets.h"
#include "thread.h"
#include "vector.h"

static u32 registers_for(struct pfm_demand demand)
{
	return (BIT(demand.general) - 1) | demand.fixed << pfm_pmu.nr_general;
}

/* The registers that may be written. Whether they can be had shows at the load. */
static u32 registers_allowed(void)
{
	return registers_for((struct pfm_demand){ pfm_lease_limit(), BIT(pfm_pmu.nr_fixed) - 1 });
}

/* Those that the calling thread could use now, for @ctx if there is one. */
u32 pfm_registers_free(struct pfm_context *ctx)
{
	u32 free = pfm_lease_available(&current->cpus_mask, pfm_thread_demand(ctx));

	return ctx && pfm_loaded(ctx) ? free | registers_for(ctx->demand) : free;
}

static bool is_among(u16 number, u32 registers)
{
	return number < PFM_MAX_PMCS && registers & BIT(number);
}

static int filter(const struct pfm_pmc *pmc, struct pfm_selector *selector)
{
	if (pmc->reg_flags)
		return -EINVAL;
	*selector = (struct pfm_selector){ .counters = pmc->reg_counters };
	if (pmc->reg_counters && !(pmc->reg_counters & (BIT(pfm_pmu.nr_general) - 1)))
		return -ENOSPC;
	return pmu_filter(pmc->reg_value, selector);
}

int pfm_pmcs_fit(struct pfm_context *ctx, const void *entries, u32 count)
{
	struct pfm_selector selectors[PFM_MAX_PMCS];
	const struct pfm_pmc *pmcs = entries;
	struct pfm_demand demand;
	unsigned int levels = 0, i;
	int err;

	if (!(pfm_caller_rights() & PFM_INFO_MAY_COUNT))
		return -EACCES;
	if (pfm_lease_state() != PFM_PMU_READY)
		return -ENODEV;
	if (count > PFM_MAX_PMCS)
		return -ENOSPC;
	for (i = 0; i < count; i++) {
		err = filter(&pmcs[i], &selectors[i]);
		if (err)
			return err;
		levels |= selectors[i].levels;
	}
	return pfm_may_count(levels) ?:
	       pfm_selectors_fit(selectors, BIT(count) - 1, pfm_registers_free(NULL), &demand) ?
	       0 : -ENOSPC;
}

struct pmc_write {
	struct pfm_set *set;
	struct pfm_selector selector;
	u32 order;
	u32 number;
	struct pfm_demand demand;	/* of the set, in its last write */
};

static int compare_writes(const void *a, const void *b)
{
	const struct pmc_write *x = a, *y = b;

	return (int)(x->set->index - y->set->index) ?: (int)(x->order - y->order);
}

/* They mostly come in order, which a heapsort gains nothing from. */
static void sort_writes(struct pmc_write *writes, u32 count)
{
	u32 i = 1;

	while (i < count && writes[i - 1].set->index <= writes[i].set->index)
		i++;
	if (i < count)
		sort(writes, count, sizeof(*writes), compare_writes, NULL);
}

static int check_pmcs(struct pfm_context *ctx, const struct pfm_pmc *pmcs, u32 count,
		      struct pmc_write *writes)
{
	u32 allowed = registers_allowed(), levels = 0, i;
	struct pmc_write *write;
	int err;

	for (i = 0; i < count; i++) {
		write = &writes[i];
		write->set = pfm_set_find(ctx, pmcs[i].reg_set);
		write->order = i;
		write->number = pmcs[i].reg_num;
		if (!write->set || !is_among(write->number, allowed))
			return -EINVAL;
		err = filter(&pmcs[i], &write->selector);
		if (err)
			return err;
		if (write->number >= pfm_pmu.nr_general &&
		    write->selector.fixed != write->number - pfm_pmu.nr_general)
			return -EINVAL;
		levels |= write->selector.levels;
	}
	return pfm_may_count(levels);
}

static bool ends_set(const struct pmc_write *writes, u32 count, u32 i)
{
	return i + 1 == count || writes[i + 1].set != writes[i].set;
}

/* Try the writes, which are in the order of their sets, on copies of those. */
static int try_pmcs(struct pmc_write *writes, u32 count, struct pfm_demand *most)
{
	struct pfm_selector selectors[PFM_MAX_PMCS] __uninitialized;
	u32 written = 0, i, pmc;
	struct pfm_set *set;

	for (i = 0; i < count; i++) {
		set = writes[i].set;
		selectors[writes[i].number] = writes[i].selector;
		written |= BIT(writes[i].number);
		if (!ends_set(writes, count, i))
			continue;
		pfm_for_each_bit(pmc, set->pmcs & ~written)
			selectors[pmc] = set->regs[pmc].selector;
		if (!pfm_selectors_fit(selectors, set->pmcs | written, registers_allowed(),
				       &writes[i].demand))
			return -ENOSPC;
		*most = pfm_demand_max(*most, writes[i].demand);
		written = 0;
	}
	return 0;
}

static void apply_pmcs(const struct pmc_write *writes, u32 count)
{
	u32 written = 0, i, pmc;
	struct pfm_set *set;
	u8 levels;

	for (i = 0; i < count; i++) {
		set = writes[i].set;
		set->regs[writes[i].number].selector = writes[i].selector;
		written |= BIT(writes[i].number);
		if (!ends_set(writes, count, i))
			continue;
		/* Pairs with place_by_matching(): it must not program a selector that is still zero. */
		smp_store_release(&set->pmcs, set->pmcs | written);
		levels = 0;
		pfm_for_each_bit(pmc, set->pmcs)
			levels |= set->regs[pmc].selector.levels;
		WRITE_ONCE(set->levels, levels);
		set->demand = writes[i].demand;
		pfm_place_plan(set);
		pfm_set_restamp(set);
		written = 0;
	}
}

static void only_resume(struct pfm_cpu *cpu, struct pfm_target *target, void *unused)
{
}

/* Other contexts may have come to its threads, grown or gone since the load. */
static int claim_more(struct pfm_context *ctx, struct pfm_demand demand)
{
	struct pfm_demand others = {};
	struct pfm_target *target;

	pfm_for_each_target(target, ctx)
		pfm_target_visit(target, PFM_VISIT_READ, pfm_thread_survey, &others);
	demand = pfm_demand_sum(others, pfm_demand_max(demand, ctx->demand));
	return pfm_claim_raise(&ctx->claim, demand, NULL);
}

int pfm_pmcs_write(struct pfm_context *ctx, const void *entries, u32 count)
{
	struct pmc_write few[8] __uninitialized;
	struct pmc_write *writes = pfm_room_get(few, count * sizeof(*writes));
	struct pfm_demand demand = {};
	struct pfm_target *target;
	int err;

	if (!writes)
		return -ENOMEM;
	err = pfm_may_change(ctx) ?: check_pmcs(ctx, entries, count, writes);
	if (err)
		goto out;
	sort_writes(writes, count);
	err = try_pmcs(writes, count, &demand);
	if (!err && pfm_loaded(ctx) && !pfm_demand_within(demand, ctx->demand))
		err = claim_more(ctx, demand);
	if (err)
		goto out;

	apply_pmcs(writes, count);
	pfm_sets_summarise(ctx);
	if (pfm_loaded(ctx))
		pfm_for_each_target(target, ctx)
			pfm_target_visit(target, PFM_VISIT_CHANGE, only_resume, NULL);
out:
	pfm_room_put(few, writes);
	return err;
}

static bool leaves_a_period(u64 reset, u64 random_mask)
{
	return !pfm_is_period(reset) || random_mask - random_mask / 2 < -reset;
}

static bool pmd_is_valid(struct pfm_context *ctx, const struct pfm_pmd *pmd, u32 allowed)
{
	if (!pfm_set_find(ctx, pmd->reg_set) || !is_among(pmd->reg_num, allowed) ||
	    pmd->reg_flags & ~(PFM_REGFL_OVFL_NOTIFY | PFM_REGFL_RANDOM) ||
	    (pmd->reg_reset_pmds[0] | pmd->reg_smpl_pmds[0]) & ~(u64)allowed)
		return false;
	return !(pmd->reg_flags & PFM_REGFL_RANDOM) ||
	       (leaves_a_period(pmd->reg_long_reset, pmd->reg_random_mask) &&
		leaves_a_period(pmd->reg_short_reset, pmd->reg_random_mask));
}

static void describe_pmd(struct pfm_set *set, const struct pfm_pmd *pmd)
{
	struct pfm_reg *reg = &set->regs[pmd->reg_num];
	u32 bit = BIT(pmd->reg_num);

	reg->flags = pmd->reg_flags;
	reg->reset_pmds = pmd->reg_reset_pmds[0];
	reg->smpl_pmds = pmd->reg_smpl_pmds[0];
	reg->value = pmd->reg_value;
	reg->long_reset = pmd->reg_long_reset;
	reg->short_reset = pmd->reg_short_reset;
	reg->switch_count = pmd->reg_ovfl_switch_cnt;
	reg->event_id = pmd->reg_smpl_eventid;
	reg->random_mask = pmd->reg_random_mask;
	reg->random_seed = pmd->reg_random_seed;
	WRITE_ONCE(set->pmds, set->pmds | bit);
	WRITE_ONCE(set->periods, pfm_is_period(reg->value) ? set->periods | bit :
							     set->periods & ~bit);
}

struct pmd_writes {
	const struct pfm_pmd *pmds;
	u32 count;
};

static void write_values(struct pfm_cpu *cpu, struct pfm_target *target, void *arg)
{
	const struct pmd_writes *writes = arg;
	const struct pfm_pmd *pmd;

	for (pmd = writes->pmds; pmd < writes->pmds + writes->count; pmd++)
		pfm_counter_write(target, pfm_set_find(target->ctx, pmd->reg_set), pmd->reg_num);
}

int pfm_pmds_write(struct pfm_context *ctx, const void *entries, u32 count)
{
	struct pmd_writes writes = { entries, count };
	u32 allowed = registers_allowed(), i;
	struct pfm_target *target;
	int err = pfm_may_change(ctx);
	bool periods = false;

	if (err)
		return err;
	for (i = 0; i < count; i++) {
		if (!pmd_is_valid(ctx, &writes.pmds[i], allowed))
			return -EINVAL;
		periods |= pfm_is_period(writes.pmds[i].reg_value);
	}
	/* Once it is loaded, the lease's upkeep does this. */
	if (periods && !pfm_loaded(ctx))
		pfm_overflow_update_rate();
	else if (periods)
		pfm_overflow_expect(ctx, true);
	ctx->has_periods |= periods;

	for (i = 0; i < count; i++)
		describe_pmd(pfm_set_find(ctx, writes.pmds[i].reg_set), &writes.pmds[i]);
	pfm_for_each_target(target, ctx)
		pfm_target_visit(target, PFM_VISIT_CHANGE, write_values, &writes);
	return 0;
}
