// SPDX-License-Identifier: MIT
/* A saved result and its profile, reported in one of the views and formats. */
#include "../../tools/report/profile.c"
#include "fuzz.h"

static unsigned int choose(unsigned int *choice, unsigned int nr)
{
	unsigned int chosen = *choice % nr;

	*choice /= nr;
	return chosen;
}

bool fuzz_one(struct input *input)
{
	static const char *const paths[] = { "run/rank-0.json", "run/rank-0.json.profile" };
	unsigned int choice = fuzz_write_documents(input, paths, ARRAY_SIZE(paths));
	unsigned int format = choose(&choice, NR_FORMATS + 1);
	struct profile_request request = {
		.runs = (char *[]){ "run", "run" }, .rank = NO_RANK,
		.format = format < NR_FORMATS ? format_names[format] : NULL,
	};

	memset(&options, 0, sizeof(options));
	options.html = request.format ? NULL : "/dev/null";
	options.shown.cutoff = (struct cutoff)DEFAULT_CUTOFF;
	options.view = choose(&choice, NR_SHAPES + (format == FORMAT_TABLE));
	options.shown.level = choose(&choice, NR_LEVELS + 1);
	request.nr_runs = 1 + choose(&choice, 2);
	options.tid = choose(&choice, 4) == 3 ? 100 : 0;
	profile_report(&request);
	return true;
}
