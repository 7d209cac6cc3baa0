/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an architecture provides. The operations on an event run on its CPU with
 * interrupts off, possibly in an NMI.
 */
#ifndef PFM_PMU_H
#define PFM_PMU_H

#include <linux/math64.h>
#include <linux/perf_event.h>
#include <linux/perfmon.h>
#include <asm/irq_regs.h>

#include "compat.h"

#define PFM_MAX_GENERAL		12
#define PFM_MAX_FIXED		(PFM_MAX_PMCS - PFM_MAX_GENERAL)

/* No driver clamps a period up to this, so each wrap reaches our handler. */
#define PFM_MAX_PERIOD		((u64)S32_MAX)
#define PFM_MIN_PERIOD		128

#define PFM_LEVEL_USER		0x1
#define PFM_LEVEL_KERNEL	0x2

#define PFM_CLOCK_SHIFT		32

struct pfm_pmu {
	u64 clock_mult;		/* nanoseconds a tick, << PFM_CLOCK_SHIFT */
	unsigned int nr_general;
	unsigned int nr_fixed;
	unsigned int width;	/* of the counters, as the driver uses them */
	unsigned int state;	/* PFM_PMU_* */
	struct pmu *perf;
};

extern struct pfm_pmu pfm_pmu;

/* A selector that is safe to write, and where it can be counted. */
struct pfm_selector {
	u64 bits;
	u32 counters;		/* general counters that can; 0 for all */
	s8 fixed;		/* a fixed counter that can as well, or -1 */
	u8 levels;		/* PFM_LEVEL_* */
};

/*
 * Describe an event that the driver will put on the fixed counter @fixed or,
 * for -1, on any general one. The caller fills in all but the event itself.
 */
void pmu_slot_attr(struct perf_event_attr *attr, int fixed);

/* Fill in pfm_pmu's sizes and clock, given a disabled event of that PMU. */
int pmu_probe(struct perf_event *event);

/* Check a user's selector, and build ours. @out->counters holds the user's mask. Sleeps. */
int pmu_filter(u64 raw, struct pfm_selector *out);

/* The raw selector of retired instructions at @levels. */
u64 pmu_instructions(unsigned int levels);

/* Who called the kernel code that was interrupted at @regs. Returns how many; NMI-safe. */
unsigned int pmu_kernel_callers(struct pt_regs *regs, unsigned long *callers, unsigned int room);

/*
 * Put @ours in place of one of the driver's function pointers, which is kept in
 * @saved. A CPU that calls ours must find that.
 */
#define pmu_wrap(pointer, saved, ours)		\
	do {					\
		(saved) = (pointer);		\
		kick_all_cpus_sync();		\
		WRITE_ONCE(pointer, ours);	\
	} while (0)

/* They run with interrupts off, also on the way out of idle, where RCU does not look. */
#define pmu_unwrap(pointer, saved)		\
	do {					\
		WRITE_ONCE(pointer, saved);	\
		kick_all_cpus_sync();		\
	} while (0)

/*
 * The architecture's header adds these, inline:
 *
 * pmu_init(), pmu_exit()	around all use of counters
 * pmu_slot_made(event, fixed)	adjust what pmu_slot_attr() described, now that it exists
 * pmu_ticks()			a cheap clock, steady on each CPU
 * pmu_counter(event)		its general counter, or -1 - n for fixed counter n
 * pmu_read(event)		the counter
 * pmu_elapsed(now, then)	the events between two of its values
 * pmu_write(event, value)	set it to a negative value
 * pmu_selected(event, bits)	whether that is its selector already
 * pmu_select(event, bits)	change the selector, and the driver's shadow; false if
 *				that takes the driver's help, which an NMI cannot have
 * pmu_silence(event)		have it count nothing, where it is; false as above
 * pmu_shadow(event, bits)	change the shadow of a disabled event
 * pmu_known_loop(n)		execute 2n instructions
 * pmu_shortcut_install(handler)	optionally, a cheaper way to that overflow handler
 * pmu_shortcut_remove(handler)
 * pmu_user_reads(task)		whether the driver lets it read counters from user mode
 * pmu_user_index(event)	what struct pfm_view says of its counter; negative if unreadable
 * pmu_set_readable(event, yes)	have the driver let such a task read this slot too
 * PMU_USER_REGS		the bits of sample_regs_user that are served
 * pmu_user_reg(regs, n)	one of them
 * pmu_user_return_address(saved)	without the signature that a stack may hold
 * pmu_user_is_32bit(regs)
 */
#ifdef CONFIG_ARM64
#include "pmu/arm64.h"
#else
#include "pmu/x86.h"
#endif

/* Nanoseconds, for differences on one CPU. */
static __always_inline u64 pmu_clock(void)
{
	return mul_u64_u64_shr(pmu_ticks(), pfm_pmu.clock_mult, PFM_CLOCK_SHIFT);
}

static inline void pmu_set_clock_rate(u64 hz)
{
	pfm_pmu.clock_mult = div64_u64((u64)NSEC_PER_SEC << PFM_CLOCK_SHIFT, hz);
}

/*
 * Whether this is an interrupt that came straight from user mode, and so found
 * no lock held. x86 keeps no registers for a call from another CPU.
 */
static __always_inline bool pfm_interrupted_user_mode(void)
{
	return in_hardirq() && !in_nmi() && get_irq_regs() && user_mode(get_irq_regs());
}

/* PMCs and PMDs in a set, and the length of each array of them. */
static inline unsigned int pmu_nr_regs(void)
{
	return pfm_pmu.nr_general + pfm_pmu.nr_fixed;
}

/* See that the PMU counts, obeys and interrupts as we expect. Returns PFM_PMU_*. */
unsigned int pfm_pmu_check(int cpu);

#endif
