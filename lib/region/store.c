// SPDX-License-Identifier: MIT
/* The markers' side of the file that they share with pfmon. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../error.h"
#include "../util.h"
#include "region.h"

#define LARGEST_CHUNK (1 << 20)

static struct pfm_regions_header *header;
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
 * own reaches past launchers that close descriptors.
 */
static void *map_file(uint64_t offset, size_t size)
{
	bool still_open = is_the_file(inherited_fd);
	int fd = still_open ? inherited_fd : open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	void *memory = MAP_FAILED;

	if (fd < 0)
		return NULL;
	if (still_open || is_the_file(fd))
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd,
			      (off_t)offset);
	if (!still_open)
		close(fd);
	return memory == MAP_FAILED ? NULL : memory;
}

static void find_pfmon(void)
{
	char *rest = secure_getenv(PFM_REGIONS_VARIABLE);
	struct pfm_regions_header *start;
	long pid;

	if (!rest)
		return;
	pid = strtol(rest, &rest, 10);
	inherited_fd = (int)strtol(rest + !!*rest, &rest, 10);
	token = strtoull(rest + !!*rest, NULL, 16);
	snprintf(path, sizeof(path), "/proc/%ld/fd/%d", pid, inherited_fd);

	start = token ? map_file(0, sizeof(*start)) : NULL;
	if (!start)
		return;
	if (start->greeting.version == PFM_REGIONS_VERSION)
		header = map_file(0, start->size);
	else
		start->greeting.other_version = PFM_REGIONS_VERSION;
	munmap(start, sizeof(*start));
}

const struct pfm_regions_header *pfm_store_header(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_pfmon);
	return header;
}

void pfm_store_complain(void)
{
	if (!__atomic_exchange_n(&header->problem_taken, 1, __ATOMIC_RELAXED))
		strncpy(header->problem, pfmon_error(), sizeof(header->problem) - 1);
}

static void *map_chunk(size_t size, bool private)
{
	uint64_t offset;
	void *memory;

	if (private) {
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		return memory == MAP_FAILED ? NULL : memory;
	}
	offset = __atomic_fetch_add(&header->used, size, __ATOMIC_RELAXED);
	errno = EFBIG;
	return offset + size <= header->limit ? map_file(offset, size) : NULL;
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
				 (unsigned long long)header->limit >> 10);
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
