// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "model.h"

const char *const object_kind_names[NR_OBJECT_KINDS] = { "file", "kernel", "label" };

struct profile *profile_new(void)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->about.rank = NO_RANK;
	array_push(profile->stacks, profile->nr_stacks)->parent = EMPTY_STACK;
	return profile;
}

void profile_free(struct profile *profile)
{
	for (size_t i = 0; i < profile->nr_objects; i++)
		if (profile->objects[i].fd >= 0)
			close(profile->objects[i].fd);
	for (size_t i = 0; i < profile->nr_threads; i++)
		free(profile->threads[i].values);
	result_free(&profile->about);
	free(profile->sampling);
	free(profile->objects);
	free(profile->sites);
	free(profile->stacks);
	free(profile->threads);
	free(profile->tallies);
	map_free(&profile->object_map);
	map_free(&profile->site_map);
	map_free(&profile->stack_map);
	map_free(&profile->tally_map);
	free(profile);
}

uint32_t profile_add_event(struct profile *profile, const struct event *event, const char *name)
{
	size_t number = profile->about.nr_events;

	result_add_like(&profile->about, name, event);
	profile->sampling = array_grow(profile->sampling, number, sizeof(*profile->sampling));
	return number;
}

void profile_add_metric(struct profile *profile, const char *name, const char *expression)
{
	struct result *about = &profile->about;

	for (size_t i = 0; i < about->nr_metrics; i++)
		if (!strcasecmp(about->metrics[i].name, name))
			return;
	*array_push(about->metrics, about->nr_metrics) =
		(struct metric_definition){ xstrdup(name), xstrdup(expression) };
}

void profile_copy_metrics(struct profile *profile, const struct result *result)
{
	for (size_t i = 0; i < result->nr_metrics; i++)
		profile_add_metric(profile, result->metrics[i].name, result->metrics[i].expression);
}

bool profile_has_kernel(const struct profile *profile)
{
	for (size_t i = 0; i < profile->nr_objects; i++)
		if (profile->objects[i].kind == OBJECT_KERNEL)
			return true;
	return false;
}

static uint64_t portion(uint64_t amount, uint64_t part, uint64_t whole)
{
	return whole ? ((__uint128_t)amount * part + whole / 2) / whole : 0;
}

struct sampling profile_part(struct profile *profile, uint32_t event, const uint32_t *chosen)
{
	struct sampling *whole = &profile->sampling[event], part = *whole;
	uint64_t taken = 0, value = 0, from = whole->shared_out;

	part.taken = 0;
	part.value = 0;
	for (size_t i = 0; i < profile->nr_tallies; i++) {
		const struct tally *tally = &profile->tallies[i];

		if (tally->event != event)
			continue;
		taken += tally->samples;
		value += tally->value;
		part.taken += chosen[tally->thread] ? tally->samples : 0;
		part.value += chosen[tally->thread] ? tally->value : 0;
	}
	whole->shared_out += part.taken;
	part.seen = portion(whole->seen, part.value, value);
	part.lost = portion(whole->lost, whole->shared_out, taken) - portion(whole->lost, from, taken);
	part.throttled = portion(whole->throttled, whole->shared_out, taken) -
			 portion(whole->throttled, from, taken);
	if ((part.lost || part.throttled) && part.taken < taken)
		result_warn(&profile->about, "lost and throttled samples cannot be traced, so %s",
			    "each thread or rank is given its share of them");
	return part;
}

uint32_t profile_object(struct profile *profile, const struct object *like)
{
	/* Without a build id, a file is known by its size and time. */
	const char *key = intern_heap(like->id ?
		xasprintf("%s %s", like->id, like->path) :
		xasprintf("%" PRIu64 ".%" PRIu64 " %s", like->size, like->modified_ns, like->path));
	uint32_t *number = map_value(&profile->object_map, (uintptr_t)key, like->kind);

	if (!*number) {
		*array_push(profile->objects, profile->nr_objects) = *like;
		*number = profile->nr_objects;
	}
	return *number - 1;
}

uint32_t profile_label(struct profile *profile, const char *label)
{
	struct object like = { .kind = OBJECT_LABEL, .path = intern(label), .fd = -1 };

	return profile_object(profile, &like);
}

uint32_t profile_site(struct profile *profile, uint32_t object, uint64_t offset)
{
	uint32_t *number = map_value(&profile->site_map, offset, object);

	if (!*number) {
		*array_push(profile->sites, profile->nr_sites) = (struct site){ offset, object };
		*number = profile->nr_sites;
	}
	return *number - 1;
}
