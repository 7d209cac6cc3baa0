/* SPDX-License-Identifier: MIT */
/* Threads that each work a little whenever they are told to, and otherwise sleep. */
#ifndef SELFTESTS_CROWD_H
#define SELFTESTS_CROWD_H

#include <err.h>
#include <pthread.h>

#include "../kmod/known.h"

#define CROWD_ROUND 2000

struct crowd {
	pthread_barrier_t barrier;
	bool leaving;
	int size;
	int effort;		/* instructions beyond CROWD_ROUND */
	pthread_t threads[1000];
};

static void *crowd_member(void *data)
{
	struct crowd *crowd = data;

	do {
		known_loop(CROWD_ROUND + crowd->effort);
		pthread_barrier_wait(&crowd->barrier);
		pthread_barrier_wait(&crowd->barrier);
	} while (!crowd->leaving);
	return NULL;
}

/* @size includes the caller. Returns when all have worked once. */
static inline void crowd_gather(struct crowd *crowd, int size)
{
	pthread_attr_t attr;

	crowd->size = size;
	crowd->leaving = false;
	pthread_barrier_init(&crowd->barrier, NULL, size);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
	for (int i = 1; i < size; i++)
		if (pthread_create(&crowd->threads[i], &attr, crowd_member, crowd))
			errx(1, "cannot start thread %d", i);
	pthread_barrier_wait(&crowd->barrier);
}

/* Triggers aim at it. */
static __attribute__((noipa)) void crowd_work(struct crowd *crowd)
{
	pthread_barrier_wait(&crowd->barrier);
	known_loop(CROWD_ROUND);
	pthread_barrier_wait(&crowd->barrier);
}

static inline void crowd_dismiss(struct crowd *crowd)
{
	crowd->leaving = true;
	pthread_barrier_wait(&crowd->barrier);
	for (int i = 1; i < crowd->size; i++)
		pthread_join(crowd->threads[i], NULL);
}

#endif
