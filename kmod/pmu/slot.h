/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A slot is a pinned perf event whose counter we drive. These keep the driver's
 * own books in order, so that it can stop, move and restart the slot at will.
 * They run on the slot's CPU with interrupts off.
 */
#ifndef PFM_SLOT_H
#define PFM_SLOT_H

#include "pmu/pmu.h"

/* Whether it has a counter. An older pinned event can take that away. */
static __always_inline bool pfm_slot_placed(const struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE;
}

/* A 64-bit running total. Returns false if the slot stands still. */
static __always_inline bool pfm_slot_read(struct perf_event *event, u64 *total)
{
	u64 count, elapsed;

	/* An NMI may fold the counter into count, and then reload it. */
	do {
		count = local64_read(&event->count);
		if (unlikely(READ_ONCE(event->hw.state))) {
			*total = local64_read(&event->count);
			return false;
		}
		elapsed = pmu_elapsed(pmu_read(event), local64_read(&event->hw.prev_count));
	} while (unlikely(count != local64_read(&event->count)));
	*total = count + elapsed;
	return true;
}

/* The running total at which it will interrupt. */
static __always_inline u64 pfm_slot_deadline(struct perf_event *event)
{
	return local64_read(&event->count) + local64_read(&event->hw.period_left);
}

/* The period that the driver reloads after the next interrupt. */
static __always_inline void pfm_slot_set_reload(struct perf_event *event, u64 period)
{
	WRITE_ONCE(event->hw.sample_period, period);
}

/*
 * Interrupt after @left events. This restarts the running total, which it returns.
 *
 * An NMI meanwhile makes it try again. A tiny period that counts the kernel could
 * end in that try, and so in every one, so each allows only longer periods.
 */
static inline u64 pfm_slot_arm(struct perf_event *event, u64 left)
{
	u64 count, least = PFM_MIN_PERIOD;

	for (;;) {
		count = local64_read(&event->count);
		local64_set(&event->hw.period_left, left);
		if (unlikely(READ_ONCE(event->hw.state)))
			return local64_read(&event->count);
		local64_set(&event->hw.prev_count, -left);
		pmu_write(event, -left);
		if (likely(count == local64_read(&event->count)))
			return count;
		least = min(2 * least, PFM_MAX_PERIOD);
		left = max(left, least);
	}
}

/* Whether an NMI may have found perf halfway through updating its events. */
static __always_inline bool pfm_slot_unsteady(struct perf_event *event)
{
	return in_nmi() && raw_spin_is_locked(&event->ctx->lock);
}

/*
 * perf stops a slot that interrupts too often, which would stop its count. We
 * keep that limit ourselves, so the handler wipes perf's tally. That fails if
 * the limit is one interrupt a tick: then this returns false, and the slot
 * needs pfm_slot_unthrottle() once the handler is over.
 */
static __always_inline bool pfm_slot_forgive(struct perf_event *event)
{
	if (unlikely(event->hw.interrupts == U64_MAX))
		return false;
	event->hw.interrupts = 0;
	return true;
}

static inline void pfm_slot_unthrottle(struct perf_event *event)
{
	struct pmu *pmu = event->pmu;

	if (event->hw.interrupts != U64_MAX || !pfm_slot_placed(event))
		return;
	event->hw.interrupts = 0;
	pmu->pmu_disable(pmu);
	pmu->stop(event, PERF_EF_UPDATE);
	pmu->start(event, PERF_EF_RELOAD);
	pmu->pmu_enable(pmu);
}

/* Make one, for the fixed counter @fixed or, with -1, a general one. Sleeps. */
static inline struct perf_event *pfm_slot_create(int cpu, int fixed, bool disabled,
						 perf_overflow_handler_t handler, void *context)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_period = PFM_MAX_PERIOD,
		.disabled = disabled,
		.pinned = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_guest = 1,
	};
	struct perf_event *event;

	pmu_slot_attr(&attr, fixed);
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, handler, context);
	if (!IS_ERR(event))
		pmu_slot_made(event, fixed);
	return event;
}

#endif
