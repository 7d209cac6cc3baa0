/* SPDX-License-Identifier: MIT */
/*
 * How to get from a frame to its caller. libdw interprets the call frame
 * information; its answer for each row is kept here in a form that takes tens
 * of instructions to apply, where asking again would take thousands.
 */
#ifndef PFMON_PROFILE_CFI_H
#define PFMON_PROFILE_CFI_H

#include <elf.h>

#include "model.h"

#ifdef __aarch64__
#define CFI_MACHINE	EM_AARCH64
#define CFI_REGISTERS	32	/* in DWARF's numbering */
#elif defined(__powerpc64__)
#define CFI_MACHINE	EM_PPC64
#define CFI_REGISTERS	17	/* samples have none there */
#else
#define CFI_MACHINE	EM_X86_64
#define CFI_REGISTERS	17
#endif

/* What a rule can start from. The first ones are all that a caller's frame is ever found by. */
enum base {
	BASE_FP,
	BASE_RA,
	BASE_SPARE,	/* the saved register that assembly uses when it cannot use those */
	BASE_SP,
	BASE_CFA,
	BASE_ZERO,
	BASE_OTHER,	/* a register that is known only in the innermost frame */
	BASE_UNKNOWN,
	NR_BASES
};

#define NR_RESTORED BASE_SP

/* DWARF's number for each base up to BASE_SP. */
extern const uint8_t base_registers[BASE_SP + 1];

/* The value is base + offset or, with load, what the stack holds there. */
struct rule {
	uint8_t base;
	uint8_t other;		/* DWARF's number, for BASE_OTHER */
	bool load;
	int32_t offset;
};

struct step {
	uint64_t start, end;		/* addresses that it is known to hold for */
	bool outermost;			/* there is no caller */
	bool signal;			/* the "caller" was interrupted, and made no call */
	bool framed;			/* the function keeps a frame record here */
	struct rule cfa;
	struct rule callers[NR_RESTORED];
};

struct cfi {
	struct cfi_object *objects;
	size_t nr_objects;
	bool use_debug_frame;		/* costs reading the debug information */
};

/* NULL if nothing is known of @site. */
const struct step *cfi_step(struct cfi *cfi, const struct profile *profile, uint32_t site);
void cfi_free(struct cfi *cfi);

#endif
