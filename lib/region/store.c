// SPDX-License-Identifier: MIT
/* The markers' side of the file that they share with pfmon. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../error.h"
#include "../util.h"
#include "region.h"

#define LARGEST_CHUNK (1 << 20)

/* Any process of the command can spoil the header, so what is only read is a checked copy. */
static struct pfm_regions_header *shared, *settings;
static int inherited_fd;
static char path[48];
static uint64_t token;

static bool is_the_file(int fd)
{
	uint64_t found;

	/* Only a memory file has seals, so nothing else of the program's is read. */
	return fcntl(fd, F_GET_SEALS) > 0 && pread(fd, &found, sizeof(found), 0) == sizeof(found) &&
	       found == token;
}

/*
 * The inherited descriptor reaches into containers and to other users; pfmon's
 * own reaches past launchers that close descriptors.  The caller closes one that was @opened.
 */
static int open_file(bool *opened)
{
	struct stat status;
	int fd;

	*opened = !is_the_file(inherited_fd);
	if (!*opened)
		return inherited_fd;
	/* The pid may be another's by now, who would feel a pipe or a device being opened. */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;
	fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0 || is_the_file(fd))
		return fd;
	close(fd);
	return -1;
}

static void *map_file(int fd, uint64_t offset, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd,
			    (off_t)offset);

	return memory == MAP_FAILED ? NULL : memory;
}

static bool is_whole(const struct pfm_regions_header *header, uint64_t size, uint64_t file_size)
{
	return header->size == size && header->limit == file_size &&
	       header->event_count < size - sizeof(*header) && !((const char *)header)[size - 1] &&
	       !header->mux_policy[sizeof(header->mux_policy) - 1];
}

static int copy_settings(int fd, uint64_t file_size)
{
	uint64_t size = shared->size;
	struct pfm_regions_header *copy;

	if (size <= sizeof(*copy) || size > file_size)
		return pfm_fail(EINVAL, PFM_HEADER_SPOILT);
	copy = malloc(size);
	if (!copy)
		return pfm_fail_memory();
	if (pread(fd, copy, size, 0) != (ssize_t)size || !is_whole(copy, size, file_size)) {
		free(copy);
		return pfm_fail(EINVAL, PFM_HEADER_SPOILT);
	}
	settings = copy;
	return 0;
}

static void read_header(int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		return;
	shared = map_file(fd, 0, sizeof(*shared));
	if (!shared)
		return;
	if (shared->greeting.version != PFM_REGIONS_VERSION)
		shared->greeting.other_version = PFM_REGIONS_VERSION;
	else if (copy_settings(fd, (uint64_t)status.st_size))
		pfm_store_complain();
}

static void find_pfmon(void)
{
	char *rest = secure_getenv(PFM_REGIONS_VARIABLE);
	bool opened;
	long pid;
	int fd;

	if (!rest)
		return;
	pid = strtol(rest, &rest, 10);
	inherited_fd = (int)strtol(rest + !!*rest, &rest, 10);
	token = strtoull(rest + !!*rest, NULL, 16);
	snprintf(path, sizeof(path), "/proc/%ld/fd/%d", pid, inherited_fd);

	fd = token ? open_file(&opened) : -1;
	if (fd < 0)
		return;
	read_header(fd);
	if (opened)
		close(fd);
}

const struct pfm_regions_header *pfm_store_header(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_pfmon);
	return settings;
}

void pfm_store_complain(void)
{
	if (!__atomic_exchange_n(&shared->problem_taken, 1, __ATOMIC_RELAXED))
		strncpy(shared->problem, pfmon_error(), sizeof(shared->problem) - 1);
}

static void *map_chunk(size_t size, bool private)
{
	uint64_t offset;
	void *memory;
	bool opened;
	int fd;

	if (private) {
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		return memory == MAP_FAILED ? NULL : memory;
	}
	offset = __atomic_fetch_add(&shared->used, size, __ATOMIC_RELAXED);
	if (offset < settings->size || offset > settings->limit || size > settings->limit - offset) {
		errno = EFBIG;
		return NULL;
	}
	fd = open_file(&opened);
	if (fd < 0)
		return NULL;
	memory = map_file(fd, offset, size);
	if (opened)
		close(fd);
	return memory;
}

static struct pfm_region_chunk *add_chunk(struct pfm_region_thread *thread, size_t needed)
{
	size_t size = thread->chunk ? MIN(2 * thread->chunk->size, LARGEST_CHUNK) : 0;
	size_t page = (size_t)getpagesize();
	struct pfm_region_chunk *chunk;

	size = roundup(MAX(size, sizeof(*chunk) + needed), page);
	chunk = map_chunk(size, thread->calibrating);
	if (!chunk) {
		if (errno == EFBIG)
			pfm_fail(EFBIG, "the regions need more than %llu KiB; use fewer names or threads",
				 (unsigned long long)settings->limit >> 10);
		else
			pfm_fail(errno, "there is no room for another region: %m");
		return NULL;
	}
	*chunk = (struct pfm_region_chunk){
		.size = (uint32_t)size, .used = sizeof(*chunk), .pid = getpid(), .tid = gettid(),
		.multiplexed = thread->multiplexed, .previous = thread->chunk,
	};
	thread->chunk = chunk;
	return chunk;
}

struct pfm_region *pfm_store_add(struct pfm_region_thread *thread, const char *name,
				 size_t length)
{
	size_t size = pfm_region_size(thread->quads, length);
	struct pfm_region_chunk *chunk = thread->chunk;
	struct pfm_region *region;

	if (!chunk || chunk->size - chunk->used < size)
		chunk = add_chunk(thread, size);
	if (!chunk)
		return NULL;
	region = (struct pfm_region *)((char *)chunk + chunk->used);
	region->name_length = (uint32_t)length;
	memcpy(pfm_region_name(region, thread->quads), name, length);
	/* pfmon may read at any time, since it does not wait for a daemon. */
	__atomic_store_n(&chunk->used, chunk->used + (uint32_t)size, __ATOMIC_RELEASE);
	return region;
}

void pfm_store_leave(struct pfm_region_thread *thread)
{
	while (thread->chunk) {
		struct pfm_region_chunk *chunk = thread->chunk;

		thread->chunk = chunk->previous;
		munmap(chunk, chunk->size);
	}
}
