/* SPDX-License-Identifier: MIT */
/* The hash table on the path of every sample, and strings that compare by address. */
#ifndef PFMON_PROFILE_MAP_H
#define PFMON_PROFILE_MAP_H

#include "util.h"

struct map_slot {
	uint64_t key;
	uint32_t subkey;
	uint32_t value;		/* 0: free */
};

/* A zeroed map is empty. */
struct map {
	struct map_slot *slots;
	size_t mask;
	size_t room;		/* for new keys, before it must grow */
};

void map_grow(struct map *map);
void map_free(struct map *map);

static inline struct map_slot *map_probe(const struct map *map, uint64_t key, uint32_t subkey)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;
	uint64_t hash = (key + subkey * golden) * golden;

	for (size_t i = (hash ^ hash >> 29) * golden >> 32;; i++) {
		struct map_slot *slot = &map->slots[i & map->mask];

		if (!slot->value || (slot->key == key && slot->subkey == subkey))
			return slot;
	}
}

/*
 * Where the value for a key is kept, until the next call. If it is 0 the key is
 * new, and the caller stores something else there.
 */
static inline uint32_t *map_value(struct map *map, uint64_t key, uint32_t subkey)
{
	struct map_slot *slot;

	if (!map->room)
		map_grow(map);
	slot = map_probe(map, key, subkey);
	if (!slot->value) {
		slot->key = key;
		slot->subkey = subkey;
		map->room--;
	}
	return &slot->value;
}

/* The one copy of @text, which lasts as long as the process. NULL stays NULL. */
const char *intern(const char *text);
/* The same for a heap string, which it frees. */
const char *intern_heap(char *text);

#endif
