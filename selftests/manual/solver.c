// SPDX-License-Identifier: MIT
/* What the manual's examples run: it has a function and a region called "solve". */
#include <pfmon.h>

#include "../pfmon/effort.h"

static __attribute__((noipa)) void solve(void)
{
	effort(3000000);
}

int main(void)
{
	pfmon_region_begin("solve");
	solve();
	pfmon_region_end("solve");
	return 0;
}
