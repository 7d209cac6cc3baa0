// SPDX-License-Identifier: MIT
/* The clock, and the count of PMU register writes. */
#include "bench.h"

static bool counting_writes;

#ifdef __aarch64__

/* pmu_writes.ko cannot look up symbols, so it is told where the text is. */
bool meter_writes_on(void)
{
	unsigned long long kernel[2] = { 0, 0 }, module[2] = { ~0ULL, 0 };
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[1024], *rest;

	if (!symbols)
		return false;
	while (fgets(line, sizeof(line), symbols)) {
		unsigned long long address = strtoull(line, &rest, 16);

		if (!strcmp(rest + 2, " _stext\n"))
			kernel[0] = address;
		if (!strcmp(rest + 2, " _etext\n"))
			kernel[1] = address;
		if (strchr("tT", rest[1]) && strstr(rest, "[perfmon]")) {
			module[0] = address < module[0] ? address : module[0];
			module[1] = address > module[1] ? address : module[1];
		}
	}
	fclose(symbols);
	snprintf(line, sizeof(line), "modprobe -q pmu_writes text=%#llx,%#llx,%#llx,%#llx",
		 kernel[0], kernel[1], module[0], module[1]);
	counting_writes = !system(line);
	return counting_writes;
}

void meter_writes_off(void)
{
	if (counting_writes && system("rmmod pmu_writes"))
		errx(1, "pmu_writes.ko does not unload");
	counting_writes = false;
}

static uint32_t writes_so_far(void)
{
	return read_number("/sys/module/pmu_writes/parameters/count");
}

#else

/* The PMU of tools/vm's emulator counts its own writes, and tells through CPUID. */
#define TALLY_LEAF	0x4fffff00
#define TALLY_SIGNATURE	0x77554d50

bool meter_writes_on(void)
{
	uint32_t writes, signature, reads, unused;

	__cpuid(TALLY_LEAF, writes, signature, reads, unused);
	counting_writes = signature == TALLY_SIGNATURE;
	return counting_writes;
}

void meter_writes_off(void)
{
	counting_writes = false;
}

static uint32_t writes_so_far(void)
{
	uint32_t writes, signature, reads, unused;

	__cpuid(TALLY_LEAF, writes, signature, reads, unused);
	return writes;
}

#endif

static uint32_t start_writes;
static uint64_t start_time;

void meter_start(struct trial *trial)
{
	start_writes = counting_writes ? writes_so_far() : 0;
	start_time = now_ns();
}

void meter_stop(struct trial *trial, double operations)
{
	trial->cost->amount = now_ns() - start_time;
	trial->cost->writes = counting_writes ? writes_so_far() - start_writes : 0;
	trial->cost->operations = operations;
}

/* @result is a negative errno on failure. */
int must(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, strerror(-result));
	return result;
}

/* Keeps other tasks out of a measurement that defers no work to them. */
void run_first(void)
{
	struct sched_param lowest = { .sched_priority = 1 };

	if (sched_setscheduler(0, SCHED_FIFO, &lowest))
		err(1, "sched_setscheduler");
}
