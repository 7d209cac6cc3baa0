// SPDX-License-Identifier: GPL-2.0
/* Making, charging and mapping rings. */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/sched/user.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "notify.h"
#include "ring.h"
#include "sysctl.h"

#define PAGE_WORDS	(PAGE_SIZE / sizeof(u64))

int pfm_rings_init(struct pfm_context *ctx, const struct pfm_create *arg)
{
	struct pfm_sampling *sampling = &ctx->sampling;
	u64 words = (u64)arg->ring_pages * PAGE_WORDS;
	u32 wakeup = DIV_ROUND_UP_ULL(arg->wakeup_bytes, sizeof(u64));

	if (!arg->ring_pages)
		return arg->wakeup_bytes || arg->flags & PFM_FL_TRACE_SLICES ? -EINVAL : 0;
	if (arg->ring_pages > PFM_MAX_RING_PAGES)
		return -E2BIG;
	if (!is_power_of_2(arg->ring_pages) || words < sampling->max_words || wakeup > words)
		return -EINVAL;

	sampling->ring_pages = arg->ring_pages;
	/* A ring that has no room for another sample must count as ready. */
	sampling->wakeup_words = min_t(u64, wakeup ?: words / 2, words - sampling->max_words + 1);
	sampling->nr_rings = ctx->flags & PFM_FL_INHERIT ? nr_cpu_ids : 1;
	sampling->rings = kcalloc(sampling->nr_rings, sizeof(*sampling->rings), GFP_KERNEL_ACCOUNT);
	return sampling->rings ? 0 : -ENOMEM;
}

static bool charge(struct user_struct *user, unsigned long pages)
{
	unsigned long allowance = pfm_sysctl(PFM_SYSCTL_MLOCK_KB) >> (PAGE_SHIFT - 10);
	unsigned long limit = allowance * num_online_cpus() +
			      (rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT);

	if (atomic_long_add_return(pages, &user->locked_vm) <= limit || capable(CAP_IPC_LOCK))
		return true;
	atomic_long_sub(pages, &user->locked_vm);
	return false;
}

static void destroy(struct pfm_ring *ring, unsigned long pages)
{
	atomic_long_sub(pages, &ring->user->locked_vm);
	free_uid(ring->user);
	vfree(ring->control);
	kfree(ring);
}

static struct pfm_ring *create(unsigned long pages)
{
	struct pfm_ring *ring = kzalloc(sizeof(*ring), GFP_KERNEL_ACCOUNT);

	if (!ring)
		return ERR_PTR(-ENOMEM);
	if (!charge(current_user(), pages)) {
		kfree(ring);
		return ERR_PTR(-EPERM);
	}
	ring->user = get_current_user();
	ring->control = __vmalloc(pages * PAGE_SIZE, PFM_GFP_LARGE | __GFP_ZERO);
	if (!ring->control) {
		destroy(ring, pages);
		return ERR_PTR(-ENOMEM);
	}
	ring->control->data_offset = PAGE_SIZE;
	ring->control->data_size = (pages - 1) * PAGE_SIZE;
	ring->data = (u64 *)ring->control + PAGE_WORDS;
	ring->mask = (pages - 1) * PAGE_WORDS - 1;
	return ring;
}

void pfm_rings_destroy(struct pfm_context *ctx)
{
	struct pfm_sampling *sampling = &ctx->sampling;
	unsigned int i;

	for (i = 0; sampling->rings && i < sampling->nr_rings; i++)
		if (sampling->rings[i])
			destroy(sampling->rings[i], sampling->ring_pages + 1);
	kfree(sampling->rings);
}

/* In batches, which walk and lock the page tables once. */
static int insert_pages(struct vm_area_struct *vma, void *start, unsigned long pages)
{
	unsigned long done, count, i;
	struct page *batch[64];
	int err = 0;

	for (done = 0; done < pages && !err; done += ARRAY_SIZE(batch)) {
		count = min_t(unsigned long, pages - done, ARRAY_SIZE(batch));
		for (i = 0; i < count; i++)
			batch[i] = vmalloc_to_page(start + (done + i) * PAGE_SIZE);
		err = vm_insert_pages(vma, vma->vm_start + done * PAGE_SIZE, batch, &count);
	}
	return err;
}

/* Runs under mmap_lock, which commands take inside the context's mutex: so not under that. */
int pfm_rings_map(struct pfm_context *ctx, struct vm_area_struct *vma)
{
	struct pfm_sampling *sampling = &ctx->sampling;
	unsigned long pages = sampling->ring_pages + 1, index = vma->vm_pgoff / pages;
	struct pfm_ring *ring;

	if (index >= sampling->nr_rings || vma->vm_pgoff % pages || vma_pages(vma) != pages ||
	    !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	if (!READ_ONCE(sampling->rings[index])) {
		ring = create(pages);
		if (IS_ERR(ring))
			return PTR_ERR(ring);
		if (cmpxchg(&sampling->rings[index], NULL, ring))
			destroy(ring, pages);
	}
	ring = READ_ONCE(sampling->rings[index]);

	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	return insert_pages(vma, ring->control, pages);
}

bool pfm_rings_ready(struct pfm_context *ctx)
{
	struct pfm_ring *ring;
	unsigned int i;

	for (i = 0; i < ctx->sampling.nr_rings; i++) {
		ring = READ_ONCE(ctx->sampling.rings[i]);
		if (ring && pfm_ring_used(ring) >= ctx->sampling.wakeup_words)
			return true;
	}
	return false;
}

void pfm_ring_wake(struct pfm_context *ctx, struct pfm_ring *ring)
{
	ring->woken_at = ring->head;
	pfm_notify_ring(ctx);
}
