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
		if (reading->pmd == PFM_PMD_ACTIVE_TIME) {
			reading->value += pfm_state_of(target, reading->set)->active;
			continue;
		}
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
		all[i] = (struct reading){
			.set = name.id.reg_num == PFM_PMD_ACTIVE_TIME ?
			       pfm_set_find(ctx, name.id.reg_set) : pfm_readable(ctx, name.id),
			.pmd = name.id.reg_num,
		};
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

/*
 * The hot path is a thread that reads a few of its own PMDs, of set 0 and without
 * periods. Nothing but its own progress changes those, so they need no copy, and
 * since that set cannot be deleted they need no lock.
 */
struct few {
	void __user *entries;
	unsigned long bytes;
	unsigned long stride;
	u64 numbers;		/* four bits each, with the first lowest */
};

static __always_inline bool look_up_few(struct pfm_context *ctx, const struct pfm_vector *vector,
					struct few *few)
{
	const struct pfm_set *set = ctx->set_zero;
	u64 named = 0, numbers = 0, stray = 0, at;
	u32 name;

	BUILD_BUG_ON(PFM_MAX_PMDS != 16);
	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) || READ_ONCE(ctx->first.task) != current ||
	    ctx->flags & PFM_FL_INHERIT || ctx->has_periods || vector->count - 1 >= PFM_MAX_PMDS)
		return false;
	few->entries = pfm_vector_entry(vector, 0);
	few->stride = vector->entry_size;
	few->bytes = few->stride * vector->count;
	at = few->bytes;
	if (!user_read_access_begin(few->entries, few->bytes))
		return false;
	do {
		at -= few->stride;
		unsafe_get_user(name, (u32 __user *)(few->entries + at), fault);
		stray |= name;
		named |= BIT_ULL(name & 63);
		numbers = numbers << 4 | name;
	} while (at);
	user_read_access_end();
	few->numbers = numbers;
	return stray < PFM_MAX_PMDS && !(named & ~(u64)(set->pmcs | set->pmds));
fault:
	user_read_access_end();
	return false;
}

static __always_inline int put_few(struct pfm_context *ctx, const struct few *few)
{
	const struct pfm_counter *counters = ctx->set_zero->own[PFM_ROLE_FIRST]->counters;
	struct pfm_value __user *entry = few->entries;
	u64 numbers = few->numbers, value, last_reset;

	if (!user_write_access_begin(few->entries, few->bytes))
		return -EFAULT;
	do {
		value = counters[numbers & 15].count - counters[numbers & 15].wrap;
		last_reset = counters[numbers & 15].last_reset;
		unsafe_put_user(value, &entry->reg_value, fault);
		unsafe_put_user(last_reset, &entry->reg_last_reset_val, fault);
		entry = (void __user *)entry + few->stride;
		numbers >>= 4;
	} while (entry != few->entries + few->bytes);
	user_write_access_end();
	return 0;
fault:
	user_write_access_end();
	return -EFAULT;
}

static __always_inline bool fold_own(struct pfm_target *target)
{
	struct pfm_cpu *cpu;
	bool counting;

	local_irq_disable();
	cpu = pfm_cpu_enter();
	counting = READ_ONCE(target->owner) == cpu->id && target->activity == PFM_COUNTING;
	if (likely(counting))
		pfm_fold(cpu, target);
	pfm_cpu_exit(cpu);
	local_irq_enable();
	return counting;
}

/* Serve a PFM_IOC_READ_PMDS if it is of that kind, and has nothing wrong with it. */
bool pfm_values_read_own(struct pfm_context *ctx, struct pfm_vector __user *user)
{
	u64 __user *words = (u64 __user *)user;
	struct pfm_vector vector = {};
	u64 head, shape, tail;
	struct few few;
	u32 status;

	if (!user_read_access_begin(user, sizeof(*user)))
		return false;
	unsafe_get_user(head, &words[0], fault);
	unsafe_get_user(shape, &words[1], fault);
	unsafe_get_user(vector.entries, &words[2], fault);
	unsafe_get_user(tail, &words[3], fault);
	user_read_access_end();
	vector.count = lower_32_bits(shape);
	vector.entry_size = upper_32_bits(shape);

	if (head != sizeof(vector) || upper_32_bits(tail) ||
	    pfm_check_stride(vector.entry_size, sizeof(struct pfm_value)) ||
	    !look_up_few(ctx, &vector, &few) || !fold_own(&ctx->first) || put_few(ctx, &few))
		return false;
	status = pfm_context_status(ctx);
	return status == tail || !put_user(status, &user->status);
fault:
	user_read_access_end();
	return false;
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
	struct few few;

	if (err || !pfm_loaded(ctx))
		return err ?: -EINVAL;
	if (!vector->count) {
		stop(ctx);
	} else if (look_up_few(ctx, vector, &few)) {
		stop(ctx);
		err = put_few(ctx, &few);
	} else {
		err = read_after(ctx, vector, stop);
	}
	vector->status = pfm_context_status(ctx);
	return err;
}
