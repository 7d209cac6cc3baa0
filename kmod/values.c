// SPDX-License-Identifier: GPL-2.0
/* Reading PMDs, by itself or as part of a stop. */
#include "load.h"
#include "switch.h"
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

static void gather(struct pfm_cpu *cpu, struct pfm_target *target, void *arg)
{
	const struct readings *readings = arg;
	const struct pfm_counter *counter;
	struct reading *reading;

	for (reading = readings->all; reading < readings->all + readings->count; reading++) {
		counter = &pfm_state_of(target, reading->set)->counters[reading->pmd];
		if (target->role == PFM_ROLE_FIRST) {
			reading->value = counter->count - counter->wrap;
			reading->last_reset = counter->last_reset;
		} else if (!(reading->set->periods & BIT(reading->pmd))) {
			reading->value += counter->count - counter->wrap;
		}
	}
}

static int look_up(struct pfm_context *ctx, const struct pfm_vector *vector, struct reading *all)
{
	union {
		u32 word;
		struct pfm_reg_id id;
	} name;
	u32 i;

	for (i = 0; i < vector->count; i++) {
		if (get_user(name.word, (u32 __user *)pfm_vector_entry(vector, i)))
			return -EFAULT;
		all[i].set = pfm_readable(ctx, name.id);
		all[i].pmd = name.id.reg_num;
		if (!all[i].set)
			return -EINVAL;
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
		readings.all = kvmalloc_array(vector->count, sizeof(*few), GFP_KERNEL_ACCOUNT);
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

/* The numbers of up to 16 PMDs of @set, four bits each, with the first lowest. */
static __always_inline bool look_up_few(const struct pfm_vector *vector, const struct pfm_set *set,
					u64 *numbers)
{
	void __user *first = pfm_vector_entry(vector, 0);
	void __user *entry = pfm_vector_entry(vector, vector->count);
	u32 stride = vector->entry_size, stray = 0, name, base;
	u64 named = 0, packed = 0;

	BUILD_BUG_ON(PFM_MAX_PMDS != 16);
	base = (u32)set->id << 16;
	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) || !user_read_access_begin(first, entry - first))
		return false;
	while (entry != first) {
		entry -= stride;
		unsafe_get_user(name, (u32 __user *)entry, fault);
		name ^= base;
		stray |= name;
		named |= BIT_ULL(name & 63);
		packed = packed << 4 | name;
	}
	user_read_access_end();
	*numbers = packed;
	return stray < PFM_MAX_PMDS && !(named & ~(u64)(set->pmcs | set->pmds));
fault:
	user_read_access_end();
	return false;
}

static __always_inline int put_few(const struct pfm_vector *vector,
				   const struct pfm_set_state *state, u64 numbers)
{
	struct pfm_value __user *entry = pfm_vector_entry(vector, 0);
	void __user *end = pfm_vector_entry(vector, vector->count);
	const struct pfm_counter *counter;
	u32 stride = vector->entry_size;

	if (!user_write_access_begin(entry, end - (void __user *)entry))
		return -EFAULT;
	for (; entry != end; entry = (void __user *)entry + stride, numbers >>= 4) {
		counter = &state->counters[numbers & 15];
		unsafe_put_user(READ_ONCE(counter->count) - counter->wrap, &entry->reg_value, fault);
		unsafe_put_user(counter->last_reset, &entry->reg_last_reset_val, fault);
	}
	user_write_access_end();
	return 0;
fault:
	user_write_access_end();
	return -EFAULT;
}

/*
 * The hot path is a thread that reads a few of its own PMDs, of one set without
 * periods. Nothing but its own progress changes those, so they need no copy.
 */
static __always_inline int read_values(struct pfm_context *ctx, struct pfm_vector *vector,
				       void (*first)(struct pfm_context *ctx))
{
	struct pfm_target *target = &ctx->first;
	struct pfm_set *set = READ_ONCE(target->set);
	struct pfm_cpu *cpu;
	u64 numbers;

	if (READ_ONCE(target->task) != current || ctx->flags & PFM_FL_INHERIT || ctx->has_periods ||
	    vector->count > PFM_MAX_PMDS || !look_up_few(vector, set, &numbers))
		return read_after(ctx, vector, first);
	if (first) {
		first(ctx);
	} else {
		local_irq_disable();
		cpu = pfm_cpu_enter();
		if (likely(target->activity == PFM_COUNTING))
			pfm_fold(cpu, target);
		else
			pfm_target_fold(cpu, target);
		pfm_cpu_exit(cpu);
		local_irq_enable();
	}
	vector->status = pfm_context_status(ctx);
	return put_few(vector, set->own[PFM_ROLE_FIRST], numbers);
}

int pfm_values_read(struct pfm_context *ctx, struct pfm_vector *vector)
{
	return pfm_vector_check(vector, sizeof(struct pfm_value), 0) ?:
	       read_values(ctx, vector, NULL);
}

int pfm_values_stop(struct pfm_context *ctx, struct pfm_vector *vector)
{
	void (*stop)(struct pfm_context *ctx) =
		vector->flags & PFM_STOP_UNLOAD ? pfm_unload : pfm_stop;
	int err = pfm_vector_check(vector, sizeof(struct pfm_value), PFM_STOP_UNLOAD);

	if (err || !pfm_loaded(ctx))
		return err ?: -EINVAL;
	if (vector->count)
		return read_values(ctx, vector, stop);
	stop(ctx);
	vector->status = pfm_context_status(ctx);
	return 0;
}
