// SPDX-License-Identifier: MIT
/* Sample this thread's address every million cycles, and read the samples from the ring. */
#include <linux/perf_event.h>
#include <sys/mman.h>

#include "example.h"

#define PERIOD 1000000

/* At 16 bytes, it never straddles the end of the ring. */
struct sample {
	struct perf_event_header header;
	uint64_t ip;
};

int main(void)
{
	pfarg_ctx_t ctx = {};
	pfarg_ring_t format = { .ring_pages = 1, .sample_type = PERF_SAMPLE_IP };
	pfarg_pmc_t pmc = { .reg_num = 0, .reg_value = CYCLES };
	pfarg_pmd_t pmd = { .reg_num = 0, .reg_value = -PERIOD, .reg_short_reset = -PERIOD };
	pfarg_load_t load = { .load_pid = getpid() };
	size_t page = getpagesize();
	struct perf_event_mmap_page *ring;
	uint64_t head, tail;
	int fd;

	CHECK(fd = pfm_create_context(&ctx, PFM_RING_FORMAT, &format, sizeof(format)));
	ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		err(1, "mmap");
	CHECK(pfm_write_pmcs(fd, &pmc, 1));
	CHECK(pfm_write_pmds(fd, &pmd, 1));
	CHECK(pfm_load_context(fd, &load));

	CHECK(pfm_start(fd, NULL));
	work(10500000);
	CHECK(pfm_stop(fd));

	/* The head is read before the samples, and the tail is written after them. */
	head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	for (tail = ring->data_tail; tail != head; tail += sizeof(struct sample)) {
		const struct sample *sample = (void *)((char *)ring + page + tail % page);

		printf("sample at %#" PRIx64 "\n", sample->ip);
	}
	__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
	return 0;
}
