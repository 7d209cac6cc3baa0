// SPDX-License-Identifier: MIT
/* From a name in any spelling, with its modifiers, to its code. */
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "../util.h"
#include "names.h"

#define MAX_PRECISE 3

struct modifiers {
	unsigned int levels;
	unsigned int denied;		/* by libpfm4's u=0 and k=0 */
	unsigned int precise;
};

/* Core and software events never change, and finding one can take reading several files. */
struct remembered {
	struct pfm_code code;
	size_t size;			/* of the code, as far as it is in use */
	const char *name;
};

static pthread_mutex_t memory_lock = PTHREAD_MUTEX_INITIALIZER;
static void *memory;

static int compare_remembered(const void *a, const void *b)
{
	return strcmp(((const struct remembered *)a)->name, ((const struct remembered *)b)->name);
}

static bool recall(struct pfm_code *code, const char *name)
{
	struct remembered key, **found;

	key.name = name;
	pthread_mutex_lock(&memory_lock);
	found = tfind(&key, &memory, compare_remembered);
	if (found)
		memcpy(code, &(*found)->code, (*found)->size);
	pthread_mutex_unlock(&memory_lock);
	return found;
}

static void remember(const struct pfm_code *code, const char *name)
{
	struct remembered *entry = malloc(sizeof(*entry) + strlen(name) + 1), **found;

	if (!entry)
		return;
	entry->code = *code;
	entry->size = offsetof(struct pfm_code, canonical) + strlen(code->canonical) + 1;
	entry->name = strcpy((char *)(entry + 1), name);
	pthread_mutex_lock(&memory_lock);
	found = tsearch(entry, &memory, compare_remembered);
	if (!found || *found != entry)
		free(entry);
	pthread_mutex_unlock(&memory_lock);
}

/* Sites' event lists use this native name on processors that have no such event. */
static int lookup_cpu_cycles(struct pfm_code *code, const char *name)
{
	return strcasecmp(name, "CPU_CYCLES") != 0 ? 0 : pfm_generic_lookup(code, "cycles");
}

int pfm_name_lookup(struct pfm_code *code, const char *name)
{
	static int (* const lookups[])(struct pfm_code *code, const char *name) = {
		pfm_generic_lookup, pfm_preset_lookup, pfm_sysfs_lookup, pfm_tracepoint_lookup,
		pfm_native_lookup, lookup_cpu_cycles,
	};
	int found = 0;

	for (size_t i = 0; !found && i < ARRAY_SIZE(lookups); i++) {
		*code = (struct pfm_code){ .description = "", .scale = 1 };
		found = lookups[i](code, name);
	}
	return found;
}

static unsigned int level_of(char letter)
{
	switch (letter) {
	case 'u':
	case 'U':
		return PFMON_USER;
	case 'k':
	case 'K':
		return PFMON_KERNEL;
	default:
		return 0;
	}
}

/* Takes perf's "ukpp" or libpfm4's "u=1", if that is what @text is. */
static bool take_modifiers(struct modifiers *modifiers, const char *text)
{
	if (level_of(*text) && (!strcmp(text + 1, "=0") || !strcmp(text + 1, "=1"))) {
		*(text[2] == '1' ? &modifiers->levels : &modifiers->denied) |= level_of(*text);
		return true;
	}
	if (!*text || text[strspn(text, "ukpUKP")])
		return false;
	for (; *text; text++) {
		modifiers->levels |= level_of(*text);
		modifiers->precise += !level_of(*text);
	}
	return true;
}

/* Copies @name to @bare without the modifiers that all spellings share. */
static void split_modifiers(char bare[PFM_NAME_MAX], struct modifiers *modifiers, const char *name)
{
	char copy[PFM_NAME_MAX], *rest = strcpy(copy, name), *end, *slash;
	/* Some of libpfm4's uncore events have a unit mask named UP. */
	bool uncore = strcasestr(name, "UNC_");
	const char *part;

	end = stpcpy(bare, strsep(&rest, ":"));
	slash = strrchr(bare, '/');
	if (slash && slash != strchr(bare, '/') && take_modifiers(modifiers, slash + 1)) {
		end = slash + 1;
		*end = '\0';
	}
	while ((part = strsep(&rest, ":")))
		if ((uncore && !strcasecmp(part, "UP")) || !take_modifiers(modifiers, part))
			end = stpcpy(stpcpy(end, ":"), part);
}

static int fail_unknown(const char *name, const char *bare, int found)
{
	char suggestion[PFM_NAME_MAX], stem[PFM_NAME_MAX];
	struct pfm_code code;
	int error = errno;

	snprintf(stem, sizeof(stem), "%.*s", (int)strcspn(bare, ":"), bare);
	if (strchr(bare, ':') && pfm_generic_lookup(&code, stem))
		return pfm_fail(EINVAL, "'%s' has an unknown modifier; use :u, :k or :p", name);
	if (strpbrk(bare, " \t\n") && !pfm_name_suggest(suggestion, bare))
		return pfm_fail(EINVAL, "the event '%s' has a blank in it; put commas between events",
				name);
	if (found) {
		if (pfm_name_suggest(suggestion, bare) && strcasecmp(suggestion, bare) != 0)
			return pfm_fail(error, "%s; did you mean '%s'?", pfmon_error(), suggestion);
		errno = error;
		return -1;
	}
	if (pfm_name_suggest(suggestion, bare))
		return pfm_fail(ENOENT, "there is no event '%s'; did you mean '%s'?", name,
				suggestion);
	return pfm_fail(ENOENT, "there is no event '%s'; 'pfmon -l' lists this machine's events",
			name);
}

static int resolve(struct pfm_code *code, const char *name)
{
	struct modifiers modifiers = {};
	char bare[PFM_NAME_MAX];
	int found;

	if (strlen(name) >= PFM_NAME_MAX)
		return pfm_fail(ENAMETOOLONG, "the event '%.32s...' is longer than %d characters; is a comma missing?",
				name, PFM_NAME_MAX - 1);
	split_modifiers(bare, &modifiers, name);
	if (pfm_expect_descriptor())
		return -1;
	found = pfm_name_lookup(code, bare);
	if (found != 1)
		return fail_unknown(name, bare, found);

	if (modifiers.denied && !modifiers.levels) {
		modifiers.levels = (PFMON_USER | PFMON_KERNEL) & ~modifiers.denied;
		if (!modifiers.levels)
			return pfm_fail(EINVAL, "'%s' counts at no level; allow u or k", name);
	}
	code->levels |= modifiers.levels;
	code->precise = MIN(modifiers.precise, MAX_PRECISE);
	if (code->precise)
		code->perf_only = "precise sampling needs the kernel's driver";
	else if (code->config[1] || code->config[2])
		code->perf_only = "it needs a register besides its counter";
	return 0;
}

int pfm_name_resolve(struct pfm_code *code, const char *name)
{
	if (recall(code, name))
		return 0;
	if (resolve(code, name))
		return -1;
	if (code->core || code->type == PERF_TYPE_SOFTWARE)
		remember(code, name);
	return 0;
}

void pfm_code_describe(const struct pfm_code *code, struct pfmon_event *event)
{
	event->canonical = code->canonical;
	event->pmu = code->pmu;
	event->description = code->description;
	event->unit = code->unit;
	event->scale = code->scale;
	event->core = code->core;
	event->host_wide = code->host_wide;
	event->perf_type = code->type;
	memcpy(event->perf_config, code->config, sizeof(event->perf_config));
	event->source_reason = "";
	event->set = PFMON_NO_SET;
}
