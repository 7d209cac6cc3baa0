// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary.h"
#include "saved.h"
#include "store.h"
#include "text.h"

char *store_path(const char *result_path)
{
	return xasprintf("%s.profile", result_path);
}

char *store_copy_path(const char *result_path, const struct object *object)
{
	const char *slash = strrchr(result_path, '/');
	char *tag = object->id ? xstrdup(object->id) : xasprintf("%" PRIu64, object->modified_ns);
	/* The name that the file will have had once the profile is read back. */
	json_t *name = text_json(basename(object->path));
	char *path = xasprintf("%.*sobjects/%s-%" PRIu64 "/%s",
			       slash ? (int)(slash + 1 - result_path) : 0, result_path, tag,
			       object->size, json_string_value(name));

	json_decref(name);
	free(tag);
	return path;
}

/* No more readable than the original, and never a set-uid program. */
static int copy_file(int from, const char *to)
{
	struct stat status;
	int fd, failure;

	if (fstat(from, &status))
		return errno;
	fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		  status.st_mode & S_IROTH ? 0644 : 0600);
	if (fd < 0)
		return errno;
	failure = copy_contents(from, fd);
	if (close(fd) && !failure)
		failure = errno;
	if (failure)
		unlink(to);
	return failure;
}

/* Of the ranks that ran a file, the first to create its unfinished copy makes it. */
static void keep_copy(struct profile *profile, const struct object *object, const char *result_path)
{
	char *path = store_copy_path(result_path, object), *part = xasprintf("%s.part", path);
	int failure = 0;

	if (access(path, F_OK) && object_is_file(object, object->fd, false)) {
		char *directory = xstrndup(path, strrchr(path, '/') - path);

		failure = make_directories(directory) ?: copy_file(object->fd, part) ?:
			  rename(part, path) ? errno : 0;
		free(directory);
	}
	if (failure && failure != EEXIST)
		result_warn(&profile->about, "the run has no copy of %s (%s), so keep that file",
			    object->path, strerror(failure));
	free(path);
	free(part);
}

static void append_numbers(json_t *array, size_t nr, const uint64_t *numbers)
{
	for (size_t i = 0; i < nr; i++)
		json_array_append_new(array, must_have(json_integer((json_int_t)numbers[i])));
}

/* For each thread, its number in the file plus 1, or 0 if it is not of @rank. */
static uint32_t *choose_threads(const struct profile *profile, const struct result *rank)
{
	uint32_t *numbers = xcalloc(profile->nr_threads, sizeof(*numbers)), nr = 0;
	struct map pids = {};

	for (size_t i = 0; rank && i < rank->rows[ROW_THREAD].nr; i++)
		*map_value(&pids, rank->rows[ROW_THREAD].row[i].pid, 0) = 1;
	for (size_t i = 0; i < profile->nr_threads; i++)
		if (!rank || (pids.slots && map_probe(&pids, profile->threads[i].pid, 0)->value))
			numbers[i] = ++nr;
	map_free(&pids);
	return numbers;
}

static json_t *event_json(struct sampling sampling)
{
	return must_have(json_pack("{s:i, s:I, s:I, s:I, s:b, s:I}",
				   "event", (int)sampling.result_event,
				   "period", (json_int_t)sampling.period,
				   "lost", (json_int_t)sampling.lost,
				   "throttled", (json_int_t)sampling.throttled,
				   "throttled_exact", !sampling.inexact,
				   "seen", (json_int_t)sampling.seen));
}

static json_t *object_json(const struct object *object)
{
	return must_have(json_pack("{s:s, s:o, s:s?, s:I, s:I, s:I}",
				   "kind", object_kind_names[object->kind],
				   "path", text_json(object->path), "id", object->id,
				   "size", (json_int_t)object->size,
				   "modified_ns", (json_int_t)object->modified_ns,
				   "text_address", (json_int_t)object->text_address));
}

static json_t *add_array(json_t *document, const char *key)
{
	json_t *array = must_have(json_array());

	json_object_set_new(document, key, array);
	return array;
}

/* Most of what a process maps takes no sample, and is left out. */
static void add_code(json_t *document, struct profile *profile, const char *result_path)
{
	json_t *objects = add_array(document, "objects"), *sites = add_array(document, "sites");
	json_t *names = add_array(document, "names");
	size_t *numbers = xcalloc(profile->nr_objects, sizeof(*numbers));

	for (size_t i = 0; i < profile->nr_sites; i++) {
		const struct site *site = &profile->sites[i];
		const struct object *object = &profile->objects[site->object];

		if (!numbers[site->object]) {
			json_array_append_new(objects, object_json(object));
			numbers[site->object] = json_array_size(objects);
			if (object->fd >= 0)
				keep_copy(profile, object, result_path);
		}
		append_numbers(sites, 2, (uint64_t[]){ numbers[site->object] - 1, site->offset });
		if (site->name)
			json_array_append_new(names, json_pack("[I, o]", (json_int_t)i,
							       text_json(site->name)));
	}
	free(numbers);
}

static void add_samples(json_t *document, const struct profile *profile, const uint32_t *numbers)
{
	json_t *threads = add_array(document, "threads"), *stacks = add_array(document, "stacks");
	json_t *tallies = add_array(document, "tallies");

	for (size_t i = 0; i < profile->nr_threads; i++) {
		const struct thread *thread = &profile->threads[i];

		if (numbers[i])
			json_array_append_new(threads, json_pack("[i, i, o]", thread->pid, thread->tid,
								 text_json(thread->name)));
	}
	for (size_t i = 1; i < profile->nr_stacks; i++)
		append_numbers(stacks, 2, (uint64_t[]){ profile->stacks[i].parent,
							profile->stacks[i].site });
	for (size_t i = 0; i < profile->nr_tallies; i++) {
		const struct tally *tally = &profile->tallies[i];
		uint64_t row[] = { tally->stack, numbers[tally->thread] - 1, tally->event,
				   tally->samples, tally->value };

		if (numbers[tally->thread])
			append_numbers(tallies, ARRAY_SIZE(row), row);
	}
}

int store_save(struct profile *profile, const char *result_path, const struct result *rank)
{
	json_t *document = must_have(json_pack("{s:s, s:i, s:b}", "format", PROFILE_FORMAT,
					       "version", PROFILE_VERSION,
					       "callers", profile->has_callers));
	json_t *warnings = add_array(document, "warnings"), *events = add_array(document, "events");
	uint32_t *threads = choose_threads(profile, rank);
	char *path = store_path(result_path);
	mode_t mask;
	int failure;

	add_code(document, profile, result_path);
	add_samples(document, profile, threads);
	for (size_t i = 0; i < profile->about.nr_events; i++)
		json_array_append_new(events, event_json(rank ? profile_part(profile, i, threads) :
								profile->sampling[i]));
	for (size_t i = 0; i < profile->about.nr_warnings; i++)
		json_array_append_new(warnings, text_json(profile->about.warnings[i]));

	/* Kernel addresses are for those who were allowed to sample them. */
	mask = umask(077);
	if (!profile_has_kernel(profile))
		umask(mask);
	failure = saved_write(path, document);
	umask(mask);
	json_decref(document);
	free(threads);
	free(path);
	return failure;
}
