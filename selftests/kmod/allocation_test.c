// SPDX-License-Identifier: MIT
/*
 * Each allocation and user copy of each step of a context's life fails in turn.
 * The step must fail cleanly or succeed, and the context must then count rightly.
 *
 * Runs on: debug
 */
#include "test.h"
#include "view.h"

#define FAULTS	"/sys/kernel/debug/"

/* The kernel's caches give a step fewer chances in one life than in the next. */
#define PATIENCE	3

static struct perf_event_mmap_page *ring;
static struct worker worker;
static struct pfm_reader reader;
static long threads, missed;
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

static int step_create_plain(void)
{
	return call(fd, PFM_IOC_CREATE, &(struct pfm_create){ .size = sizeof(struct pfm_create) });
}

static int step_write_pmc(void)
{
	return ctx_write_pmc(fd, 0, 0, work_selector());
}

static int step_map_view(void)
{
	return view_try_map(fd, 1, &reader);
}

static int step_create_for_cpu(void)
{
	struct pfm_create create = {
		.size = sizeof(create),
		.flags = PFM_FL_SYSTEM_WIDE,
		.ring_pages = 2,
		.sample_type = SAMPLE_FIELDS,
	};

	return call(fd, PFM_IOC_CREATE, &create);
}

static int step_load_cpu(void)
{
	return ctx_load(fd, sched_getcpu(), PFM_LOAD_START);
}

static int step_second_counter(void)
{
	return ctx_write_pmc(fd, 0, 1, work_selector());
}

struct step {
	const char *name;
	int (*take)(void);
};

#define STEP(name)	{ #name, step_##name }

static const struct step with_threads[] = {
	STEP(open), STEP(info), STEP(create), STEP(create_sets), STEP(write_pmcs),
	STEP(delete_sets), STEP(write_pmds), STEP(policy), STEP(map), STEP(load_process),
	STEP(more_counters), STEP(unload), STEP(load_self), STEP(thread), STEP(results), {},
};

static const struct step view_then_load[] = {
	STEP(open), STEP(create_plain), STEP(write_pmc), STEP(map_view), STEP(load_self), {},
};

static const struct step load_then_view[] = {
	STEP(open), STEP(create_plain), STEP(write_pmc), STEP(load_self), STEP(map_view), {},
};

static const struct step on_a_cpu[] = {
	STEP(open), STEP(create_for_cpu), STEP(write_pmc), STEP(write_pmds), STEP(map),
	STEP(load_cpu), STEP(second_counter), STEP(results), {},
};

/* Takes a step with its @nth chance of a fault taken. Returns whether it had that many. */
static bool take_with_fault(const struct step *step, int nth, int *error)
{
	int control = MUST(open("/proc/thread-self/fail-nth", O_RDWR));
	char text[16] = {};

	MUST(pwrite(control, text, snprintf(text, sizeof(text), "%d", nth), 0));
	*error = step->take();
	/* The copies of this read are chances too, and then the step had none left. */
	if (pread(control, text, sizeof(text), 0) < 0)
		text[0] = '1';
	while (pwrite(control, "0", 1, 0) < 0)
		;
	close(control);
	return text[0] == '0';
}

typedef void ending_fn(struct __test_metadata *_metadata, bool hit);

static bool live(struct __test_metadata *_metadata, const struct step *steps,
		 const struct step *faulty, int nth, ending_fn *end)
{
	bool hit = false;
	int error;

	let_leases_lapse();
	for (const struct step *step = steps; step->name; step++) {
		if (step == faulty) {
			hit = take_with_fault(step, nth, &error);
			if (!error)
				continue;
			EXPECT_TRUE(error == -ENOMEM || error == -EFAULT)
				TH_LOG("the step gave %d", error);
		}
		ASSERT_EQ(0, step->take())
			TH_LOG("%s, after fault %d of %s", step->name, nth, faulty->name);
	}
	work(50);
	end(_metadata, hit);
	close(fd);
	return hit;
}

/* Returns the number of faults. */
static int fail_step(struct __test_metadata *_metadata, const struct step *steps,
		     const struct step *step, ending_fn *end)
{
	int faults = 0;

	for (int nth = 1, last_hit = 0; nth <= last_hit + PATIENCE; nth++) {
		if (live(_metadata, steps, step, nth, end)) {
			last_hit = nth;
			faults++;
		}
		ASSERT_TRUE(__test_passed(_metadata))
			TH_LOG("at fault %d of %s", nth, step->name);
	}
	return faults;
}

static void fail_each(struct __test_metadata *_metadata, const struct step *steps, ending_fn *end)
{
	const struct step *step;
	int faults = 0;

	MUST(change_setting(FAULTS "failslab/ignore-gfp-wait", "N"));
	MUST(change_setting(FAULTS "failslab/verbose", "0"));
	MUST(change_setting(FAULTS "fail_page_alloc/ignore-gfp-wait", "N"));
	MUST(change_setting(FAULTS "fail_page_alloc/ignore-gfp-highmem", "N"));
	MUST(change_setting(FAULTS "fail_page_alloc/min-order", "0"));
	MUST(change_setting(FAULTS "fail_page_alloc/verbose", "0"));
	MUST(change_setting(FAULTS "fail_usercopy/verbose", "0"));
	for (step = steps; step->name; step++)
		faults += fail_step(_metadata, steps, step, end);
	TH_LOG("%d faults", faults);
	EXPECT_GE(faults, step - steps);
}

static void end_with_threads(struct __test_metadata *_metadata, bool hit)
{
	struct total total;

	ASSERT_EQ(0, ctx_stop(fd));
	total = total_of(fd, 0, 0);
	EXPECT_WORK(total.pmd.count + total_of(fd, 1, 0).pmd.count,
		    50 * (1 + threads - total.head.threads_missed), 2 * TASK_OVERHEAD);
	EXPECT_EQ(total.head.threads_missed ? PFM_STATUS_GAPS : 0, total.head.status);
	/* Each thread is left with a part of a period. */
	EXPECT_LE(total.pmd.count / work_events(20) - overflows(total.pmd), threads);
	missed += total.head.threads_missed;
	threads = 0;
	ring_unmap(ring);
}

static long add_thread(long unused)
{
	return !thread_new(sleep_forever, 0);
}

TEST_F_TIMEOUT(kmod, every_allocation_fails_in_turn, 0)
{
	const struct step *thread = with_threads;

	worker = worker_new();
	worker_run(worker, add_thread, 0);
	fail_each(_metadata, with_threads, end_with_threads);
	/* Ours come last among a clone's allocations, so a sweep can pass them by. */
	while (thread->take != step_thread)
		thread++;
	for (int sweep = 0; sweep < 8 && missed < 2; sweep++)
		fail_step(_metadata, with_threads, thread, end_with_threads);
	/* A new thread that cannot be followed is reported. */
	EXPECT_GE(missed, 1);
}

/* A view whose hooks could not be had is not live, and its reader makes the call. */
static void end_with_view(struct __test_metadata *_metadata, bool hit)
{
	uint64_t value;

	if (pfm_reader_read(&reader, &value))
		EXPECT_WORK(value, 50, 2 * TASK_OVERHEAD);
	else
		EXPECT_TRUE(hit);
	EXPECT_WORK(read_pmd(fd, 0, 0), 50, 2 * TASK_OVERHEAD);
	view_unmap(&reader);
}

TEST_F_TIMEOUT(kmod, and_those_of_a_view, 0)
{
	MUST(change_setting(USER_ACCESS, "1"));
	fail_each(_metadata, view_then_load, end_with_view);
}

TEST_F_TIMEOUT(kmod, and_those_of_a_view_of_a_loaded_context, 0)
{
	MUST(change_setting(USER_ACCESS, "1"));
	fail_each(_metadata, load_then_view, end_with_view);
}

static void end_on_cpu(struct __test_metadata *_metadata, bool hit)
{
	struct total total;

	ASSERT_EQ(0, ctx_stop(fd));
	total = total_of(fd, 0, 0);
	EXPECT_WORK(total.pmd.count, 50, 2 * TASK_OVERHEAD);
	EXPECT_WORK(read_pmd(fd, 0, 1), 50, 2 * TASK_OVERHEAD);
	EXPECT_EQ(0, total.head.status);
	EXPECT_EQ(2, overflows(total.pmd));
	EXPECT_EQ(total.pmd.sampled, ring_drain(ring));
	ring_unmap(ring);
}

TEST_F_TIMEOUT(kmod, and_those_of_a_cpu_context, 0)
{
	MUST(pin(0, 0));
	fail_each(_metadata, on_a_cpu, end_on_cpu);
}

TEST_HARNESS_MAIN
