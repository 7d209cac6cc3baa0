/* SPDX-License-Identifier: MIT */
/* A binary's functions, as far as they are known without debug information. */
#ifndef PFMON_PROFILE_SYMBOLS_H
#define PFMON_PROFILE_SYMBOLS_H

#include "binary.h"

/* The name of all the stubs through which other objects are called. */
extern const char *const linkage_table_name;

struct symbol {
	uint64_t start, end;
	const char *name;	/* as in the file, which must stay open; NULL if stripped */
};

struct symbols {
	const struct binary *binary;
	struct ranked_symbol *all;
	size_t nr;
	const int32_t (*frames)[2];	/* the index of .eh_frame */
	uint64_t frames_base;
	size_t nr_frames;
};

void symbols_read(struct symbols *symbols, const struct binary *binary);
void symbols_free(struct symbols *symbols);
/* If nothing covers @address, an empty function that starts there. */
struct symbol symbols_find(const struct symbols *symbols, uint64_t address);

/* A C++ or Fortran symbol as it was written, without parameters; any other as it is. Interned. */
const char *symbol_as_written(const char *symbol);

/* Both are for elements that begin with the address at which they start. */
int compare_starts(const void *a, const void *b);
/* How many of the @nr elements, which are in order, start by @address. */
size_t count_starts(const void *elements, size_t nr, size_t size, uint64_t address);

#endif
