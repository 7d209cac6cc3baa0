// SPDX-License-Identifier: MIT
/* Prints "WHAT NANOSECONDS" for each of PAPI's operations, on whichever libpapi it finds. */
#include <spawn.h>
#include <sys/wait.h>

#include "common.h"

#define ROUNDS		5
#define LOOP		50000000	/* long enough for each event to have a turn */
#define OVERFLOWS	200
#define OVERFLOW_PERIOD	100000

static int set, overflows;
static long long values[SPELLINGS];

static void nothing(void)
{
}

/* The best round is the one without a timer tick. */
static __attribute__((noipa)) uint64_t time_calls(void (*call)(void), int calls)
{
	uint64_t best = UINT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = now_ns(), took;

		for (int i = 0; i < calls; i++)
			call();
		took = now_ns() - start;
		best = took < best ? took : best;
	}
	return best / (uint64_t)calls;
}

static void report(const char *what, void (*call)(void), int calls)
{
	printf("%s %lu\n", what, time_calls(call, calls) - time_calls(nothing, calls));
}

static void run_and_initialise(void)
{
	int status = -1;
	pid_t pid;

	if (!posix_spawn(&pid, "/proc/self/exe", NULL, NULL, (char *[]){ "timer", "init", NULL },
			 environ))
		waitpid(pid, &status, 0);
	OK(status ? PAPI_ESYS : PAPI_OK);
}

static void list_events(void)
{
	static const int firsts[] = { PAPI_PRESET_MASK, PAPI_NATIVE_MASK };
	PAPI_event_info_t info;

	for (int i = 0; i < 2; i++) {
		int code = firsts[i];

		OK(PAPI_enum_event(&code, PAPI_ENUM_FIRST));
		do
			PAPI_get_event_info(code, &info);
		while (PAPI_enum_event(&code, PAPI_ENUM_EVENTS) == PAPI_OK);
	}
}

static void query(void)
{
	OK(PAPI_query_named_event("perf::INSTRUCTIONS"));
}

static void make_set(void)
{
	set = empty_set();
	OK(PAPI_add_event(set, PAPI_TOT_INS));
	OK(PAPI_add_event(set, PAPI_TOT_CYC));
	OK(add_spelling(set, 2));
	OK(add_spelling(set, 3));
}

static void make_multiplexed_set(void)
{
	set = empty_set();
	OK(PAPI_set_multiplex(set));
	for (int i = 0; i < SPELLINGS; i++)
		OK(add_spelling(set, i));
}

static void destroy_set(void)
{
	OK(PAPI_cleanup_eventset(set));
	OK(PAPI_destroy_eventset(&set));
}

static void read_set(void)
{
	PAPI_read(set, values);
}

static void start_and_stop(void)
{
	OK(PAPI_start(set));
	OK(PAPI_stop(set, values));
}

/* With a start, since a library may put work off until then. */
static void live_once(void)
{
	make_set();
	start_and_stop();
	destroy_set();
}

static void live_once_multiplexed(void)
{
	make_multiplexed_set();
	start_and_stop();
	destroy_set();
}

static void time_counting(const char *reading, const char *starting, int events)
{
	OK(PAPI_start(set));
	known_loop(LOOP);
	report(reading, read_set, 100);
	OK(PAPI_stop(set, values));
	for (int i = 0; i < events; i++)
		OK(values[i] > LOOP / 2 ? PAPI_OK : PAPI_EBUG);
	report(starting, start_and_stop, 100);
	destroy_set();
}

static void on_overflow(int event_set, void *address, long long vector, void *context)
{
	overflows++;
}

static void arm_and_disarm(void)
{
	OK(PAPI_overflow(set, PAPI_TOT_CYC, OVERFLOW_PERIOD, 0, on_overflow));
	start_and_stop();
	OK(PAPI_overflow(set, PAPI_TOT_CYC, 0, 0, on_overflow));
}

static void count_loop(void)
{
	overflows = 0;
	OK(PAPI_start(set));
	known_loop(OVERFLOWS * OVERFLOW_PERIOD);
	OK(PAPI_stop(set, values));
}

static void time_overflow(void)
{
	uint64_t without, with;

	make_set();
	report("arm", arm_and_disarm, 10);
	without = time_calls(count_loop, 1);
	OK(PAPI_overflow(set, PAPI_TOT_CYC, OVERFLOW_PERIOD, 0, on_overflow));
	with = time_calls(count_loop, 1);
	OK(overflows >= OVERFLOWS * 9 / 10 ? PAPI_OK : PAPI_EBUG);
	printf("overflow %lu\n", (with - without) / (uint64_t)overflows);
}

int main(int argc, char **argv)
{
	OK(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT ? PAPI_OK : PAPI_EINVAL);
	if (argc > 1)
		return 0;
	OK(PAPI_multiplex_init());
	make_set();
	time_counting("read", "start", 4);
	report("set", live_once, 10);
	report("query", query, 10);
	report("multiplexed_set", live_once_multiplexed, 10);
	make_multiplexed_set();
	time_counting("multiplexed_read", "multiplexed_start", SPELLINGS);
	time_overflow();
	report("list", list_events, 1);
	report("init", run_and_initialise, 1);
	return 0;
}
