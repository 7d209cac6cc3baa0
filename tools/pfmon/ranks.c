// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ranks.h"

#define EXEC_WAITS	50
#define EXEC_WAIT_US	200

struct process {
	pid_t pid;
	struct place place;
};

static bool following;
static void *processes;		/* a tree of those that have a rank */
static int *ranks;		/* those seen, in rising order */
static size_t nr_ranks;
static int job_size;

static bool counts_command(const struct options *options)
{
	return options->command && !options->attach && !options->system_wide;
}

void ranks_prepare(struct job *job)
{
	struct options *options = &job->options;

	if (counts_command(options) && !strcmp(basename(options->command[0]), "srun"))
		die("srun's tasks are not its children, so none would be counted; put pfmon after it: srun pfmon ...");
	following = options->save && options->command && !options->attach && !options->no_follow &&
		    options->monitor.flags & PFMON_PER_THREAD && job->place.rank == NO_RANK &&
		    launcher_is_program(options->command[0]);
	if (following)
		options->monitor.flags |= PFMON_SIDE_BAND;
}

static int by_pid(const void *a, const void *b)
{
	return ((const struct process *)a)->pid - ((const struct process *)b)->pid;
}

static const struct place *place_of(pid_t pid)
{
	struct process **found = tfind(&(struct process) { .pid = pid }, &processes, by_pid);

	return found ? &(*found)->place : NULL;
}

static void remember(pid_t pid, const struct place *place)
{
	struct process *process = xcalloc(1, sizeof(*process));
	size_t at = 0;

	*process = (struct process) { .pid = pid, .place = *place };
	must_have(tsearch(process, &processes, by_pid));
	job_size = place->nr_ranks;
	while (at < nr_ranks && ranks[at] < place->rank)
		at++;
	if (at < nr_ranks && ranks[at] == place->rank)
		return;
	(void)array_push(ranks, nr_ranks);
	memmove(&ranks[at + 1], &ranks[at], (nr_ranks - 1 - at) * sizeof(*ranks));
	ranks[at] = place->rank;
}

/* It is empty until the exec is complete, a moment after the program is mapped. */
static FILE *open_environment(pid_t pid)
{
	char *program = xasprintf("/proc/%d/exe", pid);
	FILE *file = open_proc(pid, "environ");

	for (int tries = 0; file && tries < EXEC_WAITS; tries++) {
		if (ungetc(fgetc(file), file) != EOF || access(program, F_OK))
			break;
		clearerr(file);
		usleep(EXEC_WAIT_US);
	}
	free(program);
	return file;
}

static struct place read_place(pid_t pid)
{
	char **environment = NULL, **entry;
	FILE *file = open_environment(pid);
	struct place place;
	size_t nr = 0;

	do
		entry = array_push(environment, nr);
	while (file && getdelim(entry, &(size_t) { 0 }, '\0', file) > 0);
	free(*entry);
	*entry = NULL;
	place = launcher_place(environment);
	while (nr--)
		free(environment[nr]);
	if (file)
		fclose(file);
	free(environment);
	return place;
}

void ranks_record(const struct pfmon_record *record)
{
	struct place place = { .rank = NO_RANK };

	if (!following || place_of(record->pid))
		return;
	if (record->type == PFMON_RECORD_FORK && place_of(record->task.parent_pid))
		place = *place_of(record->task.parent_pid);
	else if (record->type == PFMON_RECORD_MMAP)
		place = read_place(record->pid);
	if (place.rank != NO_RANK)
		remember(record->pid, &place);
}

/* MPICH's mpiexec calls srun even for its own node; Open MPI's need not. */
void ranks_explain(struct job *job)
{
	if (counts_command(&job->options) && launcher_is_program(job->options.command[0]) &&
	    getenv("SLURM_JOB_ID") && !nr_ranks)
		result_warn(&job->result, "ranks that the launcher had Slurm start are not in these counts; in a Slurm job, put pfmon after the launcher");
}

bool ranks_found(struct result *whole)
{
	const struct rows *threads = &whole->rows[ROW_THREAD];

	/* Rows are in order of pid, and the unattributed one has 0. */
	if (nr_ranks && nr_ranks >= (size_t)job_size && threads->nr && threads->row[0].tid)
		return true;
	if (following)
		result_warn(whole, "not every rank could be told apart, so the job is saved as a whole; to have its ranks, put pfmon after the launcher");
	return false;
}

static struct rows rows_of(const struct rows *all, int rank)
{
	struct rows rows = {};

	for (size_t i = 0; i < all->nr; i++) {
		const struct place *place = place_of(all->row[i].pid);

		if (place && place->rank == rank)
			*array_push(rows.row, rows.nr) = all->row[i];
	}
	return rows;
}

static void add_up(struct result *part, const struct result *whole, bool first)
{
	const struct rows *threads = &part->rows[ROW_THREAD];

	part->totals = xcalloc(part->nr_events, sizeof(*part->totals));
	for (size_t event = 0; event < part->nr_events; event++) {
		for (size_t i = 0; i < threads->nr; i++)
			count_add(&part->totals[event], &threads->row[i].counts[event]);
		if (first && part->events[event].per_host)
			part->totals[event] = whole->totals[event];
	}
	result_mark_shared(part, part->totals);
}

int ranks_each(const struct result *whole, int (*visit)(const struct result *rank, void *data),
	       void *data)
{
	int stop = 0;

	for (size_t i = 0; !stop && i < nr_ranks; i++) {
		struct result part = *whole;

		part.rank = ranks[i];
		part.nr_ranks = job_size;
		part.user_ns = 0;
		part.system_ns = 0;
		for (int kind = 0; kind < NR_ROW_KINDS; kind++)
			part.rows[kind] = rows_of(&whole->rows[kind], part.rank);
		add_up(&part, whole, i == 0);
		stop = visit(&part, data);
		for (int kind = 0; kind < NR_ROW_KINDS; kind++)
			free(part.rows[kind].row);
		free(part.totals);
	}
	return stop;
}
