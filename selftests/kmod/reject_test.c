// SPDX-License-Identifier: MIT
/*
 * Each ioctl refuses each bad field with the documented errno. A case breaks
 * one field of a request that is first shown to be valid.
 *
 * Runs on: exact silicon
 */
#include "test.h"

#define ROOM		(PFM_MAX_ARG_SIZE + 64)
#define UNMAPPED	((void *)8)
#define UNKNOWN_SET	77
#define SPARE_SET	5

static const struct command {
	const char *name;
	unsigned long number;
	uint32_t size, flags, entry_size;
} commands[] = {
#define PLAIN(name, type, known)	{ #name, PFM_IOC_##name, sizeof(struct type), known, 0 }
#define ENTRIES(name, type, known)	{ #name, PFM_IOC_##name, sizeof(struct pfm_vector), known, \
					  sizeof(struct type) }
	PLAIN(INFO, pfm_info, ~0),
	ENTRIES(FIT, pfm_pmc, 0),
	PLAIN(CREATE, pfm_create, PFM_FL_NOTIFY_BLOCK | PFM_FL_SYSTEM_WIDE | PFM_FL_OVFL_NO_MSG |
	      PFM_FL_INHERIT | PFM_FL_PER_THREAD | PFM_FL_TRACE_SLICES),
	ENTRIES(WRITE_PMCS, pfm_pmc, 0),
	ENTRIES(WRITE_PMDS, pfm_pmd, 0),
	ENTRIES(READ_PMDS, pfm_value, 0),
	PLAIN(LOAD, pfm_load, PFM_LOAD_START | PFM_LOAD_START_ON_EXEC | PFM_LOAD_PROCESS),
	PLAIN(UNLOAD, pfm_plain, 0),
	PLAIN(START, pfm_start, PFM_START_SET),
	ENTRIES(STOP, pfm_value, PFM_STOP_UNLOAD),
	PLAIN(RESTART, pfm_plain, 0),
	ENTRIES(CREATE_SETS, pfm_setdesc, 0),
	ENTRIES(GETINFO_SETS, pfm_setinfo, 0),
	ENTRIES(DELETE_SETS, pfm_setdesc, 0),
	PLAIN(SET_POLICY, pfm_policy_choice, 0),
	PLAIN(READ_RESULTS, pfm_results, 0),
};

#define for_each_command(command) \
	for (const struct command *command = commands; command < commands + ARRAY_SIZE(commands); \
	     command++)

/* The request being built, with zeroes after each part. */
static unsigned long number;
static int fd = -1;

static union {
	struct pfm_plain plain;
	struct pfm_create create;
	struct pfm_vector vector;
	struct pfm_load load;
	struct pfm_start start;
	struct pfm_policy_choice policy;
	struct pfm_results results;
	char bytes[ROOM];
} arg;

static union {
	struct pfm_pmc pmc;
	struct pfm_pmd pmd;
	struct pfm_value value;
	struct pfm_setdesc set;
	struct pfm_setinfo info;
	struct pfm_reg_id reg;
	char bytes[ROOM];
} entry;

static void prepare_context(void)
{
	close(fd);
	fd = number == PFM_IOC_CREATE ? MUST(device_open()) : counter(0, USER_PUNCTUAL);
	if (number == PFM_IOC_DELETE_SETS)
		MUST(ctx_create_set(fd, SPARE_SET, 0, 0));
	if (number == PFM_IOC_START || number == PFM_IOC_STOP)
		MUST(ctx_load(fd, 0, 0));
	if (number == PFM_IOC_RESTART) {
		MUST(ctx_write_pmd(fd, periodic(1000, PFM_REGFL_OVFL_NOTIFY)));
		MUST(ctx_load(fd, 0, PFM_LOAD_START));
		known_loop(10000);
		MUST(ctx_stop(fd));
	}
}

/* Makes a valid request, and a context that is in the state for it. */
static void prepare(unsigned long command_number)
{
	const struct command *command = &commands[_IOC_NR(command_number)];
	static uint64_t rows[ROOM / 8], results[ROOM / 8];

	number = command->number;
	prepare_context();
	memset(&arg, 0, sizeof(arg));
	memset(&entry, 0, sizeof(entry));
	if (command->entry_size) {
		arg.vector = VECTOR(&entry, 1);
		arg.vector.entry_size = command->entry_size;
	}
	if (number == PFM_IOC_FIT || number == PFM_IOC_WRITE_PMCS)
		entry.pmc.reg_value = USER_INSTRUCTIONS;
	if (number == PFM_IOC_CREATE_SETS || number == PFM_IOC_DELETE_SETS)
		entry.set.set_id = SPARE_SET;
	if (number == PFM_IOC_READ_RESULTS)
		arg.results = results_request(&entry.reg, (void *)rows, (void *)results, 1);
	arg.plain.size = command->size;
}

/* What the command returns after the changes, which are assignments to arg and entry. */
#define ANSWER(command_number, ...) (prepare(command_number), __VA_ARGS__, call(fd, number, &arg))

#define EXPECT_ANSWER(error, command_number, ...) do {				\
	int answer = ANSWER(command_number, __VA_ARGS__);			\
										\
	EXPECT_EQ(-(error), answer)						\
		TH_LOG("%s: %s", commands[_IOC_NR(number)].name, #__VA_ARGS__);	\
} while (0)

#define UNCHANGED	((void)0)

TEST_F(kmod, argument_sizes)
{
	for_each_command(command) {
		uint32_t size = command->size;

		EXPECT_ANSWER(0, command->number, UNCHANGED);
		EXPECT_ANSWER(EINVAL, command->number, arg.plain.size = 0);
		EXPECT_ANSWER(EINVAL, command->number, arg.plain.size = size - 1);
		EXPECT_ANSWER(0, command->number, arg.plain.size = size + 8);
		EXPECT_ANSWER(0, command->number, arg.plain.size = PFM_MAX_ARG_SIZE);
		EXPECT_ANSWER(0, command->number, arg.bytes[size] = 1);
		EXPECT_ANSWER(E2BIG, command->number, arg.plain.size = size + 8,
			      arg.bytes[size] = 1);
		EXPECT_ANSWER(E2BIG, command->number, arg.plain.size = PFM_MAX_ARG_SIZE,
			      arg.bytes[PFM_MAX_ARG_SIZE - 1] = 1);
		EXPECT_ANSWER(E2BIG, command->number, arg.plain.size = PFM_MAX_ARG_SIZE + 8);
		EXPECT_ANSWER(E2BIG, command->number, arg.plain.size = -1);
	}
}

TEST_F(kmod, unknown_flags)
{
	for_each_command(command)
		for (int bit = 0; bit < 32; bit++)
			if (!(command->flags & BIT(bit)))
				EXPECT_ANSWER(EINVAL, command->number, arg.plain.flags = BIT(bit));
}

/* Copies @size bytes to the very end of a mapping. */
static void *before_a_hole(const void *bytes, size_t size, int protection)
{
	size_t page = getpagesize();
	char *map = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			 0);

	memcpy(map + page - size, bytes, size);
	MUST(mprotect(map, page, protection) | mprotect(map + page, page, PROT_NONE));
	return map + page - size;
}

TEST_F(kmod, bad_addresses)
{
	int both = PROT_READ | PROT_WRITE;

	for_each_command(command) {
		prepare(command->number);
		EXPECT_EQ(-EFAULT, call(fd, number, NULL))
			TH_LOG("%s", command->name);
		EXPECT_EQ(-EFAULT, call(fd, number, (void *)-4096L))
			TH_LOG("%s", command->name);
		EXPECT_EQ(-EFAULT, call(fd, number, before_a_hole(&arg, command->size - 4, both)))
			TH_LOG("%s", command->name);
		EXPECT_EQ(0, call(fd, number, before_a_hole(&arg, command->size, both)))
			TH_LOG("%s", command->name);
		if (!command->entry_size)
			continue;
		EXPECT_ANSWER(EFAULT, command->number, arg.vector.entries = 0);
		EXPECT_ANSWER(EFAULT, command->number, arg.vector.entries = -4096L);
		EXPECT_ANSWER(EFAULT, command->number, arg.vector.count = 2, arg.vector.entries =
			      (uintptr_t)before_a_hole(&entry, command->entry_size, both));
		EXPECT_ANSWER(0, command->number, arg.vector.entries =
			      (uintptr_t)before_a_hole(&entry, command->entry_size, both));
	}
}

TEST_F(kmod, output_that_cannot_be_written)
{
	unsigned long outputs[] = { PFM_IOC_READ_PMDS, PFM_IOC_STOP, PFM_IOC_GETINFO_SETS };

	for (int i = 0; i < ARRAY_SIZE(outputs); i++)
		EXPECT_ANSWER(EFAULT, outputs[i],
			      arg.vector.entries =
			      (uintptr_t)before_a_hole(&entry, 128, PROT_READ));
	prepare(PFM_IOC_INFO);
	EXPECT_EQ(-EFAULT, call(fd, number, before_a_hole(&arg, 128, PROT_READ)));
	prepare(PFM_IOC_READ_RESULTS);
	EXPECT_EQ(-EFAULT, call(fd, number, before_a_hole(&arg, 128, PROT_READ)));
}

TEST_F(kmod, unknown_commands_and_missing_contexts)
{
	int device = MUST(device_open());
	struct pfm_ovfl_msg message;

	prepare(PFM_IOC_INFO);
	EXPECT_EQ(-ENOTTY, call(fd, PFM_IOC(ARRAY_SIZE(commands)), &arg));
	EXPECT_EQ(-ENOTTY, call(fd, PFM_IOC(255), &arg));
	EXPECT_EQ(-ENOTTY, call(fd, _IO(PFM_IOC_TYPE - 1, 0), &arg));
	EXPECT_EQ(-ENOTTY, call(fd, _IOR(PFM_IOC_TYPE, 0, struct pfm_info), &arg));
	for_each_command(command) {
		if (command->number == PFM_IOC_CREATE)
			continue;
		prepare(command->number);
		EXPECT_EQ(number > PFM_IOC_CREATE ? -EBADFD : 0, call(device, number, &arg))
			TH_LOG("%s", command->name);
	}
	EXPECT_EQ(EBADFD, read(device, &message, sizeof(message)) < 0 ? errno : 0);
}

TEST_F(kmod, vectors)
{
	for_each_command(command) {
		uint32_t size = command->entry_size;
		bool is_read = size == sizeof(struct pfm_value) && command->number != PFM_IOC_FIT &&
			       command->number != PFM_IOC_WRITE_PMCS;

		if (!size)
			continue;
		EXPECT_ANSWER(0, command->number, arg.vector.count = 0);
		EXPECT_ANSWER(E2BIG, command->number, arg.vector.count = PFM_MAX_ENTRIES + 1);
		EXPECT_ANSWER(E2BIG, command->number, arg.vector.count = -1);
		EXPECT_ANSWER(EINVAL, command->number, arg.vector.reserved = 1);
		EXPECT_ANSWER(EINVAL, command->number, arg.vector.entry_size = 0);
		EXPECT_ANSWER(EINVAL, command->number, arg.vector.entry_size = size - 8);
		EXPECT_ANSWER(EINVAL, command->number, arg.vector.entry_size = size + 4);
		EXPECT_ANSWER(0, command->number, arg.vector.entry_size = PFM_MAX_ARG_SIZE);
		EXPECT_ANSWER(E2BIG, command->number, arg.vector.entry_size = PFM_MAX_ARG_SIZE + 8);
		if (command->number != PFM_IOC_GETINFO_SETS)
			EXPECT_ANSWER(is_read ? 0 : E2BIG, command->number,
				      arg.vector.entry_size = size + 8, entry.bytes[size + 7] = 1);
	}
}

TEST_F(kmod, a_long_entry_keeps_what_follows_the_value)
{
	struct pfm_pmd pmds[2] = { { .reg_num = 1, .reg_value = 42 }, { .reg_value = 7 } };

	prepare(PFM_IOC_READ_PMDS);
	ASSERT_EQ(0, call_vector(fd, PFM_IOC_WRITE_PMDS, pmds, 2));
	pmds[0] = (struct pfm_pmd){ .reg_long_reset = 5 };
	pmds[1] = (struct pfm_pmd){ .reg_num = 1, .reg_random_seed = 6 };
	ASSERT_EQ(0, call_vector(fd, PFM_IOC_READ_PMDS, pmds, 2));
	EXPECT_EQ(7, pmds[0].reg_value);
	EXPECT_EQ(5, pmds[0].reg_long_reset);
	EXPECT_EQ(42, pmds[1].reg_last_reset_val);
	EXPECT_EQ(6, pmds[1].reg_random_seed);
}

#define CREATE(error, ...) \
	EXPECT_ANSWER(error, PFM_IOC_CREATE, arg.create = (struct pfm_create){ \
		.size = sizeof(struct pfm_create), __VA_ARGS__ })

TEST_F(kmod, create)
{
	uint64_t known = SAMPLE_FIELDS | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN |
			 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	uint64_t stack = PERF_SAMPLE_STACK_USER, chain = PERF_SAMPLE_CALLCHAIN;

	CREATE(0, .flags = PFM_FL_SYSTEM_WIDE);
	EXPECT_EQ(-EEXIST, call(fd, number, &arg));
	CREATE(EINVAL, .flags = PFM_FL_SYSTEM_WIDE | PFM_FL_NOTIFY_BLOCK);
	CREATE(EINVAL, .flags = PFM_FL_SYSTEM_WIDE | PFM_FL_INHERIT_THREADS);
	CREATE(EINVAL, .flags = PFM_FL_SYSTEM_WIDE | PFM_FL_INHERIT_CHILDREN);
	EXPECT_EQ(-EBADFD, ctx_unload(fd));
	CREATE(0, .flags = PFM_FL_SIGNAL_MAY_WAIT, .signal = SIGRTMAX);
	CREATE(EINVAL, .flags = PFM_FL_SIGNAL_MAY_WAIT, .signal = SIGRTMAX + 1);
	CREATE(EINVAL, .flags = PFM_FL_SIGNAL_MAY_WAIT, .signal = SIGIO, .ring_pages = 1);
	CREATE(EINVAL, .flags = PFM_FL_SIGNAL_MAY_WAIT | PFM_FL_SYSTEM_WIDE, .signal = SIGIO);
	CREATE(EINVAL, .flags = PFM_FL_SIGNAL_MAY_WAIT | PFM_FL_NOTIFY_BLOCK, .signal = SIGIO);
	CREATE(EINVAL, .wakeup_bytes = 1);
	CREATE(EINVAL, .sample_type = PERF_SAMPLE_IP);
	CREATE(EINVAL, .sample_regs_user = 1);
	CREATE(EINVAL, .sample_stack_user = 8);
	CREATE(EINVAL, .sample_max_stack = 1);
	CREATE(EINVAL, .ring_pages = 3);
	CREATE(0, .ring_pages = PFM_MAX_RING_PAGES);
	CREATE(E2BIG, .ring_pages = 2 * PFM_MAX_RING_PAGES);
	CREATE(EINVAL, .ring_pages = 1, .wakeup_bytes = getpagesize() + 1);
	for (int bit = 0; bit < 64; bit++)
		if (!(known & BIT(bit)))
			CREATE(EINVAL, .ring_pages = 1, .sample_type = BIT(bit));
	CREATE(0, .ring_pages = 1, .sample_type = PERF_SAMPLE_REGS_USER, .sample_regs_user = 1);
	CREATE(EINVAL, .ring_pages = 1, .sample_type = PERF_SAMPLE_REGS_USER);
	CREATE(EINVAL, .ring_pages = 1, .sample_type = PERF_SAMPLE_REGS_USER,
	       .sample_regs_user = BIT(63));
	CREATE(0, .ring_pages = 32, .sample_type = stack, .sample_stack_user = PFM_MAX_STACK_COPY);
	CREATE(E2BIG, .ring_pages = 32, .sample_type = stack,
	       .sample_stack_user = PFM_MAX_STACK_COPY + 8);
	CREATE(EINVAL, .ring_pages = 32, .sample_type = stack, .sample_stack_user = 12);
	if (getpagesize() <= PFM_MAX_STACK_COPY)
		CREATE(EINVAL, .ring_pages = 1, .sample_type = stack,
		       .sample_stack_user = getpagesize());
	CREATE(0, .ring_pages = 1, .sample_type = chain, .sample_max_stack = PFM_MAX_FRAMES);
	CREATE(E2BIG, .ring_pages = 1, .sample_type = chain,
	       .sample_max_stack = PFM_MAX_FRAMES + 1);
}

TEST_F(kmod, selectors)
{
	unsigned long both[] = { PFM_IOC_FIT, PFM_IOC_WRITE_PMCS };

	for (int i = 0; i < 2; i++) {
		EXPECT_ANSWER(EINVAL, both[i], entry.pmc.reg_flags = 1);
		EXPECT_ANSWER(EINVAL, both[i], entry.pmc.reg_value |= BIT(63));
#ifdef __aarch64__
		for (int bit = 16; bit < 64; bit++)
			EXPECT_ANSWER(bit == 27 || bit == 30 || bit == 31 ? 0 : EINVAL, both[i],
				      entry.pmc.reg_value = EVENT_INSTRUCTIONS | BIT(bit));
		EXPECT_ANSWER(EOPNOTSUPP, both[i], entry.pmc.reg_value = selector(0x1e, USER));
#endif
	}
}

static int place(unsigned long command, int n, uint64_t mask)
{
	struct pfm_pmc pmcs[PFM_MAX_PMCS + 1];

	prepare(PFM_IOC_WRITE_PMCS);
	for (int reg = 0; reg < n; reg++)
		pmcs[reg] = (struct pfm_pmc){
			.reg_num = reg,
			.reg_value = selector(other_event(0), USER),
			.reg_counters = mask,
		};
	return call_vector(fd, command, pmcs, n);
}

TEST_F(kmod, sets_that_do_not_fit)
{
	int n = free_counters();

	EXPECT_EQ(0, place(PFM_IOC_FIT, n, 0));
	EXPECT_EQ(-ENOSPC, place(PFM_IOC_FIT, n + 1, 0));
	EXPECT_EQ(-ENOSPC, place(PFM_IOC_FIT, PFM_MAX_PMCS + 1, 0));
	EXPECT_EQ(0, place(PFM_IOC_WRITE_PMCS, 2, BIT(1) | BIT(2)));
	EXPECT_EQ(-ENOSPC, place(PFM_IOC_WRITE_PMCS, 3, BIT(1) | BIT(2)));
	EXPECT_EQ(-ENOSPC, place(PFM_IOC_FIT, 3, BIT(1) | BIT(2)));
	EXPECT_EQ(-ENOSPC, place(PFM_IOC_WRITE_PMCS, 1, BIT(40)));
	EXPECT_ANSWER(0, PFM_IOC_FIT, entry.pmc.reg_num = 999, entry.pmc.reg_set = UNKNOWN_SET);
}

TEST_F(kmod, registers)
{
	unsigned long all[] = {
		PFM_IOC_WRITE_PMCS, PFM_IOC_WRITE_PMDS, PFM_IOC_READ_PMDS, PFM_IOC_STOP,
		PFM_IOC_READ_RESULTS,
	};
	struct pfm_info info = device_info();
	int beyond = info.nr_general + info.nr_fixed;

	for (int i = 0; i < ARRAY_SIZE(all); i++) {
		EXPECT_ANSWER(EINVAL, all[i], entry.reg.reg_num = beyond);
		EXPECT_ANSWER(EINVAL, all[i], entry.reg.reg_num = 64);
		EXPECT_ANSWER(EINVAL, all[i], entry.reg.reg_num = 65535);
		EXPECT_ANSWER(EINVAL, all[i], entry.reg.reg_set = UNKNOWN_SET);
		/* Nothing has been written to PMC 1 or PMD 1. */
		EXPECT_ANSWER(i < 2 ? 0 : EINVAL, all[i], entry.reg.reg_num = 1);
	}
	for (int bit = 2; bit < 32; bit++)
		EXPECT_ANSWER(EINVAL, PFM_IOC_WRITE_PMDS, entry.pmd.reg_flags = BIT(bit));
	EXPECT_ANSWER(EINVAL, PFM_IOC_WRITE_PMDS, entry.pmd.reg_reset_pmds[0] = BIT(beyond));
	EXPECT_ANSWER(EINVAL, PFM_IOC_WRITE_PMDS, entry.pmd.reg_smpl_pmds[0] = BIT(63));
	EXPECT_ANSWER(0, PFM_IOC_WRITE_PMDS, entry.pmd = periodic(129, PFM_REGFL_RANDOM),
		      entry.pmd.reg_random_mask = 0xff);
	EXPECT_ANSWER(EINVAL, PFM_IOC_WRITE_PMDS, entry.pmd = periodic(128, PFM_REGFL_RANDOM),
		      entry.pmd.reg_random_mask = 0xff);
}

TEST_F(kmod, load_start_and_stop)
{
	EXPECT_ANSWER(EINVAL, PFM_IOC_LOAD, arg.load.reserved = 1);
	EXPECT_ANSWER(EINVAL, PFM_IOC_LOAD, arg.load.set = UNKNOWN_SET);
	EXPECT_ANSWER(EINVAL, PFM_IOC_LOAD, arg.load.flags = PFM_LOAD_PROCESS);
	EXPECT_ANSWER(ESRCH, PFM_IOC_LOAD, arg.load.target = INT32_MAX);
	EXPECT_ANSWER(ESRCH, PFM_IOC_LOAD, arg.load.target = -1);
	EXPECT_EQ(-EINVAL, ctx_start(fd));
	EXPECT_EQ(-EINVAL, ctx_stop(fd));
	EXPECT_EQ(-EBUSY, ctx_restart(fd));
	EXPECT_ANSWER(EBUSY, PFM_IOC_LOAD, ctx_load(fd, 0, 0));
	EXPECT_EQ(-EBUSY, ctx_restart(fd));
	EXPECT_EQ(-EINVAL, ctx_load(counter(PFM_FL_NOTIFY_BLOCK, USER_CYCLES), 0, 0));
	EXPECT_EQ(-EINVAL, ctx_load(counter(PFM_FL_NOTIFY_BLOCK, USER_CYCLES), gettid(), 0));
	EXPECT_EQ(-EINVAL, ctx_load(counter(PFM_FL_SYSTEM_WIDE, USER_CYCLES), 100000, 0));
	EXPECT_EQ(-EINVAL, ctx_load(counter(PFM_FL_SYSTEM_WIDE, USER_CYCLES), -1, 0));
	EXPECT_EQ(-EINVAL, ctx_load(counter(PFM_FL_SYSTEM_WIDE, USER_CYCLES), 0,
				    PFM_LOAD_START_ON_EXEC));
	for (int i = 0; i < 3; i++)
		EXPECT_ANSWER(EINVAL, PFM_IOC_START, arg.start.reserved[i] = 1);
	EXPECT_ANSWER(EINVAL, PFM_IOC_START, arg.start.flags = PFM_START_SET,
		      arg.start.set = UNKNOWN_SET);
}

TEST_F(kmod, sets)
{
	static struct pfm_setdesc many[PFM_MAX_SETS];

	for (int bit = 2; bit < 32; bit++)
		EXPECT_ANSWER(EINVAL, PFM_IOC_CREATE_SETS, entry.set.set_flags = BIT(bit));
	EXPECT_ANSWER(EINVAL, PFM_IOC_CREATE_SETS, entry.set.reserved = 1);
	EXPECT_ANSWER(EINVAL, PFM_IOC_CREATE_SETS, entry.set.set_flags = PFM_SETFL_TIME_SWITCH);
	EXPECT_ANSWER(0, PFM_IOC_CREATE_SETS, entry.set.set_flags = PFM_SETFL_TIME_SWITCH,
		      entry.set.set_timeout = PFM_MAX_SLICE_NS);
	EXPECT_ANSWER(EINVAL, PFM_IOC_CREATE_SETS, entry.set.set_flags = PFM_SETFL_TIME_SWITCH,
		      entry.set.set_timeout = PFM_MAX_SLICE_NS + 1);
	EXPECT_ANSWER(EBUSY, PFM_IOC_CREATE_SETS, ctx_load(fd, 0, 0));
	EXPECT_ANSWER(EBUSY, PFM_IOC_DELETE_SETS, ctx_load(fd, 0, 0));
	EXPECT_ANSWER(EINVAL, PFM_IOC_DELETE_SETS, entry.set.set_id = 0);
	EXPECT_ANSWER(EINVAL, PFM_IOC_DELETE_SETS, entry.set.set_id = UNKNOWN_SET);
	EXPECT_ANSWER(EINVAL, PFM_IOC_DELETE_SETS, entry.set.reserved = 1);
	EXPECT_ANSWER(EINVAL, PFM_IOC_DELETE_SETS, arg.vector.count = 2,
		      (&entry.set)[1] = entry.set);
	EXPECT_ANSWER(EINVAL, PFM_IOC_GETINFO_SETS, entry.info.set_id = UNKNOWN_SET);
	EXPECT_ANSWER(EINVAL, PFM_IOC_GETINFO_SETS, entry.info.reserved = 1);

	for (int i = 0; i < PFM_MAX_SETS; i++)
		many[i].set_id = 16 * i;
	EXPECT_EQ(0, call_vector(fd, PFM_IOC_CREATE_SETS, many, PFM_MAX_SETS));
	EXPECT_EQ(-E2BIG, ctx_create_set(fd, 1, 0, 0));
	EXPECT_EQ(0, ctx_create_set(fd, 16, PFM_SETFL_OVFL_SWITCH, 0));
}

TEST_F(kmod, policies_and_results)
{
	EXPECT_ANSWER(ENOENT, PFM_IOC_SET_POLICY, strcpy(arg.policy.name, "no such policy"));
	EXPECT_ANSWER(EINVAL, PFM_IOC_SET_POLICY,
		      memset(arg.policy.name, 'x', PFM_POLICY_NAME_LEN));
	EXPECT_ANSWER(EBUSY, PFM_IOC_SET_POLICY, ctx_load(fd, 0, 0));

	EXPECT_ANSWER(0, PFM_IOC_READ_RESULTS, arg.results.nr_regs = 0);
	EXPECT_ANSWER(E2BIG, PFM_IOC_READ_RESULTS, arg.results.nr_regs = PFM_MAX_ENTRIES + 1);
	EXPECT_ANSWER(EINVAL, PFM_IOC_READ_RESULTS, arg.results.nr_rows = 0);
	EXPECT_ANSWER(EINVAL, PFM_IOC_READ_RESULTS, arg.results.reserved = 1);
	EXPECT_ANSWER(EINVAL, PFM_IOC_READ_RESULTS, arg.results.row_size -= 8);
	EXPECT_ANSWER(EINVAL, PFM_IOC_READ_RESULTS, arg.results.result_size -= 8);
	EXPECT_ANSWER(0, PFM_IOC_READ_RESULTS, arg.results.row_size += 8,
		      arg.results.result_size += 8);
	EXPECT_ANSWER(E2BIG, PFM_IOC_READ_RESULTS, arg.results.row_size = PFM_MAX_ARG_SIZE + 8);
	EXPECT_ANSWER(E2BIG, PFM_IOC_READ_RESULTS, arg.results.result_size = PFM_MAX_ARG_SIZE + 8);
	EXPECT_ANSWER(EFAULT, PFM_IOC_READ_RESULTS, arg.results.regs = (uintptr_t)UNMAPPED);
	EXPECT_ANSWER(EFAULT, PFM_IOC_READ_RESULTS, arg.results.rows = (uintptr_t)UNMAPPED);
	EXPECT_ANSWER(EFAULT, PFM_IOC_READ_RESULTS, arg.results.results = (uintptr_t)UNMAPPED);
}

TEST_F(kmod, a_vector_is_applied_wholly_or_not_at_all)
{
	struct pfm_pmc pmcs[] = {
		{ .reg_value = selector(0, USER) },
		{ .reg_num = 1, .reg_value = USER_INSTRUCTIONS },
		{ .reg_set = UNKNOWN_SET, .reg_value = USER_INSTRUCTIONS },
	};
	struct pfm_setdesc sets[] = { { .set_id = SPARE_SET },
				      { .set_id = 6, .set_flags = BIT(9) } };
	struct pfm_pmd pmds[] = { { .reg_value = 5 * MILLION }, { .reg_num = 99 } };
	struct pfm_setinfo spare = { .set_id = SPARE_SET };
	struct pfm_value second = { .reg_num = 1 };
	struct pfm_vector stop = VECTOR(&second, 1);

	fd = counter(0, USER_INSTRUCTIONS);
	EXPECT_EQ(-EINVAL, call_vector(fd, PFM_IOC_CREATE_SETS, sets, 2));
	EXPECT_EQ(-EINVAL, call_vector(fd, PFM_IOC_GETINFO_SETS, &spare, 1));
	ASSERT_EQ(0, call_vector(fd, PFM_IOC_CREATE_SETS, sets, 1));
	sets[1].set_flags = 0;
	EXPECT_EQ(-EINVAL, call_vector(fd, PFM_IOC_DELETE_SETS, sets, 2));
	EXPECT_EQ(0, call_vector(fd, PFM_IOC_GETINFO_SETS, &spare, 1));

	ASSERT_EQ(0, ctx_load(fd, 0, PFM_LOAD_START));
	EXPECT_EQ(-EINVAL, call_vector(fd, PFM_IOC_WRITE_PMCS, pmcs, 3));
	EXPECT_EQ(-EINVAL, call_vector(fd, PFM_IOC_WRITE_PMDS, pmds, 2));
	stop.flags = PFM_STOP_UNLOAD;
	EXPECT_EQ(-EINVAL, call(fd, PFM_IOC_STOP, &stop));
	known_loop(MILLION);
	EXPECT_COUNT(read_pmd(fd, 0, 0), MILLION, 3 * CALL_OVERHEAD);
}

TEST_HARNESS_MAIN
