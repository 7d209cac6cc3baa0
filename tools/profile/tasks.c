// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "capture.h"
#include "tasks.h"

/* Mappings that overlap are equal. */
static int by_address(const void *a, const void *b)
{
	const struct mapping *left = a, *right = b;

	return (left->start >= right->end) - (left->end <= right->start);
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	struct mapping **found = tfind(&(struct mapping){ address, address + 1 }, &space->mappings,
				       by_address);

	return found ? *found : NULL;
}

static void add_if_any(struct space *space, struct mapping mapping)
{
	struct mapping *copy;

	if (mapping.start >= mapping.end)
		return;
	copy = xcalloc(1, sizeof(*copy));
	*copy = mapping;
	must_have(tsearch(copy, &space->mappings, by_address));
}

/* Nothing reports an munmap, so a mapping lasts until another takes its place. */
static void space_map(struct tasks *tasks, struct space *space, pid_t pid,
		      const struct pfmon_mmap *record)
{
	struct mapping added = { record->start, record->start + record->length, record->offset,
				 capture_mapping(tasks->profile, pid, record) };
	struct mapping **found;

	while (added.start < added.end && (found = tfind(&added, &space->mappings, by_address))) {
		struct mapping *old = *found;

		tdelete(old, &space->mappings, by_address);
		add_if_any(space, (struct mapping){ old->start, added.start, old->offset, old->object });
		add_if_any(space, (struct mapping){ added.end, old->end,
						    old->offset + added.end - old->start, old->object });
		free(old);
	}
	add_if_any(space, added);
	space->version = ++tasks->last_version;
}

static void inherit_mapping(const void *node, VISIT visit, void *space)
{
	if (visit == postorder || visit == leaf)
		add_if_any(space, **(struct mapping *const *)node);
}

static struct space *space_new(struct tasks *tasks, const struct space *parent)
{
	struct space *space = xcalloc(1, sizeof(*space));

	space->version = parent ? parent->version : ++tasks->last_version;
	if (parent)
		twalk_r(parent->mappings, inherit_mapping, space);
	return space;
}

static void set_space(struct task *task, struct space *space)
{
	if (space)
		space->users++;
	if (task->space && !--task->space->users) {
		tdestroy(task->space->mappings, free);
		free(task->space);
	}
	task->space = space;
}

/* A line is "start-end rwxp offset device inode   path". */
static bool parse_executable_mapping(char *line, struct pfmon_mmap *record)
{
	record->start = strtoull(line, &line, 16);
	record->length = strtoull(line + (*line == '-'), &line, 16) - record->start;
	if (strnlen(line, 6) < 6 || line[3] != 'x')
		return false;
	record->offset = strtoull(line + 6, &line, 16);
	record->inode = strtoull(strchrnul(line + (*line == ' '), ' '), &line, 10);
	line[strcspn(line, "\n")] = '\0';
	record->path = line + strspn(line, " ");
	return true;
}

static struct space *space_from_proc(struct tasks *tasks, pid_t pid)
{
	struct space *space = space_new(tasks, NULL);
	FILE *maps = open_proc(pid, "maps");
	struct pfmon_mmap record = {};
	char *line = NULL;
	size_t size = 0;

	while (maps && getline(&line, &size, maps) > 0)
		if (parse_executable_mapping(line, &record))
			space_map(tasks, space, pid, &record);
	free(line);
	if (maps)
		fclose(maps);
	return space;
}

static const char *name_from_proc(pid_t tid)
{
	FILE *file = open_proc(tid, "comm");
	char name[64] = "";

	if (file && fgets(name, sizeof(name), file))
		name[strcspn(name, "\n")] = '\0';
	if (file)
		fclose(file);
	return intern(tid ? name : "idle");
}

static struct task *task_of(struct tasks *tasks, pid_t tid)
{
	uint32_t *number = map_value(&tasks->by_tid, tid, 0);

	if (!*number) {
		*array_push(tasks->all, tasks->nr) = xcalloc(1, sizeof(struct task));
		*number = tasks->nr;
	}
	return tasks->all[*number - 1];
}

static void start_task(struct task *task, pid_t pid, pid_t tid, const char *name,
		       struct space *space)
{
	*task = (struct task){ .pid = pid, .tid = tid, .name = name, .space = task->space };
	set_space(task, space);
}

struct task *tasks_find(struct tasks *tasks, pid_t pid, pid_t tid)
{
	struct task *task = task_of(tasks, tid), *leader;

	if (task->space && task->pid == pid)
		return task;
	leader = task_of(tasks, pid);
	if (!leader->space || leader->pid != pid)
		start_task(leader, pid, pid, name_from_proc(pid), space_from_proc(tasks, tid));
	if (task != leader)
		start_task(task, pid, tid, name_from_proc(tid), leader->space);
	return task;
}

void tasks_adopt(struct tasks *tasks, pid_t pid)
{
	DIR *proc = pid ? NULL : opendir("/proc");

	if (pid)
		tasks_find(tasks, pid, pid);
	for (struct dirent *entry; proc && (entry = readdir(proc));) {
		pid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (pid)
			tasks_find(tasks, pid, pid);
	}
	if (proc)
		closedir(proc);
}

uint32_t tasks_thread(struct tasks *tasks, struct task *task)
{
	struct profile *profile = tasks->profile;

	if (!task->thread) {
		*array_push(profile->threads, profile->nr_threads) = (struct thread){
			.rank = NO_RANK, .pid = task->pid, .tid = task->tid, .name = task->name };
		task->thread = profile->nr_threads;
	}
	return task->thread - 1;
}

static void follow_fork(struct tasks *tasks, const struct pfmon_record *record)
{
	struct task *parent = tasks_find(tasks, record->task.parent_pid, record->task.parent_tid);

	start_task(task_of(tasks, record->tid), record->pid, record->tid, parent->name,
		   record->pid == parent->pid ? parent->space : space_new(tasks, parent->space));
}

static void follow_comm(struct tasks *tasks, const struct pfmon_record *record)
{
	const char *name = intern(record->comm.name);
	struct task *task;

	if (record->comm.exec) {
		start_task(task_of(tasks, record->tid), record->pid, record->tid, name,
			   space_new(tasks, NULL));
		return;
	}
	task = tasks_find(tasks, record->pid, record->tid);
	task->name = name;
	if (task->thread)
		tasks->profile->threads[task->thread - 1].name = name;
}

static void follow_exit(struct tasks *tasks, const struct pfmon_record *record)
{
	struct task **oldest = &tasks->lingering[tasks->nr_exits++ % LINGERING_TASKS];

	if (*oldest && (*oldest)->exited)
		set_space(*oldest, NULL);
	*oldest = task_of(tasks, record->tid);
	(*oldest)->exited = true;
}

void tasks_follow(struct tasks *tasks, const struct pfmon_record *record)
{
	if (record->type == PFMON_RECORD_MMAP)
		space_map(tasks, tasks_find(tasks, record->pid, record->tid)->space, record->pid,
			  &record->mmap);
	else if (record->type == PFMON_RECORD_FORK)
		follow_fork(tasks, record);
	else if (record->type == PFMON_RECORD_COMM)
		follow_comm(tasks, record);
	else if (record->type == PFMON_RECORD_EXIT)
		follow_exit(tasks, record);
}

void tasks_free(struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->nr; i++) {
		set_space(tasks->all[i], NULL);
		free(tasks->all[i]);
	}
	free(tasks->all);
	map_free(&tasks->by_tid);
}
