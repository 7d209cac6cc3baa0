/* SPDX-License-Identifier: MIT */
/* Raw selectors and a loop of known length: all that differs between processors. */
#ifndef SELFTESTS_KNOWN_H
#define SELFTESTS_KNOWN_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum level { USER = 1, KERNEL = 2 };

#if defined(__aarch64__)

#define EVENT_INSTRUCTIONS	0x08
#define EVENT_CYCLES		0x11
/* QEMU interrupts on time for the cycle counter alone, and a cycle is an instruction there. */
#define EVENT_PUNCTUAL		EVENT_CYCLES
#define KNOWN_LOOP		"1: subs %0, %0, #1; b.ne 1b"

static inline uint64_t selector(uint64_t event, int levels)
{
	return event | (levels & KERNEL ? 0 : 1ULL << 31) | (levels & USER ? 0 : 1ULL << 30);
}

/* Six more events, which any core takes, though it may count none of them. */
static inline uint64_t other_event(int n)
{
	static const uint16_t events[] = { 0x03, 0x10, 0x04, 0x12, 0x13, 0x01 };

	return events[n];
}

#elif defined(__x86_64__)

#include <cpuid.h>

#define EVENT_INSTRUCTIONS	0xc0
#define EVENT_CYCLES		(__builtin_cpu_is("intel") ? 0x3c : 0x76)
#define EVENT_PUNCTUAL		EVENT_INSTRUCTIONS
#define KNOWN_LOOP		"1: dec %0; jnz 1b"

static inline uint64_t selector(uint64_t event, int levels)
{
	return event | 0x500000 | (levels & USER ? 1 << 16 : 0) | (levels & KERNEL ? 1 << 17 : 0);
}

static inline uint64_t other_event(int n)
{
	static const uint16_t intel[] = { 0xc4, 0xc5, 0x4f2e, 0x412e, 0x01c4, 0x02c4 };
	static const uint16_t amd[] = { 0xc2, 0xc3, 0x0129, 0x0229, 0xc4, 0xc8 };

	return __builtin_cpu_is("intel") ? intel[n] : amd[n];
}

#elif defined(__powerpc64__)

/* Only perf drives this PMU, and takes the levels apart from the event. */
#define KNOWN_LOOP		"1: addic. %0, %0, -1; bne 1b"

#else
#error "the tests know no loop for this architecture"
#endif

#define USER_INSTRUCTIONS	selector(EVENT_INSTRUCTIONS, USER)
#define KERNEL_INSTRUCTIONS	selector(EVENT_INSTRUCTIONS, KERNEL)
#define USER_CYCLES		selector(EVENT_CYCLES, USER)
#define USER_PUNCTUAL		selector(EVENT_PUNCTUAL, USER)

#define KNOWN_LOOP_BYTES	64

/* Runs an even number of instructions, and at most eight more for the call. */
static __attribute__((noinline, unused, aligned(KNOWN_LOOP_BYTES)))
void known_loop(uint64_t instructions)
{
	uint64_t turns = instructions / 2;

	if (turns)
		asm volatile(KNOWN_LOOP : "+r" (turns) : : "cc", "memory");
}

static inline bool in_known_loop(uint64_t address)
{
	return address - (uintptr_t)known_loop < KNOWN_LOOP_BYTES;
}

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Is an instruction a nanosecond, as in the guests of tools/vm? */
static inline bool emulated(void)
{
	for (int attempt = 0; attempt < 500; attempt++) {
		uint64_t start = now_ns(), elapsed;

		known_loop(500000);
		elapsed = now_ns() - start;
		if (elapsed < 520000)
			return elapsed >= 500000;
		/* Another CPU that is busy moves the one clock too. */
		nanosleep(&(struct timespec){ .tv_nsec = 10000000 }, NULL);
	}
	return false;
}

#endif
