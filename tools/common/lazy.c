// SPDX-License-Identifier: MIT
#include <dlfcn.h>

#include "lazy.h"
#include "util.h"

void *lazy_symbol(const char *library, const char *symbol)
{
	void *handle = dlopen(library, RTLD_LAZY);
	void *address = handle ? dlsym(handle, symbol) : NULL;

	if (!address)
		die("%s; install the package that has %s", dlerror(), library);
	return address;
}
