/* SPDX-License-Identifier: MIT */
/* What the harnesses share. Each is NAME_fuzz.c, and defines fuzz_one(). */
#ifndef SELFTESTS_FUZZ_H
#define SELFTESTS_FUZZ_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A null byte follows the @size bytes at @at. */
struct input {
	char *at;
	size_t size;
};

/*
 * Runs in an empty directory of its own. Returns whether the input was accepted;
 * where the product would exit with a message, it does not return.
 */
bool fuzz_one(struct input *input);

/* Does that for libFuzzer, or for replay.c. */
bool fuzz_run(const uint8_t *data, size_t size);

/* The product is to keep what it has allocated so far until it exits, so that is no leak. */
void fuzz_keep_memory(void);

/* Makes the directories on the way too. */
void fuzz_write(const char *path, const void *bytes, size_t size);

/* Takes the next @size bytes, and zeroes once there are no more. */
void fuzz_take(struct input *input, void *to, size_t size);

#define TAKE(input, type) ({ type taken; fuzz_take(input, &taken, sizeof(taken)); taken; })

/* The lines of the input, in a heap array that ends with NULL. */
char **fuzz_lines(struct input *input, int *nr);

/*
 * For an input that is a JSON array, [CHOICE, DOCUMENT...]: writes the documents
 * to the @nr @paths and returns the number CHOICE. Any other input is written
 * to the last path as it is.
 */
unsigned int fuzz_write_documents(const struct input *input, const char *const *paths, size_t nr);

#endif
