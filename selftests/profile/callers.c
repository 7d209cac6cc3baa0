// SPDX-License-Identifier: MIT
/* usage: callers CASE ROUNDS [DEPTH]. Each case reaches leaf() by a way of its own. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "work.h"

#define ROOM 65536

static long rounds;

/* It needs no frame, so the frame pointer is still its caller's. */
static SEPARATE __attribute__((optimize("omit-frame-pointer"))) void leaf(void)
{
	SPIN(rounds);
}

static SEPARATE void inner(void)
{
	leaf();
	STAY();
}

static SEPARATE void outer(void)
{
	inner();
	STAY();
}

static SEPARATE void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		outer();
	STAY();
}

static SEPARATE void large_frame(void)
{
	char room[20000] = {};	/* a copy of the stack ends at a page never touched */

	asm volatile("" : : "r"(room) : "memory");
	outer();
	asm volatile("" : : "r"(room) : "memory");
}

/* On x86 it takes a DWARF expression to find such a frame's caller. */
static SEPARATE void realigned(size_t size)
{
	_Alignas(64) char aligned[64];
	char *varying = alloca(size);

	asm volatile("" : : "r"(aligned), "r"(varying) : "memory");
	outer();
	asm volatile("" : : "r"(aligned), "r"(varying) : "memory");
}

static SEPARATE __attribute__((optimize("omit-frame-pointer"))) void frameless(void)
{
	outer();
	STAY();
}

static SEPARATE void above_frameless(void)
{
	frameless();
	STAY();
}

static void handler(int signal)
{
	outer();
	STAY();
}

/* Its stack lies above the frames that it interrupts, and the copy has none of those. */
static void *on_other_stack(void *room)
{
	sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = ROOM }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK }, NULL);
	raise(SIGUSR1);
	return NULL;
}

static void *worker(void *unused)
{
	outer();
	STAY();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	rounds = atol(argv[2]);
	if (!strcmp(argv[1], "plain"))
		outer();
	if (!strcmp(argv[1], "recursive"))
		recurse(3);
	if (!strcmp(argv[1], "deep"))
		recurse(argc > 3 ? atoi(argv[3]) - 1 : 2000);
	if (!strcmp(argv[1], "large"))
		large_frame();
	if (!strcmp(argv[1], "realigned"))
		realigned(argc * 16);
	if (!strcmp(argv[1], "frameless"))
		above_frameless();
	if (!strcmp(argv[1], "signal") && signal(SIGUSR1, handler) != SIG_ERR)
		raise(SIGUSR1);
	if (!strcmp(argv[1], "altstack") &&
	    !pthread_create(&thread, NULL, on_other_stack, alloca(ROOM)))
		pthread_join(thread, NULL);
	if (!strcmp(argv[1], "thread") && !pthread_create(&thread, NULL, worker, NULL))
		pthread_join(thread, NULL);
	STAY();
	return 0;
}
