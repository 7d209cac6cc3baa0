/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * All that a multiplexing policy needs. One source file builds both as a kernel
 * module and for pfmon-mux; Documentation/policy-tutorial.md shows how.
 *
 * A policy runs with interrupts off, possibly in an NMI and on several CPUs at
 * once. So it uses integers only, takes no lock, allocates nothing, and writes
 * only to the state that it is given, which belongs to one thread or CPU.
 */
#ifndef PERFMON_POLICY_H
#define PERFMON_POLICY_H

#include <linux/perfmon.h>

#ifdef __KERNEL__
#include <linux/device.h>
#include <linux/minmax.h>
#include <linux/module.h>

/* For a function that most slices do not call, so that they do not pay for its stack. */
#define PFM_SELDOM noinline
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PFM_SELDOM
#define u32 uint32_t
#define u64 uint64_t
#define s64 int64_t
#define min_t(type, a, b) ({ type _min_a = (a), _min_b = (b); _min_a < _min_b ? _min_a : _min_b; })
#define max_t(type, a, b) ({ type _max_a = (a), _max_b = (b); _max_a > _max_b ? _max_a : _max_b; })
#define MODULE_LICENSE(text) _Static_assert(1, text)
#define MODULE_DESCRIPTION(text) _Static_assert(1, text)
#endif

#define PFM_POLICY_MAX_STATE	1024	/* bytes, for a thread and for each set */
#define PFM_DEFAULT_SLICE_NS	160000

/**
 * struct pfm_schedule - one thread's or CPU's turns. A policy only reads this.
 * @nr_sets: sets are numbered from 0, in the order of their ids
 * @slice_ns: the user's slice, or else the policy's
 * @params: the user's parameters, or else the policy's
 * @slices: how many have ended
 * @age: nanoseconds monitored, also by the threads that came before this one
 * @siblings: how many threads did, if their results are pooled with this one's
 * @state: pfm_policy.state_size bytes, zero at first, for the policy to write
 * @set_states: likewise, an array of @nr_sets times pfm_policy.set_state_size
 * @random: for pfm_random()
 */
struct pfm_schedule {
	u32 nr_sets;
	u64 slice_ns;
	const u64 *params;
	u64 slices;
	u64 age;
	u64 siblings;
	void *state;
	void *set_states;
	u64 random;
};

/**
 * struct pfm_slice - a turn that is over
 * @set: whose it was
 * @nr_counts: the set's events, at most PFM_MAX_PMDS
 * @start: in the thread's monitored time, which stands still while it sleeps
 * @length: in nanoseconds, never 0; a late timer makes it longer than asked
 * @counts: what each event counted in it
 */
struct pfm_slice {
	u32 set;
	u32 nr_counts;
	u64 start;
	u64 length;
	const u64 *counts;
};

/**
 * struct pfm_turn - a policy's answer
 * @set: one that does not exist means the next in order
 * @length: nanoseconds, brought within PFM_MIN_SLICE_NS and PFM_MAX_SLICE_NS
 */
struct pfm_turn {
	u32 set;
	u64 length;
};

/**
 * struct pfm_param - a number that users may give a policy
 * @name: what it means, in a few words
 * @preset: its value when they give none, or 0
 * @limit: the most that they may give
 */
struct pfm_param {
	const char *name;
	u64 preset;
	u64 limit;
};

/**
 * struct pfm_policy - who counts next, and for how long
 * @name: letters, digits, '-' and '_'; shorter than PFM_POLICY_NAME_LEN
 * @slice_ns: when the user gives none; 0 for PFM_DEFAULT_SLICE_NS
 * @params: its parameters, if any
 * @state_size: at most PFM_POLICY_MAX_STATE
 * @set_state_size: likewise
 * @first: optional: the length of a thread's first slice, which is otherwise
 *	pfm_schedule.slice_ns. Its set is not the policy's to choose.
 * @next: called at the end of each slice
 */
struct pfm_policy {
	const char *name;
	u64 slice_ns;
	struct pfm_param params[PFM_POLICY_PARAMS];
	u32 state_size;
	u32 set_state_size;
	u64 (*first)(struct pfm_schedule *schedule);
	struct pfm_turn (*next)(struct pfm_schedule *schedule, const struct pfm_slice *ended);
};

static inline u32 pfm_set_after(const struct pfm_schedule *schedule, u32 set)
{
	return set + 1 < schedule->nr_sets ? set + 1 : 0;
}

/* 2^64 over the golden ratio: its multiples spread evenly, however many are taken. */
#define PFM_GOLDEN 0x9e3779b97f4a7c15ULL

/* SplitMix64's finaliser, which makes neighbouring numbers unrelated. */
static inline u64 pfm_scramble(u64 x)
{
	x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
	x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
	return x ^ (x >> 31);
}

/* @value * @fraction / 2^64 */
static inline u64 pfm_part_of(u64 value, u64 fraction)
{
	return (__uint128_t)value * fraction >> 64;
}

/* From 0 to @bound - 1, repeatably for each seed. */
static inline u64 pfm_random(struct pfm_schedule *schedule, u64 bound)
{
	schedule->random += PFM_GOLDEN;
	return pfm_part_of(bound, pfm_scramble(schedule->random));
}

/* Events in 65,536 ns. */
static inline u64 pfm_rate(const struct pfm_slice *slice, u32 event)
{
	return (slice->counts[event] << 16) / slice->length;
}

/* The parameters of pfm_grown_slice(), which come first in a policy that calls it. */
#define PFM_PARAM_GROWTH { "slices grow to the run's age over this", 640, PFM_MAX_SLICE_NS }
#define PFM_PARAM_LONGEST { "and to at most this many nanoseconds", 2000000, PFM_MAX_SLICE_NS }

/*
 * A slice that suits the run's age. It starts at a quarter of slice_ns, so that
 * even a very short run sees each set, and later grows, so that a long run costs
 * next to nothing.
 */
static inline u64 pfm_grown_slice(const struct pfm_schedule *schedule)
{
	u64 early = max_t(u64, schedule->age / schedule->nr_sets, schedule->slice_ns / 4);
	u64 late = min_t(u64, schedule->age / schedule->params[0], schedule->params[1]);

	return max_t(u64, min_t(u64, early, schedule->slice_ns), late);
}

#ifdef __KERNEL__
/* -EEXIST if the name is taken, -EINVAL if @policy breaks the rules above. */
int pfm_register_policy(const struct pfm_policy *policy, struct module *owner);
/* Only from @owner's exit, which cannot come while a context has the policy. */
void pfm_unregister_policy(const struct pfm_policy *policy, struct module *owner);
#endif

/* PFM_POLICY(identifier, .name = ..., .next = ...); ends a policy's file. */
#if defined(PFM_POLICY_BUILT_IN)
#define PFM_POLICY(id, ...) \
	extern const struct pfm_policy pfm_policy_##id; \
	const struct pfm_policy pfm_policy_##id = { __VA_ARGS__ }
#elif defined(__KERNEL__)
#define PFM_POLICY(id, ...) \
	static const struct pfm_policy pfm_policy_##id = { __VA_ARGS__ }; \
	module_driver(pfm_policy_##id, pfm_register_policy, pfm_unregister_policy, THIS_MODULE)
#else
#define PFM_POLICY(id, ...) \
	static const struct pfm_policy pfm_policy_##id = { __VA_ARGS__ }; \
	const struct pfm_policy *const pfm_policy_of_file = &pfm_policy_##id
#endif

#endif
