/* SPDX-License-Identifier: MIT */
/*
 * The made-up programs of the accuracy suite. workload.c runs them, and
 * simulate.c writes the trace that they would leave.
 */
#ifndef SELFTESTS_MUX_PROGRAMS_H
#define SELFTESTS_MUX_PROGRAMS_H

/* Loops of LOOP_LENGTH instructions: X(name, branches, loads, stores) */
#define LOOP_LENGTH 16
#define MIXES(X) \
	X(COMPUTE, 1, 1, 1) \
	X(READ, 2, 9, 1) \
	X(WRITE, 1, 2, 8) \
	X(DECIDE, 7, 3, 1)

#define MIX_NAME(name, branches, loads, stores) name,
enum mix { MIXES(MIX_NAME) NR_MIXES };

/* Lengths are in instructions, which are nanoseconds in an exact guest. */
void work(enum mix mix, long length);
/* System calls, in which user-mode events all but stop. */
void call_kernel(long length);
void nap(long ns);
/* Runs @body in a new thread, to its end. */
void in_thread(void (*body)(void));

/* Exits if there is none of that name. */
void run_program(const char *name);

#endif
