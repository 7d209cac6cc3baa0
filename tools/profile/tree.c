// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "tree.h"

struct builder {
	struct tree *tree;
	const struct analysis *analysis;
	enum shape shape;
	enum level level;
	size_t event;
	const char *cut;
	size_t nr_scopes;
	uint32_t scopes[MAX_DEPTH * MAX_SCOPES];	/* of one stack, outermost first */
};

static const char *function_at(const struct analysis *analysis, uint32_t site)
{
	return analysis->scopes[analysis->paths[analysis->places[site].first]].name;
}

/*
 * The C library is often built without frame pointers, which cuts every stack
 * in its start-up code. Nothing is missing there that anybody would look for.
 */
static bool starts_thread(const struct analysis *analysis, const uint32_t *sites, size_t nr)
{
	static const char *const starts[] = { "start_thread", "__libc_start_call_main",
					      "__libc_start_main", "__libc_start_main_impl" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strcmp(function_at(analysis, sites[nr - 1]), starts[i]))
			return true;
	return nr > 1 && !strcmp(function_at(analysis, sites[nr - 2]), "main");
}

static void add_scope(struct builder *b, uint32_t scope)
{
	if (b->level >= LEVEL_FUNCTION || !b->nr_scopes || b->scopes[b->nr_scopes - 1] != scope)
		b->scopes[b->nr_scopes++] = scope;
}

static bool is_shown(const struct builder *b, enum level kind, bool innermost)
{
	if (b->shape == SHAPE_TOP_DOWN)
		return kind <= b->level && (kind != LEVEL_LINE || innermost);
	return kind == b->level || (b->level == LEVEL_INLINE && kind == LEVEL_FUNCTION);
}

static void add_frame(struct builder *b, uint32_t site, bool innermost)
{
	const struct place *place = &b->analysis->places[site];
	const uint32_t *path = &b->analysis->paths[place->first];
	size_t before = b->nr_scopes;

	if (b->level < LEVEL_FUNCTION) {
		add_scope(b, b->level == LEVEL_OBJECT ? place->object : place->file);
		return;
	}
	for (size_t i = 0; i < place->nr; i++)
		if (is_shown(b, b->analysis->scopes[path[i]].kind, innermost))
			add_scope(b, path[i]);
	/* Outside any loop, or without a line, the function stands in. */
	if (b->nr_scopes == before)
		add_scope(b, path[0]);
}

static void list_scopes(struct builder *b, uint32_t stack)
{
	const struct stack *stacks = b->analysis->profile->stacks;
	uint32_t sites[MAX_DEPTH];
	size_t nr = 0;

	for (; stack != EMPTY_STACK; stack = stacks[stack].parent)
		sites[nr++] = stacks[stack].site;
	if (nr > 1 && function_at(b->analysis, sites[nr - 1]) == b->cut &&
	    starts_thread(b->analysis, sites, nr - 1))
		nr--;
	b->nr_scopes = 0;
	while (nr--)
		add_frame(b, sites[nr], nr == 0);
}

static uint32_t add_node(struct tree *tree, uint32_t parent, uint32_t scope)
{
	tree->values = array_grow(tree->values, tree->nr_nodes,
				  2 * (tree->nr_events + 1) * sizeof(*tree->values));
	*array_push(tree->nodes, tree->nr_nodes) = (struct node){ .parent = parent, .scope = scope };
	return tree->nr_nodes - 1;
}

static uint32_t find_child(struct tree *tree, uint32_t parent, uint32_t scope)
{
	uint32_t *number = map_value(&tree->index, parent, scope);

	if (!*number)
		*number = add_node(tree, parent, scope);
	return *number;
}

static void add_values(const struct tree *tree, uint64_t *to, const uint64_t *values)
{
	for (size_t i = 0; i <= tree->nr_events; i++)
		to[i] += values[i];
}

static void add_stack(struct builder *b, uint32_t stack, const uint64_t *values)
{
	struct tree *tree = b->tree;
	uint32_t node = ROOT;

	list_scopes(b, stack);
	add_values(tree, tree_total(tree, ROOT), values);
	for (size_t i = 0; i < b->nr_scopes; i++) {
		size_t at = b->shape == SHAPE_BOTTOM_UP ? b->nr_scopes - 1 - i : i;

		node = find_child(tree, b->shape == SHAPE_FLAT ? ROOT : node, b->scopes[at]);
		if (at == b->nr_scopes - 1)
			add_values(tree, tree_self(tree, node), values);
		/* A recursive function is in the stack many times, but has its samples once. */
		if (tree->nodes[node].last_stack != stack)
			add_values(tree, tree_total(tree, node), values);
		tree->nodes[node].last_stack = stack;
	}
}

static int lightest_first(const void *a, const void *b, void *data)
{
	const struct builder *builder = data;
	const struct tree *tree = builder->tree;
	uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;

	/* Ties go by the other events, and in a flat tree then by the totals. */
	for (int total = builder->shape != SHAPE_FLAT; total <= 1; total++) {
		const uint64_t *left = total ? tree_total(tree, x) : tree_self(tree, x);
		const uint64_t *right = total ? tree_total(tree, y) : tree_self(tree, y);

		if (left[builder->event] != right[builder->event])
			return left[builder->event] < right[builder->event] ? -1 : 1;
		for (size_t i = 0; i < tree->nr_events; i++)
			if (left[i] != right[i])
				return left[i] < right[i] ? -1 : 1;
	}
	return x < y ? 1 : -1;
}

static void link_children(struct builder *b)
{
	struct tree *tree = b->tree;
	size_t nr = tree->nr_nodes - 1;
	uint32_t *order = xcalloc(nr, sizeof(*order));

	for (size_t i = 0; i < nr; i++)
		order[i] = i + 1;
	qsort_r(order, nr, sizeof(*order), lightest_first, b);
	for (size_t i = 0; i < nr; i++) {
		struct node *node = &tree->nodes[order[i]];

		node->next_sibling = tree->nodes[node->parent].first_child;
		tree->nodes[node->parent].first_child = order[i];
	}
	free(order);
}

void tree_build(struct tree *tree, const struct analysis *analysis, enum shape shape,
		enum level level, size_t event)
{
	const struct profile *profile = analysis->profile;
	size_t width = profile->about.nr_events + 1;
	uint64_t *by_stack = xcalloc(profile->nr_stacks, width * sizeof(*by_stack));
	bool *sampled = xcalloc(profile->nr_stacks, sizeof(*sampled));
	struct builder *b = xcalloc(1, sizeof(*b));

	*tree = (struct tree){ .nr_events = profile->about.nr_events };
	b->tree = tree;
	b->analysis = analysis;
	b->shape = shape;
	b->level = level;
	b->event = event;
	b->cut = intern(LABEL_CUT);
	add_node(tree, ROOT, 0);
	for (size_t i = 0; i < profile->nr_tallies; i++) {
		const struct tally *tally = &profile->tallies[i];

		by_stack[tally->stack * width + tally->event] += tally->value;
		if (tally->event == event || !profile->sampling[event].period)
			by_stack[tally->stack * width + width - 1] += tally->samples;
		sampled[tally->stack] = true;
	}
	for (size_t stack = 1; stack < profile->nr_stacks; stack++)
		if (sampled[stack])
			add_stack(b, stack, &by_stack[stack * width]);
	map_free(&tree->index);
	link_children(b);
	free(by_stack);
	free(sampled);
	free(b);
}

void tree_free(struct tree *tree)
{
	free(tree->nodes);
	free(tree->values);
}

uint32_t tree_next(const struct tree *tree, uint32_t node, bool skip, int *depth)
{
	if (!skip && tree->nodes[node].first_child != ROOT) {
		++*depth;
		return tree->nodes[node].first_child;
	}
	for (; node != ROOT && tree->nodes[node].next_sibling == ROOT; --*depth)
		node = tree->nodes[node].parent;
	return tree->nodes[node].next_sibling;
}
