// SPDX-License-Identifier: MIT
/* usage: loader [LIBRARY ROUNDS]... Loads, runs and unloads each, and prints its page. */
#include <dlfcn.h>
#include <stdio.h>

#include "work.h"

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*entry)(long) = library ? dlsym(library, "library_entry") : NULL;

		if (!entry)
			return 1;
		printf("%lx\n", (unsigned long)entry / 4096);
		entry(atol(argv[i + 1]));
		dlclose(library);
	}
	return 0;
}
