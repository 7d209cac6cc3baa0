// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "util.h"

void *must_have(void *allocation)
{
	if (!allocation)
		die("out of memory");
	return allocation;
}

void *xcalloc(size_t nr, size_t size)
{
	return must_have(calloc(nr ? nr : 1, size));
}

char *xstrdup(const char *text)
{
	return must_have(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return must_have(strndup(text, length));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return must_have(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}

/* The capacity is the next power of two, so nobody has to store it. */
void *array_grow(void *array, size_t nr, size_t size)
{
	if (!(nr & (nr - 1)))
		array = must_have(reallocarray(array, nr ? 2 * nr : 1, size));
	memset((char *)array + nr * size, 0, size);
	return array;
}

void flush_stdout(void)
{
	if (fflush(stdout) || ferror(stdout))
		die("cannot write to standard output: %s", strerror(errno));
}

FILE *open_proc(pid_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return fopen(path, "re");
}

bool names_descriptor(const char *path)
{
	static const char *const starts[] = { "/dev/std", "/dev/fd/", "/proc/self/fd/" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strncmp(path, starts[i], strlen(starts[i])))
			return true;
	return false;
}

int make_directories(const char *path)
{
	char *copy = xstrdup(path), *slash = copy;
	int failure;

	while (*slash && (slash = strchr(slash + 1, '/'))) {
		*slash = '\0';
		mkdir(copy, 0777);
		*slash = '/';
	}
	failure = mkdir(copy, 0777) && errno != EEXIST ? errno : 0;
	free(copy);
	return failure;
}

int position_in(const char *const *names, int nr, const char *name)
{
	int i = 0;

	while (i < nr && strcasecmp(names[i], name) != 0)
		i++;
	return i;
}

uint64_t parse_number(const char *option, const char *text, uint64_t min,
		      uint64_t max)
{
	int base = strncasecmp(text, "0x", 2) ? 10 : 16;
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, base);
	if (!isdigit((unsigned char)*text) || *end || errno ||
	    value < min || value > max)
		die("%s: '%s' is not a whole number from %" PRIu64 " to %" PRIu64,
		    option, text, min, max);
	return value;
}

static uint64_t parse_time(const char *option, const char *text, uint64_t unit_ns, uint64_t min)
{
	static const struct {
		const char *suffix;
		uint64_t ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
		{ "m", 60 * NSEC_PER_SEC },
		{ "h", 3600 * NSEC_PER_SEC },
	};
	char *end;
	double value = strtod(text, &end);
	uint64_t unit = *end ? 0 : unit_ns;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcasecmp(end, units[i].suffix))
			unit = units[i].ns;
	value = value * (double)unit + 0.5;
	if (end == text || !unit || *text == '-' || !(value >= (double)min && value < 0x1p62))
		die("%s: '%s' is not a length of time; write it like 250us, 10ms, 1.5s or 2m",
		    option, text);
	return (uint64_t)value;
}

uint64_t parse_duration(const char *option, const char *text, uint64_t unit_ns)
{
	return parse_time(option, text, unit_ns, 1);
}

uint64_t parse_duration_or_zero(const char *option, const char *text, uint64_t unit_ns)
{
	return parse_time(option, text, unit_ns, 0);
}
