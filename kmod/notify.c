// SPDX-License-Identifier: GPL-2.0
/*
 * Messages, wake-ups, signals and restarts. A masked target cannot overflow
 * again, so each holds its own message and no queue can fill up.
 */
#include <linux/uaccess.h>

#include "notify.h"
#include "overflow.h"
#include "ring.h"
#include "thread.h"

static void wake(struct pfm_context *ctx)
{
	if (wq_has_sleeper(&ctx->waiters))
		wake_up_all(&ctx->waiters);
}

/* Not under the context's lock: a signal to a process group may take tasklist_lock. */
static void announce(struct pfm_context *ctx)
{
	wake(ctx);
	kill_fasync(&ctx->fasync, SIGIO, POLL_IN);
}

static void deliver(struct pfm_context *ctx, struct pfm_target *target)
{
	lockdep_assert_held(&ctx->lock);
	list_add_tail(&target->masked, &ctx->masked);
	if (!(ctx->flags & PFM_FL_OVFL_NO_MSG)) {
		target->message = target->overflow;
		list_move_tail(&target->unread, &ctx->unread);
	}
}

/* The interrupt that each of them has asked for will announce it. */
static void deliver_posted(struct pfm_context *ctx)
{
	struct pfm_target *target, *next;

	if (llist_empty(&ctx->posted))
		return;
	llist_for_each_entry_safe(target, next, llist_reverse_order(llist_del_all(&ctx->posted)),
				  posted) {
		deliver(ctx, target);
		ctx->signals_owed++;
	}
}

static void deliver_late(struct irq_work *work)
{
	struct pfm_context *ctx = container_of(work, struct pfm_context, delivery);
	unsigned int owed;

	spin_lock(&ctx->lock);
	deliver_posted(ctx);
	owed = ctx->signals_owed;
	ctx->signals_owed = 0;
	spin_unlock(&ctx->lock);
	while (owed--)
		announce(ctx);
	if (READ_ONCE(ctx->ring_ready)) {
		smp_store_mb(ctx->ring_ready, false); /* before a reader looks at the rings */
		announce(ctx);
	}
}

void pfm_notify_init(struct pfm_context *ctx)
{
	INIT_LIST_HEAD(&ctx->unread);
	INIT_LIST_HEAD(&ctx->masked);
	init_waitqueue_head(&ctx->waiters);
	init_irq_work(&ctx->delivery, deliver_late);
}

/* Anything but an interrupt of user mode could be an NMI, or under the run queue's lock. */
void pfm_notify_overflow(struct pfm_target *target)
{
	struct pfm_context *ctx = target->ctx;

	if (pfm_interrupted_user_mode()) {
		spin_lock(&ctx->lock);
		deliver(ctx, target);
		spin_unlock(&ctx->lock);
		announce(ctx);
	} else {
		llist_add(&target->posted, &ctx->posted);
		irq_work_queue(&ctx->delivery);
	}
}

void pfm_notify_ring(struct pfm_context *ctx)
{
	if (pfm_interrupted_user_mode()) {
		announce(ctx);
	} else {
		WRITE_ONCE(ctx->ring_ready, true);
		irq_work_queue(&ctx->delivery);
	}
}

/* @target is leaving. Only the first one's memory stays, and with it its message. */
void pfm_notify_forget(struct pfm_target *target)
{
	if (target->awaits_restart) {
		deliver_posted(target->ctx);
		list_del_init(&target->masked);
		WRITE_ONCE(target->awaits_restart, false);
		wake(target->ctx);
	}
	if (target->role != PFM_ROLE_FIRST)
		list_del_init(&target->unread);
}

void pfm_notify_end(struct pfm_context *ctx)
{
	ctx->ended = true;
	ctx->end_unread = true;
	wake(ctx);
	if (READ_ONCE(ctx->fasync)) {
		ctx->signals_owed++;
		irq_work_queue(&ctx->delivery);
	}
}

static void restart(struct pfm_cpu *cpu, struct pfm_target *target, void *unused)
{
	if (target->awaits_restart)
		pfm_overflow_restart(target);
}

static struct pfm_target *own_masked_target(struct pfm_context *ctx)
{
	struct pfm_link *link, *next;

	pfm_for_each_own_link(link, next)
		if (link->target && link->target->ctx == ctx && !list_empty(&link->target->masked))
			return link->target;
	return NULL;
}

static struct pfm_target *acknowledge(struct pfm_context *ctx)
{
	struct pfm_target *chosen;

	spin_lock_irq(&ctx->lock);
	deliver_posted(ctx);
	chosen = list_first_entry_or_null(&ctx->masked, struct pfm_target, masked);
	if (chosen && !list_is_singular(&ctx->masked))
		chosen = own_masked_target(ctx) ?: chosen;
	if (chosen)
		list_del_init(&chosen->masked);
	spin_unlock_irq(&ctx->lock);
	return chosen;
}

int pfm_notify_restart(struct pfm_context *ctx)
{
	bool inherits = ctx->flags & PFM_FL_INHERIT;
	struct pfm_target *target;

	/* A walk keeps the target's memory, should its thread exit. */
	if (inherits)
		pfm_walk_begin(ctx);
	target = acknowledge(ctx);
	if (target)
		pfm_target_visit(target, PFM_VISIT_CHANGE, restart, NULL);
	if (inherits)
		pfm_walk_next(ctx, &ctx->rest);
	if (ctx->flags & PFM_FL_NOTIFY_BLOCK)
		wake(ctx);
	return target ? 0 : -EBUSY;
}

static bool take_message(struct pfm_context *ctx, struct pfm_ovfl_msg *message)
{
	struct pfm_target *target;

	*message = (struct pfm_ovfl_msg){};
	spin_lock_irq(&ctx->lock);
	deliver_posted(ctx);
	target = list_first_entry_or_null(&ctx->unread, struct pfm_target, unread);
	if (target) {
		*message = target->message;
		list_del_init(&target->unread);
	} else if (ctx->end_unread) {
		message->msg_type = PFM_MSG_END;
		ctx->end_unread = false;
	}
	spin_unlock_irq(&ctx->lock);
	return message->msg_type;
}

static bool has_message(struct pfm_context *ctx)
{
	return !list_empty(&ctx->unread) || READ_ONCE(ctx->end_unread);
}

ssize_t pfm_notify_read(struct pfm_context *ctx, char __user *buffer, size_t size, bool wait)
{
	struct pfm_ovfl_msg message;
	int err;

	if (size < sizeof(message))
		return -EINVAL;
	/* Find a bad buffer before it costs a message. */
	if (clear_user(buffer, sizeof(message)))
		return -EFAULT;
	while (!take_message(ctx, &message)) {
		err = wait ? wait_event_interruptible(ctx->waiters, has_message(ctx)) : -EAGAIN;
		if (err)
			return err;
	}
	return copy_to_user(buffer, &message, sizeof(message)) ? -EFAULT : sizeof(message);
}

__poll_t pfm_notify_poll(struct pfm_context *ctx)
{
	smp_mb(); /* pairs with wq_has_sleeper() in wake() */
	return (has_message(ctx) || pfm_rings_ready(ctx) ? EPOLLIN | EPOLLRDNORM : 0) |
	       (READ_ONCE(ctx->ended) ? EPOLLHUP : 0);
}
