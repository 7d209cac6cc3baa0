// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "launcher.h"
#include "result.h"

struct launcher {
	const char *name;
	/* Variables. The first is set, to a number, only in a rank. */
	const char *sign, *rank, *nr_ranks, *local_rank;
	/* Returns a heap string that tells this launch from others, or NULL. */
	char *(*identify)(void);
};

static const char *text_in(char *const *environment, const char *variable)
{
	size_t length = variable ? strlen(variable) : 0;

	for (; variable && *environment; environment++)
		if (!strncmp(*environment, variable, length) && (*environment)[length] == '=')
			return *environment + length + 1;
	return "";
}

static int number_in(char *const *environment, const char *variable)
{
	const char *text = text_in(environment, variable);
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	return isdigit((unsigned char)*text) && !*end && number < INT_MAX ? (int)number : NO_RANK;
}

static char *identify_slurm(void)
{
	const char *job = getenv("SLURM_JOB_ID"), *step = getenv("SLURM_STEP_ID");

	return job && step ? xasprintf("%s-%s", job, step) : NULL;
}

static char *identify_pmix(void)
{
	const char *name = getenv("PMIX_NAMESPACE") ?: getenv("OMPI_MCA_ess_base_jobid");

	return name ? xstrdup(name) : NULL;
}

/*
 * MPICH's Hydra puts no name for the launch in the environment. But the proxy
 * at the other end of PMI_FD was told mpiexec's port, the same on every host.
 */
static char *identify_pmi(void)
{
	char *word = NULL, *port = NULL;
	socklen_t length = sizeof(struct ucred);
	struct ucred proxy;
	bool next = false;
	size_t size = 0;
	FILE *words;

	if (getsockopt(number_in(environ, "PMI_FD"), SOL_SOCKET, SO_PEERCRED, &proxy, &length))
		return identify_slurm();
	words = open_proc(proxy.pid, "cmdline");
	while (words && !port && getdelim(&word, &size, '\0', words) > 0) {
		if (next && strchr(word, ':'))
			port = xstrdup(strrchr(word, ':') + 1);
		next = !strcmp(word, "--control-port");
	}
	if (words)
		fclose(words);
	free(word);
	return port ?: identify_slurm();
}

/*
 * Slurm comes last, since mpiexec inside a job inherits its variables. A batch
 * script has SLURM_PROCID too, but no step; salloc's shell has a step whose
 * number is too large for number_in().
 */
static const struct launcher launchers[] = {
	{ "openmpi", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
	  "OMPI_COMM_WORLD_LOCAL_RANK", identify_pmix },
	{ "mpich", "MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", identify_pmi },
	{ "mpich", "MPI_LOCALRANKID", "PMI_ID", "PMI_SIZE", "MPI_LOCALRANKID", identify_pmi },
	{ "pmi", "PMI_RANK", "PMI_RANK", "PMI_SIZE", "SLURM_LOCALID", identify_pmi },
	{ "pmix", "PMIX_RANK", "PMIX_RANK", NULL, NULL, identify_pmix },
	{ "slurm", "SLURM_STEP_ID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID",
	  identify_slurm },
};

struct place launcher_place(char *const *environment)
{
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
		const struct launcher *launcher = &launchers[i];
		struct place place = { .launcher = launcher };

		if (number_in(environment, launcher->sign) == NO_RANK)
			continue;
		/* PMIx's variables give no size; under srun --mpi=pmix, Slurm's do. */
		if (!launcher->nr_ranks &&
		    !strncmp(text_in(environment, "PMIX_NAMESPACE"), "slurm.", 6) &&
		    number_in(environment, "SLURM_STEP_ID") != NO_RANK)
			continue;
		place.rank = number_in(environment, launcher->rank);
		place.nr_ranks = number_in(environment, launcher->nr_ranks);
		place.local_rank = number_in(environment, launcher->local_rank);
		if (place.nr_ranks <= place.rank)
			place.nr_ranks = 0;
		if (place.rank != NO_RANK)
			return place;
	}
	return (struct place) { .rank = NO_RANK, .local_rank = NO_RANK };
}

static char *name_by_time(void)
{
	time_t now = time(NULL);
	struct tm fields;
	char date[32];

	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", localtime_r(&now, &fields));
	return xasprintf("%s-%d", date, getpid());
}

char *launcher_launch_name(const struct place *place)
{
	char *identity, *name;

	if (!place->launcher)
		return name_by_time();
	identity = place->launcher->identify();
	name = xasprintf("%s-%.100s-n%d", place->launcher->name, identity ?: "job",
			 place->nr_ranks);
	for (char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c))
			*c = '-';
	free(identity);
	return name;
}

bool launcher_has_company(const struct place *place)
{
	return place->rank != NO_RANK && place->nr_ranks != 1;
}

char *launcher_own_file(const struct place *place, const char *path)
{
	struct stat status;

	if (!launcher_has_company(place) || names_descriptor(path) ||
	    (!stat(path, &status) && !S_ISREG(status.st_mode)))
		return xstrdup(path);
	return xasprintf("%s.%d", path, place->rank);
}

bool launcher_is_program(const char *program)
{
	static const char *const names[] = { "mpiexec", "mpirun", "orterun", "prterun" };
	const char *name = basename(program);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strncmp(name, names[i], strlen(names[i])))
			return true;
	return false;
}
