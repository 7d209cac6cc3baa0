// SPDX-License-Identifier: MIT
/* usage: NAME_fuzz FILE... Without libFuzzer: runs the files, and fails if one is refused. */
#include <err.h>

#include "fuzz.h"

int main(int argc, char **argv)
{
	static uint8_t data[1 << 20];
	int status = argc < 2;

	for (int i = 1; i < argc; i++) {
		FILE *file = fopen(argv[i], "re");
		size_t size;

		if (!file)
			err(2, "%s", argv[i]);
		size = fread(data, 1, sizeof(data), file);
		fclose(file);
		if (!fuzz_run(data, size)) {
			warnx("%s was refused", argv[i]);
			status = 1;
		}
	}
	return status;
}
