// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>

#include "compat.h"
#include "hooks.h"

#define LINGER	(HZ / 10)

int pfm_hooks_install(struct pfm_hooks *hooks)
{
	int err = 0;

	mutex_lock(&hooks->mutex);
	if (!atomic_inc_not_zero(&hooks->users)) {
		err = hooks->install();
		if (!err)
			atomic_set_release(&hooks->users, 2);
	}
	mutex_unlock(&hooks->mutex);
	return err;
}

void pfm_hooks_tidy_soon(struct pfm_hooks *hooks)
{
	queue_delayed_work(system_dfl_wq, &hooks->upkeep, LINGER);
}

static bool try_remove(struct pfm_hooks *hooks)
{
	bool gone;

	mutex_lock(&hooks->mutex);
	if (atomic_cmpxchg(&hooks->users, 1, 0) == 1)
		hooks->remove();
	gone = !atomic_read(&hooks->users);
	mutex_unlock(&hooks->mutex);
	return gone;
}

static bool tidy(struct pfm_hooks *hooks)
{
	return hooks->tidy && hooks->tidy();
}

void pfm_hooks_work(struct work_struct *work)
{
	struct pfm_hooks *hooks = container_of(work, struct pfm_hooks, upkeep.work);
	bool again = tidy(hooks);

	if (READ_ONCE(hooks->used_lately)) {
		WRITE_ONCE(hooks->used_lately, false);
		again = true;
	} else {
		try_remove(hooks);
	}
	if (again)
		pfm_hooks_tidy_soon(hooks);
}

/* No context is left, so the users can only dwindle. */
void pfm_hooks_exit(struct pfm_hooks *hooks)
{
	while (tidy(hooks) || !try_remove(hooks))
		msleep(20);
}

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare(struct tracepoint *tracepoint, void *arg)
{
	struct search *search = arg;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

struct tracepoint *pfm_tracepoint(const char *name)
{
	struct search search = { name };

	for_each_kernel_tracepoint(compare, &search);
	return search.found;
}
