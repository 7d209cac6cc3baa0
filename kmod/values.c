// SPDX-License-Identifier: GPL-2.0
/* Reading PMDs, by itself or as part of a stop. */
#include "few.h"
#include "load.h"
#include "values.h"
#include "vector.h"

struct reading {
	const struct pfm_set *set;
	unsigned long pmd;
	u64 value;
	u64 last_reset;
};

struct readings {
	struct reading *all;
	u32 count;
};

static __always_inline void gather_from(struct pfm_target *target, const struct readings *readings,
					bool first)
{
	struct reading *reading = readings->all, *end = reading + readings->count;
	const struct pfm_set_state *state = NULL;
	const struct pfm_counter *counter;
	const struct pfm_set *set = NULL;
	unsigned long periods = 0;

	for (; reading < end; reading++) {
		if (reading->set != set) {
			set = reading->set;
			state = pfm_state_of(target, set);
			periods = first ? 0 : set->periods;
		}
		if (unlikely(reading->pmd >= PFM_MAX_PMDS)) {
			reading->value += state->active;
		} else if (!(periods >> reading->pmd & 1)) {
			counter = &state->counters[reading->pmd];
			reading->value += counter->count - counter->wrap;
			if (first)
				reading->last_reset = counter->last_reset;
		}
	}
}

/* A PMD with a period shows the first target's value, and any other the sum. */
static void gather(struct pfm_cpu *cpu, struct pfm_target *target, void *readings)
{
	if (target->role == PFM_ROLE_FIRST)
		gather_from(target, readings, true);
	else
		gather_from(target, readings, false);
}

static int look_up(struct pfm_context *ctx, const struct pfm_vector *vector, struct reading *all)
{
	const struct pfm_set *set;
	union pfm_reg_name name;
	u32 i;

	for (i = 0; i < vector->count; i++) {
		if (get_user(name.word, (u32 __user *)pfm_vector_entry(vector, i)))
			return -EFAULT;
		set = pfm_set_find(ctx, name.id.reg_set);
		if (!set || (name.id.reg_num != PFM_PMD_ACTIVE_TIME &&
			     !pfm_readable(set, name.id.reg_num)))
			return -EINVAL;
		all[i] = (struct reading){ set, name.id.reg_num };
	}
	return 0;
}

static int put_values(const struct pfm_vector *vector, const struct reading *all)
{
	struct pfm_value __user *entry;
	u32 i;

	for (i = 0; i < vector->count; i++) {
		entry = pfm_vector_entry(vector, i);
		if (__put_user(all[i].value, &entry->reg_value) ||
		    __put_user(all[i].last_reset, &entry->reg_last_reset_val))
			return -EFAULT;
	}
	return 0;
}

/* @first, if there is one, runs once nothing but a fault can go wrong. */
static noinline int read_after(struct pfm_context *ctx, struct pfm_vector *vector,
			       void (*first)(struct pfm_context *ctx))
{
	/* Clearing it, as some kernels would, costs a tenth of the call. */
	struct reading few[PFM_MAX_PMDS] __uninitialized;
	struct readings readings = { few, vector->count };
	struct pfm_target *target;
	int err;

	if (!access_ok(pfm_vector_entry(vector, 0), (size_t)vector->count * vector->entry_size))
		return -EFAULT;
	if (vector->count > ARRAY_SIZE(few))
		readings.all = kvmalloc_array(vector->count, sizeof(*few), PFM_GFP_LARGE);
	if (!readings.all)
		return -ENOMEM;
	err = look_up(ctx, vector, readings.all);
	if (!err) {
		if (first)
			first(ctx);
		pfm_for_each_target(target, ctx)
			pfm_target_visit(target, PFM_VISIT_READ, gather, &readings);
		err = put_values(vector, readings.all);
	}
	if (readings.all != few)
		kvfree(readings.all);
	vector->status = pfm_context_status(ctx);
	return err;
}

int pfm_values_read(struct pfm_context *ctx, struct pfm_vector *vector)
{
	return pfm_vector_check(vector, sizeof(struct pfm_value), 0) ?:
	       read_after(ctx, vector, NULL);
}

int pfm_values_stop(struct pfm_context *ctx, struct pfm_vector *vector)
{
	void (*stop)(struct pfm_context *ctx) =
		vector->flags & PFM_STOP_UNLOAD ? pfm_unload : pfm_stop;
	int err = pfm_vector_check(vector, sizeof(struct pfm_value), PFM_STOP_UNLOAD);
	struct pfm_few few;

	if (err || !pfm_loaded(ctx))
		return err ?: -EINVAL;
	if (!vector->count) {
		stop(ctx);
	} else if (pfm_few_look_up(ctx, vector, &few)) {
		stop(ctx);
		err = pfm_few_put(ctx, &few);
	} else {
		err = read_after(ctx, vector, stop);
	}
	vector->status = pfm_context_status(ctx);
	return err;
}
