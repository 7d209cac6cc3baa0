/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A context: the description of its sets, which all of its targets share, and
 * the list of those targets.
 *
 * Locks, outermost first:
 *	pfm_context.mutex	each command
 *	exec_update_lock, the CPU hotplug lock, the lease's mutex
 *	pfm_target.owner	see target.h
 *	pfm_context.lock, or thread.c's lock and then a task's pi_lock
 */
#ifndef PFM_CONTEXT_H
#define PFM_CONTEXT_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/wait.h>

#include "policy/schedule.h"
#include "target.h"

/* For sizes that a user chooses, who must not be able to fill the kernel's log. */
#define PFM_GFP_LARGE	(GFP_KERNEL_ACCOUNT | __GFP_NOWARN)

/*
 * A PMC and its PMD. Running targets read these while a command writes them.
 * Any mixture of old and new is harmless, since the command then visits each.
 */
struct pfm_reg {
	struct pfm_selector selector;
	u32 flags;
	u16 reset_pmds;
	u16 smpl_pmds;
	u64 value;
	u64 long_reset;
	u64 short_reset;
	u64 switch_count;
	u64 event_id;
	u64 random_mask;
	u64 random_seed;
};

struct pfm_set {
	u64 stamp;			/* names these selectors, and never any others */
	u32 pmcs;			/* those that have been written */
	u32 pmds;
	u32 plan;			/* @pmcs for general slots, and above them for fixed; or 0 */
	u32 periods;			/* the PMDs that were written with a period */
	u32 flags;
	u64 timeout;
	u32 index;			/* in pfm_context.sets */
	u16 id;
	u8 levels;			/* of all its selectors */
	struct pfm_demand demand;
	struct pfm_set_state *own[2];	/* of pfm_context.first and .rest */
	struct pfm_reg regs[];
};

struct pfm_sampling {
	u64 type;
	u64 user_regs;
	u32 stack_bytes;
	u32 max_frames;
	u32 max_words;			/* in a record */
	u32 ring_pages;
	u32 wakeup_words;
	u32 nr_rings;
	struct pfm_ring **rings;	/* NULL without a sample buffer */
};

/* Fixed while the context is loaded, but for the sums, which are @rest's. */
struct pfm_mux {
	struct pfm_plan plan;		/* without a policy, the sets' flags rule */
	struct module *owner;		/* of the policy */
	u64 loads;
	bool has_sums;
	u32 logs_at;			/* the size of a struct pfm_slices; 0 without slices */
	u32 log_size;			/* likewise */
	struct pfm_sums *rest_sums;	/* by set, then by PMD */
};

enum pfm_run {
	PFM_RUN_STOPPED,
	PFM_RUN_STARTED,
	PFM_RUN_ON_EXEC,
};

struct pfm_context {
	struct mutex mutex;		/* see above */
	u32 flags;			/* PFM_FL_* */
	u32 nr_sets;
	struct pfm_set **sets;		/* by id; fixed while loaded */
	struct pfm_set *set_zero;
	u8 levels;			/* of all its selectors */
	struct pfm_demand demand;	/* of its sets */
	struct pfm_demand beneath;	/* of other contexts on its threads, at the load */
	struct pfm_claim claim;
	struct pfm_sampling sampling;
	struct pfm_mux mux;
	struct pfm_viewer *viewer;
	struct pfm_link *spare_link;	/* saves an allocation when a thread loads it again */
	void *results_room;		/* and one when a large table is read again */
	size_t results_room_size;
	bool has_periods;		/* or has had */
	bool expects_interrupts;
	u8 signal;			/* with PFM_FL_SIGNAL_MAY_WAIT */

	const struct cred *creator;
	unsigned int rights;		/* the creator's, PFM_INFO_MAY_* */
	bool follows_setuid;
	struct pid_namespace *pid_ns;

	spinlock_t lock;		/* guards from here to the blank line */
	const struct cred *loader;
	bool loaded;
	bool following;			/* new threads are to be monitored */
	bool walking;			/* so nobody may leave @others */
	bool ended;			/* by the last thread's exit */
	bool end_unread;
	unsigned int signals_owed;
	enum pfm_run run;
	struct pfm_set *chosen;		/* by a start that has yet to reach every thread */
	unsigned int live;		/* attached targets; a load under way adds one */
	unsigned int births;
	size_t kept_bytes;
	struct list_head others;	/* all targets but @first and @rest */
	struct list_head departed;	/* those that left during a walk */
	struct list_head unread;	/* targets with a message */
	struct list_head masked;	/* targets that wait for a restart */

	struct list_head *walk_end;
	atomic_t linking;		/* threads that have yet to link themselves */
	atomic_t gaps;			/* PFM_GAP_* */
	atomic_t threads_missed;
	atomic_t threads_dropped;

	struct llist_head posted;	/* notifications on their way out of an NMI */
	bool ring_ready;
	struct irq_work delivery;
	wait_queue_head_t waiters;
	struct fasync_struct *fasync;

	struct pfm_target first;	/* what it is loaded on; it holds the values meanwhile */
	struct pfm_target rest;		/* the sum of the threads that were not kept */
	refcount_t refs;
	struct rcu_head rcu;
};

static inline size_t pfm_set_state_size(void)
{
	return sizeof(struct pfm_set_state) + pmu_nr_regs() * sizeof(struct pfm_counter);
}

/*
 * A later thread has a cell for each set: its log, if there are slices, and then
 * its state. A fork cannot wait for memory, and long runs of pages may not be free
 * just then. So the cells come in blocks, of which the first is in the target.
 */
struct pfm_cells {
	u16 size;
	u16 per_block;
	u16 state_at;
	u16 nr_blocks;
	void *blocks[];
};

static __always_inline struct pfm_cells *pfm_cells_of(const struct pfm_target *target)
{
	return (void *)(target + 1);
}

static __always_inline void *pfm_cell_of(const struct pfm_target *target, const struct pfm_set *set)
{
	const struct pfm_cells *cells = pfm_cells_of(target);

	return cells->blocks[set->index / cells->per_block] +
	       set->index % cells->per_block * cells->size;
}

static __always_inline struct pfm_set_state *pfm_state_of(const struct pfm_target *target,
							  const struct pfm_set *set)
{
	if (likely(target->role != PFM_ROLE_OTHER))
		return set->own[target->role];
	return pfm_cell_of(target, set) + pfm_cells_of(target)->state_at;
}

static inline u32 pfm_context_status(struct pfm_context *ctx)
{
	return atomic_read(&ctx->gaps) | atomic_read(&ctx->threads_missed) |
	       atomic_read(&ctx->threads_dropped) ? PFM_STATUS_GAPS : 0;
}

struct pfm_context *pfm_context_create(const struct pfm_create *arg);
void pfm_context_destroy(struct pfm_context *ctx);
void pfm_context_put(struct pfm_context *ctx);

struct pfm_target *pfm_context_new_target(struct pfm_context *ctx, gfp_t gfp);
void pfm_context_free_target(struct pfm_target *target);
void pfm_context_adopt(struct pfm_context *ctx, struct pfm_target *target,
		       const struct pfm_target *parent);
void pfm_context_depart(struct pfm_cpu *cpu, struct pfm_target *target);
void pfm_context_count_down(struct pfm_context *ctx);
void pfm_context_fold_kept(struct pfm_context *ctx);

struct pfm_target *pfm_walk_begin(struct pfm_context *ctx);
struct pfm_target *pfm_walk_next(struct pfm_context *ctx, struct pfm_target *target);

/*
 * Visit each target, with the mutex held, and to the end. Threads born meanwhile
 * are left out: they start from whatever the caller changed before the walk.
 */
#define pfm_for_each_target(target, ctx)					\
	for (target = (ctx)->flags & PFM_FL_INHERIT ? pfm_walk_begin(ctx) : &(ctx)->first; \
	     target; target = (ctx)->flags & PFM_FL_INHERIT ? pfm_walk_next(ctx, target) : NULL)

#endif
