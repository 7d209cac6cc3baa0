// SPDX-License-Identifier: GPL-2.0
/* Attaching a context, stopped, to a thread or to all the threads of a process. */
#include <linux/bsearch.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "attach.h"
#include "follow.h"
#include "permission.h"
#include "thread.h"

/* Passes that only threads which left too soon to be examined can ask for. */
#define DOUBTFUL_PASSES	8

struct candidate {
	struct task_struct *task;
	bool covered;
};

/* The first thread gets the first target, and each further one a new target. */
static int attach_one(struct pfm_context *ctx, struct task_struct *task, bool first)
{
	struct pfm_target *target = &ctx->first;
	struct pfm_link *link;
	int err = pfm_claim_raise(&ctx->claim, ctx->demand, &task->cpus_mask) ?:
		  pfm_hooks_get(&pfm_thread_hooks);

	if (err)
		return err;
	link = (first ? ctx->spare_link : NULL) ?: pfm_link_alloc(GFP_KERNEL);
	if (first)
		ctx->spare_link = NULL;
	else
		target = pfm_context_new_target(ctx, GFP_KERNEL);
	if (!link || !target) {
		kfree(link);
		if (!first)
			pfm_context_free_target(target);
		pfm_hooks_put(&pfm_thread_hooks);
		return -ENOMEM;
	}
	if (!first) {
		spin_lock_irq(&ctx->lock);
		pfm_context_adopt(ctx, target, &ctx->first);
		spin_unlock_irq(&ctx->lock);
	}
	pfm_thread_link(link, target, task);
	return 0;
}

/* Nothing tells us when a thread goes to sleep with its work still queued. */
static int wait_until_linked(struct pfm_context *ctx)
{
	while (atomic_read(&ctx->linking)) {
		if (wait_event_killable_timeout(ctx->waiters, !atomic_read(&ctx->linking), 1) < 0)
			return -EINTR;
		pfm_threads_settle();
	}
	return 0;
}

static int compare_candidates(const void *a, const void *b)
{
	const struct task_struct *x = ((const struct candidate *)a)->task;
	const struct task_struct *y = ((const struct candidate *)b)->task;

	return (x > y) - (x < y);
}

/* Returns how many there are, which is more than @room if some did not fit. */
static int list_threads(struct task_struct *member, struct candidate *list, int room)
{
	struct task_struct *task;
	int count = 0;

	rcu_read_lock();
	for_each_thread(member, task) {
		if (READ_ONCE(task->flags) & PF_EXITING)
			continue;
		if (count < room)
			list[count] = (struct candidate){ get_task_struct(task) };
		count++;
	}
	rcu_read_unlock();
	return count;
}

static void drop_duplicate(struct pfm_cpu *cpu, struct pfm_target *target, void *dropped)
{
	*(int *)dropped += !!target->link;
	pfm_thread_release(cpu, target, NULL);
}

/*
 * Attach to each thread that has no target. Returns how many that was: until it
 * is none, one of them may have started another before it was linked. Sets
 * @doubt if one exited before we could tell.
 */
static int attach_pass(struct pfm_context *ctx, struct task_struct *member, bool *doubt)
{
	int room = get_nr_threads(member) * 2 + 16, count, i, attached = 0, dropped = 0, err = 0;
	struct candidate *list = kvmalloc_array(room, sizeof(*list), PFM_GFP_LARGE);
	struct candidate key, *found;
	struct pfm_target *target;

	if (!list)
		return -ENOMEM;
	count = list_threads(member, list, room);
	attached = count > room;
	count = min(count, room);
	sort(list, count, sizeof(*list), compare_candidates, NULL);
	pfm_for_each_target(target, ctx) {
		key.task = READ_ONCE(target->task);
		found = bsearch(&key, list, count, sizeof(*list), compare_candidates);
		if (found)
			found->covered = true;
	}

	for (i = 0; i < count; i++) {
		if (!list[i].covered && !err) {
			/* Threads can differ in their credentials. */
			err = READ_ONCE(list[i].task->flags) & PF_EXITING ? -ESRCH :
			      pfm_may_observe(ctx, list[i].task) ?:
			      attach_one(ctx, list[i].task, false);
			attached += !err;
			*doubt |= err == -ESRCH;
			err = err == -ESRCH ? 0 : err;
		}
		put_task_struct(list[i].task);
	}
	kvfree(list);
	err = err ?: wait_until_linked(ctx);

	/* A new thread shows in the list a moment before it inherits its target. */
	pfm_for_each_target(target, ctx)
		if (READ_ONCE(target->duplicate))
			pfm_target_visit(target, PFM_VISIT_LAST, drop_duplicate, &dropped);
	return err ?: attached - dropped;
}

static int attach_rest(struct pfm_context *ctx, struct task_struct *member)
{
	int attached, doubts = 0;
	bool doubt;

	do {
		doubt = false;
		attached = fatal_signal_pending(current) ? -EINTR : attach_pass(ctx, member, &doubt);
	} while (attached > 0 || (!attached && doubt && ++doubts < DOUBTFUL_PASSES));
	return attached;
}

static struct task_struct *find_thread(pid_t tid, bool any_of_process)
{
	struct task_struct *named, *task, *found = NULL;

	rcu_read_lock();
	named = tid ? pid_task(find_vpid(tid), PIDTYPE_PID) : current;
	if (named && !(named->flags & PF_EXITING)) {
		found = named;
	} else if (named && any_of_process) {
		for_each_thread(named, task)
			if (!found && !(task->flags & PF_EXITING))
				found = task;
	}
	if (found)
		get_task_struct(found);
	rcu_read_unlock();
	return found;
}

static int attach_other(struct pfm_context *ctx, struct task_struct *task, bool whole_process)
{
	/*
	 * No thread of the process can turn set-uid between the check and its link.
	 * After a failure one might, but then its target is never started.
	 */
	struct rw_semaphore *exec_lock = &task->signal->exec_update_lock;
	int err = down_read_killable(exec_lock);

	if (err)
		return err;
	err = pfm_may_observe(ctx, task) ?: attach_one(ctx, task, true) ?: wait_until_linked(ctx);
	if (!err && whole_process)
		err = attach_rest(ctx, task);
	up_read(exec_lock);
	return err;
}

static noinline int attach_named(struct pfm_context *ctx, pid_t tid, bool whole_process)
{
	struct task_struct *task = find_thread(tid, whole_process);
	int err;

	if (!task)
		return -ESRCH;
	/* Nobody would be left to restart it. */
	if (ctx->flags & PFM_FL_NOTIFY_BLOCK &&
	    (task == current || (whole_process && same_thread_group(task, current))))
		err = -EINVAL;
	else if (task == current && !whole_process)
		err = attach_one(ctx, task, true);
	else
		err = attach_other(ctx, task, whole_process);
	put_task_struct(task);
	return err;
}

int pfm_attach(struct pfm_context *ctx, pid_t tid, bool whole_process)
{
	int err;

	ctx->beneath = (struct pfm_demand){};
	if (!tid && !whole_process && !(ctx->flags & PFM_FL_NOTIFY_BLOCK))
		err = attach_one(ctx, current, true);
	else
		err = attach_named(ctx, tid, whole_process);
	if (!err && (ctx->beneath.general || ctx->beneath.fixed))
		err = pfm_claim_raise(&ctx->claim, pfm_demand_sum(ctx->beneath, ctx->demand), NULL);
	return err;
}
