// SPDX-License-Identifier: MIT
/*
 * What a program's markers are told: PFMON_REGIONS up to a null byte, and then the
 * header of the file that it should name, which any process of the command can spoil.
 */
#include <sys/stat.h>

#include "../../lib/region/store.c"
#include "../../lib/region/thread.c"
#include "fuzz.h"

/* The seeds name these: inherited, in pfmon's /proc, and the pipe of some other process. */
#define INHERITED_FD	100
#define PFMON_PATH	"/proc/7/fd/101"
#define PIPE_PATH	"/proc/8/fd/101"
#define FILE_BYTES	(64 << 10)

/* No real process's descriptor is touched. */
static const char *redirect(const char *name)
{
	if (!strcmp(name, PFMON_PATH))
		return "/proc/self/fd/100";
	if (!strcmp(name, PIPE_PATH))
		return "pipe";
	return strncmp(name, "/proc/", 6) != 0 ? name : "";
}

typeof(open) __real_open;
typeof(stat) __real_stat;

/* Opening a pipe or a device is felt by its owner. */
int __wrap_open(const char *name, int flags, int mode)
{
	assert(strcmp(name, PIPE_PATH) != 0);
	return __real_open(redirect(name), flags, mode);
}

int __wrap_stat(const char *name, struct stat *status)
{
	return __real_stat(redirect(name), status);
}

/* The events have a harness of their own, and are not counted. */
bool __wrap_pfm_name_suggest(char *suggestion, const char *name)
{
	return false;
}

static size_t planned_events;

int __wrap_pfmon_plan(struct pfmon *mon)
{
	planned_events = pfmon_event_count(mon);
	return pfm_fail(ENODEV, "not planned");
}

static void make_file(const struct input *input)
{
	size_t skipped = MIN(strlen(input->at) + 1, input->size);
	size_t size = MIN(input->size - skipped, FILE_BYTES);
	int fd = memfd_create("regions", MFD_ALLOW_SEALING);

	assert(!ftruncate(fd, FILE_BYTES) && write(fd, input->at + skipped, size) == size);
	assert(!fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK));
	assert(dup2(fd, INHERITED_FD) == INHERITED_FD && !close(fd));
	mkfifo("pipe", 0600);
}

static void use_header(void)
{
	struct pfm_region_thread thread = { .quads = 1 };
	bool multiplexed;

	open_monitor(settings, &multiplexed);
	/* A reading has a lane for each event that the header announces. */
	assert(!planned_events || planned_events == settings->event_count);
	pfm_store_add(&thread, "solve", strlen("solve"));
	pfm_store_leave(&thread);
}

bool fuzz_one(struct input *input)
{
	char **own = environ, *environment[2] = {};

	make_file(input);
	assert(asprintf(environment, PFM_REGIONS_VARIABLE "=%s", input->at) > 0);
	environ = environment;
	shared = NULL;
	settings = NULL;
	planned_events = 0;
	find_pfmon();
	environ = own;
	free(*environment);
	if (settings)
		use_header();
	if (shared)
		munmap(shared, sizeof(*shared));
	free(settings);
	close(INHERITED_FD);
	return planned_events;
}
