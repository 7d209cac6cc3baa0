// SPDX-License-Identifier: MIT
/* work STEP SIZE [STEP SIZE]...: a program whose counts are known. See main() for the steps. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "effort.h"

/* Triggers aim at these, so each must stay a function of its own. */
#define __target __attribute__((noipa))

static __target void first(uint64_t size)
{
	effort(size);
}

static __target void second(uint64_t size)
{
	effort(size);
}

/* The work is done on the way back, after the inner calls have returned. */
static __target void recursive(uint64_t size, int depth)
{
	if (depth > 1)
		recursive(size, depth - 1);
	effort(size);
	asm volatile("");
}

static void *in_thread(void *size)
{
	second((uintptr_t)size);
	return NULL;
}

static void thread(uint64_t size)
{
	pthread_t id;

	pthread_create(&id, NULL, in_thread, (void *)(uintptr_t)size);
	pthread_join(id, NULL);
}

static void child(uint64_t size, char *program)
{
	pid_t pid = fork();

	if (!pid) {
		if (program)
			execl(program, program, NULL);
		effort(size);
		_exit(0);
	}
	waitpid(pid, NULL, 0);
}

/* Tells the test that the steps so far are done, and waits for its line. */
static void meet(void)
{
	char reply;

	if (write(STDOUT_FILENO, "\n", 1) != 1 || read(STDIN_FILENO, &reply, 1) != 1)
		exit(1);
}

static void tick(int signal)
{
}

static void start_timer(uint64_t microseconds)
{
	signal(SIGALRM, tick);
	ualarm(microseconds, microseconds);
}

static void step(const char *name, uint64_t size, char *program)
{
	if (!strcmp(name, "do"))
		effort(size);
	else if (!strcmp(name, "first"))
		first(size);
	else if (!strcmp(name, "second"))
		second(size);
	else if (!strcmp(name, "recursive"))
		recursive(size, 3);
	else if (!strcmp(name, "thread"))
		thread(size);
	else if (!strcmp(name, "child"))
		child(size, NULL);
	else if (!strcmp(name, "spawn"))
		while (size--)
			child(0, program);
	else if (!strcmp(name, "fork"))
		while (size--)
			child(0, NULL);
	else if (!strcmp(name, "sleep"))
		usleep(size * 1000);
	else if (!strcmp(name, "meet"))
		meet();
	else if (!strcmp(name, "signal-parent"))
		kill(getppid(), size);
	else if (!strcmp(name, "raise"))
		raise(size);
	else if (!strcmp(name, "timer"))
		start_timer(size);
	else if (!strcmp(name, "ignore"))
		signal(size, SIG_IGN);
	else if (!strcmp(name, "each-input-byte"))
		while (getchar() != EOF)
			effort(size);
	else
		abort();
}

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2)
		step(argv[i], strtoull(argv[i + 1], NULL, 0), argv[0]);
	return 0;
}
