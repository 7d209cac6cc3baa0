// SPDX-License-Identifier: MIT
/* Stresses on the rest of the machine. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

#include "../lib/user_access.h"
#include "soak.h"

#define CGROUP		"/sys/fs/cgroup/soak"
#define CGROUP_BYTES	(12 << 20)
#define HOG_BYTES	(2 * CGROUP_BYTES)
#define HOG_STEP	(1 << 19)
#define FAILSLAB	"/sys/kernel/debug/failslab/"

static bool slab_can_fail;

void prepare_for_stresses(void)
{
	MUST(change_setting(SYSCTL("perf_event_paranoid"), "1"));
	MUST(change_setting(USER_ACCESS, "1"));
	MUST(write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	mkdir(CGROUP, 0755);
	MUST(write_number(CGROUP "/memory.max", CGROUP_BYTES));

	slab_can_fail = !change_setting(FAILSLAB "task-filter", "Y");
	if (!slab_can_fail)
		return;
	MUST(change_setting(FAILSLAB "verbose", "0"));
	MUST(change_setting(FAILSLAB "ignore-gfp-wait", "N"));
	MUST(change_setting(FAILSLAB "times", "-1"));
	MUST(change_setting(FAILSLAB "probability", "10"));
}

static void set_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	MUST(write_number(path, online));
}

void bring_cpus_online(void)
{
	for (int cpu = 1; cpu < get_nprocs_conf(); cpu++)
		set_online(cpu, true);
}

void hotplug_turn(void)
{
	int cpu = 1 + below(get_nprocs_conf() - 1);

	set_online(cpu, false);
	doze(50000);
	set_online(cpu, true);
	doze(100000);
}

/* To any CPU, which may be offline, or to all. */
void wander(void)
{
	if (one_in(3) || pin(0, below(get_nprocs_conf())))
		unpin(0);
}

void bystander_turn(void)
{
	pthread_t thread = thread_new(work, below(30));

	if (one_in(4))
		work_in_child(below(30));
	doze(2000);
	thread_join(thread);
	doze(20000);
}

/* An emulator changes CPUs only at a timer, so this supplies many, and preempts too. */
void jostle_turn(void)
{
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	wander();
	for (int i = 0; i < 100; i++)
		doze(300);
}

/* perf's count is right too, whenever it had a counter throughout. */
void perf_turn(void)
{
	struct perf_event_attr attr = perf_attr(work_event(), work_levels());
	struct perf_event_attr other = perf_attr(EVENT_CYCLES, USER | KERNEL);
	uint64_t units = below(200), answer[3];
	int fd, others[3];

	other.sample_period = PICK(0, 500000);
	for (size_t i = 0; i < LENGTH(others); i++) {
		/* The module leaves one counter to perf, and a pinned event may keep that. */
		other.pinned = !i;
		others[i] = perf_open(&other, -1, below(get_nprocs_conf()), -1);
	}
	wander();
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	fd = MUST(perf_open(&attr, 0, -1, -1));
	work(units);
	MUST(read(fd, answer, sizeof(answer)));
	if (answer[1] == answer[2])
		check_work(answer[0], units, CALL_OVERHEAD);
	close(fd);
	for (size_t i = 0; i < LENGTH(others); i++)
		close(others[i]);
}

/* A fork storm in a memory cgroup that is kept full of pages to reclaim. */
void memory_turn(void)
{
	static size_t at;
	static char *hog;

	if (!hog) {
		MUST(write_text(CGROUP "/cgroup.procs", "0"));
		hog = mmap(NULL, HOG_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		MUST(madvise(hog, HOG_BYTES, MADV_DONTFORK));
	}
	do {
		MUST(madvise(hog + at, HOG_STEP, MADV_POPULATE_WRITE));
		MUST(madvise(hog + at, HOG_STEP, MADV_FREE));
		at = (at + HOG_STEP) % HOG_BYTES;
	} while (read_number(CGROUP "/memory.current") < CGROUP_BYTES - HOG_STEP);
	fork_storm_turn();
}

void fuzz_turn(void)
{
	int flags = PICK(0, 0, FUZZ_UNPRIVILEGED, slab_can_fail ? FUZZ_FAILING_SLAB : 0);
	uint64_t seed = any_word();
	int status = fuzz(seed, 300, flags, &tally->fuzz);

	if (status)
		fprintf(stderr, "# fuzzing with the seed %lu and the flags %d\n", seed, flags);
	CHECK_EQUAL(status, 0);
}
