// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "analysis.h"

const char *const level_names[NR_LEVELS] = {
	"object", "file", "function", "inline", "loop", "line"
};

/* What makes two scopes the same one. It is compared as bytes. */
struct scope_key {
	const char *name, *file, *object;
	uint64_t address;
	uint32_t kind, line;
	uint64_t number;	/* not a part of the key */
};

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct scope_key, number));
}

/*
 * The compiler's copies of a function or a loop are one scope where the source
 * shows it. A line or a file is one scope whichever function it ended up in.
 */
static uint32_t find_scope(struct analysis *analysis, const struct scope *scope)
{
	bool shared = scope->kind == LEVEL_LINE || scope->kind == LEVEL_FILE;
	struct scope_key key = { shared ? NULL : scope->name, scope->file,
				 shared ? NULL : scope->object, scope->file ? 0 : scope->address,
				 scope->kind, scope->line, analysis->nr_scopes };
	struct scope_key **found = tfind(&key, &analysis->scope_index, compare_keys), *kept;
	struct scope *known;

	if (!found) {
		kept = xcalloc(1, sizeof(*kept));
		*kept = key;
		must_have(tsearch(kept, &analysis->scope_index, compare_keys));
		*array_push(analysis->scopes, analysis->nr_scopes) = *scope;
		return key.number;
	}
	known = &analysis->scopes[(*found)->number];
	if (known->name != scope->name)
		known->name = NULL;
	if (known->object != scope->object) {
		known->object = NULL;
		known->address = 0;
	}
	return (*found)->number;
}

static void set_place(struct analysis *analysis, uint32_t site, struct scope *scopes, size_t nr)
{
	const struct profile *profile = analysis->profile;
	const struct object *object = &profile->objects[profile->sites[site].object];
	struct scope whole = { .kind = LEVEL_OBJECT, .object = object->path };
	struct place *place = &analysis->places[site];

	place->object = find_scope(analysis, &whole);
	whole.kind = LEVEL_FILE;
	whole.file = scopes[nr - 1].file;
	place->file = whole.file ? find_scope(analysis, &whole) : place->object;
	place->first = analysis->nr_paths;
	place->nr = nr;
	for (size_t i = 0; i < nr; i++) {
		uint32_t scope;

		scopes[i].object = object->path;
		scopes[i].built_ns = object->modified_ns;
		scope = find_scope(analysis, &scopes[i]);
		*array_push(analysis->paths, analysis->nr_paths) = scope;
	}
}

static const char *name_by_offset(const struct object *object, uint64_t offset)
{
	return intern_heap(xasprintf("%s+0x%" PRIx64, basename(object->path), offset));
}

static void place_without_binary(struct analysis *analysis, uint32_t number)
{
	const struct site *site = &analysis->profile->sites[number];
	const struct object *object = &analysis->profile->objects[site->object];
	struct scope function = { .kind = LEVEL_FUNCTION, .name = site->name ?: object->path };

	if (object->kind == OBJECT_FILE)
		function.name = name_by_offset(object, site->offset);
	set_place(analysis, number, &function, 1);
}

/* @sites are all of one object, and in order. */
static void place_sites(struct analysis *analysis, const struct describer *describer,
			const struct binary *binary, const uint32_t *sites, size_t nr)
{
	const struct profile *profile = analysis->profile;
	const struct object *object = &profile->objects[profile->sites[*sites].object];
	void *state = describer ? describer->open(binary) : NULL;
	struct scope scopes[MAX_SCOPES], function = {};
	struct symbol symbol = {};
	struct symbols symbols;

	symbols_read(&symbols, binary);
	for (size_t i = 0; i < nr; i++) {
		uint64_t address;

		if (!binary_address(binary, profile->sites[sites[i]].offset, &address)) {
			place_without_binary(analysis, sites[i]);
			continue;
		}
		symbol = symbols_find(&symbols, address);
		if (!function.name || function.address != symbol.start) {
			function = (struct scope){ .kind = LEVEL_FUNCTION, .address = symbol.start };
			function.name = symbol.name ? symbol_as_written(symbol.name) :
						      name_by_offset(object, symbol.start);
		} else if (!describer && i) {
			analysis->places[sites[i]] = analysis->places[sites[i - 1]];
			continue;
		}
		scopes[0] = function;
		set_place(analysis, sites[i], scopes,
			  describer ? describer->describe(state, address, &symbol, scopes) : 1);
	}
	symbols_free(&symbols);
	if (describer)
		describer->close(state);
}

static void place_object(struct analysis *analysis, const struct describer *describer,
			 const uint32_t *sites, size_t nr)
{
	struct profile *profile = analysis->profile;
	const struct object *object = &profile->objects[profile->sites[*sites].object];
	struct binary *binary = NULL;
	const char *problem = NULL;

	if (object->kind == OBJECT_FILE)
		binary = binary_open(object, &problem);
	if (binary) {
		if (describer && describer->caveat && describer->caveat(binary))
			result_warn(&profile->about, "%s", describer->caveat(binary));
		place_sites(analysis, describer, binary, sites, nr);
		binary_close(binary);
		return;
	}
	if (problem)
		result_warn(&profile->about, "%s %s, so its samples are shown by file offset",
			    object->path, problem);
	for (size_t i = 0; i < nr; i++)
		place_without_binary(analysis, sites[i]);
}

static int by_object_and_offset(const void *a, const void *b, void *all)
{
	const struct site *left = (struct site *)all + *(const uint32_t *)a;
	const struct site *right = (struct site *)all + *(const uint32_t *)b;

	if (left->object != right->object)
		return left->object < right->object ? -1 : 1;
	return (left->offset > right->offset) - (left->offset < right->offset);
}

struct analysis *analysis_new(struct profile *profile, const struct describer *describer)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));
	uint32_t *order = xcalloc(profile->nr_sites, sizeof(*order));
	const struct site *sites = profile->sites;

	analysis->profile = profile;
	analysis->places = xcalloc(profile->nr_sites, sizeof(*analysis->places));
	for (size_t i = 0; i < profile->nr_sites; i++)
		order[i] = i;
	qsort_r(order, profile->nr_sites, sizeof(*order), by_object_and_offset, profile->sites);
	for (size_t first = 0, end = 0; first < profile->nr_sites; first = end) {
		while (end < profile->nr_sites &&
		       sites[order[end]].object == sites[order[first]].object)
			end++;
		place_object(analysis, describer, order + first, end - first);
	}
	free(order);
	return analysis;
}

void analysis_free(struct analysis *analysis)
{
	tdestroy(analysis->scope_index, free);
	free(analysis->places);
	free(analysis->scopes);
	free(analysis->paths);
	free(analysis);
}

char *scope_label(const struct scope *scope)
{
	switch (scope->kind) {
	case LEVEL_OBJECT:
		return xstrdup(scope->object);
	case LEVEL_FILE:
		return xstrdup(scope->file);
	case LEVEL_LOOP:
		if (!scope->file)
			return xasprintf("loop at 0x%" PRIx64, scope->address);
		return xasprintf("loop at %s:%u", basename(scope->file), scope->line);
	case LEVEL_LINE:
		return xasprintf("%s:%u", basename(scope->file), scope->line);
	default:
		return xstrdup(scope->name);
	}
}
