// SPDX-License-Identifier: MIT
/*
 * Each failure names its real cause, and the remedy.
 * Runs on: exact nomodule nopmu
 */
#include <sys/resource.h>

#include "common.h"

#define TESTER 1000

FIXTURE(errors) {
	long paranoid, mlock_kb;
	const char *event;
};

FIXTURE_SETUP(errors)
{
	self->paranoid = read_number(SYSCTL("perf_event_paranoid"));
	self->mlock_kb = read_number(SYSCTL("perf_event_mlock_kb"));
	self->event = at_place("nopmu") ? "faults" : "cycles";
}

FIXTURE_TEARDOWN(errors)
{
	ASSERT_EQ(0, seteuid(0));
	write_number(SYSCTL("perf_event_paranoid"), self->paranoid);
	write_number(SYSCTL("perf_event_mlock_kb"), self->mlock_kb);
}

/* The saved id stays root, so that the settings can be put back. */
static int become_tester(long paranoid)
{
	return seteuid(0) ?: write_number(SYSCTL("perf_event_paranoid"), paranoid) ?:
	       setresuid(TESTER, TESTER, 0);
}

TEST_F(errors, each_paranoid_level_is_named)
{
	ASSERT_EQ(0, become_tester(3));
	EXPECT_REFUSED(!pfmon_open(self->event, NULL), EACCES, "kernel.perf_event_paranoid=2'");
	ASSERT_EQ(0, become_tester(2));
	ASSERT_MONITOR(pfmon_open(self->event, NULL));
	EXPECT_REFUSED(!pfmon_open(self->event, OPTIONS(.levels = PFMON_KERNEL)), EACCES,
		       "kernel.perf_event_paranoid=1'");
	EXPECT_REFUSED(!pfmon_open("context-switches", NULL), EACCES, "kernel.perf_event_paranoid=1'");
	EXPECT_REFUSED(!pfmon_open(self->event, OPTIONS(.target = PFMON_TARGET_CPUS)), EACCES,
		       "kernel.perf_event_paranoid=0'");
}

TEST_F(errors, another_users_process)
{
	ASSERT_EQ(0, become_tester(2));
	EXPECT_REFUSED(!pfmon_open(self->event, OPTIONS(.target = PFMON_TARGET_PROCESS, .pid = 1)),
		       EACCES, "another user's");
}

TEST_F(errors, no_such_process)
{
	for (enum pfmon_target target = PFMON_TARGET_THREAD; target <= PFMON_TARGET_EXEC; target++)
		EXPECT_REFUSED(!pfmon_open(self->event, OPTIONS(.target = target, .pid = 30000)), ESRCH,
			       "30000");
}

static int lowest_free_descriptor(void)
{
	int fd = dup(0);

	close(fd);
	return fd;
}

/* Whichever descriptor is the first too many, even one for reading sysfs. */
TEST_F(errors, descriptor_limit)
{
	int lowest = lowest_free_descriptor(), refusals = 0;
	struct pfmon *mon = NULL;
	struct rlimit limit;
	char events[64];

	snprintf(events, sizeof(events), "%s,cs,task-clock", self->event);
	getrlimit(RLIMIT_NOFILE, &limit);
	for (limit.rlim_cur = lowest; !mon && limit.rlim_cur < lowest + 20; limit.rlim_cur++) {
		setrlimit(RLIMIT_NOFILE, &limit);
		mon = pfmon_open(events, OPTIONS(.flags = PFMON_SIDE_BAND | PFMON_INHERIT));
		if (!mon)
			EXPECT_REFUSED(++refusals, EMFILE, "ulimit -n");
	}
	ASSERT_MONITOR(mon);
	EXPECT_LE(4, refusals);
	EXPECT_EQ(at_place("nopmu") ? PFMON_SOURCE_PERF : core_source(), pfmon_event(mon, 0)->source);
	pfmon_close(mon);
	for (int i = 0; i < refusals; i++)
		EXPECT_EQ(-1, fcntl(lowest + i, F_GETFD));
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

TEST_F(errors, locked_memory_limit)
{
	struct pfmon *mon = pfmon_new(self->event, OPTIONS(.ring_bytes = 4 << 20));

	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 65536, 65536 });
	ASSERT_EQ(0, become_tester(2));
	ASSERT_OK(pfmon_set_period(mon, 0, PERIOD(.long_period = MILLION)));
	EXPECT_REFUSED(pfmon_attach(mon), EPERM, "ulimit -l");

	/* The default sizes suit that limit. */
	mon = pfmon_new(self->event, OPTIONS(.stack_bytes = 8192, .flags = PFMON_SIDE_BAND));
	ASSERT_OK(pfmon_set_period(mon, 0, PERIOD(.long_period = MILLION)));
	ASSERT_OK(pfmon_attach(mon));
}

static int copy_core(const struct pfmon_pmu *pmu, void *data)
{
	snprintf(data, 600, "%s %s %s", pmu->usable ? "usable" : "unusable",
		 pfmon_source_name(pmu->source), pmu->reason);
	return 1;
}

static int find_core_event(const struct pfmon_event *event, void *unused)
{
	return event->core;
}

TEST_F(errors, what_is_missing_is_said)
{
	struct pfmon *mon = pfmon_open("task-clock", NULL);
	char core[600];

	ASSERT_MONITOR(mon);
	pfmon_each_pmu(copy_core, core);
	if (at_place("nopmu")) {
		EXPECT_REFUSED(!pfmon_open("cycles", NULL), ENODEV, "no PMU");
		EXPECT_REFUSED(!pfmon_open("r8", NULL), ENODEV, "no PMU");
		EXPECT_CONTAINS(pfmon_notice(mon), "no PMU");
		EXPECT_CONTAINS(core, "unusable");
		EXPECT_EQ(0, pfmon_each_event(find_core_event, NULL));
	} else if (at_place("nomodule")) {
		EXPECT_REFUSED(!pfmon_open("cycles", OPTIONS(.source = PFMON_SOURCE_MODULE)), ENOENT,
			       "modprobe perfmon");
		EXPECT_CONTAINS(pfmon_notice(mon), "modprobe perfmon");
		EXPECT_CONTAINS(core, "usable perf the perfmon module is not loaded");
	} else {
		EXPECT_EQ(NULL, pfmon_notice(mon));
		EXPECT_CONTAINS(core, "usable perfmon");
		EXPECT_REFUSED(!pfmon_open("cycles:p", NULL), EOPNOTSUPP, "PFMON_SOURCE=any");
	}
}

TEST_HARNESS_MAIN
