// SPDX-License-Identifier: GPL-2.0
/* AMD's and Intel's core PMUs: what they have, and their selectors. */
#include <asm/processor.h>

#include "pmu/holding.h"
#include "pmu/x86_rules.h"

#define USER		ARCH_PERFMON_EVENTSEL_USR
#define KERNEL		ARCH_PERFMON_EVENTSEL_OS
#define INTERRUPT	ARCH_PERFMON_EVENTSEL_INT
#define ENABLE		ARCH_PERFMON_EVENTSEL_ENABLE
#define INVERT		ARCH_PERFMON_EVENTSEL_INV

#define INSTRUCTIONS		0x00c0
#define INTEL_CYCLES		0x003c
#define INTEL_BUS_CYCLES	0x013c
#define INTEL_MISPREDICTS	0x00c5
#define AMD_MISPREDICTS		0x00c3

/* It adds more than 15 a cycle, so a merge event must run on the next counter. */
#define AMD_FLOPS		0x003
#define AMD_MERGE		AMD64_EVENTSEL_EVENT

/* A sibling's or a guest's events, transactions, and the second unit mask. */
#define INTEL_PERF_ONLY		(ARCH_PERFMON_EVENTSEL_ANY | HSW_IN_TX | HSW_IN_TX_CHECKPOINTED | \
				 GENMASK_ULL(47, 40))
#define AMD_PERF_ONLY		AMD64_EVENTSEL_GUESTONLY

/* The top of our selectors is no register's: it names the counters to stay off. */
#define AVOID_SHIFT	48
#define AVOID		GENMASK_ULL(63, AVOID_SHIFT)
#define AVOID_FIXED	BIT_ULL(63)

static bool intel __read_mostly;
static int (*drivers_add)(struct perf_event *event, int flags);

#define AT(field)	offsetof(struct pt_regs, field)

const u8 pfm_x86_reg_offsets[PERF_REG_X86_64_MAX] = {
	[PERF_REG_X86_AX] = AT(ax), AT(bx), AT(cx), AT(dx), AT(si), AT(di), AT(bp), AT(sp),
	[PERF_REG_X86_IP] = AT(ip), AT(flags), AT(cs), AT(ss),
	[PERF_REG_X86_R8] = AT(r8), AT(r9), AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15),
};

void pmu_slot_attr(struct perf_event_attr *attr, int fixed)
{
	attr->type = PERF_TYPE_RAW;
	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL)
		attr->config = AMD_MISPREDICTS;
	else
		attr->config = fixed < 0 ? INTEL_MISPREDICTS : fixed ? INTEL_CYCLES : INSTRUCTIONS;
}

static unsigned int intel_model(void)
{
	return boot_cpu_data.x86 == 6 ? boot_cpu_data.x86_model : 0;
}

/* A selector that has the driver choose a counter on which @bits can count. */
static u64 placing_config(u64 bits)
{
	u64 code = bits & INTEL_ARCH_EVENT_MASK;

	return (bits & ~(AVOID | code)) | pfm_intel_stand_in(intel_model(), code);
}

/*
 * In place of the driver's add, where that lacks some constraints. perf adds a slot
 * alone in a transaction, whose commit would look one up for the true selector.
 */
static int add_with_stand_in(struct perf_event *event, int flags)
{
	u64 config = event->hw.config;
	struct pmu *pmu = event->pmu;
	int err;

	if (event->overflow_handler != pfm_lease_user->overflow || placing_config(config) == config)
		return drivers_add(event, flags);
	pmu->cancel_txn(pmu);
	event->hw.config = placing_config(config);
	err = drivers_add(event, flags);
	event->hw.config = config;
	pmu->start_txn(pmu, PERF_PMU_TXN_ADD);
	return err;
}

void pfm_x86_unwrap_driver(void)
{
	if (drivers_add)
		pmu_unwrap(pfm_pmu.perf->add, drivers_add);
}

static int probe_intel(void)
{
	union cpuid10_eax general = { .full = cpuid_eax(0xa) };
	union cpuid10_edx fixed = { .full = cpuid_edx(0xa) };

	/* Each kind of core in a hybrid has events of its own, and perf knows which. */
	if (boot_cpu_has(X86_FEATURE_HYBRID_CPU) || !boot_cpu_has(X86_FEATURE_ARCH_PERFMON) ||
	    general.split.version_id < 2 || general.split.bit_width != X86_COUNTER_WIDTH)
		return -ENODEV;
	intel = true;
	pfm_pmu.nr_general = general.split.num_counters;
	pfm_pmu.nr_fixed = min_t(unsigned int, fixed.split.num_counters_fixed, 2);
	return 0;
}

static int probe_amd(void)
{
	/* Before Zen, events are tied to counters or shared with the northbridge. */
	if (boot_cpu_data.x86 < 0x17)
		return -ENODEV;
	if (!boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		pfm_pmu.nr_general = AMD64_NUM_COUNTERS;
	else if (boot_cpu_has(X86_FEATURE_PERFMON_V2))
		pfm_pmu.nr_general = cpuid_ebx(EXT_PERFMON_DEBUG_FEATURES) & 0xf;
	else
		pfm_pmu.nr_general = AMD64_NUM_COUNTERS_CORE;
	return 0;
}

int pmu_probe(struct perf_event *event)
{
	int err = -ENODEV;

	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL)
		err = probe_intel();
	if (boot_cpu_data.x86_vendor == X86_VENDOR_AMD ||
	    boot_cpu_data.x86_vendor == X86_VENDOR_HYGON)
		err = probe_amd();
	if (err || !tsc_khz)
		return -ENODEV;
	pfm_pmu.nr_general = min_t(unsigned int, pfm_pmu.nr_general, PFM_MAX_GENERAL);
	pfm_pmu.width = X86_COUNTER_WIDTH;
	pmu_set_clock_rate(tsc_khz * 1000ULL);
	if (intel && pfm_intel_has_stand_ins(intel_model()))
		pmu_wrap(event->pmu->add, drivers_add, add_with_stand_in);
	return 0;
}

static int filter_amd(u64 raw, struct pfm_selector *out)
{
	u64 event = raw & AMD64_EVENTSEL_EVENT;

	if (raw & ~(AMD64_RAW_EVENT_MASK | AMD64_EVENTSEL_HOSTONLY | AMD_PERF_ONLY))
		return -EINVAL;
	if (raw & AMD_PERF_ONLY || event == AMD_FLOPS || event == AMD_MERGE)
		return -EOPNOTSUPP;
	out->bits = raw | AMD64_EVENTSEL_HOSTONLY;
	return 0;
}

static int filter_intel(u64 raw, struct pfm_selector *out)
{
	u32 all = GENMASK(pfm_pmu.nr_general - 1, 0), counters;

	if (raw & ~(X86_RAW_EVENT_MASK | INTEL_PERF_ONLY))
		return -EINVAL;
	counters = all & pfm_intel_counters(intel_model(), raw & INTEL_ARCH_EVENT_MASK);
	if (raw & INTEL_PERF_ONLY || !counters)
		return -EOPNOTSUPP;
	out->bits = raw | (u64)(all & ~counters) << AVOID_SHIFT | AVOID_FIXED;
	if (out->counters)
		counters &= out->counters;
	if (!counters)
		return -ENOSPC;
	out->counters = counters == all ? 0 : counters;

	/*
	 * The driver would move a slot with one of these to a fixed counter. It
	 * leaves it alone if INV is set, which without a threshold means nothing.
	 */
	if (raw == INSTRUCTIONS || raw == INTEL_CYCLES || raw == INTEL_BUS_CYCLES)
		out->bits |= INVERT;
	if (raw == INSTRUCTIONS && pfm_pmu.nr_fixed > 0)
		out->fixed = 0;
	if (raw == INTEL_CYCLES && pfm_pmu.nr_fixed > 1)
		out->fixed = 1;
	return 0;
}

int pmu_filter(u64 raw, struct pfm_selector *out)
{
	u64 event = raw & ~(USER | KERNEL | INTERRUPT | ENABLE);
	int err;

	out->fixed = -1;
	err = intel ? filter_intel(event, out) : filter_amd(event, out);
	if (err)
		return err;
	out->bits |= (raw & (USER | KERNEL)) | INTERRUPT;
	out->levels = (raw & USER ? PFM_LEVEL_USER : 0) | (raw & KERNEL ? PFM_LEVEL_KERNEL : 0);
	return 0;
}

u64 pmu_instructions(unsigned int levels)
{
	return INSTRUCTIONS | (levels & PFM_LEVEL_USER ? USER : 0) |
	       (levels & PFM_LEVEL_KERNEL ? KERNEL : 0);
}

/*
 * A slot that was made for a fixed counter may go there while it has that
 * event. No other slot ever has a selector that would take it there.
 */
static __always_inline u64 adapt(const struct perf_event *event, u64 bits)
{
	if (likely(event->attr.config == INTEL_MISPREDICTS))
		return bits & ~AVOID_FIXED;
	if ((bits & X86_RAW_EVENT_MASK) == (event->attr.config | INVERT))
		return bits & ~(INVERT | AVOID_FIXED);
	return bits;
}

void pmu_shadow(struct perf_event *event, u64 bits)
{
	/* Unlike any selector, so that pmu_select() comes next. */
	x86_selected(event) = 0;
	event->hw.config = intel ? placing_config(adapt(event, bits)) : bits;
}

static bool select_amd(struct perf_event *event, u64 bits)
{
	const u64 drivers = ENABLE | AMD64_EVENTSEL_HOSTONLY;
	u32 msr = event->hw.config_base;
	u64 old = likely(!event->hw.state) ? __rdmsr(msr) : ENABLE;

	/* The driver is about to enable it, and may have read the shadow already. */
	if (unlikely(!(old & ENABLE)) && in_nmi())
		return false;
	WRITE_ONCE(event->hw.config, bits);
	/*
	 * A host-only counter stands still unless KVM has turned SVM on, and only
	 * the driver is told when it has.
	 */
	if (likely(!event->hw.state))
		x86_write_msr(msr, (bits & ~drivers) | (old & drivers));
	x86_selected(event) = bits;
	return true;
}

/*
 * The driver looks up where an event may go when the event is added, and moves
 * it within those bounds whenever another arrives. So it is not enough that a
 * slot is on a suitable counter now: the bounds must suit too. We remember them
 * together with the event's time stamp, which changes if perf adds it again,
 * and then the selector of that moment sets them.
 */
static bool confined(struct perf_event *event, u64 bits)
{
	u64 avoided = x86_confinement(event);

	if (unlikely((avoided ^ event->tstamp) & ~AVOID)) {
		avoided &= adapt(event, x86_selected(event)) & AVOID;
		x86_confinement(event) = avoided | (event->tstamp & ~AVOID);
	}
	return !(bits & AVOID & ~avoided);
}

/* This is also the only way to the control register that fixed counters share. */
static noinline bool add_again(struct perf_event *event, u64 bits)
{
	u64 config = event->hw.config;
	struct pmu *pmu = event->pmu;
	bool added;

	/* The driver is not reentrant. A throttled slot must stay stopped. */
	if (in_nmi() || event->hw.state)
		return false;
	pmu->pmu_disable(pmu);
	pmu->del(event, 0);
	event->hw.config = placing_config(bits);
	added = !pmu->add(event, PERF_EF_START);
	if (added) {
		event->hw.config = bits & ~AVOID;
		x86_confinement(event) = (bits & AVOID) | (event->tstamp & ~AVOID);
	} else {
		/* The counter that it has just left is still free. */
		event->hw.config = placing_config(config);
		WARN_ON_ONCE(pmu->add(event, PERF_EF_START));
		event->hw.config = config;
		x86_confinement(event) &= x86_selected(event) | ~AVOID;
	}
	pmu->pmu_enable(pmu);
	return added;
}

static __always_inline void select_general(struct perf_event *event, u64 config)
{
	WRITE_ONCE(event->hw.config, config);
	if (likely(!event->hw.state))
		x86_write_msr(event->hw.config_base, config | ENABLE);
}

static noinline bool select_with_care(struct perf_event *event, u64 bits)
{
	u64 adapted = adapt(event, bits), config = adapted & ~AVOID;

	if (confined(event, adapted) && pmu_counter(event) >= 0)
		select_general(event, config);
	else if ((adapted != config || event->hw.config != config) && !add_again(event, adapted))
		return false;
	x86_selected(event) = bits;
	return true;
}

bool pmu_select(struct perf_event *event, u64 bits)
{
	if (!intel)
		return select_amd(event, bits);
	if (unlikely(event->attr.config != INTEL_MISPREDICTS || bits & AVOID & ~AVOID_FIXED))
		return select_with_care(event, bits);
	select_general(event, bits & ~AVOID);
	x86_selected(event) = bits;
	return true;
}

bool pmu_silence(struct perf_event *event)
{
	u64 bits = (x86_selected(event) ?: event->hw.config) & ~(USER | KERNEL);

	return pmu_selected(event, bits) || pmu_select(event, bits);
}
