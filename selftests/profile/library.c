// SPDX-License-Identifier: MIT
/* Built under several names, as code of one size and layout. */
#include "work.h"

#ifndef NAME
#define NAME in_library
#endif

static SEPARATE void NAME(long rounds)
{
	SPIN(rounds);
}

void library_entry(long rounds)
{
	NAME(rounds);
	STAY();
}
