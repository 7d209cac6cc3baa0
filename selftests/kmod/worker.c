// SPDX-License-Identifier: MIT
/* Processes and threads to monitor, and jobs for them. */
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "support.h"

struct order {
	job_fn job;
	long argument;
};

pid_t fork_mortal(void)
{
	pid_t parent = getpid(), pid = MUST(fork());

	/* The first process of a pid namespace sees its parent as 0. */
	if (!pid && (prctl(PR_SET_PDEATHSIG, SIGKILL) || (getppid() && getppid() != parent)))
		_exit(1);
	return pid;
}

static void serve(int socket)
{
	struct order order;
	long answer = 0;

	while (write(socket, &answer, sizeof(answer)) > 0 &&
	       read(socket, &order, sizeof(order)) > 0 && order.job)
		answer = order.job(order.argument);
	_exit(0);
}

struct worker worker_new(void)
{
	struct worker worker;
	int sockets[2];

	MUST(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets));
	worker = (struct worker){ .pid = fork_mortal(), .socket = sockets[0] };
	if (!worker.pid) {
		close(sockets[0]);
		serve(sockets[1]);
	}
	close(sockets[1]);
	worker_wait(worker);
	return worker;
}

void worker_begin(struct worker worker, job_fn job, long argument)
{
	MUST(write(worker.socket, &(struct order){ job, argument }, sizeof(struct order)));
}

long worker_wait(struct worker worker)
{
	long answer;

	MUST(TEMP_FAILURE_RETRY(read(worker.socket, &answer, sizeof(answer))) > 0 ? 0 : -ECHILD);
	return answer;
}

long worker_run(struct worker worker, job_fn job, long argument)
{
	worker_begin(worker, job, argument);
	return worker_wait(worker);
}

bool worker_is_done(struct worker worker)
{
	return ready(worker.socket);
}

int reap(pid_t pid)
{
	int status;

	MUST(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)));
	return status;
}

void worker_exit(struct worker worker)
{
	worker_begin(worker, NULL, 0);
	MUST(reap(worker.pid) ? -ECHILD : 0);
	close(worker.socket);
}

void worker_kill(struct worker worker)
{
	MUST(kill(worker.pid, SIGKILL));
	reap(worker.pid);
	close(worker.socket);
}

static void *run_order(void *pointer)
{
	struct order *order = pointer;

	order->argument = order->job(order->argument);
	return order;
}

pthread_t thread_new(job_fn job, long argument)
{
	struct order *order = malloc(sizeof(*order));
	pthread_attr_t attr;
	pthread_t thread;

	*order = (struct order){ job, argument };
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 * 1024);
	MUST(-pthread_create(&thread, &attr, run_order, order));
	return thread;
}

long thread_join(pthread_t thread)
{
	struct order *order;
	long answer;

	MUST(-pthread_join(thread, (void **)&order));
	answer = order->argument;
	free(order);
	return answer;
}

long loop(long instructions)
{
	known_loop(instructions);
	return 0;
}

long sleep_forever(long unused)
{
	return pause();
}

long work_in_child(long units)
{
	pid_t pid = fork_mortal();

	if (!pid)
		_exit(work(units));
	return MUST(reap(pid) ? -ECHILD : pid);
}

long work_in_thread(long units)
{
	return thread_join(thread_new(work, units));
}

long exec_work(long units)
{
	char text[32];

	snprintf(text, sizeof(text), "%ld", units);
	return MUST(execl("./workload", "workload", "work", text, NULL));
}
