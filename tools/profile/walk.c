// SPDX-License-Identifier: MIT
#include <linux/perf_event.h>
#include <string.h>
#include <sys/param.h>

#include "capture.h"
#include "walk.h"

#define PC_POSITION	CFI_REGISTERS
#define NO_POSITION	UINT8_MAX
#define KERNEL_VERSION	UINT32_MAX

/* perf's number for each DWARF register, then for the pc; and the bits of a code address. */
#ifdef __aarch64__
#define perf_register(dwarf)	(dwarf)
#define ADDRESS_MASK		((1ULL << 48) - 1)	/* above is the pointer's signature */
#else
static const uint8_t perf_registers[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23,
					  63, 8 };
#define perf_register(dwarf)	perf_registers[dwarf]
#define ADDRESS_MASK		UINT64_MAX
#endif

/* The registers of one frame. */
struct machine {
	const struct pfmon_sample *sample;
	const uint8_t *position;
	uint64_t stack_start;
	uint64_t chain_fp;	/* where the kernel found the next address of its chain */
	unsigned int known;	/* a bit for each base */
	uint64_t value[NR_BASES];
};

void walker_init(struct walker *walker, struct profile *profile, enum call_graph call_graph)
{
	walker->profile = profile;
	walker->call_graph = call_graph;
	walker->cfi.use_debug_frame = call_graph == CALL_GRAPH_DWARF;
	walker->cut = profile_site(profile, profile_label(profile, LABEL_CUT), 0);
	walker->unknown = profile_site(profile, profile_label(profile, LABEL_UNKNOWN), 0);
}

static __attribute__((noinline)) struct frame *
learn_frame(struct walker *walker, struct frame *frame, uint64_t address, uint32_t version)
{
	struct profile *profile = walker->profile;
	const struct step *step = NULL;
	const struct mapping *mapping;
	uint32_t site;

	if (version == KERNEL_VERSION) {
		if (!walker->has_kernel)
			walker->kernel = capture_kernel(profile);
		walker->has_kernel = true;
		site = profile_site(profile, walker->kernel, address);
	} else {
		mapping = space_find(walker->space, address);
		if (!mapping)
			return NULL;
		site = profile_site(profile, mapping->object,
				    profile->objects[mapping->object].kind == OBJECT_FILE ?
				    address - mapping->start + mapping->offset : 0);
		if (walker->call_graph != CALL_GRAPH_NONE)
			step = cfi_step(&walker->cfi, profile, site);
	}
	*frame = (struct frame){ address, version, site, step };
	return frame;
}

/* NULL if there is no code at @address. */
static inline struct frame *find_frame(struct walker *walker, uint64_t address, uint32_t version)
{
	struct frame *frame = &walker->recent[address % RECENT_FRAMES];

	if (frame->address == address && frame->version == version)
		return frame;
	return learn_frame(walker, frame, address, version);
}

static inline void add_frame(struct walker *walker, const struct frame *frame)
{
	walker->sites[walker->nr_frames++] = frame->site;
}

static void add_cut(struct walker *walker)
{
	if (!walker->nr_frames)
		walker->sites[walker->nr_frames++] = walker->unknown;
	else if (walker->sites[walker->nr_frames - 1] != walker->cut)
		walker->sites[walker->nr_frames++] = walker->cut;
}

static inline struct frame *add_user_frame(struct walker *walker, uint64_t address)
{
	struct frame *frame = NULL;

	if (walker->nr_frames < MAX_FRAMES)
		frame = find_frame(walker, address & ADDRESS_MASK, walker->version);
	if (frame)
		add_frame(walker, frame);
	else
		add_cut(walker);
	return frame;
}

static inline bool read_sampled(const struct machine *m, unsigned int number, uint64_t *value)
{
	bool there = m->position[number] != NO_POSITION;

	*value = there ? m->sample->regs[m->position[number]] : 0;
	return there;
}

static inline bool read_base(const struct machine *m, enum base base, uint64_t *value)
{
	*value = m->value[base];
	return m->known >> base & 1;
}

/* Everything but the load. */
static inline bool locate(const struct machine *m, const struct rule *rule, uint64_t *value)
{
	bool known = read_base(m, rule->base, value) &&
		     (rule->base != BASE_OTHER || read_sampled(m, rule->other, value));

	*value += rule->offset;
	return known;
}

/* @target is the register that the rule is for. */
static inline bool apply_rule(const struct machine *m, const struct rule *rule, enum base target,
			      uint64_t *value)
{
	uint64_t into;

	if (!locate(m, rule, value))
		return false;
	if (!rule->load)
		return true;
	/* Below the stack pointer: an epilogue has popped it, which x86's tables do not say. */
	if (*value < m->stack_start)
		return m->value[BASE_SP] == m->stack_start && read_base(m, target, value);
	into = *value - m->stack_start;
	if (into >= m->sample->stack_size || m->sample->stack_size - into < sizeof(*value))
		return false;
	memcpy(value, (const char *)m->sample->stack + into, sizeof(*value));
	return true;
}

static void learn_positions(struct walker *walker, uint64_t mask)
{
	for (unsigned int i = 0; i <= CFI_REGISTERS; i++) {
		uint64_t bit = 1ULL << perf_register(i);

		walker->reg_position[i] = mask & bit ? __builtin_popcountll(mask & (bit - 1)) :
						       NO_POSITION;
	}
	walker->regs_mask = mask;
}

static bool machine_init(struct machine *m, struct walker *walker,
			 const struct pfmon_sample *sample)
{
	if (!sample->regs_mask)
		return false;
	if (sample->regs_mask != walker->regs_mask)
		learn_positions(walker, sample->regs_mask);
	*m = (struct machine){ .sample = sample, .position = walker->reg_position,
			       .known = 1 << BASE_ZERO | 1 << BASE_OTHER };
	for (enum base base = 0; base <= BASE_SP; base++)
		m->known |= read_sampled(m, base_registers[base], &m->value[base]) << base;
	return m->position[PC_POSITION] != NO_POSITION && read_base(m, BASE_FP, &m->chain_fp) &&
	       read_base(m, BASE_SP, &m->stack_start);
}

static inline bool find_cfa(struct machine *m, const struct step *step)
{
	uint64_t cfa;

	if (!apply_rule(m, &step->cfa, BASE_UNKNOWN, &cfa))
		return false;
	m->value[BASE_CFA] = cfa;
	m->known |= 1 << BASE_CFA;
	return true;
}

/* After find_cfa(): takes @m to the caller's frame, and gives the address of its call. */
static bool step_out(struct machine *m, const struct step *step, bool interrupted, uint64_t *pc)
{
	unsigned int known = 1 << BASE_SP | 1 << BASE_ZERO;
	uint64_t values[NR_RESTORED];

	/* Only an interrupted function can have no frame at all; otherwise this would not end. */
	if (!step->signal && m->value[BASE_CFA] < m->value[BASE_SP] + !interrupted)
		return false;
#pragma GCC unroll 3
	for (enum base base = 0; base < NR_RESTORED; base++)
		known |= apply_rule(m, &step->callers[base], base, &values[base]) << base;
	memcpy(m->value, values, sizeof(values));
	m->value[BASE_SP] = m->value[BASE_CFA];
	m->known = known;
	*pc = values[BASE_RA] - !step->signal;
	return known >> BASE_RA & 1;
}

/*
 * Adds the callers of the last frame, which @step belongs to, from the kernel's
 * walk of frame pointers. That walk passes over the caller of a function that
 * keeps no frame record, and goes astray above one that has used the register.
 */
static void follow_chain(struct walker *walker, const struct step *step, const uint64_t *next,
			 const uint64_t *end)
{
	for (; next < end; next++) {
		const struct frame *frame;

		/* POWER's outermost frame says so with a return address of 0. */
		if (CFI_MACHINE == EM_PPC64 && !*next)
			return;
		frame = add_user_frame(walker, *next - 1);
		if (!frame)
			return;
		step = frame->step;
		if (!step || step->framed)
			continue;
		if (step->outermost || step->callers[BASE_FP].load)
			break;
		add_cut(walker);
	}
	if (!step || !step->outermost)
		add_cut(walker);
}

static inline bool is_chain_fp(const struct machine *m)
{
	uint64_t fp;

	return read_base(m, BASE_FP, &fp) && fp == m->chain_fp;
}

/* Does the kernel's chain go on from a record that this frame has made? */
static inline bool chain_goes_on_here(const struct machine *m, const struct step *step)
{
	uint64_t record;

	return step->callers[BASE_FP].load && is_chain_fp(m) &&
	       locate(m, &step->callers[BASE_FP], &record) && record == m->chain_fp;
}

/*
 * POWER's chain begins with the link register, and goes on from the frame above the
 * stack pointer. If that is the sampled function's, only one of the two is its caller.
 */
static void follow_power_chain(struct walker *walker, const struct step *step,
			       const uint64_t *chain, const uint64_t *end)
{
	if (end - chain < 2) {
		follow_chain(walker, step, end, end);
	} else if (!step || (!step->framed && step->callers[BASE_RA].load)) {
		add_cut(walker);
		follow_chain(walker, NULL, chain + (step ? 1 : 2), end);
	} else if (!step->framed) {
		follow_chain(walker, step, chain, end);
	} else if (step->callers[BASE_RA].load) {
		follow_chain(walker, step, chain + 1, end);
	} else {
		const struct frame *caller = add_user_frame(walker, *chain - 1);

		if (caller)
			follow_chain(walker, caller->step, chain + 2, end);
	}
}

/* Without registers, the chain is all there is to go by. */
static void walk_chain(struct walker *walker, uint64_t pc, const uint64_t *chain,
		       const uint64_t *end)
{
	const struct frame *frame = add_user_frame(walker, pc);

	if (frame && CFI_MACHINE == EM_PPC64) {
		follow_power_chain(walker, frame->step, chain, end);
		return;
	}
	if (frame && frame->step && !frame->step->framed && !frame->step->outermost)
		add_cut(walker);
	if (frame)
		follow_chain(walker, frame->step, chain, end);
}

/*
 * Unwinds the copy of the stack by the call frame information, and changes to the
 * chain of return addresses from @chain to @end: under -g as soon as that is right,
 * and otherwise where the copy or the information ends.
 */
static void walk_stack(struct walker *walker, struct machine *m, const uint64_t *chain,
		       const uint64_t *end)
{
	uint64_t pc = m->sample->regs[m->position[PC_POSITION]];
	const struct step *step;

	for (bool interrupted = true;; interrupted = step->signal) {
		const struct frame *frame = add_user_frame(walker, pc);

		step = frame ? frame->step : NULL;
		if (!frame || (step && step->outermost))
			return;
		if (!step || !find_cfa(m, step))
			break;
		if (chain == end || !chain_goes_on_here(m, step)) {
			if (!step_out(m, step, interrupted, &pc))
				break;
		} else if (walker->call_graph == CALL_GRAPH_DWARF &&
			   step_out(m, step, interrupted, &pc) &&
			   read_base(m, BASE_FP, &m->chain_fp)) {
			chain++;
		} else {
			follow_chain(walker, step, chain, end);
			return;
		}
	}
	add_cut(walker);
	if (is_chain_fp(m))
		follow_chain(walker, NULL, chain, end);
}

static void walk_callers(struct walker *walker, const struct pfmon_sample *sample)
{
	const uint64_t *next = sample->chain, *end = next + sample->chain_length;
	struct machine m;

	for (; next < end && *next != PERF_CONTEXT_USER; next++)
		if (*next < PERF_CONTEXT_MAX && walker->nr_frames < MAX_FRAMES / 2)
			add_frame(walker, find_frame(walker, *next - !!walker->nr_frames,
						     KERNEL_VERSION));
	if (sample->kernel && !walker->nr_frames) {
		add_frame(walker, find_frame(walker, sample->ip, KERNEL_VERSION));
		add_cut(walker);
	}
	/* After the marker comes the interrupted address, unless this is a kernel thread. */
	next += next < end;
	if (machine_init(&m, walker, sample))
		walk_stack(walker, &m, next + (next < end), end);
	else if (next < end)
		walk_chain(walker, *next, next + 1, end);
	else if (!sample->kernel)
		walk_chain(walker, sample->ip, end, end);
}

static inline uint32_t find_stack(struct walker *walker)
{
	size_t nr = walker->nr_frames, shared = MIN(nr, walker->last_depth), depth = 0;
	uint32_t stack;

	while (depth < shared && walker->last_sites[depth] == walker->sites[nr - 1 - depth])
		depth++;
	for (stack = depth ? walker->last_stacks[depth - 1] : EMPTY_STACK; depth < nr; depth++) {
		walker->last_sites[depth] = walker->sites[nr - 1 - depth];
		stack = profile_stack(walker->profile, stack, walker->last_sites[depth]);
		walker->last_stacks[depth] = stack;
	}
	walker->last_depth = nr;
	return stack;
}

uint32_t walker_stack(struct walker *walker, const struct space *space,
		      const struct pfmon_sample *sample)
{
	walker->space = space;
	walker->version = space->version;
	walker->nr_frames = 0;
	if (walker->call_graph != CALL_GRAPH_NONE)
		walk_callers(walker, sample);
	else if (sample->kernel)
		add_frame(walker, find_frame(walker, sample->ip, KERNEL_VERSION));
	else
		add_user_frame(walker, sample->ip);

	return find_stack(walker);
}
