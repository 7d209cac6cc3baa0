// SPDX-License-Identifier: MIT
/* A second run that found its input used up would count next to nothing. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "input.h"
#include "util.h"

void input_open(struct input *input)
{
	struct stat status;

	*input = (struct input) { .start = lseek(STDIN_FILENO, 0, SEEK_CUR) };
	if (fstat(STDIN_FILENO, &status) || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		return;
	input->spool = tmpfile();
	if (!input->spool)
		die("cannot keep standard input for the later runs: %s; redirect it from a file",
		    strerror(errno));
	fcntl(fileno(input->spool), F_SETFD, FD_CLOEXEC);
}

/* SIGTERM is let in only while waiting, so that nothing is read and then lost. */
static bool spool_more(int spool, off_t end, char *buffer, size_t size)
{
	struct pollfd more = { .fd = STDIN_FILENO, .events = POLLIN };
	sigset_t term, before;
	ssize_t length;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	poll(&more, 1, -1);
	sigprocmask(SIG_BLOCK, &term, &before);
	length = read(STDIN_FILENO, buffer, size);
	if (length > 0 && pwrite(spool, buffer, length, end) != length)
		_exit(EXIT_TROUBLE);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return length > 0;
}

static void __attribute__((noreturn)) feed(int spool, int pipe)
{
	static char buffer[1 << 16];
	sigset_t others;
	off_t offset = 0;

	sigfillset(&others);
	sigdelset(&others, SIGTERM);
	signal(SIGTERM, SIG_DFL);
	sigprocmask(SIG_SETMASK, &others, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	for (;;) {
		ssize_t length = pread(spool, buffer, sizeof(buffer), offset);

		if (length > 0)
			length = write(pipe, buffer, length);
		if (length < 0 || (!length && !spool_more(spool, offset, buffer, sizeof(buffer))))
			_exit(0);
		offset += length;
	}
}

int input_begin_run(struct input *input)
{
	int ends[2];

	if (!input->spool) {
		if (input->start >= 0)
			lseek(STDIN_FILENO, input->start, SEEK_SET);
		return STDIN_FILENO;
	}
	input->feeder = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (input->feeder < 0)
		die("cannot pass standard input on: %s", strerror(errno));
	if (!input->feeder) {
		close(ends[0]);
		feed(fileno(input->spool), ends[1]);
	}
	close(ends[1]);
	input->fd = ends[0];
	return input->fd;
}

void input_end_run(struct input *input)
{
	int status = 0;

	if (!input->spool)
		return;
	if (!waitpid(input->feeder, &status, WNOHANG)) {
		kill(input->feeder, SIGTERM);
		waitpid(input->feeder, &status, 0);
	}
	close(input->fd);
	if (WIFEXITED(status) && WEXITSTATUS(status))
		die("no room in /tmp to keep standard input for the later runs; redirect it from a file");
}
