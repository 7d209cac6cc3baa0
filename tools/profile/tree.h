/* SPDX-License-Identifier: MIT */
/* A profile added up by scope, in one of three shapes. Every view shows one of these. */
#ifndef PFMON_PROFILE_TREE_H
#define PFMON_PROFILE_TREE_H

#include "analysis.h"

enum shape {
	SHAPE_FLAT,		/* every scope once, under the root */
	SHAPE_TOP_DOWN,		/* callers above what they call and contain */
	SHAPE_BOTTOM_UP,	/* each scope's own cost, split among its callers */
	NR_SHAPES
};

#define ROOT 0

struct node {
	uint32_t parent, scope;
	uint32_t first_child, next_sibling;	/* heaviest first; ROOT ends the list */
	uint32_t last_stack;			/* the one that was added to it last */
};

struct tree {
	struct node *nodes;
	size_t nr_nodes, nr_events;
	uint64_t *values;
	struct map index;
};

/* A node has a value for each event, then the samples of the sorting one; itself, and in total. */
static inline uint64_t *tree_self(const struct tree *tree, uint32_t node)
{
	return tree->values + (size_t)node * 2 * (tree->nr_events + 1);
}

static inline uint64_t *tree_total(const struct tree *tree, uint32_t node)
{
	return tree_self(tree, node) + tree->nr_events + 1;
}

/* Sorted by @event: by its own share in a flat tree, and by the total in the others. */
void tree_build(struct tree *tree, const struct analysis *analysis, enum shape shape,
		enum level level, size_t event);
void tree_free(struct tree *tree);

/* The node after @node, depth first, or ROOT. With @skip, not one below it. Keeps *@depth. */
uint32_t tree_next(const struct tree *tree, uint32_t node, bool skip, int *depth);

#endif
