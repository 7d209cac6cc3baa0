// SPDX-License-Identifier: MIT
/*
 * The kernel takes perf's events from a thread that runs a set-uid program,
 * or, as here, one that it may not read.
 * Runs on: exact nomodule
 */
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "common.h"

#define PARANOID SYSCTL("perf_event_paranoid")

static int program;

static void run_program(void)
{
	fexecve(program, (char *[]){ "true", NULL }, environ);
	abort();
}

static void run_in_child(void)
{
	if (!fork())
		run_program();
	wait(NULL);
}

static int ignore(const struct pfmon_record *record, void *data)
{
	return 0;
}

FIXTURE(user) {
	long paranoid;
};

FIXTURE_SETUP(user)
{
	self->paranoid = read_number(PARANOID);
	ASSERT_EQ(0, write_number(PARANOID, 2));
	unsetenv("PFMON_SOURCE");
	ASSERT_EQ(0, setuid(1000));
	prctl(PR_SET_DUMPABLE, 1);
	program = memfd_create("true", 0);
	ASSERT_LT(0, sendfile(program, open("/bin/true", O_RDONLY), NULL, 1 << 24));
}

FIXTURE_TEARDOWN_PARENT(user)
{
	write_number(PARANOID, self->paranoid);
}

/* The first event is perf's. */
static void check(struct __test_metadata *_metadata, const char *events, enum pfmon_target target,
		  uint64_t flags, void (*work)(void))
{
	for (int privileged = 0; privileged < 2; privileged++) {
		struct pfmon_count counts[2];
		struct child child;
		struct pfmon *mon;

		ASSERT_EQ(0, fchmod(program, privileged ? 0111 : 0555));
		child = hold_child(work);
		mon = pfmon_open(events, OPTIONS(.target = target, .pid = child.pid, .flags = flags));
		ASSERT_MONITOR(mon);
		if (target != PFMON_TARGET_EXEC)
			ASSERT_OK(pfmon_start(mon));
		ASSERT_OK(pfmon_read(mon, counts, pfmon_event_count(mon)));
		EXPECT_EQ(0, counts[0].gaps);
		EXPECT_EQ(0, run_to_end(child));
		ASSERT_OK(pfmon_each_record(mon, ignore, NULL));
		ASSERT_OK(pfmon_read(mon, counts, pfmon_event_count(mon)));
		EXPECT_EQ(privileged ? PFMON_GAP_PRIVILEGED : 0, counts[0].gaps);
		pfmon_close(mon);
	}
}

TEST_F(user, the_command_itself)
{
	check(_metadata, "page-faults", PFMON_TARGET_EXEC, PFMON_INHERIT, run_program);
}

TEST_F(user, a_child_in_the_side_band)
{
	check(_metadata, "page-faults", PFMON_TARGET_THREAD, PFMON_INHERIT | PFMON_SIDE_BAND,
	      run_in_child);
}

TEST_F(user, a_child_that_the_module_lets_go)
{
	if (core_source() == PFMON_SOURCE_MODULE)
		check(_metadata, "page-faults,instructions", PFMON_TARGET_THREAD, PFMON_INHERIT,
		      run_in_child);
}

TEST_HARNESS_MAIN
