/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooks in the kernel that are in place only while they have users, so that an
 * idle module costs other tasks nothing. They linger briefly, since putting
 * them in patches the kernel's text and loads follow unloads closely.
 */
#ifndef PFM_HOOKS_H
#define PFM_HOOKS_H

#include <linux/mutex.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>

struct pfm_hooks {
	atomic_t users;		/* and one more while they are in place */
	bool used_lately;
	int (*install)(void);
	void (*remove)(void);
	bool (*tidy)(void);	/* optional: sheds users; returns whether to try again */
	struct mutex mutex;	/* of installing and removing */
	struct delayed_work upkeep;
};

void pfm_hooks_work(struct work_struct *work);

#define PFM_HOOKS(name, install_fn, remove_fn, tidy_fn) {			\
	.install = install_fn,							\
	.remove = remove_fn,							\
	.tidy = tidy_fn,							\
	.mutex = __MUTEX_INITIALIZER((name).mutex),				\
	.upkeep = __DELAYED_WORK_INITIALIZER((name).upkeep, pfm_hooks_work, 0),	\
}

int pfm_hooks_install(struct pfm_hooks *hooks);
void pfm_hooks_tidy_soon(struct pfm_hooks *hooks);
void pfm_hooks_exit(struct pfm_hooks *hooks);

/* Sleeps. */
static inline int pfm_hooks_get(struct pfm_hooks *hooks)
{
	if (!READ_ONCE(hooks->used_lately))
		WRITE_ONCE(hooks->used_lately, true);
	return likely(atomic_inc_not_zero(&hooks->users)) ? 0 : pfm_hooks_install(hooks);
}

/* For one who is a user already. */
static inline void pfm_hooks_hold(struct pfm_hooks *hooks)
{
	atomic_inc(&hooks->users);
}

/* From any context but an NMI and the scheduler. */
static inline void pfm_hooks_put(struct pfm_hooks *hooks)
{
	if (atomic_dec_return(&hooks->users) == 1 && !delayed_work_pending(&hooks->upkeep))
		pfm_hooks_tidy_soon(hooks);
}

/* NULL if the kernel has none of that name. */
struct tracepoint *pfm_tracepoint(const char *name);

#endif
