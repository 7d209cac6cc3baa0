/* SPDX-License-Identifier: GPL-2.0 */
/* Arm's PMUv3: the register operations that pmu.h lists. */
#ifndef PFM_PMU_ARM64_H
#define PFM_PMU_ARM64_H

#include <linux/timex.h>
#include <asm/perf_regs.h>
#include <asm/pointer_auth.h>
#include <asm/virt.h>

/* The architecture's number for it. The instruction counter comes next. */
#define ARM_CYCLE_COUNTER	31

/* A general counter's implemented bits: its upper half is reserved before PMUv3p5. */
extern u64 pfm_arm_counter_bits;

/* A selector's fields. */
#define ARM_EVENT		GENMASK_ULL(15, 0)
#define ARM_NO_KERNEL		BIT_ULL(31)	/* P: leave out EL1 */
#define ARM_NO_USER		BIT_ULL(30)	/* U: leave out EL0 */
#define ARM_WITH_EL2		BIT_ULL(27)	/* NSH */

/*
 * Each counter is a register of its own, and going through PMSELR_EL0 would
 * cost a barrier. So branch into a table, in the order of the driver's hw.idx.
 */
#ifdef CONFIG_ARM64_BTI_KERNEL
#define ARM_ENTRY(insn)		"hint #36\n" insn "\nb 2f\nnop\n"
#define ARM_ENTRY_SHIFT		"4"
#else
#define ARM_ENTRY(insn)		insn "\nb 2f\n"
#define ARM_ENTRY_SHIFT		"3"
#endif
#define ARM_TABLE(before, after, general, cycles, instructions)			\
	"adr %[entry], 1f\n"							\
	"add %[entry], %[entry], %w[idx], uxtw #" ARM_ENTRY_SHIFT "\n"		\
	"br %[entry]\n"								\
	"1:\n"									\
	".if " __stringify(PFM_ARM_IDX_SHIFT) "\n"				\
	ARM_ENTRY(before cycles after)						\
	".endif\n"								\
	".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,"		\
	"21,22,23,24,25,26,27,28,29,30\n"					\
	ARM_ENTRY(before general "\\n\\()_el0" after)				\
	".endr\n"								\
	ARM_ENTRY(before cycles after)						\
	ARM_ENTRY(before instructions after)					\
	"2:\n"

#define arm_read(index, ...) ({							\
	u64 __value, __entry;							\
	asm volatile(ARM_TABLE("mrs %[value], ", "", __VA_ARGS__)		\
		     : [value] "=r" (__value), [entry] "=&r" (__entry)		\
		     : [idx] "r" (index) : "memory");				\
	__value;								\
})

#define arm_write(index, bits, ...) do {					\
	u64 __entry;								\
	asm volatile(ARM_TABLE("msr ", ", %[value]", __VA_ARGS__)		\
		     : [entry] "=&r" (__entry)					\
		     : [idx] "r" (index), [value] "r" ((u64)(bits))		\
		     : "memory");						\
} while (0)

/* Older assemblers have no names for PMICNTR_EL0 and PMICFILTR_EL0. */
#define ARM_COUNTERS	"pmevcntr", "pmccntr_el0", "s3_3_c9_c4_0"
#define ARM_SELECTORS	"pmevtyper", "pmccfiltr_el0", "s3_3_c9_c6_0"

static inline int pmu_init(void)
{
	return 0;
}

static inline void pmu_exit(void)
{
}

/*
 * Fields of config1 that keep the driver from choosing the instruction counter,
 * which we do not drive, and (from Linux 6.10) the cycle counter. Once an event
 * exists they do nothing else.
 */
#define ARM_CONFIG1_RDPMC	BIT_ULL(1)
#define ARM_CONFIG1_THRESHOLD	BIT_ULL(5)

static inline void pmu_slot_made(struct perf_event *event, int fixed)
{
	event->attr.config1 |= ARM_CONFIG1_RDPMC | (fixed < 0 ? ARM_CONFIG1_THRESHOLD : 0);
}

static __always_inline u64 pmu_ticks(void)
{
	return get_cycles();
}

static __always_inline unsigned int arm_counter_number(const struct perf_event *event)
{
	return PFM_ARM_IDX_SHIFT ? (event->hw.idx - 1) & 31 : event->hw.idx;
}

static __always_inline unsigned int arm_idx_of(unsigned int number)
{
	return PFM_ARM_IDX_SHIFT ? (number + 1) & 31 : number;
}

static __always_inline int pmu_counter(const struct perf_event *event)
{
	int number = arm_counter_number(event);

	return number < ARM_CYCLE_COUNTER ? number : ARM_CYCLE_COUNTER - 1 - number;
}

static __always_inline u64 pmu_read(const struct perf_event *event)
{
	return arm_read(event->hw.idx, ARM_COUNTERS);
}

/* Unless an event asks for more, the driver uses 32 bits of any counter. */
static __always_inline u64 pmu_elapsed(u64 now, u64 then)
{
	return (u32)(now - then);
}

static __always_inline void pmu_write(const struct perf_event *event, u64 value)
{
	arm_write(event->hw.idx, pmu_counter(event) < 0 ? value : value & pfm_arm_counter_bits,
		  ARM_COUNTERS);
	/* A later read must not see the old value. */
	isb();
}

static __always_inline bool pmu_selected(const struct perf_event *event, u64 bits)
{
	return event->hw.config_base == bits;
}

static __always_inline void arm_write_selector(struct perf_event *event, u64 bits)
{
	arm_write(event->hw.idx, pmu_counter(event) < 0 ? bits & ~ARM_EVENT : bits, ARM_SELECTORS);
	/* What follows takes a snapshot, which must not hold the old event. */
	isb();
}

static __always_inline void pmu_shadow(struct perf_event *event, u64 bits)
{
	event->hw.config_base = bits;
	if (is_kernel_in_hyp_mode())
		event->attr.exclude_user = !!(bits & ARM_NO_USER);
}

void pfm_arm_select_at_el2(struct perf_event *event, u64 bits);

static __always_inline bool pmu_select(struct perf_event *event, u64 bits)
{
	if (is_kernel_in_hyp_mode()) {
		pfm_arm_select_at_el2(event, bits);
		return true;
	}
	event->hw.config_base = bits;
	if (likely(!event->hw.state))
		arm_write_selector(event, bits);
	return true;
}

/* It keeps its event, so that the driver keeps it on the same kind of counter. */
static inline bool pmu_silence(struct perf_event *event)
{
	u64 bits = (event->hw.config_base & ARM_EVENT) | ARM_NO_KERNEL | ARM_NO_USER;

	return pmu_selected(event, bits) || pmu_select(event, bits);
}

int pmu_shortcut_install(perf_overflow_handler_t handler);
void pmu_shortcut_remove(perf_overflow_handler_t handler);

static __always_inline bool pmu_user_reads(struct task_struct *task)
{
	struct perf_event_context *ctx = pfm_task_perf_context(task);

	return ctx && READ_ONCE(ctx->nr_user);
}

static __always_inline int pmu_user_index(const struct perf_event *event)
{
	unsigned int number = arm_counter_number(event);

	return number <= ARM_CYCLE_COUNTER ? number : -1;
}

/*
 * From PMUv3p9 on, a thread that reads perf events of its own reads 0 from every
 * counter whose event lacks this flag. perf counts such events as they come and
 * go, so a slot has it only in between.
 */
static inline void pmu_set_readable(struct perf_event *event, bool readable)
{
	if (readable)
		event->hw.flags |= PERF_EVENT_FLAG_USER_READ_CNT;
	else
		event->hw.flags &= ~PERF_EVENT_FLAG_USER_READ_CNT;
}

static inline void pmu_known_loop(unsigned long n)
{
	asm volatile("1: subs %0, %0, #1\nb.ne 1b\nisb" : "+r" (n) : : "cc");
}

#define PMU_USER_REGS		GENMASK_ULL(PERF_REG_ARM64_PC, 0)

static __always_inline u64 pmu_user_reg(const struct pt_regs *regs, unsigned int n)
{
	/* x0 to x30, sp and pc lie in perf's order. */
	return ((const u64 *)&regs->user_regs)[n];
}

static __always_inline u64 pmu_user_return_address(u64 saved)
{
	return ptrauth_strip_user_insn_pac(saved);
}

static inline bool pmu_user_is_32bit(const struct pt_regs *regs)
{
	return compat_user_mode(regs);
}

#endif
