/* SPDX-License-Identifier: MIT */
/* Included once by each test program: the harness, one fixture, and checks of counts. */
#ifndef SELFTESTS_TEST_H
#define SELFTESTS_TEST_H

#include <kselftest_harness.h>

#include "ring.h"
#include "support.h"

FIXTURE(kmod) {};

FIXTURE_SETUP(kmod)
{
	prepare_machine();
}

FIXTURE_TEARDOWN_PARENT(kmod)
{
	restore_settings();
}

static inline void expect_within(struct __test_metadata *_metadata, const char *text, int line,
				 uint64_t value, uint64_t low, uint64_t high)
{
	if (value >= low && value <= high)
		return;
	fprintf(TH_LOG_STREAM, "# line %d: %s is %lu, not within %lu to %lu\n",
		line, text, value, low, high);
	_metadata->exit_code = KSFT_FAIL;
}

#define EXPECT_WITHIN(value, low, high) \
	expect_within(_metadata, #value, __LINE__, value, low, high)

static inline void expect_count(struct __test_metadata *_metadata, const char *text, int line,
				uint64_t value, uint64_t truth, uint64_t overhead, bool exact)
{
	expect_within(_metadata, text, line, value, truth,
		      exact ? truth : at_most(truth, overhead));
}

/* A count of the known loop's instructions, and at most @overhead others. */
#define EXPECT_COUNT(value, truth, overhead) \
	expect_count(_metadata, #value, __LINE__, value, truth, overhead, false)

/* A count of work(@units). Where that is exact, @overhead is not allowed for. */
#define EXPECT_WORK(value, units, overhead) \
	expect_count(_metadata, #value, __LINE__, value, work_events(units), overhead, \
		     work_is_exact())

#endif
