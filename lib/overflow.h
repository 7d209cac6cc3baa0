/* SPDX-License-Identifier: MIT */
#ifndef PFMON_OVERFLOW_H
#define PFMON_OVERFLOW_H

#include "monitor.h"

/* Runs in the signal handler.  @event is as given to pfm_overflow_listen(). */
typedef void pfm_overflow_handler(struct pfmon *mon, struct pfm_event *event, void *ucontext);

/* Has @fd signal the calling thread, which then calls @handle. */
int pfm_overflow_listen(struct pfmon *mon, int fd, struct pfm_event *event,
			pfm_overflow_handler *handle);

/* Calls the user's function.  With an @ip of 0 it gives where the signal came. */
void pfm_overflow_call(struct pfmon *mon, struct pfm_event *event, uint64_t ip, void *ucontext);

void pfm_overflow_forget(struct pfmon *mon);

#endif
