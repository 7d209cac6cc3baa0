/* SPDX-License-Identifier: MIT */
/* Work of a known size, which no compiler can change. */
#ifndef WORK_H
#define WORK_H

#include <stdlib.h>

#define SEPARATE __attribute__((noinline, noclone))

#ifdef __aarch64__
#define MULTIPLY "mul %0, %0, %0"
#elif defined(__powerpc64__)
#define MULTIPLY "mulld %0, %0, %0"
#else
#define MULTIPLY "imul %0, %0"
#endif

/* @n instructions that each wait for the last, so that time follows their number too. */
#define WORK(x, n) ({ asm volatile(".rept " #n "\n" MULTIPLY "\n.endr" : "+r"(x)); })

/* About 100 instructions a round. */
#define SPIN(rounds)						\
	do {							\
		for (long x_ = 3, i_ = (rounds); i_ > 0; i_--)	\
			WORK(x_, 98);				\
	} while (0)

/* After a call, keeps it from becoming a jump that would leave no frame. */
#define STAY() ({ asm volatile(""); })

/* library.c */
void library_entry(long rounds);

#endif
