// SPDX-License-Identifier: MIT
/*
 * Each allocation and user copy of each step of a context's life fails in turn.
 * The step must fail cleanly or succeed, and the context must then count rightly.
 *
 * Runs on: debug
 */
#include "test.h"

#define FAULTS	"/sys/kernel/debug/"

static struct perf_event_mmap_page *ring;
static struct worker worker;
static long threads;
static int fd;

static int step_open(void)
{
	fd = device_open();
	return fd < 0 ? fd : 0;
}

static int step_info(void)
{
	return call(fd, PFM_IOC_INFO, &(struct pfm_info){ .size = sizeof(struct pfm_info) });
}

static int step_create(void)
{
	struct pfm_create create = {
		.size = sizeof(create),
		.flags = PFM_FL_INHERIT | PFM_FL_PER_THREAD,
		.ring_pages = 2,
		.sample_type = SAMPLE_FIELDS | PERF_SAMPLE_CALLCHAIN,
	};

	return call(fd, PFM_IOC_CREATE, &create);
}

/* Vectors too long for the kernel's stack. */
#define NR_SETS	24

static int change_sets(unsigned long command, int first)
{
	struct pfm_setdesc sets[NR_SETS];

	for (int id = first; id < NR_SETS; id++)
		sets[id] = (struct pfm_setdesc){ id, 0, PFM_SETFL_TIME_SWITCH, 300000 };
	return call_vector(fd, command, sets + first, NR_SETS - first);
}

static int step_create_sets(void)
{
	return change_sets(PFM_IOC_CREATE_SETS, 0);
}

static int step_write_pmcs(void)
{
	struct pfm_pmc pmcs[NR_SETS];

	for (int id = 0; id < NR_SETS; id++)
		pmcs[id] = (struct pfm_pmc){ .reg_set = id, .reg_value = work_selector() };
	return call_vector(fd, PFM_IOC_WRITE_PMCS, pmcs, NR_SETS);
}

static int step_delete_sets(void)
{
	return change_sets(PFM_IOC_DELETE_SETS, 2);
}

static int step_write_pmds(void)
{
	return ctx_write_pmd(fd, periodic(work_events(20), 0));
}

static int step_policy(void)
{
	struct pfm_policy_choice choice = { .size = sizeof(choice), .name = "jitter" };

	return call(fd, PFM_IOC_SET_POLICY, &choice);
}

static int step_map(void)
{
	return ring_try_map(fd, 0, 2, &ring);
}

static int step_load_process(void)
{
	return ctx_load(fd, worker.pid, PFM_LOAD_PROCESS | PFM_LOAD_START);
}

static int step_more_counters(void)
{
	return ctx_write_pmc(fd, 1, 1, work_selector());
}

static int step_unload(void)
{
	return ctx_unload(fd);
}

static int step_load_self(void)
{
	return ctx_load(fd, 0, PFM_LOAD_START);
}

static void *work_a_little(void *unused)
{
	work(50);
	return NULL;
}

static int step_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, work_a_little, NULL))
		return -ENOMEM;
	threads++;
	return -pthread_join(thread, NULL);
}

static int step_results(void)
{
	struct pfm_result results[4];
	struct pfm_reg_id reg = {};
	struct pfm_row rows[4];
	struct pfm_results request = results_request(&reg, rows, results, 4);

	return call(fd, PFM_IOC_READ_RESULTS, &request);
}

static const struct {
	const char *name;
	int (*take)(void);
} steps[] = {
#define STEP(name)	{ #name, step_##name }
	STEP(open), STEP(info), STEP(create), STEP(create_sets), STEP(write_pmcs),
	STEP(delete_sets), STEP(write_pmds), STEP(policy), STEP(map), STEP(load_process),
	STEP(more_counters), STEP(unload), STEP(load_self), STEP(thread), STEP(results),
};

/* Takes a step with its @nth chance of a fault taken. Returns whether it had that many. */
static bool take_with_fault(int step, int nth, int *error)
{
	int control = MUST(open("/proc/thread-self/fail-nth", O_RDWR));
	char text[16] = {};

	MUST(pwrite(control, text, snprintf(text, sizeof(text), "%d", nth), 0));
	*error = steps[step].take();
	/* The copies of this read are chances too, and then the step had none left. */
	if (pread(control, text, sizeof(text), 0) < 0)
		text[0] = '1';
	while (pwrite(control, "0", 1, 0) < 0)
		;
	close(control);
	return text[0] == '0';
}

static bool live(struct __test_metadata *_metadata, int faulty_step, int nth, int *missed)
{
	struct total total;
	bool hit = false;
	int error;

	threads = 0;
	let_leases_lapse();
	for (int step = 0; step < ARRAY_SIZE(steps); step++) {
		if (step == faulty_step) {
			hit = take_with_fault(step, nth, &error);
			if (!error)
				continue;
			EXPECT_TRUE(error == -ENOMEM || error == -EFAULT)
				TH_LOG("the step gave %d", error);
		}
		ASSERT_EQ(0, steps[step].take())
			TH_LOG("%s, after fault %d of %s", steps[step].name, nth,
			       steps[faulty_step].name);
	}
	work(50);
	ASSERT_EQ(0, ctx_stop(fd));
	total = total_of(fd, 0, 0);
	EXPECT_WORK(total.pmd.count + total_of(fd, 1, 0).pmd.count,
		    50 * (1 + threads - total.head.threads_missed), 2 * TASK_OVERHEAD);
	EXPECT_EQ(total.head.threads_missed ? PFM_STATUS_GAPS : 0, total.head.status);
	/* Each thread is left with a part of a period. */
	EXPECT_LE(total.pmd.count / work_events(20) - overflows(total.pmd), threads);
	*missed += total.head.threads_missed;
	ring_unmap(ring);
	close(fd);
	return hit;
}

static long add_thread(long unused)
{
	return !thread_new(sleep_forever, 0);
}

TEST_F_TIMEOUT(kmod, every_allocation_fails_in_turn, 0)
{
	int faults = 0, missed = 0;

	MUST(change_setting(FAULTS "failslab/ignore-gfp-wait", "N"));
	MUST(change_setting(FAULTS "failslab/verbose", "0"));
	MUST(change_setting(FAULTS "fail_page_alloc/ignore-gfp-wait", "N"));
	MUST(change_setting(FAULTS "fail_page_alloc/ignore-gfp-highmem", "N"));
	MUST(change_setting(FAULTS "fail_page_alloc/min-order", "0"));
	MUST(change_setting(FAULTS "fail_page_alloc/verbose", "0"));
	MUST(change_setting(FAULTS "fail_usercopy/verbose", "0"));
	worker = worker_new();
	worker_run(worker, add_thread, 0);
	for (int step = 0; step < ARRAY_SIZE(steps); step++) {
		for (int nth = 1; live(_metadata, step, nth, &missed); nth++) {
			ASSERT_TRUE(__test_passed(_metadata))
				TH_LOG("at fault %d of %s", nth, steps[step].name);
			faults++;
		}
	}
	TH_LOG("%d faults", faults);
	EXPECT_GE(faults, ARRAY_SIZE(steps));
	/* A new thread that cannot be followed is reported. */
	EXPECT_GE(missed, 1);
}

TEST_HARNESS_MAIN
