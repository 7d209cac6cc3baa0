// SPDX-License-Identifier: MIT
/*
 * The same four counters from the module and from perf_event. perf gets its
 * cheapest form: one group, whose leader alone is enabled, disabled and read.
 */
#include <sys/mman.h>

#include "bench.h"

#define RING_PAGES	64

/* Neighbouring sets have no event in common, so each switch changes all four. */
static uint64_t event_of(int set, int counter)
{
	if (set % 2)
		return other_event(2 + counter);
	if (counter == 0)
		return EVENT_PUNCTUAL;
	if (counter == 1)
		return EVENT_PUNCTUAL == EVENT_CYCLES ? EVENT_INSTRUCTIONS : EVENT_CYCLES;
	return other_event(counter - 2);
}

static void open_module(struct counters *counters)
{
	struct pfm_create create = { .flags = counters->inherit ? PFM_FL_INHERIT : 0 };
	struct pfm_pmd pmd = periodic(counters->period, 0);
	struct pfm_pmc pmcs[NR_COUNTERS];
	int fd, set = 0;

	if (counters->sample_type) {
		create.ring_pages = RING_PAGES;
		create.sample_type = counters->sample_type;
		create.wakeup_bytes = counters->wake_always;
	}
	if (counters->sample_type & PERF_SAMPLE_READ)
		pmd.reg_smpl_pmds[0] = BIT(NR_COUNTERS) - 1;
	if (counters->freeze) {
		create.flags |= PFM_FL_OVFL_NO_MSG;
		pmd.reg_flags = PFM_REGFL_OVFL_NOTIFY;
	}
	fd = must(ctx_create_with(create), "create");
	do {
		if (counters->nr_sets)
			must(ctx_create_set(fd, set, PFM_SETFL_TIME_SWITCH, SLICE_NS),
			     "make a set");
		for (int i = 0; i < NR_COUNTERS; i++)
			pmcs[i] = (struct pfm_pmc){
				.reg_num = i,
				.reg_set = set,
				.reg_value = selector(event_of(set, i), USER),
			};
		must(call_vector(fd, PFM_IOC_WRITE_PMCS, pmcs, NR_COUNTERS), "write the PMCs");
	} while (++set < counters->nr_sets);
	if (counters->period)
		must(ctx_write_pmd(fd, pmd), "write the period");
	for (int i = 0; i < NR_COUNTERS; i++)
		counters->values[i].reg_num = i;
	counters->fd = fd;
}

static void open_perf_group(struct counters *counters, int set)
{
	int *fds = &counters->perf_fds[set * NR_COUNTERS];

	for (int i = 0; i < NR_COUNTERS; i++) {
		struct perf_event_attr attr = perf_attr(event_of(set, i), USER);

		attr.inherit = counters->inherit;
		attr.config1 = counters->user_reads ? PERF_USER_READS : 0;
		if (i == 0) {
			attr.disabled = set == 0;
			attr.exclusive = counters->exclusive;
			attr.read_format = PERF_FORMAT_GROUP;
			attr.sample_period = counters->period;
			attr.sample_type = counters->sample_type;
		}
		fds[i] = must(perf_open(&attr, 0, -1, i ? fds[0] : -1), "perf_event_open");
	}
	counters->fd = counters->perf_fds[0];
}

static void map_for_reading(int fd, off_t offset)
{
	if (mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, offset) == MAP_FAILED)
		err(1, "map the page for reads");
}

void counters_open(struct counters *counters)
{
	if (counters->source == NOBODY)
		return;
	if (counters->user_reads)
		must(write_number(USER_ACCESS, 1), USER_ACCESS);
	if (counters->source == MODULE) {
		open_module(counters);
	} else {
		open_perf_group(counters, 0);
		if (counters->nr_sets)
			open_perf_group(counters, 1);
	}
	if (counters->user_reads && counters->source == MODULE)
		map_for_reading(counters->fd, PFM_VIEW_OFFSET);
	/* The leader's ring begins with that page. */
	if (counters->user_reads && counters->source == PERF)
		for (int i = !!counters->sample_type; i < NR_COUNTERS; i++)
			map_for_reading(counters->perf_fds[i], 0);
	if (counters->sample_type) {
		counters->ring = mmap(NULL, (1 + RING_PAGES) * getpagesize(),
				      PROT_READ | PROT_WRITE, MAP_SHARED, counters->fd, 0);
		if (counters->ring == MAP_FAILED)
			err(1, "map the ring");
	}
}

static void perf_ioctl(struct counters *counters, unsigned long command, long argument)
{
	if (ioctl(counters->fd, command, argument))
		err(1, "perf_event's ioctl");
}

void counters_load(struct counters *counters)
{
	if (counters->source == MODULE)
		must(ctx_load(counters->fd, 0, 0), "load");
}

void counters_start(struct counters *counters)
{
	if (counters->source == MODULE)
		must(ctx_start(counters->fd), "start");
	else
		perf_ioctl(counters, PERF_EVENT_IOC_ENABLE, 0);
}

void counters_stop(struct counters *counters)
{
	if (counters->source == MODULE)
		must(ctx_stop(counters->fd), "stop");
	else
		perf_ioctl(counters, PERF_EVENT_IOC_DISABLE, 0);
}

void counters_read(struct counters *counters)
{
	if (counters->source == MODULE)
		must(call_vector(counters->fd, PFM_IOC_READ_PMDS, counters->values, NR_COUNTERS),
		     "read");
	else if (read(counters->fd, counters->perf_values, sizeof(counters->perf_values)) <= 0)
		err(1, "read from perf_event");
}

void counters_reset(struct counters *counters)
{
	static struct pfm_pmd zeroes[NR_COUNTERS] = {
		{ .reg_num = 0 }, { .reg_num = 1 }, { .reg_num = 2 }, { .reg_num = 3 },
	};

	if (counters->source == MODULE)
		must(call_vector(counters->fd, PFM_IOC_WRITE_PMDS, zeroes, NR_COUNTERS), "reset");
	else
		perf_ioctl(counters, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
}

void counters_set_period(struct counters *counters)
{
	if (counters->source == MODULE)
		must(ctx_write_pmd(counters->fd, periodic(counters->period, 0)), "write the period");
	else
		perf_ioctl(counters, PERF_EVENT_IOC_PERIOD, (long)&counters->period);
}

void counters_load_start(struct counters *counters)
{
	if (counters->source == MODULE)
		must(ctx_load(counters->fd, 0, PFM_LOAD_START), "load and start");
	else if (counters->source == PERF && counters->freeze)
		counters_restart(counters);
	else if (counters->source == PERF)
		counters_start(counters);
}

void counters_stop_read(struct counters *counters, uint32_t flags)
{
	if (counters->source == MODULE) {
		struct pfm_vector vector = VECTOR(counters->values, NR_COUNTERS);

		vector.flags = flags;
		must(call(counters->fd, PFM_IOC_STOP, &vector), "stop and read");
	} else {
		counters_stop(counters);
		counters_read(counters);
	}
}

void counters_restart(struct counters *counters)
{
	if (counters->source == MODULE)
		must(ctx_restart(counters->fd), "restart");
	else
		perf_ioctl(counters, PERF_EVENT_IOC_REFRESH, 1);
}

/* Siblings first: without their leader, perf would schedule each by itself. */
void counters_close(struct counters *counters)
{
	if (counters->source == PERF)
		for (int i = NR_COUNTERS - 1; i > 0; i--)
			close(counters->perf_fds[i]);
	close(counters->fd);
}

void counters_run(struct counters *counters)
{
	counters_open(counters);
	counters_load_start(counters);
}

/* A figure is worth nothing unless the counters were counting. Looks at the last read. */
void counters_check(struct counters *counters)
{
	if (counters->source == MODULE ? !counters->values[1].reg_value : !counters->perf_values[2])
		errx(1, "the counters did not count");
}

void counters_read_and_check(struct counters *counters)
{
	if (counters->source != NOBODY) {
		counters_read(counters);
		counters_check(counters);
	}
}
