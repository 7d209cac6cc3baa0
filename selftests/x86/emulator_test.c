// SPDX-License-Identifier: MIT
/*
 * The emulated PMU gives known answers to Linux's own drivers, with perfmon.ko
 * out of the kernel. Everything else that we test on x86 rests on this.
 *
 * Runs on: x86_64:smp x86_64:amd-v2 x86_64:intel-legacy
 */
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <x86intrin.h>

#include <kselftest_harness.h>

#include "probe.h"

#define ROUNDS		100000
#define PAGE		4096
#define WATCHDOG	SYSCTL("nmi_watchdog")
#define THRESHOLD	SYSCTL("watchdog_thresh")

static struct cpu_model cpu;

static __attribute__((noinline)) uint64_t count_loop(int fd, uint64_t rounds, void *memory,
						     uint64_t stride)
{
	uint64_t before = read_event(fd);

	run_loop_over(rounds, memory, stride);
	return read_event(fd) - before;
}

/* What @rounds more rounds add, which leaves out the cost of measuring. */
static uint64_t count_rounds(int fd, uint64_t rounds)
{
	uint64_t scratch[4] = {};

	read_event(fd);
	return count_loop(fd, rounds + 1, scratch, 0) - count_loop(fd, 1, scratch, 0);
}

static uint64_t count_event(uint64_t config)
{
	int fd = open_event(perf_attr(config, USER), -1);
	uint64_t count = count_rounds(fd, ROUNDS);

	close(fd);
	return count;
}

TEST(each_event_is_exact)
{
	EXPECT_EQ(ROUNDS * LOOP_INSTRUCTIONS, count_event(cpu.instructions));
	EXPECT_EQ(ROUNDS * LOOP_INSTRUCTIONS, count_event(cpu.cycles));
	EXPECT_EQ(ROUNDS * LOOP_BRANCHES, count_event(cpu.branches));
	EXPECT_EQ(ROUNDS * LOOP_LOADS, count_event(cpu.loads));
	EXPECT_EQ(ROUNDS * LOOP_STORES, count_event(cpu.stores));
	/* With a threshold of one, inverted: the cycles that have no load. */
	EXPECT_EQ(ROUNDS * (LOOP_INSTRUCTIONS - LOOP_LOADS), count_event(cpu.loads | 0x1800000));
	EXPECT_EQ(0, count_event(0xc3));
}

TEST(a_faulting_instruction_counts_once)
{
	const size_t pages = 200;
	void *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const uint64_t events[] = { cpu.instructions, cpu.branches, cpu.loads, cpu.stores };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		int fd = open_event(perf_attr(events[i], USER), -1);
		uint64_t faulting;

		read_event(fd);
		ASSERT_EQ(0, madvise(memory, pages * PAGE, MADV_DONTNEED));
		faulting = count_loop(fd, pages, memory, PAGE);
		EXPECT_EQ(count_loop(fd, pages, memory, PAGE), faulting);
		close(fd);
	}
}

TEST(a_busy_sibling_does_not_leak_in)
{
	pid_t sibling;

	if (sysconf(_SC_NPROCESSORS_ONLN) > 1)
		pin(0, 1);
	sibling = fork();
	while (!sibling)
		run_loop(ROUNDS);
	pin(0, 0);
	EXPECT_EQ(20 * ROUNDS * LOOP_INSTRUCTIONS,
		  count_rounds(open_event(perf_attr(cpu.instructions, USER), -1), 20 * ROUNDS));
	kill(sibling, SIGKILL);
	waitpid(sibling, NULL, 0);
}

TEST(user_and_kernel_add_up)
{
	struct perf_event_attr attr = perf_attr(cpu.branches, USER);
	int user, kernel, both;

	attr.disabled = 1;
	user = open_event(attr, -1);
	attr.disabled = 0;
	attr.exclude_kernel = 0;
	both = open_event(attr, user);
	attr.exclude_user = 1;
	kernel = open_event(attr, user);

	ioctl(user, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < 1000; i++) {
		getppid();
		run_loop(100);
	}
	ioctl(user, PERF_EVENT_IOC_DISABLE, 0);
	EXPECT_GE(read_event(user), 1000 * 100 * LOOP_BRANCHES);
	EXPECT_GE(read_event(kernel), 1000 * 5);
	/* Without a global control the three start and stop one after another. */
	EXPECT_LE(llabs((int64_t)(read_event(user) + read_event(kernel) - read_event(both))),
		  !cpu.intel && cpu.version < 2 ? 500 : 0);
}

TEST(every_counter_counts)
{
	unsigned int n = 0;
	int fds[16];

	ASSERT_EQ(0, write_number(WATCHDOG, 0));
	/* Intel has a fixed counter for instructions, besides the general ones. */
	while ((fds[n] = open_event(perf_attr(cpu.instructions, USER), n ? fds[0] : -1)) >= 0)
		ASSERT_LT(++n, ARRAY_SIZE(fds));
	EXPECT_EQ(cpu.general + cpu.intel, n);
	sched_yield();
	ioctl(fds[0], PERF_EVENT_IOC_DISABLE, 0);
	ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0);
	for (unsigned int i = 0; i < n; i++)
		EXPECT_EQ(ROUNDS * LOOP_INSTRUCTIONS, count_rounds(fds[i], ROUNDS));
	while (n--)
		close(fds[n]);
	ASSERT_EQ(0, write_number(WATCHDOG, 1));
}

TEST(rdpmc_works_while_an_event_is_mapped)
{
	int fd = open_event(perf_attr(cpu.loads, USER), -1);
	volatile struct perf_event_mmap_page *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
	uint64_t scratch[4] = {}, before, after;
	int counter;

	ASSERT_NE(MAP_FAILED, page);
	ASSERT_TRUE(!!page->cap_user_rdpmc);
	ASSERT_EQ(48, page->pmc_width);
	pin(0, 0);
	sched_yield();
	counter = (int)page->index - 1;
	before = __rdpmc(counter);
	run_loop_over(1000, scratch, 0);
	after = __rdpmc(counter);
	EXPECT_GE(after - before, 1000 * LOOP_LOADS);
	EXPECT_LE(after - before, 1000 * LOOP_LOADS + 4);
}

TEST_SIGNAL(rdpmc_faults_otherwise, SIGSEGV)
{
	TH_LOG("read %llu", __rdpmc(0));
}

/* Returns the number of samples, and how many of them share the first one's address. */
static unsigned int sample_loop(uint64_t config, uint64_t period, unsigned int *alike)
{
	struct perf_event_attr attr = perf_attr(config, USER);
	struct perf_event_mmap_page *page;
	struct {
		struct perf_event_header header;
		uint64_t ip;
	} *samples;
	unsigned int n;
	int fd;

	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP;
	fd = open_event(attr, -1);
	page = mmap(NULL, 2UL * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	run_loop(10UL * ROUNDS + ROUNDS / 20);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);

	samples = (void *)((char *)page + PAGE);
	n = page->data_head / sizeof(*samples);
	*alike = 0;
	for (unsigned int i = 0; i < n; i++)
		*alike += samples[i].ip == samples[0].ip;
	return n;
}

TEST(overflows_interrupt_on_time)
{
	unsigned int alike;

	/* A period of whole rounds with no skid lands on one instruction every time. */
	EXPECT_EQ(100, sample_loop(cpu.instructions, ROUNDS / 10 * LOOP_INSTRUCTIONS, &alike));
	EXPECT_EQ(100, alike);
	EXPECT_EQ(100, sample_loop(cpu.cycles, ROUNDS / 10 * LOOP_INSTRUCTIONS, &alike));
	EXPECT_EQ(100, alike);
	EXPECT_EQ(100, sample_loop(cpu.branches, ROUNDS / 10 * LOOP_BRANCHES, &alike));
	EXPECT_EQ(100, sample_loop(cpu.loads, ROUNDS / 10 * LOOP_LOADS, &alike));
	EXPECT_EQ(100, sample_loop(cpu.stores, ROUNDS / 10 * LOOP_STORES, &alike));
}

TEST(the_watchdog_ticks)
{
	long before;

	pin(0, 0);
	ASSERT_EQ(0, write_number(THRESHOLD, 1));
	before = nmis();
	/* 1.2 s of the instructions that are quickest to emulate. */
	for (int i = 0; i < 1200 * 1000 * 1000 / 400; i++)
		asm volatile(".rept 398; nop; .endr");
	EXPECT_EQ(before + 1, nmis());
	ASSERT_EQ(0, write_number(THRESHOLD, 10));
}

/* The rest goes to the registers, for what Linux takes care never to do. */
FIXTURE(registers) {
	int msr;
};

FIXTURE_SETUP(registers)
{
	pin(0, 0);
	ASSERT_EQ(0, write_number(WATCHDOG, 0));
	self->msr = open("/dev/cpu/0/msr", O_RDWR);
	ASSERT_GE(self->msr, 0);
}

FIXTURE_TEARDOWN(registers)
{
	write_number(WATCHDOG, 1);
}

static bool wrmsr(int fd, uint32_t msr, uint64_t value)
{
	return pwrite(fd, &value, sizeof(value), msr) == sizeof(value);
}

static uint64_t rdmsr(int fd, uint32_t msr)
{
	uint64_t value;

	return pread(fd, &value, sizeof(value), msr) == sizeof(value) ? value : -1ULL;
}

static uint32_t selector_msr(unsigned int i)
{
	return cpu.intel ? 0x186 + i : 0xc0010200 + 2 * i;
}

static uint32_t counter_msr(unsigned int i)
{
	return cpu.intel ? 0xc1 + i : 0xc0010201 + 2 * i;
}

TEST_F(registers, writes_have_the_vendors_width)
{
	const uint64_t wide = 0x123480000001;

	ASSERT_TRUE(wrmsr(self->msr, counter_msr(0), wide));
	EXPECT_EQ(cpu.intel ? 0xffff80000001 : wide, rdmsr(self->msr, counter_msr(0)));
	if (cpu.intel && rdmsr(self->msr, 0x345) & 1 << 13) {
		ASSERT_TRUE(wrmsr(self->msr, 0x4c1, wide));
		EXPECT_EQ(wide, rdmsr(self->msr, counter_msr(0)));
		EXPECT_FALSE(wrmsr(self->msr, 0x4c1, 1ULL << 48));
	}
	EXPECT_FALSE(wrmsr(self->msr, selector_msr(0), 1ULL << 63));
}

TEST_F(registers, a_constrained_event_counts_only_on_its_counters)
{
	for (unsigned int i = 0; i < cpu.general; i++) {
		ASSERT_TRUE(wrmsr(self->msr, counter_msr(i), 0));
		ASSERT_TRUE(wrmsr(self->msr, selector_msr(i), 0x410000 | cpu.stores));
		run_loop(ROUNDS);
		ASSERT_TRUE(wrmsr(self->msr, selector_msr(i), 0));
		EXPECT_EQ(cpu.intel && i >= 4 ? 0 : LOOP_STORES,
			  rdmsr(self->msr, counter_msr(i)) / ROUNDS);
	}
}

TEST_F(registers, writes_are_tallied)
{
	uint32_t before = msr_writes();

	wrmsr(self->msr, selector_msr(0), 0);
	wrmsr(self->msr, counter_msr(0), 0);
	rdmsr(self->msr, counter_msr(0));
	EXPECT_EQ(2, msr_writes() - before);
}

int main(int argc, char **argv)
{
	bool loaded = !access("/sys/module/perfmon", F_OK);
	int status;

	cpu = identify_cpu();
	/* NOLINTBEGIN(cert-env33-c) */
	if ((loaded && system("rmmod perfmon")) || system("modprobe msr allow_writes=on"))
		return KSFT_FAIL;
	status = test_harness_run(argc, argv);
	return loaded && system("modprobe perfmon") ? KSFT_FAIL : status;
	/* NOLINTEND(cert-env33-c) */
}
