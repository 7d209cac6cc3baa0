/* SPDX-License-Identifier: MIT */
/*
 * The made-up programs of the accuracy suite. workload.c runs them, and
 * simulate.c writes the trace that they would leave.
 */
#ifndef SELFTESTS_MUX_PROGRAMS_H
#define SELFTESTS_MUX_PROGRAMS_H

/* Loops of LOOP_LENGTH instructions, of which so many are of each kind. */
enum mix { COMPUTE, READ, WRITE, DECIDE, NR_MIXES };

#define LOOP_LENGTH	16
#define BRANCHES(mix)	((mix) == DECIDE ? 7 : (mix) == READ ? 2 : 1)
#define LOADS(mix)	((mix) == READ ? 9 : (mix) == DECIDE ? 3 : (mix) == WRITE ? 2 : 1)
#define STORES(mix)	((mix) == WRITE ? 8 : 1)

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
