// SPDX-License-Identifier: GPL-2.0
/*
 * The targets of CPU contexts. Each stays on its CPU, but is parked while that
 * is offline or the machine sleeps, and then counts the gap by the boot clock.
 */
#include <linux/cpu.h>
#include <linux/suspend.h>

#include "resident.h"

/* Nests inside the CPU hotplug lock. */
static DEFINE_MUTEX(residents_mutex);
static LIST_HEAD(residents);
static struct cpumask habitable;
static bool sleeping;
static enum cpuhp_state hotplug_state;

void pfm_resident_fold_parked(struct pfm_target *target)
{
	u64 now = ktime_get_boottime_ns();

	if (!target->idle) {
		target->uncounted += now - target->since;
		atomic_or(PFM_GAP_OFFLINE, &target->ctx->gaps);
	}
	target->since = now;
}

static void arrive(void *arg)
{
	struct pfm_cpu *cpu = pfm_cpu_enter();
	struct pfm_target *target = arg;

	while (!pfm_target_own(cpu, target))
		cpu_relax();
	pfm_resident_fold_parked(target);
	target->parked = false;
	pfm_target_resume(cpu, target);
	pfm_cpu_exit(cpu);
}

static void park(struct pfm_cpu *cpu, struct pfm_target *target, void *unused)
{
	target->parked = true;
	target->since = ktime_get_boottime_ns();
	pfm_target_leave(cpu, target);
}

static void settle(struct pfm_target *target)
{
	bool may_stay = !sleeping && cpumask_test_cpu(target->cpu, &habitable);

	lockdep_assert_held(&residents_mutex);
	if (may_stay && target->parked)
		smp_call_function_single(target->cpu, arrive, target, true);
	else if (!may_stay && !target->parked)
		pfm_target_visit(target, PFM_VISIT_LAST, park, NULL);
}

static void settle_all(void)
{
	struct pfm_target *target;

	list_for_each_entry(target, &residents, node)
		settle(target);
}

static bool has_room(unsigned int cpu)
{
	struct pfm_target *target;
	unsigned int count = 0;

	list_for_each_entry(target, &residents, node)
		count += target->cpu == cpu;
	return count < PFM_MAX_THREAD_CONTEXTS;
}

int pfm_resident_attach(struct pfm_context *ctx, unsigned int cpu)
{
	struct pfm_target *target = &ctx->first;
	int err;

	if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return -EINVAL;
	if (!cpu_online(cpu) || !pfm_lease_serves(cpu))
		return -ENODEV;
	err = pfm_claim_raise(&ctx->claim, ctx->demand, cpumask_of(cpu));
	if (err)
		return err;

	mutex_lock(&residents_mutex);
	err = has_room(cpu) ? 0 : -EBUSY;
	if (!err) {
		target->cpu = cpu;
		target->attached = true;
		target->parked = true;
		list_add(&target->node, &residents);
		settle(target);
	}
	mutex_unlock(&residents_mutex);
	return err;
}

static void depart(struct pfm_cpu *cpu, struct pfm_target *target, void *unused)
{
	target->parked = false;
	pfm_context_depart(cpu, target);
}

void pfm_resident_detach(struct pfm_context *ctx)
{
	if (!ctx->first.attached)
		return;
	mutex_lock(&residents_mutex);
	list_del(&ctx->first.node);
	pfm_target_visit(&ctx->first, PFM_VISIT_LAST, depart, NULL);
	mutex_unlock(&residents_mutex);
}

static int set_habitable(unsigned int cpu, bool value)
{
	mutex_lock(&residents_mutex);
	assign_bit(cpu, cpumask_bits(&habitable), value);
	settle_all();
	mutex_unlock(&residents_mutex);
	return 0;
}

static int cpu_came(unsigned int cpu)
{
	return set_habitable(cpu, true);
}

static int cpu_goes(unsigned int cpu)
{
	return set_habitable(cpu, false);
}

static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	mutex_lock(&residents_mutex);
	sleeping = pfm_sleep_begins(action);
	settle_all();
	mutex_unlock(&residents_mutex);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_changes };

int pfm_residents_init(void)
{
	int ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perfmon/resident:online", cpu_came,
				    cpu_goes);

	if (ret < 0)
		return ret;
	hotplug_state = ret;
	register_pm_notifier(&power_notifier);
	return 0;
}

void pfm_residents_exit(void)
{
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state(hotplug_state);
}
