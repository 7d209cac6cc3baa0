/* SPDX-License-Identifier: GPL-2.0 */
/* AMD's core counters and Intel's architectural ones: the operations that pmu.h lists. */
#ifndef PFM_PMU_X86_H
#define PFM_PMU_X86_H

#include <asm/msr.h>
#include <asm/perf_event.h>
#include <asm/perf_regs.h>
#include <asm/tsc.h>

/* On every processor that pmu_probe() accepts. */
#define X86_COUNTER_WIDTH	48
#define X86_COUNTER_MASK	GENMASK_ULL(X86_COUNTER_WIDTH - 1, 0)

/* When this CPU last rewrote a counter, in jiffies. */
DECLARE_PER_CPU(unsigned long, pfm_x86_rewritten);

/* As pmu_user_allowed() last found the driver's switch. */
extern bool pfm_x86_all_may_read;

int pmu_init(void);
void pmu_exit(void);
void pfm_x86_unwrap_driver(void);

static inline void pmu_slot_made(struct perf_event *event, int fixed)
{
}

static __always_inline u64 pmu_ticks(void)
{
	return rdtsc();
}

static __always_inline int pmu_counter(const struct perf_event *event)
{
	int idx = event->hw.idx;

	return idx < INTEL_PMC_IDX_FIXED ? idx : INTEL_PMC_IDX_FIXED - 1 - idx;
}

/* The kernel's wrappers add a paravirtual call and a tracepoint, and change their names. */
static __always_inline u64 pmu_read(const struct perf_event *event)
{
	u64 low, high;

	asm volatile("rdpmc" : "=a" (low), "=d" (high) : "c" (event->hw.event_base_rdpmc)
		     : "memory");
	return high << 32 | low;
}

static __always_inline void x86_write_msr(u32 msr, u64 value)
{
	/* A hypervisor may refuse a bit. The kernel then warns, as for the driver's writes. */
	asm volatile("1: wrmsr\n2:\n" _ASM_EXTABLE_TYPE(1b, 2b, EX_TYPE_WRMSR)
		     : : "c" (msr), "a" ((u32)value), "d" ((u32)(value >> 32)) : "memory");
}

static __always_inline u64 pmu_elapsed(u64 now, u64 then)
{
	return (now - then) & X86_COUNTER_MASK;
}

/* Intel's legacy address extends bit 31, which is set in any value of ours. */
static __always_inline void pmu_write(const struct perf_event *event, u64 value)
{
	this_cpu_write(pfm_x86_rewritten, jiffies);
	x86_write_msr(event->hw.event_base, value & X86_COUNTER_MASK);
}

/* The driver reads these two fields of a slot's attributes only when it makes the slot. */
#define x86_selected(event)	((event)->attr.config1)
#define x86_confinement(event)	((event)->attr.config2)

static __always_inline bool pmu_selected(const struct perf_event *event, u64 bits)
{
	return x86_selected(event) == bits;
}

bool pmu_select(struct perf_event *event, u64 bits);
void pmu_shadow(struct perf_event *event, u64 bits);
bool pmu_silence(struct perf_event *event);

static inline int pmu_shortcut_install(perf_overflow_handler_t handler)
{
	return 0;
}

static inline void pmu_shortcut_remove(perf_overflow_handler_t handler)
{
}

static __always_inline bool pmu_user_reads(struct task_struct *task)
{
	return task->mm && (atomic_read(&task->mm->context.perf_rdpmc_allowed) ||
			    READ_ONCE(pfm_x86_all_may_read));
}

static __always_inline int pmu_user_index(const struct perf_event *event)
{
	return event->hw.event_base_rdpmc;
}

static inline void pmu_set_readable(struct perf_event *event, bool readable)
{
}

static inline void pmu_known_loop(unsigned long n)
{
	/* rdpmc does not wait for earlier instructions by itself. */
	asm volatile("1: dec %0\njnz 1b\nlfence" : "+r" (n) : : "cc");
}

/* All but the data segments, which a 64-bit kernel does not save. */
#define PMU_USER_REGS		(GENMASK_ULL(PERF_REG_X86_SS, 0) | \
				 GENMASK_ULL(PERF_REG_X86_R15, PERF_REG_X86_R8))

extern const u8 pfm_x86_reg_offsets[PERF_REG_X86_64_MAX];

static __always_inline u64 pmu_user_reg(const struct pt_regs *regs, unsigned int n)
{
	return *(const u64 *)((const u8 *)regs + pfm_x86_reg_offsets[n]);
}

static inline u64 pmu_user_return_address(u64 address)
{
	return address;
}

static inline bool pmu_user_is_32bit(const struct pt_regs *regs)
{
	return !user_64bit_mode((struct pt_regs *)regs);
}

#endif
