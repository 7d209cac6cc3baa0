// SPDX-License-Identifier: GPL-2.0
/*
 * The lease. A CPU drives only the slots of its latest grant, so a slot is taken
 * out of the grant before perf is asked to disable or release it.
 */
#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/sched/clock.h>

#include "pmu/lease.h"

/* Between rounds that revive evicted slots. Unneeded ones go after one or two. */
#define UPKEEP_INTERVAL	(HZ / 10)

struct lease {
	struct pfm_grant grant;
	struct pfm_demand held;
	struct pfm_demand resident;
	struct perf_event_context *perf;	/* perf's own list for this CPU */
	bool online;
	bool alike;				/* it has the PMU that we drive */
	/* Written by the CPU itself, without the mutex. */
	bool refused;				/* asking again before the upkeep is futile */
	unsigned long wished;
	u64 wishes[PFM_MAX_SLOTS];
};

struct pfm_pmu pfm_pmu __read_mostly = { .state = PFM_PMU_ABSENT };

static void upkeep(struct work_struct *work);

/* Nests inside the CPU hotplug lock. Guards everything in this file. */
static DEFINE_MUTEX(lease_mutex);
static DECLARE_DELAYED_WORK(upkeep_work, upkeep);
static LIST_HEAD(claims);
static struct lease __percpu *leases;
static const struct pfm_lease_user *lease_user;
static enum cpuhp_state hotplug_state;
static bool suspended;

/* Changes when a claim that was met may no longer be. Never 0. */
static unsigned long generation = 1;

/* All that was dropped since the last upkeep. Loads follow unloads closely. */
static struct pfm_demand lingering;
static struct cpumask lingering_cpus;

static struct cpumask barred_cpus;

static unsigned int max_counters = PFM_MAX_GENERAL;
module_param(max_counters, uint, 0644);
MODULE_PARM_DESC(max_counters, "The most general counters to lease on a CPU");

static unsigned int spare_counters = 1;
module_param(spare_counters, uint, 0644);
MODULE_PARM_DESC(spare_counters, "General counters to leave to perf (default 1)");

static unsigned int limit_beside(unsigned int pinned)
{
	s64 left = (s64)pfm_pmu.nr_general - pinned - READ_ONCE(spare_counters);

	return clamp_t(s64, left, 0, READ_ONCE(max_counters));
}

/* The most general counters that may be leased on a CPU. */
unsigned int pfm_lease_limit(void)
{
	return limit_beside(0);
}

bool pfm_lease_serves(int cpu)
{
	return pfm_pmu.perf && READ_ONCE(per_cpu_ptr(leases, cpu)->alike) &&
	       !cpumask_test_cpu(cpu, &barred_cpus);
}

static unsigned int slots_of(struct pfm_demand demand)
{
	return (BIT(demand.general) - 1) | demand.fixed << PFM_MAX_GENERAL;
}

static unsigned int obstacle(int cpu)
{
	if (!per_cpu_ptr(leases, cpu)->online || suspended)
		return PFM_GAP_OFFLINE;
	return pfm_lease_serves(cpu) ? 0 : PFM_GAP_UNLIKE_CORE;
}

static void grant(int cpu, unsigned int slots)
{
	struct lease *lease = per_cpu_ptr(leases, cpu);

	lease->grant.slots = slots;
	lease->grant.gap = obstacle(cpu) ?: PFM_GAP_BUSY;
	smp_call_function_single(cpu, lease_user->granted, &lease->grant, true);
}

static unsigned int placed_slots(struct lease *lease)
{
	unsigned long held = slots_of(lease->held);
	unsigned int slot, placed = 0;

	for_each_set_bit(slot, &held, PFM_MAX_SLOTS)
		placed |= pfm_slot_placed(lease->grant.events[slot]) << slot;
	return placed;
}

static void enable(struct lease *lease, unsigned int slot)
{
	struct perf_event *event = lease->grant.events[slot];

	lease->grant.epochs[slot] = local_clock() - event->total_time_running;
	perf_event_enable(event);
}

/* For how long an evicted slot has been without a counter. */
u64 pfm_lease_lost_for(struct perf_event *event, u64 epoch)
{
	return max_t(s64, local_clock() - epoch - event->total_time_running, 0);
}

/* Have the driver place the evicted slots again, and those with a wish. */
static void revive(int cpu, struct lease *lease)
{
	unsigned long wished = xchg(&lease->wished, 0) & slots_of(lease->held);
	unsigned long slots = (slots_of(lease->held) & ~placed_slots(lease)) | wished;
	unsigned int slot;

	if (!slots)
		return;
	grant(cpu, lease->grant.slots & ~slots);
	for_each_set_bit(slot, &wished, PFM_MAX_SLOTS) {
		perf_event_disable(lease->grant.events[slot]);
		pmu_shadow(lease->grant.events[slot], READ_ONCE(lease->wishes[slot]));
	}
	for_each_set_bit(slot, &slots, PFM_MAX_SLOTS)
		enable(lease, slot);
}

static int add_slot(int cpu, struct lease *lease, unsigned long slot)
{
	int fixed = slot < PFM_MAX_GENERAL ? -1 : slot - PFM_MAX_GENERAL;
	struct perf_event *event;

	lease->grant.epochs[slot] = local_clock();
	event = pfm_slot_create(cpu, fixed, false, lease_user->overflow, (void *)slot);
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOMEM ? -ENOMEM : -EBUSY;
	/* Creating a pinned event succeeds even when no counter is free. */
	if (!pfm_slot_placed(event)) {
		perf_event_release_kernel(event);
		return -EBUSY;
	}
	lease->grant.events[slot] = event;
	if (fixed < 0)
		lease->held.general++;
	else
		lease->held.fixed |= BIT(fixed);
	return 0;
}

/* Make @need usable on a CPU that has no obstacle. */
static int provide(int cpu, struct pfm_demand need)
{
	struct lease *lease = per_cpu_ptr(leases, cpu);
	unsigned int slot, placed;
	unsigned long missing;
	int err = 0;

	lockdep_assert_held(&lease_mutex);
	if (need.general > pfm_lease_limit())
		return -EBUSY;
	revive(cpu, lease);
	missing = slots_of(need) & ~slots_of(lease->held);
	for_each_set_bit(slot, &missing, PFM_MAX_SLOTS) {
		err = add_slot(cpu, lease, slot);
		if (err)
			break;
	}
	placed = placed_slots(lease);
	if (placed != lease->grant.slots)
		grant(cpu, placed);
	return err ?: slots_of(need) & ~placed ? -EBUSY : 0;
}

static void trim(int cpu, struct pfm_demand keep)
{
	struct lease *lease = per_cpu_ptr(leases, cpu);
	unsigned int slot;
	unsigned long gone;

	lockdep_assert_held(&lease_mutex);
	keep.general = min(keep.general, lease->held.general);
	keep.fixed &= lease->held.fixed;
	gone = slots_of(lease->held) & ~slots_of(keep);
	if (!gone)
		return;
	generation++;
	grant(cpu, lease->grant.slots & ~gone);
	for_each_set_bit(slot, &gone, PFM_MAX_SLOTS)
		perf_event_release_kernel(lease->grant.events[slot]);
	lease->held = keep;
}

/* What the threads that can run on a CPU need, at most. */
static struct pfm_demand threads_need(int cpu)
{
	struct pfm_demand need = {};
	struct pfm_claim *claim;

	list_for_each_entry(claim, &claims, node)
		if (!claim->resident && cpumask_test_cpu(cpu, claim->cpus))
			need = pfm_demand_max(need, claim->demand);
	return need;
}

static struct pfm_demand residents_need(int cpu, const struct pfm_claim *except)
{
	struct pfm_demand need = {};
	struct pfm_claim *claim;

	list_for_each_entry(claim, &claims, node)
		if (claim->resident && claim != except && cpumask_test_cpu(cpu, claim->cpus))
			need = pfm_demand_sum(need, claim->demand);
	return need;
}

/* Bring a CPU's slots in line with the claims. Returns whether it holds any. */
static bool reconcile(int cpu)
{
	struct lease *lease = per_cpu_ptr(leases, cpu);
	struct pfm_demand need = {}, keep = {};
	unsigned int gap = obstacle(cpu);

	if (!gap) {
		need = pfm_demand_sum(lease->resident, threads_need(cpu));
		need.general = min_t(unsigned int, need.general, pfm_lease_limit());
		keep = need;
		if (cpumask_test_cpu(cpu, &lingering_cpus))
			keep = pfm_demand_max(keep, pfm_demand_sum(lease->resident, lingering));
	}
	trim(cpu, keep);
	if (gap || provide(cpu, need)) {
		generation++;
		WRITE_ONCE(lease->refused, true);
	} else if (READ_ONCE(lease->refused)) {
		/* Let those who were turned away try again. */
		WRITE_ONCE(lease->refused, false);
		lease->grant.gap = 0;
	}
	if (lease->grant.gap != (gap ?: PFM_GAP_BUSY))
		grant(cpu, lease->grant.slots);
	return slots_of(lease->held);
}

static void drop(struct pfm_claim *claim)
{
	int cpu;

	if (list_empty(&claim->node))
		return;
	list_del_init(&claim->node);
	WRITE_ONCE(claim->state, PFM_CLAIM_NONE);
	lingering = pfm_demand_max(lingering, claim->demand);
	cpumask_or(&lingering_cpus, &lingering_cpus, claim->cpus);
	if (!claim->resident)
		return;
	cpu = cpumask_first(claim->cpus);
	per_cpu_ptr(leases, cpu)->resident = residents_need(cpu, NULL);
}

static void drop_lapsed(void)
{
	struct pfm_claim *claim, *next;

	list_for_each_entry_safe(claim, next, &claims, node)
		if (cmpxchg(&claim->state, PFM_CLAIM_LAPSED, PFM_CLAIM_NONE) == PFM_CLAIM_LAPSED)
			drop(claim);
}

static void schedule_upkeep(void)
{
	if (!delayed_work_pending(&upkeep_work))
		queue_delayed_work(system_unbound_wq, &upkeep_work, UPKEEP_INTERVAL);
}

static bool reconcile_all(void)
{
	bool holding = false;
	int cpu;

	for_each_possible_cpu(cpu)
		if (per_cpu_ptr(leases, cpu)->online)
			holding |= reconcile(cpu);
	return holding;
}

static void upkeep(struct work_struct *work)
{
	lease_user->upkeep();
	mutex_lock(&lease_mutex);
	drop_lapsed();
	if (reconcile_all() || !list_empty(&claims))
		schedule_upkeep();
	lingering = (struct pfm_demand){};
	cpumask_clear(&lingering_cpus);
	mutex_unlock(&lease_mutex);
}

static int meet(struct pfm_claim *claim, struct pfm_demand demand, const struct cpumask *cpus)
{
	struct pfm_demand need;
	int cpu, err;

	for_each_cpu(cpu, cpus) {
		if (obstacle(cpu))
			continue;
		if (claim->resident)
			need = pfm_demand_sum(pfm_demand_sum(residents_need(cpu, claim), demand),
					      threads_need(cpu));
		else
			need = pfm_demand_sum(per_cpu_ptr(leases, cpu)->resident, demand);
		err = provide(cpu, need);
		if (err)
			return err;
	}
	return 0;
}

static int widen(struct pfm_claim *claim, struct pfm_demand demand, const struct cpumask *cpus)
{
	bool standing = !list_empty(&claim->node);
	int cpu, err;

	if (standing)
		demand = pfm_demand_max(demand, claim->demand);
	err = meet(claim, demand, cpus);
	if (!err && standing && !pfm_demand_within(demand, claim->demand))
		err = meet(claim, demand, claim->cpus);
	if (err)
		return err;

	claim->demand = demand;
	if (standing) {
		cpumask_or(claim->cpus, claim->cpus, cpus);
	} else {
		cpumask_copy(claim->cpus, cpus);
		list_add(&claim->node, &claims);
		WRITE_ONCE(claim->state, PFM_CLAIM_STANDS);
	}
	if (claim->resident) {
		cpu = cpumask_first(cpus);
		per_cpu_ptr(leases, cpu)->resident = residents_need(cpu, NULL);
		generation++;
	} else {
		claim->checked = generation;
	}
	return 0;
}

/* The same load again, which is a hot path. */
static bool renew(struct pfm_claim *claim, struct pfm_demand demand, const struct cpumask *cpus)
{
	return READ_ONCE(claim->checked) == READ_ONCE(generation) &&
	       demand.general == claim->demand.general && demand.fixed == claim->demand.fixed &&
	       cpumask_equal(cpus, claim->cpus) &&
	       cmpxchg(&claim->state, PFM_CLAIM_LAPSED, PFM_CLAIM_STANDS) == PFM_CLAIM_LAPSED;
}

static noinline int raise(struct pfm_claim *claim, struct pfm_demand demand,
			  const struct cpumask *cpus)
{
	int err = 0;

	mutex_lock(&lease_mutex);
	if (claim->resident)
		drop_lapsed();
	else if (READ_ONCE(claim->state) == PFM_CLAIM_LAPSED)
		drop(claim);
	if (cpus || !list_empty(&claim->node))
		err = widen(claim, demand, cpus ?: claim->cpus);
	schedule_upkeep();
	mutex_unlock(&lease_mutex);
	return err;
}

/*
 * Have @claim stand, for at least @demand on at least @cpus (NULL: those that it
 * stands for, if it does). If that cannot be, it stays as it was.
 */
int pfm_claim_raise(struct pfm_claim *claim, struct pfm_demand demand, const struct cpumask *cpus)
{
	return cpus && renew(claim, demand, cpus) ? 0 : raise(claim, demand, cpus);
}

/* A thread of @claim, which may now run on @cpus, found too few slots on @cpu. */
void pfm_claim_repair(struct pfm_claim *claim, const struct cpumask *cpus, int cpu)
{
	struct lease *lease = per_cpu_ptr(leases, cpu);

	mutex_lock(&lease_mutex);
	if (!list_empty(&claim->node) && lease->online) {
		cpumask_or(claim->cpus, claim->cpus, cpus);
		cpumask_set_cpu(cpu, claim->cpus);
		claim->checked = 0;
		reconcile(cpu);
		/* Only once it has the slots can the thread find them misplaced. */
		if (READ_ONCE(lease->wished))
			reconcile(cpu);
	}
	mutex_unlock(&lease_mutex);
}

void pfm_claim_drop(struct pfm_claim *claim)
{
	mutex_lock(&lease_mutex);
	drop(claim);
	mutex_unlock(&lease_mutex);
}

int pfm_claim_init(struct pfm_claim *claim, bool resident)
{
	INIT_LIST_HEAD(&claim->node);
	claim->resident = resident;
	return zalloc_cpumask_var(&claim->cpus, GFP_KERNEL_ACCOUNT) ? 0 : -ENOMEM;
}

void pfm_claim_destroy(struct pfm_claim *claim)
{
	pfm_claim_drop(claim);
	free_cpumask_var(claim->cpus);
}

/* @slot should be on a counter that can count @selector. */
void pfm_lease_wish(unsigned int slot, u64 selector)
{
	struct lease *lease = this_cpu_ptr(leases);

	WRITE_ONCE(lease->wishes[slot], selector);
	smp_mb__before_atomic(); /* pairs with the xchg() in revive() */
	set_bit(slot, &lease->wished);
}

bool pfm_lease_refused(void)
{
	return this_cpu_read(leases->refused);
}

void pfm_lease_give_up(void)
{
	this_cpu_write(leases->refused, true);
}

/* The counters that others have pinned: we cannot displace those. */
static struct pfm_demand pinned_by_others(struct lease *lease)
{
	struct pfm_demand pinned = {};
	struct perf_event *event;
	int counter;

	raw_spin_lock_irq(&lease->perf->lock);
	list_for_each_entry(event, &lease->perf->event_list, event_entry) {
		if (event->pmu != pfm_pmu.perf || !event->group_leader->attr.pinned ||
		    !pfm_slot_placed(event) || event->overflow_handler == lease_user->overflow)
			continue;
		counter = pmu_counter(event);
		if (counter >= 0)
			pinned.general++;
		else if (-1 - counter < pfm_pmu.nr_fixed)
			pinned.fixed |= BIT(-1 - counter);
	}
	raw_spin_unlock_irq(&lease->perf->lock);
	return pinned;
}

/* The PMCs that a thread could use on all of @cpus, while it also has @besides. */
u32 pfm_lease_available(const struct cpumask *cpus, struct pfm_demand besides)
{
	unsigned int fixed = BIT(pfm_pmu.nr_fixed) - 1;
	int cpu, general = pfm_lease_limit();
	struct pfm_demand ours, pinned;
	struct lease *lease;

	mutex_lock(&lease_mutex);
	for_each_cpu(cpu, cpus) {
		if (obstacle(cpu))
			continue;
		lease = per_cpu_ptr(leases, cpu);
		pinned = pinned_by_others(lease);
		ours = pfm_demand_sum(lease->resident, besides);
		general = min_t(int, general, limit_beside(pinned.general) - ours.general -
					      hweight16(ours.fixed & pinned.fixed));
		fixed &= ~(pinned.fixed | ours.fixed);
	}
	mutex_unlock(&lease_mutex);
	return (BIT(max(general, 0)) - 1) | fixed << pfm_pmu.nr_general;
}

/* A disabled event disturbs nobody, and tells which PMU a CPU has. */
static void survey(int cpu, struct lease *lease)
{
	struct perf_event *event = pfm_slot_create(cpu, -1, true, NULL, NULL);

	if (IS_ERR(event))
		return;
	if (!pfm_pmu.perf && !cpumask_test_cpu(cpu, &barred_cpus) && !pmu_probe(event))
		pfm_pmu.perf = event->pmu;
	/* A CPU's context is part of perf's per-CPU data, and outlives the event. */
	lease->perf = event->ctx;
	WRITE_ONCE(lease->alike, event->pmu == pfm_pmu.perf);
	perf_event_release_kernel(event);
}

static int set_online(int cpu, bool online)
{
	struct lease *lease = per_cpu_ptr(leases, cpu);

	mutex_lock(&lease_mutex);
	if (online && !lease->alike)
		survey(cpu, lease);
	lease->online = online;
	generation++;
	reconcile(cpu);
	mutex_unlock(&lease_mutex);
	return 0;
}

static int cpu_came(unsigned int cpu)
{
	return set_online(cpu, true);
}

static int cpu_goes(unsigned int cpu)
{
	return set_online(cpu, false);
}

/* The boot CPU loses its registers in a sleep, and no hotplug callback says so. */
static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	mutex_lock(&lease_mutex);
	suspended = pfm_sleep_begins(action);
	reconcile_all();
	mutex_unlock(&lease_mutex);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_changes };

static int set_cpus(const char *text, const struct kernel_param *param)
{
	static struct cpumask listed;	/* the parameters' own lock guards it */
	int err = cpulist_parse(text, &listed);

	if (err)
		return err;
	mutex_lock(&lease_mutex);
	cpumask_andnot(&barred_cpus, cpu_possible_mask, &listed);
	generation++;
	if (leases)
		reconcile_all();
	mutex_unlock(&lease_mutex);
	return 0;
}

static int get_cpus(char *text, const struct kernel_param *param)
{
	static struct cpumask listed;

	cpumask_andnot(&listed, cpu_possible_mask, &barred_cpus);
	return sysfs_emit(text, "%*pbl\n", cpumask_pr_args(&listed));
}

static const struct kernel_param_ops cpus_ops = { .set = set_cpus, .get = get_cpus };
module_param_cb(cpus, &cpus_ops, NULL, 0644);
MODULE_PARM_DESC(cpus, "The CPUs to serve. On unlike cores, the first chooses the kind");

/* PFM_PMU_*. Checks the PMU if that has not been possible yet. */
unsigned int pfm_lease_state(void)
{
	int cpu;

	if (likely(READ_ONCE(pfm_pmu.state) != PFM_PMU_BUSY))
		return pfm_pmu.state;
	cpus_read_lock();
	for_each_online_cpu(cpu)
		if (READ_ONCE(pfm_pmu.state) == PFM_PMU_BUSY && pfm_lease_serves(cpu))
			cmpxchg(&pfm_pmu.state, PFM_PMU_BUSY, pfm_pmu_check(cpu));
	cpus_read_unlock();
	return READ_ONCE(pfm_pmu.state);
}

static void set_leases(struct lease __percpu *value)
{
	mutex_lock(&lease_mutex);
	swap(leases, value);
	mutex_unlock(&lease_mutex);
	free_percpu(value);
}

int pfm_lease_init(const struct pfm_lease_user *user)
{
	int ret;

	lease_user = user;
	set_leases(alloc_percpu(struct lease));
	if (!leases)
		return -ENOMEM;
	ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perfmon/lease:online", cpu_came, cpu_goes);
	if (ret < 0) {
		set_leases(NULL);
		return ret;
	}
	hotplug_state = ret;
	register_pm_notifier(&power_notifier);
	if (pfm_pmu.perf)
		pfm_pmu.state = PFM_PMU_BUSY;
	return 0;
}

void pfm_lease_exit(void)
{
	unregister_pm_notifier(&power_notifier);
	cancel_delayed_work_sync(&upkeep_work);
	cpuhp_remove_state(hotplug_state);
	set_leases(NULL);
}
