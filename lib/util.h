/* SPDX-License-Identifier: MIT */
/* Small things that the whole library uses. */
#ifndef PFMON_UTIL_H
#define PFMON_UTIL_H

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define PFM_PRINTF(format_at) __attribute__((format(printf, format_at, format_at + 1)))

static inline uint64_t pfm_nanoseconds(const struct timespec *time)
{
	return (uint64_t)time->tv_sec * 1000000000 + (uint64_t)time->tv_nsec;
}

/* Reads a one-line file without its newline.  On failure it sets errno alone. */
int pfm_file_read(char *text, size_t size, const char *path, ...) PFM_PRINTF(3);
int pfm_file_number(long *number, const char *path, ...) PFM_PRINTF(2);

/* Fails if no descriptor is free, when every file would seem to be missing. */
int pfm_expect_descriptor(void);

/* A directory's entries in natural order; none if it cannot be read. */
struct pfm_listing {
	int count;
	struct dirent **entries;
};

struct pfm_listing pfm_listing_open(const char *path, ...) PFM_PRINTF(1);
void pfm_listing_close(struct pfm_listing *listing);

/* The entry that is @name in any letter case, or NULL. */
const char *pfm_listing_find(const struct pfm_listing *listing, const char *name);

/*
 * Adds a zeroed element to the array that @array points to, which only this
 * call has allocated, and returns it.  Elements may move.
 */
void *pfm_append(void *array, size_t *count, size_t element_size);
#define PFM_APPEND(array, count) pfm_append(&(array), &(count), sizeof(*(array)))

/* Room for @count elements: @few, an array on the caller's stack, if that will do. */
#define PFM_ROOM(few, count) ((count) <= ARRAY_SIZE(few) ? (few) : malloc((count) * sizeof(*(few))))

static inline void pfm_room_free(const void *few, void *room)
{
	if (room != few)
		free(room);
}

/* CPU numbers or thread ids, ascending.  The caller frees .ids. */
struct pfm_ids {
	size_t count;
	int *ids;
};

bool pfm_ids_have(const struct pfm_ids *list, int id);

static inline int pfm_ids_highest(const struct pfm_ids *list)
{
	return list->count ? list->ids[list->count - 1] : 0;
}

/* From a list such as "0,2-5". */
int pfm_cpus_parse(struct pfm_ids *cpus, const char *text);
int pfm_cpus_from_file(struct pfm_ids *cpus, const char *path, ...) PFM_PRINTF(2);
int pfm_cpus_online(struct pfm_ids *cpus);

int pfm_threads_of(struct pfm_ids *threads, int pid);

/* qsort() for what mostly comes in order. */
static inline void pfm_sort(void *array, size_t count, size_t size,
			    int (*compare)(const void *a, const void *b))
{
	for (size_t i = 1; i < count; i++) {
		if (compare((char *)array + (i - 1) * size, (char *)array + i * size) > 0) {
			qsort(array, count, size, compare);
			return;
		}
	}
}

#endif
