// SPDX-License-Identifier: MIT
/*
 * What the library's calls cost with four counters, beside the leanest use of
 * perf_event for the same job.  In a guest a nanosecond is an instruction.
 * Runs on: exact
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <perfmon/reader.h>
#include <pfmon.h>

#include "kmod/machine.h"
#include "user_access.h"

#define COUNTERS 4
#define EVENTS "instructions,instructions,instructions,instructions"
#define PERIOD 40000
#define PERIODS 20

/* The least of several runs, which is the one that no tick fell into. */
#define COST(rounds, operation) ({					\
	uint64_t least = UINT64_MAX;					\
									\
	for (int trial = 0; trial < 15; trial++) {			\
		uint64_t spent = now_ns();				\
									\
		for (int round = 0; round < (rounds); round++) {	\
			operation;					\
			asm volatile("" : : : "memory");		\
		}							\
		spent = now_ns() - spent;				\
		least = spent < least ? spent : least;			\
	}								\
	(double)least / (rounds);					\
})

static uint64_t values[3 + COUNTERS];

static void must(bool succeeded)
{
	if (!succeeded)
		err(1, "a measured call failed (%s)", pfmon_error());
}

static void report(const char *operation, double ours, double perf)
{
	printf("%-44s %8.0f %8.0f %6.2f\n", operation, ours, perf, ours / perf);
}

static struct pfmon *open_monitor(uint64_t flags)
{
	struct pfmon *mon = pfmon_open(EVENTS, &(struct pfmon_options){
		.size = sizeof(struct pfmon_options), .flags = flags, .source = PFMON_SOURCE_MODULE,
	});

	must(mon);
	return mon;
}

static void open_led_by(int *fds, struct perf_event_attr leader)
{
	struct perf_event_attr attr = perf_attr(EVENT_INSTRUCTIONS, USER);

	leader.read_format = PERF_FORMAT_GROUP;
	leader.disabled = 1;
	attr.config1 = leader.config1;
	for (int i = 0; i < COUNTERS; i++) {
		fds[i] = perf_open(i ? &attr : &leader, 0, -1, i ? fds[0] : -1);
		must(fds[i] >= 0);
	}
}

static void open_group(int *fds, bool user_reads)
{
	struct perf_event_attr leader = perf_attr(EVENT_INSTRUCTIONS, USER);

	leader.config1 = user_reads ? PERF_USER_READS : 0;
	open_led_by(fds, leader);
}

static void close_group(const int *fds)
{
	for (int i = COUNTERS; i--;)
		close(fds[i]);
}

static void switch_group(const int *fds, unsigned long request)
{
	must(!ioctl(fds[0], request, 0));
}

static void read_group(const int *fds)
{
	must(read(fds[0], values, sizeof(values)) > 0);
}

static void run_group(const int *fds)
{
	switch_group(fds, PERF_EVENT_IOC_ENABLE);
	switch_group(fds, PERF_EVENT_IOC_DISABLE);
}

#ifdef __x86_64__
#define read_counter(index) __builtin_ia32_rdpmc(index)
#else
#define read_counter(index) pfm_reader_counter(index)
#endif

/*
 * The loop that <linux/perf_event.h> documents, on arm64 with our jump table
 * for the counter.  Its @times say whether the count is whole, as our read does.
 */
static inline __attribute__((always_inline))
uint64_t read_page(const volatile struct perf_event_mmap_page *page, bool times)
{
	uint64_t count, enabled = 0, running = 0;
	uint32_t lock, index;

	do {
		lock = page->lock;
		if (times) {
			enabled = page->time_enabled;
			running = page->time_running;
			if (page->cap_user_time && enabled != running)
				abort();
		}
		index = page->index;
		count = page->offset;
		if (page->cap_user_rdpmc && index) {
			int shift = 64 - page->pmc_width;

			count += (int64_t)(read_counter(index - 1) << shift) >> shift;
		}
	} while (page->lock != lock);
	return count;
}

static inline __attribute__((always_inline))
void read_pages(struct perf_event_mmap_page * const *pages, bool times)
{
	for (int i = 0; i < COUNTERS; i++)
		values[i] = read_page(pages[i], times);
}

static double cost_of_inline_read(void)
{
	const uint16_t pmds[COUNTERS] = { 0, 1, 2, 3 };
	int fd = pfm_create_context(&(pfarg_ctx_t){}, NULL, NULL, 0);
	struct pfm_reader reader;
	double cost;

	for (int i = 0; i < COUNTERS; i++)
		must(!pfm_write_pmcs(fd, &(pfarg_pmc_t){ .reg_num = i, .reg_value = USER_INSTRUCTIONS },
				     1));
	must(!pfm_reader_open(&reader, fd, pmds, COUNTERS));
	must(!pfm_load_context(fd, &(pfarg_load_t){}) && !pfm_start(fd, NULL));
	cost = COST(1000, must(pfm_reader_read(&reader, values)));
	pfm_reader_close(&reader);
	close(fd);
	return cost;
}

static void user_reads(void)
{
	struct perf_event_mmap_page *pages[COUNTERS];
	double inlined = cost_of_inline_read(), called, documented;
	struct pfmon *mon = open_monitor(0);
	int fds[COUNTERS];

	must(!pfmon_start(mon));
	called = COST(1000, pfmon_read_raw(mon, values));
	pfmon_close(mon);
	usleep(LEASE_LINGER_US);

	open_group(fds, true);
	for (int i = 0; i < COUNTERS; i++)
		pages[i] = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fds[i], 0);
	switch_group(fds, PERF_EVENT_IOC_ENABLE);
	must(pages[COUNTERS - 1]->cap_user_rdpmc && pages[COUNTERS - 1]->index);
	documented = COST(1000, read_pages(pages, true));
	report("Read, inline", inlined, documented);
	report("  against perf's loop without its times", inlined, COST(1000, read_pages(pages, false)));
	report("pfmon_read_raw, no system call", called, documented);
	for (int i = 0; i < COUNTERS; i++)
		munmap(pages[i], getpagesize());
	close_group(fds);
}

static void monitor_life(void)
{
	struct pfmon *mon = open_monitor(0);
	struct pfmon_count counts[COUNTERS];

	must(!pfmon_start(mon) && !pfmon_stop(mon) && !pfmon_read(mon, counts, COUNTERS));
	pfmon_close(mon);
}

static void group_life(void)
{
	int fds[COUNTERS];

	open_group(fds, false);
	run_group(fds);
	read_group(fds);
	close_group(fds);
}

static void system_calls(void)
{
	struct pfmon *mon = open_monitor(0);
	struct pfmon_count counts[COUNTERS];
	double run, raw, full, yielding, life, perf_read;
	int fds[COUNTERS];

	run = COST(50, must(!pfmon_start(mon) && !pfmon_stop(mon)));
	must(!pfmon_start(mon));
	raw = COST(50, must(!pfmon_read_raw(mon, values)));
	full = COST(50, must(!pfmon_read(mon, counts, COUNTERS)));
	pfmon_close(mon);
	mon = open_monitor(PFMON_YIELD);
	yielding = COST(50, must(!pfmon_start(mon) && !pfmon_stop(mon) && !pfmon_read_raw(mon, values)));
	pfmon_close(mon);
	life = COST(10, monitor_life());
	usleep(LEASE_LINGER_US);

	open_group(fds, false);
	report("pfmon_start and pfmon_stop", run, COST(50, run_group(fds)));
	report("The same with PFMON_YIELD, and a raw read", yielding,
	       COST(50, run_group(fds); read_group(fds)));
	switch_group(fds, PERF_EVENT_IOC_ENABLE);
	perf_read = COST(50, read_group(fds));
	report("pfmon_read_raw, by system call", raw, perf_read);
	report("pfmon_read", full, perf_read);
	close_group(fds);
	report("Open by name, start, stop, read, close", life, COST(10, group_life()));
}

static volatile int calls;

static void count_call(struct pfmon *mon, const struct pfmon_overflow *overflow, void *data)
{
	calls++;
}

static void count_signal(int signal, siginfo_t *info, void *context)
{
	calls++;
}

static void count_and_refresh(int signal, siginfo_t *info, void *context)
{
	calls++;
	ioctl(info->si_fd, PERF_EVENT_IOC_REFRESH, 1);
}

/* What each call adds to a loop. The counters are running. */
static double cost_of_call(void)
{
	int before = calls;
	uint64_t start = now_ns();

	known_loop(PERIODS * PERIOD);
	must(calls > before);
	return (double)(now_ns() - start - PERIODS * PERIOD) / (calls - before);
}

static double least_cost_of_call(void)
{
	double least = cost_of_call();

	for (int trial = 1; trial < 15; trial++) {
		double cost = cost_of_call();

		least = cost < least ? cost : least;
	}
	return least;
}

static double cost_of_perfs_call(bool stands_still)
{
	struct perf_event_attr leader = perf_attr(EVENT_PUNCTUAL, USER);
	struct sigaction action = {
		.sa_sigaction = stands_still ? count_and_refresh : count_signal, .sa_flags = SA_SIGINFO,
	};
	int fds[COUNTERS];
	double cost;

	leader.sample_period = PERIOD;
	open_led_by(fds, leader);
	must(!sigaction(SIGRTMIN, &action, NULL) && !fcntl(fds[0], F_SETSIG, SIGRTMIN) &&
	     !fcntl(fds[0], F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, gettid() }) &&
	     !fcntl(fds[0], F_SETFL, O_ASYNC));
	must(!ioctl(fds[0], stands_still ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE, stands_still));
	cost = least_cost_of_call();
	close_group(fds);
	return cost;
}

static void callbacks(void)
{
	struct pfmon *mon = pfmon_new(EVENT_PUNCTUAL == EVENT_CYCLES ?
				      "cycles,instructions,instructions,instructions" : EVENTS, NULL);
	double ours;

	must(mon && !pfmon_on_overflow(mon, 0, PERIOD, count_call, NULL) && !pfmon_attach(mon) &&
	     !pfmon_start(mon) && pfmon_event(mon, 0)->source == PFMON_SOURCE_MODULE);
	ours = least_cost_of_call();
	pfmon_close(mon);
	usleep(LEASE_LINGER_US);
	report("A callback on overflow", ours, cost_of_perfs_call(true));
	report("  against counters that count the handler", ours, cost_of_perfs_call(false));
}

static void large_monitor(int count)
{
	char *events = malloc(count * sizeof("instructions,")), *end = events;
	struct pfmon_count *counts = calloc(count, sizeof(*counts));
	struct pfmon *mon;
	uint64_t start;

	for (int i = 0; i < count; i++)
		end += sprintf(end, "instructions%s", i + 1 < count ? "," : "");
	start = now_ns();
	mon = pfmon_open(events, NULL);
	must(!pfmon_start(mon) && !pfmon_stop(mon) && !pfmon_read(mon, counts, count));
	pfmon_close(mon);
	printf("  for each of %-30d %8.0f\n", count, (double)(now_ns() - start) / count);
}

int main(void)
{
	long setting = read_number(USER_ACCESS);

	printf("%-44s %8s %8s %6s\n", emulated() ? "Instructions" : "Nanoseconds", "ours", "perf",
	       "ratio");
	must(!write_number(USER_ACCESS, 1));
	user_reads();
	callbacks();
	must(!write_number(USER_ACCESS, 0));
	system_calls();
	large_monitor(600);
	large_monitor(6000);
	must(!write_number(USER_ACCESS, setting));
	return 0;
}
