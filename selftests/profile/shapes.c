// SPDX-License-Identifier: MIT
/* Loops of the shapes that programs have. It is compiled and looked at, but not run. */
#include <stdlib.h>

#include "here.h"

__attribute__((used, noinline)) void triple(long planes, long rows, long columns)
{
	HERE(before);
	for (long i = 0; i < planes; i++) {			/* planes */
		HERE(outer);
		for (long j = 0; j < rows; j++) {		/* rows */
			for (long k = 0; k < columns; k++)	/* columns */
				HERE(inner);
			HERE(middle);
		}
	}
}

static inline __attribute__((always_inline)) void sweep(long n)
{
	for (long i = 0; i < n; i++)				/* sweep */
		HERE(swept);
}

__attribute__((used, noinline)) void inlining(long steps, long n)
{
	for (long step = 0; step < steps; step++) {		/* steps */
		sweep(n);
		HERE(stepped);
	}
}

__attribute__((used, noinline)) int interpret(const unsigned char *code, long n, int value)
{
	for (long at = 0; at < n; at++) {			/* dispatch */
		switch (code[at]) {
		case 0:
			value += 7;
			break;
		case 1:
			value *= value;
			break;
		case 2:
			HERE(in_case);
			break;
		case 3:
			value ^= code[at + 1];
			break;
		case 4:
			value /= 3;
			break;
		case 5:
			value = rand();
			break;
		}
	}
	return value;
}

__attribute__((used, noinline)) long search(const long *values, long n)
{
	long at = 0;

	while (at < n) {					/* search */
		HERE(searching);
		if (values[at] < 0)
			abort();
		if (values[at] == 42)
			break;
		at += values[at];
	}
	HERE(searched);
	return at;
}

#ifdef __x86_64__
/* Instructions that the disassembler may not know, with bytes in them that read as returns. */
__attribute__((used, noinline)) void vectors(long n)
{
	for (long i = 0; i < n; i++) {				/* vectors */
		asm volatile("vpternlogd $0xc3, %zmm3, %zmm1, %zmm0\n"
			     "vpdpbusd %zmm3, %zmm1, %zmm0\n"
			     "vcvtne2ps2bf16 0xc3c3c3(%rax,%rbx), %zmm1, %zmm0\n"
			     "kmovq %k3, %rax\n"
			     "vzeroupper");
		HERE(vectored);
	}
}
#endif

int main(void)
{
	HERE(in_main);
	return 0;
}
