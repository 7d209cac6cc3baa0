/* SPDX-License-Identifier: MIT */
/* PAPI's CPU component: each event set is a libpfmon monitor. */
#ifndef PFMON_PAPI_COMPONENT_H
#define PFMON_PAPI_COMPONENT_H

#include <pfmon.h>

#include <papi.h>
#include <papi_internal.h>
#include <papi_vector.h>
#include <extras.h>
#include <papi_libpfm4_events.h>

#pragma GCC visibility push(hidden)

/* As many as PAPI's perf_event component takes. */
#define MAX_EVENTS 384

/* Gaps that have no length, and so never show that they have ended. */
#define LASTING_GAPS (PFMON_GAP_LOST_THREAD | PFMON_GAP_PRIVILEGED | PFMON_GAP_THROTTLED)

/* What PAPI lets a program choose for an event set. */
struct set_options {
	unsigned int levels;
	pid_t tid;			/* 0 unless attached */
	int cpu;			/* -1 unless it counts a whole CPU */
	bool inherit;
	bool multiplexed;
};

/* PAPI's "control state".  Arrays go by the position of a native event. */
struct event_set {
	struct pfmon *mon;		/* may be NULL until the start */
	int count;
	bool running;
	bool direct;			/* running, and PAPI's values are the monitor's, in order */
	unsigned int forks;		/* papi_forks, when the monitor was made */
	uint64_t missed_ns;		/* uncounted time, as of the last start or reset */
	int has_gaps;			/* what the last reading returned */
	bool lost;			/* stopped, and its last run has no values */
	uint32_t gaps;			/* PFMON_GAP_*, as far as they were looked at */
	EventSetInfo_t *info;
	struct set_options options;
	struct estimates *estimates;	/* if multiplexed */

	uint64_t raw[MAX_EVENTS];	/* the last reading */
	uint64_t base[MAX_EVENTS];	/* the one at the last start or reset */
	long long values[MAX_EVENTS];
	int codes[MAX_EVENTS];
	int thresholds[MAX_EVENTS];
	int positions[MAX_EVENTS];	/* of each of the monitor's events */
};

/* A derived event at its last read. */
struct derivation {
	bool valid;			/* false after a start or reset */
	long long value;
	long long counted;		/* the same of its operands' raw counts */
};

/* Time that a sum lacks, because its event had had no turn. */
struct debt {
	uint64_t ns;
	long long sum;			/* as it was left; any other value is a new sum */
};

struct estimates {
	/* In the monitor's order */
	struct pfmon_count now[MAX_EVENTS];
	struct pfmon_count base[MAX_EVENTS];

	/* One for each of PAPI's events */
	struct derivation derivations[MAX_EVENTS];
	struct debt debts[MAX_EVENTS];
};

/* component.c */

extern papi_vector_t _perfmon_vector;
/* How many forks lie between the first process and this one. */
extern unsigned int papi_forks;

/* NULL if PAPI's code is not one of ours. */
const struct native_event_t *papi_native_event(int code);
/* PAPI's code for libpfmon's last failure, whose message a verbose PAPI prints. */
int papi_failure(void);

/* monitor.c */

/* Makes the monitor anew. */
int papi_set_open(struct event_set *set);
void papi_set_close(struct event_set *set);
/* Whether the events from @first on could be counted, each by itself. */
int papi_set_check(const struct event_set *set, int first);
/* Whether this processor is known to lack the native event. */
bool papi_event_is_absent(int code);

/* options.c */

int papi_set_init(void *state);
int papi_set_remember(EventSetInfo_t *info);
int papi_set_events(void *state, NativeInfo_t *natives, int count, void *context);
int papi_set_domain(void *state, int domain);
int papi_set_option(void *context, int code, _papi_int_option_t *option);
int papi_set_overflow(EventSetInfo_t *info, int index, int threshold);

/* counting.c */

int papi_set_start(void *context, void *state);
int papi_set_stop(void *context, void *state);
int papi_set_read(void *context, void *state, long long **values, int flags);
/* For PAPI_read(), by papi.patch.  If it returns 0, the usual way must be taken. */
int papi_set_read_directly(void *state, long long *values);
/* For papi.patch too. */
int papi_set_was_lost(const void *state);
int papi_set_reset(void *context, void *state);
void papi_on_overflow(struct pfmon *mon, const struct pfmon_overflow *overflow, void *state);
void papi_on_timer(int signal, siginfo_t *info, void *ucontext);

/* estimates.c */

/* Makes the last reading of a multiplexed set its zero. */
void papi_estimates_rebase(struct event_set *set);
/* Fills in its values from that reading, and returns PAPI's status. */
int papi_estimates_update(struct event_set *set);
/* For papi.patch: the value of a derived event; adding the last values to @sums. */
long long papi_set_derive(EventSetInfo_t *info, int index,
			  long long (*formula)(EventInfo_t *event, long long *operands));
int papi_set_accumulate(EventSetInfo_t *info, long long *sums);

#pragma GCC visibility pop

#endif
