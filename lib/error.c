// SPDX-License-Identifier: MIT
/* Each thread's last error. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include <pfmon.h>

#include "error.h"

/* Other TLS models may allocate at first use, which a signal handler must not. */
static __thread const char *last_message __attribute__((tls_model("initial-exec")));

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t buffer_key;

static void create_key(void)
{
	pthread_key_create(&buffer_key, free);
}

int pfm_fail_const(int error, const char *message)
{
	last_message = message;
	errno = error;
	return -1;
}

int pfm_fail_memory(void)
{
	return pfm_fail_const(ENOMEM, "out of memory; free some, or monitor less");
}

int pfm_fail(int error, const char *format, ...)
{
	va_list arguments;
	char *message;
	int length;

	va_start(arguments, format);
	length = vasprintf(&message, format, arguments);
	va_end(arguments);
	if (length < 0)
		return pfm_fail_memory();

	pthread_once(&key_once, create_key);
	free(pthread_getspecific(buffer_key));
	pthread_setspecific(buffer_key, message);
	return pfm_fail_const(error, message);
}

int pfm_fail_descriptors(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	return pfm_fail(EMFILE, "all %ju file descriptors are in use; raise 'ulimit -n'",
			(uintmax_t)limit.rlim_cur);
}

const char *pfmon_error(void)
{
	return last_message ?: "no error";
}
