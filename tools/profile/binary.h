/* SPDX-License-Identifier: MIT */
/* An object's ELF file, once it has been shown to be the one that ran. */
#ifndef PFMON_PROFILE_BINARY_H
#define PFMON_PROFILE_BINARY_H

#include <elfutils/libdwfl.h>

#include "model.h"

/* Loaded at the addresses that it was linked for. */
struct binary {
	Dwfl *session;
	Dwfl_Module *module;
	Elf *elf;
	unsigned int machine;	/* EM_* */
	uint64_t entry;
	const char *found_at;	/* the object's path or its copy */
	GElf_Phdr *segments;
	size_t nr_segments;
};

/* Returns NULL and says why in *@problem, which reads on from the object's path. */
struct binary *binary_open(const struct object *object, const char **problem);
void binary_close(struct binary *binary);

/* Through the program headers: with lld an address is not its file offset. */
bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *address);
/* The contents from @address; *@size is cut to what the file has. NULL if none. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint64_t *size);

/* Opens a regular file, and never waits for anything else. Returns -1 on failure. */
int open_regular(const char *path);
/* Fills the id, size and time of @object from the file @fd. False if it is not ELF. */
bool object_identify(struct object *object, int fd);
/* Is @fd what ran? A copy need not have kept its time. */
bool object_is_file(const struct object *object, int fd, bool is_copy);
/* Appends all of @from to @to. Returns 0 or an errno. */
int copy_contents(int from, int to);
const char *build_id_text(const uint8_t *bytes, size_t size);

#endif
