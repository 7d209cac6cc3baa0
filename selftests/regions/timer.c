// SPDX-License-Identifier: MIT
/* timer THREADS REGIONS: the mean nanoseconds of a begin and an end, inside another region. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <pfmon.h>

#include "kmod/known.h"

#define PAIRS	2000
#define ROUNDS	5

static pthread_barrier_t all_ready;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static const char *order[PAIRS];
static double total;

static uint64_t time_loop(bool marked)
{
	uint64_t start = now_ns();

	for (int i = 0; marked && i < PAIRS; i++) {
		pfmon_region_begin(order[i]);
		pfmon_region_end(order[i]);
	}
	for (int i = 0; !marked && i < PAIRS; i++)
		asm volatile("" : : "r" (order[i]));
	return now_ns() - start;
}

/* The best round is the one without a timer tick. */
static void *run(void *unused)
{
	uint64_t marked = UINT64_MAX, bare = UINT64_MAX;

	pfmon_region_begin("main");
	time_loop(true);
	pthread_barrier_wait(&all_ready);
	pthread_mutex_lock(&turn);
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t with = time_loop(true), without = time_loop(false);

		marked = with < marked ? with : marked;
		bare = without < bare ? without : bare;
	}
	total += (double)(marked - bare) / PAIRS;
	pthread_mutex_unlock(&turn);
	pthread_barrier_wait(&all_ready);
	pfmon_region_end("main");
	return NULL;
}

int main(int argc, char **argv)
{
	int threads = atoi(argv[1]), regions = atoi(argv[2]);
	pthread_t thread[threads];
	char *names[regions];

	for (int i = 0; i < regions; i++)
		if (asprintf(&names[i], "%s%d", argc > 3 ? argv[3] : "solver step ", i) < 0)
			return 1;
	for (int i = 0; i < PAIRS; i++)
		order[i] = names[i * 7 % regions];
	pthread_barrier_init(&all_ready, NULL, threads);
	for (int i = 0; i < threads; i++)
		pthread_create(&thread[i], NULL, run, NULL);
	for (int i = 0; i < threads; i++)
		pthread_join(thread[i], NULL);
	printf("%.0f\n", total / threads);
	return 0;
}
