// SPDX-License-Identifier: MIT
/* The nearest known name to a mistyped one. */
#include <string.h>

#include "../util.h"
#include "names.h"

struct search {
	char name[PFM_NAME_MAX];	/* folded */
	size_t length;
	char *best;
	size_t distance;		/* that a better name must be under */
};

/* Neither letter case nor the choice of separator counts as a slip. */
static char fold(char c)
{
	if (c == '-' || c == '.' || c == ':')
		return '_';
	return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

/*
 * Insertions, deletions, replacements and swaps of neighbours.  It gives up at
 * the best distance so far, which for most names is after a few letters.
 */
static size_t edit_distance(const struct search *search, const char *other, size_t other_length)
{
	const char *name = search->name;
	size_t length = search->length, rows[3][PFM_NAME_MAX];
	char previous = '\0';

	for (size_t j = 0; j <= length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= other_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];
		char letter = fold(other[i - 1]);
		size_t least = i;

		row[0] = i;
		for (size_t j = 1; j <= length; j++) {
			row[j] = MIN(MIN(row[j - 1], above[j]) + 1,
				     above[j - 1] + (letter != name[j - 1]));
			if (i > 1 && j > 1 && letter == name[j - 2] && previous == name[j - 1])
				row[j] = MIN(row[j], older[j - 2] + 1);
			least = MIN(least, row[j]);
		}
		if (least >= search->distance)
			return least;
		previous = letter;
	}
	return rows[other_length % 3][length];
}

static void compare(struct search *search, const char *candidate, size_t length)
{
	size_t distance;

	if (MAX(length, search->length) - MIN(length, search->length) >= search->distance)
		return;
	distance = edit_distance(search, candidate, length);
	if (distance < search->distance) {
		search->distance = distance;
		*(char *)mempcpy(search->best, candidate, length) = '\0';
	}
}

static int consider(const char *name, void *data)
{
	const char *slash = strchr(name, '/');

	compare(data, name, strlen(name));
	/* A sysfs event may be written without its PMU, and libpfm4's without a mask. */
	if (slash)
		compare(data, slash + 1, strcspn(slash + 1, "/"));
	else if (strchr(name, ':') && !strstr(name, "::"))
		compare(data, name, strcspn(name, ":"));
	return 0;
}

bool pfm_name_suggest(char suggestion[PFM_NAME_MAX], const char *name)
{
	struct search search = { .best = suggestion, .distance = MIN(strlen(name) / 4, 3) + 2 };

	while (*name)
		search.name[search.length++] = fold(*name++);
	*suggestion = '\0';
	pfm_generic_each(consider, &search);
	pfm_preset_each(consider, &search);
	pfm_sysfs_each(consider, &search);
	pfm_native_each(consider, &search);
	return *suggestion;
}
