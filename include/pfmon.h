/* SPDX-License-Identifier: MIT */
/*
 * libpfmon's everyday API.  To count a loop:
 *
 *	struct pfmon *mon = pfmon_open("instructions,cycles", NULL);
 *	struct pfmon_count counts[2];
 *
 *	pfmon_start(mon);
 *	loop();
 *	pfmon_read(mon, counts, 2);
 *
 * Errors.  A call that fails returns -1 or NULL and sets errno; pfmon_error()
 * then gives the cause and the remedy.  The library never prints or exits.
 * Calls on a NULL monitor fail and keep the message of the failed open.
 *
 * Threads.  Calls are thread-safe unless they say otherwise.  One thread sets
 * a monitor up (from pfmon_new() to pfmon_attach()) and closes it.
 *
 * Growth.  Structures that you fill start with their size: zero the rest.
 * Structures that the library points you to may grow at the end.
 */
#ifndef PFMON_H
#define PFMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Spares the shortest calls the procedure linkage table. */
#if defined(__GNUC__) && !defined(__clang__)
#define PFMON_NO_PLT __attribute__((noplt))
#else
#define PFMON_NO_PLT
#endif

/* The cause and remedy of this thread's last failure, on one line. */
const char *pfmon_error(void);

const char *pfmon_version(void);

/* Sources: who does the counting */

enum pfmon_source {
	PFMON_SOURCE_ANY,	/* the module where it can, otherwise perf */
	PFMON_SOURCE_MODULE,	/* /dev/perfmon */
	PFMON_SOURCE_PERF,	/* perf_event_open() */
};

/* "any", "perfmon" or "perf". */
const char *pfmon_source_name(enum pfmon_source source);

struct pfmon_pmu {
	const char *name;		/* as in sysfs; "core" if there is none */
	bool core;			/* the processor's own counters */
	bool usable;			/* false: nobody serves it for this user */
	enum pfmon_source source;
	const char *reason;		/* why that source, with any remedy */
	unsigned int counters;		/* free in one set, or 0 if not known */
};

/*
 * Walks call @visit for each item, which is valid during the call only.  They
 * stop at, and return, its first result that is not 0.
 */
int pfmon_each_pmu(int (*visit)(const struct pfmon_pmu *pmu, void *data), void *data);

/* Events */

#define PFMON_USER	0x1	/* privilege levels */
#define PFMON_KERNEL	0x2

#define PFMON_NO_SET	(-1)

struct pfmon_event {
	const char *name;		/* as it was written */
	const char *canonical;		/* what it resolved to */
	const char *pmu;
	const char *description;	/* may be empty */
	const char *unit;		/* of value * scale; may be empty */
	double scale;			/* task-clock: 1e-6, with the unit "msec" */
	unsigned int levels;
	bool core;			/* needs one of the processor's counters */
	bool host_wide;			/* uncore: counts the host, not the target */
	uint32_t perf_type;		/* the encoding, as in perf_event_attr */
	uint64_t perf_config[3];
	/* The rest is known once a monitor is planned. */
	enum pfmon_source source;
	const char *source_reason;
	int set;			/* from 0; PFMON_NO_SET if it needs no turn */
};

/*
 * Visits the events that this machine has.  Those that libpfm4 splits by unit
 * mask come once for each mask, as EVENT:MASK.
 */
int pfmon_each_event(int (*visit)(const struct pfmon_event *event, void *data), void *data);

/* Monitors */

enum pfmon_target {
	PFMON_TARGET_SELF,	/* the thread that attaches */
	PFMON_TARGET_THREAD,	/* the thread .pid */
	PFMON_TARGET_PROCESS,	/* the running process .pid, with its new threads */
	PFMON_TARGET_EXEC,	/* the child .pid, held before its exec, which starts it */
	PFMON_TARGET_CPUS,	/* whatever runs on .cpus */
};

#define PFMON_INHERIT		0x001	/* follow new threads and children */
#define PFMON_PER_THREAD	0x002	/* keep each thread's share for pfmon_each_part() */
#define PFMON_TRACE_SLICES	0x004	/* PFMON_RECORD_SLICE; needs the module */
#define PFMON_SIDE_BAND		0x008	/* PFMON_RECORD_MMAP, _COMM, _FORK and _EXIT */
#define PFMON_CALL_CHAIN	0x010	/* samples carry a frame-pointer call chain */
/* The rest need the module for every sampled event. */
#define PFMON_SAMPLE_COUNTS	0x020	/* samples carry their set's unsampled counts */
#define PFMON_SAMPLE_RESET	0x040	/* ... since the previous sample */
#define PFMON_OVERFLOW_BLOCK	0x080	/* hold the thread until its sample, an address, is read */

/*
 * Hold counters only while started, so that a thread can keep many stopped
 * monitors.  A start can then fail with EBUSY, and follows only the threads
 * that come after it.  One thread at a time may use such a monitor.
 */
#define PFMON_YIELD		0x100

/* With a stack copy, record only the registers that locate a frame, which is faster. */
#define PFMON_FRAME_REGISTERS	0x200

#define PFMON_MAX_RING_BYTES	(256 << 20)
#define PFMON_MAX_STACK_BYTES	61440

struct pfmon_options {
	size_t size;			/* sizeof(struct pfmon_options) */
	uint64_t flags;
	enum pfmon_target target;
	pid_t pid;
	const char *cpus;		/* "0,2-5"; NULL is every online CPU */
	unsigned int levels;		/* of events that name none; 0 is PFMON_USER */
	/*
	 * Who must serve core events.  With PFMON_SOURCE_ANY the environment
	 * decides: PFMON_SOURCE=perfmon or PFMON_SOURCE=perf.
	 */
	enum pfmon_source source;

	/* Multiplexing.  Zeroes choose the defaults; anything else needs the module. */
	const char *mux_policy;
	uint64_t mux_params[4];		/* the policy says what they mean */
	uint64_t mux_seed;
	uint64_t mux_slice_ns;

	/* Sampling, for the events that are given a period. */
	size_t ring_bytes;		/* of each ring, rounded up; 0 is the default */
	uint32_t stack_bytes;		/* user registers and this much stack, for DWARF */
	int overflow_signal;		/* for pfmon_on_overflow(); 0 is SIGRTMIN + 4 */
};

struct pfmon;

/**
 * pfmon_open() - pfmon_new() and pfmon_attach() in one step
 * @events:  names separated by commas, in libpfm4's, perf's or PAPI's spelling
 *           and any letter case.  They are packed into the fewest sets, and
 *           {braces} keep events in one set.  With semicolons, "a,b;c,d", the
 *           sets are exactly those written.  Events are numbered from 0 in the
 *           order written; one that is named twice is counted twice.
 * @options: NULL counts the calling thread in user mode.  It is copied.
 *
 * Return: a stopped monitor, to be freed with pfmon_close().
 */
struct pfmon *pfmon_open(const char *events, const struct pfmon_options *options);

/* Resolves the names only, so that events can be described or adjusted. */
struct pfmon *pfmon_new(const char *events, const struct pfmon_options *options);

/* Accepts NULL.  In a forked child it leaves the parent's counting alone. */
void pfmon_close(struct pfmon *mon);

size_t pfmon_event_count(const struct pfmon *mon);

/* Valid until pfmon_close(). */
const struct pfmon_event *pfmon_event(const struct pfmon *mon, size_t event);

struct pfmon_period {
	size_t size;			/* sizeof(struct pfmon_period) */
	uint64_t long_period;		/* the first, and after a notification */
	uint64_t short_period;		/* after a recorded sample; either defaults to the other */
	uint64_t random_mask;		/* varies periods about their mean; perf ignores it */
	uint64_t random_seed;
};

struct pfmon_overflow {
	size_t event;
	uint64_t ip;			/* 0 if it is not known */
	void *ucontext;			/* of the signal */
};

typedef void pfmon_overflow_fn(struct pfmon *mon, const struct pfmon_overflow *overflow,
			       void *data);

/* These three adjust an event between pfmon_new() and planning. */
int pfmon_set_levels(struct pfmon *mon, size_t event, unsigned int levels);
int pfmon_set_period(struct pfmon *mon, size_t event, const struct pfmon_period *period);

/*
 * Calls @call every @period events, in a signal handler on the monitored
 * thread.  For PFMON_TARGET_SELF, and not together with pfmon_set_period().
 * Of this library @call may use pfmon_read(), pfmon_read_raw() and pfmon_stop().
 */
int pfmon_on_overflow(struct pfmon *mon, size_t event, uint64_t period, pfmon_overflow_fn *call,
		      void *data);

/*
 * Chooses each event's source and set, with the counters that are free now,
 * and touches no target.  Returns the number of sets, at least 1.
 */
int pfmon_plan(struct pfmon *mon);

/* Plans, if that is still to do, and attaches to the target. */
int pfmon_attach(struct pfmon *mon);

/* After planning: one line on why the module cannot be used, with the remedy; or NULL. */
const char *pfmon_notice(const struct pfmon *mon);

/* Counts add up over starts and stops, and outlive the target. */
int pfmon_start(struct pfmon *mon);
int pfmon_stop(struct pfmon *mon);

/* Results */

#define PFMON_COUNTED		0x1	/* clear: "not counted", and the value means nothing */
#define PFMON_ESTIMATED		0x2	/* scaled up from a part of the time */
#define PFMON_HAS_INTERVAL	0x4	/* clear: low and high are unknown */

/* Why time went uncounted, apart from the turns of other sets. */
#define PFMON_GAP_EVICTED	0x01	/* another user of the PMU took the counter */
#define PFMON_GAP_OFFLINE	0x02	/* the CPU was offline or suspended */
#define PFMON_GAP_UNLIKE_CORE	0x04	/* the target ran on a core without the event */
#define PFMON_GAP_LOST_THREAD	0x08	/* a new thread could not be followed */
#define PFMON_GAP_PRIVILEGED	0x10	/* the target ran a set-uid program */
#define PFMON_GAP_THROTTLED	0x20	/* perf stopped the counter, for sampling too often */

struct pfmon_count {
	uint64_t value;			/* the estimate of the total; raw if that is exact */
	uint64_t raw;			/* what the counter saw */
	uint64_t low, high;		/* 95% interval; both are value if that is exact */
	double coverage;		/* running_ns / enabled_ns */
	uint64_t enabled_ns;		/* started, with the target on a CPU */
	uint64_t running_ns;		/* ... and this event on a counter */
	uint64_t uncounted_ns;		/* ... and no set counting, because of .gaps */
	uint64_t slices;		/* turns that its set had; 0 if perf served it */
	uint32_t flags;
	uint32_t gaps;
	enum pfmon_source source;
	uint32_t reserved[5];
};

/* A phrase for the lowest PFMON_GAP_* bit in @gaps. */
const char *pfmon_gap_reason(uint32_t gaps);

/* Totals of the first @n events over all threads or CPUs, running or stopped. */
int pfmon_read(struct pfmon *mon, struct pfmon_count *counts, size_t n);

/*
 * Every event's raw count, never scaled and never decreasing.  A thread that
 * reads its own core events makes no system call, if the kernel allows that
 * (with several sets, from its third read on); any other caller gets the same
 * values by system call.  Async-signal-safe.
 * Returns 0, or 1 if the values fall short because some time went uncounted.
 */
PFMON_NO_PLT int pfmon_read_raw(struct pfmon *mon, uint64_t *values);

struct pfmon_part {
	int cpu;			/* -1 for a thread */
	pid_t pid, tid;			/* -1 for a CPU; 0 for threads not told apart */
	char comm[16];			/* may be empty */
	const struct pfmon_count *counts;	/* one for each event */
};

/*
 * Walks the CPUs of PFMON_TARGET_CPUS or, with PFMON_PER_THREAD, the threads.
 * Their raw counts add up to the total's.  A host-wide event is "not counted"
 * in a thread.  What is not known thread by thread comes as one part with
 * pid and tid 0.  That is so for perf's events under inheritance, except on
 * kernels that report each thread's count at its exit, and without the module.
 */
int pfmon_each_part(struct pfmon *mon, int (*visit)(const struct pfmon_part *part, void *data),
		    void *data);

/* Samples and other records */

enum pfmon_record_type {
	PFMON_RECORD_SAMPLE = 1,
	PFMON_RECORD_MMAP,		/* an executable mapping, made after the attach */
	PFMON_RECORD_COMM,
	PFMON_RECORD_FORK,
	PFMON_RECORD_EXIT,
	PFMON_RECORD_SLICE,
	PFMON_RECORD_LOST,		/* records other than samples were dropped */
};

struct pfmon_value {
	size_t event;
	uint64_t value;
};

struct pfmon_sample {
	size_t event;
	uint64_t ip;			/* 0 if it skidded to where the caller may not look */
	uint64_t period;		/* the events that this sample stands for */
	bool kernel;			/* ip is a kernel address */
	size_t chain_length;
	const uint64_t *chain;		/* leaf first, with perf's PERF_CONTEXT_* markers */
	uint64_t regs_mask;		/* bits of <asm/perf_regs.h>; 0 if there are none */
	const uint64_t *regs;		/* one for each bit, lowest first */
	size_t stack_size;
	const void *stack;		/* from the user stack pointer upwards */
	size_t value_count;
	const struct pfmon_value *values;
};

struct pfmon_mmap {
	uint64_t start, length, offset;
	const char *path;
	size_t build_id_size;		/* if 0, the device and inode are given instead */
	const uint8_t *build_id;
	uint32_t major, minor;
	uint64_t inode;
};

struct pfmon_comm {
	const char *name;
	bool exec;
};

struct pfmon_task {
	pid_t parent_pid, parent_tid;
};

struct pfmon_slice {
	int set;
	uint64_t start_ns, length_ns;	/* in the thread's or CPU's monitored time */
	size_t value_count;
	const struct pfmon_value *values;	/* what the set counted in this slice */
};

struct pfmon_record {
	enum pfmon_record_type type;
	pid_t pid, tid;
	int cpu;
	uint64_t time_ns;		/* one clock for all of a monitor's records */
	union {
		struct pfmon_sample sample;
		struct pfmon_mmap mmap;
		struct pfmon_comm comm;
		struct pfmon_task task;	/* FORK and EXIT */
		struct pfmon_slice slice;
		uint64_t lost;
	};
};

/*
 * Walks the waiting records of all rings in time order, and never blocks.
 * Call it when pfmon_poll_fd() is readable, and once more after the end.
 */
int pfmon_each_record(struct pfmon *mon,
		      int (*visit)(const struct pfmon_record *record, void *data), void *data);

/*
 * A descriptor, owned by the monitor, that is readable when a ring is filling.
 * It does not tell of the target's exit.  With PFMON_PER_THREAD, too, answer it
 * with pfmon_each_record(), which gathers the results of exited threads; and with
 * PFMON_TARGET_CPUS, where that resumes perf's events on a CPU that is back online.
 */
int pfmon_poll_fd(struct pfmon *mon);

/*
 * In overflows.  Once the rings are drained, the three account for the whole count.
 * perf tells of throttling only through its ring, so a full one can make @exact false too.
 */
struct pfmon_sample_totals {
	uint64_t sampled;		/* written to a ring */
	uint64_t lost;			/* the ring was full */
	uint64_t throttled;		/* skipped, to keep to the kernel's rate limit */
	bool exact;			/* false: perf throttled, or may have; it gives no number */
	uint64_t reserved[2];
};

int pfmon_sample_totals(struct pfmon *mon, size_t event, struct pfmon_sample_totals *totals);

/*
 * Regions: markers that count under "pfmon --regions" and otherwise do
 * nothing.  They need no set-up, nest, and work in any thread, but not in a
 * signal handler.  pfmon reports their failures, so callers need not.
 */
PFMON_NO_PLT int pfmon_region_begin(const char *name);
PFMON_NO_PLT int pfmon_region_end(const char *name);

/* For the Fortran module: @name is the CFI_cdesc_t of a character variable. */
int pfmon_fortran_region_begin(const void *name);
int pfmon_fortran_region_end(const void *name);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
