// SPDX-License-Identifier: MIT
/* usage: nest ROUNDS. A round is 100,000 instructions, shared out as the comments say. */
#include "work.h"

static inline __attribute__((always_inline)) long relax(long x, long n)
{
	for (long i = 0; i < n; i++)			/* inlined loop */
		WORK(x, 498);				/* inlined: 15 */
	return x;
}

static SEPARATE long solve(long x, long planes, long rows, long columns)
{
	for (long i = 0; i < planes; i++) {		/* outer loop */
		WORK(x, 4998);				/* outer: 10 */
		for (long j = 0; j < rows; j++) {	/* middle loop */
			WORK(x, 1996);			/* middle: 20 */
			for (long k = 0; k < columns; k++)	/* inner loop */
				WORK(x, 497);		/* inner: 50 */
		}
	}
	return relax(x, 3 * columns);
}

static SEPARATE long exchange(long x)
{
	WORK(x, 5000);					/* exchange: 5 */
	return x;
}

int main(int argc, char **argv)
{
	/* Loops that are known to be this short would be unrolled. */
	volatile long planes = 2, rows = 5, columns = 10;
	long x = 3;

	for (long round = atol(argv[1]); round > 0; round--)
		x = exchange(solve(x, planes, rows, columns));
	return !x;
}
