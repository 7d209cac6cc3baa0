// SPDX-License-Identifier: GPL-2.0
/*
 * Following threads through fork, exec and exit. The hooks are in place only
 * while there are links, so that an idle module costs other tasks nothing.
 *
 * A probe turns interrupts off, and so has the current thread's targets to itself.
 */
#include <linux/binfmts.h>
#include <linux/delay.h>
#include <linux/sched/coredump.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "follow.h"
#include "thread.h"

/* Putting the hooks in patches the kernel's text, and loads follow unloads closely. */
#define LINGER	(HZ / 10)

static void upkeep(struct work_struct *work);

static DEFINE_MUTEX(hooks_mutex);
static DECLARE_DELAYED_WORK(upkeep_work, upkeep);

/* One while the hooks are in place, and one for each link and each load under way. */
static atomic_t users;
static bool used_lately;

/* The current thread's link after @link, or its first. */
static struct pfm_link *next_own_link(struct pfm_link *link)
{
	struct hlist_node *node = link ? link->notifier.link.next :
					 current->preempt_notifiers.first;

	for (link = NULL; node && !link; node = node->next)
		link = pfm_link_of(hlist_entry(node, struct preempt_notifier, link));
	return link;
}

/* The body may drop the link. */
#define for_each_own_link(link, next) \
	for (link = next_own_link(NULL); link && (next = next_own_link(link), true); link = next)

static void inherit(struct pfm_target *parent, struct task_struct *child)
{
	struct pfm_context *ctx = parent->ctx;
	/* GFP_NOWAIT would fail in any memory cgroup that is full of page cache. */
	struct pfm_target *target = pfm_context_new_target(ctx, GFP_ATOMIC);
	struct pfm_link *link = target ? pfm_link_new(child, GFP_ATOMIC) : NULL;
	bool adopted = false;

	spin_lock(&ctx->lock);
	if (ctx->following && link) {
		pfm_thread_link_newborn(link, target);
		pfm_context_adopt(ctx, target, parent);
		adopted = true;
	} else if (ctx->following) {
		atomic_inc(&ctx->threads_missed);
	}
	spin_unlock(&ctx->lock);
	if (adopted)
		return;
	if (link)
		pfm_link_free(link);
	kfree(target);
}

static void on_fork(void *unused, PFM_FORK_PROBE_ARGS)
{
	u32 kind = clone_flags & CLONE_THREAD ? PFM_FL_INHERIT_THREADS : PFM_FL_INHERIT_CHILDREN;
	struct pfm_link *link, *next;
	unsigned long flags;

	local_irq_save(flags);
	for_each_own_link(link, next)
		if (link->target && link->target->ctx->flags & kind && !link->target->duplicate)
			inherit(link->target, child);
	local_irq_restore(flags);
}

static void follow_exec(struct pfm_link *link)
{
	struct pfm_target *target = link->target;
	struct pfm_context *ctx = target->ctx;
	struct pfm_cpu *cpu;

	/* perf's own test of whether the new program may be watched. */
	if (get_dumpable(current->mm) != SUID_DUMP_USER && !ctx->follows_setuid) {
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
	for_each_own_link(link, next)
		if (link->target)
			follow_exec(link);
	local_irq_restore(flags);
}

static void on_exit(void *unused, PFM_EXIT_PROBE_ARGS)
{
	struct pfm_link *link, *next;
	unsigned long flags;

	local_irq_save(flags);
	for_each_own_link(link, next)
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
};

static void remove_hooks(unsigned int count)
{
	while (count--)
		tracepoint_probe_unregister(hooks[count].tracepoint, hooks[count].probe, NULL);
	preempt_notifier_dec();
}

static int install_hooks(void)
{
	unsigned int i;
	int err;

	preempt_notifier_inc();
	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		/* A removal that ran out of memory leaves a stub, so this cannot be -EEXIST. */
		err = tracepoint_probe_register(hooks[i].tracepoint, hooks[i].probe, NULL);
		if (err) {
			remove_hooks(i);
			return err;
		}
	}
	return 0;
}

int pfm_follow_get(void)
{
	int err = 0;

	if (!READ_ONCE(used_lately))
		WRITE_ONCE(used_lately, true);
	if (likely(atomic_inc_not_zero(&users)))
		return 0;
	mutex_lock(&hooks_mutex);
	if (!atomic_inc_not_zero(&users)) {
		err = install_hooks();
		if (!err)
			atomic_set_release(&users, 2);
	}
	mutex_unlock(&hooks_mutex);
	return err;
}

void pfm_follow_hold(void)
{
	atomic_inc(&users);
}

void pfm_follow_upkeep(void)
{
	if (!delayed_work_pending(&upkeep_work))
		queue_delayed_work(system_unbound_wq, &upkeep_work, LINGER);
}

void pfm_follow_put(void)
{
	if (atomic_dec_return(&users) == 1)
		pfm_follow_upkeep();
}

static bool try_remove_hooks(void)
{
	bool gone;

	mutex_lock(&hooks_mutex);
	if (atomic_cmpxchg(&users, 1, 0) == 1)
		remove_hooks(ARRAY_SIZE(hooks));
	gone = !atomic_read(&users);
	mutex_unlock(&hooks_mutex);
	return gone;
}

static void upkeep(struct work_struct *work)
{
	bool again = pfm_threads_settle();

	if (READ_ONCE(used_lately)) {
		WRITE_ONCE(used_lately, false);
		again = true;
	} else {
		try_remove_hooks();
	}
	if (again)
		pfm_follow_upkeep();
}

static void find_hook(struct tracepoint *tracepoint, void *unused)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		if (!strcmp(tracepoint->name, hooks[i].name))
			hooks[i].tracepoint = tracepoint;
}

int pfm_follow_init(void)
{
	unsigned int i;

	for_each_kernel_tracepoint(find_hook, NULL);
	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		if (!hooks[i].tracepoint) {
			pr_err("perfmon: this kernel has no %s tracepoint\n", hooks[i].name);
			return -ENOENT;
		}
	}
	return 0;
}

/* No context is left, but links may be: each goes when its task next runs or sleeps. */
void pfm_follow_exit(void)
{
	while (pfm_threads_settle() || !try_remove_hooks())
		msleep(20);
	tracepoint_synchronize_unregister();
	/* A task may have been preempted on its way out of our task work. */
	synchronize_rcu_tasks();
	cancel_delayed_work_sync(&upkeep_work);
}
