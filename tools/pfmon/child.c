// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "util.h"

/* What pfmon was started with, and so what the command must be started with. */
static sigset_t original_mask;
static struct sigaction original_child_action;

/* Why a call failed, with the limit to raise if that is the cause. */
static const char *cause(void)
{
	if (errno == EMFILE)
		return "too many open files; see ulimit -n";
	return errno == EAGAIN ? "too many processes; see ulimit -u" : strerror(errno);
}

int child_take_signals(void)
{
	static const struct sigaction by_default = { .sa_handler = SIG_DFL };
	struct sigaction hangup;
	sigset_t taken;
	int fd;

	sigemptyset(&taken);
	sigaddset(&taken, SIGCHLD);
	sigaddset(&taken, SIGINT);
	sigaddset(&taken, SIGQUIT);
	sigaddset(&taken, SIGTERM);
	sigaddset(&taken, SIGUSR1);
	sigaddset(&taken, SIGUSR2);
	/* Under nohup, a hangup is none of our business. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&taken, SIGHUP);
	fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		die("cannot wait for signals: %s", cause());

	/* Blocked, these two turn into errors of write(), which lose no results. */
	sigaddset(&taken, SIGPIPE);
	sigaddset(&taken, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &taken, &original_mask);
	/* An ignored SIGCHLD would throw the exit status away. */
	sigaction(SIGCHLD, &by_default, &original_child_action);
	return fd;
}

static void __attribute__((noreturn)) become_command(int channel, char **command, int input,
						     bool silent)
{
	int failure;
	char go;

	if (input != STDIN_FILENO)
		dup2(input, STDIN_FILENO);
	if (silent) {
		int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

		dup2(null, STDOUT_FILENO);
		dup2(null, STDERR_FILENO);
	}
	sigaction(SIGCHLD, &original_child_action, NULL);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
	if (read(channel, &go, 1) != 1)
		_exit(EXIT_TROUBLE);
	execvp(command[0], command);
	failure = errno;
	send(channel, &failure, sizeof(failure), MSG_NOSIGNAL);
	_exit(failure == ENOENT ? 127 : 126);
}

void child_fork(struct child *child, char **command, int input, bool silent)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		die("cannot start %s: %s", command[0], cause());
	*child = (struct child) { .pid = fork(), .channel = ends[0] };
	if (child->pid < 0)
		die("cannot start %s: %s", command[0], cause());
	if (!child->pid) {
		close(ends[0]);
		become_command(ends[1], command, input, silent);
	}
	close(ends[1]);
}

void child_release(struct child *child)
{
	send(child->channel, "", 1, MSG_NOSIGNAL);
}

int child_exec_error(struct child *child)
{
	int failure = 0;

	recv(child->channel, &failure, sizeof(failure), MSG_DONTWAIT);
	close(child->channel);
	return failure;
}

/* Those of the process and of the children that it has waited for: fields 14 to 17 of stat. */
static void add_own_times(pid_t pid, uint64_t *user_ns, uint64_t *system_ns)
{
	uint64_t tick_ns = NSEC_PER_SEC / sysconf(_SC_CLK_TCK);
	FILE *file = open_proc(pid, "stat");
	char text[1024] = "", *field;

	if (!file)
		return;
	field = fread(text, 1, sizeof(text) - 1, file) ? strrchr(text, ')') : NULL;
	for (int number = 3; field && number <= 17; number++) {
		field = strchr(field + 1, ' ');
		if (field && number >= 14)
			*(number % 2 ? system_ns : user_ns) += strtoull(field, NULL, 10) * tick_ns;
	}
	fclose(file);
}

static void add_running_times(pid_t pid, uint64_t *user_ns, uint64_t *system_ns)
{
	char *pattern = xasprintf("/proc/%d/task/*/children", pid), *word = NULL;
	glob_t lists = {};
	size_t size = 0;

	add_own_times(pid, user_ns, system_ns);
	glob(pattern, GLOB_NOSORT, NULL, &lists);
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		FILE *list = fopen(lists.gl_pathv[i], "re");

		while (list && getdelim(&word, &size, ' ', list) > 0)
			add_running_times((pid_t)strtol(word, NULL, 10), user_ns, system_ns);
		if (list)
			fclose(list);
	}
	globfree(&lists);
	free(pattern);
	free(word);
}

static uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_usec * NSEC_PER_USEC;
}

void child_times(const struct child *child, uint64_t *user_ns, uint64_t *system_ns)
{
	*user_ns = timeval_ns(child->usage.ru_utime);
	*system_ns = timeval_ns(child->usage.ru_stime);
	if (child->pid && !child->ended)
		add_running_times(child->pid, user_ns, system_ns);
}

int child_exit_status(const struct child *child)
{
	if (WIFSIGNALED(child->wait_status))
		return 128 + WTERMSIG(child->wait_status);
	return WEXITSTATUS(child->wait_status);
}
