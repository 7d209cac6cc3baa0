// SPDX-License-Identifier: MIT
/* What the tests execute: "workload work UNITS" or "workload loop INSTRUCTIONS". */
#include <stdlib.h>
#include <string.h>

#include "known.h"
#include "work.h"

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	if (!strcmp(argv[1], "loop")) {
		known_loop(strtol(argv[2], NULL, 10));
		return 0;
	}
	work_prepare();
	return work(strtol(argv[2], NULL, 10));
}
