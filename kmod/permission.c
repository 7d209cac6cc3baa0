// SPDX-License-Identifier: GPL-2.0
/*
 * perf_event's rules, applied to the caller of each command and never to
 * whoever opened the descriptor.
 */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

#include "load.h"
#include "permission.h"
#include "sysctl.h"

#define ALL_RIGHTS	(PFM_RIGHTS_SHOWN | PFM_RIGHT_ANY_TASK)

static bool has(int capability)
{
	return ns_capable_noaudit(&init_user_ns, capability);
}

unsigned int pfm_caller_rights_at(int paranoid)
{
	if (has(CAP_SYS_ADMIN))
		return ALL_RIGHTS;
	/* Distributions give levels above 2 this meaning, and CAP_PERFMON is not enough. */
	if (paranoid > 2)
		return 0;
	if (has(CAP_PERFMON))
		return ALL_RIGHTS;
	return PFM_INFO_MAY_COUNT | (paranoid <= 1 ? PFM_INFO_MAY_KERNEL : 0) |
	       (paranoid <= 0 ? PFM_INFO_MAY_CPU : 0);
}

/* Reading the setting is slow, and an administrator's rights do not depend on it. */
unsigned int pfm_caller_rights(void)
{
	return has(CAP_SYS_ADMIN) ? ALL_RIGHTS : pfm_caller_rights_at(pfm_sysctl(PFM_SYSCTL_PARANOID));
}

int pfm_may_count(unsigned int levels)
{
	return levels & PFM_LEVEL_KERNEL && !(pfm_caller_rights() & PFM_INFO_MAY_KERNEL) ?
	       -EACCES : 0;
}

static int check_load(struct pfm_context *ctx, unsigned int rights)
{
	unsigned int needed = PFM_INFO_MAY_COUNT |
			      (ctx->levels & PFM_LEVEL_KERNEL ? PFM_INFO_MAY_KERNEL : 0) |
			      (ctx->flags & PFM_FL_SYSTEM_WIDE ? PFM_INFO_MAY_CPU : 0);

	/* Holding a thread is more than watching it. */
	ctx->follows_setuid = rights & PFM_RIGHT_ANY_TASK && !(ctx->flags & PFM_FL_NOTIFY_BLOCK);
	return needed & ~rights ? -EACCES : 0;
}

/*
 * A thread that loads and unloads its own context is a hot path, so like an open
 * perf event it keeps the rights that it had when it made the context.
 */
int pfm_may_load(struct pfm_context *ctx)
{
	if (current_cred() == ctx->creator && !(ctx->flags & PFM_FL_SYSTEM_WIDE) &&
	    !check_load(ctx, ctx->rights))
		return 0;
	return check_load(ctx, pfm_caller_rights());
}

static bool is_callers(const struct cred *theirs)
{
	const struct cred *ours = current_cred();

	return uid_eq(ours->uid, theirs->uid) && uid_eq(ours->uid, theirs->euid) &&
	       uid_eq(ours->uid, theirs->suid) && gid_eq(ours->gid, theirs->gid) &&
	       gid_eq(ours->gid, theirs->egid) && gid_eq(ours->gid, theirs->sgid);
}

/* ptrace_may_access() is not exported. These are its checks, and the capability module's. */
static bool may_trace(struct task_struct *task)
{
	const struct cred *ours = current_cred(), *theirs = get_task_cred(task);
	bool allowed = ns_capable_noaudit(theirs->user_ns, CAP_SYS_PTRACE) ||
		       (is_callers(theirs) && ours->user_ns == theirs->user_ns &&
			cap_issubset(theirs->cap_permitted, ours->cap_permitted));

	put_cred(theirs);
	smp_rmb(); /* commit_creds() lowers the dumpability before it changes the ids */
	task_lock(task);
	rcu_read_lock();
	allowed = allowed && task->mm && (pfm_task_dumpable(task) ||
					  ns_capable_noaudit(pfm_task_exec_ns(task), CAP_SYS_PTRACE));
	rcu_read_unlock();
	task_unlock(task);
	return allowed;
}

/* The caller holds the task's exec_update_lock. */
int pfm_may_observe(struct pfm_context *ctx, struct task_struct *task)
{
	int err = check_load(ctx, pfm_caller_rights());

	if (err || same_thread_group(task, current))
		return err;
	if (task->flags & PF_KTHREAD)
		return -EPERM;
	if (ctx->follows_setuid || may_trace(task))
		return 0;
	return READ_ONCE(task->flags) & PF_EXITING ? -ESRCH : -EPERM;
}

/* Whether the caller could have loaded the context itself, and so may reprogram it. */
int pfm_may_change(struct pfm_context *ctx)
{
	const struct cred *ours = current_cred(), *loader;
	bool alike;

	if (!pfm_loaded(ctx) || ours == READ_ONCE(ctx->loader))
		return 0;
	spin_lock_irq(&ctx->lock);
	loader = ctx->loader;
	alike = uid_eq(ours->uid, loader->uid) && gid_eq(ours->gid, loader->gid) &&
		uid_eq(ours->euid, loader->euid) && ours->user_ns == loader->user_ns &&
		cap_issubset(loader->cap_effective, ours->cap_effective);
	spin_unlock_irq(&ctx->lock);
	return alike || pfm_caller_rights() & PFM_RIGHT_ANY_TASK ? 0 : -EPERM;
}
