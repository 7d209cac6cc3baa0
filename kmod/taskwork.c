// SPDX-License-Identifier: GPL-2.0
/*
 * Having a task run a function before it next reaches user mode. The kernel
 * keeps task_work_add() and task_work_cancel() to itself, so these follow its
 * rules for task->task_works: push at the head with a cmpxchg, and remove only
 * under pi_lock.
 */
#include <linux/resume_user_mode.h>
#include <linux/sched/signal.h>

#include "compat.h"
#include "taskwork.h"

/* Fails if the task is exiting. NMI-safe for the current task. */
bool pfm_taskwork_add(struct task_struct *task, struct callback_head *work)
{
	unsigned int flags;

	do {
		/* The list is closed only after PF_EXITING is set, so look in this order. */
		work->next = smp_load_acquire(&task->task_works);
		flags = READ_ONCE(task->flags);
		if (flags & PF_EXITING)
			return false;
	} while (cmpxchg(&task->task_works, work->next, work) != work->next);

	/*
	 * A vhost worker never goes to user mode, but runs its work when it looks for
	 * signals. Once killed it may not look again, and the flag would keep it awake.
	 */
	if (unlikely(flags & PF_USER_WORKER) && !(flags & PF_IO_WORKER) &&
	    !(READ_ONCE(task->signal->flags) & SIGNAL_GROUP_EXIT))
		set_tsk_thread_flag(task, TIF_NOTIFY_SIGNAL);
	if (task == current)
		set_thread_flag(TIF_NOTIFY_RESUME);
	else
		set_notify_resume(task);
	return true;
}

/* Fails if the task has already taken the work off its list, to run it. */
bool pfm_taskwork_cancel(struct task_struct *task, struct callback_head *work)
{
	struct callback_head **link = &task->task_works, *seen;

	lockdep_assert_held(&task->pi_lock);
	for (seen = READ_ONCE(*link); seen; seen = READ_ONCE(*link)) {
		if (seen != work)
			link = &seen->next;
		else if (cmpxchg(link, work, work->next) == work)
			return true;
	}
	return false;
}
