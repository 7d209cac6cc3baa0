// SPDX-License-Identifier: MIT
/* pfmon's command line, a word on each line. */
#include <ctype.h>
#include <unistd.h>

#include "../../tools/pfmon/address.h"
#include "../../tools/pfmon/event_file.h"
#include "../../tools/pfmon/sample.h"
#include "../../tools/pfmon/sample_options.h"
#include "fuzz.h"

/* It has a harness of its own, and must not open whatever is named here. */
char *event_file_read(const char *path)
{
	return "cycles";
}

bool fuzz_one(struct input *input)
{
	struct options options;
	int nr;
	char **words = fuzz_lines(input, &nr);

	optind = 0;
	sample_options = (struct sample_options){ .cutoff = DEFAULT_CUTOFF };
	options_parse(&options, nr ?: 1, words);
	options_settle(&options);
	sample_settle(&options);
	if (options.trigger_start && isdigit((unsigned char)*options.trigger_start))
		address_find(getpid(), options.trigger_start);
	fuzz_keep_memory();
	return true;
}
