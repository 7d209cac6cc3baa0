// SPDX-License-Identifier: MIT
/* usage: frames ROUNDS. Short calls, so that samples fall in every state of each kind of frame. */
#include "../profile/work.h"

static SEPARATE void bare_leaf(void)
{
	long x = 3;

	WORK(x, 11);
}

/* Too much for the space below the stack pointer: it has a frame, but saves no return address. */
static SEPARATE void roomy_leaf(void)
{
	char room[1000];
	long x = 3;

	asm volatile("" : : "r"(room) : "memory");
	WORK(x, 11);
}

/* Its link register is its caller's address before the calls, and its own after them. */
static SEPARATE void middle(void)
{
	long x = 3;

	WORK(x, 7);
	bare_leaf();
	roomy_leaf();
	WORK(x, 7);
}

int main(int argc, char **argv)
{
	for (long round = atol(argv[1]); round > 0; round--) {
		middle();
		/* Rounds of one length would fall into step with the samples. */
		if (round * 0x9e3779b97f4a7c15UL >> 63)
			asm volatile("nop");
	}
	return 0;
}
