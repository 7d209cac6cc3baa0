// SPDX-License-Identifier: MIT
/* The text of every file in /proc that we read: maps, kallsyms, cpuinfo and so on. */
#include <elf.h>
#include <sys/socket.h>

#include "../../lib/perf/perf.h"
#include "../../tools/pfmon/address.h"
#include "../../tools/pfmon/info.h"
#include "../../tools/pfmon/options_settle.c"
#include "../../tools/pfmon/ranks.c"
#include "../../tools/profile/capture.h"
#include "../../tools/profile/tasks.h"
#include "fuzz.h"

#define NO_SUCH_PID 0x7f000000

static const struct input *contents;

FILE *__real_fopen(const char *path, const char *mode);

FILE *__wrap_fopen(const char *path, const char *mode)
{
	if (!contents || strncmp(path, "/proc/", 6) != 0)
		return __real_fopen(path, mode);
	return fmemopen(contents->at, contents->size, "r");
}

/* The files that mappings name are left alone. */
int __wrap_open_regular(const char *path)
{
	return -1;
}

static void read_maps_and_symbols(void)
{
	struct tasks tasks = { .profile = profile_new() };
	struct space *space = tasks_find(&tasks, NO_SUCH_PID, NO_SUCH_PID)->space;
	uint32_t kernel = capture_kernel(tasks.profile);

	for (uint64_t address = 1; address; address <<= 1) {
		const struct mapping *mapping = space_find(space, address);

		assert(!mapping || (mapping->start <= address && address < mapping->end));
		profile_site(tasks.profile, kernel, address);
	}
	capture_kernel_names(tasks.profile, kernel);
	tasks_free(&tasks);
	profile_free(tasks.profile);
}

/* Hydra's proxy is known as the other end of a socket, which here is this process. */
static void read_proxy_command(void)
{
	char **own = environ, *environment[] = { "PMI_RANK=0", NULL, NULL };
	struct place place = launcher_place(environment);
	int ends[2];

	assert(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	environment[1] = xasprintf("PMI_FD=%d", ends[0]);
	environ = environment;
	free(launcher_launch_name(&place));
	environ = own;
	free(environment[1]);
	close(ends[0]);
	close(ends[1]);
}

static void read_thread_status(void)
{
	struct pfm_perf perf = {};

	assert(!pfm_threads_add(&(struct pfmon){ .perf = &perf }, NO_SUCH_PID));
	pfm_parts_free(&perf.threads);
}

bool fuzz_one(struct input *input)
{
	struct result host = {};

	contents = input;
	read_maps_and_symbols();
	read_proxy_command();
	read_place(NO_SUCH_PID);
	is_process(NO_SUCH_PID);
	info_describe_host(&host);
	result_free(&host);
	read_thread_status();
	/* Whatever is not an auxiliary vector with an entry point is refused. */
	if (memmem(input->at, input->size, &(unsigned long){ AT_ENTRY }, sizeof(long)))
		address_of_entry(NO_SUCH_PID);
	contents = NULL;
	return true;
}
