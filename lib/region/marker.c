// SPDX-License-Identifier: MIT
/* The markers' usual path, which takes the same instructions every time. */
#include "../monitor.h"
#include "region.h"

#define unlikely(condition)	__builtin_expect(!!(condition), 0)
#define FAST			static inline __attribute__((always_inline))
#define APART			static __attribute__((noinline))

/* Each marker is compiled for the usual thread, and once more for any. */
FAST size_t pairs_of(const struct pfm_region_thread *thread, bool usual)
{
	return usual ? PFM_FEW_PAIRS : thread->pairs;
}

FAST int read_now(struct pfm_region_thread *thread, bool usual)
{
	if (usual && pfm_reader_read(&thread->mon->reader,
				     (uint64_t *)pfm_value(thread, PFM_NOW, PFM_FEW_PAIRS)))
		return 0;
	return pfm_region_read(thread);
}

FAST int begin(struct pfm_region_thread *thread, const char *name, size_t length,
	       enum pfm_language language, bool usual)
{
	size_t pairs = pairs_of(thread, usual);
	struct pfm_region_key key = language == PFM_C ? key_cut(key_peek(name)) :
				    key_and(key_peek(name), key_mask(length));
	struct pfm_region *region = thread->buckets[key_hash(key) >> thread->shift];
	struct pfm_frame *frame;
	int status;

	if (unlikely(key_difference(key, region->key) || thread->top == thread->last)) {
		region = pfm_detour_begin(thread, name, length, language);
		if (!region)
			return -1;
	}
	frame = pfm_frame_step(thread->top, 1, pairs);
	frame->region = region;
	thread->top = frame;
	region->begun++;

	status = read_now(thread, usual);
	pfm_frame_open(thread, frame, region, pairs);
	if (unlikely(status))
		pfm_detour_begin_again(thread, status);
	return 0;
}

FAST int end(struct pfm_region_thread *thread, const char *name, size_t length,
	     enum pfm_language language, bool usual)
{
	int status = read_now(thread, usual);
	struct pfm_frame *frame = thread->top;
	struct pfm_region *region = frame->region;
	struct pfm_region_key key = key_and(key_peek(name),
					    language == PFM_C ? region->mask : key_mask(length));

	if (unlikely(status || key_difference(key, region->key)))
		return pfm_detour_end(thread, name, length, status, language);
	pfm_frame_close(thread, frame, language, pairs_of(thread, usual));
	return 0;
}

/*
 * Three functions, so that neither a program that runs alone nor the usual
 * thread pays for the registers that the others need.  A thread's first marker
 * starts again after the set-up, to take the path that was calibrated.
 */
#define DEFINE_MARKER(marker, type, action, text, length, language)			\
APART int marker##_usual(type name, struct pfm_region_thread *thread)			\
{											\
	return action(thread, text, length, language, true);				\
}											\
											\
APART int marker##_any(type name)							\
{											\
	struct pfm_region_thread *thread = pfm_region_thread();				\
											\
	if (thread && thread == pfm_usual_thread)					\
		return marker##_usual(name, thread);					\
	return thread ? action(thread, text, length, language, false) : 0;		\
}											\
											\
int marker(type name)									\
{											\
	if (!__atomic_load_n(&pfm_regions_wanted, __ATOMIC_RELAXED))			\
		return 0;								\
	return pfm_usual_thread ? marker##_usual(name, pfm_usual_thread) : marker##_any(name); \
}

#define FORTRAN(name) ((const struct pfm_fortran_string *)(name))

DEFINE_MARKER(pfmon_region_begin, const char *, begin, name, SIZE_MAX, PFM_C)
DEFINE_MARKER(pfmon_region_end, const char *, end, name, SIZE_MAX, PFM_C)
DEFINE_MARKER(pfmon_fortran_region_begin, const void *, begin, FORTRAN(name)->text,
	      FORTRAN(name)->length, PFM_FORTRAN)
DEFINE_MARKER(pfmon_fortran_region_end, const void *, end, FORTRAN(name)->text,
	      FORTRAN(name)->length, PFM_FORTRAN)
