// SPDX-License-Identifier: GPL-2.0
/* Making, charging and mapping rings. */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/sched/user.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "notify.h"
#include "ring.h"
#include "sysctl.h"

#define PAGE_WORDS	(PAGE_SIZE / sizeof(u64))
#define FAULT_PAGES	16
/* Freeing a longer run costs the caller more than waking a worker does. */
#define MAX_QUICK_PAGES	64

int pfm_rings_init(struct pfm_context *ctx, const struct pfm_create *arg)
{
	struct pfm_sampling *sampling = &ctx->sampling;
	u64 words = (u64)arg->ring_pages * PAGE_WORDS;
	u32 wakeup = DIV_ROUND_UP_ULL(arg->wakeup_bytes, sizeof(u64));

	if (!arg->ring_pages)
		return (arg->wakeup_bytes && !ctx->signal) ||
		       arg->flags & PFM_FL_TRACE_SLICES ? -EINVAL : 0;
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

static LLIST_HEAD(discarded);

static void release(struct pfm_ring *ring)
{
	if (is_vmalloc_addr(ring->data))
		vfree(ring->data);
	else
		free_pages((unsigned long)ring->data, get_order((ring->mask + 1) * sizeof(u64)));
	free_page((unsigned long)ring->control);
	kfree(ring);
}

static void free_discarded(struct work_struct *unused)
{
	struct pfm_ring *ring, *next;

	llist_for_each_entry_safe(ring, next, llist_del_all(&discarded), discarded)
		release(ring);
}

static DECLARE_WORK(freeing, free_discarded);

void pfm_rings_exit(void)
{
	flush_work(&freeing);
}

/* One run of pages is far cheaper to get and to free, but not worth waiting for. */
static void *allocate_data(size_t size)
{
	gfp_t gfp = PFM_GFP_LARGE | __GFP_ZERO;

	return (void *)__get_free_pages(gfp & ~__GFP_RECLAIM, get_order(size)) ?: __vmalloc(size, gfp);
}

static void destroy(struct pfm_ring *ring, unsigned long pages)
{
	atomic_long_sub(pages, &ring->user->locked_vm);
	free_uid(ring->user);
	if (pages - 1 <= MAX_QUICK_PAGES && !is_vmalloc_addr(ring->data)) {
		release(ring);
		return;
	}
	llist_add(&ring->discarded, &discarded);
	queue_work(system_dfl_wq, &freeing);
}

static struct pfm_ring *create(unsigned long pages)
{
	struct pfm_ring *ring = kzalloc(sizeof(*ring), GFP_KERNEL_ACCOUNT);
	size_t size = (pages - 1) * PAGE_SIZE;

	if (!ring)
		return ERR_PTR(-ENOMEM);
	if (!charge(current_user(), pages)) {
		kfree(ring);
		return ERR_PTR(-EPERM);
	}
	ring->user = get_current_user();
	ring->mask = size / sizeof(u64) - 1;
	/* So that closed rings, which are no longer charged, cannot pile up. */
	flush_work(&freeing);
	ring->control = (void *)get_zeroed_page(PFM_GFP_LARGE);
	ring->data = ring->control ? allocate_data(size) : NULL;
	if (!ring->data) {
		destroy(ring, pages);
		return ERR_PTR(-ENOMEM);
	}
	ring->control->data_offset = PAGE_SIZE;
	ring->control->data_size = size;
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

static unsigned long frame_of(const struct pfm_ring *ring, unsigned long page)
{
	void *address = page ? ring->data + (page - 1) * PAGE_WORDS : (void *)ring->control;

	return is_vmalloc_addr(address) ? vmalloc_to_pfn(address) : PHYS_PFN(__pa(address));
}

/*
 * Pages are mapped as the reader comes to them, since most rings of a large machine
 * stay nearly empty. They need no references: the mapping holds the file, and so the ring.
 */
static vm_fault_t fault(struct vm_fault *vmf)
{
	struct vm_area_struct *vma = vmf->vma;
	const struct pfm_ring *ring = vma->vm_private_data;
	unsigned long page = vmf->pgoff % ((ring->mask + 1) / PAGE_WORDS + 1);
	unsigned long address = vmf->address, end = min(address + FAULT_PAGES * PAGE_SIZE, vma->vm_end);
	vm_fault_t result = vmf_insert_pfn(vma, address, frame_of(ring, page));

	while (result == VM_FAULT_NOPAGE && (address += PAGE_SIZE) < end)
		if (vmf_insert_pfn(vma, address, frame_of(ring, ++page)) != VM_FAULT_NOPAGE)
			break;
	return result;
}

static const struct vm_operations_struct mapping_operations = {
	.fault = fault,
};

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
	vm_flags_set(vma, VM_PFNMAP | VM_IO | VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_private_data = READ_ONCE(sampling->rings[index]);
	vma->vm_ops = &mapping_operations;
	return 0;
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
