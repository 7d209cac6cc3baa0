// SPDX-License-Identifier: MIT
/* Reads what store.c wrote. Every number that refers to something is checked. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "result_json.h"
#include "store.h"

struct loader {
	struct profile *profile;
	const struct result *result;
	const char *result_path;
	const json_t *document;
};

/* Row @row of an array that has @width numbers to the row. */
static bool read_row(const json_t *array, size_t row, size_t width, uint64_t *numbers)
{
	for (size_t i = 0; i < width; i++) {
		const json_t *number = json_array_get(array, row * width + i);

		if (!json_is_integer(number))
			return false;
		numbers[i] = json_integer_value(number);
	}
	return true;
}

static bool load_events(struct loader *loader, const json_t *array)
{
	const struct result *result = loader->result;
	struct profile *profile = loader->profile;

	for (size_t i = 0; i < json_array_size(array); i++) {
		json_int_t period, lost, throttled, seen;
		int event, exact;

		if (json_unpack(json_array_get(array, i), "{s:i, s:I, s:I, s:I, s:b, s:I}",
				"event", &event, "period", &period, "lost", &lost,
				"throttled", &throttled, "throttled_exact", &exact, "seen", &seen) ||
		    (size_t)event >= result->nr_events)
			return false;
		profile_add_event(profile, &result->events[event], result->events[event].name);
		profile->about.totals[i] = result->totals[event];
		profile->sampling[i] = (struct sampling){ .result_event = event, .period = period,
			.lost = lost, .throttled = throttled, .inexact = !exact, .seen = seen };
	}
	return profile->about.nr_events;
}

static bool load_objects(struct loader *loader, const json_t *array)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		json_int_t size, modified_ns, text_address;
		struct object object = { .fd = -1 };
		const char *kind, *path;
		json_t *id;

		if (json_unpack(json_array_get(array, i), "{s:s, s:s, s:o, s:I, s:I, s:I}",
				"kind", &kind, "path", &path, "id", &id, "size", &size,
				"modified_ns", &modified_ns, "text_address", &text_address))
			return false;
		while (strcmp(kind, object_kind_names[object.kind]) != 0)
			if (++object.kind == NR_OBJECT_KINDS)
				return false;
		object.path = intern(path);
		object.id = intern(json_string_value(id));
		object.size = size;
		object.modified_ns = modified_ns;
		object.text_address = text_address;
		if (object.kind == OBJECT_FILE && size)
			object.copy = intern_heap(store_copy_path(loader->result_path, &object));
		*array_push(loader->profile->objects, loader->profile->nr_objects) = object;
	}
	return true;
}

static bool load_sites(struct loader *loader, const json_t *array)
{
	struct profile *profile = loader->profile;
	uint64_t row[2];

	for (size_t i = 0; i * 2 < json_array_size(array); i++) {
		if (!read_row(array, i, 2, row) || row[0] >= profile->nr_objects)
			return false;
		*array_push(profile->sites, profile->nr_sites) = (struct site){
			.object = row[0], .offset = row[1] };
	}
	return true;
}

static bool load_names(struct loader *loader, const json_t *array)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		const char *name;
		json_int_t site;

		if (json_unpack(json_array_get(array, i), "[I, s]", &site, &name) ||
		    (uint64_t)site >= loader->profile->nr_sites)
			return false;
		loader->profile->sites[site].name = intern(name);
	}
	return true;
}

static bool load_threads(struct loader *loader, const json_t *array)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		struct thread thread = { .rank = loader->result->rank,
					 .host = intern(loader->result->host) };
		const char *name;

		if (json_unpack(json_array_get(array, i), "[i, i, s]", &thread.pid, &thread.tid,
				&name))
			return false;
		thread.name = intern(name);
		*array_push(loader->profile->threads, loader->profile->nr_threads) = thread;
	}
	return true;
}

static bool load_stacks(struct loader *loader, const json_t *array)
{
	uint16_t *depth = xcalloc(json_array_size(array) + 2, sizeof(*depth));
	struct profile *profile = loader->profile;
	uint64_t row[2];
	size_t i;

	for (i = 0; i * 2 < json_array_size(array); i++) {
		if (!read_row(array, i, 2, row) || row[0] > i || row[1] >= profile->nr_sites ||
		    depth[row[0]] == MAX_DEPTH)
			break;
		depth[i + 1] = depth[row[0]] + 1;
		*array_push(profile->stacks, profile->nr_stacks) = (struct stack){ row[0], row[1] };
	}
	free(depth);
	return i * 2 == json_array_size(array);
}

static bool load_tallies(struct loader *loader, const json_t *array)
{
	struct profile *profile = loader->profile;
	uint64_t row[5];

	for (size_t i = 0; i * 5 < json_array_size(array); i++) {
		if (!read_row(array, i, 5, row) || row[0] == EMPTY_STACK ||
		    row[0] >= profile->nr_stacks || row[1] >= profile->nr_threads ||
		    row[2] >= profile->about.nr_events || row[3] > INT64_MAX || row[4] > INT64_MAX)
			return false;
		*array_push(profile->tallies, profile->nr_tallies) = (struct tally){
			row[0], row[1], row[2], row[3], row[4] };
	}
	return true;
}

static bool load_warnings(struct loader *loader, const json_t *array)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		const char *text = json_string_value(json_array_get(array, i));

		if (!text)
			return false;
		result_warn(&loader->profile->about, "%s", text);
	}
	return true;
}

static char *load_document(struct loader *loader)
{
	static const struct {
		const char *key;
		bool (*load)(struct loader *loader, const json_t *array);
	} parts[] = {
		{ "events", load_events }, { "objects", load_objects }, { "sites", load_sites },
		{ "names", load_names }, { "threads", load_threads }, { "stacks", load_stacks },
		{ "tallies", load_tallies }, { "warnings", load_warnings },
	};
	const json_t *document = loader->document;
	const char *format = json_string_value(json_object_get(document, "format"));
	json_int_t version = json_integer_value(json_object_get(document, "version"));

	if (!format || strcmp(format, PROFILE_FORMAT) != 0 || version < 1)
		return xstrdup("its profile is not one that pfmon wrote");
	if (version > PROFILE_VERSION)
		return xasprintf("its profile is of version %lld; use a newer pfmon-report",
				 (long long)version);
	loader->profile->has_callers = json_is_true(json_object_get(document, "callers"));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		const json_t *array = json_object_get(document, parts[i].key);

		if (!json_is_array(array) || !parts[i].load(loader, array))
			return xasprintf("its profile is damaged, in \"%s\"", parts[i].key);
	}
	return NULL;
}

#define MOVE(to, from) ((to) = (from), (from) = NULL)

static void take_description(struct profile *profile, struct result *result)
{
	struct result *about = &profile->about;

	MOVE(about->command, result->command);
	MOVE(about->host, result->host);
	MOVE(about->cpu_model, result->cpu_model);
	about->rank = result->rank;
	about->nr_ranks = result->nr_ranks;
	result_take_longest(about, result);
	profile_copy_metrics(profile, result);
}

char *store_load(struct profile *profile, const char *result_path)
{
	struct result result = {};
	struct loader loader = { profile, &result, result_path };
	char *problem = result_load(&result, result_path), *path;
	json_t *document;
	json_error_t error;
	FILE *file;

	if (problem)
		return problem;
	path = store_path(result_path);
	file = fopen(path, "re");
	if (!file) {
		problem = errno == ENOENT ? xstrdup("it has no profile; measure with pfmon --sample") :
			  xasprintf("its profile cannot be read: %s", strerror(errno));
	} else {
		document = document_read(file, &error);
		loader.document = document;
		problem = document ? load_document(&loader) :
			  xasprintf("its profile is cut short or damaged at byte %d", error.position);
		json_decref(document);
		fclose(file);
	}
	take_description(profile, &result);
	result_free(&result);
	free(path);
	return problem;
}
