/* SPDX-License-Identifier: MIT */
/* Where in the program each site of a profile is. Each binary is read once. */
#ifndef PFMON_PROFILE_ANALYSIS_H
#define PFMON_PROFILE_ANALYSIS_H

#include "symbols.h"

/* The kinds of scope, from coarse to fine; also how far a view goes. */
enum level {
	LEVEL_OBJECT,
	LEVEL_FILE,
	LEVEL_FUNCTION,
	LEVEL_INLINE,
	LEVEL_LOOP,
	LEVEL_LINE,
	NR_LEVELS
};

extern const char *const level_names[NR_LEVELS];

/* Strings are interned. */
struct scope {
	enum level kind;
	const char *name;	/* of a loop or line: its function's, if it has only one */
	const char *file;	/* NULL without debug information */
	unsigned int line;
	const char *object;
	uint64_t address;	/* as linked; 0 where there is none to give */
	uint64_t built_ns;	/* the time of the object */
};

#define MAX_SCOPES 64

/* What a site is in. */
struct place {
	uint32_t object, file;	/* scopes; with no file known, that is the object again */
	uint32_t first, nr;	/* in paths: its function, inlined functions and loops, its line */
};

struct analysis {
	struct profile *profile;
	struct place *places;	/* one for each site */
	struct scope *scopes;
	uint32_t *paths;
	size_t nr_scopes, nr_paths;
	void *scope_index;
};

/* Knowledge beyond symbols, which pfmon-report brings and pfmon does without. */
struct describer {
	void *(*open)(const struct binary *binary);
	/*
	 * @scopes[0] is the function that @symbol suggests. Corrects it, adds what is
	 * inside it, up to MAX_SCOPES in all, and returns how many there are.
	 */
	size_t (*describe)(void *state, uint64_t address, const struct symbol *symbol,
			   struct scope *scopes);
	void (*close)(void *state);
	/* Optional: a warning about what it cannot do for @binary, or NULL. */
	const char *(*caveat)(const struct binary *binary);
};

/* Binaries that cannot be used are added to the warnings of @profile. */
struct analysis *analysis_new(struct profile *profile, const struct describer *describer);
void analysis_free(struct analysis *analysis);

/* How a scope is called in a view, as a heap string: "solve", "loop at grid.c:12". */
char *scope_label(const struct scope *scope);

#endif
