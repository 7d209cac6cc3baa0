/* SPDX-License-Identifier: MIT */
/* Starts and stops the counting when the command reaches a function or an address. */
#ifndef PFMON_TRIGGER_H
#define PFMON_TRIGGER_H

#include "options.h"
#include "result.h"

typedef void trigger_action(void *data, bool start);

/* Traces @pid, which is held before its exec. Exits on failure. */
struct trigger *trigger_new(const struct options *options, pid_t pid, trigger_action *action,
			    void *data);
/* Takes a stop that wait() has reported, and lets the thread go on. */
void trigger_stopped(struct trigger *trigger, pid_t tid, int status);

/* The rest accept NULL. A stop with no start address waits until counting is on. */
void trigger_follow(struct trigger *trigger, bool counting);
void trigger_explain(const struct trigger *trigger, struct result *result);
void trigger_free(struct trigger *trigger);

#endif
