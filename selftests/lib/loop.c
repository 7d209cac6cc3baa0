// SPDX-License-Identifier: MIT
/* usage: loop INSTRUCTIONS */
#include <stdlib.h>

#include "kmod/known.h"

int main(int argc, char **argv)
{
	known_loop(strtoull(argv[1], NULL, 10));
	return 0;
}
