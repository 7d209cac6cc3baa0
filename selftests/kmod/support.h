/* SPDX-License-Identifier: MIT */
/* What the module's tests share. A function here ends the test if it cannot do its job. */
#ifndef SELFTESTS_SUPPORT_H
#define SELFTESTS_SUPPORT_H

#include <poll.h>
#include <pthread.h>
#include <signal.h>

#include "calls.h"
#include "machine.h"
#include "work.h"

#define MILLION		1000000ULL

/* Bounds on the user-mode instructions around a measured loop. */
#define CALL_OVERHEAD	300	/* a system call or two */
#define TASK_OVERHEAD	10000	/* a thread or process, from its start to its end */
#define EXEC_OVERHEAD	100000	/* the start of the static workload */

/* For calls that are not under test, and outside the harness's own thread. */
#define MUST(result)	must(result, #result, __FILE__, __LINE__)
long must(long result, const char *text, const char *file, int line);

extern bool in_emulator;

/* The most that a count of @truth may show. Silicon adds events of its own at interrupts. */
uint64_t at_most(uint64_t truth, uint64_t overhead);

/* Settings return to what they were when the test ends, however it does. */
int change_setting(const char *path, const char *text);
void restore_settings(void);
void prepare_machine(void);
void set_cpu_online(int cpu, bool online);
void let_leases_lapse(void);
int free_counters(void);
bool has_two_cpus(void);
void unpin(pid_t thread);

/* A new context whose PMC 0 holds @value. */
int counter(uint32_t flags, uint64_t value);
/* The same on the general PMCs from 0 to @n - 1. */
int counters(uint32_t flags, uint64_t value, int n);
uint64_t read_pmd(int fd, uint16_t set, uint16_t reg);
uint64_t last_reset(int fd, uint16_t set, uint16_t reg);
struct pfm_setinfo set_info(int fd, uint16_t set);

/* One PMD's results, over all threads. */
struct total {
	struct pfm_results head;
	struct pfm_row row;
	struct pfm_result pmd;
};

struct pfm_results results_request(struct pfm_reg_id *reg, struct pfm_row *rows,
				   struct pfm_result *results, uint32_t nr_rows);
struct total total_of(int fd, uint16_t set, uint16_t reg);
uint32_t state_of(int fd);
uint64_t overflows(struct pfm_result result);

/* poll()'s answer now. */
int ready(int fd);
struct pfm_ovfl_msg next_message(int fd);

/* A child process that sleeps until it is given a job. */
struct worker {
	pid_t pid;
	int socket;
};

typedef long (*job_fn)(long argument);

pid_t fork_mortal(void);
struct worker worker_new(void);
void worker_begin(struct worker worker, job_fn job, long argument);
long worker_wait(struct worker worker);
long worker_run(struct worker worker, job_fn job, long argument);
bool worker_is_done(struct worker worker);
void worker_exit(struct worker worker);
void worker_kill(struct worker worker);
/* Returns the status as waitpid() gives it. */
int reap(pid_t pid);

/* Jobs */
long loop(long instructions);
long sleep_forever(long unused);
long work_in_child(long units);
long work_in_thread(long units);
long exec_work(long units);

pthread_t thread_new(job_fn job, long argument);
long thread_join(pthread_t thread);

#endif
