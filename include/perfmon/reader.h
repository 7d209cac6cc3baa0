/* SPDX-License-Identifier: MIT */
/*
 * Reads without a system call, for a thread that monitors itself with one set.
 * pfmon_read_raw() is built on this; it is here for users of the twelve calls.
 */
#ifndef PERFMON_READER_H
#define PERFMON_READER_H

#include <stdbool.h>

#include <perfmon/perfmon.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef __typeof__(((struct pfm_view *)0)->pmds[0]) pfm_view_pmd_t;

/* Its fields are private.  One that is zeroed never reads. */
struct pfm_reader {
	const void *thread;
	const volatile struct pfm_view *view;
	const volatile pfm_view_pmd_t *pmds[PFM_MAX_PMDS + 1];
};

#pragma GCC visibility push(default)

/*
 * Prepares the calling thread to read these PMDs of set 0, before it loads the
 * context on itself.  On failure it returns -1, sets errno and zeroes @reader.
 */
int pfm_reader_open(struct pfm_reader *reader, int fd, const uint16_t *pmds, int count);
void pfm_reader_close(struct pfm_reader *reader);

#pragma GCC visibility pop

#if defined(__aarch64__)

static inline const void *pfm_reader_thread(void)
{
	return __builtin_thread_pointer();
}

#ifdef __ARM_FEATURE_BTI_DEFAULT
#define PFM_READER_ENTRY(reg) "bti j; mrs %0, " reg "; b 2f; nop\n"
#define PFM_READER_ENTRY_SHIFT "4"
#else
#define PFM_READER_ENTRY(reg) "mrs %0, " reg "; b 2f\n"
#define PFM_READER_ENTRY_SHIFT "3"
#endif

/* The counter's number is part of the instruction, so this jumps into a table of them. */
static inline uint64_t pfm_reader_counter(uint32_t index)
{
	uint64_t value;

	__asm__ volatile("adr %0, 1f\n"
			 "add %0, %0, %w1, uxtw #" PFM_READER_ENTRY_SHIFT "\n"
			 "br %0\n"
			 "1: .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,"
			 "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
			 PFM_READER_ENTRY("pmevcntr\\n\\()_el0")
			 ".endr\n"
			 PFM_READER_ENTRY("pmccntr_el0")
			 "2:"
			 : "=&r"(value) : "r"(index));
	return value;
}

static inline bool pfm_reader_takes(uint32_t shift __attribute__((unused)))
{
	return true;
}

static inline uint64_t pfm_reader_signed(uint32_t index, uint32_t shift)
{
	return (uint64_t)((int64_t)(pfm_reader_counter(index) << shift) >> shift);
}

#elif defined(__x86_64__)

/* Compilers before gcc 11 have no builtin for it here. */
static inline const void *pfm_reader_thread(void)
{
	const void *thread;

	__asm__("mov %%fs:0, %0" : "=r"(thread));
	return thread;
}

/* Only 48-bit counters, which all but the oldest processors have, are read here. */
static inline bool pfm_reader_takes(uint32_t shift)
{
	return shift == 16;
}

static inline uint64_t pfm_reader_signed(uint32_t index, uint32_t shift __attribute__((unused)))
{
	uint64_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
	return low + ((uint64_t)(int16_t)high << 32);
}

#else

static inline const void *pfm_reader_thread(void)
{
	return NULL;
}

static inline bool pfm_reader_takes(uint32_t shift __attribute__((unused)))
{
	return false;
}

static inline uint64_t pfm_reader_signed(uint32_t index __attribute__((unused)),
					 uint32_t shift __attribute__((unused)))
{
	return 0;
}

#endif

/*
 * Gives each PMD's count since the context was made.  False, with @values
 * spoilt, means that the caller must make the system call: it is another thread
 * or a forked child, the counters are not to be read just now, or some time went
 * uncounted.  Async-signal-safe.
 */
static inline __attribute__((always_inline))
bool pfm_reader_read(const struct pfm_reader *reader, uint64_t *values)
{
#if defined(__aarch64__) || defined(__x86_64__)
	const volatile struct pfm_view *view = reader->view;
	uint32_t seq;

	if (__builtin_expect(reader->thread != pfm_reader_thread(), 0))
		return false;
	do {
		const volatile pfm_view_pmd_t *const *next = reader->pmds;
		const volatile pfm_view_pmd_t *pmd = *next++;
		uint64_t *value = values;
		uint32_t shift;

		seq = view->seq;
		if (__builtin_expect(view->flags != PFM_VIEW_LIVE, 0))
			return false;
		shift = view->shift;
		if (__builtin_expect(!pfm_reader_takes(shift), 0))
			return false;
		do {
			uint64_t raw = pfm_reader_signed(pmd->index, shift);

			*value++ = pmd->offset + raw;
			pmd = *next++;
#ifdef __aarch64__
			/* Keeps both pointers stepping by themselves, which is free here. */
			__asm__("" : "+r"(value), "+r"(next));
#endif
		} while (pmd);
	} while (__builtin_expect(view->seq != seq, 0));
	return true;
#else
	return false;
#endif
}

#ifdef __cplusplus
}
#endif

#endif
