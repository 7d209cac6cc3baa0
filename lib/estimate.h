/* SPDX-License-Identifier: MIT */
/* From what a counter saw in a part of the time to the whole, with an interval. */
#ifndef PFMON_ESTIMATE_H
#define PFMON_ESTIMATE_H

#include <linux/perfmon.h>
#include <pfmon.h>

/* No count or time comes near 2^63, and x86-64 converts only signed numbers in one step. */
static inline double pfm_real(uint64_t value)
{
	return (double)(int64_t)value;
}

/*
 * Sets all of @count but its source, gaps and uncounted_ns. A @result without
 * sums is scaled by time, and gets no interval: low is then the raw count, and
 * high is UINT64_MAX.
 */
void pfm_estimate(const struct pfm_result *result, uint64_t enabled_ns, struct pfmon_count *count);

#endif
