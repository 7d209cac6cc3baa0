// SPDX-License-Identifier: MIT
/*
 * Random calls, valid and invalid, against a model of the ABI page. After each
 * one the errno, the state and every value must agree. MODEL_SEED and
 * MODEL_STEPS in the environment choose another or a longer walk.
 *
 * Runs on: exact debug silicon
 */
#include <sys/param.h>

#include "test.h"

#define NR_CONTEXTS	2
#define NR_WORKERS	2
#define NR_SETS		4
#define MAX_REGS	2
#define STEPS		3000

/* In units of work. A period ends in a move that works, and never by this test's own code. */
#define MARGIN		8

/* A target is a worker's index, or one of these. */
enum { SELF = NR_WORKERS, THE_CPU, NOBODY };

static const uint16_t set_ids[NR_SETS] = { 0, 1, 700, 65535 };

struct model_reg {
	bool used, counts;
	uint64_t value, written, slack, long_reset, reset_pmds;
	uint32_t flags;
};

static struct model {
	int fd, target, active, masked_set;
	bool created, started, masked, awaits_restart, has_message;
	uint32_t flags;
	struct {
		bool exists;
		uint32_t flags;
		struct model_reg regs[MAX_REGS];
	} sets[NR_SETS];
} models[NR_CONTEXTS];

static struct worker workers[NR_WORKERS];
static int nr_regs, cpu, masks, restarts;

/* Where several errors apply, any of them is right. */
static bool allowed[256], must_fail;
static int answer;

static int pick(int choices)
{
	return lrand48() % choices;
}

static void fails_if(bool condition, int error)
{
	allowed[error] |= condition;
	must_fail |= condition;
}

/* Makes the call, now and then with a broken header. Says whether it should take effect. */
static bool attempt(struct model *model, unsigned long command, void *argument)
{
	struct pfm_plain *header = argument;
	int fault = pick(40);

	if (fault == 0)
		header->size -= 4;
	if (fault == 1)
		header->flags |= BIT(31);
	fails_if(fault < 2, EINVAL);
	fails_if(fault == 2, EFAULT);
	fails_if(!model->created && command != PFM_IOC_CREATE, EBADFD);
	answer = call(model->fd, command, fault == 2 ? NULL : argument);
	return !must_fail;
}

static int pick_set(struct model *model)
{
	int set = pick(NR_SETS);

	for (int i = 0; i < 4 && !model->sets[set].exists; i++)
		set = pick(NR_SETS);
	fails_if(!model->sets[set].exists, EINVAL);
	return set;
}

static int pick_reg(void)
{
	bool absent = !pick(30);

	fails_if(absent, EINVAL);
	return absent ? PFM_MAX_PMCS : pick(nr_regs);
}

static void create(struct model *model)
{
	uint32_t flags[] = { 0, PFM_FL_INHERIT, PFM_FL_INHERIT | PFM_FL_PER_THREAD,
			     PFM_FL_SYSTEM_WIDE };
	struct pfm_create request = { .size = sizeof(request), .flags = flags[pick(4)] };

	fails_if(model->created, EEXIST);
	if (attempt(model, PFM_IOC_CREATE, &request)) {
		model->created = model->sets[0].exists = true;
		model->flags = request.flags;
	}
}

static void reopen(struct model *model)
{
	if (model->fd)
		close(model->fd);
	*model = (struct model){ .fd = MUST(device_open()), .target = NOBODY };
}

static void let_go(struct model *model)
{
	model->target = NOBODY;
	model->masked = false;
	model->awaits_restart = false;
}

static void write_pmcs(struct model *model)
{
	struct pfm_pmc pmcs[3] = {};
	int n = pick(4), sets[3];

	for (int i = 0; i < n; i++) {
		sets[i] = pick_set(model);
		pmcs[i].reg_set = set_ids[sets[i]];
		pmcs[i].reg_num = pick_reg();
		pmcs[i].reg_value = pick(4) ? work_selector() : selector(0, USER);
	}
	if (!attempt(model, PFM_IOC_WRITE_PMCS, &VECTOR(pmcs, n)))
		return;
	for (int i = 0; i < n; i++) {
		struct model_reg *reg = &model->sets[sets[i]].regs[pmcs[i].reg_num];

		reg->used = true;
		reg->counts = pmcs[i].reg_value == work_selector();
	}
}

/* With inheritance a period would read as one thread's. Only PMD 0 has those that end. */
static uint64_t pick_value(struct model *model, int reg)
{
	uint64_t value = (uint64_t)lrand48() << pick(31);

	if (model->flags & PFM_FL_INHERIT)
		return value;
	if (reg == 0 && pick(5))
		return -(work_events(MARGIN + 1) + pick(work_events(10)));
	return pick(3) ? value : -(value + BIT(40));
}

static void set_value(struct model_reg *reg, uint64_t value)
{
	reg->value = value;
	reg->written = value;
	reg->slack = 0;
}

static void write_pmds(struct model *model)
{
	struct pfm_pmd pmds[3] = {};
	int n = pick(4), sets[3];

	for (int i = 0; i < n; i++) {
		sets[i] = pick_set(model);
		pmds[i].reg_set = set_ids[sets[i]];
		pmds[i].reg_num = pick_reg();
		pmds[i].reg_value = pick_value(model, pmds[i].reg_num);
		pmds[i].reg_long_reset = pick_value(model, pmds[i].reg_num);
		pmds[i].reg_reset_pmds[0] = pick(BIT(nr_regs));
		pmds[i].reg_flags = pick(4) ? PFM_REGFL_OVFL_NOTIFY : 0;
	}
	if (!attempt(model, PFM_IOC_WRITE_PMDS, &VECTOR(pmds, n)))
		return;
	for (int i = 0; i < n; i++) {
		struct model_reg *reg = &model->sets[sets[i]].regs[pmds[i].reg_num];

		reg->used = true;
		reg->long_reset = pmds[i].reg_long_reset;
		reg->reset_pmds = pmds[i].reg_reset_pmds[0];
		reg->flags = pmds[i].reg_flags;
		set_value(reg, pmds[i].reg_value);
	}
}

static void load(struct model *model)
{
	struct pfm_load request = { .size = sizeof(request), .flags = pick(2) * PFM_LOAD_START };
	/* The workers that replace dead ones must not inherit from this thread. */
	int set = pick_set(model), target = pick(NR_WORKERS + !(model->flags & PFM_FL_INHERIT));

	request.set = set_ids[set];
	request.target = target == SELF ? 0 : workers[target].pid;
	if (model->flags & PFM_FL_SYSTEM_WIDE) {
		target = THE_CPU;
		request.target = cpu;
	}
	if (!pick(10)) {
		request.target = INT32_MAX;
		fails_if(true, target == THE_CPU ? EINVAL : ESRCH);
	}
	fails_if(model->target != NOBODY, EBUSY);
	if (attempt(model, PFM_IOC_LOAD, &request)) {
		model->target = target;
		model->active = set;
		model->started = request.flags;
	}
}

static void unload(struct model *model)
{
	struct pfm_plain request = { .size = sizeof(request) };

	if (attempt(model, PFM_IOC_UNLOAD, &request))
		let_go(model);
}

static void start(struct model *model)
{
	struct pfm_start request = { .size = sizeof(request) };
	int set = model->active;

	if (pick(2)) {
		set = pick_set(model);
		request.flags = PFM_START_SET;
		request.set = set_ids[set];
	}
	fails_if(model->target == NOBODY, EINVAL);
	if (attempt(model, PFM_IOC_START, &request)) {
		model->started = true;
		model->active = set;
	}
}

static void stop(struct model *model)
{
	struct pfm_value value = {};
	struct pfm_vector request = VECTOR(&value, pick(2));

	fails_if(request.count && !model->sets[0].regs[0].used, EINVAL);
	fails_if(model->target == NOBODY, EINVAL);
	request.flags = pick(4) ? 0 : PFM_STOP_UNLOAD;
	if (attempt(model, PFM_IOC_STOP, &request)) {
		model->started = false;
		if (request.flags)
			let_go(model);
	}
}

static void restart(struct model *model)
{
	struct model_reg *regs = model->sets[model->masked_set].regs;
	struct pfm_plain request = { .size = sizeof(request) };

	fails_if(!model->awaits_restart, EBUSY);
	if (!attempt(model, PFM_IOC_RESTART, &request))
		return;
	for (int i = 0; i < nr_regs; i++)
		if (i == 0 || regs[0].reset_pmds & BIT(i))
			set_value(&regs[i], regs[i].long_reset);
	model->masked = false;
	model->awaits_restart = false;
	restarts++;
}

static void create_set(struct model *model)
{
	int set = pick(NR_SETS);
	struct pfm_setdesc entry = { .set_id = set_ids[set], .set_flags = pick(4) };

	if (entry.set_flags & PFM_SETFL_TIME_SWITCH) {
		entry.set_timeout = pick(8) ? BIT(50) : 0;
		fails_if(!entry.set_timeout, EINVAL);
	}
	fails_if(model->target != NOBODY, EBUSY);
	if (attempt(model, PFM_IOC_CREATE_SETS, &VECTOR(&entry, 1))) {
		model->sets[set].exists = true;
		model->sets[set].flags = entry.set_flags;
	}
}

static void delete_set(struct model *model)
{
	int set = pick_set(model);
	struct pfm_setdesc entry = { .set_id = set_ids[set] };

	fails_if(set == 0, EINVAL);
	fails_if(model->target != NOBODY, EBUSY);
	if (attempt(model, PFM_IOC_DELETE_SETS, &VECTOR(&entry, 1)))
		memset(&model->sets[set], 0, sizeof(model->sets[set]));
}

static bool is_counting(struct model *model)
{
	return model->target != NOBODY && model->started && !model->masked;
}

/* The events until a period ends, if one is running. */
static uint64_t period_left(struct model *model)
{
	struct model_reg *reg = model->sets[model->active].regs;

	return is_counting(model) && reg->counts && (int64_t)reg->value < 0 ? -reg->value :
									      UINT64_MAX;
}

static void count(struct model *model, uint64_t events, uint64_t slack)
{
	for (int i = 0; i < nr_regs && is_counting(model); i++) {
		struct model_reg *reg = &model->sets[model->active].regs[i];

		reg->value += reg->counts * events;
		reg->slack += reg->counts && !work_is_exact() ? slack : 0;
	}
}

/* The set stops when the interrupt comes, which is at the latest when the work is done. */
static void overflow(struct model *model, uint64_t events)
{
	struct model_reg *regs = model->sets[model->active].regs;
	uint64_t left = period_left(model), early = regs[0].slack;

	for (int i = 0; i < nr_regs; i++) {
		uint64_t sure = i ? left - MIN(early, left) : left;

		regs[i].value += regs[i].counts * sure;
		regs[i].slack += regs[i].counts * (events - sure);
	}
	model->masked = true;
	model->masked_set = model->active;
	model->awaits_restart = regs[0].flags & PFM_REGFL_OVFL_NOTIFY;
	model->has_message = model->awaits_restart;
	masks++;
}

static bool leaves_doubt(int units)
{
	for (struct model *model = models; model < models + NR_CONTEXTS; model++)
		if (period_left(model) - work_events(units) - 1 < work_events(MARGIN))
			return true;
	return false;
}

static void work_on(int who, bool in_child)
{
	int units = 5 + pick(5);

	while (leaves_doubt(units))
		units++;
	if (who == SELF)
		work(units);
	else
		worker_run(workers[who], in_child ? work_in_child : work, units);
	for (struct model *model = models; model < models + NR_CONTEXTS; model++) {
		if (model->target != THE_CPU &&
		    (model->target != who || (in_child && !(model->flags & PFM_FL_INHERIT))))
			continue;
		if (period_left(model) <= work_events(units))
			overflow(model, work_events(units));
		else
			count(model, work_events(units), 0);
	}
}

static void do_work(struct model *unused)
{
	int who = pick(NR_WORKERS + 1);

	work_on(who, who != SELF && !pick(8));
}

static void end_period(struct model *model)
{
	work_on(MIN(model->target, SELF), false);
}

static long close_descriptor(long fd)
{
	return close(fd);
}

static void replace_worker(struct model *unused)
{
	int who = pick(NR_WORKERS);

	worker_kill(workers[who]);
	workers[who] = worker_new();
	for (struct model *model = models; model < models + NR_CONTEXTS; model++) {
		worker_run(workers[who], close_descriptor, model->fd);
		if (model->target == who)
			let_go(model);
	}
}

static const struct move {
	const char *name;
	void (*take)(struct model *model);
	int weight;
} moves[] = {
#define MOVE(name, weight)	{ #name, name, weight }
	MOVE(create, 6), MOVE(reopen, 1), MOVE(write_pmcs, 12), MOVE(write_pmds, 12),
	MOVE(load, 10), MOVE(unload, 3), MOVE(start, 10), MOVE(stop, 4), MOVE(restart, 7),
	MOVE(create_set, 6), MOVE(delete_set, 2), MOVE(do_work, 26), MOVE(replace_worker, 1),
};

static struct move pick_move(int *context)
{
	const struct move *move = moves;

	for (*context = 0; *context < NR_CONTEXTS; ++*context)
		if (period_left(&models[*context]) <= work_events(MARGIN))
			return (struct move)MOVE(end_period, 0);
	*context = pick(NR_CONTEXTS);
	for (int left = pick(100); left >= move->weight; move++)
		left -= move->weight;
	return *move;
}

static void compare_message(struct __test_metadata *_metadata, struct model *model)
{
	/* One that tells of the last load's end would have gone with this load. */
	if (model->target != NOBODY)
		EXPECT_EQ(model->has_message ? POLLIN : 0, ready(model->fd));
	if (model->has_message) {
		struct pfm_ovfl_msg message = next_message(model->fd);

		EXPECT_EQ(PFM_MSG_OVFL, message.msg_type);
		EXPECT_EQ(set_ids[model->masked_set], message.msg_active_set);
		EXPECT_EQ(BIT(0), message.msg_ovfl_pmds[0]);
		model->has_message = false;
	}
}

static void compare(struct __test_metadata *_metadata, struct model *model)
{
	struct pfm_row row;
	struct pfm_results results = results_request(NULL, &row, NULL, 1);

	results.nr_regs = 0;
	EXPECT_EQ(model->created ? 0 : -EBADFD, call(model->fd, PFM_IOC_READ_RESULTS, &results));
	EXPECT_EQ(model->target == NOBODY ? PFM_CTX_UNLOADED :
		  model->masked ? PFM_CTX_MASKED : PFM_CTX_LOADED, results.state);
	EXPECT_EQ(0, results.status);
	compare_message(_metadata, model);
	for (int set = 0; model->created && set < NR_SETS; set++) {
		struct pfm_setinfo info = { .set_id = set_ids[set] };

		if (!pick(4)) {
			EXPECT_EQ(model->sets[set].exists ? 0 : -EINVAL,
				  call_vector(model->fd, PFM_IOC_GETINFO_SETS, &info, 1));
			EXPECT_EQ(model->sets[set].flags, info.set_flags);
		}
		for (int i = 0; i < nr_regs; i++) {
			struct pfm_value value = { .reg_num = i, .reg_set = set_ids[set] };
			struct model_reg *reg = &model->sets[set].regs[i];

			EXPECT_EQ(reg->used ? 0 : -EINVAL,
				  call_vector(model->fd, PFM_IOC_READ_PMDS, &value, 1));
			EXPECT_WITHIN(value.reg_value, reg->value, reg->value + reg->slack);
			EXPECT_EQ(reg->written, value.reg_last_reset_val);
			/* What slack was used is now known. */
			reg->value = value.reg_value;
			reg->slack = 0;
		}
	}
}

static long from_environment(const char *name, long otherwise)
{
	const char *text = getenv(name);

	return text ? strtol(text, NULL, 0) : otherwise;
}

TEST_F_TIMEOUT(kmod, random_calls_agree_with_the_model, 0)
{
	long seed = from_environment("MODEL_SEED", 1);
	long steps = from_environment("MODEL_STEPS", STEPS);

	srand48(seed);
	cpu = sched_getcpu();
	MUST(pin(0, cpu));
	nr_regs = free_counters() >= NR_CONTEXTS * MAX_REGS ? MAX_REGS : 1;
	for (int i = 0; i < NR_WORKERS; i++)
		workers[i] = worker_new();
	for (int i = 0; i < NR_CONTEXTS; i++)
		reopen(&models[i]);

	for (long step = 0; step < steps; step++) {
		int context;
		struct move move = pick_move(&context);

		memset(allowed, 0, sizeof(allowed));
		must_fail = false;
		answer = 0;
		/* This test's own instructions, before the move and after it. */
		for (int i = 0; i < NR_CONTEXTS; i++)
			count(&models[i], 0, TASK_OVERHEAD);
		move.take(&models[context]);
		for (int i = 0; i < NR_CONTEXTS; i++)
			count(&models[i], 0, TASK_OVERHEAD);

		EXPECT_TRUE(must_fail ? allowed[-answer] : !answer);
		for (int i = 0; i < NR_CONTEXTS; i++)
			compare(_metadata, &models[i]);
		ASSERT_TRUE(__test_passed(_metadata))
			TH_LOG("seed %ld, step %ld: %s on context %d gave %d",
			       seed, step, move.name, context, answer);
	}
	TH_LOG("%d periods ended, and %d restarts succeeded", masks, restarts);
	if (steps >= STEPS)
		EXPECT_LT(0, restarts);
}

TEST_HARNESS_MAIN
