/* SPDX-License-Identifier: MIT */
/*
 * Names as keys.  A name is known by its text, since callers reuse buffers.
 * Nothing here branches, so that a marker costs the same for every short name
 * and one calibration holds for all.
 */
#ifndef PFMON_REGION_KEY_H
#define PFMON_REGION_KEY_H

#include <string.h>

#if defined(__aarch64__)
#include <arm_neon.h>
#elif defined(__x86_64__)
#include <emmintrin.h>
#endif

#include "layout.h"

#define KEY_BYTES	sizeof(struct pfm_region_key)
#define SMALLEST_PAGE	4096

/* KEY_BYTES of ones, then as many zeroes. */
extern const unsigned char pfm_key_masks[2 * KEY_BYTES] __attribute__((visibility("hidden")));

/* No name has it, for it has text after its end. */
#define KEY_OF_NOBODY	{ .high = { 0, 1ULL << 56 | 1 } }

static inline struct pfm_region_key key_load(const void *bytes)
{
	struct pfm_region_key key;

	memcpy(&key.low, bytes, sizeof(key.low));
	memcpy(&key.high, (const char *)bytes + sizeof(key.low), sizeof(key.high));
	return key;
}

/*
 * Like strcmp(), this looks past the end of a name but not past its page.  A
 * name that is too near the end of one, or NULL, looks like a long name.
 */
static inline struct pfm_region_key key_peek(const char *name)
{
	bool safe = ((uintptr_t)name - 1) % SMALLEST_PAGE < SMALLEST_PAGE - KEY_BYTES;

	return key_load(safe ? (const void *)name : pfm_key_masks);
}

static inline struct pfm_region_key key_mask(size_t length)
{
	return key_load(pfm_key_masks + KEY_BYTES - (length < KEY_BYTES ? length : KEY_BYTES));
}

static inline struct pfm_region_key key_and(struct pfm_region_key a, struct pfm_region_key b)
{
	return (struct pfm_region_key){ a.low & b.low, a.high & b.high };
}

/* Clears all that follows the first zero. */
static inline struct pfm_region_key key_cut(struct pfm_region_key key)
{
#if defined(__aarch64__)
	const uint8x16_t first = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
	const uint8x16_t second = first + 16;
	uint8x16_t low = (uint8x16_t)key.low, high = (uint8x16_t)key.high;
	uint8x16_t length = vdupq_n_u8(vminvq_u8(vminq_u8(vtstq_u8(low, low) | first,
							  vtstq_u8(high, high) | second)));

	return key_and(key, (struct pfm_region_key){ (pfm_pair)vcltq_u8(first, length),
						     (pfm_pair)vcltq_u8(second, length) });
#elif defined(__x86_64__)
	uint64_t low = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8((__m128i)key.low, (__m128i){}));
	uint64_t high = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8((__m128i)key.high, (__m128i){}));
	size_t length = (size_t)__builtin_ctzll(low | high << 16 | 1ULL << KEY_BYTES);

	return key_and(key, key_load(pfm_key_masks + KEY_BYTES - length));
#else
	return key_and(key, key_mask(strnlen((const char *)&key, KEY_BYTES)));
#endif
}

/* Zero if they are the same. */
static inline uint64_t key_difference(struct pfm_region_key a, struct pfm_region_key b)
{
	pfm_pair bits = (a.low ^ b.low) | (a.high ^ b.high);

	return bits[0] | bits[1];
}

/* Its high bits are the good ones. */
static inline uint64_t key_hash(struct pfm_region_key key)
{
	pfm_pair folded = key.low + key.high;
	uint64_t hash = folded[0] * 0x9e3779b97f4a7c15ULL + folded[1];

	return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL;
}

#endif
