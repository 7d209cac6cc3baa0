// SPDX-License-Identifier: GPL-2.0
/*
 * Following threads through fork, exec and exit.
 *
 * A probe turns interrupts off, and so has the current thread's targets to itself.
 */
#include <linux/binfmts.h>
#include <linux/slab.h>

#include "follow.h"
#include "pmu/user.h"
#include "scrub.h"
#include "thread.h"

static void inherit(struct pfm_target *parent, struct task_struct *child)
{
	struct pfm_context *ctx = parent->ctx;
	/* GFP_NOWAIT would fail in any memory cgroup that is full of page cache. */
	struct pfm_target *target = pfm_context_new_target(ctx, GFP_ATOMIC);
	struct pfm_link *link = target ? pfm_link_alloc(GFP_ATOMIC) : NULL;
	bool adopted = false;

	spin_lock(&ctx->lock);
	if (ctx->following && link) {
		pfm_hooks_hold(&pfm_thread_hooks);
		pfm_thread_link_newborn(link, target, child);
		pfm_context_adopt(ctx, target, parent);
		adopted = true;
	} else if (ctx->following) {
		atomic_inc(&ctx->threads_missed);
	}
	spin_unlock(&ctx->lock);
	if (adopted)
		return;
	kfree(link);
	pfm_context_free_target(target);
}

static void on_fork(void *unused, PFM_FORK_PROBE_ARGS)
{
	u32 kind = clone_flags & CLONE_THREAD ? PFM_FL_INHERIT_THREADS : PFM_FL_INHERIT_CHILDREN;
	struct pfm_link *link, *next;
	unsigned long flags;

	local_irq_save(flags);
	pfm_for_each_own_link(link, next)
		if (link->target && link->target->ctx->flags & kind && !link->target->duplicate)
			inherit(link->target, child);
	local_irq_restore(flags);
}

static void follow_exec(struct pfm_link *link)
{
	struct pfm_target *target = link->target;
	struct pfm_context *ctx = target->ctx;
	struct pfm_cpu *cpu;
	bool dumpable;

	rcu_read_lock();
	dumpable = pfm_task_dumpable(current);
	rcu_read_unlock();
	/* perf's own test of whether the new program may be watched. */
	if (!dumpable && !ctx->follows_setuid) {
		atomic_inc(&ctx->threads_dropped);
		pfm_thread_drop(link);
		return;
	}
	cpu = pfm_cpu_enter();
	pfm_thread_identify(target);
	if (READ_ONCE(ctx->run) == PFM_RUN_ON_EXEC && target->idle & PFM_IDLE_STOPPED) {
		target->idle &= ~PFM_IDLE_STOPPED;
		pfm_target_resume(cpu, target);
	}
	pfm_cpu_exit(cpu);
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *bprm)
{
	struct pfm_link *link, *next;
	unsigned long flags;

	local_irq_save(flags);
	pfm_for_each_own_link(link, next)
		if (link->target)
			follow_exec(link);
	local_irq_restore(flags);
}

static void on_exit(void *unused, PFM_EXIT_PROBE_ARGS)
{
	struct pfm_link *link, *next;
	unsigned long flags;

	local_irq_save(flags);
	pfm_for_each_own_link(link, next)
		pfm_thread_drop(link);
	local_irq_restore(flags);
}

static struct hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
} hooks[] = {
	{ "sched_process_exit", on_exit },
	{ "sched_process_exec", on_exec },
	{ "task_newtask", on_fork },
	{ "sched_switch", pfm_scrub_on_switch },
};

/* The last one costs every switch, and is left out where user mode cannot read counters. */
static unsigned int nr_installed;

static void remove_first(unsigned int count)
{
	while (count--)
		tracepoint_probe_unregister(hooks[count].tracepoint, hooks[count].probe, NULL);
	preempt_notifier_dec();
}

static int install_hooks(void)
{
	unsigned int i;
	int err;

	nr_installed = ARRAY_SIZE(hooks) - !pmu_user_allowed();
	preempt_notifier_inc();
	for (i = 0; i < nr_installed; i++) {
		err = tracepoint_probe_register(hooks[i].tracepoint, hooks[i].probe, NULL);
		if (err) {
			remove_first(i);
			return err;
		}
	}
	return 0;
}

static void remove_hooks(void)
{
	remove_first(nr_installed);
}

/* A link can outlive its context: it goes when its task next runs or is found asleep. */
struct pfm_hooks pfm_thread_hooks =
	PFM_HOOKS(pfm_thread_hooks, install_hooks, remove_hooks, pfm_threads_settle);

/* Reads from user mode may have been allowed since the hooks were put in place. Sleeps. */
void pfm_follow_expect_readers(void)
{
	const struct hook *last = &hooks[ARRAY_SIZE(hooks) - 1];

	mutex_lock(&pfm_thread_hooks.mutex);
	if (atomic_read(&pfm_thread_hooks.users) && nr_installed < ARRAY_SIZE(hooks) &&
	    !tracepoint_probe_register(last->tracepoint, last->probe, NULL))
		nr_installed++;
	mutex_unlock(&pfm_thread_hooks.mutex);
}

int pfm_follow_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		hooks[i].tracepoint = pfm_tracepoint(hooks[i].name);
		if (!hooks[i].tracepoint) {
			pr_err("perfmon: this kernel has no %s tracepoint\n", hooks[i].name);
			return -ENOENT;
		}
	}
	return 0;
}
