// SPDX-License-Identifier: GPL-2.0
/*
 * An event on the wrong counter counts nothing, or something else, and neither
 * the kernel nor libpfm4 exports what it knows about that. A model that is not
 * listed here therefore gets the architectural events only.
 */
#include "pmu/x86_rules.h"

#define LOW_FOUR	0xf
#define PERF_ONLY	0	/* needs a register that counters share, PEBS, or a workaround */

/* Applies if the code's bits under @mask lie from @first to @last. The first match wins. */
struct rule {
	__u16 mask, first, last;
	__u32 counters;
};

#define CODE(code, counters)		{ 0xffff, code, code, counters }
#define EVENTS(first, last, counters)	{ 0x00ff, first, last, counters }
#define EVENT(event, counters)		EVENTS(event, event, counters)
#define THE_REST(counters)		{ 0, 0, 0, counters }

static const struct rule architectural[] = {
	CODE(0x003c, X86_ANY_COUNTER),
	CODE(0x00c0, X86_ANY_COUNTER),
	CODE(0x4f2e, X86_ANY_COUNTER),
	CODE(0x412e, X86_ANY_COUNTER),
	CODE(0x00c4, X86_ANY_COUNTER),
	CODE(0x00c5, X86_ANY_COUNTER),
	THE_REST(PERF_ONLY),
};

static const struct rule haswell[] = {
	EVENT(0xb7, PERF_ONLY),
	EVENT(0xbb, PERF_ONLY),
	EVENT(0xcd, PERF_ONLY),
	/* These leak into the sibling thread's counter, which perf keeps empty. */
	EVENTS(0xd0, 0xd3, PERF_ONLY),
	CODE(0x0148, 0x4),
	CODE(0x08a3, 0x4),
	CODE(0x0ca3, 0x4),
	CODE(0x04a3, LOW_FOUR),
	THE_REST(X86_ANY_COUNTER),
};

static const struct rule broadwell[] = {
	EVENT(0xb7, PERF_ONLY),
	EVENT(0xbb, PERF_ONLY),
	EVENT(0xcd, PERF_ONLY),
	CODE(0x0148, 0x4),
	{ 0x08ff, 0x08a3, 0x08a3, 0x4 },
	EVENTS(0xd0, 0xd2, LOW_FOUR),
	THE_REST(X86_ANY_COUNTER),
};

static const struct rule skylake[] = {
	EVENT(0xb7, PERF_ONLY),
	EVENT(0xbb, PERF_ONLY),
	EVENT(0xc6, PERF_ONLY),
	EVENT(0xcd, PERF_ONLY),
	EVENTS(0xd0, 0xd2, LOW_FOUR),
	THE_REST(X86_ANY_COUNTER),
};

static const struct rule ice_lake[] = {
	EVENT(0xb7, PERF_ONLY),
	EVENT(0xbb, PERF_ONLY),
	EVENT(0xc6, PERF_ONLY),
	EVENT(0xcd, PERF_ONLY),
	CODE(0x04a3, X86_ANY_COUNTER),
	CODE(0x10a3, X86_ANY_COUNTER),
	CODE(0x14a3, X86_ANY_COUNTER),
	EVENTS(0x03, 0x0a, LOW_FOUR),
	EVENTS(0x1f, 0x28, LOW_FOUR),
	EVENT(0x32, LOW_FOUR),
	EVENTS(0x48, 0x56, LOW_FOUR),
	EVENTS(0x60, 0x8b, LOW_FOUR),
	EVENT(0xa3, LOW_FOUR),
	EVENTS(0xa8, 0xb0, LOW_FOUR),
	EVENTS(0xb8, 0xbd, LOW_FOUR),
	EVENTS(0xd0, 0xe6, LOW_FOUR),
	EVENTS(0xef, 0xf4, LOW_FOUR),
	THE_REST(X86_ANY_COUNTER),
};

static const struct rule sapphire_rapids[] = {
	EVENTS(0x2a, 0x2b, PERF_ONLY),
	EVENT(0xc6, PERF_ONLY),
	EVENT(0xcd, PERF_ONLY),
	CODE(0x40ad, PERF_ONLY),
	CODE(0x04c2, PERF_ONLY),
	EVENT(0x2e, X86_ANY_COUNTER),
	EVENT(0x3c, X86_ANY_COUNTER),
	EVENTS(0x01, 0x8f, LOW_FOUR),
	CODE(0x01a3, LOW_FOUR),
	CODE(0x02a3, LOW_FOUR),
	CODE(0x05a3, LOW_FOUR),
	CODE(0x06a3, LOW_FOUR),
	CODE(0x08a3, LOW_FOUR),
	CODE(0x0ca3, LOW_FOUR),
	CODE(0x04a4, 0x1),
	CODE(0x08a4, 0x1),
	EVENT(0xce, 0x1),
	EVENTS(0xd0, 0xdf, LOW_FOUR),
	THE_REST(X86_ANY_COUNTER),
};

static const struct rule atom[] = {
	EVENT(0xb7, PERF_ONLY),
	CODE(0x0127, PERF_ONLY),
	CODE(0x0227, PERF_ONLY),
	CODE(0x05d0, PERF_ONLY),
	THE_REST(X86_ANY_COUNTER),
};

static const struct rule *rules_of(unsigned int model)
{
	switch (model) {
	case 0x3c: case 0x3f: case 0x45: case 0x46:
		return haswell;
	case 0x3d: case 0x47: case 0x4f: case 0x56:
		return broadwell;
	case 0x4e: case 0x55: case 0x5e: case 0x8e: case 0x9e: case 0xa5: case 0xa6:
		return skylake;
	case 0x6a: case 0x6c: case 0x7d: case 0x7e: case 0x8c: case 0x8d: case 0xa7:
		return ice_lake;
	case 0x8f: case 0xad: case 0xae: case 0xcf:
		return sapphire_rapids;
	case 0x86: case 0x96: case 0x9c: case 0xaf: case 0xb6: case 0xbe:
		return atom;
	default:
		return architectural;
	}
}

__u32 pfm_intel_counters(unsigned int model, __u16 code)
{
	const struct rule *rule = rules_of(model);

	/*
	 * Event 0 with a unit mask is how Linux spells reference cycles and top-down.
	 * 0x01c0 exists for PEBS, and has errata or a fixed counter to itself.
	 */
	if ((code && !(code & 0xff)) || code == 0x01c0)
		return PERF_ONLY;
	while ((code & rule->mask) < rule->first || (code & rule->mask) > rule->last)
		rule++;
	return rule->counters;
}

int pfm_intel_has_stand_ins(unsigned int model)
{
	return rules_of(model) == sapphire_rapids;
}

__u16 pfm_intel_stand_in(unsigned int model, __u16 code)
{
	/* Intel lists these stall events for the low four counters, and Linux 6.12 does not. */
	if (pfm_intel_has_stand_ins(model) && (code == 0x05a3 || code == 0x06a3 || code == 0x0ca3))
		return 0x01a3;
	return code;
}
