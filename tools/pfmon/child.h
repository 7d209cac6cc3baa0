/* SPDX-License-Identifier: MIT */
/* The command: forked, held before its exec, let go, and waited for. */
#ifndef PFMON_CHILD_H
#define PFMON_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

struct child {
	pid_t pid;		/* 0 if there is no command */
	int channel;
	bool ended;
	int wait_status;
	struct rusage usage;
};

/* Returns a descriptor that pfmon's signals are read from, from now on. */
int child_take_signals(void);

/* A held child goes away by itself if pfmon exits. */
void child_fork(struct child *child, char **command, int input, bool silent);
void child_release(struct child *child);
/* After the end: why the command could not be run, or 0 if it was. */
int child_exec_error(struct child *child);
/* Its processor time so far, with that of its descendants. */
void child_times(const struct child *child, uint64_t *user_ns, uint64_t *system_ns);
/* As a shell would give it. */
int child_exit_status(const struct child *child);

#endif
