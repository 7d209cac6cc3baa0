/* SPDX-License-Identifier: MIT */
/* The kernel's settings and perf_event, for tests and benchmarks alike. */
#ifndef SELFTESTS_MACHINE_H
#define SELFTESTS_MACHINE_H

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "known.h"

#define SYSCTL(name)	"/proc/sys/kernel/" name
#define PARAMETER(name)	"/sys/module/perfmon/parameters/" name

static inline int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), error;

	if (fd < 0)
		return -errno;
	error = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return error;
}

static inline int write_number(const char *path, long number)
{
	char text[32];

	snprintf(text, sizeof(text), "%ld", number);
	return write_text(path, text);
}

/* @text is empty if the file cannot be read. */
static inline char *read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

	text[length > 0 ? length : 0] = 0;
	if (fd >= 0)
		close(fd);
	return text;
}

/* The number that follows @key in a file, or -1. */
static inline long read_field(const char *path, const char *key)
{
	char text[4096], *found = strstr(read_text(path, text, sizeof(text)), key);

	return found && *text ? strtol(found + strlen(key), NULL, 0) : -1;
}

static inline long read_number(const char *path)
{
	return read_field(path, "");
}

static inline int pin(pid_t thread, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return sched_setaffinity(thread, sizeof(cpus), &cpus) ? -errno : 0;
}

static inline struct perf_event_attr perf_attr(uint64_t event, int levels)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_RAW,
		.size = sizeof(struct perf_event_attr),
		.config = event,
		.exclude_user = !(levels & USER),
		.exclude_kernel = !(levels & KERNEL),
		.exclude_hv = 1,
		.exclude_guest = 1,
	};
}

static inline int perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* The debug kernel's own code takes some fifteen times as long. */
static inline bool on_debug_kernel(void)
{
	return !strcmp(getenv("SELFTEST_KERNEL") ?: "", "debug");
}

#endif
