// SPDX-License-Identifier: GPL-2.0
/*
 * Overflow. The interrupt is only a prompt: what has overflowed, and how often,
 * is decided from the 64-bit counts. All of this may run in an NMI.
 */
#include "mux.h"
#include "notify.h"
#include "overflow.h"
#include "sample.h"
#include "switch.h"
#include "sysctl.h"
#include "thread.h"
#include "view.h"

/*
 * A PMD that counts the kernel counts its own interrupts, and could feed itself
 * for ever below any limit on their rate. So our share of the time is capped
 * too, low enough to leave room for the entry and the driver, which we cannot time.
 * Where they are slower still, as under a hypervisor, the CPU's timer starves.
 */
#define HANDLER_SHARE	16
#define STARVED_PAUSE	4	/* times as long as it did */

static unsigned int interval_ns __read_mostly = NSEC_PER_SEC / 100000;

/* The administrator's limit, which perf also lowers when interrupts are slow. */
void pfm_overflow_update_rate(void)
{
	WRITE_ONCE(interval_ns, NSEC_PER_SEC / max(pfm_sysctl(PFM_SYSCTL_SAMPLE_RATE), 1));
}

/* SplitMix64. */
static u64 next_random(u64 *state)
{
	u64 z = *state += 0x9e3779b97f4a7c15ULL;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
	return z ^ z >> 31;
}

static u64 randomise(const struct pfm_reg *reg, struct pfm_counter *counter, u64 reset)
{
	u64 random = next_random(&counter->random), mask = reg->random_mask;
	/* Half of an odd mask is no whole number: round it up half of the time. */
	u64 value = reset - (random & mask) + mask / 2 + (random >> 63 & mask);

	return pfm_is_period(value) ? value : U64_MAX;
}

static __always_inline u64 draw(const struct pfm_reg *reg, struct pfm_counter *counter, u64 reset)
{
	if (reg->flags & PFM_REGFL_RANDOM && pfm_is_period(reset))
		return randomise(reg, counter, reset);
	return reset;
}

static void set_value(struct pfm_set_state *state, unsigned int pmd, u64 value)
{
	struct pfm_counter *counter = &state->counters[pmd];

	counter->wrap = counter->count - value;
	counter->last_reset = value;
	state->armed = (state->armed & ~BIT(pmd)) | pfm_is_period(value) << pmd;
}

/* Apply what was last written to a PMD. A plain value is the first target's alone. */
void pfm_counter_write(struct pfm_target *target, const struct pfm_set *set, unsigned int pmd)
{
	struct pfm_set_state *state = pfm_state_of(target, set);
	u64 value = READ_ONCE(set->regs[pmd].value);

	if (target->role == PFM_ROLE_REST ||
	    (target->role == PFM_ROLE_OTHER && !pfm_is_period(value)))
		value = 0;
	set_value(state, pmd, value);
	state->counters[pmd].overflows = 0;
	state->counters[pmd].random = set->regs[pmd].random_seed + ((u64)target->birth << 32);
}

static void reset(const struct pfm_set *set, struct pfm_set_state *state, u32 pmds, bool long_one)
{
	const struct pfm_reg *reg;
	unsigned int pmd;

	pfm_for_each_bit(pmd, pmds) {
		reg = &set->regs[pmd];
		set_value(state, pmd, draw(reg, &state->counters[pmd],
					   long_one ? reg->long_reset : reg->short_reset));
	}
}

/*
 * Load a reset into a PMD that has wrapped, keeping the events since.
 * Returns the events from the last reset to the last wrap.
 */
static __always_inline u64 reload(const struct pfm_reg *reg, struct pfm_set_state *state,
				  unsigned int pmd, u64 value)
{
	struct pfm_counter *counter = &state->counters[pmd];
	u64 period = -value, events = -counter->last_reset, beyond, skipped;

	if (unlikely(!pfm_is_period(value))) {
		state->armed &= ~BIT(pmd);
		counter->wrap -= value;
		counter->last_reset = value;
		return events;
	}
	for (;;) {
		counter->last_reset = draw(reg, counter, value);
		counter->wrap -= counter->last_reset;
		beyond = counter->count - counter->wrap;
		if (likely(pfm_is_period(beyond)))
			return events;
		/* That period has passed too, and perhaps millions more. */
		skipped = div64_u64(beyond, period);
		counter->wrap += skipped * period;
		counter->throttled += skipped + 1;
		events += skipped * period - counter->last_reset;
	}
}

static __always_inline void sample(struct pfm_cpu *cpu, struct pfm_target *target,
				   unsigned int pmd, struct pt_regs *regs)
{
	struct pfm_counter *counter = &target->state->counters[pmd];
	const struct pfm_reg *reg = &target->set->regs[pmd];
	u64 value = counter->count - counter->wrap;
	u64 events = reload(reg, target->state, pmd, READ_ONCE(reg->short_reset));

	if (unlikely(!regs))
		counter->throttled++;
	else if (likely(pfm_sample_record(cpu, target, pmd, value, events, regs)))
		counter->sampled++;
	else
		counter->lost++;
}

static __always_inline bool leads_to_switch(const struct pfm_set *set, const struct pfm_reg *reg)
{
	return set->flags & PFM_SETFL_OVFL_SWITCH && reg->switch_count;
}

/* Whether a mask would last for as long as the thread pleases, with its work uncounted. */
static __always_inline bool is_deaf(const struct pfm_target *target)
{
	int signal = target->ctx->signal;

	return signal && sigismember(&target->task->blocked, signal);
}

static noinline void restart_at_once(const struct pfm_set *set, struct pfm_set_state *state,
				     unsigned int pmd, u32 due)
{
	const struct pfm_reg *reg = &set->regs[pmd];

	reload(reg, state, pmd, READ_ONCE(reg->long_reset));
	reset(set, state, reg->reset_pmds & ~due, true);
}

static __always_inline void mask(struct pfm_target *target, unsigned int pmd)
{
	struct pfm_counter *counter = &target->state->counters[pmd];
	u64 beyond = counter->count - counter->wrap;

	target->idle |= PFM_IDLE_MASKED;
	target->state->armed &= ~BIT(pmd);
	if (beyond >= -counter->last_reset)
		counter->throttled += div64_u64(beyond, -counter->last_reset);
}

static void report(struct pfm_cpu *cpu, struct pfm_target *target, u32 pmds, bool notify,
		   struct pt_regs *regs)
{
	struct pfm_context *ctx = target->ctx;
	struct pfm_sample_ids ids;

	target->masked_set = target->set;
	target->overflow = (struct pfm_ovfl_msg){
		.msg_type = PFM_MSG_OVFL,
		.msg_active_set = target->set->id,
		.msg_ovfl_cpu = cpu->id,
		.msg_ovfl_ip = regs ? instruction_pointer(regs) : 0,
		.msg_ovfl_pmds = { pmds },
	};
	if (!notify)
		return;
	ids = pfm_sample_ids(target);
	target->overflow.msg_ovfl_pid = ids.pid;
	target->overflow.msg_ovfl_tid = ids.tid;
	target->awaits_restart = true;
	if (ctx->flags & PFM_FL_NOTIFY_BLOCK)
		pfm_thread_hold(target->link);
	pfm_notify_overflow(target);
}

/*
 * Deal with each PMD of a paused target that has wrapped. @regs is where the
 * interrupt came, or NULL if none did. Returns whether that switched sets.
 */
bool pfm_overflow_settle(struct pfm_cpu *cpu, struct pfm_target *target, struct pt_regs *regs)
{
	struct pfm_set_state *state = target->state;
	u32 due = pfm_overflow_pending(state), resets = 0, reported = 0;
	bool notify = false, switching = false;
	struct pfm_set *set = target->set;
	struct pt_regs *where = NULL;
	struct pfm_counter *counter;
	const struct pfm_reg *reg;
	unsigned int pmd;

	pfm_for_each_bit(pmd, due) {
		reg = &set->regs[pmd];
		counter = &state->counters[pmd];
		if (target->ctx->sampling.rings) {
			/* A throttled CPU makes no samples, and late ones would be biased. */
			sample(cpu, target, pmd,
			       !regs && cpu->throttled_until ? NULL :
			       pfm_sample_regs(target, reg->selector.levels, regs));
			resets |= reg->reset_pmds;
		} else if (leads_to_switch(set, reg) && !(reg->flags & PFM_REGFL_OVFL_NOTIFY)) {
			reload(reg, state, pmd, READ_ONCE(reg->short_reset));
			counter->sampled++;
			resets |= reg->reset_pmds;
		} else if (unlikely(target->awaits_restart)) {
			/* It counts on with a notification waiting, and has room for no second. */
			restart_at_once(set, state, pmd, due);
			counter->throttled++;
		} else {
			if (unlikely(is_deaf(target)))
				restart_at_once(set, state, pmd, due);
			else
				mask(target, pmd);
			counter->sampled++;
			reported |= BIT(pmd);
			notify |= reg->flags & PFM_REGFL_OVFL_NOTIFY;
			where = pfm_sample_regs(target, reg->selector.levels, regs);
		}
		if (leads_to_switch(set, reg) && ++counter->overflows >= reg->switch_count)
			switching = true;
	}
	if (resets)
		reset(set, state, resets & ~due, false);
	if (reported)
		report(cpu, target, reported, notify, where);
	if (switching)
		pfm_mux_switch(cpu, target);
	return switching;
}

/* Unmask a paused target whose notification has been acknowledged. */
void pfm_overflow_restart(struct pfm_target *target)
{
	const struct pfm_set *set = target->masked_set;
	u32 pmds = target->overflow.msg_ovfl_pmds[0];
	unsigned int pmd;

	pfm_for_each_bit(pmd, pmds)
		pmds |= set->regs[pmd].reset_pmds;
	if (likely(target->idle & PFM_IDLE_MASKED))
		reset(set, pfm_state_of(target, set), pmds, true);
	target->idle &= ~PFM_IDLE_MASKED;
	WRITE_ONCE(target->awaits_restart, false);
}

void pfm_overflow_disarm(struct pfm_slot *slot)
{
	slot->sampler = NULL;
	pfm_slot_set_reload(slot->event, PFM_MAX_PERIOD);
	if (pfm_slot_deadline(slot->event) - slot->base + PFM_MAX_PERIOD / 2 < PFM_MAX_PERIOD)
		slot->base = pfm_slot_arm(slot->event, PFM_MAX_PERIOD);
}

static __always_inline u64 hardware_period(u64 events)
{
	return clamp_t(u64, events, PFM_MIN_PERIOD, PFM_MAX_PERIOD);
}

static __always_inline void arm(struct pfm_cpu *cpu, struct pfm_target *target,
				struct pfm_slot *slot)
{
	const struct pfm_counter *counter = &target->state->counters[slot->pmd];
	u64 left = hardware_period(counter->wrap - counter->count);

	if (unlikely(cpu->throttled_until)) {
		pfm_overflow_disarm(slot);
		return;
	}
	/* If the driver reloads the right period, the next sample needs no write of ours. */
	if (target->ctx->sampling.rings)
		pfm_slot_set_reload(slot->event,
				    hardware_period(-target->set->regs[slot->pmd].short_reset));
	if (pfm_slot_deadline(slot->event) != slot->base + left)
		slot->base = pfm_slot_arm(slot->event, left);
}

/* Have a slot that has just been folded interrupt when its PMD wraps. */
void pfm_overflow_arm(struct pfm_cpu *cpu, struct pfm_target *target, struct pfm_slot *slot)
{
	arm(cpu, target, slot);
}

/* The interrupts so far stand for a tick or more. Has that much time passed? */
static noinline void review_budget(struct pfm_cpu *cpu)
{
	u64 now = pmu_clock(), earned = now - cpu->budget_since;

	/* The timer was asked for at the last review, so interrupts have had all the time since. */
	if (cpu->awaits_timer)
		cpu->budget_spent += min_t(u64, earned, NSEC_PER_SEC) * STARVED_PAUSE;
	if (earned < cpu->budget_spent) {
		now += cpu->budget_spent - earned;
		cpu->throttled_until = now;
	}
	cpu->awaits_timer = cpu->budget_feeds_itself;
	cpu->budget_feeds_itself = false;
	/* That starts the timer, and disarms every slot of a throttled CPU. */
	if (cpu->throttled_until || cpu->awaits_timer)
		irq_work_queue(&cpu->refresh);
	cpu->budget_since = now;
	cpu->budget_spent = 0;
}

static __always_inline void spend(struct pfm_cpu *cpu, u64 cost)
{
	cpu->budget_spent += cost;
	if (unlikely(cpu->budget_spent >= TICK_NSEC) && !cpu->throttled_until)
		review_budget(cpu);
}

/* Count time that was spent on overflows outside the handler. */
void pfm_overflow_charge(struct pfm_cpu *cpu, u64 ns)
{
	spend(cpu, ns * HANDLER_SHARE);
}

static __always_inline void serve(struct pfm_cpu *cpu, struct pfm_target *target,
				  struct pfm_slot *slot, struct pt_regs *regs)
{
	struct pfm_set_state *state = target->state;
	unsigned int pmd = slot->pmd;
	const struct pfm_reg *reg = &target->set->regs[pmd];

	if (unlikely(!target->ctx->sampling.rings || reg->reset_pmds || reg->switch_count ||
		     !pfm_is_period(reg->short_reset))) {
		pfm_target_pause(cpu, target, regs);
		pfm_target_resume(cpu, target);
		return;
	}
	/* A plain sample leaves the other counters running. */
	if (reg->smpl_pmds)
		pfm_target_fold(cpu, target);
	else
		pfm_fold_count(state, slot);
	if (likely(!pfm_is_period(state->counters[pmd].count - state->counters[pmd].wrap)))
		sample(cpu, target, pmd, pfm_sample_regs(target, reg->selector.levels, regs));
	arm(cpu, target, slot);
	if (state->armed & BIT(pmd) && !(reg->flags & PFM_REGFL_RANDOM) &&
	    state->counters[pmd].last_reset == reg->short_reset &&
	    !(target->set->levels & PFM_LEVEL_KERNEL) && !cpu->throttled_until)
		slot->sampler = target;
}

static noinline void fold_others(struct pfm_target *target, const struct pfm_slot *folded)
{
	struct pfm_set_state *state = target->state;
	struct pfm_slot *slot;

	for (slot = target->chain; slot; slot = slot->next)
		if (slot != folded)
			pfm_fold_count(state, slot);
}

/*
 * The short way, for an interrupt of user mode that ends one period when the
 * driver has already loaded the next. Coming from there, it finds neither us nor
 * perf at work, and whatever changes a PMD disarms its slot first.
 */
static __always_inline bool sample_again(struct pfm_cpu *cpu, struct pfm_slot *slot,
					 struct perf_event *event, struct pt_regs *regs)
{
	struct pfm_target *target = slot->sampler;
	struct pfm_counter *counter = pfm_counter_at(target->state, slot);
	u64 period = -counter->last_reset;
	/* The driver has just brought this up to date. */
	u64 total = local64_read(&event->count);
	u64 count = counter->count + total - slot->base, beyond = count - counter->wrap;

	if (unlikely(beyond >= period || period - beyond != local64_read(&event->hw.period_left) ||
		     !user_mode(regs)))
		return false;
	slot->base = total;
	counter->count = count;
	counter->wrap += period;
	if (unlikely(target->view))
		pfm_view_reloaded(target, slot);
	if (target->ctx->sampling.type & PERF_SAMPLE_READ)
		fold_others(target, slot);
	if (likely(pfm_sample_record(cpu, target, slot->pmd, beyond, period, regs)))
		counter->sampled++;
	else
		counter->lost++;
	spend(cpu, READ_ONCE(interval_ns));
	return true;
}

static noinline void handle_fully(struct perf_event *event, struct pt_regs *regs)
{
	unsigned long index = (unsigned long)event->overflow_handler_context;
	struct pfm_cpu *cpu = this_cpu_ptr(&pfm_cpus);
	struct pfm_slot *slot = &cpu->slots[index];
	u64 cost = READ_ONCE(interval_ns), start;
	struct pfm_target *target;

	slot->sampler = NULL;
	if (unlikely(READ_ONCE(cpu->busy) || pfm_slot_unsteady(event))) {
		/* The counter has been reloaded, perhaps under a reader in user mode. */
		for (target = cpu->busy ? NULL : cpu->targets; target; target = target->next)
			if (target->view)
				pfm_view_withdraw(target);
		pfm_slot_set_reload(event, PFM_MAX_PERIOD);
		irq_work_queue(&cpu->refresh);
		/* The next may find that at work, and so on. */
		cpu->budget_feeds_itself = true;
		spend(cpu, cost);
		return;
	}

	/* Nothing can interrupt this, so there is no need to look busy. */
	for (target = cpu->targets; target; target = target->next)
		if (target->activity == PFM_COUNTING && target->slots & BIT(index))
			break;
	if (likely(target && target->state->armed & BIT(slot->pmd))) {
		start = target->set->levels & PFM_LEVEL_KERNEL ? pmu_clock() : 0;
		serve(cpu, target, slot, regs);
		if (start) {
			cost = max(cost, (pmu_clock() - start) * HANDLER_SHARE);
			cpu->budget_feeds_itself = true;
		}
		spend(cpu, cost);
	} else {
		pfm_slot_set_reload(event, PFM_MAX_PERIOD);
	}
	if (target && unlikely(target->view) && target->activity == PFM_COUNTING)
		pfm_view_publish(cpu, target);
}

void pfm_overflow_interrupt(struct perf_event *event, struct perf_sample_data *data,
			    struct pt_regs *regs)
{
	struct pfm_cpu *cpu = this_cpu_ptr(&pfm_cpus);
	struct pfm_slot *slot = &cpu->slots[(unsigned long)event->overflow_handler_context];

	if (unlikely(!pfm_slot_forgive(event)))
		irq_work_queue(&cpu->refresh);
	if (!slot->sampler || unlikely(!sample_again(cpu, slot, event, regs)))
		handle_fully(event, regs);
}

static int install_shortcut(void)
{
	return pmu_shortcut_install(pfm_overflow_interrupt);
}

static void remove_shortcut(void)
{
	pmu_shortcut_remove(pfm_overflow_interrupt);
}

struct pfm_hooks pfm_interrupt_hooks =
	PFM_HOOKS(pfm_interrupt_hooks, install_shortcut, remove_shortcut, NULL);

/* Sleeps. The caller holds the context's mutex. */
void pfm_overflow_expect(struct pfm_context *ctx, bool expected)
{
	if (expected && !ctx->expects_interrupts) {
		ctx->expects_interrupts = !pfm_hooks_get(&pfm_interrupt_hooks);
	} else if (!expected && ctx->expects_interrupts) {
		ctx->expects_interrupts = false;
		pfm_hooks_put(&pfm_interrupt_hooks);
	}
}
