// SPDX-License-Identifier: MIT
#include <sys/mman.h>

#include "ring.h"

int sampler_with(struct pfm_create create, uint64_t value, uint64_t period)
{
	int fd;

	create.sample_type |= SAMPLE_FIELDS;
	fd = MUST(ctx_create_with(create));
	MUST(ctx_write_pmc(fd, 0, 0, value));
	MUST(ctx_write_pmd(fd, periodic(period, 0)));
	return fd;
}

int sampler(uint32_t flags, uint32_t pages, uint64_t value, uint64_t period)
{
	return sampler_with((struct pfm_create){ .flags = flags, .ring_pages = pages },
			    value, period);
}

int ring_try_map(int fd, int index, uint32_t pages, struct perf_event_mmap_page **ring)
{
	size_t length = (1UL + pages) * getpagesize();

	*ring = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, index * length);
	return *ring == MAP_FAILED ? -errno : 0;
}

struct perf_event_mmap_page *ring_map(int fd, int index, uint32_t pages)
{
	struct perf_event_mmap_page *ring;

	MUST(ring_try_map(fd, index, pages, &ring));
	return ring;
}

void ring_unmap(struct perf_event_mmap_page *ring)
{
	MUST(munmap(ring, ring->data_offset + ring->data_size));
}

static void copy_out(struct perf_event_mmap_page *ring, void *to, size_t length)
{
	char *data = (char *)ring + ring->data_offset;
	size_t start = ring->data_tail % ring->data_size, first = ring->data_size - start;

	if (first > length)
		first = length;
	memcpy(to, data + start, first);
	memcpy((char *)to + first, data, length - first);
}

bool ring_next(struct perf_event_mmap_page *ring, struct sample *sample)
{
	uint64_t held = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) - ring->data_tail;
	size_t size;

	if (!held)
		return false;
	copy_out(ring, sample, sizeof(sample->header));
	size = sample->header.size;
	MUST(held <= ring->data_size ? 0 : -EOVERFLOW);
	MUST(size && size % 8 == 0 && size <= held && size <= sizeof(*sample) ? 0 : -EMSGSIZE);
	copy_out(ring, sample, size);
	__atomic_store_n(&ring->data_tail, ring->data_tail + size, __ATOMIC_RELEASE);
	return true;
}

uint64_t ring_drain(struct perf_event_mmap_page *ring)
{
	struct sample sample;
	uint64_t samples = 0;

	while (ring_next(ring, &sample))
		samples += sample.header.type == PERF_RECORD_SAMPLE;
	return samples;
}
