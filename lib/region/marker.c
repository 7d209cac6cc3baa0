// SPDX-License-Identifier: MIT
/*
 * The markers' usual path, which takes the same instructions every time.  It
 * leaves only by tail calls, and so has no registers to save.
 */
#include "../monitor.h"
#include "region.h"

#define unlikely(condition)	__builtin_expect(!!(condition), 0)
#define noinline		__attribute__((__noinline__))

/* A name, with SIZE_MAX for the length of one that has a terminator. */
struct name {
	const char *text;
	size_t length;
};

static __always_inline enum pfm_language language_of(struct name name)
{
	return name.length == SIZE_MAX ? PFM_C : PFM_FORTRAN;
}

static __always_inline bool read_in_place(struct pfm_region_thread *thread)
{
	return pfm_reader_read(&thread->mon->reader, (uint64_t *)pfm_value(thread, PFM_NOW, 1));
}

static __always_inline struct pfm_frame *push(struct pfm_region_thread *thread,
					      struct pfm_region *region, size_t quads)
{
	struct pfm_frame *frame = pfm_frame_step(thread->top, 1, quads);

	frame->region = region;
	thread->top = frame;
	region->begun++;
	return frame;
}

static noinline int open_by_call(struct pfm_region_thread *thread)
{
	int status = pfm_region_read(thread);

	pfm_frame_open(thread, thread->top, thread->top->region, thread->quads);
	if (status)
		pfm_detour_begin_again(thread, status);
	return 0;
}

/* One copy, so that all of a thread's begins cost their region the same. */
static noinline int enter_usual(struct pfm_region *region, struct pfm_region_thread *thread)
{
	struct pfm_frame *frame = push(thread, region, 1);

	if (unlikely(!read_in_place(thread)))
		return open_by_call(thread);
	pfm_frame_open(thread, frame, region, 1);
	return 0;
}

static __always_inline int enter(struct pfm_region_thread *thread, struct pfm_region *region,
				 bool usual)
{
	if (usual)
		return enter_usual(region, thread);
	push(thread, region, thread->quads);
	return open_by_call(thread);
}

static noinline int begin_by_detour(struct name name, struct pfm_region_thread *thread)
{
	struct pfm_region *region = pfm_detour_begin(thread, name.text, name.length,
						     language_of(name));

	return region ? enter(thread, region, thread == pfm_usual_thread) : -1;
}

static __always_inline int begin(struct name name, struct pfm_region_thread *thread,
				 enum pfm_language language, bool usual)
{
	const struct key_constants *keys = &thread->keys;
	struct pfm_quad text = key_peek(keys, name.text);
	struct pfm_quad key = language == PFM_C ? key_cut(keys, text) :
						  key_and(text, key_mask(keys, name.length));
	struct pfm_region *region = thread->buckets[key_hash(keys, key) >> thread->shift];

	if (unlikely(key_difference(key, region->key) || thread->top == thread->last))
		return begin_by_detour(name, thread);
	return enter(thread, region, usual);
}

static __always_inline int leave(struct name name, struct pfm_region_thread *thread,
				 enum pfm_language language, int status, size_t quads)
{
	struct pfm_frame *frame = thread->top;
	struct pfm_quad mask = language == PFM_C ? frame->region->mask :
						   key_mask(&thread->keys, name.length);
	struct pfm_quad key = key_and(key_peek(&thread->keys, name.text), mask);

	if (unlikely(status || key_difference(key, frame->region->key)))
		return pfm_detour_end(thread, name.text, name.length, status, language);
	pfm_frame_close(thread, frame, language, quads);
	return 0;
}

static noinline int end_by_call(struct name name, struct pfm_region_thread *thread)
{
	int status = pfm_region_read(thread);

	return leave(name, thread, language_of(name), status, thread->quads);
}

static __always_inline int end(struct name name, struct pfm_region_thread *thread,
			       enum pfm_language language)
{
	if (unlikely(!read_in_place(thread)))
		return end_by_call(name, thread);
	return leave(name, thread, language, 0, 1);
}

/* For a thread's first marker, and a thread with many events or none. */
static noinline int begin_unusual(struct name name)
{
	struct pfm_region_thread *thread = pfm_region_thread();

	return thread ? begin(name, thread, language_of(name), thread == pfm_usual_thread) : 0;
}

static noinline int end_unusual(struct name name)
{
	struct pfm_region_thread *thread = pfm_region_thread();

	return thread ? end_by_call(name, thread) : 0;
}

int pfmon_region_begin(const char *text)
{
	struct name name = { text, SIZE_MAX };

	if (!pfm_regions_wanted)
		return 0;
	return pfm_usual_thread ? begin(name, pfm_usual_thread, PFM_C, true) : begin_unusual(name);
}

int pfmon_region_end(const char *text)
{
	struct name name = { text, SIZE_MAX };

	if (!pfm_regions_wanted)
		return 0;
	return pfm_usual_thread ? end(name, pfm_usual_thread, PFM_C) : end_unusual(name);
}

static __always_inline struct name name_of(const struct pfm_fortran_string *string)
{
	return (struct name){ string->text, string->length };
}

int pfmon_fortran_region_begin(const void *name)
{
	if (!pfm_regions_wanted)
		return 0;
	return pfm_usual_thread ? begin(name_of(name), pfm_usual_thread, PFM_FORTRAN, true) :
				  begin_unusual(name_of(name));
}

int pfmon_fortran_region_end(const void *name)
{
	if (!pfm_regions_wanted)
		return 0;
	return pfm_usual_thread ? end(name_of(name), pfm_usual_thread, PFM_FORTRAN) :
				  end_unusual(name_of(name));
}
