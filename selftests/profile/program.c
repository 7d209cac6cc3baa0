// SPDX-License-Identifier: MIT
/*
 * usage: program ROUNDS. Three quarters of it is here and a quarter in the library.
 * It fails if it is sent a signal, or if a sleep is cut short.
 */
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "work.h"

static void signalled(int signal)
{
	_exit(signal);
}

static SEPARATE void in_program(long rounds)
{
	SPIN(rounds);
}

int main(int argc, char **argv)
{
	long rounds = atol(argv[1]) / 40;

	for (int number = 1; number < NSIG; number++)
		signal(number, signalled);
	for (int i = 0; i < 10; i++) {
		in_program(3 * rounds);
		library_entry(rounds);
		if (poll(NULL, 0, 1))
			return 100;
	}
	return 0;
}
