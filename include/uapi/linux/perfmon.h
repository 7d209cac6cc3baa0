/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/perfmon. Documentation/abi.md is its manual.
 *
 * Each argument starts with its own size. One that is longer than the module
 * knows is accepted if the excess is zero. A call that fails changes nothing.
 *
 * EINVAL	an unknown flag, register or set; a reserved field that is not
 *		zero; a size that is too short; a call that needs a loaded context
 * E2BIG	a longer argument whose excess is not zero; a count or a size
 *		past its PFM_MAX_* limit
 * EFAULT	a bad address
 * ENOTTY	an unknown command
 * EBADFD	the descriptor has no context yet
 * EEXIST	it has one already
 * ENODEV	no usable PMU (pfm_info.state says why), or none on that CPU
 * EOPNOTSUPP	a selector that only perf_event can serve
 * EACCES	perf_event_paranoid forbids it
 * EPERM	ptrace's rules forbid it; the locked-memory limit is reached
 * ESRCH	no such thread, or it is exiting
 * EBUSY	the context is loaded; there is nothing to restart; other users
 *		hold the counters
 * ENOSPC	a set's events cannot be on the counters together
 * ENOENT	no such policy
 * ENOMEM	no memory
 */
#ifndef _UAPI_LINUX_PERFMON_H
#define _UAPI_LINUX_PERFMON_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PFM_ABI_VERSION		1

#define PFM_MAX_PMCS		16
#define PFM_MAX_PMDS		PFM_MAX_PMCS
#define PFM_PMC_BV		1	/* words in a bit vector of PMCs */
#define PFM_PMD_BV		1
#define PFM_MAX_SETS		4096
#define PFM_MAX_INHERITED_SETS	1024	/* each new thread gets state for all, without waiting */
#define PFM_MAX_ENTRIES		65536	/* in one vector */
#define PFM_MAX_ARG_SIZE	1024	/* of an argument or an entry */
#define PFM_MAX_RING_PAGES	65536
#define PFM_MAX_FRAMES		255
#define PFM_MAX_STACK_COPY	61440
#define PFM_MAX_THREAD_CONTEXTS	16	/* loaded on one thread, or on one CPU */
#define PFM_MIN_SLICE_NS	20000ULL
#define PFM_MAX_SLICE_NS	(1ULL << 62)

/* pfm_info.state */
#define PFM_PMU_READY		0
#define PFM_PMU_ABSENT		1	/* none, or of a kind that we cannot drive */
#define PFM_PMU_BUSY		2	/* no counter was free for the check */
#define PFM_PMU_MISCOUNTS	3	/* a known loop came out wrong */
#define PFM_PMU_IGNORES_SELECTOR 4
#define PFM_PMU_NO_OVERFLOW	5

/* pfm_info.flags */
#define PFM_INFO_MAY_COUNT	0x1	/* what the caller is permitted */
#define PFM_INFO_MAY_KERNEL	0x2
#define PFM_INFO_MAY_CPU	0x4
#define PFM_INFO_USER_READS	0x8	/* struct pfm_view can be mapped */
#define PFM_INFO_UNLIKE_CORES	0x10	/* some online CPUs are not served */

/**
 * struct pfm_info - the machine, as the caller sees it. Needs no context.
 * @size: sizeof(struct pfm_info); all other fields are output
 * @version: PFM_ABI_VERSION
 * @state: PFM_PMU_*
 * @flags: PFM_INFO_*
 * @pmu_type: perf_event's type of the PMU that the module drives
 * @paranoid: kernel.perf_event_paranoid
 * @nr_general: general counters in the hardware; the fixed PMCs follow them
 * @nr_fixed: fixed counters that the module can use
 * @avail_pmcs: the PMCs that a set can use now on the caller's CPUs: all but
 *	those of pinned perf events (the watchdog), of CPU contexts, of contexts
 *	on the calling thread, and those that the administrator keeps for perf
 * @reserved: zero
 */
struct pfm_info {
	__u32 size;
	__u32 version;
	__u32 state;
	__u32 flags;
	__u32 pmu_type;
	__s32 paranoid;
	__u32 nr_general;
	__u32 nr_fixed;
	__aligned_u64 avail_pmcs;
	__aligned_u64 reserved;
};

/* pfm_create.flags */
#define PFM_FL_NOTIFY_BLOCK	0x1	/* hold the target until the restart */
#define PFM_FL_SYSTEM_WIDE	0x2	/* the target is a CPU */
#define PFM_FL_OVFL_NO_MSG	0x80	/* signal an overflow, queue nothing */
#define PFM_FL_INHERIT_THREADS	0x100	/* follow new threads */
#define PFM_FL_INHERIT_CHILDREN	0x200	/* follow new processes */
#define PFM_FL_INHERIT		(PFM_FL_INHERIT_THREADS | PFM_FL_INHERIT_CHILDREN)
#define PFM_FL_PER_THREAD	0x400	/* keep each thread's row after its exit */
#define PFM_FL_TRACE_SLICES	0x800	/* record each slice in the rings */
#define PFM_FL_SIGNAL_MAY_WAIT	0x1000	/* no mask while the thread blocks pfm_create.signal */

/**
 * struct pfm_create - make the descriptor a context, with set 0
 * @size: sizeof(struct pfm_create)
 * @flags: PFM_FL_*
 * @ring_pages: data pages in each ring, a power of two; 0 for no sample buffer,
 *	and then the fields below are zero
 * @wakeup_bytes: poll reports a ring that holds this much; 0 for a half
 * @signal: with PFM_FL_SIGNAL_MAY_WAIT, which is for a context without rings
 * @sample_type: PERF_SAMPLE_* bits, of IDENTIFIER (reg_smpl_eventid), IP, TID,
 *	TIME (CLOCK_MONOTONIC), STREAM_ID (set << 16 | PMD), CPU, PERIOD (the
 *	events that the sample stands for), READ (as PERF_FORMAT_GROUP alone: a
 *	number, then the values of reg_smpl_pmds), CALLCHAIN, REGS_USER and
 *	STACK_USER. Records are PERF_RECORD_SAMPLE, in perf_event's layout.
 * @sample_regs_user: as in struct perf_event_attr
 * @sample_stack_user: likewise; a multiple of 8
 * @sample_max_stack: likewise; 0 for 127
 *
 * A context that inherits has a ring for each CPU, and any other has ring 0.
 * Ring n is made by mapping 1 + @ring_pages pages, shared and writable, at page
 * offset n * (1 + @ring_pages). Its first page is struct perf_event_mmap_page.
 * A sample that finds no ring, or a full one, counts as lost.
 */
struct pfm_create {
	__u32 size;
	__u32 flags;
	__u32 ring_pages;
	union {
		__u32 wakeup_bytes;
		__u32 signal;
	};
	__aligned_u64 sample_type;
	__aligned_u64 sample_regs_user;
	__u32 sample_stack_user;
	__u32 sample_max_stack;
};

/* pfm_vector.flags */
#define PFM_STOP_UNLOAD		0x1	/* PFM_IOC_STOP only */

/* pfm_vector.status and pfm_results.status */
#define PFM_STATUS_GAPS		0x1	/* some time or thread was not counted */

/**
 * struct pfm_vector - an array of entries, applied wholly or not at all
 * @size: sizeof(struct pfm_vector)
 * @flags: zero, but see PFM_STOP_UNLOAD
 * @count: the number of entries
 * @entry_size: the distance between entries, a multiple of 8
 * @entries: their address
 * @status: output of PFM_IOC_READ_PMDS and PFM_IOC_STOP, PFM_STATUS_*
 * @reserved: zero
 */
struct pfm_vector {
	__u32 size;
	__u32 flags;
	__u32 count;
	__u32 entry_size;
	__aligned_u64 entries;
	__u32 status;
	__u32 reserved;
};

/**
 * struct pfm_pmc - what a counter counts
 * @reg_num: PMC n controls PMD n. The module chooses the hardware counter.
 * @reg_set: the set's id
 * @reg_flags: zero
 * @reg_value: the raw selector: PMEVTYPER on arm64, PerfEvtSel on x86
 * @reg_counters: the general hardware counters that can count it; 0 for all
 */
struct pfm_pmc {
	__u16 reg_num;
	__u16 reg_set;
	__u32 reg_flags;
	__aligned_u64 reg_value;
	__aligned_u64 reg_counters;
};

/* pfm_pmd.reg_flags */
#define PFM_REGFL_OVFL_NOTIFY	0x1
#define PFM_REGFL_RANDOM	0x2

/**
 * struct pfm_pmd - a 64-bit counter and what its overflow does
 * @reg_num: the PMD
 * @reg_set: the set's id
 * @reg_flags: PFM_REGFL_*
 * @reg_value: the value; a period p is written as -p
 * @reg_last_reset_val: output: the value last written or reloaded
 * @reg_long_reset: reloaded by a restart
 * @reg_short_reset: reloaded after an overflow that does not mask
 * @reg_ovfl_switch_cnt: overflows that end a PFM_SETFL_OVFL_SWITCH set
 * @reg_reset_pmds: other PMDs to reload with this one
 * @reg_smpl_pmds: PMDs to record in this one's samples
 * @reg_smpl_eventid: the samples' PERF_SAMPLE_IDENTIFIER
 * @reg_random_mask: with PFM_REGFL_RANDOM, each reloaded period moves by
 *	(random & mask) - mask / 2. Half the mask, rounded up, must be less than
 *	the period.
 * @reg_random_seed: the same seed gives the same periods
 *
 * Reading looks at @reg_num and @reg_set, and sets @reg_value and
 * @reg_last_reset_val, so its entries may be as short as struct pfm_value.
 */
struct pfm_pmd {
	__u16 reg_num;
	__u16 reg_set;
	__u32 reg_flags;
	__aligned_u64 reg_value;
	__aligned_u64 reg_last_reset_val;
	__aligned_u64 reg_long_reset;
	__aligned_u64 reg_short_reset;
	__aligned_u64 reg_ovfl_switch_cnt;
	__aligned_u64 reg_reset_pmds[PFM_PMD_BV];
	__aligned_u64 reg_smpl_pmds[PFM_PMD_BV];
	__aligned_u64 reg_smpl_eventid;
	__aligned_u64 reg_random_mask;
	__aligned_u64 reg_random_seed;
};

/* A reg_num for reading alone: its value is the set's pfm_setinfo.set_act_duration. */
#define PFM_PMD_ACTIVE_TIME	0x7f00

struct pfm_value {
	__u16 reg_num;
	__u16 reg_set;
	__u32 reg_flags;
	__aligned_u64 reg_value;
	__aligned_u64 reg_last_reset_val;
};

/* pfm_setdesc.set_flags; with neither, the set is never left */
#define PFM_SETFL_OVFL_SWITCH	0x1
#define PFM_SETFL_TIME_SWITCH	0x2

/**
 * struct pfm_setdesc - an event set
 * @set_id: sets rotate in the order of their ids. Set 0 cannot be deleted.
 * @reserved: zero
 * @set_flags: PFM_SETFL_*
 * @set_timeout: with PFM_SETFL_TIME_SWITCH, nanoseconds on a CPU: not zero,
 *	and raised to PFM_MIN_SLICE_NS
 */
struct pfm_setdesc {
	__u16 set_id;
	__u16 reserved;
	__u32 set_flags;
	__aligned_u64 set_timeout;
};

/**
 * struct pfm_setinfo - a set's history, summed over the context's threads
 * @set_id: input; all other fields are output
 * @reserved: zero
 * @set_flags: PFM_SETFL_*
 * @set_ovfl_pmds: the PMDs whose overflow masks the first thread
 * @set_runs: how often the set became the active one
 * @set_timeout: nanoseconds left of the first thread's slice
 * @set_act_duration: nanoseconds for which it counted
 * @set_avail_pmcs: as pfm_info.avail_pmcs, and those that this context holds
 * @set_avail_pmds: the same
 */
struct pfm_setinfo {
	__u16 set_id;
	__u16 reserved;
	__u32 set_flags;
	__aligned_u64 set_ovfl_pmds[PFM_PMD_BV];
	__aligned_u64 set_runs;
	__aligned_u64 set_timeout;
	__aligned_u64 set_act_duration;
	__aligned_u64 set_avail_pmcs[PFM_PMC_BV];
	__aligned_u64 set_avail_pmds[PFM_PMD_BV];
};

/* pfm_load.flags */
#define PFM_LOAD_START		0x1	/* start as well */
#define PFM_LOAD_START_ON_EXEC	0x2	/* each thread starts at its next exec */
#define PFM_LOAD_PROCESS	0x4	/* all threads; needs PFM_FL_INHERIT_THREADS */

/**
 * struct pfm_load - attach a context to its target
 * @size: sizeof(struct pfm_load)
 * @flags: PFM_LOAD_*
 * @target: a thread id in the caller's pid namespace, 0 for the caller, or the
 *	CPU of a PFM_FL_SYSTEM_WIDE context
 * @set: the first active set
 * @reserved: zero
 */
struct pfm_load {
	__u32 size;
	__u32 flags;
	__u32 target;
	__u16 set;
	__u16 reserved;
};

/* pfm_start.flags */
#define PFM_START_SET		0x1	/* begin with @set, not the last active one */

struct pfm_start {
	__u32 size;
	__u32 flags;
	__u16 set;
	__u16 reserved[3];
};

/* The argument of commands that need nothing more. @flags is zero. */
struct pfm_plain {
	__u32 size;
	__u32 flags;
};

#define PFM_POLICY_NAME_LEN	32
#define PFM_POLICY_PARAMS	4
#define PFM_DEFAULT_POLICY	"offbeat"

/**
 * struct pfm_policy_choice - let a policy choose the sets and their slices
 * @size: sizeof(struct pfm_policy_choice)
 * @flags: zero
 * @name: the policy; empty to rotate by each set's own timeout
 * @seed: the same seed gives the same choices; 0 draws one at random
 * @slice_ns: the slice that the policy starts from; 0 takes its default
 * @params: the policy's own; 0 takes its default
 */
struct pfm_policy_choice {
	__u32 size;
	__u32 flags;
	char name[PFM_POLICY_NAME_LEN];
	__aligned_u64 seed;
	__aligned_u64 slice_ns;
	__aligned_u64 params[PFM_POLICY_PARAMS];
};

/* Clear of perf_event's record types, the kernel's and the tool's. */
#define PFM_RECORD_SLICE	0x1000

/**
 * struct pfm_slice_record - what PFM_FL_TRACE_SLICES puts in a ring
 * @type: PFM_RECORD_SLICE; this and the next two are struct perf_event_header
 * @misc: zero
 * @size: of the whole record
 * @pid: the process, or -1 for a CPU context
 * @tid: the thread, or -1
 * @time: CLOCK_MONOTONIC at the slice's end
 * @cpu: where it ended
 * @set: the set's id
 * @nr_deltas: the number of PMDs that the set uses
 * @start: how long the thread or CPU had counted when the slice began
 * @length: nanoseconds of that time. A record that found no room shows as a
 *	hole between one slice's end and the next one's start.
 * @deltas: what each PMD counted in the slice, in the order of their numbers
 */
struct pfm_slice_record {
	__u32 type;
	__u16 misc;
	__u16 size;
	__u32 pid;
	__u32 tid;
	__aligned_u64 time;
	__u32 cpu;
	__u16 set;
	__u16 nr_deltas;
	__aligned_u64 start;
	__aligned_u64 length;
	__aligned_u64 deltas[];
};

/* Names a PMD. */
struct pfm_reg_id {
	__u16 reg_num;
	__u16 reg_set;
};

/* pfm_row.flags */
#define PFM_ROW_TOTAL		0x1	/* the sum of all the other rows */
#define PFM_ROW_REST		0x2	/* threads that are gone and were not kept */
#define PFM_ROW_EXITED		0x4	/* no longer monitored */

/**
 * struct pfm_row - whose results a row holds
 * @flags: PFM_ROW_*
 * @cpu: a CPU context's CPU, or -1
 * @pid: the process, in the pid namespace of whoever loaded the context
 * @tid: the thread
 * @comm: its name
 * @time_enabled: nanoseconds on a CPU while started and not masked
 * @time_uncounted: the part of that in which no set had counters
 */
struct pfm_row {
	__u32 flags;
	__s32 cpu;
	__u32 pid;
	__u32 tid;
	char comm[16];
	__aligned_u64 time_enabled;
	__aligned_u64 time_uncounted;
};

/* 128 bits, in two's complement. */
struct pfm_wide {
	__aligned_u64 low;
	__aligned_u64 high;
};

/**
 * struct pfm_sums - what an estimate and its interval are made from
 * @gap_time: nanoseconds in gaps, which lie between two slices of one thread,
 *	or at either end of the context's first thread
 * @gap_count: the gaps' events, each gap at the rate of the slices beside it
 * @steps: the sum of squared steps. A gap's step is the change in rate across
 *	it, times its length.
 * @echoes: the sum of each step times the thread's step before it
 * @batch_steps: like @steps, but from each batch of 16 gaps to the next. A
 *	thread with fewer than four batches adds its @steps here too.
 * @largest_step: by magnitude; the one field that is not added up over rows
 * @edge_threads: the other threads in which the PMD had a slice
 * @edge_count: the sum of their edges' events. A thread's edge is its first
 *	slice plus its last, which may be the same one.
 * @edge_time: the sum of the edges' lengths
 * @edge_count_squares: the sum of each edge's events, squared
 * @edge_time_squares: the sum of each edge's length, squared
 * @edge_products: the sum of each edge's events times its length
 *
 * All zero unless a policy chooses among several sets. The arithmetic is in
 * Documentation/multiplexing.md.
 */
struct pfm_sums {
	__aligned_u64 gap_time;
	__aligned_u64 gap_count;
	struct pfm_wide steps;
	struct pfm_wide echoes;
	struct pfm_wide batch_steps;
	__aligned_u64 largest_step;
	__aligned_u64 edge_threads;
	__aligned_u64 edge_count;
	__aligned_u64 edge_time;
	struct pfm_wide edge_count_squares;
	struct pfm_wide edge_time_squares;
	struct pfm_wide edge_products;
};

/**
 * struct pfm_result - all that is known of one PMD in one row
 * @count: events since the context was made; writes and reloads leave it alone
 * @time_running: nanoseconds for which it counted
 * @time_missed: nanoseconds for which its set was active but perf had taken
 *	its counter
 * @runs: how often its set became the active one, but for later threads that
 *	have yet to count
 * @sampled: overflows that made a sample, a notification or a step to a switch
 * @lost: overflows whose sample found no room
 * @throttled: periods that passed without an interrupt of their own
 * @sums: running sums over the slices, for an estimate and its interval
 */
struct pfm_result {
	__aligned_u64 count;
	__aligned_u64 time_running;
	__aligned_u64 time_missed;
	__aligned_u64 runs;
	__aligned_u64 sampled;
	__aligned_u64 lost;
	__aligned_u64 throttled;
	struct pfm_sums sums;
};

/* A pfm_results.result_size that leaves out the sums, which makes reading cheaper. */
#define PFM_RESULT_SIZE_NO_SUMS	(sizeof(struct pfm_result) - sizeof(struct pfm_sums))

/* pfm_results.state */
#define PFM_CTX_UNLOADED	0
#define PFM_CTX_LOADED		1
#define PFM_CTX_MASKED		2	/* its first thread is */

/* pfm_results.gaps: why time went uncounted */
#define PFM_GAP_BUSY		0x1	/* other users held the counters */
#define PFM_GAP_UNLIKE_CORE	0x2	/* on a CPU that the module does not serve */
#define PFM_GAP_OFFLINE		0x4	/* the CPU was offline, or suspended */

/**
 * struct pfm_results - read a table of threads by PMDs
 * @size: sizeof(struct pfm_results)
 * @flags: zero
 * @nr_regs: the number of columns
 * @nr_rows: the room in @rows, at least 1; on return, the number that exist
 * @regs: the address of @nr_regs struct pfm_reg_id
 * @rows: the address of the struct pfm_row array. The total comes first.
 * @results: the address of @nr_regs struct pfm_result for each row
 * @row_size: sizeof(struct pfm_row)
 * @result_size: sizeof(struct pfm_result), or PFM_RESULT_SIZE_NO_SUMS
 * @state: output: PFM_CTX_*
 * @status: output: PFM_STATUS_*
 * @gaps: output: PFM_GAP_*
 * @threads_missed: output: new threads not followed, for want of memory
 * @threads_dropped: output: threads let go at a set-uid exec
 * @reserved: zero
 */
struct pfm_results {
	__u32 size;
	__u32 flags;
	__u32 nr_regs;
	__u32 nr_rows;
	__aligned_u64 regs;
	__aligned_u64 rows;
	__aligned_u64 results;
	__u32 row_size;
	__u32 result_size;
	__u32 state;
	__u32 status;
	__u32 gaps;
	__u32 threads_missed;
	__u32 threads_dropped;
	__u32 reserved;
};

#define PFM_MSG_OVFL		1
#define PFM_MSG_END		2	/* the last monitored thread has exited */

/* What read() returns, one to a call. */
struct pfm_ovfl_msg {
	__u32 msg_type;
	__u32 msg_ovfl_pid;
	__u32 msg_ovfl_tid;
	__u16 msg_active_set;
	__u16 msg_ovfl_cpu;
	__aligned_u64 msg_ovfl_ip;
	__aligned_u64 msg_ovfl_pmds[PFM_PMD_BV];
};

/* mmap() offset, in bytes, of the read-only page that holds struct pfm_view */
#define PFM_VIEW_OFFSET		(1ULL << 46)

/* pfm_view.flags */
#define PFM_VIEW_LIVE		0x1	/* without it, read by ioctl */
#define PFM_VIEW_GAPS		0x2	/* as PFM_STATUS_GAPS */
#define PFM_VIEW_LIVE_SETS	0x4	/* in place of PFM_VIEW_LIVE, with several sets */

#define PFM_VIEW_COUNTS		448

/**
 * struct pfm_view - how a thread reads its own counts without a system call
 * @seq: changes whenever the rest does. Only the monitored thread's own CPU
 *	writes while that thread runs, so a compiler barrier orders the reads.
 * @flags: PFM_VIEW_*
 * @shift: 64 less the width of the hardware counters
 * @set: the id of the set that is counting
 * @pmds: for each PMD that this set uses, pfm_result.count is
 *	offset + ((__s64)(raw << shift) >> shift), where raw is what rdpmc(index)
 *	gives on x86, and PMEVCNTR<index>_EL0 (31: PMCCNTR_EL0) on arm64
 * @counts: pfm_result.count of the other sets' PMDs, each at
 *	id * (pfm_info.nr_general + pfm_info.nr_fixed) + number
 *
 * For a context that does not inherit and whose sets all have room in @counts,
 * mapped and loaded by the thread that it monitors. It means nothing to any
 * other thread. A forked child sees a page of zeroes.
 */
struct pfm_view {
	__u32 seq;
	__u32 flags;
	__u32 shift;
	__u32 set;
	struct {
		__u32 index;
		__u32 reserved;
		__aligned_u64 offset;
	} pmds[PFM_MAX_PMDS];
	__aligned_u64 counts[PFM_VIEW_COUNTS];
};

/* The sizes travel in the arguments, so the numbers carry none. */
#define PFM_IOC_TYPE		0xcf
#define PFM_IOC(nr)		_IO(PFM_IOC_TYPE, nr)

#define PFM_IOC_INFO		PFM_IOC(0)	/* struct pfm_info */
#define PFM_IOC_FIT		PFM_IOC(1)	/* dry run: one set's pfm_pmc; no context */
#define PFM_IOC_CREATE		PFM_IOC(2)	/* struct pfm_create */
#define PFM_IOC_WRITE_PMCS	PFM_IOC(3)	/* a vector of pfm_pmc */
#define PFM_IOC_WRITE_PMDS	PFM_IOC(4)	/* a vector of pfm_pmd */
#define PFM_IOC_READ_PMDS	PFM_IOC(5)	/* a vector of pfm_value or pfm_pmd */
#define PFM_IOC_LOAD		PFM_IOC(6)	/* struct pfm_load */
#define PFM_IOC_UNLOAD		PFM_IOC(7)	/* struct pfm_plain */
#define PFM_IOC_START		PFM_IOC(8)	/* struct pfm_start */
#define PFM_IOC_STOP		PFM_IOC(9)	/* a vector to read afterwards; may be empty */
#define PFM_IOC_RESTART		PFM_IOC(10)	/* struct pfm_plain */
#define PFM_IOC_CREATE_SETS	PFM_IOC(11)	/* a vector of pfm_setdesc */
#define PFM_IOC_GETINFO_SETS	PFM_IOC(12)	/* a vector of pfm_setinfo */
#define PFM_IOC_DELETE_SETS	PFM_IOC(13)	/* a vector of pfm_setdesc */
#define PFM_IOC_SET_POLICY	PFM_IOC(14)	/* struct pfm_policy_choice */
#define PFM_IOC_READ_RESULTS	PFM_IOC(15)	/* struct pfm_results */

#endif /* _UAPI_LINUX_PERFMON_H */
