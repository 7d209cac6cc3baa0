/* SPDX-License-Identifier: MIT */
/* Gives every run of a command the same standard input. */
#ifndef PFMON_INPUT_H
#define PFMON_INPUT_H

#include <stdio.h>
#include <sys/types.h>

struct input {
	off_t start;		/* of a file that can be read again, or -1 */
	FILE *spool;		/* what earlier runs were given from a pipe, or NULL */
	pid_t feeder;
	int fd;
};

void input_open(struct input *input);
/* Returns the descriptor for the next run to read. */
int input_begin_run(struct input *input);
void input_end_run(struct input *input);

#endif
