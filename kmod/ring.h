/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring of records, mapped by its reader. There is one writer at a time: the
 * CPU that it belongs to, or that owns the context's only target. All sizes
 * and positions here are in words.
 */
#ifndef PFM_RING_H
#define PFM_RING_H

#include "context.h"

struct pfm_ring {
	u64 *data;
	u64 mask;
	u64 head;		/* ours: the reader can scribble on the mapped one */
	u64 woken_at;
	struct perf_event_mmap_page *control;
	struct user_struct *user;
	struct llist_node discarded;
};

struct pfm_record {
	u64 *data;
	u64 mask;
	u64 at;
	u64 used;		/* by the records before it */
	struct pfm_ring *ring;
};

void pfm_ring_wake(struct pfm_context *ctx, struct pfm_ring *ring);

static __always_inline u64 pfm_ring_used(const struct pfm_ring *ring)
{
	return READ_ONCE(ring->head) - READ_ONCE(ring->control->data_tail) / sizeof(u64);
}

/* Begin a record of at most @words, header included. Fails if there is no room. */
static __always_inline bool pfm_record_begin(struct pfm_record *record, struct pfm_context *ctx,
					     struct pfm_cpu *cpu, unsigned int words)
{
	struct pfm_ring *ring =
		READ_ONCE(ctx->sampling.rings[ctx->sampling.nr_rings > 1 ? cpu->id : 0]);

	if (unlikely(!ring))
		return false;
	/* The branch on the tail orders our stores after the reader's release of it. */
	record->used = pfm_ring_used(ring);
	if (unlikely(record->used > ring->mask + 1 - words)) {
		if (ring->woken_at != ring->head)
			pfm_ring_wake(ctx, ring);
		return false;
	}
	record->ring = ring;
	record->data = ring->data;
	record->mask = ring->mask;
	record->at = ring->head + 1;
	return true;
}

static __always_inline u64 *pfm_record_next(struct pfm_record *record)
{
	return &record->data[record->at++ & record->mask];
}

static __always_inline void pfm_record_put(struct pfm_record *record, u64 word)
{
	*pfm_record_next(record) = word;
}

static __always_inline void pfm_record_put_pair(struct pfm_record *record, u32 first, u32 second)
{
	u32 *halves = (u32 *)pfm_record_next(record);

	halves[0] = first;
	halves[1] = second;
}

static __always_inline void pfm_record_end(struct pfm_record *record, struct pfm_context *ctx,
					   u32 type, u16 misc)
{
	struct pfm_ring *ring = record->ring;
	u64 words = record->at - ring->head;

	*(struct perf_event_header *)&record->data[ring->head & record->mask] =
		(struct perf_event_header){ type, misc, words * sizeof(u64) };
	WRITE_ONCE(ring->head, record->at);
	/* Pairs with the reader's acquiring load of data_head. */
	smp_store_release(&ring->control->data_head, record->at * sizeof(u64));
	if (unlikely(record->at - ring->woken_at >= ctx->sampling.wakeup_words) &&
	    record->used + words >= ctx->sampling.wakeup_words)
		pfm_ring_wake(ctx, ring);
}

int pfm_rings_init(struct pfm_context *ctx, const struct pfm_create *arg);
void pfm_rings_destroy(struct pfm_context *ctx);
int pfm_rings_map(struct pfm_context *ctx, struct vm_area_struct *vma);
bool pfm_rings_ready(struct pfm_context *ctx);
void pfm_rings_exit(void);

#endif
