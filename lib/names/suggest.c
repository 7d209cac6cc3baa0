// SPDX-License-Identifier: MIT
/* The nearest known name to a mistyped one. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "../util.h"
#include "names.h"

struct search {
	const char *name;
	char *best;
	size_t distance;		/* that a better name must be under */
};

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b) ||
	       (strchr("-_.:", a) && strchr("-_.:", b));
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b), rows[3][PFM_NAME_MAX];

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = MIN(MIN(row[j - 1], above[j]) + 1,
				     above[j - 1] + !alike(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], older[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

static void compare(struct search *search, const char *candidate)
{
	size_t length = strlen(search->name), other = strlen(candidate), distance;

	if (MAX(length, other) - MIN(length, other) >= search->distance)
		return;
	distance = edit_distance(search->name, candidate);
	if (distance < search->distance) {
		search->distance = distance;
		strcpy(search->best, candidate);
	}
}

static int consider(const char *name, void *data)
{
	const char *slash = strchr(name, '/');
	char part[PFM_NAME_MAX];

	compare(data, name);
	/* A sysfs event may be written without its PMU, and libpfm4's without a mask. */
	if (slash)
		snprintf(part, sizeof(part), "%.*s", (int)strcspn(slash + 1, "/"), slash + 1);
	else
		snprintf(part, sizeof(part), "%.*s", (int)strcspn(name, ":"), name);
	if (!strstr(name, "::"))
		compare(data, part);
	return 0;
}

bool pfm_name_suggest(char suggestion[PFM_NAME_MAX], const char *name)
{
	struct search search = { name, suggestion, MIN(strlen(name) / 4, 3) + 2 };

	*suggestion = '\0';
	pfm_generic_each(consider, &search);
	pfm_preset_each(consider, &search);
	pfm_sysfs_each(consider, &search);
	pfm_native_each(consider, &search);
	return *suggestion;
}
