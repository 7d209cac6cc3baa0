// SPDX-License-Identifier: MIT
/* From an overflow's signal to the user's callback. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#include "error.h"
#include "overflow.h"

/*
 * Handlers walk the list without a lock, so entries are reused and never
 * freed.  One is in use while it has a monitor.
 */
struct listener {
	struct listener *next;
	struct pfmon *mon;
	int fd;
	struct pfm_event *event;
	pfm_overflow_handler *handle;
};

static pthread_mutex_t listeners_lock = PTHREAD_MUTEX_INITIALIZER;
static struct listener *listeners;

static uint64_t interrupted_at(const ucontext_t *context)
{
#if defined(__x86_64__)
	return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
	return context->uc_mcontext.pc;
#elif defined(__powerpc64__)
	return context->uc_mcontext.gp_regs[32];	/* nip */
#else
	(void)context;
	return 0;
#endif
}

void pfm_overflow_call(struct pfmon *mon, struct pfm_event *event, uint64_t ip, void *ucontext)
{
	struct pfmon_overflow overflow = { event->index, ip ?: interrupted_at(ucontext), ucontext };

	event->call(mon, &overflow, event->call_data);
}

static void on_signal(int signal, siginfo_t *info, void *ucontext)
{
	int error = errno;

	/* A positive code is the kernel's; kill() and its like have no si_fd. */
	for (struct listener *at = __atomic_load_n(&listeners, __ATOMIC_ACQUIRE);
	     at && info->si_code > 0; at = at->next) {
		/* Pairs with the release in add_listener(). */
		struct pfmon *mon = __atomic_load_n(&at->mon, __ATOMIC_ACQUIRE);

		if (mon && at->fd == info->si_fd) {
			at->handle(mon, at->event, ucontext);
			break;
		}
	}
	errno = error;
}

/* The handler stays, since a signal may still be pending when the monitor closes. */
static int install_handler(int signal)
{
	struct sigaction old, ours = {
		.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART,
	};

	if (!sigaction(signal, NULL, &old) && old.sa_sigaction != on_signal &&
	    old.sa_handler != SIG_DFL && old.sa_handler != SIG_IGN)
		return pfm_fail(EBUSY, "the program already handles signal %d; choose another in .overflow_signal",
				signal);
	if (sigaction(signal, &ours, NULL))
		return pfm_fail(errno, "signal %d cannot be handled; choose another in .overflow_signal",
				signal);
	return 0;
}

static int add_listener(const struct listener *wanted)
{
	struct listener *at = listeners;

	while (at && at->mon)
		at = at->next;
	if (!at) {
		at = calloc(1, sizeof(*at));
		if (!at)
			return pfm_fail_memory();
		at->next = listeners;
		__atomic_store_n(&listeners, at, __ATOMIC_RELEASE);
	}
	at->fd = wanted->fd;
	at->event = wanted->event;
	at->handle = wanted->handle;
	__atomic_store_n(&at->mon, wanted->mon, __ATOMIC_RELEASE);
	return 0;
}

int pfm_overflow_listen(struct pfmon *mon, int fd, struct pfm_event *event,
			pfm_overflow_handler *handle)
{
	struct f_owner_ex owner = { F_OWNER_TID, gettid() };
	int result;

	pthread_mutex_lock(&listeners_lock);
	result = install_handler(mon->options.overflow_signal) ?:
		 add_listener(&(struct listener){ NULL, mon, fd, event, handle });
	pthread_mutex_unlock(&listeners_lock);
	if (result)
		return -1;
	mon->has_listeners = true;
	if (fcntl(fd, F_SETOWN_EX, &owner) || fcntl(fd, F_SETSIG, mon->options.overflow_signal) ||
	    fcntl(fd, F_SETFL, O_ASYNC | O_NONBLOCK))
		return pfm_fail(errno, "cannot have overflows signalled: %m");
	return 0;
}

void pfm_overflow_forget(struct pfmon *mon)
{
	if (!mon->has_listeners)
		return;
	for (struct listener *at = __atomic_load_n(&listeners, __ATOMIC_ACQUIRE); at; at = at->next)
		if (__atomic_load_n(&at->mon, __ATOMIC_RELAXED) == mon)
			__atomic_store_n(&at->mon, NULL, __ATOMIC_RELEASE);
}
