// SPDX-License-Identifier: MIT
/* cost COMMAND...: the nanoseconds that it keeps the machine busy, and so its instructions in a guest. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../kmod/known.h"

int main(int argc, char **argv)
{
	uint64_t start = now_ns();
	int status;

	if (!fork()) {
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	wait(&status);
	printf("%llu\n", (unsigned long long)(now_ns() - start));
	return status != 0;
}
