// SPDX-License-Identifier: GPL-2.0
/* The life of a context, and the comings and goings of its targets. */
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "load.h"
#include "mux.h"
#include "notify.h"
#include "overflow.h"
#include "permission.h"
#include "ring.h"
#include "sample.h"
#include "sets.h"
#include "slices.h"
#include "view.h"

#define CREATE_FLAGS	(PFM_FL_NOTIFY_BLOCK | PFM_FL_SYSTEM_WIDE | PFM_FL_OVFL_NO_MSG |	\
			 PFM_FL_INHERIT | PFM_FL_PER_THREAD | PFM_FL_TRACE_SLICES |		\
			 PFM_FL_SIGNAL_MAY_WAIT)
#define THREAD_FLAGS	(PFM_FL_NOTIFY_BLOCK | PFM_FL_INHERIT)

#define MAX_KEPT_BYTES	SZ_128M
#define BLOCK_BYTES	SZ_8K

static void init_target(struct pfm_context *ctx, struct pfm_target *target, enum pfm_role role)
{
	target->ctx = ctx;
	target->role = role;
	target->owner = PFM_OWNER_NONE;
	target->idle = PFM_IDLE_STOPPED;
	target->cpu = -1;
	INIT_LIST_HEAD(&target->unread);
	INIT_LIST_HEAD(&target->masked);
}

static size_t cell_size(const struct pfm_context *ctx)
{
	return ctx->mux.log_size + pfm_set_state_size();
}

/* Of a later thread, but for the list of its blocks. */
static size_t target_size(const struct pfm_context *ctx)
{
	return sizeof(struct pfm_target) + ctx->mux.logs_at + ctx->nr_sets * cell_size(ctx);
}

struct pfm_context *pfm_context_create(const struct pfm_create *arg)
{
	struct pfm_context *ctx;
	unsigned int rights;
	int err;

	if (arg->flags & ~CREATE_FLAGS ||
	    (arg->flags & PFM_FL_SYSTEM_WIDE && arg->flags & THREAD_FLAGS))
		return ERR_PTR(-EINVAL);
	if (arg->flags & PFM_FL_SIGNAL_MAY_WAIT &&
	    (arg->flags & (PFM_FL_SYSTEM_WIDE | PFM_FL_NOTIFY_BLOCK) || arg->ring_pages ||
	     !arg->signal || !valid_signal(arg->signal)))
		return ERR_PTR(-EINVAL);
	rights = pfm_caller_rights();
	if (!(rights & PFM_INFO_MAY_COUNT))
		return ERR_PTR(-EACCES);
	if (pfm_lease_state() != PFM_PMU_READY)
		return ERR_PTR(-ENODEV);

	ctx = kzalloc(sizeof(*ctx), GFP_KERNEL_ACCOUNT);
	if (!ctx)
		return ERR_PTR(-ENOMEM);
	mutex_init(&ctx->mutex);
	spin_lock_init(&ctx->lock);
	refcount_set(&ctx->refs, 1);
	INIT_LIST_HEAD(&ctx->others);
	INIT_LIST_HEAD(&ctx->departed);
	ctx->flags = arg->flags;
	ctx->signal = arg->flags & PFM_FL_SIGNAL_MAY_WAIT ? arg->signal : 0;
	ctx->rights = rights;
	ctx->creator = get_current_cred();
	init_target(ctx, &ctx->first, PFM_ROLE_FIRST);
	init_target(ctx, &ctx->rest, PFM_ROLE_REST);
	pfm_notify_init(ctx);

	err = pfm_claim_init(&ctx->claim, arg->flags & PFM_FL_SYSTEM_WIDE) ?:
	      pfm_sampling_configure(&ctx->sampling, arg) ?:
	      pfm_rings_init(ctx, arg) ?:
	      pfm_sets_init(ctx);
	if (err) {
		pfm_context_destroy(ctx);
		return ERR_PTR(err);
	}
	return ctx;
}

/* A thread that sleeps on the context's behalf holds a reference to what remains. */
void pfm_context_put(struct pfm_context *ctx)
{
	if (!refcount_dec_and_test(&ctx->refs))
		return;
	pfm_claim_destroy(&ctx->claim);
	pfm_view_destroy(ctx);
	/* A thread that is being switched in may still be looking at @first. */
	kfree_rcu(ctx, rcu);
}

void pfm_context_destroy(struct pfm_context *ctx)
{
	mutex_lock(&ctx->mutex);
	pfm_unload(ctx);
	pfm_context_fold_kept(ctx);
	mutex_unlock(&ctx->mutex);

	irq_work_sync(&ctx->delivery);
	module_put(ctx->mux.owner);
	pfm_sets_destroy(ctx);
	pfm_rings_destroy(ctx);
	kfree(ctx->spare_link);
	kvfree(ctx->results_room);
	put_cred(ctx->creator);
	put_cred(ctx->loader);
	if (ctx->pid_ns)
		put_pid_ns(ctx->pid_ns);
	pfm_context_put(ctx);
}

static void free_blocks(struct pfm_target *target)
{
	struct pfm_cells *cells = pfm_cells_of(target);
	u32 i;

	for (i = 1; i < cells->nr_blocks; i++)
		kfree(cells->blocks[i]);
}

/* For one that no other CPU can be looking at, or NULL. */
void pfm_context_free_target(struct pfm_target *target)
{
	if (target)
		free_blocks(target);
	kfree(target);
}

struct pfm_target *pfm_context_new_target(struct pfm_context *ctx, gfp_t gfp)
{
	/* The first block shares an allocation with the target and its slices. */
	size_t head = sizeof(struct pfm_target) + sizeof(struct pfm_cells) + sizeof(void *) +
		      ctx->mux.logs_at;
	u32 size = cell_size(ctx), per_block = (BLOCK_BYTES - min_t(size_t, head, SZ_1K)) / size;
	u32 nr_blocks = DIV_ROUND_UP(ctx->nr_sets, per_block);
	struct pfm_target *target;
	struct pfm_cells *cells;
	size_t slices_at;
	void *block;

	gfp |= __GFP_ACCOUNT | __GFP_NOWARN;
	slices_at = ALIGN(sizeof(*target) + struct_size(cells, blocks, nr_blocks),
			  __alignof__(struct pfm_slices));
	target = kzalloc(slices_at + ctx->mux.logs_at + min(ctx->nr_sets, per_block) * size, gfp);
	if (!target)
		return NULL;
	init_target(ctx, target, PFM_ROLE_OTHER);
	if (ctx->mux.logs_at)
		target->slices = (void *)target + slices_at;
	cells = pfm_cells_of(target);
	*cells = (struct pfm_cells){ size, per_block, ctx->mux.log_size, .nr_blocks = 1 };
	cells->blocks[0] = (void *)target + slices_at + ctx->mux.logs_at;
	while (cells->nr_blocks < nr_blocks) {
		block = kzalloc(min(ctx->nr_sets - cells->nr_blocks * per_block, per_block) * size, gfp);
		if (!block) {
			pfm_context_free_target(target);
			return NULL;
		}
		cells->blocks[cells->nr_blocks++] = block;
	}
	return target;
}

/* Give a new target the periods last written, and its place in the context. */
void pfm_context_adopt(struct pfm_context *ctx, struct pfm_target *target,
		       const struct pfm_target *parent)
{
	unsigned int i, pmd;
	struct pfm_set *set;

	lockdep_assert_held(&ctx->lock);
	target->birth = ++ctx->births;
	for (i = 0; i < ctx->nr_sets; i++) {
		set = ctx->sets[i];
		pfm_for_each_bit(pmd, READ_ONCE(set->periods))
			pfm_counter_write(target, set, pmd);
	}
	pfm_mux_inherit(target, parent);
	if (ctx->run == PFM_RUN_ON_EXEC)
		target->idle = parent->idle & PFM_IDLE_STOPPED;
	else if (ctx->run == PFM_RUN_STARTED)
		target->idle = 0;
	list_add_tail(&target->node, &ctx->others);
	ctx->live++;
}

static void add_state(struct pfm_set_state *sum, const struct pfm_set_state *state, u32 pmds)
{
	const struct pfm_counter *from;
	struct pfm_counter *to;
	unsigned int pmd;

	sum->active += state->active;
	sum->runs += state->runs;
	pfm_for_each_bit(pmd, pmds) {
		from = &state->counters[pmd];
		to = &sum->counters[pmd];
		to->count += from->count;
		to->wrap += from->wrap;
		to->missed += from->missed;
		to->sampled += from->sampled;
		to->lost += from->lost;
		to->throttled += from->throttled;
	}
}

static void fold_into_rest(struct pfm_context *ctx, struct pfm_target *target)
{
	const struct pfm_set_state *state;
	struct pfm_set *set;
	unsigned int i;

	if (!target->time)
		target->state->runs = 0;
	for (i = 0; i < ctx->nr_sets; i++) {
		set = ctx->sets[i];
		state = pfm_state_of(target, set);
		if (state->runs || ctx->has_periods)
			add_state(pfm_state_of(&ctx->rest, set), state, set->pmcs | set->pmds);
	}
	pfm_slices_fold_into_rest(target);
	ctx->rest.time += target->time;
	ctx->rest.uncounted += target->uncounted;
	list_del(&target->node);
}

/* Returns false if the target is kept, and otherwise leaves it to be freed. */
static bool retire(struct pfm_context *ctx, struct pfm_target *target)
{
	size_t size = target_size(ctx);

	lockdep_assert_held(&ctx->lock);
	if (ctx->flags & PFM_FL_PER_THREAD && !target->duplicate &&
	    ctx->kept_bytes + size <= MAX_KEPT_BYTES) {
		ctx->kept_bytes += size;
		return false;
	}
	fold_into_rest(ctx, target);
	return true;
}

/* Unless its thread let go of it, that may be about to find that it has been let go. */
static void free_later(struct pfm_target *target)
{
	free_blocks(target);
	kfree_rcu(target, rcu);
}

/*
 * Be rid of all whose layout depends on the sets or the policy. The caller holds
 * the mutex of an unloaded context, so nobody else is about.
 */
void pfm_context_fold_kept(struct pfm_context *ctx)
{
	struct pfm_target *target, *next;

	list_for_each_entry_safe(target, next, &ctx->others, node) {
		fold_into_rest(ctx, target);
		free_later(target);
		cond_resched();
	}
	ctx->kept_bytes = 0;
	pfm_slices_discard(ctx);
}

/* One target fewer. If that was the last, and nobody is unloading, the context ends. */
void pfm_context_count_down(struct pfm_context *ctx)
{
	lockdep_assert_held(&ctx->lock);
	if (--ctx->live || !ctx->following)
		return;
	ctx->following = false;
	pfm_claim_lapse(&ctx->claim);
	/* Pairs with pfm_loaded(): whoever sees this may change the sets. */
	smp_store_release(&ctx->loaded, false);
	smp_wmb(); /* and a poll that tells of the end is followed by a call that sees it */
	pfm_notify_end(ctx);
}

/*
 * The caller holds @target, paused and cut loose from its thread or CPU. This
 * lets go of it, and an owner must not touch it again.
 */
void pfm_context_depart(struct pfm_cpu *cpu, struct pfm_target *target)
{
	struct pfm_context *ctx = target->ctx;
	bool gone = false;

	pfm_slices_cut(cpu, target);
	target->idle = PFM_IDLE_STOPPED;
	target->attached = false;
	target->view = NULL;
	spin_lock(&ctx->lock);
	pfm_notify_forget(target);
	if (target->role == PFM_ROLE_OTHER) {
		if (ctx->walking)
			list_add(&target->departed, &ctx->departed);
		else
			gone = retire(ctx, target);
	}
	pfm_context_count_down(ctx);
	if (cpu)
		pfm_target_leave(cpu, target);
	spin_unlock(&ctx->lock);
	if (gone && cpu)
		pfm_context_free_target(target);
	else if (gone)
		free_later(target);
}

struct pfm_target *pfm_walk_begin(struct pfm_context *ctx)
{
	lockdep_assert_held(&ctx->mutex);
	spin_lock_irq(&ctx->lock);
	ctx->walking = true;
	ctx->walk_end = ctx->others.prev;
	spin_unlock_irq(&ctx->lock);
	return &ctx->first;
}

static noinline struct pfm_target *walk_end(struct pfm_context *ctx)
{
	struct pfm_target *target;

	spin_lock_irq(&ctx->lock);
	ctx->walking = false;
	while (!list_empty(&ctx->departed)) {
		target = list_first_entry(&ctx->departed, struct pfm_target, departed);
		list_del(&target->departed);
		if (retire(ctx, target))
			free_later(target);
		spin_unlock_irq(&ctx->lock);
		cond_resched();
		spin_lock_irq(&ctx->lock);
	}
	spin_unlock_irq(&ctx->lock);
	return NULL;
}

/* No lock is needed: the list only grows, and only beyond walk_end. */
struct pfm_target *pfm_walk_next(struct pfm_context *ctx, struct pfm_target *target)
{
	struct list_head *node = target == &ctx->first ? &ctx->others : &target->node;

	if (target == &ctx->rest)
		return walk_end(ctx);
	if (node == ctx->walk_end)
		return &ctx->rest;
	if (need_resched())
		cond_resched();
	return list_entry(node->next, struct pfm_target, node);
}
