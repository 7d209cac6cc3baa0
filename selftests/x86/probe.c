// SPDX-License-Identifier: MIT
#include <cpuid.h>
#include <err.h>

#include <kselftest.h>

#include "probe.h"

struct cpu_model identify_cpu(void)
{
	unsigned int a, b, c, d;

	msr_writes();
	if (__builtin_cpu_is("intel")) {
		__cpuid(0xa, a, b, c, d);
		return (struct cpu_model){
			.intel = true, .version = a & 0xff,
			.general = a >> 8 & 0xff, .fixed = d & 0x1f,
			.instructions = 0xc0, .cycles = 0x3c, .branches = 0xc4,
			.loads = 0x81d0, .stores = 0x82d0,
		};
	}
	return (struct cpu_model){
		.version = __get_cpuid(0x80000022, &a, &b, &c, &d) && a & 1 ? 2 : 1,
		.general = 6,
		.instructions = 0xc0, .cycles = 0x76, .branches = 0xc2,
		.loads = 0x129, .stores = 0x229,
	};
}

__attribute__((noinline)) void run_loop_over(uint64_t rounds, void *memory, uint64_t stride)
{
	asm volatile("1:	mov %%rax, (%1)\n"
		     "	mov %%rax, 8(%1)\n"
		     "	add %%rax, 16(%1)\n"
		     "	mov (%1), %%rax\n"
		     "	mov 8(%1), %%rax\n"
		     "	jmp 2f\n"
		     "2:	mov 16(%1), %%rax\n"
		     "	mov 24(%1), %%rax\n"
		     "	add %2, %1\n"
		     "	dec %0\n"
		     "	jnz 1b"
		     : "+r" (rounds), "+r" (memory) : "r" (stride) : "rax", "cc", "memory");
}

void run_loop(uint64_t rounds)
{
	uint64_t scratch[4] = {};

	run_loop_over(rounds, scratch, 0);
}

uint32_t msr_writes(void)
{
	unsigned int writes, signature, reads, unused;

	__cpuid(0x4fffff00, writes, signature, reads, unused);
	if (memcmp(&signature, "PMUw", sizeof(signature)))
		errx(KSFT_SKIP, "this CPU is not the emulated one");
	return writes;
}

int open_event(struct perf_event_attr attr, int group)
{
	return perf_open(&attr, 0, -1, group);
}

uint64_t read_event(int fd)
{
	uint64_t count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		err(1, "cannot read a perf event");
	return count;
}
