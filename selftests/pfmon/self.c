// SPDX-License-Identifier: MIT
/* usage: self EVENTS INSTRUCTIONS. Counts a loop, and prints the first count or the error. */
#include <stdio.h>
#include <stdlib.h>

#include <pfmon.h>

#include "kmod/known.h"

int main(int argc, char **argv)
{
	struct pfmon *mon = pfmon_open(argv[1], NULL);
	uint64_t instructions = strtoull(argv[2], NULL, 0);
	struct pfmon_count count;
	int failed = pfmon_start(mon);

	known_loop(instructions);
	if (failed || pfmon_stop(mon) || pfmon_read(mon, &count, 1))
		puts(pfmon_error());
	else
		printf("%ju %s\n", (uintmax_t)count.value, pfmon_source_name(count.source));
	return 0;
}
