// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "map.h"

void map_grow(struct map *map)
{
	size_t old_size = map->slots ? map->mask + 1 : 0, size = old_size ? 2 * old_size : 256;
	struct map_slot *old = map->slots;

	map->slots = xcalloc(size, sizeof(*old));
	map->mask = size - 1;
	map->room = size / 8 * 5;
	for (size_t i = 0; i < old_size; i++) {
		if (old[i].value) {
			*map_probe(map, old[i].key, old[i].subkey) = old[i];
			map->room--;
		}
	}
	free(old);
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){};
}

static int compare_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *intern(const char *text)
{
	static void *strings;
	const char **found;

	if (!text)
		return NULL;
	found = tfind(text, &strings, compare_text);
	if (!found)
		found = must_have(tsearch(xstrdup(text), &strings, compare_text));
	return *found;
}

const char *intern_heap(char *text)
{
	const char *kept = intern(text);

	free(text);
	return kept;
}
