// SPDX-License-Identifier: MIT
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#include "fuzz.h"

#define FIRST_FD	200
#define NR_FDS		3
#define NR_VICTIMS	2
#define NR_MAPPINGS	4
#define KTHREADD	2
#define TESTER		1000

static struct fuzz_tally *tally;
static pid_t victims[NR_VICTIMS], second_thread;
static uint64_t began, nr_cpus;
static struct shape shapes[NR_FDS];
static int options;

static __thread struct mapping {
	uint64_t *words;
	size_t size;
	bool writable;
} mappings[NR_MAPPINGS];

#define ADD_ONE(counter)	__atomic_add_fetch(&(counter), 1, __ATOMIC_RELAXED)

static long close_contexts(long unused)
{
	return close_range(FIRST_FD, FIRST_FD + NR_FDS, 0);
}

static long be_victim(long seed)
{
	seed_chance(seed);
	while (!one_in(100)) {
		work(below(10));
		if (one_in(10))
			work_in_thread(below(5));
		if (one_in(20))
			work_in_child(below(5));
		doze(3000);
	}
	_exit(one_in(2) ? exec_work(5) : 0);
}

/* The dead are left unreaped, so that no other process gets their numbers. */
static void replace_victim(int index)
{
	struct worker victim = worker_new();

	/* One that was blocked by a context which it held open would never be let go. */
	MUST(worker_run(victim, close_contexts, 0));
	worker_begin(victim, be_victim, any_word());
	close(victim.socket);
	if (victims[index])
		kill(victims[index], SIGKILL);
	victims[index] = victim.pid;
}

/*
 * A thread or a CPU. Neither thread names the first, which a blocking context
 * would stop for good, and CPU 1 is left out because its number is init's.
 */
static uint32_t any_target(void)
{
	return PICK(0, 0, 0, victims[0], victims[0], victims[1], second_thread, KTHREADD,
		    INT32_MAX, UINT32_MAX);
}

static void check_error(const struct request *request, int error)
{
	static const int documented[] = {
		EINVAL, E2BIG, EBADFD, EEXIST, ENODEV, EOPNOTSUPP, EACCES, EPERM, ESRCH, EBUSY,
		ENOSPC, ENOENT, ENOMEM,
	};

	for (size_t i = 0; i < LENGTH(documented); i++)
		if (error == -documented[i])
			return;
	if (error == -EFAULT && request->spoilt)
		return;
	fprintf(stderr, "# command %lu gave %s\n", _IOC_NR(request->command), strerror(-error));
	_exit(1);
}

/* Whatever was done to a context, its rows add up and nothing outruns the clock. */
static void check_results(const struct pfm_results *table, uint32_t room)
{
	const struct pfm_result *results = (void *)(uintptr_t)table->results;
	const struct pfm_row *total = (void *)(uintptr_t)table->rows;
	uint64_t most = (now_ns() - began) * nr_cpus;

	CHECK_EQUAL(total->flags, PFM_ROW_TOTAL);
	CHECK_WITHIN(total->time_enabled, total->time_uncounted, most);
	for (uint32_t reg = 0; reg < table->nr_regs; reg++) {
		uint64_t sum = 0;

		CHECK_WITHIN(results[reg].count, 0, most);
		CHECK_WITHIN(results[reg].time_running, 0, total->time_enabled);
		if (overflows(results[reg]))
			ADD_ONE(tally->overflows);
		if (table->nr_rows > room)
			continue;
		for (uint32_t row = 1; row < table->nr_rows; row++)
			sum += results[row * table->nr_regs + reg].count;
		CHECK_EQUAL(sum, results[reg].count);
	}
}

static void set_failing(bool failing)
{
	if (options & FUZZ_FAILING_SLAB)
		while (write_number("/proc/thread-self/make-it-fail", failing) == -ENOMEM)
			;
}

static int make_call(int fd, unsigned long command, struct shape shape)
{
	struct request request = request_new(command, shape, any_target());
	bool has_table = command == PFM_IOC_READ_RESULTS && !request.spoilt;
	uint32_t room = has_table ? ((struct pfm_results *)request.argument)->nr_rows : 0;
	int error;

	set_failing(true);
	error = call(fd, command, request.argument);
	set_failing(false);
	if (error) {
		ADD_ONE(tally->refused[_IOC_NR(command)]);
		check_error(&request, error);
		return error;
	}
	ADD_ONE(tally->accepted[_IOC_NR(command)]);
	if (has_table)
		check_results(request.argument, room);
	return 0;
}

/* Tries each size in turn, since nothing here remembers what the context was made with. */
static void map(int fd, struct mapping *mapping)
{
	size_t page = getpagesize();
	bool view = one_in(5);
	void *words = MAP_FAILED;

	munmap(mapping->words, mapping->size);
	*mapping = (struct mapping){};
	for (int order = 0; order < 3 && words == MAP_FAILED; order++) {
		size_t size = view ? page : (1 + BIT(order)) * page;
		uint64_t offset = view ? PFM_VIEW_OFFSET : size * PICK(0, 0, below(nr_cpus + 1));
		bool writable = view == one_in(10);

		words = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0),
			     one_in(20) ? MAP_PRIVATE : MAP_SHARED, fd,
			     one_in(20) ? awkward_word() * page : offset);
		if (words != MAP_FAILED)
			*mapping = (struct mapping){ words, size, writable };
	}
}

static void scribble(const struct mapping *mapping)
{
	struct perf_event_mmap_page *control = (void *)mapping->words;

	if (!mapping->writable)
		return;
	control->data_tail = control->data_head - PICK(0, 0, 0, below(20000), awkward_word());
	if (one_in(4))
		control->data_head = awkward_word();
	if (one_in(4))
		control->data_size = awkward_word();
	if (one_in(4))
		control->data_offset = awkward_word();
	mapping->words[below(mapping->size / 8)] = any_word();
	ADD_ONE(tally->scribbles);
}

static void set_up(int fd, unsigned long command, struct shape shape)
{
	shape.setting_up = true;
	for (int tries = 0; tries < 4 && make_call(fd, command, shape); tries++)
		;
}

/* Random calls alone would seldom get as far as an overflow. */
static void reopen(int fd)
{
	struct shape shape = { .nr_sets = PICK(1, 1, 2, 3), .nr_regs = PICK(1, 1, 2, 3) };
	int fresh = MUST(device_open());

	MUST(fcntl(fresh, F_SETFL, O_NONBLOCK));
	/* The kernel refuses while the other thread is opening something under that number. */
	dup2(fresh, fd);
	close(fresh);
	shapes[fd - FIRST_FD] = shape;
	if (one_in(10))
		return;
	set_up(fd, PFM_IOC_CREATE, shape);
	set_up(fd, PFM_IOC_CREATE_SETS, shape);
	set_up(fd, PFM_IOC_WRITE_PMCS, shape);
	set_up(fd, PFM_IOC_WRITE_PMDS, shape);
	if (one_in(3))
		set_up(fd, PFM_IOC_SET_POLICY, shape);
	map(fd, &mappings[below(NR_MAPPINGS)]);
	set_up(fd, PFM_IOC_LOAD, shape);
}

static void listen_to(int fd)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };
	struct pfm_ovfl_msg message;

	poll(&request, 1, 0);
	fcntl(fd, F_SETOWN, getpid());
	fcntl(fd, F_SETFL, O_NONBLOCK | (one_in(3) ? O_ASYNC : 0));
	if (read(fd, one_in(10) ? NULL : &message, PICK(1, sizeof(message), sizeof(message))) > 0)
		CHECK_WITHIN(message.msg_type, PFM_MSG_OVFL, PFM_MSG_END);
}

static void step(void)
{
	int fd = FIRST_FD + below(NR_FDS), chance = below(100);
	struct shape shape = shapes[fd - FIRST_FD];

	if (chance < 2)
		reopen(fd);
	else if (chance < 6)
		map(fd, &mappings[below(NR_MAPPINGS)]);
	else if (chance < 12)
		scribble(&mappings[below(NR_MAPPINGS)]);
	else if (chance < 16)
		listen_to(fd);
	else if (chance < 22)
		work(below(8));
	else if (chance < 24)
		doze(1000);
	else if (chance < 25)
		one_in(2) ? pin(0, below(nr_cpus)) : (unpin(0), 0);
	else if (chance < 50)
		make_call(fd, PICK(PFM_IOC_LOAD, PFM_IOC_START, PFM_IOC_RESTART, PFM_IOC_READ_RESULTS),
			  shape);
	else
		make_call(fd, PFM_IOC(below(NR_COMMANDS)), shape);
}

static long step_for_ever(long seed)
{
	seed_chance(seed);
	second_thread = gettid();
	for (;;)
		step();
	return 0;
}

int fuzz(uint64_t seed, int steps, int flags, struct fuzz_tally *shared_tally)
{
	pid_t pid = fork_mortal();

	if (pid)
		return reap(pid);
	if (flags & FUZZ_UNPRIVILEGED)
		MUST(setresuid(TESTER, TESTER, TESTER) ?: prctl(PR_SET_PDEATHSIG, SIGKILL));
	tally = shared_tally;
	options = flags;
	began = now_ns();
	nr_cpus = get_nprocs_conf();
	signal(SIGIO, SIG_IGN);
	seed_chance(seed);
	for (int i = 0; i < NR_VICTIMS; i++)
		replace_victim(i);
	for (int i = 0; i < NR_FDS; i++)
		reopen(FIRST_FD + i);
	thread_new(step_for_ever, any_word());
	while (steps--) {
		step();
		if (one_in(200))
			replace_victim(below(NR_VICTIMS));
	}
	_exit(0);
}
