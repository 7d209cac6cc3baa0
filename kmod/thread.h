/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A link ties a target to a thread, as one of the thread's preempt notifiers.
 * It may outlive the target, since only some moments are safe for unlinking.
 */
#ifndef PFM_THREAD_H
#define PFM_THREAD_H

#include <linux/preempt.h>

#include "context.h"

/*
 * It exists only while it is linked, or its work is queued or running. Its task
 * cannot finish exiting in any of those cases, so it needs no reference to that.
 */
struct pfm_link {
	struct preempt_notifier notifier;
	struct pfm_target *target;	/* NULL once the target has let go */
	struct task_struct *task;
	struct callback_head work;
	unsigned long queued;		/* bit 0 */
	bool working;
	bool linked;
	struct list_head unsettled;
};

extern struct preempt_ops pfm_link_ops;

static __always_inline struct pfm_link *pfm_link_of(struct preempt_notifier *notifier)
{
	return notifier->ops == &pfm_link_ops ? container_of(notifier, struct pfm_link, notifier) :
						NULL;
}

/* The current thread's link after @link, or its first. Interrupts are off. */
static inline struct pfm_link *pfm_next_own_link(struct pfm_link *link)
{
	struct hlist_node *node = link ? link->notifier.link.next :
					 current->preempt_notifiers.first;

	for (link = NULL; node && !link; node = node->next)
		link = pfm_link_of(hlist_entry(node, struct preempt_notifier, link));
	return link;
}

/* The body may drop the link. */
#define pfm_for_each_own_link(link, next)						\
	for (link = pfm_next_own_link(NULL); link && (next = pfm_next_own_link(link), true);	\
	     link = next)

struct pfm_link *pfm_link_alloc(gfp_t gfp);

void pfm_thread_identify(struct pfm_target *target);

/* Each takes over @link, and a use of pfm_thread_hooks. */
void pfm_thread_link_newborn(struct pfm_link *link, struct pfm_target *target,
			     struct task_struct *task);
void pfm_thread_link(struct pfm_link *link, struct pfm_target *target, struct task_struct *task);

pfm_target_fn pfm_thread_release;
pfm_target_fn pfm_thread_survey;
void pfm_thread_drop(struct pfm_link *link);
bool pfm_thread_hold(struct pfm_link *link);
bool pfm_threads_settle(void);
struct pfm_demand pfm_thread_demand(const struct pfm_context *except);

#endif
