// SPDX-License-Identifier: MIT
/* Puts loops from the machine code and inlined functions from DWARF into one nest. */
#include <stdlib.h>

#include "describe.h"
#include "flow.h"

/* Where a loop is in the source: at its controlling branch. */
struct loop_source {
	bool known;
	size_t depth;		/* of inlining */
	Dwarf_Die function;	/* the innermost there */
	const char *file;
	unsigned int line;
};

struct state {
	const struct binary *binary;
	struct debuginfo *info;
	/* Sites come in order of address, so one function is kept at a time. */
	struct flow flow;
	struct loop_source *sources;
	uint64_t flow_start;
};

static void *open_state(const struct binary *binary)
{
	struct state *state = xcalloc(1, sizeof(*state));

	state->binary = binary;
	state->info = debuginfo_open(binary);
	return state;
}

static void close_state(void *data)
{
	struct state *state = data;

	debuginfo_close(state->info);
	flow_free(&state->flow);
	free(state->sources);
	free(state);
}

/* Does the last instruction of @block decide whether its loop goes round again? */
static bool controls_loop(const struct flow *flow, const struct block *block, bool exits_only)
{
	for (size_t i = 0; i < block->nr_successors; i++) {
		uint32_t next = block->successors[i];

		if (!flow_in_loop(flow, next, block->loop) ||
		    (!exits_only && next == flow->loops[block->loop].header))
			return true;
	}
	return false;
}

/*
 * Compilers give the branch that ends a loop the line of its "for" or "do". A
 * "break" is further down, and a test in an inlined function is deeper.
 */
static void offer_branch(struct state *state, const struct block *block)
{
	struct loop_source *source = &state->sources[block->loop];
	struct origin origin;

	debuginfo_origin(state->info, block->last, &origin);
	if (!origin.file || (source->file && (origin.depth > source->depth ||
					      (origin.depth == source->depth &&
					       origin.line >= source->line))))
		return;
	*source = (struct loop_source){ .depth = origin.depth, .file = origin.file,
					.line = origin.line };
	if (origin.depth)
		source->function = origin.functions[origin.depth - 1];
}

static void read_function(struct state *state, const struct symbol *symbol, struct origin *origin)
{
	struct code_range whole = { symbol->start, symbol->end }, *ranges = NULL;
	struct flow *flow = &state->flow;
	size_t nr = 0;

	if (origin->depth)
		ranges = debuginfo_ranges(state->info, origin->functions, &nr);
	flow_free(flow);
	flow_decode(flow, state->binary, ranges ?: &whole, ranges ? nr : 1);
	flow_find_loops(flow);
	free(ranges);
	free(state->sources);
	state->sources = xcalloc(flow->nr_loops, sizeof(*state->sources));
	state->flow_start = symbol->start;

	/* A way back to the top counts only for a loop that has no way out of its own. */
	for (int exits_only = 1; exits_only >= 0; exits_only--) {
		for (size_t i = 0; i < flow->nr_blocks; i++) {
			const struct block *block = &flow->blocks[i];

			if (block->loop != NONE && !state->sources[block->loop].known &&
			    controls_loop(flow, block, exits_only))
				offer_branch(state, block);
		}
		for (size_t i = 0; i < flow->nr_loops; i++)
			state->sources[i].known = state->sources[i].file;
	}
}

struct nest {
	struct state *state;
	struct origin origin;
	size_t depth;		/* of the functions that are in scopes already */
	struct scope *scopes;
	size_t nr;
	const char *function;	/* the name of the innermost of those */
};

static void add_functions(struct nest *nest, size_t depth)
{
	for (; nest->depth < depth && nest->depth < nest->origin.depth; nest->depth++) {
		struct scope *scope = nest->depth ? &nest->scopes[nest->nr++] : nest->scopes;

		if (nest->depth)
			*scope = (struct scope){ .kind = LEVEL_INLINE, .name = intern("[inlined]") };
		debuginfo_name(nest->state->info, &nest->origin.functions[nest->depth], scope);
		nest->function = scope->name;
	}
}

static void add_loop(struct nest *nest, uint32_t loop)
{
	struct state *state = nest->state;
	struct loop_source *source = &state->sources[loop];
	struct scope scope = { .kind = LEVEL_LOOP, .name = nest->scopes[0].name }, *outer;

	if (source->depth)
		debuginfo_name(state->info, &source->function, &scope);
	/* An instruction from outside the loop's function can have been moved into it. */
	if (source->depth && source->depth <= nest->origin.depth &&
	    source->function.addr == nest->origin.functions[source->depth - 1].addr)
		add_functions(nest, source->depth);
	scope.file = source->file;
	scope.line = source->line;
	scope.address = state->flow.blocks[state->flow.loops[loop].header].start;

	/* The compiler can make a nest of what was written as one loop. */
	outer = &nest->scopes[nest->nr - 1];
	if (outer->kind != LEVEL_LOOP || !scope.file || outer->file != scope.file ||
	    outer->line != scope.line)
		nest->scopes[nest->nr++] = scope;
}

static void add_loops(struct nest *nest, uint64_t address, const struct symbol *symbol)
{
	struct state *state = nest->state;
	uint32_t block = flow_block(&state->flow, address), loops[MAX_LOOP_DEPTH];
	size_t nr = 0;

	if (block == NONE && (!state->sources || state->flow_start != symbol->start)) {
		read_function(state, symbol, &nest->origin);
		block = flow_block(&state->flow, address);
	}
	if (block == NONE)
		return;
	for (uint32_t loop = state->flow.blocks[block].loop; loop != NONE;
	     loop = state->flow.loops[loop].parent)
		loops[nr++] = loop;
	while (nr)
		add_loop(nest, loops[--nr]);
}

static size_t describe(struct state *state, uint64_t address, const struct symbol *symbol,
		       struct scope *scopes, bool find_loops)
{
	struct nest nest = { .state = state, .scopes = scopes, .nr = 1, .function = scopes->name };

	debuginfo_origin(state->info, address, &nest.origin);
	add_functions(&nest, 1);
	if (find_loops && symbol->name != linkage_table_name)
		add_loops(&nest, address, symbol);
	add_functions(&nest, MAX_INLINING);
	if (nest.origin.file)
		scopes[nest.nr++] = (struct scope){ .kind = LEVEL_LINE, .name = nest.function,
			.file = nest.origin.file, .line = nest.origin.line, .address = address };
	return nest.nr;
}

static size_t without_loops(void *state, uint64_t address, const struct symbol *symbol,
			    struct scope *scopes)
{
	return describe(state, address, symbol, scopes, false);
}

static size_t with_loops(void *state, uint64_t address, const struct symbol *symbol,
			 struct scope *scopes)
{
	return describe(state, address, symbol, scopes, true);
}

static const char *loops_caveat(const struct binary *binary)
{
	return flow_can_decode(binary) ? NULL :
	       "loops are found only in x86-64 and arm64 code; elsewhere their samples go to the function";
}

const struct describer describe_lines = { open_state, without_loops, close_state, NULL };
const struct describer describe_loops = { open_state, with_loops, close_state, loops_caveat };
