// SPDX-License-Identifier: GPL-2.0
/*
 * We rely on perf's internals and on register layouts. Try them on a known loop
 * before anybody is given a number.
 */
#include <linux/delay.h>
#include <linux/workqueue.h>

#include "pmu/slot.h"

#define LOOPS		50000
#define EXPECTED	(2 * LOOPS)
#define SLACK		(EXPECTED / 20)	/* our own instructions, in a debug kernel */
#define LOOP_TRIES	64
#define TRIES		3
#define OVERFLOW_WAIT_MS 100

static void note_overflow(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	WRITE_ONCE(*(bool *)event->overflow_handler_context, true);
}

static u64 count_loop(struct perf_event *event, const struct pfm_selector *selector, u64 period)
{
	u64 before, after;

	local_irq_disable();
	if (!pfm_slot_placed(event)) {
		local_irq_enable();
		return 0;
	}
	pmu_select(event, selector->bits);
	before = pfm_slot_arm(event, period);
	pmu_known_loop(LOOPS);
	pfm_slot_read(event, &after);
	local_irq_enable();
	return after - before;
}

/* NMIs, the firmware and a hypervisor add to a count, and on a busy machine to most. */
static u64 count_undisturbed(struct perf_event *event, const struct pfm_selector *selector, u64 most)
{
	unsigned int tries = LOOP_TRIES;
	u64 count;

	do {
		count = count_loop(event, selector, PFM_MAX_PERIOD);
	} while (count > most && --tries);
	return count;
}

static unsigned int examine(struct perf_event *event, bool *overflowed)
{
	struct pfm_selector kernel = {}, user = {};
	u64 count;
	int waited;

	if (pmu_filter(pmu_instructions(PFM_LEVEL_KERNEL), &kernel) ||
	    pmu_filter(pmu_instructions(PFM_LEVEL_USER), &user))
		return PFM_PMU_ABSENT;

	count = count_undisturbed(event, &kernel, EXPECTED + SLACK);
	if (count < EXPECTED - SLACK || count > EXPECTED + SLACK)
		return PFM_PMU_MISCOUNTS;
	if (count_undisturbed(event, &user, SLACK) > SLACK)
		return PFM_PMU_IGNORES_SELECTOR;

	count_loop(event, &kernel, LOOPS);
	for (waited = 0; !READ_ONCE(*overflowed); waited += 20) {
		if (waited >= OVERFLOW_WAIT_MS)
			return PFM_PMU_NO_OVERFLOW;
		msleep(20);
	}
	return PFM_PMU_READY;
}

static long check_this_cpu(void *unused)
{
	bool overflowed = false;
	struct perf_event *event;
	unsigned int state;

	event = pfm_slot_create(raw_smp_processor_id(), -1, false, note_overflow, &overflowed);
	if (IS_ERR(event))
		return PFM_PMU_BUSY;
	state = examine(event, &overflowed);
	if (!pfm_slot_placed(event))
		state = PFM_PMU_BUSY;
	perf_event_release_kernel(event);
	return state;
}

/* The caller keeps @cpu online. */
unsigned int pfm_pmu_check(int cpu)
{
	unsigned int state, tries = TRIES;

	do {
		state = work_on_cpu(cpu, check_this_cpu, NULL);
	} while (state != PFM_PMU_READY && --tries);
	return state;
}
