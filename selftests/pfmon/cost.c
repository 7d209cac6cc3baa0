// SPDX-License-Identifier: MIT
/*
 * cost COMMAND...: the nanoseconds for which it keeps the one CPU busy. In a
 * guest those are instructions, found without taking a counter from anybody.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../kmod/known.h"

static uint64_t idle_ns(void)
{
	FILE *timers = fopen("/proc/timer_list", "re");
	unsigned long long ns;
	char line[256];

	while (timers && fgets(line, sizeof(line), timers)) {
		if (sscanf(line, " .idle_sleeptime : %llu", &ns) == 1) {
			fclose(timers);
			return ns;
		}
	}
	exit(2);
}

int main(int argc, char **argv)
{
	uint64_t idle = idle_ns(), start = now_ns(), elapsed;
	int status;

	if (!fork()) {
		/* A random layout varies the page tables that a fork copies, by more than we measure. */
		personality(ADDR_NO_RANDOMIZE);
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	wait(&status);
	elapsed = now_ns() - start;
	printf("%llu\n", (unsigned long long)(elapsed - (idle_ns() - idle)));
	return status != 0;
}
