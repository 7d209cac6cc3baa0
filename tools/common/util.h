/* SPDX-License-Identifier: MIT */
/* Failing, allocating and reading numbers: what every command needs. */
#ifndef PFMON_COMMON_UTIL_H
#define PFMON_COMMON_UTIL_H

#include <err.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>
#include <time.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#endif
#ifndef __printf
#define __printf(fmt, args) __attribute__((__format__(printf, fmt, args)))
#endif

#define NSEC_PER_USEC	1000ULL
#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL

/* As in env(1) and timeout(1): unlikely to be a monitored command's status. */
#define EXIT_TROUBLE	125

/* Prints "PROGRAM: message" and exits. Name the cause, then the remedy. */
#define die(...) errx(EXIT_TROUBLE, __VA_ARGS__)

/* These exit when memory runs out, so they never return NULL. */
void *must_have(void *allocation);
void *xcalloc(size_t nr, size_t size);
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t length);
__printf(1, 0) char *xvasprintf(const char *format, va_list args);
__printf(1, 2) char *xasprintf(const char *format, ...);

void *array_grow(void *array, size_t nr, size_t size);

/*
 * Adds a zeroed element to a heap array that only this macro has grown,
 * counts it in @nr and returns its address. Earlier elements may move.
 */
#define array_push(array, nr) \
	((array) = array_grow(array, nr, sizeof(*(array))), &(array)[(nr)++])

/* Exits if anything could not be written to standard output. */
void flush_stdout(void);

/* /proc/@pid/@name, for reading; or NULL. */
FILE *open_proc(pid_t pid, const char *name);
/* Like /dev/stdout. Whoever opened the descriptor has chosen its file, and whether to empty it. */
bool names_descriptor(const char *path);
/* As mkdir -p. Returns 0 or an errno. */
int make_directories(const char *path);

static inline uint64_t timespec_ns(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/* The place of @name, in any letter case, among @names; @nr if it is not there. */
int position_in(const char *const *names, int nr, const char *name);

/* The argument of @option, decimal or 0x hexadecimal; exits if it is bad. */
uint64_t parse_number(const char *option, const char *text, uint64_t min,
		      uint64_t max);
/* "1.5", "100us", "2m" in nanoseconds; a bare number counts @unit_ns. */
uint64_t parse_duration(const char *option, const char *text,
			uint64_t unit_ns);
uint64_t parse_duration_or_zero(const char *option, const char *text, uint64_t unit_ns);

#endif
