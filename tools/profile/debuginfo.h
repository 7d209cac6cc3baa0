/* SPDX-License-Identifier: MIT */
/* Functions, inlined functions and lines, from DWARF. A unit is read when first needed. */
#ifndef PFMON_PROFILE_DEBUGINFO_H
#define PFMON_PROFILE_DEBUGINFO_H

#include "analysis.h"

/* Leaves as many scopes again for loops. */
#define MAX_INLINING (MAX_SCOPES / 2)

struct code_range {
	uint64_t start, end;
};

/* The source of one instruction. */
struct origin {
	size_t depth;				/* 0 if no function claims it */
	Dwarf_Die functions[MAX_INLINING];	/* the real one, then those inlined */
	const char *file;			/* NULL if it has no line */
	unsigned int line;
};

struct debuginfo;

/* It knows nothing, rather than being NULL, if the binary has no DWARF. */
struct debuginfo *debuginfo_open(const struct binary *binary);
void debuginfo_close(struct debuginfo *info);

void debuginfo_origin(struct debuginfo *info, uint64_t address, struct origin *origin);
/* Sets the name, file and line of @scope, as far as @function has them. */
void debuginfo_name(struct debuginfo *info, Dwarf_Die *function, struct scope *scope);
/* A heap array of the pieces of @function, the one with its entry first. */
struct code_range *debuginfo_ranges(struct debuginfo *info, Dwarf_Die *function, size_t *nr);

#endif
