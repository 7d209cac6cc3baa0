// SPDX-License-Identifier: MIT
/* What a marker does off its usual path, hidden from the regions that are open. */
#include <errno.h>

#include "../error.h"
#include "region.h"

static void start_hiding(struct pfm_region_thread *thread)
{
	memcpy(pfm_value(thread, PFM_DETOUR_START, thread->quads),
	       pfm_value(thread, PFM_NOW, thread->quads), thread->quads * sizeof(struct pfm_quad));
}

static void stop_hiding(struct pfm_region_thread *thread, size_t cost_value)
{
	size_t quads = thread->quads;
	const struct pfm_quad *now = pfm_value(thread, PFM_NOW, quads);
	const struct pfm_quad *start = pfm_value(thread, PFM_DETOUR_START, quads);
	const struct pfm_quad *cost = pfm_value(thread, cost_value, quads);
	struct pfm_quad *inclusive_lag = pfm_value(thread, PFM_INCLUSIVE_LAG, quads);
	struct pfm_quad *exclusive_lag = pfm_value(thread, PFM_EXCLUSIVE_LAG, quads);

	if (thread->top == thread->bottom)
		return;
	/* Trouble with this read lasts, so the next marker finds it. */
	pfm_region_read(thread);
	for (size_t i = 0; i < quads; i++) {
		struct pfm_quad hidden = pfm_plus(pfm_minus(now[i], start[i]), cost[i]);

		inclusive_lag[i] = pfm_plus(inclusive_lag[i], hidden);
		exclusive_lag[i] = pfm_plus(exclusive_lag[i], hidden);
	}
}

/* Fortran pads its names with blanks. */
static int measure_name(const char *name, size_t *length, enum pfm_language language)
{
	if (!name)
		return pfm_fail(EINVAL, "a region's name is a null pointer");
	*length = strnlen(name, *length);
	while (language == PFM_FORTRAN && *length && name[*length - 1] == ' ')
		--*length;
	if (*length > PFM_REGION_MAX_NAME)
		return pfm_fail(ENAMETOOLONG, "the name of the region '%.32s...' is too long; keep it to %d bytes",
				name, PFM_REGION_MAX_NAME);
	return 0;
}

static struct pfm_region *prepare_begin(struct pfm_region_thread *thread, const char *name,
					size_t length, enum pfm_language language)
{
	struct pfm_region *region;

	if (measure_name(name, &length, language)) {
		pfm_store_complain();
		return NULL;
	}
	region = pfm_table_get(thread, name, length);
	if (region && (thread->top != thread->last || !pfm_table_deepen(thread)))
		return region;
	/* Without this frame, its end might close another. */
	pfm_region_give_up(thread);
	return NULL;
}

struct pfm_region *pfm_detour_begin(struct pfm_region_thread *thread, const char *name,
				    size_t length, enum pfm_language language)
{
	struct pfm_region *region;
	int error = errno;

	if (thread->top != thread->bottom)
		pfm_region_read(thread);
	start_hiding(thread);
	region = prepare_begin(thread, name, length, language);
	if (!region)
		error = errno;
	stop_hiding(thread, PFM_COST(language, PFM_COST_BEGIN_DETOUR));
	errno = error;
	return region;
}

/* There is nothing to hide from: the calls around this one are spoilt. */
void pfm_detour_begin_again(struct pfm_region_thread *thread, int status)
{
	int error = errno;

	pfm_region_recover(thread, status, pfm_frame_step(thread->top, -1, thread->quads));
	pfm_region_read(thread);
	pfm_frame_open(thread, thread->top, thread->top->region, thread->quads);
	errno = error;
}

/* Regions still open inside the one that ends are dropped: they stay begun and not ended. */
static int close_named(struct pfm_region_thread *thread, const char *name, size_t length,
		       enum pfm_language language)
{
	struct pfm_region *region;

	if (measure_name(name, &length, language)) {
		pfm_store_complain();
		return -1;
	}
	region = thread->top->region;
	if (thread->top == thread->bottom || !pfm_region_is(region, thread->quads, name, length))
		region = pfm_table_get(thread, name, length);
	if (!region) {
		pfm_region_give_up(thread);
		return -1;
	}
	for (struct pfm_frame *frame = thread->top;
	     frame != thread->bottom && region->begun != region->ended;
	     frame = pfm_frame_step(frame, -1, thread->quads)) {
		if (frame->region == region) {
			pfm_frame_close(thread, frame, language, thread->quads);
			return 0;
		}
	}
	if (pfm_region_end_inherited(name, length))
		return 0;
	region->unmatched++;
	return pfm_fail(EINVAL, "the region '%.*s' is not open in this thread; begin it first",
			(int)length, name);
}

int pfm_detour_end(struct pfm_region_thread *thread, const char *name, size_t length,
		   int status, enum pfm_language language)
{
	int error = errno, result;

	start_hiding(thread);
	if (status)
		pfm_region_recover(thread, status, thread->top);
	result = close_named(thread, name, length, language);
	if (result)
		error = errno;
	stop_hiding(thread, PFM_COST(language, PFM_COST_END_DETOUR));
	errno = error;
	return result;
}
