// SPDX-License-Identifier: GPL-2.0
/* The lease: which slots each CPU should hold, given the claims, hotplug and sleep. */
#include <linux/cpu.h>
#include <linux/module.h>

#include "pmu/holding.h"

/* Between rounds that revive evicted slots. Unneeded ones go after one or two. */
#define UPKEEP_INTERVAL	(HZ / 10)

static void upkeep(struct work_struct *work);

/* Nests inside the CPU hotplug lock. Guards everything here and in holding.c. */
static DEFINE_MUTEX(lease_mutex);
static DECLARE_DELAYED_WORK(upkeep_work, upkeep);
static LIST_HEAD(claims);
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
	return pfm_pmu.perf && READ_ONCE(pfm_holding_of(cpu)->alike) &&
	       !cpumask_test_cpu(cpu, &barred_cpus);
}

static unsigned int obstacle(int cpu)
{
	if (!pfm_holding_of(cpu)->online || suspended)
		return PFM_GAP_OFFLINE;
	return pfm_lease_serves(cpu) ? 0 : PFM_GAP_UNLIKE_CORE;
}

/* For each slot, the CPUs on which some thread needs it. */
static struct cpumask needed_on[PFM_MAX_SLOTS];

/* One pass over the claims serves all CPUs: there may be very many of both. */
static void tally_claims(void)
{
	struct pfm_claim *claim;
	unsigned long slots;
	unsigned int slot;

	for (slot = 0; slot < PFM_MAX_SLOTS; slot++)
		cpumask_clear(&needed_on[slot]);
	list_for_each_entry(claim, &claims, node) {
		slots = claim->resident ? 0 : pfm_slots_for(claim->demand);
		for_each_set_bit(slot, &slots, PFM_MAX_SLOTS)
			cpumask_or(&needed_on[slot], &needed_on[slot], claim->cpus);
		cond_resched();
	}
}

/* What the threads that can run on a CPU need, at most, by the last tally. */
static struct pfm_demand threads_need(int cpu)
{
	unsigned int slot, slots = 0;

	for (slot = 0; slot < PFM_MAX_SLOTS; slot++)
		slots |= cpumask_test_cpu(cpu, &needed_on[slot]) << slot;
	return (struct pfm_demand){ fls(slots % BIT(PFM_MAX_GENERAL)), slots >> PFM_MAX_GENERAL };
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

/*
 * Bring a CPU's slots in line with the tally. Returns whether it holds any. With
 * @retry, those who were turned away ask again. A repair must not do that, or two
 * contexts that starve on one thread would keep it in the kernel for ever.
 */
static bool reconcile(int cpu, bool retry)
{
	struct pfm_holding *holding = pfm_holding_of(cpu);
	struct pfm_demand need = {}, keep = {};
	unsigned int gap = obstacle(cpu);

	if (!gap) {
		need = pfm_demand_sum(holding->resident, threads_need(cpu));
		need.general = min_t(unsigned int, need.general, pfm_lease_limit());
		keep = need;
		if (cpumask_test_cpu(cpu, &lingering_cpus))
			keep = pfm_demand_max(keep, pfm_demand_sum(holding->resident, lingering));
	}
	/* First, so that those who lose their slots know why. */
	if (gap && holding->grant.gap != gap)
		pfm_holding_announce(holding, gap);
	if (pfm_holding_trim(holding, keep))
		generation++;
	if (gap || pfm_holding_provide(holding, need)) {
		generation++;
		WRITE_ONCE(holding->refused, true);
	} else if (retry && (READ_ONCE(holding->refused) || READ_ONCE(holding->asks_again))) {
		WRITE_ONCE(holding->refused, false);
		WRITE_ONCE(holding->asks_again, false);
		holding->grant.gap = 0;
	}
	if (!gap && holding->grant.gap != PFM_GAP_BUSY)
		pfm_holding_announce(holding, PFM_GAP_BUSY);
	return pfm_slots_for(holding->held);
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
	pfm_holding_of(cpu)->resident = residents_need(cpu, NULL);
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
		queue_delayed_work(system_dfl_wq, &upkeep_work, UPKEEP_INTERVAL);
}

static bool reconcile_all(void)
{
	bool holding = false;
	int cpu;

	tally_claims();
	for_each_possible_cpu(cpu)
		if (pfm_holding_of(cpu)->online)
			holding |= reconcile(cpu, true);
	return holding;
}

static void upkeep(struct work_struct *work)
{
	pfm_lease_user->upkeep();
	mutex_lock(&lease_mutex);
	drop_lapsed();
	if (reconcile_all() || !list_empty(&claims))
		schedule_upkeep();
	lingering = (struct pfm_demand){};
	cpumask_clear(&lingering_cpus);
	mutex_unlock(&lease_mutex);
}

/* Counters that others have pinned, such as the watchdog's, are not the spare ones. */
static bool may_grow(struct pfm_holding *holding, struct pfm_demand need)
{
	return need.general <= holding->held.general ||
	       need.general <= limit_beside(pfm_holding_pinned_by_others(holding).general);
}

static int meet(struct pfm_claim *claim, struct pfm_demand demand, const struct cpumask *cpus)
{
	struct pfm_demand need;
	int cpu, err;

	if (claim->resident)
		tally_claims();
	for_each_cpu(cpu, cpus) {
		if (obstacle(cpu))
			continue;
		if (claim->resident)
			need = pfm_demand_sum(pfm_demand_sum(residents_need(cpu, claim), demand),
					      threads_need(cpu));
		else
			need = pfm_demand_sum(pfm_holding_of(cpu)->resident, demand);
		if (!may_grow(pfm_holding_of(cpu), need))
			return -EBUSY;
		err = pfm_holding_provide(pfm_holding_of(cpu), need);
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
		pfm_holding_of(cpu)->resident = residents_need(cpu, NULL);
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
	struct pfm_holding *holding = pfm_holding_of(cpu);

	mutex_lock(&lease_mutex);
	if (!list_empty(&claim->node) && holding->online) {
		cpumask_or(claim->cpus, claim->cpus, cpus);
		cpumask_set_cpu(cpu, claim->cpus);
		claim->checked = 0;
		tally_claims();
		reconcile(cpu, false);
		/* Only once it has the slots can the thread find them misplaced. */
		if (READ_ONCE(holding->wished))
			reconcile(cpu, false);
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

/* The PMCs that a thread could use on all of @cpus, while it also has @besides. */
u32 pfm_lease_available(const struct cpumask *cpus, struct pfm_demand besides)
{
	unsigned int fixed = BIT(pfm_pmu.nr_fixed) - 1;
	int cpu, general = pfm_lease_limit();
	struct pfm_demand ours, pinned;
	struct pfm_holding *holding;

	mutex_lock(&lease_mutex);
	for_each_cpu(cpu, cpus) {
		if (obstacle(cpu))
			continue;
		holding = pfm_holding_of(cpu);
		pinned = pfm_holding_pinned_by_others(holding);
		ours = pfm_demand_sum(holding->resident, besides);
		general = min_t(int, general, limit_beside(pinned.general) - ours.general -
					      hweight16(ours.fixed & pinned.fixed));
		fixed &= ~(pinned.fixed | ours.fixed);
	}
	mutex_unlock(&lease_mutex);
	return (BIT(max(general, 0)) - 1) | fixed << pfm_pmu.nr_general;
}

static int set_online(int cpu, bool online)
{
	struct pfm_holding *holding = pfm_holding_of(cpu);

	mutex_lock(&lease_mutex);
	holding->cpu = cpu;
	if (online && !holding->alike)
		pfm_holding_survey(holding, !cpumask_test_cpu(cpu, &barred_cpus));
	holding->online = online;
	generation++;
	tally_claims();
	reconcile(cpu, true);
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
	if (pfm_holdings)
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

static void set_holdings(struct pfm_holding __percpu *value)
{
	mutex_lock(&lease_mutex);
	swap(pfm_holdings, value);
	mutex_unlock(&lease_mutex);
	free_percpu(value);
}

int pfm_lease_init(const struct pfm_lease_user *user)
{
	int ret;

	pfm_lease_user = user;
	set_holdings(alloc_percpu(struct pfm_holding));
	if (!pfm_holdings)
		return -ENOMEM;
	ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perfmon/lease:online", cpu_came, cpu_goes);
	if (ret < 0) {
		set_holdings(NULL);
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
	set_holdings(NULL);
}
