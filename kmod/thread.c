// SPDX-License-Identifier: GPL-2.0
/*
 * Linking targets to threads, and the context switch.
 *
 * A task's list of preempt notifiers has no lock, and KVM edits it too. So it is
 * changed only by the task itself, or under pi_lock while the task sleeps. For
 * any other task the change is left to task work, and the link is "unsettled"
 * until either that has run or the task is found asleep.
 */
#include <linux/freezer.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "follow.h"
#include "switch.h"
#include "taskwork.h"
#include "thread.h"
#include "view.h"

/* Work that is queued again runs at once, so this cannot give way to a mere signal. */
#define BLOCKED_STATE	(TASK_KILLABLE | TASK_FREEZABLE | TASK_NOLOAD)

/* Guards the list, and each link's target, linked and working while it is on it. */
static DEFINE_SPINLOCK(links_lock);
static LIST_HEAD(unsettled);

static __always_inline void switch_in(struct pfm_link *link)
{
	struct pfm_cpu *cpu = pfm_cpu_enter();
	struct pfm_target *target = READ_ONCE(link->target);
	bool inherits = cpu->heir == &link->notifier;

	cpu->heir = NULL;
	/* Look at the link again, since a target that has let go may be another thread's by now. */
	while (likely(target) && !pfm_target_own(cpu, target)) {
		cpu_relax();
		target = READ_ONCE(link->target);
	}
	if (likely(target)) {
		/* A borrower may have cut it loose meanwhile; RCU has kept its memory. */
		if (likely(READ_ONCE(target->link) == link))
			pfm_resume(cpu, target, inherits);
		else
			pfm_target_leave(cpu, target);
	}
	pfm_cpu_exit(cpu);
}

static void sched_in(struct preempt_notifier *notifier, int id)
{
	local_irq_disable();
	switch_in(container_of(notifier, struct pfm_link, notifier));
	local_irq_enable();
}

/* Runs under the run queue's lock. While its thread is on a CPU, that owns the target. */
static void sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	struct pfm_target *target = container_of(notifier, struct pfm_link, notifier)->target;
	struct preempt_notifier *heir;
	struct pfm_cpu *cpu;

	if (unlikely(!target))
		return;
	cpu = pfm_cpu_enter();
	if (likely(pfm_pause_plainly(cpu, target))) {
		heir = hlist_entry_safe(next->preempt_notifiers.first, struct preempt_notifier,
					link);
		if (heir && heir->ops == &pfm_link_ops && cpu->stamp_slots == target->slots) {
			cpu->heir = heir;
			cpu->heir_time = target->since;
		}
	} else if (target->activity != PFM_PAUSED) {
		pfm_target_pause_rarely(cpu, target, NULL);
	}
	pfm_target_leave(cpu, target);
	pfm_cpu_exit(cpu);
}

struct preempt_ops pfm_link_ops __read_mostly = { .sched_in = sched_in, .sched_out = sched_out };

static void link_work(struct callback_head *work);

struct pfm_link *pfm_link_alloc(gfp_t gfp)
{
	return kmalloc(sizeof(struct pfm_link), gfp | __GFP_ACCOUNT | __GFP_NOWARN);
}

static void free_link(struct pfm_link *link)
{
	kfree(link);
	pfm_hooks_put(&pfm_thread_hooks);
}

/* Have the thread run link_work() before user mode. Fails if it is exiting. */
bool pfm_thread_hold(struct pfm_link *link)
{
	if (test_and_set_bit(0, &link->queued) || pfm_taskwork_add(link->task, &link->work))
		return true;
	clear_bit(0, &link->queued);
	return false;
}

/* Again after an exec, which gives a second thread its leader's id. */
void pfm_thread_identify(struct pfm_target *target)
{
	struct task_struct *task = target->task;

	target->exec_id = READ_ONCE(task->self_exec_id);
	target->tid = task_pid_nr_ns(task, target->ctx->pid_ns);
	target->pid = task->pid == task->tgid ? target->tid :
						task_tgid_nr_ns(task, target->ctx->pid_ns);
}

static void pair(struct pfm_link *link, struct pfm_target *target, struct task_struct *task)
{
	link->notifier.ops = &pfm_link_ops;
	link->target = target;
	link->task = task;
	link->work.func = link_work;
	link->queued = 0;
	link->working = false;
	link->linked = false;
	INIT_LIST_HEAD(&link->unsettled);
	target->task = task;
	target->attached = true;
	target->held_back = false;
	pfm_thread_identify(target);
	/* A thread that maps its view finds the link here, without the context's mutex. */
	smp_store_release(&target->link, link);
}

static void insert(struct pfm_link *link)
{
	hlist_add_head_rcu(&link->notifier.link, &link->task->preempt_notifiers);
	link->linked = true;
}

/* Nobody else touches the list of a task that has never run. */
void pfm_thread_link_newborn(struct pfm_link *link, struct pfm_target *target,
			     struct task_struct *task)
{
	pair(link, target, task);
	insert(link);
}

/* What a task's contexts need together. Sets @has if @except is one of them. */
static struct pfm_demand demand_of(struct task_struct *task, const struct pfm_context *except,
				   bool *has)
{
	struct preempt_notifier *notifier;
	struct pfm_demand demand = {};
	struct pfm_target *target;
	unsigned int contexts = 0;

	lockdep_assert_irqs_disabled();
	/* The parent of a newborn may still be adding to this. */
	hlist_for_each_entry_rcu(notifier, &task->preempt_notifiers, link, irqs_disabled()) {
		target = pfm_link_of(notifier) ? READ_ONCE(pfm_link_of(notifier)->target) : NULL;
		if (!target)
			continue;
		if (target->ctx == except)
			*has = true;
		else if (++contexts < PFM_MAX_THREAD_CONTEXTS)
			demand = pfm_demand_sum(demand, target->ctx->demand);
		else
			demand.general = PFM_MAX_GENERAL + 1;
	}
	return demand;
}

struct pfm_demand pfm_thread_demand(const struct pfm_context *except)
{
	struct pfm_demand demand;
	bool unused;

	local_irq_disable();
	demand = demand_of(current, except, &unused);
	local_irq_enable();
	return demand;
}

/* Raise @demand to that of the other contexts on a target's thread, if it has one. */
void pfm_thread_survey(struct pfm_cpu *cpu, struct pfm_target *target, void *demand)
{
	struct pfm_demand *most = demand;
	bool unused;

	spin_lock(&links_lock);
	if (target->link && target->link->linked)
		*most = pfm_demand_max(*most, demand_of(target->task, target->ctx, &unused));
	spin_unlock(&links_lock);
}

static void linking_over(struct pfm_context *ctx)
{
	if (atomic_dec_and_test(&ctx->linking) && wq_has_sleeper(&ctx->waiters))
		wake_up_all(&ctx->waiters);
}

static void join(struct pfm_link *link)
{
	struct pfm_target *target = link->target;
	struct pfm_context *ctx = target->ctx;

	lockdep_assert_held(&links_lock);
	ctx->beneath = pfm_demand_max(ctx->beneath, demand_of(link->task, ctx, &target->duplicate));
	list_del_init(&link->unsettled);
	insert(link);
}

static void cut(struct pfm_link *link)
{
	hlist_del(&link->notifier.link);
	link->linked = false;
}

/* With pi_lock held, nothing can wake it. The scheduler clears these in this order. */
static bool sleeps(struct task_struct *task)
{
	if (READ_ONCE(task->__state) & (TASK_NEW | TASK_WAKING) || task_is_running(task))
		return false;
	smp_rmb(); /* as in try_to_wake_up() */
	if (READ_ONCE(task->on_rq))
		return false;
	smp_rmb(); /* likewise */
	/* Pairs with finish_task(): the task is done with its list. */
	return !smp_load_acquire(&task->on_cpu);
}

/* Link now, if the task is asleep. If so, it may wake, exit and free the link at any moment. */
static bool try_join(struct pfm_link *link)
{
	struct pfm_context *ctx = link->target->ctx;
	struct task_struct *task = link->task;
	bool joined;

	raw_spin_lock(&task->pi_lock);
	joined = sleeps(task) && !(task->flags & PF_EXITING);
	if (joined)
		join(link);
	raw_spin_unlock(&task->pi_lock);
	if (joined)
		linking_over(ctx);
	return joined;
}

/* Unlink now, if that is safe, a link that has no target. Free it if that was its last tie. */
static void try_cut(struct pfm_link *link)
{
	struct task_struct *task = link->task;

	lockdep_assert_held(&links_lock);
	raw_spin_lock(&task->pi_lock);
	if (link->linked && ((task == current && in_task()) || sleeps(task)))
		cut(link);
	if (!link->linked && link->queued && pfm_taskwork_cancel(task, &link->work))
		link->queued = 0;
	raw_spin_unlock(&task->pi_lock);

	if (link->linked) {
		/* If it is exiting, it is about to unlink itself anyway. */
		pfm_thread_hold(link);
	} else if (!link->queued && !link->working) {
		list_del(&link->unsettled);
		free_link(link);
	}
}

/* Catch the tasks that went to sleep before their work ran. Returns whether any remain. */
bool pfm_threads_settle(void)
{
	struct pfm_link *link, *next;
	bool remain;

	spin_lock_irq(&links_lock);
	list_for_each_entry_safe(link, next, &unsettled, unsettled) {
		if (link->target)
			try_join(link);
		else
			try_cut(link);
	}
	remain = !list_empty(&unsettled);
	spin_unlock_irq(&links_lock);
	return remain;
}

/*
 * Tie a stopped target to a thread, of which the caller has a reference. The
 * context's linking counts it until that is done. The target departs, now or
 * then, if the thread is exiting.
 */
void pfm_thread_link(struct pfm_link *link, struct pfm_target *target, struct task_struct *task)
{
	bool exiting = false;

	if (task == current) {
		pair(link, target, task);
		local_irq_disable();
		if (hlist_empty(&task->preempt_notifiers)) {
			insert(link);
		} else {
			spin_lock(&links_lock);
			join(link);
			spin_unlock(&links_lock);
		}
		switch_in(link);
		local_irq_enable();
		return;
	}
	spin_lock_irq(&links_lock);
	/* Under the lock, or the task could link itself before it is unsettled. */
	pair(link, target, task);
	atomic_inc(&target->ctx->linking);
	list_add(&link->unsettled, &unsettled);
	if (!try_join(link) && !pfm_thread_hold(link)) {
		list_del_init(&link->unsettled);
		exiting = true;
	}
	spin_unlock_irq(&links_lock);
	if (exiting)
		pfm_target_visit(target, PFM_VISIT_LAST, pfm_thread_release, NULL);
}

/* Cut a paused target, which the caller holds, loose from its thread. It departs. */
void pfm_thread_release(struct pfm_cpu *cpu, struct pfm_target *target, void *unused)
{
	struct pfm_link *link = target->link;

	if (!link)
		return;
	memcpy(target->comm, link->task->comm, sizeof(target->comm) - 1);
	WRITE_ONCE(target->link, NULL);
	WRITE_ONCE(target->task, NULL);
	if (cpu && in_task() && !link->queued && !link->working) {
		/* Our own, then, and nobody else knows of it. */
		cut(link);
		if (target->role == PFM_ROLE_FIRST) {
			target->ctx->spare_link = link;
			pfm_hooks_put(&pfm_thread_hooks);
		} else {
			free_link(link);
		}
	} else {
		spin_lock(&links_lock);
		if (!link->linked)
			linking_over(target->ctx);
		WRITE_ONCE(link->target, NULL);
		list_move(&link->unsettled, &unsettled);
		try_cut(link);
		spin_unlock(&links_lock);
		pfm_hooks_tidy_soon(&pfm_thread_hooks);
	}
	pfm_context_depart(cpu, target);
}

/* The current thread is done with one of its links. Interrupts are off. */
void pfm_thread_drop(struct pfm_link *link)
{
	struct pfm_target *target = link->target;
	struct pfm_cpu *cpu;

	if (target) {
		cpu = pfm_cpu_enter();
		pfm_target_pause(cpu, target, NULL);
		pfm_thread_release(cpu, target, NULL);
		pfm_cpu_exit(cpu);
	} else {
		spin_lock(&links_lock);
		try_cut(link);
		spin_unlock(&links_lock);
	}
}

static bool blocked(struct pfm_link *link)
{
	struct pfm_target *target;
	bool awaits;

	rcu_read_lock();
	target = READ_ONCE(link->target);
	awaits = target && READ_ONCE(target->awaits_restart);
	rcu_read_unlock();
	return awaits;
}

/* The thread's other targets give up for themselves, but a CPU's cannot. */
static bool repair_failed(struct pfm_cpu *cpu, struct pfm_target *own)
{
	struct pfm_target *target;

	for (target = cpu->targets; target; target = target->next)
		if (target->activity == PFM_STARVED && (target == own || !target->link))
			return true;
	return false;
}

/* Called and returns with interrupts off, but sleeps: for counters, a view or a restart. */
static void wait_in_kernel(struct pfm_link *link)
{
	struct pfm_target *target = link->target;
	struct pfm_context *ctx = target->ctx;
	int repaired = target->activity == PFM_STARVED || target->held_back ? smp_processor_id() : -1;
	struct pfm_cpu *cpu;

	refcount_inc(&ctx->refs);
	local_irq_enable();
	if (repaired >= 0)
		pfm_claim_repair(&ctx->claim, &current->cpus_mask, repaired);
	if (pfm_view_hook(ctx))
		pfm_target_visit(&ctx->first, PFM_VISIT_CHANGE, pfm_view_bind, NULL);
	if (ctx->flags & PFM_FL_NOTIFY_BLOCK)
		wait_event_state(ctx->waiters, !blocked(link), BLOCKED_STATE);
	pfm_context_put(ctx);
	local_irq_disable();

	target = link->target;
	if (!target || !target->held_back)
		return;
	cpu = pfm_cpu_enter();
	if (cpu->id == repaired && repair_failed(cpu, target))
		pfm_lease_give_up();
	pfm_target_pause(cpu, target, NULL);
	target->held_back = false;
	pfm_target_resume(cpu, target);
	pfm_cpu_exit(cpu);
}

static void link_work(struct callback_head *work)
{
	struct pfm_link *link = container_of(work, struct pfm_link, work);
	bool joins;

	spin_lock_irq(&links_lock);
	link->working = true;
	clear_bit(0, &link->queued);
	joins = link->target && !link->linked;
	if (joins) {
		join(link);
		linking_over(link->target->ctx);
	}
	spin_unlock(&links_lock);
	if (joins)
		switch_in(link);

	if (link->target && current->flags & PF_EXITING)
		pfm_thread_drop(link);
	else if (link->target)
		wait_in_kernel(link);

	spin_lock(&links_lock);
	link->working = false;
	if (!link->target)
		try_cut(link);
	spin_unlock_irq(&links_lock);
}
