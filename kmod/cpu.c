// SPDX-License-Identifier: GPL-2.0
/* What happens to all of a CPU's targets at once: a new grant, the timer, a refresh. */
#include <linux/hash.h>

#include "mux.h"
#include "overflow.h"
#include "place.h"

/* The timer runs on the kernel's clock, not ours. Do not fire again for this little. */
#define TIMER_SLACK_NS	1000

/* A timer that is no later than this shows that the two clocks still agree. */
#define TIMER_PUNCTUAL_NS 4000

#define PROBE_SLOW_NS	(PFM_MIN_SLICE_NS * 4 / 5)
#define PROBE_BITS	23	/* 8 to 17 ms from one to the next */

/* After a slow probe, the timer waits at least so many times as long as that took. */
#define RESPITE_FACTOR	3
#define MAX_RESPITE_NS	NSEC_PER_MSEC

DEFINE_PER_CPU_ALIGNED(struct pfm_cpu, pfm_cpus);

#define for_each_target_on(target, cpu) \
	for (target = (cpu)->targets; target; target = target->next)

static void pause_all(struct pfm_cpu *cpu)
{
	struct pfm_target *target;

	for_each_target_on(target, cpu)
		pfm_target_pause(cpu, target, NULL);
}

static void resume_all(struct pfm_cpu *cpu)
{
	struct pfm_target *target;

	for_each_target_on(target, cpu)
		pfm_target_resume(cpu, target);
}

static void wake_for_budget(struct pfm_cpu *cpu)
{
	if (cpu->throttled_until || cpu->awaits_timer)
		pfm_cpu_wake_by(cpu, cpu->throttled_until ?: pmu_clock());
}

void pfm_cpu_granted(void *arg)
{
	struct pfm_cpu *cpu = pfm_cpu_enter();
	const struct pfm_grant *grant = arg;
	unsigned int slot;

	pause_all(cpu);
	pfm_for_each_bit(slot, grant->slots) {
		cpu->slots[slot].event = grant->events[slot];
		cpu->epochs[slot] = grant->epochs[slot];
	}
	cpu->soiled |= grant->slots & ~cpu->granted;
	cpu->granted = grant->slots;
	cpu->gap = grant->gap;
	cpu->stamp = 0;
	/* The CPU may be going offline, and its timer must not move to another, nor start again. */
	if (!grant->slots) {
		hrtimer_try_to_cancel(&cpu->timer);
		cpu->timer_due = U64_MAX;
		cpu->respite = 0;
		cpu->next_probe = 0;
		cpu->not_before = 0;
		cpu->throttled_until = 0;
		cpu->awaits_timer = false;
	}
	resume_all(cpu);
	wake_for_budget(cpu);
	pfm_cpu_exit(cpu);
}

/*
 * Do what the overflow handler could not. Pausing a target settles its
 * overflows, and resuming it sets its periods and the timer afresh.
 */
static void refresh(struct irq_work *work)
{
	struct pfm_cpu *cpu = pfm_cpu_enter();
	u64 start = pmu_clock();
	unsigned int slot;

	pause_all(cpu);
	pfm_for_each_bit(slot, cpu->granted)
		pfm_slot_unthrottle(cpu->slots[slot].event);
	resume_all(cpu);
	/* A short period that counts the kernel ends again before this does, and asks for another. */
	pfm_overflow_charge(cpu, pmu_clock() - start);
	wake_for_budget(cpu);
	pfm_cpu_exit(cpu);
}

static u64 ns_until(u64 due)
{
	return clamp_t(s64, due - pmu_clock(), TIMER_SLACK_NS, (s64)NSEC_PER_SEC * 3600);
}

void pfm_cpu_start_timer(struct pfm_cpu *cpu, u64 due)
{
	due = max(due, cpu->not_before);
	if (due >= cpu->timer_due)
		return;
	if (in_nmi()) {
		irq_work_queue(&cpu->refresh);
	} else if (cpu->gap != PFM_GAP_OFFLINE) {
		cpu->timer_due = due;
		hrtimer_start(&cpu->timer, ns_until(due), HRTIMER_MODE_REL_PINNED_HARD);
	}
}

static noinline void review_throttle(struct pfm_cpu *cpu, u64 soon)
{
	if (cpu->throttled_until > soon) {
		cpu->timer_due = cpu->throttled_until;
		return;
	}
	pause_all(cpu);
	cpu->throttled_until = 0;
	resume_all(cpu);
}

static void probe_arrives(struct irq_work *work)
{
	struct pfm_cpu *cpu = container_of(work, struct pfm_cpu, probe);
	u64 took = pmu_clock() - cpu->probed_at;

	if (took < PROBE_SLOW_NS) {
		cpu->respite = 0;
	} else if (cpu->respite) {
		cpu->respite = min_t(u64, took * RESPITE_FACTOR, MAX_RESPITE_NS);
	} else {
		/* Once may be chance. This lengthens nothing, but has the next firing probe again. */
		cpu->respite = PROBE_SLOW_NS;
		cpu->next_probe = 0;
	}
}

/*
 * Where our interrupt outlasts a slice, the next is due before it has returned. But a
 * timer is late for other reasons too, so we probe: another interrupt can only follow this.
 */
static noinline void restart_late(struct pfm_cpu *cpu)
{
	u64 now = pmu_clock();

	cpu->not_before = now + cpu->respite;
	cpu->timer_due = max(cpu->timer_due, cpu->not_before);
	hrtimer_set_expires(&cpu->timer, ktime_add_ns(ktime_get_boottime(),
						      ns_until(cpu->timer_due)));
	if (now < cpu->next_probe)
		return;
	/* At random, lest its cost be always one set's. */
	cpu->next_probe = now + BIT(PROBE_BITS) + hash_64(now, PROBE_BITS);
	cpu->probed_at = now;
	irq_work_queue(&cpu->probe);
}

static enum hrtimer_restart timer_fires(struct hrtimer *timer)
{
	struct pfm_cpu *cpu = pfm_cpu_enter();
	u64 soon = pmu_clock() + TIMER_SLACK_NS, was_due = cpu->timer_due;
	struct pfm_target *target;
	u32 unmoved;

	cpu->in_timer = true;
	cpu->awaits_timer = false;
	cpu->timer_due = U64_MAX;
	if (unlikely(cpu->throttled_until))
		review_throttle(cpu, soon);
	for_each_target_on(target, cpu) {
		if (target->activity != PFM_COUNTING || !target->slice_end)
			continue;
		if (pfm_target_slice_due(target) > soon) {
			pfm_cpu_wake_by(cpu, pfm_target_slice_due(target));
			continue;
		}
		/* Counters of user mode stand still while we are here. */
		unmoved = target->set->levels & PFM_LEVEL_KERNEL ? 0 : target->slots;
		/* Settling an overflow may have switched sets already. */
		if (pfm_pause_plainly(cpu, target) || !pfm_target_pause_rarely(cpu, target, NULL))
			pfm_mux_switch(cpu, target);
		if (!target->idle)
			pfm_place(cpu, target, unmoved);
	}
	cpu->in_timer = false;
	pfm_cpu_exit(cpu);

	if (cpu->timer_due == U64_MAX)
		return HRTIMER_NORESTART;
	if (likely(((soon - was_due) | cpu->respite) < TIMER_PUNCTUAL_NS &&
		   cpu->timer_due - soon < NSEC_PER_SEC))
		hrtimer_add_expires_ns(timer, cpu->timer_due - was_due);
	else
		restart_late(cpu);
	return HRTIMER_RESTART;
}

void pfm_cpus_init(void)
{
	struct pfm_cpu *cpu;
	int id;

	for_each_possible_cpu(id) {
		cpu = per_cpu_ptr(&pfm_cpus, id);
		cpu->id = id;
		cpu->gap = PFM_GAP_BUSY;
		cpu->timer_due = U64_MAX;
		cpu->refresh = IRQ_WORK_INIT_HARD(refresh);
		cpu->probe = IRQ_WORK_INIT_HARD(probe_arrives);
		/* Each clock has a tree of timers, and in this one's ours is mostly alone. */
		hrtimer_setup(&cpu->timer, timer_fires, CLOCK_BOOTTIME,
			      HRTIMER_MODE_REL_PINNED_HARD);
	}
}

void pfm_cpus_exit(void)
{
	int id;

	for_each_possible_cpu(id) {
		irq_work_sync(&per_cpu_ptr(&pfm_cpus, id)->refresh);
		hrtimer_cancel(&per_cpu_ptr(&pfm_cpus, id)->timer);
		irq_work_sync(&per_cpu_ptr(&pfm_cpus, id)->probe);
	}
}
