// SPDX-License-Identifier: MIT
/* The machine's settings, and reading a context. */
#include <sys/mman.h>

#include "support.h"

bool in_emulator;
static pid_t program;

/* Shared, because the process that restores is not the one that changed. */
static struct {
	int count, kept;
	struct {
		char path[128], text[128];
	} old[16];
} *settings;

long must(long result, const char *text, const char *file, int line)
{
	if (result >= 0)
		return result;
	/* -1 is libc's failure, or the raw calls' EPERM, which leaves errno the same. */
	fprintf(stderr, "# %s:%d: %s: %s\n", file, line, text,
		strerror(result == -1 ? errno : -result));
	_exit(1);
}

/* perf lowers the rate for good when interrupts are slow, as on a debug kernel. */
static void fix_sample_rate(void)
{
	MUST(change_setting(SYSCTL("perf_cpu_time_max_percent"), "25"));
	MUST(change_setting(SYSCTL("perf_event_max_sample_rate"), "100000"));
	MUST(change_setting(SYSCTL("perf_cpu_time_max_percent"), "0"));
	settings->kept = settings->count;
}

__attribute__((destructor)) static void finish_program(void)
{
	if (getpid() == program) {
		settings->kept = 0;
		restore_settings();
	}
}

__attribute__((constructor)) static void prepare_program(void)
{
	settings = mmap(NULL, sizeof(*settings), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	program = getpid();
	in_emulator = emulated();
	if (in_emulator)
		fix_sample_rate();
#ifdef __aarch64__
	if (in_emulator && !work_prepare())
		MUST(!system("modprobe pmu_swinc") && work_prepare() ? 0 : -ENODEV);
#endif
}

uint64_t at_most(uint64_t truth, uint64_t overhead)
{
	return truth + overhead + (in_emulator ? 0 : 4 * overhead + truth / 100);
}

int change_setting(const char *path, const char *text)
{
	typeof(settings->old[0]) *old = &settings->old[settings->count];
	char *chosen;
	int error;

	MUST(settings->count < sizeof(settings->old) / sizeof(*old) ? 0 : -ENOSPC);
	snprintf(old->path, sizeof(old->path), "%s", path);
	/* Some files list every choice, with the current one in brackets. */
	chosen = strchr(read_text(path, old->text, sizeof(old->text)), '[');
	if (chosen)
		memmove(old->text, strsep(&chosen, "]") + 1, sizeof(old->text) / 2);
	error = write_text(path, text);
	settings->count += !error;
	return error;
}

void restore_settings(void)
{
	while (settings->count > settings->kept) {
		settings->count--;
		write_text(settings->old[settings->count].path,
			   settings->old[settings->count].text);
	}
}

void prepare_machine(void)
{
	restore_settings();
	let_leases_lapse();
}

void set_cpu_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	for (int i = 0; i < settings->count; i++) {
		if (!strcmp(settings->old[i].path, path)) {
			MUST(write_number(path, online));
			return;
		}
	}
	MUST(change_setting(path, online ? "1" : "0"));
}

void let_leases_lapse(void)
{
	usleep(300000);
}

int free_counters(void)
{
	struct pfm_info info = device_info();

	return __builtin_popcountll(info.avail_pmcs & (BIT(info.nr_general) - 1));
}

bool has_two_cpus(void)
{
	return sysconf(_SC_NPROCESSORS_ONLN) > 1;
}

void unpin(pid_t thread)
{
	cpu_set_t cpus;

	memset(&cpus, 0xff, sizeof(cpus));
	MUST(sched_setaffinity(thread, sizeof(cpus), &cpus));
}

int counters(uint32_t flags, uint64_t value, int n)
{
	int fd = MUST(ctx_create(flags));

	for (int reg = 0; reg < n; reg++)
		MUST(ctx_write_pmc(fd, 0, reg, value));
	return fd;
}

int counter(uint32_t flags, uint64_t value)
{
	return counters(flags, value, 1);
}

static struct pfm_value read_value(int fd, uint16_t set, uint16_t reg)
{
	struct pfm_value value = { .reg_num = reg, .reg_set = set };

	MUST(call_vector(fd, PFM_IOC_READ_PMDS, &value, 1));
	return value;
}

uint64_t read_pmd(int fd, uint16_t set, uint16_t reg)
{
	return read_value(fd, set, reg).reg_value;
}

uint64_t last_reset(int fd, uint16_t set, uint16_t reg)
{
	return read_value(fd, set, reg).reg_last_reset_val;
}

struct pfm_setinfo set_info(int fd, uint16_t set)
{
	struct pfm_setinfo info = { .set_id = set };

	MUST(call_vector(fd, PFM_IOC_GETINFO_SETS, &info, 1));
	return info;
}

struct pfm_results results_request(struct pfm_reg_id *reg, struct pfm_row *rows,
				   struct pfm_result *results, uint32_t nr_rows)
{
	return (struct pfm_results){
		.size = sizeof(struct pfm_results),
		.nr_regs = 1,
		.nr_rows = nr_rows,
		.regs = (uintptr_t)reg,
		.rows = (uintptr_t)rows,
		.results = (uintptr_t)results,
		.row_size = sizeof(*rows),
		.result_size = sizeof(*results),
	};
}

struct total total_of(int fd, uint16_t set, uint16_t reg)
{
	struct pfm_reg_id id = { .reg_num = reg, .reg_set = set };
	struct total total = {};

	total.head = results_request(&id, &total.row, &total.pmd, 1);
	MUST(call(fd, PFM_IOC_READ_RESULTS, &total.head));
	return total;
}

uint32_t state_of(int fd)
{
	return total_of(fd, 0, 0).head.state;
}

uint64_t overflows(struct pfm_result result)
{
	return result.sampled + result.lost + result.throttled;
}

int ready(int fd)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	MUST(poll(&request, 1, 0));
	return request.revents;
}

struct pfm_ovfl_msg next_message(int fd)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };
	struct pfm_ovfl_msg message;

	MUST(poll(&request, 1, 2000) == 1 ? 0 : -ETIME);
	MUST(MUST(read(fd, &message, sizeof(message))) == sizeof(message) ? 0 : -EMSGSIZE);
	return message;
}
