/* SPDX-License-Identifier: MIT */
/* Which threads there are and what they have mapped, as of the record in hand. */
#ifndef PFMON_PROFILE_TASKS_H
#define PFMON_PROFILE_TASKS_H

#include <pfmon.h>

#include "model.h"

struct mapping {
	uint64_t start, end, offset;
	uint32_t object;
};

struct space {
	void *mappings;			/* a search tree, since a JIT makes thousands */
	uint32_t version;		/* equal only in spaces with equal mappings; never 0 */
	unsigned int users;
};

struct task {
	pid_t pid, tid;
	const char *name;
	struct space *space;		/* NULL once the task is forgotten */
	uint32_t thread;		/* its number in the profile plus 1, once it has one */
	bool exited;
};

/* A thread is sampled for a little while after the record of its exit. */
#define LINGERING_TASKS 256

struct tasks {
	struct profile *profile;
	struct task **all;
	size_t nr;
	struct map by_tid;
	uint32_t last_version;
	struct task *lingering[LINGERING_TASKS];
	size_t nr_exits;
};

/* Takes an MMAP, COMM, FORK or EXIT record. They must come in time order. */
void tasks_follow(struct tasks *tasks, const struct pfmon_record *record);
/* A task that no record has introduced is looked up in /proc. */
struct task *tasks_find(struct tasks *tasks, pid_t pid, pid_t tid);
/* Looks up the running process @pid, or all of them if it is 0. */
void tasks_adopt(struct tasks *tasks, pid_t pid);
/* The number of @task among the profile's threads, which it joins if need be. */
uint32_t tasks_thread(struct tasks *tasks, struct task *task);
void tasks_free(struct tasks *tasks);

const struct mapping *space_find(const struct space *space, uint64_t address);

#endif
