/* SPDX-License-Identifier: MIT */
/*
 * Names as keys.  A name is known by its text, since callers reuse buffers:
 * its key is its first 32 bytes, padded with zeroes.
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

#define KEY_BYTES	sizeof(struct pfm_quad)
#define SMALLEST_PAGE	4096

/* Each thread has a copy, since its address is at hand and a global's is not. */
struct key_constants {
	unsigned char masks[2 * KEY_BYTES];	/* ones, then as many zeroes */
	unsigned char positions[KEY_BYTES];	/* 0, 1, 2 and so on */
	uint64_t multiplier;
};

static inline void key_constants_init(struct key_constants *constants)
{
	for (size_t i = 0; i < KEY_BYTES; i++) {
		constants->masks[i] = 0xff;
		constants->masks[KEY_BYTES + i] = 0;
		constants->positions[i] = (unsigned char)i;
	}
	constants->multiplier = 0x9e3779b97f4a7c15ULL;
}

/* No name has it, for it has text after its end. */
#define KEY_OF_NOBODY	{ .high = { 0, 1ULL << 56 | 1 } }

static inline struct pfm_quad key_load(const void *bytes)
{
	struct pfm_quad key;

	memcpy(&key.low, bytes, sizeof(key.low));
	memcpy(&key.high, (const char *)bytes + sizeof(key.low), sizeof(key.high));
	return key;
}

/*
 * Like strcmp(), this looks past the end of a name but not past its page.  A
 * name that is near the end of one or at its start, as NULL is, looks
 * like a long name.
 */
static inline struct pfm_quad key_peek(const struct key_constants *constants, const char *name)
{
	bool safe = ((uintptr_t)name + KEY_BYTES - 1) & (SMALLEST_PAGE - KEY_BYTES);

	return key_load(safe ? (const void *)name : constants->masks);
}

static inline struct pfm_quad key_mask(const struct key_constants *constants, size_t length)
{
	return key_load(constants->masks + KEY_BYTES - (length < KEY_BYTES ? length : KEY_BYTES));
}

static inline struct pfm_quad key_and(struct pfm_quad a, struct pfm_quad b)
{
	return (struct pfm_quad){ a.low & b.low, a.high & b.high };
}

/* Clears all that follows the first zero. */
static inline struct pfm_quad key_cut(const struct key_constants *constants, struct pfm_quad key)
{
#if defined(__aarch64__)
	struct pfm_quad positions = key_load(constants->positions);
	uint8x16_t first = (uint8x16_t)positions.low, second = (uint8x16_t)positions.high;
	uint8x16_t low = (uint8x16_t)key.low, high = (uint8x16_t)key.high;
	uint8x16_t length = vdupq_n_u8(vminvq_u8(vminq_u8(vtstq_u8(low, low) | first,
							  vtstq_u8(high, high) | second)));

	return key_and(key, (struct pfm_quad){ (pfm_pair)vcltq_u8(first, length),
					       (pfm_pair)vcltq_u8(second, length) });
#elif defined(__x86_64__)
	__m128i zero = _mm_setzero_si128();
	uint64_t low = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8((__m128i)key.low, zero));
	uint64_t high = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8((__m128i)key.high, zero));
	size_t length = (size_t)__builtin_ctzll(low | high << 16 | 1ULL << KEY_BYTES);

	return key_and(key, key_load(constants->masks + KEY_BYTES - length));
#else
	return key_and(key, key_mask(constants, strnlen((const char *)&key, KEY_BYTES)));
#endif
}

/* Zero if they are the same. */
static inline uint64_t key_difference(struct pfm_quad a, struct pfm_quad b)
{
	pfm_pair bits = (a.low ^ b.low) | (a.high ^ b.high);

#if defined(__aarch64__)
	return ((pfm_pair)vpmaxq_u32((uint32x4_t)bits, (uint32x4_t)bits))[0];
#elif defined(__x86_64__)
	return ((pfm_pair)_mm_packs_epi16((__m128i)bits, (__m128i)bits))[0];
#else
	return bits[0] | bits[1];
#endif
}

/* Its high bits are the good ones. */
static inline uint64_t key_hash(const struct key_constants *constants, struct pfm_quad key)
{
	pfm_pair folded = key.low + key.high;
	uint64_t hash = folded[0] * constants->multiplier + folded[1];

	return (hash ^ hash >> 32) * constants->multiplier;
}

#endif
