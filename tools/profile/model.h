/* SPDX-License-Identifier: MIT */
/*
 * A profile: how much of each event fell on each distinct stack of each thread.
 * It holds file offsets, not names, so it costs little to collect and is the
 * same for every process that maps the file. Strings here are from intern().
 */
#ifndef PFMON_PROFILE_MODEL_H
#define PFMON_PROFILE_MODEL_H

#include "map.h"
#include "result.h"

enum object_kind {
	OBJECT_FILE,		/* offsets are in an ELF file */
	OBJECT_KERNEL,		/* offsets are addresses; the sites carry the names */
	OBJECT_LABEL,		/* no code to look at: the path says it all */
	NR_OBJECT_KINDS
};

extern const char *const object_kind_names[NR_OBJECT_KINDS];

#define LABEL_CUT	"[cut]"		/* callers are missing here */
#define LABEL_UNKNOWN	"[unknown]"
#define LABEL_ANONYMOUS	"[anonymous]"
#define KERNEL_PATH	"[kernel]"
#define VDSO_PATH	"[vdso]"

struct object {
	enum object_kind kind;
	const char *path;	/* as the profiled process saw it */
	const char *id;		/* a file's build id in hex, or the kernel's boot id; or NULL */
	uint64_t size;		/* of a file that could be opened, otherwise 0 */
	uint64_t modified_ns;
	uint64_t text_address;	/* of the kernel */
	const char *copy;	/* where a saved run keeps the file, or NULL */
	int fd;			/* held since it was mapped, or -1 */
};

/* One instruction. For a caller it is the last byte of the call. */
struct site {
	uint64_t offset;
	uint32_t object;
	const char *name;	/* of a kernel function */
};

#define EMPTY_STACK	0
#define MAX_DEPTH	512

/* Stacks share their outer frames; a parent comes before its children. */
struct stack {
	uint32_t parent;
	uint32_t site;		/* of the innermost frame */
};

struct thread {
	int rank, pid, tid;
	const char *host, *name;
	uint64_t *values;	/* once merged: its part of each event; later ones are 0 */
	size_t nr_values;
};

struct tally {
	uint32_t stack, thread, event;
	uint64_t samples;
	uint64_t value;		/* events; scaled to the total once collection ends */
};

struct sampling {
	uint32_t result_event;	/* its number in the result of the same process */
	uint64_t period;	/* 0: read at the samples of another event */
	uint64_t taken, lost, throttled;
	bool inexact;		/* throttled is only a lower bound */
	uint64_t seen;		/* events that the samples stand for, before scaling */
	uint64_t value;		/* the sum of the tallies, which shares are shares of */
	uint64_t shared_out;	/* samples of the threads that have had their part of the losses */
};

struct profile {
	/* The command, warnings and metrics, and the events that have tallies. */
	struct result about;
	struct sampling *sampling;	/* one for each of those */
	bool has_callers;

	struct object *objects;
	struct site *sites;
	struct stack *stacks;
	struct thread *threads;
	struct tally *tallies;
	size_t nr_objects, nr_sites, nr_stacks, nr_threads, nr_tallies;
	struct map object_map, site_map, stack_map, tally_map;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);

/* Adds an event like @event under @name, and returns its number. */
uint32_t profile_add_event(struct profile *profile, const struct event *event, const char *name);

/* Of two metrics with one name, the first is kept. */
void profile_add_metric(struct profile *profile, const char *name, const char *expression);
void profile_copy_metrics(struct profile *profile, const struct result *result);

bool profile_has_kernel(const struct profile *profile);

/*
 * The sampling of @event in the threads that are not 0 in @chosen. Nobody knows
 * whose samples went missing, so they get as much of the losses as they have of the
 * samples, with a warning. Successive parts are rounded so that they add up.
 */
struct sampling profile_part(struct profile *profile, uint32_t event, const uint32_t *chosen);

/* These find the entry or add it, and return its number. */
uint32_t profile_object(struct profile *profile, const struct object *like);
uint32_t profile_label(struct profile *profile, const char *label);
uint32_t profile_site(struct profile *profile, uint32_t object, uint64_t offset);

static inline uint32_t profile_stack(struct profile *profile, uint32_t parent, uint32_t site)
{
	uint32_t *number = map_value(&profile->stack_map, parent, site);

	if (!*number) {
		*number = profile->nr_stacks;
		*array_push(profile->stacks, profile->nr_stacks) = (struct stack){ parent, site };
	}
	return *number;
}

static inline void profile_add(struct profile *profile, struct tally part)
{
	uint32_t *number = map_value(&profile->tally_map,
				     (uint64_t)part.thread << 32 | part.stack, part.event);

	if (*number) {
		profile->tallies[*number - 1].samples += part.samples;
		profile->tallies[*number - 1].value += part.value;
	} else {
		*array_push(profile->tallies, profile->nr_tallies) = part;
		*number = profile->nr_tallies;
	}
}

#endif
