// SPDX-License-Identifier: MIT
/* Contexts that are loaded before the stresses begin, and must be right at every turn. */
#include "soak.h"

#define PERIOD_UNITS	37

void check_work(uint64_t count, uint64_t units, uint64_t overhead)
{
	CHECK_WITHIN(count, work_events(units), work_events(units) + (work_is_exact() ? 0 : overhead));
}

/* The same instructions around the work each time. */
static __attribute__((noinline)) uint64_t excess_over(int fd, uint64_t units)
{
	uint64_t before = read_pmd(fd, 0, 0);

	work(units);
	return read_pmd(fd, 0, 0) - before - work_events(units);
}

/* A thread that counts and samples itself, to the instruction. */
void sentinel_turn(void)
{
	static struct perf_event_mmap_page *ring;
	static uint64_t excess, samples;
	static int fd;
	struct total total;
	uint64_t seen;

	if (!ring) {
		fd = sampler(0, 1, work_selector(), work_events(PERIOD_UNITS));
		ring = ring_map(fd, 0, 1);
		MUST(ctx_write_pmc(fd, 0, 1, work_selector()));
		MUST(ctx_write_pmd(fd, (struct pfm_pmd){}));
		MUST(ctx_write_pmd(fd, (struct pfm_pmd){
			.reg_num = 1,
			.reg_value = -work_events(PERIOD_UNITS),
			.reg_short_reset = -work_events(PERIOD_UNITS),
		}));
		MUST(ctx_load(fd, 0, PFM_LOAD_START));
		excess = excess_over(fd, 1);
		CHECK_WITHIN(excess, 0, work_is_exact() ? 0 : CALL_OVERHEAD);
	}
	wander();
	seen = excess_over(fd, 1 + below(300));

	MUST(ctx_stop(fd));
	total = total_of(fd, 0, 1);
	samples += ring_drain(ring);
	CHECK_EQUAL(total.head.gaps, 0);
	CHECK_EQUAL(seen, excess);
	CHECK_EQUAL(overflows(total.pmd), total.pmd.count / work_events(PERIOD_UNITS));
	CHECK_EQUAL(total.pmd.sampled, samples);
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
	check_work(read_pmd(fd, 0, 0) - before, 2 * units, 2 * TASK_OVERHEAD);
	doze(10000);
}
