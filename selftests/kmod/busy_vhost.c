// SPDX-License-Identifier: GPL-2.0
/*
 * Gives the process that writes its parameter "start" a vhost worker that always
 * has work: rounds of a million instructions, which "rounds" counts. "linked"
 * says whether it has a preempt notifier.
 */
#include <linux/module.h>
#include <linux/version.h>

/* Any kernel must build this, and vhost_task_create() has had other arguments. */
#if defined(CONFIG_VHOST_TASK) && LINUX_VERSION_CODE >= KERNEL_VERSION(6, 10, 0)
#include <linux/sched.h>
#include <linux/sched/vhost_task.h>

static struct vhost_task *worker;
static long rounds;
module_param(rounds, long, 0444);
static int linked;
module_param(linked, int, 0444);

static bool work(void *unused)
{
	unsigned long turns = 500000;

	__set_current_state(TASK_RUNNING);
	asm volatile("1: dec %0\njnz 1b" : "+r" (turns) : : "cc");
	WRITE_ONCE(rounds, rounds + 1);
	WRITE_ONCE(linked, !hlist_empty(&current->preempt_notifiers));
	cond_resched();
	return true;
}

static void killed(void *unused)
{
}

static void stop(void)
{
	if (!IS_ERR_OR_NULL(worker))
		vhost_task_stop(worker);
}

static int start(const char *text, const struct kernel_param *parameter)
{
	stop();
	worker = vhost_task_create(work, killed, NULL, "busy-vhost");
	if (IS_ERR(worker))
		return PTR_ERR(worker);
	vhost_task_start(worker);
	return 0;
}

module_param_call(start, start, NULL, NULL, 0200);

static void __exit busy_vhost_exit(void)
{
	stop();
}

module_exit(busy_vhost_exit);
#endif

MODULE_DESCRIPTION("A vhost worker that never sleeps");
MODULE_LICENSE("GPL");
