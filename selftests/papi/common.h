/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_PAPI_COMMON_H
#define SELFTESTS_PAPI_COMMON_H

#include <stdio.h>
#include <stdlib.h>

#include <papi.h>

#include "kmod/known.h"

/* Ends the process unless a call of PAPI's succeeds. */
#define OK(call) must_succeed(call, #call, __LINE__)

static inline void must_succeed(int result, const char *call, int line)
{
	if (result == PAPI_OK)
		return;
	printf("# line %d: %s: %s\n", line, call, PAPI_strerror(result));
	fflush(stdout);
	abort();
}

static inline int empty_set(void)
{
	int set = PAPI_NULL;

	if (!PAPI_is_initialized())
		OK(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT ? PAPI_OK : PAPI_EINVAL);
	OK(PAPI_create_eventset(&set));
	OK(PAPI_assign_eventset_component(set, 0));
	return set;
}

#define SPELLINGS 12

/* To PAPI each is another event. All are instructions in user mode. */
static inline int add_spelling(int set, int n)
{
	static const char * const masks[] = { "", ":u", ":u=1", ":k=0", ":u=1:k=0", ":k=0:u=1" };
	char name[PAPI_MAX_STR_LEN];

	snprintf(name, sizeof(name), "perf::%sINSTRUCTIONS%s", n % 2 ? "PERF_COUNT_HW_" : "",
		 masks[n / 2]);
	return PAPI_add_named_event(set, name);
}

#endif
