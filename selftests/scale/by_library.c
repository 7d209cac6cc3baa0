// SPDX-License-Identifier: MIT
/* A job done through <pfmon.h>, on the module. */
#include "scale.h"

static struct pfmon *mon;
static struct pfmon_count *counts;
static uint64_t *values;

static void must(bool succeeded)
{
	if (!succeeded)
		errx(1, "%s", pfmon_error());
}

/* Made once, since a program would have them as a literal. */
static const char *names_of(const struct job *job)
{
	static char *names;
	size_t size;
	FILE *text;

	if (names)
		return names;
	text = open_memstream(&names, &size);
	for (int i = 0; i < job->events; i++)
		fprintf(text, "%sr%jx", !i ? "" : i % SET_SIZE ? "," : ";", (uintmax_t)event_of(i));
	fclose(text);
	counts = calloc(job->events, sizeof(*counts));
	values = calloc(job->events, sizeof(*values));
	return names;
}

static void open_job(const struct job *job)
{
	static char cpus[32];
	struct pfmon_options options = {
		.size = sizeof(options),
		.flags = (job->inherit ? PFMON_INHERIT : 0) | (job->pid ? PFMON_PER_THREAD : 0),
		.target = job->target,
		.pid = job->pid,
		.cpus = job->cpus ? cpus : NULL,
		.source = PFMON_SOURCE_MODULE,
		.ring_bytes = job->ring_bytes,
	};
	struct pfmon_period period = { .size = sizeof(period), .long_period = PERIOD };

	if (job->cpus && !*cpus)
		snprintf(cpus, sizeof(cpus), "0-%d", job->cpus - 1);
	mon = pfmon_new(names_of(job), &options);
	must(mon && (!job->samples || !pfmon_set_period(mon, 0, &period)) && !pfmon_attach(mon));
}

static void start(void)
{
	must(!pfmon_start(mon));
}

static int take_record(const struct pfmon_record *record, void *samples)
{
	*(uint64_t *)samples += record->type == PFMON_RECORD_SAMPLE && record->sample.ip;
	return 0;
}

static uint64_t drain(void)
{
	uint64_t samples = 0;

	must(!pfmon_each_record(mon, take_record, &samples));
	return samples;
}

static uint64_t read_totals(void)
{
	uint64_t sum = 0;

	must(!pfmon_read(mon, counts, pfmon_event_count(mon)));
	for (size_t i = 0; !sum && i < pfmon_event_count(mon); i += SET_SIZE)
		sum += counts[i].raw;
	return sum;
}

static uint64_t read_raw(void)
{
	uint64_t sum = 0;

	must(pfmon_read_raw(mon, values) >= 0);
	for (size_t i = 0; !sum && i < pfmon_event_count(mon); i += SET_SIZE)
		sum += values[i];
	return sum;
}

static int take_part(const struct pfmon_part *part, void *sum)
{
	*(uint64_t *)sum += part->counts[0].raw;
	return 0;
}

static uint64_t read_parts(void)
{
	uint64_t sum = 0;

	must(!pfmon_each_part(mon, take_part, &sum));
	return sum;
}

static void stop(void)
{
	must(!pfmon_stop(mon));
}

static void close_job(void)
{
	pfmon_close(mon);
}

const struct side by_library = {
	open_job, start, drain, read_totals, read_raw, read_parts, stop, close_job,
};
