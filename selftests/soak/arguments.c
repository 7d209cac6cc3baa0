// SPDX-License-Identifier: MIT
#include <sys/mman.h>

#include "arguments.h"

#define ARENA_BYTES	(256 * 1024)
#define MAX_VECTOR	300

enum part { ARGUMENT, ENTRIES, ROWS, RESULTS, NR_PARTS };

static __thread struct {
	char *end;
	size_t size;
} parts[NR_PARTS];

static __thread struct shape shape;

static void *new_part(enum part part, size_t size)
{
	if (!parts[part].end) {
		parts[part].end = (char *)mmap(NULL, 2 * ARENA_BYTES, PROT_READ | PROT_WRITE,
					       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + ARENA_BYTES;
		MUST(mprotect(parts[part].end, ARENA_BYTES, PROT_NONE));
	}
	parts[part].size = size;
	return memset(parts[part].end - size, 0, size);
}

#define NEW_ARGUMENT(type) ({						\
	struct type *argument = new_part(ARGUMENT, sizeof(*argument));	\
	argument->size = sizeof(*argument);				\
	argument;							\
})

static uint16_t any_set(void)
{
	return one_in(20) ? PICK(4, 65535) : below(shape.nr_sets);
}

static uint16_t any_register(void)
{
	return below(one_in(20) ? 10 : shape.nr_regs);
}

static struct pfm_reg_id register_at(uint32_t index)
{
	if (shape.setting_up)
		return (struct pfm_reg_id){ index / shape.nr_sets, index % shape.nr_sets };
	return (struct pfm_reg_id){ any_register(), any_set() };
}

static uint64_t any_value(void)
{
	return PICK(0, below(1000), -1 - below(300), -1 - below(30), -below(30000), -below(30000),
		    -below(MILLION), -BIT(31) + below(3) - 1, BIT(63));
}

static uint64_t any_time(void)
{
	return PICK(1, 30000, 100000, 100000, MILLION, 1000 * MILLION, PFM_MAX_SLICE_NS);
}

static void fill_pmc(void *entry, uint32_t index)
{
	uint64_t event = PICK(EVENT_INSTRUCTIONS, EVENT_CYCLES, work_event(), other_event(below(6)));
	struct pfm_reg_id id = register_at(index);

	*(struct pfm_pmc *)entry = (struct pfm_pmc){
		.reg_num = id.reg_num,
		.reg_set = id.reg_set,
		.reg_value = selector(event, PICK(USER, USER, KERNEL, USER | KERNEL, USER | KERNEL, 0)),
		.reg_counters = one_in(30) ? below(64) : 0,
	};
}

static void fill_pmd(void *entry, uint32_t index)
{
	struct pfm_reg_id id = register_at(index);

	*(struct pfm_pmd *)entry = (struct pfm_pmd){
		.reg_num = id.reg_num,
		.reg_set = id.reg_set,
		.reg_flags = PICK(0, PFM_REGFL_OVFL_NOTIFY, PFM_REGFL_OVFL_NOTIFY, below(4)),
		.reg_value = any_value(),
		.reg_long_reset = any_value(),
		.reg_short_reset = any_value(),
		.reg_ovfl_switch_cnt = PICK(0, 0, 1, 3),
		.reg_reset_pmds = { PICK(0, 0, below(8)) },
		.reg_smpl_pmds = { PICK(0, below(8)) },
		.reg_random_mask = PICK(0, 1, 1, 15),
		.reg_random_seed = any_word(),
	};
}

static void fill_value(void *entry, uint32_t index)
{
	*(struct pfm_reg_id *)entry = (struct pfm_reg_id){
		.reg_num = one_in(8) ? PFM_PMD_ACTIVE_TIME : any_register(),
		.reg_set = any_set(),
	};
}

static void fill_set(void *entry, uint32_t index)
{
	*(struct pfm_setdesc *)entry = (struct pfm_setdesc){
		.set_id = shape.setting_up ? index % shape.nr_sets : index > 3 ? index : any_set(),
		.set_flags = below(4),
		.set_timeout = any_time(),
	};
}

static void fill_set_id(void *entry, uint32_t index)
{
	*(uint16_t *)entry = any_set();
}

static void new_vector(size_t entry_size, void (*fill)(void *entry, uint32_t index))
{
	struct pfm_vector *vector = NEW_ARGUMENT(pfm_vector);
	char *entries;

	vector->count = one_in(30) ? below(MAX_VECTOR) : PICK(0, 1, 1, 1, 2, 2, 4);
	if (shape.setting_up)
		vector->count = shape.nr_sets * shape.nr_regs;
	vector->entry_size = entry_size + (one_in(10) ? 8 * below(4) : 0);
	entries = new_part(ENTRIES, vector->count * vector->entry_size);
	vector->entries = (uintptr_t)entries;
	for (uint32_t i = 0; i < vector->count; i++)
		fill(entries + i * vector->entry_size, i);
}

static void new_create(void)
{
	struct pfm_create *create = NEW_ARGUMENT(pfm_create);

	create->flags = any_word() & (PFM_FL_OVFL_NO_MSG | PFM_FL_PER_THREAD);
	if (one_in(5))
		create->flags |= PFM_FL_SYSTEM_WIDE;
	else
		create->flags |= (any_word() & PFM_FL_INHERIT) | (one_in(4) ? PFM_FL_NOTIFY_BLOCK : 0);
	if (one_in(8)) {
		create->flags |= PFM_FL_SIGNAL_MAY_WAIT;
		create->signal = below(66);
	}
	if (create->signal || one_in(2))
		return;
	create->flags |= one_in(3) ? PFM_FL_TRACE_SLICES : 0;
	create->ring_pages = BIT(below(3));
	create->wakeup_bytes = PICK(0, 1, below(4096));
	create->sample_type = any_word() & (SAMPLE_FIELDS | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN |
					    PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	if (create->sample_type & PERF_SAMPLE_CALLCHAIN)
		create->sample_max_stack = PICK(0, 1, 2, PFM_MAX_FRAMES);
	if (create->sample_type & PERF_SAMPLE_REGS_USER)
		create->sample_regs_user = 1 + below(511);
	if (create->sample_type & PERF_SAMPLE_STACK_USER)
		create->sample_stack_user = 8 + 8 * below(600);
}

static void new_load(void)
{
	struct pfm_load *load = NEW_ARGUMENT(pfm_load);

	load->flags = PICK(0, PFM_LOAD_START, PFM_LOAD_START, PFM_LOAD_START, PFM_LOAD_START_ON_EXEC,
			   PFM_LOAD_START | PFM_LOAD_PROCESS);
	if (shape.setting_up && one_in(2))
		load->flags = PFM_LOAD_START;
	load->set = one_in(4) ? any_set() : 0;
}

static void new_start(void)
{
	struct pfm_start *start = NEW_ARGUMENT(pfm_start);

	start->flags = one_in(2) ? PFM_START_SET : 0;
	start->set = start->flags ? any_set() : 0;
}

static void new_policy(void)
{
	static const char *const names[] = {
		"", "shuffle", "jitter", "round-robin", "rate-of-change", "variance", "no-such",
	};
	struct pfm_policy_choice *choice = NEW_ARGUMENT(pfm_policy_choice);

	snprintf(choice->name, sizeof(choice->name), "%s", names[below(LENGTH(names))]);
	choice->seed = any_word();
	choice->slice_ns = one_in(2) ? any_time() : 0;
	choice->params[below(PFM_POLICY_PARAMS)] = one_in(3) ? awkward_word() : 0;
}

static void new_results(void)
{
	struct pfm_results *request = NEW_ARGUMENT(pfm_results);
	uint32_t nr_regs = PICK(0, 1, 1, 1, 2), nr_rows = PICK(1, 3, 100);
	struct pfm_reg_id *regs = new_part(ENTRIES, nr_regs * sizeof(*regs));

	for (uint32_t i = 0; i < nr_regs; i++)
		regs[i] = (struct pfm_reg_id){ .reg_num = any_register(), .reg_set = any_set() };
	*request = results_request(regs, new_part(ROWS, nr_rows * sizeof(struct pfm_row)),
				   new_part(RESULTS, nr_rows * nr_regs * sizeof(struct pfm_result)),
				   nr_rows);
	request->nr_regs = nr_regs;
}

static void new_argument(unsigned long command)
{
	parts[ENTRIES].size = 0;
	switch (command) {
	case PFM_IOC_INFO:
		NEW_ARGUMENT(pfm_info);
		break;
	case PFM_IOC_CREATE:
		new_create();
		break;
	case PFM_IOC_FIT:
	case PFM_IOC_WRITE_PMCS:
		new_vector(sizeof(struct pfm_pmc), fill_pmc);
		break;
	case PFM_IOC_WRITE_PMDS:
		new_vector(sizeof(struct pfm_pmd), fill_pmd);
		break;
	case PFM_IOC_READ_PMDS:
	case PFM_IOC_STOP:
		new_vector(PICK(sizeof(struct pfm_value), sizeof(struct pfm_pmd)), fill_value);
		break;
	case PFM_IOC_LOAD:
		new_load();
		break;
	case PFM_IOC_START:
		new_start();
		break;
	case PFM_IOC_CREATE_SETS:
		new_vector(sizeof(struct pfm_setdesc), fill_set);
		break;
	case PFM_IOC_GETINFO_SETS:
		new_vector(sizeof(struct pfm_setinfo), fill_set_id);
		break;
	case PFM_IOC_DELETE_SETS:
		new_vector(sizeof(struct pfm_setdesc), fill_set_id);
		break;
	case PFM_IOC_SET_POLICY:
		new_policy();
		break;
	case PFM_IOC_READ_RESULTS:
		new_results();
		break;
	default:
		NEW_ARGUMENT(pfm_plain);
	}
}

static void spoil_field(enum part part)
{
	size_t width = PICK(1, 2, 4, 8), fields = parts[part].size / width;
	uint64_t word = awkward_word();

	if (fields)
		memcpy(parts[part].end - (1 + below(fields)) * width, &word, width);
}

/* Any other address might be some of our own memory, which the module would rightly write. */
static uint64_t bad_address(uint64_t good)
{
	static const char read_only[4096] = { 1 };

	return PICK(0, good + 1, good + 8, good - 3, (uintptr_t)read_only, -4096ULL, BIT(63) | good);
}

/* The fields of an argument that hold addresses. Returns how many there are. */
static int addresses_in(unsigned long command, void *argument, __u64 *fields[3])
{
	struct pfm_results *results = argument;

	if (command == PFM_IOC_READ_RESULTS) {
		fields[0] = &results->regs;
		fields[1] = &results->rows;
		fields[2] = &results->results;
		return 3;
	}
	if (parts[ARGUMENT].size != sizeof(struct pfm_vector))
		return 0;
	fields[0] = &((struct pfm_vector *)argument)->entries;
	return 1;
}

static void spoil(struct request *request)
{
	__u64 *fields[3], good[3];
	int count = addresses_in(request->command, request->argument, fields);

	for (int i = 0; i < count; i++)
		good[i] = *fields[i];
	do
		spoil_field(PICK(ARGUMENT, ENTRIES));
	while (one_in(2));
	for (int i = 0; i < count; i++)
		*fields[i] = one_in(10) ? bad_address(good[i]) : good[i];
	request->spoilt = true;
}

struct request request_new(unsigned long command, struct shape of_context, uint32_t target)
{
	struct request request = { .command = command };

	shape = of_context;
	new_argument(command);
	request.argument = parts[ARGUMENT].end - parts[ARGUMENT].size;
	if (command == PFM_IOC_STOP && one_in(4))
		((struct pfm_vector *)request.argument)->flags = PFM_STOP_UNLOAD;
	if (!shape.setting_up && one_in(4))
		spoil(&request);
	/* Last, since a random thread might be one whose count another test relies on. */
	if (command == PFM_IOC_LOAD)
		((struct pfm_load *)request.argument)->target = target;
	if (request.spoilt && one_in(20))
		request.argument = (void *)PICK(0, (uintptr_t)parts[ARGUMENT].end - 4, -8ULL);
	return request;
}
