/* SPDX-License-Identifier: MIT */
/*
 * The memory file that pfmon shares with the markers of all its descendants.
 * Markers add to their records in place, so nothing is left to write at an
 * exit, an exec or a kill.
 *
 * A header says what to count.  Chunks follow, at multiples of the page size;
 * each belongs to one thread and holds its records.
 */
#ifndef PFMON_REGION_LAYOUT_H
#define PFMON_REGION_LAYOUT_H

#include <pfmon.h>

/* "PID:FD:TOKEN": pfmon, its descriptor of the file, and the header's token. */
#define PFM_REGIONS_VARIABLE	"PFMON_REGIONS"
#define PFM_REGIONS_VERSION	1

typedef uint64_t pfm_pair __attribute__((vector_size(16), may_alias));

/* Four lanes of 64 bits, in which sums are kept; or 32 bytes of a name. */
struct pfm_quad {
	pfm_pair low, high;
};

/* Up to here, every version of the header is the same. */
struct pfm_regions_greeting {
	uint64_t token;
	uint32_t version;
	uint32_t other_version;		/* set by markers that speak another */
};

struct pfm_regions_header {
	struct pfm_regions_greeting greeting;
	uint64_t size;			/* of the header, with its text */
	uint64_t used, limit;		/* bytes of the file */

	uint32_t problem_taken;		/* by the first thread to have one */
	char problem[508];

	uint64_t mux_params[4], mux_seed, mux_slice_ns;
	char mux_policy[64];
	uint32_t source;
	uint32_t event_count;
	char text[];			/* each event's levels, then the list of events */
};

struct pfm_region_chunk {
	uint32_t size;
	uint32_t used;			/* only whole records, and this header */
	int32_t pid, tid;
	uint32_t multiplexed;
	uint32_t reserved;
	struct pfm_region_chunk *previous;	/* the markers' own */
} __attribute__((aligned(16)));

/* One region in one thread. */
struct pfm_region {
	struct pfm_quad key;		/* these four are the markers' own */
	struct pfm_quad mask;		/* covers the name and its terminator */
	struct pfm_region *next;
	uint64_t hash;
	uint64_t begun, ended, unmatched;
	uint32_t name_length;
	uint32_t spoilt;		/* a call was not counted from end to end */
	struct pfm_quad sums[];		/* inclusive, then exclusive; then the name */
};

/*
 * With one set there is a lane for each event: its count less the markers'
 * cost.  When sets take turns there are these four for each, since the cost
 * comes off only after scaling.  A lane is negative if too much came off.
 */
enum pfm_lane_kind {
	PFM_LANE_RAW,
	PFM_LANE_RUNNING,
	PFM_LANE_ENABLED,
	PFM_LANE_COST,
	PFM_LANE_KINDS
};

/* Years of any event. A lane that is further from zero was written by a stray pointer. */
#define PFM_LANE_LIMIT 0x1p60

static inline size_t pfm_region_quads(size_t events, bool multiplexed)
{
	return multiplexed ? events : (events + 3) / 4;
}

static inline size_t pfm_region_size(size_t quads, size_t name_length)
{
	return sizeof(struct pfm_region) + 2 * quads * sizeof(struct pfm_quad) +
	       (name_length / sizeof(pfm_pair) + 1) * sizeof(pfm_pair);
}

static inline char *pfm_region_name(const struct pfm_region *region, size_t quads)
{
	return (char *)&region->sums[2 * quads];
}

/* What an event with these four lanes, which has had a turn, would have counted. */
static inline int64_t pfm_lanes_estimate(const uint64_t *lanes)
{
	double scaled = (double)(int64_t)lanes[PFM_LANE_RAW] * (double)(int64_t)lanes[PFM_LANE_ENABLED] /
			(double)(int64_t)lanes[PFM_LANE_RUNNING];

	scaled = __builtin_fabs(scaled) < PFM_LANE_LIMIT ? scaled : PFM_LANE_LIMIT;
	return (int64_t)((uint64_t)(int64_t)(scaled + 0.5) + lanes[PFM_LANE_COST]);
}

#endif
