// SPDX-License-Identifier: MIT
/* usage: lockstep ROUNDS. A round is two equal halves, and within 20 instructions of 400,009. */
#include "work.h"

static SEPARATE void first_half(void)
{
	SPIN(2000);
}

static SEPARATE void second_half(void)
{
	SPIN(2000);
	asm volatile("nop");
}

int main(int argc, char **argv)
{
	for (long round = atol(argv[1]); round > 0; round--) {
		first_half();
		second_half();
	}
	return 0;
}
