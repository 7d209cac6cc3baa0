/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hot path is a thread that reads a few of its own PMDs, of set 0 and without
 * periods. Nothing but its own progress changes those, so they need no copy, and
 * since that set cannot be deleted they need no lock. The set's time may come last.
 */
#ifndef PFM_FEW_H
#define PFM_FEW_H

#include "switch.h"
#include "vector.h"

struct pfm_few {
	void __user *entries;
	unsigned long bytes;
	unsigned long stride;
	u64 numbers;		/* four bits each, with the first lowest */
	void __user *end;	/* of the PMDs' entries; one for the time may follow */
};

static __always_inline bool pfm_few_look_up(struct pfm_context *ctx,
					     const struct pfm_vector *vector, struct pfm_few *few)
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
	at -= few->stride;
	unsafe_get_user(name, (u32 __user *)(few->entries + at), fault);
	few->end = few->entries + few->bytes;
	if (name == PFM_PMD_ACTIVE_TIME && at) {
		few->end = few->entries + at;
	} else {
		stray = name;
		named = BIT_ULL(name & 63);
		numbers = name;
	}
	while (at) {
		at -= few->stride;
		unsafe_get_user(name, (u32 __user *)(few->entries + at), fault);
		stray |= name;
		named |= BIT_ULL(name & 63);
		numbers = numbers << 4 | name;
	}
	user_read_access_end();
	few->numbers = numbers;
	return stray < PFM_MAX_PMDS && !(named & ~(u64)(set->pmcs | set->pmds));
fault:
	user_read_access_end();
	return false;
}

static __always_inline int pfm_few_put(struct pfm_context *ctx, const struct pfm_few *few)
{
	const struct pfm_set_state *state = ctx->set_zero->own[PFM_ROLE_FIRST];
	const struct pfm_counter *counters = state->counters;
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
	} while (entry != few->end);
	if (few->end != few->entries + few->bytes) {
		value = state->active;
		unsafe_put_user(value, &entry->reg_value, fault);
		unsafe_put_user(0, &entry->reg_last_reset_val, fault);
	}
	user_write_access_end();
	return 0;
fault:
	user_write_access_end();
	return -EFAULT;
}

static __always_inline bool pfm_few_fold(struct pfm_target *target)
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
static __always_inline bool pfm_few_read(struct pfm_context *ctx, struct pfm_vector __user *user)
{
	u64 __user *words = (u64 __user *)user;
	struct pfm_vector vector __uninitialized;
	u64 head, shape, tail;
	struct pfm_few few;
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
	    !pfm_few_look_up(ctx, &vector, &few) || !pfm_few_fold(&ctx->first) ||
	    pfm_few_put(ctx, &few))
		return false;
	status = pfm_context_status(ctx);
	return status == tail || !put_user(status, &user->status);
fault:
	user_read_access_end();
	return false;
}

#endif
