// SPDX-License-Identifier: MIT
/* workload PROGRAM: runs one of programs.c. */
#include <err.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "programs.h"

#define CALL_LENGTH 400	/* roughly */

#if defined(__x86_64__)
#define BRANCH	"jmp 2f; 2:"
#define LOAD	"mov (%[cell]), %[scratch]"
#define STORE	"mov %[turns], (%[cell])"
#define AGAIN	"dec %[turns]; jnz 1b"
#elif defined(__aarch64__)
#define BRANCH	"b 2f; 2:"
#define LOAD	"ldr %[scratch], [%[cell]]"
#define STORE	"str %[turns], [%[cell]]"
#define AGAIN	"subs %[turns], %[turns], 1; b.ne 1b"
#endif

#define TIMES(number, code) ".rept " number "; " code "; .endr; "

#define LOOP(mix) ({ \
	asm volatile("1: " TIMES("%c[loads]", LOAD) TIMES("%c[stores]", STORE) \
		     TIMES("%c[branches] - 1", BRANCH) TIMES("%c[rest]", "nop") AGAIN \
		     : [turns] "+r"(turns), [scratch] "=&r"(scratch) \
		     : [cell] "r"(&cell), [branches] "i"(BRANCHES(mix)), [loads] "i"(LOADS(mix)), \
		       [stores] "i"(STORES(mix)), \
		       [rest] "i"(LOOP_LENGTH - 1 - BRANCHES(mix) - LOADS(mix) - STORES(mix)) \
		     : "cc", "memory"); \
})

void work(enum mix mix, long length)
{
	long turns = length / LOOP_LENGTH + 1, scratch, cell = 0;

	if (mix == COMPUTE)
		LOOP(COMPUTE);
	else if (mix == READ)
		LOOP(READ);
	else if (mix == WRITE)
		LOOP(WRITE);
	else
		LOOP(DECIDE);
}

void call_kernel(long length)
{
	for (; length > 0; length -= CALL_LENGTH)
		syscall(SYS_getppid);
}

void nap(long ns)
{
	nanosleep(&(struct timespec){ .tv_nsec = ns }, NULL);
}

static void *start_thread(void *body)
{
	((void (*)(void))body)();
	return NULL;
}

void in_thread(void (*body)(void))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, start_thread, body) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: workload PROGRAM");
	run_program(argv[1]);
	return 0;
}
