// SPDX-License-Identifier: MIT
/* Files of /proc and /sys, and growing arrays. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "error.h"
#include "util.h"

/* No Linux configuration allows more. */
#define MAX_CPUS 8192

#define FORMAT_PATH(buffer, format) do {			\
	va_list arguments;					\
								\
	va_start(arguments, format);				\
	vsnprintf(buffer, PATH_MAX, format, arguments);		\
	va_end(arguments);					\
} while (0)

int pfm_file_read(char *text, size_t size, const char *path, ...)
{
	char name[PATH_MAX];
	ssize_t length;
	int fd;

	FORMAT_PATH(name, path);
	fd = open(name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	length = read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return -1;
	text[length] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return 0;
}

int pfm_file_number(long *number, const char *path, ...)
{
	char name[PATH_MAX], text[32];

	FORMAT_PATH(name, path);
	if (pfm_file_read(text, sizeof(text), "%s", name))
		return -1;
	*number = strtol(text, NULL, 10);
	return 0;
}

int pfm_expect_descriptor(void)
{
	int fd = open("/", O_PATH | O_CLOEXEC);

	if (fd < 0)
		return errno == EMFILE ? pfm_fail_descriptors() : 0;
	return close(fd);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

struct pfm_listing pfm_listing_open(const char *path, ...)
{
	struct pfm_listing listing = {};
	char name[PATH_MAX];

	FORMAT_PATH(name, path);
	listing.count = scandir(name, &listing.entries, is_visible, versionsort);
	listing.count = MAX(listing.count, 0);
	return listing;
}

void pfm_listing_close(struct pfm_listing *listing)
{
	for (int i = 0; i < listing->count; i++)
		free(listing->entries[i]);
	free(listing->entries);
}

const char *pfm_listing_find(const struct pfm_listing *listing, const char *name)
{
	for (int i = 0; i < listing->count; i++)
		if (!strcasecmp(listing->entries[i]->d_name, name))
			return listing->entries[i]->d_name;
	return NULL;
}

void *pfm_append(void *array, size_t *count, size_t element_size)
{
	char *elements;

	memcpy(&elements, array, sizeof(elements));
	/* The room is the count rounded up to a power of two. */
	if (!(*count & (*count - 1))) {
		elements = reallocarray(elements, MAX(2 * *count, 1), element_size);
		if (!elements) {
			pfm_fail_memory();
			return NULL;
		}
		memcpy(array, &elements, sizeof(elements));
	}
	return memset(elements + (*count)++ * element_size, 0, element_size);
}

static int compare_ids(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

bool pfm_ids_have(const struct pfm_ids *list, int id)
{
	return list->count && bsearch(&id, list->ids, list->count, sizeof(id), compare_ids);
}

static int add_id(struct pfm_ids *list, int id)
{
	int *slot = PFM_APPEND(list->ids, list->count);

	if (!slot)
		return -1;
	*slot = id;
	return 0;
}

static const char *skip_spaces(const char *text)
{
	while (*text == ' ')
		text++;
	return text;
}

/* Returns MAX_CPUS if no CPU's number comes next. */
static unsigned long take_cpu(const char **text)
{
	const char *start = skip_spaces(*text), *at = start;
	unsigned long cpu = 0;

	for (; *at >= '0' && *at <= '9'; at++)
		cpu = MIN(10 * cpu + (unsigned long)(*at - '0'), MAX_CPUS);
	*text = skip_spaces(at);
	return at == start ? MAX_CPUS : cpu;
}

int pfm_cpus_parse(struct pfm_ids *cpus, const char *text)
{
	unsigned char chosen[MAX_CPUS / NBBY] = {};
	const char *at = text;
	int highest = 0;

	*cpus = (struct pfm_ids){};
	do {
		unsigned long first = take_cpu(&at), last = first;

		if (*at == '-') {
			at++;
			last = take_cpu(&at);
		}
		if (first > last || last == MAX_CPUS || (*at && *at != ','))
			return pfm_fail(EINVAL, "'%s' is not a list of CPUs; write one like 0,2-5, of numbers up to %d",
					text, MAX_CPUS - 1);
		for (; first <= last; first++)
			setbit(chosen, first);
		highest = MAX(highest, (int)last);
	} while (*at++);

	for (int cpu = 0; cpu <= highest; cpu++)
		if (isset(chosen, cpu) && add_id(cpus, cpu))
			return -1;
	return 0;
}

int pfm_cpus_from_file(struct pfm_ids *cpus, const char *path, ...)
{
	char name[PATH_MAX], text[4096];

	*cpus = (struct pfm_ids){};
	FORMAT_PATH(name, path);
	if (pfm_file_read(text, sizeof(text), "%s", name))
		return errno == EMFILE ? pfm_fail_descriptors() :
					 pfm_fail(errno, "cannot read %s: %m", name);
	return pfm_cpus_parse(cpus, text);
}

int pfm_cpus_online(struct pfm_ids *cpus)
{
	return pfm_cpus_from_file(cpus, "/sys/devices/system/cpu/online");
}

int pfm_threads_of(struct pfm_ids *threads, int pid)
{
	struct pfm_listing tasks = pfm_listing_open("/proc/%d/task", pid);
	int result = 0;

	*threads = (struct pfm_ids){};
	if (!tasks.count && errno == EMFILE)
		result = pfm_fail_descriptors();
	else if (!tasks.count)
		result = pfm_fail(ESRCH, "there is no process %d; check its id with ps", pid);
	for (int i = 0; !result && i < tasks.count; i++)
		result = add_id(threads, (int)strtol(tasks.entries[i]->d_name, NULL, 10));
	pfm_listing_close(&tasks);
	return result;
}
