// SPDX-License-Identifier: MIT
/* A rank's environment, a variable on each line. */
#include <limits.h>
#include <unistd.h>

#include "../../tools/pfmon/launcher.h"
#include "fuzz.h"
#include "result.h"

bool fuzz_one(struct input *input)
{
	char **own = environ, *name;
	struct place place;
	int nr;

	environ = fuzz_lines(input, &nr);
	place = launcher_place(environ);
	name = place.launcher ? launcher_launch_name(&place) : xstrdup("none");
	free(environ);
	environ = own;

	assert(place.rank >= NO_RANK && (!place.nr_ranks || place.rank < place.nr_ranks));
	assert(*name && !strpbrk(name, "./") && strlen(name) < NAME_MAX);
	free(name);
	free(launcher_own_file(&place, "counts"));
	return place.launcher;
}
