/* SPDX-License-Identifier: MIT */
/* What the examples share.  Build one with: cc NAME.c $(pkg-config --cflags --libs libpfmon) */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <perfmon/perfmon.h>

/* Raw selectors, in user mode.  pfm_write_pmcs(3) says how to get others from libpfm4. */
#ifdef __aarch64__
#define INSTRUCTIONS 0x80000008
#define CYCLES 0x80000011
#else
#define INSTRUCTIONS 0x5100c0
#define CYCLES (__builtin_cpu_is("intel") ? 0x51003c : 0x510076)
#endif

#define CHECK(call) do { if ((call) < 0) err(1, "%s", #call); } while (0)

/* Runs this many instructions, two to a turn. */
static inline void work(uint64_t instructions)
{
	uint64_t turns = instructions / 2;

#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}

#endif
