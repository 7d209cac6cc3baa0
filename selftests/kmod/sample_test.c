// SPDX-License-Identifier: MIT
/*
 * What a sample holds, and when it is taken.
 *
 * Runs on: exact vhe max
 */
#include <asm/perf_regs.h>

#include "test.h"

#define PERIOD	50000
#define PAGES	16

#ifdef __aarch64__
#define REG_SP	PERF_REG_ARM64_SP
#define REG_IP	PERF_REG_ARM64_PC
#define SWAP_FP	"eor x29, x29, %1; eor %1, x29, %1; eor x29, x29, %1;"
#else
#define REG_SP	PERF_REG_X86_SP
#define REG_IP	PERF_REG_X86_IP
#define SWAP_FP	"xchg %1, %%rbp;"
#endif

static void run(int fd, uint64_t instructions)
{
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	known_loop(instructions);
	MUST(ctx_unload(fd));
}

static struct pfm_result expect_accounted(struct __test_metadata *_metadata, int fd,
					  uint64_t period)
{
	struct pfm_result result = total_of(fd, 0, 0).pmd;

	EXPECT_EQ(result.count / period, overflows(result));
	EXPECT_EQ(result.count % period - period, read_pmd(fd, 0, 0));
	return result;
}

TEST_F(kmod, a_sample_says_what_where_and_when)
{
	struct pfm_create create = { .ring_pages = PAGES, .sample_type = SAMPLE_FIELDS };
	int fd = MUST(ctx_create_with(create)), cpu = sched_getcpu();
	struct perf_event_mmap_page *ring = ring_map(fd, 0, PAGES);
	struct pfm_pmd pmd = periodic(PERIOD, 0);
	uint64_t time, samples = 0;
	struct pfm_result result;
	struct sample sample;

	pmd.reg_set = 300;
	pmd.reg_num = 1;
	pmd.reg_smpl_eventid = 0xfeedfacecafe;
	MUST(pin(0, cpu));
	ASSERT_EQ(0, ctx_create_set(fd, 300, 0, 0));
	ASSERT_EQ(0, ctx_write_pmc(fd, 300, 1, USER_PUNCTUAL));
	ASSERT_EQ(0, ctx_write_pmd(fd, pmd));
	ASSERT_EQ(0, ctx_load_set(fd, 0, 0, 300));
	time = now_ns();
	ASSERT_EQ(0, ctx_start(fd));
	known_loop(100 * PERIOD + PERIOD / 2);
	ASSERT_EQ(0, ctx_stop(fd));

	for (; ring_next(ring, &sample); samples++, time = sample.time) {
		ASSERT_EQ(PERF_RECORD_SAMPLE, sample.header.type);
		ASSERT_EQ(PERF_RECORD_MISC_USER,
			  sample.header.misc & PERF_RECORD_MISC_CPUMODE_MASK);
		ASSERT_EQ(SAMPLE_SIZE, sample.header.size);
		ASSERT_EQ(0xfeedfacecafe, sample.identifier);
		ASSERT_EQ(getpid(), sample.pid);
		ASSERT_EQ(gettid(), sample.tid);
		ASSERT_EQ(300 << 16 | 1, sample.stream);
		ASSERT_EQ(cpu, sample.cpu);
		ASSERT_EQ(PERIOD, sample.period);
		ASSERT_TRUE(in_known_loop(sample.ip) || !in_emulator);
		EXPECT_WITHIN(sample.time, time + (in_emulator ? PERIOD / 2 : 1), now_ns());
	}
	result = total_of(fd, 300, 1).pmd;
	EXPECT_EQ(result.count / PERIOD, samples);
	EXPECT_EQ(samples, result.sampled);
	EXPECT_EQ(0, result.lost + result.throttled);
	if (in_emulator)
		EXPECT_EQ(100, samples);
}

TEST_F(kmod, each_field_can_stand_alone)
{
	for (uint64_t field = 1; field <= SAMPLE_FIELDS; field *= 2) {
		struct pfm_create create = { .ring_pages = 1, .sample_type = field };
		struct perf_event_mmap_page *ring;
		struct sample sample;
		int fd;

		if (!(field & SAMPLE_FIELDS))
			continue;
		fd = MUST(ctx_create_with(create));
		ring = ring_map(fd, 0, 1);
		ASSERT_EQ(0, ctx_write_pmc(fd, 0, 0, USER_PUNCTUAL));
		ASSERT_EQ(0, ctx_write_pmd(fd, periodic(PERIOD, 0)));
		run(fd, 10 * PERIOD);
		ASSERT_TRUE(ring_next(ring, &sample));
		EXPECT_EQ(16, sample.header.size);
		if (field == PERF_SAMPLE_PERIOD)
			EXPECT_EQ(PERIOD, sample.identifier);
	}
}

/* PMD 1 runs on, and PMD 2 is reloaded at each sample. */
TEST_F(kmod, recorded_and_reset_counters)
{
	struct pfm_create create = { .ring_pages = PAGES, .sample_type = PERF_SAMPLE_READ };
	int fd = sampler_with(create, USER_PUNCTUAL, PERIOD);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, PAGES);
	struct pfm_pmd pmd = periodic(PERIOD, 0);
	struct pfm_pmd reloaded = { .reg_num = 2, .reg_value = 1000, .reg_short_reset = 1000 };
	uint64_t previous = 0, samples = 0;
	struct sample sample;

	pmd.reg_smpl_pmds[0] = BIT(1) | BIT(2);
	pmd.reg_reset_pmds[0] = BIT(2);
	reloaded.reg_long_reset = 9 * MILLION;
	ASSERT_EQ(0, ctx_write_pmc(fd, 0, 1, USER_INSTRUCTIONS));
	ASSERT_EQ(0, ctx_write_pmc(fd, 0, 2, USER_INSTRUCTIONS));
	ASSERT_EQ(0, ctx_write_pmd(fd, pmd));
	ASSERT_EQ(0, ctx_write_pmd(fd, reloaded));
	run(fd, 100 * PERIOD);
	for (; ring_next(ring, &sample); samples++, previous = sample.rest[1]) {
		ASSERT_EQ(SAMPLE_SIZE + 3 * 8, sample.header.size);
		ASSERT_EQ(2, sample.rest[0]);
		ASSERT_EQ(sample.rest[1] - previous, sample.rest[2] - 1000);
		if (in_emulator)
			EXPECT_COUNT(sample.rest[1], (samples + 1) * PERIOD, 200);
	}
	EXPECT_GE(samples, 10);
	EXPECT_COUNT(total_of(fd, 0, 2).pmd.count, 100 * PERIOD, CALL_OVERHEAD);
}

TEST_F(kmod, the_first_period_is_the_value_and_the_rest_the_short_reset)
{
	int fd = sampler(0, PAGES, USER_PUNCTUAL, PERIOD);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, PAGES);
	struct pfm_pmd pmd = periodic(PERIOD, 0);
	struct pfm_result result;
	struct sample sample;

	pmd.reg_value = -10 * PERIOD;
	pmd.reg_long_reset = -3 * PERIOD;
	ASSERT_EQ(0, ctx_write_pmd(fd, pmd));
	run(fd, 100 * PERIOD);
	ASSERT_TRUE(ring_next(ring, &sample));
	EXPECT_EQ(10 * PERIOD, sample.period);
	ASSERT_TRUE(ring_next(ring, &sample));
	EXPECT_EQ(PERIOD, sample.period);
	result = total_of(fd, 0, 0).pmd;
	EXPECT_EQ(result.count / PERIOD - 9, result.sampled);
	EXPECT_EQ(-PERIOD, (int64_t)last_reset(fd, 0, 0));
}

/* QEMU's arm64 interrupts for this event only at the next tick or system call. */
TEST_F(kmod, late_interrupts_lose_nothing)
{
	int fd = sampler(0, PAGES, USER_INSTRUCTIONS, PERIOD);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, PAGES);
	uint64_t weight = 0, samples = 0;
	struct pfm_result result;
	struct sample sample;

	run(fd, 400 * PERIOD);
	result = expect_accounted(_metadata, fd, PERIOD);
	EXPECT_COUNT(result.count, 400 * PERIOD, CALL_OVERHEAD);
	for (; ring_next(ring, &sample); samples++)
		weight += sample.period;
	EXPECT_EQ(result.sampled, samples);
	EXPECT_EQ(0, result.lost);
	EXPECT_WITHIN(weight, 300 * PERIOD, 400 * PERIOD);
}

static uint64_t random_periods(uint64_t seed, uint64_t *periods, int n)
{
	int fd = sampler(0, PAGES, USER_PUNCTUAL, 20000);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, PAGES);
	struct pfm_pmd pmd = periodic(20000, PFM_REGFL_RANDOM);
	struct sample sample;
	uint64_t sum = 0;

	pmd.reg_random_mask = 0x3fff;
	pmd.reg_random_seed = seed;
	MUST(ctx_write_pmd(fd, pmd));
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	for (int i = 0; i < n; i++) {
		while (!ring_next(ring, &sample))
			known_loop(20000);
		periods[i] = sample.period;
		sum += sample.period;
	}
	MUST(ctx_unload(fd));
	return sum;
}

TEST_F(kmod, random_periods_keep_the_mean_and_follow_the_seed)
{
	uint64_t first[400], again[50], other[50], least = -1, most = 0;

	if (!in_emulator)
		SKIP(return, "such short periods are throttled on silicon");
	/* The mean of 400 has a standard deviation of 236. */
	EXPECT_WITHIN(random_periods(1, first, 400) / 400, 19200, 20800);
	for (int i = 0; i < 400; i++) {
		least = first[i] < least ? first[i] : least;
		most = first[i] > most ? first[i] : most;
	}
	EXPECT_WITHIN(least, 20000 - 0x2000, 13000);
	EXPECT_WITHIN(most, 27000, 20000 + 0x2000);
	random_periods(1, again, 50);
	random_periods(2, other, 50);
	EXPECT_EQ(0, memcmp(first, again, sizeof(again)));
	EXPECT_NE(0, memcmp(first, other, sizeof(other)));
}

TEST_F(kmod, a_period_of_one_does_not_hang)
{
	for (int levels = USER; levels <= (USER | KERNEL); levels++) {
		int fd = sampler(0, PAGES, selector(EVENT_PUNCTUAL, levels), 1);
		struct perf_event_mmap_page *ring = ring_map(fd, 0, PAGES);
		struct pfm_result result;

		ASSERT_EQ(0, ctx_write_pmc(fd, 0, 1, USER_INSTRUCTIONS));
		/* The round before may have left the CPU throttled. */
		usleep(100000);
		run(fd, 2 * MILLION);
		result = expect_accounted(_metadata, fd, 1);
		EXPECT_COUNT(read_pmd(fd, 0, 1), 2 * MILLION, CALL_OVERHEAD);
		EXPECT_EQ(result.sampled, ring_drain(ring));
		/* There each kernel-only period can end inside the module, and so be throttled. */
		EXPECT_WITHIN(result.sampled + result.lost, !(on_debug_kernel() && levels == KERNEL),
			      result.count / 128 + 2);
	}
}

TEST_F(kmod, the_sample_rate_limits_interrupts_but_not_the_count)
{
	struct perf_event_mmap_page *ring;
	struct pfm_result result;
	uint64_t elapsed;
	int fd;

	MUST(change_setting(SYSCTL("perf_cpu_time_max_percent"), "25"));
	MUST(change_setting(SYSCTL("perf_event_max_sample_rate"), "2000"));
	fd = sampler(0, PAGES, USER_PUNCTUAL, 10000);
	ring = ring_map(fd, 0, PAGES);
	ASSERT_EQ(0, ctx_write_pmc(fd, 0, 1, USER_INSTRUCTIONS));
	elapsed = now_ns();
	run(fd, 24 * MILLION);
	elapsed = now_ns() - elapsed;
	result = expect_accounted(_metadata, fd, 10000);
	EXPECT_COUNT(read_pmd(fd, 0, 1), 24 * MILLION, CALL_OVERHEAD);
	if (in_emulator)
		EXPECT_COUNT(result.count, 24 * MILLION, CALL_OVERHEAD);
	EXPECT_EQ(result.sampled, ring_drain(ring));
	EXPECT_WITHIN(result.sampled, in_emulator ? 20 : 1, elapsed * 2000 / 1000000000 + 24);
}

static bool is_kernel(uint64_t address)
{
	return address >> 63;
}

static void make_system_calls(int fd)
{
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
	for (int i = 0; i < 2000; i++) {
		known_loop(500 + i % 64 * 2);
		getppid();
	}
	MUST(ctx_unload(fd));
}

/* A late interrupt arrives in the kernel. */
TEST_F(kmod, user_mode_samples_show_no_kernel_address)
{
	struct pfm_create create = { .ring_pages = PAGES, .sample_type = PERF_SAMPLE_CALLCHAIN };
	int fd = sampler_with(create, USER_INSTRUCTIONS, 10007);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, PAGES);
	struct sample sample;
	int samples = 0;

	make_system_calls(fd);
	for (; ring_next(ring, &sample); samples++) {
		ASSERT_FALSE(is_kernel(sample.ip));
		ASSERT_EQ(PERF_RECORD_MISC_USER,
			  sample.header.misc & PERF_RECORD_MISC_CPUMODE_MASK);
		for (int i = 1; i <= sample.rest[0]; i++)
			ASSERT_TRUE(sample.rest[i] == PERF_CONTEXT_USER ||
				    !is_kernel(sample.rest[i]));
	}
	EXPECT_GE(samples, 20);
}

TEST_F(kmod, kernel_mode_samples_show_the_kernel)
{
	int fd = sampler(0, PAGES, selector(EVENT_PUNCTUAL, KERNEL), 20011), in_kernel = 0;
	struct perf_event_mmap_page *ring = ring_map(fd, 0, PAGES);
	struct sample sample;

	make_system_calls(fd);
	while (ring_next(ring, &sample)) {
		in_kernel += is_kernel(sample.ip);
		ASSERT_EQ(is_kernel(sample.ip) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
			  sample.header.misc & PERF_RECORD_MISC_CPUMODE_MASK);
	}
	EXPECT_GE(in_kernel, 3);
}

TEST_F(kmod, kernel_call_chains_begin_where_the_interrupt_came)
{
	struct pfm_create create = { .ring_pages = PAGES, .sample_type = PERF_SAMPLE_CALLCHAIN };
	int fd = sampler_with(create, selector(EVENT_PUNCTUAL, KERNEL), 20011), deep = 0;
	struct perf_event_mmap_page *ring = ring_map(fd, 0, PAGES);
	struct sample sample;

	make_system_calls(fd);
	while (ring_next(ring, &sample)) {
		if (!is_kernel(sample.ip))
			continue;
		ASSERT_EQ(PERF_CONTEXT_KERNEL, sample.rest[1]);
		ASSERT_EQ(sample.ip, sample.rest[2]);
		if (sample.rest[0] < 4 || sample.rest[3] == PERF_CONTEXT_USER)
			continue;
		ASSERT_TRUE(is_kernel(sample.rest[3]));
		ASSERT_NE(sample.ip, sample.rest[3]);
		deep++;
	}
	EXPECT_GE(deep, 1);
}

static uint64_t return_address;

static __attribute__((noinline)) void recurse(int depth)
{
	if (depth) {
		return_address = (uintptr_t)__builtin_return_address(0);
		recurse(depth - 1);
	} else {
		known_loop(20 * PERIOD);
	}
	asm volatile("" : : : "memory");
}

TEST_F(kmod, call_chains_follow_frame_pointers)
{
	for (int limit = 0; limit <= 8; limit += 8) {
		struct pfm_create create = {
			.ring_pages = PAGES,
			.sample_type = PERF_SAMPLE_CALLCHAIN,
			.sample_max_stack = limit,
		};
		int fd = sampler_with(create, USER_PUNCTUAL, PERIOD), frames = 0;
		struct perf_event_mmap_page *ring = ring_map(fd, 0, PAGES);
		struct sample sample;

		ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
		recurse(20);
		ASSERT_EQ(0, ctx_unload(fd));
		ASSERT_TRUE(ring_next(ring, &sample));
		EXPECT_EQ(SAMPLE_SIZE + 8 * (1 + sample.rest[0]), sample.header.size);
		EXPECT_EQ(PERF_CONTEXT_USER, sample.rest[1]);
		EXPECT_EQ(sample.ip, sample.rest[2]);
		for (int i = 3; i <= sample.rest[0]; i++)
			frames += sample.rest[i] == return_address;
		EXPECT_WITHIN(frames, limit ? limit - 2 : 20, limit ? limit - 1 : 20);
	}
}

/* Code without frame pointers keeps other things in that register. */
TEST_F(kmod, a_pointer_to_data_is_not_taken_for_a_frame)
{
	struct pfm_create create = { .ring_pages = PAGES, .sample_type = PERF_SAMPLE_CALLCHAIN };
	int fd = sampler_with(create, USER_PUNCTUAL, PERIOD);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, PAGES);
	static void *data[] = { NULL, recurse };
	uint64_t turns = 10 * PERIOD;
	struct sample sample;
	void *pointer = data;

	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	asm volatile(SWAP_FP KNOWN_LOOP ";" SWAP_FP : "+r" (turns), "+r" (pointer) : : "cc");
	ASSERT_EQ(0, ctx_unload(fd));
	ASSERT_TRUE(ring_next(ring, &sample));
	EXPECT_EQ(2, sample.rest[0]);
	EXPECT_EQ(sample.ip, sample.rest[2]);
}

TEST_F(kmod, user_registers_and_stack)
{
	struct pfm_create create = {
		.ring_pages = PAGES,
		.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = BIT(REG_SP) | BIT(REG_IP),
		.sample_stack_user = 1024,
	};
	int fd = sampler_with(create, USER_PUNCTUAL, PERIOD);
	struct perf_event_mmap_page *ring = ring_map(fd, 0, PAGES);
	uint64_t marker = 0x0123456789abcdef, *stack;
	static struct sample sample;

	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	asm volatile("" : : "r" (&marker) : "memory");
	known_loop(10 * PERIOD);
	ASSERT_EQ(0, ctx_unload(fd));
	ASSERT_TRUE(ring_next(ring, &sample));
	ASSERT_EQ(SAMPLE_SIZE + 4 * 8 + 1024 + 8, sample.header.size);
	EXPECT_EQ(PERF_SAMPLE_REGS_ABI_64, sample.rest[0]);
	EXPECT_EQ(sample.ip, sample.rest[2]);
	EXPECT_EQ(1024, sample.rest[3]);
	stack = &sample.rest[4];
	EXPECT_EQ(1024, stack[1024 / 8]);
	ASSERT_LT((uintptr_t)&marker - sample.rest[1], 1024);
	EXPECT_EQ(marker, stack[((uintptr_t)&marker - sample.rest[1]) / 8]);
}

TEST_HARNESS_MAIN
