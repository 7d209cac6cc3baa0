// SPDX-License-Identifier: MIT
/*
 * A perf.data file, by tools/perf/Documentation/perf.data-file-format.txt.
 * A profile keeps no times or load addresses, so the samples of a stack are
 * written together, and each object is given a place of its own.
 */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "display.h"

#define PERF_MAGIC		0x32454c4946524550ULL	/* "PERFILE2" */
#define HEADER_EVENT_DESC	12
#define OBJECT_SPAN		(1ULL << 34)
#define MAX_NAME		4096
#define MAX_SAMPLES		1000000000

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic, size, attr_size;
	struct section attrs, data, event_types;
	uint64_t features[4];
};

struct file_attr {
	struct perf_event_attr attr;
	struct section ids;
};

/* With no stream it only measures, so that the file can be written to a pipe. */
struct writer {
	const struct profile *profile;
	char **paths;		/* where perf is to read each object */
	FILE *out;
	uint64_t size;
};

static void put(struct writer *writer, const void *bytes, size_t size)
{
	if (writer->out)
		fwrite(bytes, size, 1, writer->out);
	writer->size += size;
}

static size_t padded_size(const char *text)
{
	return roundup(strnlen(text, MAX_NAME) + 1, 8);
}

static void put_text(struct writer *writer, const char *text)
{
	static const char zeros[8];

	put(writer, text, strnlen(text, MAX_NAME));
	put(writer, zeros, padded_size(text) - strnlen(text, MAX_NAME));
}

static void put_record(struct writer *writer, uint32_t type, uint16_t misc, const void *body,
		       size_t size, const char *text)
{
	struct perf_event_header header = { type, misc,
					    sizeof(header) + size + (text ? padded_size(text) : 0) };

	put(writer, &header, sizeof(header));
	put(writer, body, size);
	if (text)
		put_text(writer, text);
}

static bool in_kernel(const struct profile *profile, const struct site *site)
{
	return profile->objects[site->object].kind == OBJECT_KERNEL;
}

static uint64_t address_of(const struct profile *profile, const struct site *site)
{
	return site->offset + (in_kernel(profile, site) ? 0 : (site->object + 1) * OBJECT_SPAN);
}

static void put_mapping(struct writer *writer, uint32_t number, uint32_t pid)
{
	const struct object *object = &writer->profile->objects[number];
	bool kernel = object->kind == OBJECT_KERNEL;
	struct {
		uint32_t pid, tid;
		uint64_t start, length, offset;
	} body = { pid, pid, (number + 1) * OBJECT_SPAN, OBJECT_SPAN, 0 };

	if (kernel)
		body = (typeof(body)){ -1, 0, object->text_address, ~object->text_address,
				       object->text_address };
	put_record(writer, PERF_RECORD_MMAP, kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		   &body, sizeof(body), writer->paths[number]);
}

struct sample {
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t period, depth, chain[MAX_DEPTH + 2];
};

/* Returns whether the innermost frame is the kernel's. */
static bool fill_chain(const struct profile *profile, uint32_t stack, struct sample *sample)
{
	uint64_t context = 0;

	for (; stack != EMPTY_STACK && sample->depth < MAX_DEPTH;
	     stack = profile->stacks[stack].parent) {
		const struct site *site = &profile->sites[profile->stacks[stack].site];
		uint64_t wanted = in_kernel(profile, site) ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

		if (wanted != context)
			sample->chain[sample->depth++] = wanted;
		sample->chain[sample->depth++] = address_of(profile, site);
		context = wanted;
	}
	sample->ip = sample->chain[1];
	return sample->chain[0] == (uint64_t)PERF_CONTEXT_KERNEL;
}

static uint64_t records_of(const struct tally *tally)
{
	return tally->samples ?: !!tally->value;
}

static void put_samples(struct writer *writer, const struct tally *tally)
{
	const struct profile *profile = writer->profile;
	const struct thread *thread = &profile->threads[tally->thread];
	struct sample sample = { .id = tally->event + 1, .pid = thread->pid, .tid = thread->tid };
	bool kernel = fill_chain(profile, tally->stack, &sample);
	size_t size = profile->has_callers ? offsetof(struct sample, chain) + 8 * sample.depth :
					     offsetof(struct sample, depth);
	uint64_t nr = records_of(tally);

	if (!writer->out) {
		writer->size += nr * (sizeof(struct perf_event_header) + size);
		return;
	}
	for (uint64_t i = 0; i < nr; i++) {
		sample.period = tally->value / nr + (i < tally->value % nr);
		put_record(writer, PERF_RECORD_SAMPLE,
			   kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, &sample, size,
			   NULL);
	}
}

static void put_data(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	uint32_t last_thread = UINT32_MAX;
	struct map mapped = {};

	for (size_t i = 0; i < profile->nr_tallies; i++) {
		const struct tally *tally = &profile->tallies[i];
		const struct thread *thread = &profile->threads[tally->thread];
		uint32_t ids[] = { thread->pid, thread->tid };

		if (tally->thread != last_thread)
			put_record(writer, PERF_RECORD_COMM, 0, ids, sizeof(ids), thread->name);
		last_thread = tally->thread;
		for (uint32_t at = tally->stack; at != EMPTY_STACK; at = profile->stacks[at].parent) {
			const struct site *site = &profile->sites[profile->stacks[at].site];
			uint32_t *done = map_value(&mapped, in_kernel(profile, site) ? -1 : thread->pid,
						   site->object);

			if (!*done)
				put_mapping(writer, site->object, thread->pid);
			*done = 1;
		}
		put_samples(writer, tally);
	}
	map_free(&mapped);
}

static struct perf_event_attr attr_of(const struct profile *profile, size_t event)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_RAW,
		.size = sizeof(struct perf_event_attr),
		.config = event,
		.exclude_kernel = !profile_has_kernel(profile),
		.sample_period = profile->sampling[event].period ?: 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_PERIOD | (profile->has_callers ? PERF_SAMPLE_CALLCHAIN : 0),
	};
}

static void put_event_names(struct writer *writer)
{
	const struct result *about = &writer->profile->about;
	uint32_t counts[] = { about->nr_events, sizeof(struct perf_event_attr) };

	put(writer, counts, sizeof(counts));
	for (uint64_t i = 0, id = 1; i < about->nr_events; i++, id++) {
		struct perf_event_attr attr = attr_of(writer->profile, i);
		uint32_t sizes[] = { 1, padded_size(about->events[i].name) };

		put(writer, &attr, sizeof(attr));
		put(writer, sizes, sizeof(sizes));
		put_text(writer, about->events[i].name);
		put(writer, &id, sizeof(id));
	}
}

/* A file that is no longer the one that ran gets a name that perf cannot open. */
static char *path_for_perf(const struct object *object)
{
	struct binary *binary;
	const char *problem;
	char *path;

	if (object->kind != OBJECT_FILE)
		return xstrdup(object->kind == OBJECT_KERNEL ? "[kernel.kallsyms]_stext" :
							       object->path);
	binary = binary_open(object, &problem);
	path = binary ? realpath(binary->found_at, NULL) : NULL;
	binary_close(binary);
	return path ?: xasprintf("%s (gone)", object->path);
}

static uint64_t measure(struct writer writer, void (*part)(struct writer *writer))
{
	writer.out = NULL;
	writer.size = 0;
	part(&writer);
	return writer.size;
}

/* A profile's few bytes can stand for more records than any disk holds. */
static void check_size(const struct profile *profile)
{
	uint64_t left = MAX_SAMPLES;

	for (size_t i = 0; i < profile->nr_tallies; i++)
		if (__builtin_sub_overflow(left, records_of(&profile->tallies[i]), &left))
			die("--format=perf takes at most 1,000,000,000 samples; choose a --rank, or use --format=folded");
}

void export_perf(const struct profile *profile, FILE *out)
{
	struct writer writer = { profile, NULL, out };
	struct file_header header = { PERF_MAGIC, sizeof(header), sizeof(struct file_attr),
				      .features = { 1 << HEADER_EVENT_DESC } };
	size_t nr_events = profile->about.nr_events;
	struct section names;

	check_size(profile);
	writer.paths = xcalloc(profile->nr_objects, sizeof(*writer.paths));
	for (size_t i = 0; i < profile->nr_objects; i++)
		writer.paths[i] = path_for_perf(&profile->objects[i]);
	header.attrs = (struct section){ sizeof(header) + 8 * nr_events,
					 nr_events * sizeof(struct file_attr) };
	header.data = (struct section){ header.attrs.offset + header.attrs.size,
					measure(writer, put_data) };
	names = (struct section){ header.data.offset + header.data.size + sizeof(names),
				  measure(writer, put_event_names) };

	put(&writer, &header, sizeof(header));
	for (uint64_t id = 1; id <= nr_events; id++)
		put(&writer, &id, sizeof(id));
	for (size_t i = 0; i < nr_events; i++)
		put(&writer, &(struct file_attr){ attr_of(profile, i), { sizeof(header) + 8 * i, 8 } },
		    sizeof(struct file_attr));
	put_data(&writer);
	put(&writer, &names, sizeof(names));
	put_event_names(&writer);
	for (size_t i = 0; i < profile->nr_objects; i++)
		free(writer.paths[i]);
	free(writer.paths);
}
