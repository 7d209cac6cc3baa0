// SPDX-License-Identifier: MIT
/*
 * simulate PROGRAM [SLICE_NS [TIMES]]: writes the one-set trace that a program
 * of programs.c would leave if switches were free, and on standard error the
 * totals of its events.
 */
#include <err.h>
#include <stdlib.h>

#include "../../tools/mux/trace_write.h"
#include "programs.h"

#define NR_EVENTS	3
#define THREAD_ENDS_NS	20000	/* in the kernel, at a thread's start and at its exit */

#define RATES(mix) { BRANCHES(mix), LOADS(mix), STORES(mix) }
/* The last, all zero, is the kernel's. */
static const uint64_t rates[NR_MIXES + 1][NR_EVENTS] = {
	RATES(COMPUTE), RATES(READ), RATES(WRITE), RATES(DECIDE),
};

static struct trace_writer writer;
static uint64_t slice_ns = 20000, totals[NR_EVENTS];

static struct thread {
	struct trace_slice slice;
	uint64_t parts[NR_EVENTS];	/* LOOP_LENGTH of them are an event */
} current = { .slice.thread = 1 };

static void end_slice(void)
{
	uint64_t deltas[NR_EVENTS];

	if (!current.slice.length_ns)
		return;
	for (int i = 0; i < NR_EVENTS; i++) {
		deltas[i] = current.parts[i] / LOOP_LENGTH;
		current.parts[i] %= LOOP_LENGTH;
		totals[i] += deltas[i];
	}
	trace_write_slice(&writer, &current.slice, deltas, NR_EVENTS);
	current.slice.start_ns += current.slice.length_ns;
	current.slice.length_ns = 0;
}

void work(enum mix mix, long length)
{
	while (length > 0) {
		long step = slice_ns - current.slice.length_ns;

		step = step < length ? step : length;
		for (int i = 0; i < NR_EVENTS; i++)
			current.parts[i] += rates[mix][i] * step;
		current.slice.length_ns += step;
		length -= step;
		if (current.slice.length_ns == slice_ns)
			end_slice();
	}
}

void call_kernel(long length)
{
	work(NR_MIXES, length);
}

void nap(long ns)
{
	call_kernel(5000);
}

/* All have one id, as threads of a long run may. */
void in_thread(void (*body)(void))
{
	struct thread parent = current;

	current = (struct thread){ .slice.thread = 2 };
	call_kernel(THREAD_ENDS_NS);
	body();
	call_kernel(THREAD_ENDS_NS);
	end_slice();
	current = parent;
	work(DECIDE, 2000);
	call_kernel(THREAD_ENDS_NS);
}

int main(int argc, char **argv)
{
	static const char *const names[] = { "branches", "loads", "stores" };

	if (argc < 2)
		errx(2, "usage: simulate PROGRAM [SLICE_NS [TIMES]]");
	if (argc > 2)
		slice_ns = atol(argv[2]);
	trace_write_header(&writer, stdout, NR_EVENTS);
	for (int i = 0; i < NR_EVENTS; i++)
		trace_write_event(&writer, 0, names[i]);
	for (int times = argc > 3 ? atoi(argv[3]) : 1; times; times--)
		run_program(argv[1]);
	end_slice();
	for (int i = 0; i < NR_EVENTS; i++)
		fprintf(stderr, "%s %llu\n", names[i], (unsigned long long)totals[i]);
	return trace_write_end(&writer, writer.traced_ns) != 0;
}
