// SPDX-License-Identifier: MIT
/* print_rules MODEL: the module's counters and stand-in for each Intel event code, in order. */
#include <stdio.h>
#include <stdlib.h>

#include "pmu/x86_rules.h"

int main(int argc, char **argv)
{
	unsigned int model;

	if (argc != 2)
		return 2;
	model = strtoul(argv[1], NULL, 0);
	for (unsigned int code = 0; code <= 0xffff; code++)
		printf("%u %u\n", pfm_intel_counters(model, code), pfm_intel_stand_in(model, code));
	return 0;
}
