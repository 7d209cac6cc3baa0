// SPDX-License-Identifier: MIT
/* Stresses that use the module. */
#include <perfmon/reader.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include "soak.h"

#define MAX_CHILDREN	6

/* Whether a call had its counters. Other stresses may hold them, or have taken the CPU away. */
static bool had(int error)
{
	return error != -EBUSY && error != -ENODEV && !MUST(error);
}

/* A register that is not free just now is an invalid one. */
static bool wrote_pmc(int fd, uint16_t set, uint16_t reg, uint64_t value)
{
	int error = ctx_write_pmc(fd, set, reg, value);

	return error != -EINVAL && had(error);
}

static void rotate_sets(int fd, int nr_sets)
{
	struct pfm_policy_choice choice = { .size = sizeof(choice), .slice_ns = 200000 };

	for (int id = 0; id < nr_sets; id++) {
		MUST(ctx_create_set(fd, id, PFM_SETFL_TIME_SWITCH, 200000 + below(MILLION)));
		MUST(ctx_write_pmc(fd, id, 0, work_selector()));
	}
	if (one_in(2))
		strcpy(choice.name, PFM_DEFAULT_POLICY);
	MUST(call(fd, PFM_IOC_SET_POLICY, &choice));
}

/* Sets that all count the work see the whole of it between them. */
void fork_storm_turn(void)
{
	int fd = MUST(ctx_create(PFM_FL_INHERIT | (one_in(2) ? PFM_FL_PER_THREAD : 0)));
	int nr_sets = 1 + below(4), nr_children = 1 + below(MAX_CHILDREN);
	uint64_t units = 1 + below(40), sum = 0;
	pid_t children[MAX_CHILDREN];

	rotate_sets(fd, nr_sets);
	if (had(ctx_load(fd, 0, PFM_LOAD_START))) {
		for (int i = 0; i < nr_children; i++) {
			bool execs = one_in(6);

			children[i] = fork_mortal();
			if (!children[i])
				_exit(work_in_thread(units) ?: execs ? exec_work(units) : work(units));
		}
		for (int i = 0; i < nr_children; i++)
			CHECK_EQUAL(reap(children[i]), 0);
		MUST(ctx_stop(fd));
		for (int id = 0; id < nr_sets; id++)
			sum += read_pmd(fd, id, 0);
		if (!total_of(fd, 0, 0).head.status)
			check_work(sum, 2 * nr_children * units, nr_children * EXEC_OVERHEAD);
	}
	close(fd);
}

void attach_turn(void)
{
	int fd = counter(PFM_FL_INHERIT | (one_in(2) ? PFM_FL_PER_THREAD : 0), work_selector());
	uint64_t last = 0, began = now_ns();

	wander();
	while (had(ctx_load(fd, bystander, PFM_LOAD_START | PFM_LOAD_PROCESS))) {
		uint64_t count;

		doze(3000);
		count = read_pmd(fd, 0, 0);
		CHECK_WITHIN(count, last, now_ns() - began);
		last = count;
		if (one_in(4))
			break;
		MUST(ctx_unload(fd));
	}
	close(fd);
}

static void check_accounts(int fd, uint64_t period)
{
	struct total total;

	MUST(ctx_stop(fd));
	total = total_of(fd, 0, 0);
	CHECK_EQUAL(overflows(total.pmd), total.pmd.count / period);
}

void tiny_period_turn(void)
{
	uint64_t period = PICK(1, 2, 127, 128, 1 + below(3000));
	struct pfm_create create = {
		.ring_pages = 4,
		.sample_type = one_in(2) ? PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_READ : 0,
	};
	int fd = sampler_with(create, selector(EVENT_PUNCTUAL, 1 + below(3)), period);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, create.ring_pages);

	if (had(ctx_load(fd, 0, PFM_LOAD_START))) {
		known_loop(below(20000));
		wander();
		ring_drain(ring);
		check_accounts(fd, period);
	}
	ring_unmap(ring);
	close(fd);
	doze(5000);
}

/* Nobody reads this ring, and half of the time its reader's words are nonsense. */
void full_ring_turn(void)
{
	uint64_t period = work_events(2 + below(4));
	int fd = sampler(0, 1, work_selector(), period);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 1);
	bool scribbles = one_in(2);

	if (had(ctx_load(fd, 0, PFM_LOAD_START))) {
		for (int i = 0; i < 20; i++) {
			work(25);
			if (scribbles)
				ring->data_tail = ring->data_head - awkward_word();
		}
		check_accounts(fd, period);
		if (!scribbles)
			CHECK_EQUAL(total_of(fd, 0, 0).pmd.sampled, ring_drain(ring));
	}
	ring_unmap(ring);
	close(fd);
}

static void hold_at_each_overflow(pid_t target)
{
	int fd = counter(PFM_FL_NOTIFY_BLOCK | PFM_FL_INHERIT, work_selector());

	MUST(ctx_write_pmd(fd, periodic(work_events(7), PFM_REGFL_OVFL_NOTIFY)));
	while (!had(ctx_load(fd, target, PFM_LOAD_START | PFM_LOAD_PROCESS)))
		doze(1000);
	for (;;) {
		struct pfm_ovfl_msg message;

		MUST(read(fd, &message, sizeof(message)));
		doze(1000);
		ctx_restart(fd);
	}
}

/* A thread that was being held must go on once its monitor is dead. */
void killed_monitor_turn(void)
{
	struct worker worker = worker_new();
	pid_t monitor = fork_mortal();

	if (!monitor)
		hold_at_each_overflow(worker.pid);
	doze(5000);
	worker_begin(worker, one_in(2) ? work : work_in_thread, 200);
	doze(20000);
	MUST(kill(monitor, SIGKILL));
	CHECK_EQUAL(reap(monitor), SIGKILL);
	worker_wait(worker);
	worker_exit(worker);
}

void cpu_context_turn(void)
{
	uint64_t period = 300000 + below(MILLION), began = now_ns();
	int fd = sampler(PFM_FL_SYSTEM_WIDE, 1, selector(EVENT_PUNCTUAL, USER | KERNEL), period);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, 1);

	if (wrote_pmc(fd, 0, 1, USER_INSTRUCTIONS) &&
	    had(ctx_load(fd, below(get_nprocs_conf()), PFM_LOAD_START))) {
		doze(30000);
		ring_drain(ring);
		check_accounts(fd, period);
		CHECK_WITHIN(read_pmd(fd, 0, 1), 0, now_ns() - began);
	}
	ring_unmap(ring);
	close(fd);
	doze(10000);
}

static uint64_t read_either_way(const struct pfm_reader *reader, int fd)
{
	uint64_t values[PFM_MAX_PMDS];

	return pfm_reader_read(reader, values) ? values[0] : read_pmd(fd, 0, 0);
}

void user_read_turn(void)
{
	int fd = counter(0, work_selector());
	struct pfm_reader reader;

	MUST(pfm_reader_open(&reader, fd, &(uint16_t){ 0 }, 1));
	if (had(ctx_load(fd, 0, PFM_LOAD_START))) {
		for (int i = 0; i < 100; i++) {
			uint64_t units = below(4), before = read_either_way(&reader, fd), count;

			work(units);
			count = read_either_way(&reader, fd) - before;
			if (total_of(fd, 0, 0).head.status)
				break;
			check_work(count, units, CALL_OVERHEAD);
			if (one_in(20))
				wander();
		}
	}
	pfm_reader_close(&reader);
	close(fd);
}

/* It keeps coming while the module is being removed and loaded again. */
void latecomer_turn(void)
{
	int fd = ctx_create(PFM_FL_INHERIT);

	if (fd >= 0) {
		if (wrote_pmc(fd, 0, 0, work_selector()))
			had(ctx_load(fd, bystander, PFM_LOAD_START | PFM_LOAD_PROCESS));
		close(fd);
	}
	doze(60000);
}
