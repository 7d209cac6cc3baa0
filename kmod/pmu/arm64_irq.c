// SPDX-License-Identifier: GPL-2.0
/*
 * A short cut for overflow interrupts. The driver's handler and perf's are a
 * third of a sample, and stop and start the whole PMU. So while anybody samples,
 * a probe that runs just before them serves our slots, and leaves them the rest.
 */
#include <linux/interrupt.h>

#include "hooks.h"
#include "pmu/slot.h"

static struct tracepoint *irq_entry;
static int pmu_irq __read_mostly = -1;

/*
 * Only a per-CPU interrupt will do: the kernel turns off any other whose
 * handler keeps finding nothing.
 */
static bool recognise(int irq, const struct irqaction *action)
{
	if (pmu_irq >= 0 || !action->percpu_dev_id || strcmp(action->name, "arm-pmu") ||
	    !cpumask_test_cpu(smp_processor_id(), &to_arm_pmu(pfm_pmu.perf)->supported_cpus))
		return false;
	WRITE_ONCE(pmu_irq, irq);
	return true;
}

/* What the driver would do: count what has passed, and begin the next period. */
static __always_inline void reload(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	u64 elapsed = pmu_elapsed(pmu_read(event), local64_read(&hw->prev_count));
	s64 left = local64_read(&hw->period_left) - elapsed;

	if (likely(left <= 0))
		left += hw->sample_period;
	if (unlikely(left <= 0))
		left = hw->sample_period;
	pmu_write(event, -left);
	local64_set(&hw->prev_count, -left);
	local64_set(&hw->period_left, left);
	local64_set(&event->count, local64_read(&event->count) + elapsed);
}

static void on_irq_entry(void *handler, int irq, struct irqaction *action)
{
	struct pmu_hw_events *placed;
	struct perf_event *event;
	unsigned long overflowed;
	unsigned int counter;

	if (irq != READ_ONCE(pmu_irq) && !recognise(irq, action))
		return;
	placed = this_cpu_ptr(to_arm_pmu(pfm_pmu.perf)->hw_events);
	for (overflowed = (u32)read_sysreg(pmovsclr_el0); overflowed;
	     overflowed &= overflowed - 1) {
		counter = __ffs(overflowed);
		event = placed->events[arm_idx_of(counter)];
		if (!event || event->overflow_handler != handler || event->hw.state ||
		    pfm_slot_unsteady(event))
			continue;
		write_sysreg(BIT(counter), pmovsclr_el0);
		reload(event);
		event->overflow_handler(event, NULL, get_irq_regs());
	}
}

int pmu_shortcut_install(perf_overflow_handler_t handler)
{
	irq_entry = irq_entry ?: pfm_tracepoint("irq_handler_entry");
	return irq_entry ? tracepoint_probe_register(irq_entry, on_irq_entry, handler) : -ENOENT;
}

void pmu_shortcut_remove(perf_overflow_handler_t handler)
{
	tracepoint_probe_unregister(irq_entry, on_irq_entry, handler);
}
