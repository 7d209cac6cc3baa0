/* SPDX-License-Identifier: MIT */
/* What pfmon can say without measuring anything. */
#ifndef PFMON_INFO_H
#define PFMON_INFO_H

#include <pfmon.h>
#include <stdio.h>

#include "result.h"

/* Fills in the host, the processor and the kernel. */
void info_describe_host(struct result *result);

void info_print_machine(void);
/* @pattern, a regular expression, may be NULL. */
void info_print_events(const char *pattern, bool with_descriptions);
void info_print_event(const char *names, const struct pfmon_options *options);
void info_print_plan(const struct pfmon *plan, FILE *out);

#endif
