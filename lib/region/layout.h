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

/* Sums are kept in lanes of 64 bits, and worked on two at a time. */
typedef uint64_t pfm_pair __attribute__((vector_size(16), may_alias));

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

/* The first 32 bytes of a name, padded with zeroes. */
struct pfm_region_key {
	pfm_pair low, high;
};

/* One region in one thread. */
struct pfm_region {
	struct pfm_region_key key;	/* these four are the markers' own */
	struct pfm_region_key mask;	/* covers the name and its terminator */
	struct pfm_region *next;
	uint64_t hash __attribute__((aligned(8)));
	uint64_t begun, ended, unmatched;
	uint32_t name_length;
	uint32_t spoilt;		/* a call was not counted from end to end */
	pfm_pair sums[];		/* inclusive, then exclusive; then the name */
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

/* Up to four events all have this many pairs, for which the markers are unrolled. */
#define PFM_FEW_PAIRS 2

static inline size_t pfm_region_pairs(size_t events, bool multiplexed)
{
	size_t pairs = (events * (multiplexed ? PFM_LANE_KINDS : 1) + 1) / 2;

	return pairs < PFM_FEW_PAIRS ? PFM_FEW_PAIRS : pairs;
}

static inline size_t pfm_region_size(size_t pairs, size_t name_length)
{
	return sizeof(struct pfm_region) +
	       (2 * pairs + name_length / sizeof(pfm_pair) + 1) * sizeof(pfm_pair);
}

static inline char *pfm_region_name(const struct pfm_region *region, size_t pairs)
{
	return (char *)&region->sums[2 * pairs];
}

/* What an event with these four lanes, which has had a turn, would have counted. */
static inline int64_t pfm_lanes_estimate(const uint64_t *lanes)
{
	double raw = (double)lanes[PFM_LANE_RAW];

	return (int64_t)(raw * (double)lanes[PFM_LANE_ENABLED] / (double)lanes[PFM_LANE_RUNNING] +
			 0.5) + (int64_t)lanes[PFM_LANE_COST];
}

#endif
