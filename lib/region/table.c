// SPDX-License-Identifier: MIT
/* A thread's regions by name, and its stack of open ones. */
#include <errno.h>
#include <stdlib.h>

#include "../error.h"
#include "region.h"

#define FIRST_BUCKET_BITS	8
/* Only the first of a chain is found without a detour, so keep the table sparse. */
#define BUCKETS_PER_REGION	32
#define FIRST_DEPTH		16

struct pfm_region pfm_no_region = { .key = KEY_OF_NOBODY };

static size_t bucket_count(const struct pfm_region_thread *thread)
{
	return (size_t)1 << (64 - thread->shift);
}

/* Short names go in front, since a long one takes a detour anyway. */
static void insert(struct pfm_region_thread *thread, struct pfm_region *region)
{
	struct pfm_region **link = &thread->buckets[region->hash >> thread->shift];

	while (*link != &pfm_no_region && (*link)->name_length < KEY_BYTES)
		link = &(*link)->next;
	region->next = *link;
	*link = region;
}

static int rehash(struct pfm_region_thread *thread, uint64_t bits)
{
	struct pfm_region **old = thread->buckets, **new = malloc(sizeof(void *) << bits);
	size_t old_count = old ? bucket_count(thread) : 0;

	if (!new)
		return pfm_fail_memory();
	for (size_t i = 0; i < (size_t)1 << bits; i++)
		new[i] = &pfm_no_region;
	thread->buckets = new;
	thread->shift = 64 - bits;
	for (size_t i = 0; i < old_count; i++) {
		while (old[i] != &pfm_no_region) {
			struct pfm_region *region = old[i];

			old[i] = region->next;
			insert(thread, region);
		}
	}
	free(old);
	return 0;
}

static int make_room(struct pfm_region_thread *thread, size_t depth)
{
	size_t frame_size = pfm_frame_size(thread->quads);
	size_t used = (size_t)((char *)thread->top - (char *)thread->bottom);
	char *frames = realloc(thread->bottom, (depth + 1) * frame_size);

	if (!frames)
		return pfm_fail_memory();
	/* Takes the page faults now, while they are hidden. */
	explicit_bzero(frames + used + frame_size, depth * frame_size - used);
	thread->bottom = (struct pfm_frame *)frames;
	thread->bottom->region = &pfm_no_region;
	thread->top = (struct pfm_frame *)(frames + used);
	thread->last = (struct pfm_frame *)(frames + depth * frame_size);
	return 0;
}

int pfm_table_deepen(struct pfm_region_thread *thread)
{
	size_t depth = (size_t)((char *)thread->last - (char *)thread->bottom) /
		       pfm_frame_size(thread->quads);

	if (depth >= PFM_REGION_MAX_DEPTH)
		return pfm_fail(E2BIG, "regions are nested more than %d deep; is an end missing?",
				PFM_REGION_MAX_DEPTH);
	return make_room(thread, 2 * depth);
}

int pfm_table_open(struct pfm_region_thread *thread)
{
	key_constants_init(&thread->keys);
	return rehash(thread, FIRST_BUCKET_BITS) ?: make_room(thread, FIRST_DEPTH);
}

void pfm_table_close(struct pfm_region_thread *thread)
{
	pfm_store_leave(thread);
	free(thread->buckets);
	free(thread->bottom);
	thread->buckets = NULL;
	thread->bottom = NULL;
	thread->top = NULL;
	thread->region_count = 0;
}

bool pfm_region_is(const struct pfm_region *region, size_t quads, const char *name, size_t length)
{
	return region->name_length == length && !memcmp(pfm_region_name(region, quads), name, length);
}

/* For a short name, this is the hash of its key. */
static uint64_t hash_name(const struct key_constants *keys, const char *name, size_t length)
{
	struct pfm_quad key = {};
	uint64_t hash = 0;

	for (; length >= KEY_BYTES; length -= KEY_BYTES, name += KEY_BYTES) {
		struct pfm_quad part = key_load(name);

		part.low[0] ^= hash;
		hash = key_hash(keys, part);
	}
	memcpy(&key, name, length);
	key.low[0] ^= hash;
	return key_hash(keys, key);
}

struct pfm_region *pfm_table_get(struct pfm_region_thread *thread, const char *name,
				 size_t length)
{
	uint64_t hash = hash_name(&thread->keys, name, length);
	struct pfm_region *region = thread->buckets[hash >> thread->shift];

	for (; region != &pfm_no_region; region = region->next)
		if (region->hash == hash && pfm_region_is(region, thread->quads, name, length))
			return region;

	if (thread->region_count * BUCKETS_PER_REGION >= bucket_count(thread) &&
	    rehash(thread, 64 - thread->shift + 1))
		return NULL;
	region = pfm_store_add(thread, name, length);
	if (!region)
		return NULL;
	region->hash = hash;
	if (length < KEY_BYTES) {
		memcpy(&region->key, name, length);
		region->mask = key_mask(&thread->keys, length + 1);
	} else {
		region->key = pfm_no_region.key;
	}
	insert(thread, region);
	thread->region_count++;
	return region;
}
