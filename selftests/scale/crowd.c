// SPDX-License-Identifier: MIT
/* crowd THREADS ROUNDS MILLISECONDS: the threads work once in each round, and then all pause. */
#include <stdlib.h>
#include <unistd.h>

#include "crowd.h"

int main(int argc, char **argv)
{
	static struct crowd crowd;

	if (argc != 4)
		errx(2, "usage: crowd THREADS ROUNDS MILLISECONDS");
	crowd_gather(&crowd, atoi(argv[1]));
	for (int round = atoi(argv[2]); round--;) {
		crowd_work(&crowd);
		usleep(atoi(argv[3]) * 1000);
	}
	crowd_dismiss(&crowd);
	return 0;
}
