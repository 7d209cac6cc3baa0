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

/* In DWARF's numbering. */
#ifdef __aarch64__
#define CFI_MACHINE	EM_AARCH64
#define CFI_FP		29
#define CFI_RA		30
#define CFI_SP		31
#define CFI_REGISTERS	32
#else
#define CFI_MACHINE	EM_X86_64
#define CFI_FP		6
#define CFI_SP		7
#define CFI_RA		16
#define CFI_REGISTERS	17
#endif

/* What a rule can start from, besides a register. */
#define BASE_CFA	(CFI_REGISTERS + 0)
#define BASE_ZERO	(CFI_REGISTERS + 1)
#define BASE_UNKNOWN	(CFI_REGISTERS + 2)

/* The value is base + offset or, with load, what the stack holds there. */
struct rule {
	uint8_t target;
	uint8_t base;
	bool load;
	int32_t offset;
};

struct step {
	uint64_t start, end;		/* addresses that it is known to hold for */
	bool outermost;			/* there is no caller */
	bool signal;			/* the "caller" was interrupted, and made no call */
	bool framed;			/* the function keeps a frame record here */
	const struct rule *saved_fp;	/* NULL if the caller's is still in its register */
	struct rule cfa;
	unsigned int nr_rules;
	struct rule rules[];		/* the registers that the caller has other values in */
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
