// SPDX-License-Identifier: GPL-2.0
/* A context's states: load and unload, start and stop. */
#include <linux/cred.h>
#include <linux/pid_namespace.h>

#include "attach.h"
#include "load.h"
#include "mux.h"
#include "overflow.h"
#include "permission.h"
#include "resident.h"
#include "sets.h"
#include "slices.h"
#include "thread.h"
#include "view.h"

static void start_target(struct pfm_cpu *cpu, struct pfm_target *target, void *set)
{
	if (!target->attached)
		return;
	if (set && set != target->set)
		pfm_mux_jump(cpu, target, set);
	target->idle &= ~PFM_IDLE_STOPPED;
}

static void stop_target(struct pfm_cpu *cpu, struct pfm_target *target, void *unused)
{
	target->idle |= PFM_IDLE_STOPPED;
}

/* A walk takes the lock under which new threads read this, and then sees all that missed it. */
static __always_inline void run(struct pfm_context *ctx, enum pfm_run how, pfm_target_fn *fn,
				void *arg)
{
	struct pfm_target *target;

	WRITE_ONCE(ctx->run, how);
	pfm_for_each_target(target, ctx)
		pfm_target_visit(target, PFM_VISIT_CHANGE, fn, arg);
}

int pfm_start(struct pfm_context *ctx, const struct pfm_start *arg)
{
	struct pfm_set *set = NULL;

	if (arg->flags & ~PFM_START_SET || arg->reserved[0] || arg->reserved[1] ||
	    arg->reserved[2] || !pfm_loaded(ctx))
		return -EINVAL;
	if (arg->flags & PFM_START_SET)
		set = pfm_set_find(ctx, arg->set);
	if (!set && (arg->flags & PFM_START_SET || arg->set))
		return -EINVAL;
	WRITE_ONCE(ctx->chosen, set);
	run(ctx, PFM_RUN_STARTED, start_target, set);
	WRITE_ONCE(ctx->chosen, NULL);
	return 0;
}

void pfm_stop(struct pfm_context *ctx)
{
	run(ctx, PFM_RUN_STOPPED, stop_target, NULL);
}

static bool flags_are_valid(const struct pfm_context *ctx, u32 flags)
{
	u32 allowed = PFM_LOAD_START;

	if (!(ctx->flags & PFM_FL_SYSTEM_WIDE) && !(flags & PFM_LOAD_START))
		allowed |= PFM_LOAD_START_ON_EXEC;
	if (ctx->flags & PFM_FL_INHERIT_THREADS)
		allowed |= PFM_LOAD_PROCESS;
	return !(flags & ~allowed);
}

static void begin_load(struct pfm_context *ctx, struct pfm_set *set)
{
	struct pid_namespace *pid_ns = task_active_pid_ns(current);
	const struct cred *former = NULL;

	if (ctx->pid_ns != pid_ns) {
		if (ctx->pid_ns)
			put_pid_ns(ctx->pid_ns);
		ctx->pid_ns = get_pid_ns(pid_ns);
	}
	spin_lock_irq(&ctx->lock);
	if (ctx->loader != current_cred()) {
		former = ctx->loader;
		ctx->loader = get_current_cred();
	}
	ctx->loaded = true;
	ctx->following = true;
	ctx->run = PFM_RUN_STOPPED;
	ctx->live = 2;		/* the first target, and this load */
	ctx->first.set = set;
	ctx->first.state = pfm_state_of(&ctx->first, set);
	spin_unlock_irq(&ctx->lock);
	put_cred(former);
}

static int finish_load(struct pfm_context *ctx)
{
	int err = 0;

	spin_lock_irq(&ctx->lock);
	if (ctx->live == 1) {
		err = -ESRCH;
	} else {
		ctx->ended = false;
		ctx->end_unread = false;
		pfm_context_count_down(ctx);
	}
	spin_unlock_irq(&ctx->lock);
	return err;
}

static void enter_first_set(struct pfm_cpu *cpu, struct pfm_target *target, void *set)
{
	struct pfm_context *ctx = target->ctx;

	if (!target->attached)
		return;
	pfm_mux_load(target, set);
	if (ctx->viewer)
		pfm_view_bind(cpu, target, NULL);
	if (ctx->run == PFM_RUN_STARTED)
		target->idle = 0;
}

int pfm_load(struct pfm_context *ctx, const struct pfm_load *arg)
{
	struct pfm_set *set = pfm_set_find(ctx, arg->set);
	int err;

	if (!set || arg->reserved || !flags_are_valid(ctx, arg->flags))
		return -EINVAL;
	if (pfm_loaded(ctx))
		return -EBUSY;
	if (ctx->flags & PFM_FL_INHERIT && ctx->nr_sets > PFM_MAX_INHERITED_SETS)
		return -E2BIG;
	err = pfm_may_load(ctx) ?: pfm_slices_prepare(ctx);
	if (err)
		return err;

	begin_load(ctx, set);
	if (ctx->flags & PFM_FL_SYSTEM_WIDE)
		err = pfm_resident_attach(ctx, arg->target);
	else
		err = pfm_attach(ctx, arg->target, arg->flags & PFM_LOAD_PROCESS);
	err = err ?: finish_load(ctx);
	if (err) {
		pfm_unload(ctx);
		return err;
	}

	if (READ_ONCE(ctx->viewer))
		pfm_view_hook(ctx);
	if (ctx->has_periods)
		pfm_overflow_expect(ctx, true);
	if (arg->flags & PFM_LOAD_START)
		WRITE_ONCE(ctx->run, PFM_RUN_STARTED);
	pfm_target_visit(&ctx->first, PFM_VISIT_CHANGE, enter_first_set, set);
	if (arg->flags & PFM_LOAD_START && ctx->flags & PFM_FL_INHERIT)
		run(ctx, PFM_RUN_STARTED, start_target, NULL);
	else if (arg->flags & PFM_LOAD_START_ON_EXEC)
		WRITE_ONCE(ctx->run, PFM_RUN_ON_EXEC);
	return 0;
}

void pfm_unload(struct pfm_context *ctx)
{
	struct pfm_target *target;

	/* This also waits for an exiting thread to be done with the context. */
	spin_lock_irq(&ctx->lock);
	ctx->following = false;
	ctx->run = PFM_RUN_STOPPED;
	spin_unlock_irq(&ctx->lock);

	if (ctx->flags & PFM_FL_SYSTEM_WIDE) {
		pfm_resident_detach(ctx);
		pfm_claim_drop(&ctx->claim);
	} else if (pfm_loaded(ctx)) {
		pfm_for_each_target(target, ctx)
			pfm_target_visit(target, PFM_VISIT_LAST, pfm_thread_release, NULL);
		pfm_claim_lapse(&ctx->claim);
	}
	WRITE_ONCE(ctx->loaded, false);
	if (ctx->expects_interrupts)
		pfm_overflow_expect(ctx, false);
}
