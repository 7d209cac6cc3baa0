/* SPDX-License-Identifier: MIT */
#ifndef PFMON_ERROR_H
#define PFMON_ERROR_H

/*
 * Sets errno and this thread's message, "cause; remedy", and returns -1.
 * pfmon_error() may be one of the arguments.
 */
int pfm_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3), cold));

/* The same for signal handlers.  @message must be a constant. */
int pfm_fail_const(int error, const char *message) __attribute__((cold));

int pfm_fail_memory(void);
int pfm_fail_descriptors(void);

#endif
