// SPDX-License-Identifier: MIT
/* What samples, notifications and set switches take from a running loop. */
#include <signal.h>

#include "bench.h"

#define PERIOD	40000

static uint64_t count_samples(struct perf_event_mmap_page *ring)
{
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), samples = 0;
	char *data = (char *)ring + getpagesize();

	for (uint64_t at = 0; at < head;) {
		struct perf_event_header *header = (struct perf_event_header *)(data + at);

		if (header->type != PERF_RECORD_SAMPLE)
			errx(1, "samples were lost or throttled");
		samples++;
		at += header->size;
	}
	return samples;
}

static void timed_loop(struct trial *trial, struct counters *counters, uint64_t per_round)
{
	run_first();
	counters_load_start(counters);
	meter_start(trial);
	known_loop(trial->rounds * per_round + per_round / 2);
	meter_stop(trial, trial->rounds);
	if (trial->source != NOBODY) {
		counters_stop_read(counters, 0);
		counters_check(counters);
	}
}

/* The variant is what a sample holds besides the address, the thread and the time. */
static void take_samples(struct trial *trial, bool user_reads)
{
	struct counters counters = {
		.source = trial->source,
		.user_reads = user_reads,
		.period = PERIOD,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | trial->variant,
	};

	counters_open(&counters);
	timed_loop(trial, &counters, PERIOD);
	if (trial->source != NOBODY)
		trial->cost->operations = count_samples(counters.ring);
}

void bench_sample(struct trial *trial)
{
	take_samples(trial, false);
}

void bench_sample_reader(struct trial *trial)
{
	take_samples(trial, true);
}

static struct counters signalling;
static sig_atomic_t signals;

static void on_overflow(int signal)
{
	signals++;
	if (signalling.freeze)
		counters_restart(&signalling);
	else if (signalling.ring)
		signalling.ring->data_tail = signalling.ring->data_head;
}

/* To go on counting through an overflow the module needs a ring, and perf does not. */
void bench_signal(struct trial *trial)
{
	struct f_owner_ex owner = { .type = F_OWNER_TID, .pid = gettid() };

	signalling.source = trial->source;
	signalling.period = PERIOD;
	signalling.freeze = trial->variant == FROZEN;
	if (trial->source == MODULE && !signalling.freeze) {
		signalling.sample_type = PERF_SAMPLE_IP;
		signalling.wake_always = true;
	}
	counters_open(&signalling);
	signal(SIGRTMIN, on_overflow);
	if (trial->source != NOBODY &&
	    (fcntl(signalling.fd, F_SETOWN_EX, &owner) ||
	     fcntl(signalling.fd, F_SETSIG, SIGRTMIN) || fcntl(signalling.fd, F_SETFL, O_ASYNC)))
		err(1, "fcntl");
	timed_loop(trial, &signalling, PERIOD);
	if (trial->source != NOBODY)
		trial->cost->operations = __atomic_load_n(&signals, __ATOMIC_RELAXED);
}

static uint64_t count_set_switches(struct counters *counters)
{
	uint64_t runs = 0;

	for (int set = 0; set < counters->nr_sets; set++) {
		struct pfm_setinfo info = { .set_id = set };

		must(call_vector(counters->fd, PFM_IOC_GETINFO_SETS, &info, 1), "ask about a set");
		runs += info.set_runs;
	}
	return runs - 1;
}

/* The variant is the number of sets. perf has two groups, and its timer runs on the clock. */
void bench_set_switch(struct trial *trial)
{
	struct counters counters = {
		.source = trial->source,
		.nr_sets = trial->variant,
	};
	struct pfm_info info = device_info();

	/* Where both groups would fit they are made exclusive, which the watchdog would veto. */
	if (trial->source == PERF && info.nr_general + info.nr_fixed >= 2 * NR_COUNTERS) {
		write_number(SYSCTL("nmi_watchdog"), 0);
		counters.exclusive = true;
	}
	counters_open(&counters);
	timed_loop(trial, &counters, SLICE_NS);
	if (trial->source == MODULE)
		trial->cost->operations = count_set_switches(&counters);
	if (trial->source == PERF) {
		trial->cost->operations = (uint64_t)trial->cost->amount / SLICE_NS;
		if (counters.perf_values[EVENT_PUNCTUAL == EVENT_CYCLES ? 2 : 1] >
		    0.7 * SLICE_NS * trial->rounds)
			errx(1, "perf did not take turns between its groups");
	}
}
