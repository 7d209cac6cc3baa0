// SPDX-License-Identifier: MIT
/* Contexts that are loaded before the stresses begin, and must be right at every turn. */
#include "soak.h"

#define PERIOD_UNITS	37
#define SAMPLED		1
#define UNIT_NS		9000	/* the least that a unit of work takes */

void check_work(uint64_t count, uint64_t units, uint64_t overhead)
{
	CHECK_WITHIN(count, work_events(units), work_events(units) + (work_is_exact() ? 0 : overhead));
}

/*
 * perf can evict or misplace a counter, and the module then says for how long.
 * Returns how many events that could have cost since the last call.
 */
static uint64_t excused_events(int fd)
{
	static uint64_t reported;
	static bool in_gap;
	struct total total = total_of(fd, 0, 0);
	uint64_t time = total.row.time_uncounted + total.pmd.time_missed - reported;

	CHECK_EQUAL(total.head.threads_missed, 0);
	/* One gap can last until the lease's next upkeep, which is many turns. */
	tally->gaps += time && !in_gap;
	in_gap = time;
	reported += time;
	return time ? work_events(time / UNIT_NS + 1) : 0;
}

static void check_count(int fd, uint64_t count, uint64_t truth, uint64_t overhead)
{
	uint64_t excused = excused_events(fd);

	CHECK_WITHIN(count, truth > excused ? truth - excused : 0, truth + overhead);
}

/* With the same instructions around the work each time. */
static __attribute__((noinline)) uint64_t count_work(int fd, uint64_t units)
{
	uint64_t before = read_pmd(fd, 0, 0);

	work(units);
	return read_pmd(fd, 0, 0) - before;
}

/* A thread that counts and samples itself, to the instruction. */
void sentinel_turn(void)
{
	uint64_t units = 1 + below(300), period = work_events(PERIOD_UNITS), count;
	static struct perf_event_mmap_page *ring;
	static uint64_t overhead, samples;
	struct pfm_result result;
	static int fd;

	if (!ring) {
		struct pfm_pmd pmd = periodic(period, 0);

		fd = MUST(ctx_create_with((struct pfm_create){ .ring_pages = 1 }));
		ring = ring_map(fd, 0, 1);
		pmd.reg_num = SAMPLED;
		MUST(ctx_write_pmc(fd, 0, 0, work_selector()));
		MUST(ctx_write_pmc(fd, 0, SAMPLED, work_selector()));
		MUST(ctx_write_pmd(fd, pmd));
		MUST(ctx_load(fd, 0, PFM_LOAD_START));
		count = count_work(fd, 1);
		check_work(count, 1, CALL_OVERHEAD);
		overhead = count - work_events(1);
	}
	wander();
	check_count(fd, count_work(fd, units), work_events(units) + overhead, 0);

	MUST(ctx_stop(fd));
	result = total_of(fd, 0, SAMPLED).pmd;
	samples += ring_drain(ring);
	CHECK_EQUAL(overflows(result), result.count / period);
	CHECK_EQUAL(result.sampled, samples);
	MUST(ctx_start(fd));
	doze(2000);
}

/* A process whose threads and children inherit its counter. */
void family_turn(void)
{
	uint64_t units = below(50), before;
	static int fd;

	if (!fd) {
		fd = counter(PFM_FL_INHERIT, work_selector());
		MUST(ctx_load(fd, 0, PFM_LOAD_START));
	}
	wander();
	before = read_pmd(fd, 0, 0);
	work_in_child(units);
	work_in_thread(units);
	check_count(fd, read_pmd(fd, 0, 0) - before, work_events(2 * units),
		    work_is_exact() ? 0 : 2 * TASK_OVERHEAD);
	doze(10000);
}
