/* SPDX-License-Identifier: MIT */
/*
 * perfmon2's twelve calls, on /dev/perfmon.  Each is one ioctl, returns -1 and
 * sets errno on failure, and is thread-safe and async-signal-safe.  Zero the
 * fields that you do not use.  <linux/perfmon.h> documents fields and errors.
 */
#ifndef PERFMON_PERFMON_H
#define PERFMON_PERFMON_H

#include <linux/perfmon.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PFM_DEVICE "/dev/perfmon"

/*
 * These have the layouts of <linux/perfmon.h>, in the integer types that
 * programs for perfmon2 print and take the addresses of.
 */
typedef struct {
	uint16_t reg_num;
	uint16_t reg_set;
	uint32_t reg_flags;
	uint64_t reg_value;
	uint64_t reg_counters;
} pfarg_pmc_t;

typedef struct {
	uint16_t reg_num;
	uint16_t reg_set;
	uint32_t reg_flags;
	uint64_t reg_value;
	uint64_t reg_last_reset_val;
	uint64_t reg_long_reset;
	uint64_t reg_short_reset;
	uint64_t reg_ovfl_switch_cnt;
	uint64_t reg_reset_pmds[PFM_PMD_BV];
	uint64_t reg_smpl_pmds[PFM_PMD_BV];
	uint64_t reg_smpl_eventid;
	uint64_t reg_random_mask;
	uint64_t reg_random_seed;
} pfarg_pmd_t;

typedef struct {
	uint16_t set_id;
	uint16_t reserved;
	uint32_t set_flags;
	uint64_t set_timeout;
} pfarg_setdesc_t;

typedef struct {
	uint16_t set_id;
	uint16_t reserved;
	uint32_t set_flags;
	uint64_t set_ovfl_pmds[PFM_PMD_BV];
	uint64_t set_runs;
	uint64_t set_timeout;
	uint64_t set_act_duration;
	uint64_t set_avail_pmcs[PFM_PMC_BV];
	uint64_t set_avail_pmds[PFM_PMD_BV];
} pfarg_setinfo_t;

typedef struct {
	uint32_t msg_type;
	uint32_t msg_ovfl_pid;
	uint32_t msg_ovfl_tid;
	uint16_t msg_active_set;
	uint16_t msg_ovfl_cpu;
	uint64_t msg_ovfl_ip;
	uint64_t msg_ovfl_pmds[PFM_PMD_BV];
} pfarg_ovfl_msg_t;

/* What read() on a context gives. */
typedef union {
	uint32_t type;
	pfarg_ovfl_msg_t pfm_ovfl_msg;
} pfarg_msg_t;

typedef struct {
	uint32_t ctx_flags;		/* PFM_FL_* */
	uint32_t reserved[7];
} pfarg_ctx_t;

typedef struct {
	uint32_t load_pid;		/* a thread, or a system-wide context's CPU */
	uint16_t load_set;
	uint16_t reserved;
	uint32_t load_flags;		/* PFM_LOAD_*; not in perfmon2 */
	uint32_t reserved2;
} pfarg_load_t;

typedef struct {
	uint16_t start_set;
	uint16_t reserved[3];
} pfarg_start_t;

/* The one sampling format, and its argument: the fields of struct pfm_create. */
#define PFM_RING_FORMAT "ring"

typedef struct {
	uint32_t ring_pages;
	uint32_t wakeup_bytes;
	uint64_t sample_type;
	uint64_t sample_regs_user;
	uint32_t sample_stack_user;
	uint32_t sample_max_stack;
} pfarg_ring_t;

#pragma GCC visibility push(default)

/*
 * Returns the context's descriptor, which is closed on exec.  @format is NULL
 * for no sample buffer, or PFM_RING_FORMAT with a pfarg_ring_t; any other
 * gives EINVAL.  Without the module the error is ENOSYS, as it was without perfmon2.
 */
int pfm_create_context(const pfarg_ctx_t *ctx, const char *format, const void *format_arg,
		       size_t format_size);

int pfm_write_pmcs(int fd, const pfarg_pmc_t *pmcs, int count);
int pfm_write_pmds(int fd, const pfarg_pmd_t *pmds, int count);
int pfm_read_pmds(int fd, pfarg_pmd_t *pmds, int count);

int pfm_load_context(int fd, const pfarg_load_t *load);
int pfm_unload_context(int fd);

/* With NULL, the set that was last active resumes. */
int pfm_start(int fd, const pfarg_start_t *start);
int pfm_stop(int fd);
int pfm_restart(int fd);

int pfm_create_evtsets(int fd, const pfarg_setdesc_t *sets, int count);
int pfm_getinfo_evtsets(int fd, pfarg_setinfo_t *sets, int count);
int pfm_delete_evtsets(int fd, const pfarg_setdesc_t *sets, int count);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
