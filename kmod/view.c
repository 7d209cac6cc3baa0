// SPDX-License-Identifier: GPL-2.0
/*
 * The page through which a thread reads its counters without a system call. It
 * is live only while that thread counts, and is written only on its CPU.
 */
#include <linux/rculist.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "follow.h"
#include "pmu/user.h"
#include "scrub.h"
#include "switch.h"
#include "thread.h"
#include "view.h"

struct pfm_viewer {
	struct pfm_view *view;
	struct task_struct *thread;
	struct mm_struct *mm;
	atomic_t mappings;		/* in @mm; mremap() has two for a moment */
	int hooked;			/* it is a user of pfm_view_hooks */
	struct list_head node;		/* while there are any */
	struct rcu_head rcu;
};

static DEFINE_SPINLOCK(viewers_lock);
static LIST_HEAD(viewers);
static int allowed;

static void refresh_cpu(void *unused)
{
	irq_work_queue(&this_cpu_ptr(&pfm_cpus)->refresh);
}

/* A thread that is never switched out would otherwise keep its view as it is. */
static void set_allowed(bool now)
{
	if (xchg(&allowed, now) != now)
		on_each_cpu(refresh_cpu, NULL, true);
}

/* Follow the kernel's own switch for reads from user mode. Sleeps. */
void pfm_view_update_allowed(void)
{
	bool now = pmu_user_allowed();

	if (now)
		pfm_follow_expect_readers();
	set_allowed(now);
}

void pfm_view_withdraw(struct pfm_target *target)
{
	WRITE_ONCE(target->view->flags, 0);
	WRITE_ONCE(target->view->seq, target->view->seq + 1);
}

/* What to add to a counter that the driver last saw when its PMD had counted @count. */
static __always_inline u64 offset_of(const struct perf_event *event, u64 count, u8 width)
{
	return count - sign_extend64(local64_read(&event->hw.prev_count), width - 1);
}

/* For a slot that has been folded since its reload, in an interrupt of user mode. */
void pfm_view_reloaded(struct pfm_target *target, const struct pfm_slot *slot)
{
	u64 count = pfm_counter_at(target->state, slot)->count;
	struct pfm_view *view = target->view;

	view->pmds[slot->pmd].offset = offset_of(slot->event, count, pfm_pmu.width);
	WRITE_ONCE(view->seq, view->seq + 1);
}

/* An NMI that reloads a counter meanwhile finds the CPU busy, and has this done again. */
void pfm_view_publish(struct pfm_cpu *cpu, struct pfm_target *target)
{
	struct pfm_set_state *state = target->state;
	struct pfm_view *view = target->view;
	u8 width = pfm_pmu.width;
	struct perf_event *event;
	struct pfm_slot *slot;
	u64 count, offset;
	typeof(&view->pmds[0]) pmd;
	int index;

	pfm_view_withdraw(target);
	if (!READ_ONCE(allowed))
		return;
	for (slot = target->chain; slot; slot = slot->next) {
		event = slot->event;
		index = pmu_user_index(event);
		if (event->hw.state || index < 0)
			return;
		do {
			count = local64_read(&event->count);
			offset = offset_of(event, count, width);
		} while (count != local64_read(&event->count));
		pmd = &view->pmds[slot->pmd];
		pmd->offset = pfm_counter_at(state, slot)->count - slot->base + offset;
		pmd->index = index;
	}
	if (!pmu_user_open())
		return;
	view->set = target->set->id;
	WRITE_ONCE(view->flags, (target->ctx->nr_sets == 1 ? PFM_VIEW_LIVE : PFM_VIEW_LIVE_SETS) |
				(pfm_context_status(target->ctx) ? PFM_VIEW_GAPS : 0));
}

/* For the time in which the set is not counting. */
static void note_counts(struct pfm_target *target, const struct pfm_set *set)
{
	const struct pfm_set_state *state = pfm_state_of(target, set);
	unsigned int pmd;

	for (pmd = 0; pmd < pmu_nr_regs(); pmd++)
		target->view->counts[set->id * pmu_nr_regs() + pmd] = state->counters[pmd].count;
}

/* For slots that have just been folded. One with a period shows only what is left of that. */
static __always_inline void restart_counters(struct pfm_target *target)
{
	u32 armed = target->state->armed;
	struct pfm_slot *slot;

	for (slot = target->chain; slot; slot = slot->next)
		if (!(armed & BIT(slot->pmd)))
			slot->base = pfm_slot_arm(slot->event, PFM_MAX_PERIOD);
}

/*
 * The thread can read any counter, and ours run on while it is away. So each
 * starts afresh, and those that nobody has count nothing.
 */
void pfm_view_open(struct pfm_cpu *cpu, struct pfm_target *target)
{
	struct pfm_target *other;

	for (other = cpu->targets; other; other = other->next) {
		if (other->activity != PFM_COUNTING)
			continue;
		if (unlikely(other != target)) {
			pfm_target_fold(cpu, other);
			if (other->view)
				pfm_view_withdraw(other);
		}
		restart_counters(other);
	}
	if (unlikely(pfm_idle_soiled_slots(cpu)) && !pfm_scrub(cpu)) {
		/* Wiping may work outside an NMI. */
		if (in_nmi())
			irq_work_queue(&cpu->refresh);
		return;
	}
	for (other = cpu->targets; other; other = other->next)
		if (other->view && other->activity == PFM_COUNTING)
			pfm_view_publish(cpu, other);
}

void pfm_view_close(struct pfm_cpu *cpu, struct pfm_target *target)
{
	struct pfm_target *other;

	pfm_view_withdraw(target);
	if (target->ctx->nr_sets > 1)
		note_counts(target, target->set);
	for (other = cpu->targets; other; other = other->next)
		if (other != target && other->view && other->activity == PFM_COUNTING)
			return;
	pmu_user_close();
}

void pfm_view_bind(struct pfm_cpu *cpu, struct pfm_target *target, void *unused)
{
	struct pfm_context *ctx = target->ctx;
	struct pfm_viewer *viewer = READ_ONCE(ctx->viewer);
	unsigned int i;

	BUILD_BUG_ON(sizeof(struct pfm_view) > SZ_4K);
	target->view = NULL;
	if (!viewer || !target->link || target->task != viewer->thread ||
	    target->task->mm != viewer->mm || !atomic_read(&viewer->mappings) ||
	    !READ_ONCE(viewer->hooked) ||
	    (ctx->sets[ctx->nr_sets - 1]->id + 1) * pmu_nr_regs() > PFM_VIEW_COUNTS)
		return;
	target->view = viewer->view;
	for (i = 0; ctx->nr_sets > 1 && i < ctx->nr_sets; i++)
		note_counts(target, ctx->sets[i]);
}

static void disturbed(void)
{
	struct pfm_cpu *cpu = this_cpu_ptr(&pfm_cpus);
	bool busy = READ_ONCE(cpu->busy);
	struct pfm_target *target;

	/* But for an NMI, we have called the driver ourselves, and a refresh might again. */
	if (busy && in_nmi()) {
		irq_work_queue(&cpu->refresh);
		return;
	}
	pfm_cpu_enter();
	for (target = cpu->targets; target; target = target->next) {
		if (!target->view || target->activity != PFM_COUNTING)
			continue;
		if (target->chain && pfm_slot_unsteady(target->chain->event)) {
			pfm_view_withdraw(target);
			irq_work_queue(&cpu->refresh);
		} else {
			pfm_view_publish(cpu, target);
		}
	}
	if (!busy)
		pfm_cpu_exit(cpu);
}

/*
 * The reader either saw a view that has since been withdrawn, or sees it
 * published anew here. Either way the sequence count makes it try again.
 */
static bool trapped(void)
{
	struct pfm_viewer *viewer;
	bool ours = false;

	rcu_read_lock();
	list_for_each_entry_rcu(viewer, &viewers, node)
		ours |= viewer->thread == current && viewer->mm == current->mm;
	rcu_read_unlock();
	if (ours)
		disturbed();
	return ours;
}

static int watch(void)
{
	static const struct pmu_user_watcher watcher = { disturbed, trapped };

	return pmu_user_watch(&watcher);
}

struct pfm_hooks pfm_view_hooks = PFM_HOOKS(pfm_view_hooks, watch, pmu_user_unwatch, NULL);

static void unhook(struct pfm_viewer *viewer)
{
	if (xchg(&viewer->hooked, false))
		pfm_hooks_put(&pfm_view_hooks);
}

/*
 * A view is bound only once the hooks are in place. They take the CPU hotplug
 * lock, which comes before mmap_lock, so this cannot be part of the mapping.
 * Returns whether there is anything new to bind.
 */
bool pfm_view_hook(struct pfm_context *ctx)
{
	struct pfm_viewer *viewer = READ_ONCE(ctx->viewer);

	if (!viewer || READ_ONCE(viewer->hooked) || !atomic_read(&viewer->mappings) ||
	    pfm_hooks_get(&pfm_view_hooks))
		return false;
	if (xchg(&viewer->hooked, true))
		pfm_hooks_put(&pfm_view_hooks);
	if (!atomic_read(&viewer->mappings))
		unhook(viewer);
	return true;
}

static void hook_before_user_mode(struct pfm_cpu *cpu, struct pfm_target *target, void *unused)
{
	if (target->link && target->task == current)
		pfm_thread_hold(target->link);
}

static void mapping_opens(struct vm_area_struct *vma)
{
	struct pfm_viewer *viewer = ((struct pfm_context *)vma->vm_private_data)->viewer;

	if (vma->vm_mm == viewer->mm)
		atomic_inc(&viewer->mappings);
}

static void mapping_closes(struct vm_area_struct *vma)
{
	struct pfm_context *ctx = vma->vm_private_data;
	struct pfm_viewer *viewer = ctx->viewer;

	if (vma->vm_mm != viewer->mm || !atomic_dec_and_test(&viewer->mappings))
		return;
	pfm_target_visit(&ctx->first, PFM_VISIT_CHANGE, pfm_view_bind, NULL);
	spin_lock(&viewers_lock);
	list_del_rcu(&viewer->node);
	spin_unlock(&viewers_lock);
	pmu_user_unmap(viewer->mm);
	unhook(viewer);
}

/* A fork leaves the child's page tables empty here. It gets zeroes: a view that is never live. */
static vm_fault_t fault(struct vm_fault *vmf)
{
	struct pfm_viewer *viewer = ((struct pfm_context *)vmf->vma->vm_private_data)->viewer;

	if (vmf->vma->vm_mm != viewer->mm) {
		vmf->page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
		return vmf->page ? 0 : VM_FAULT_OOM;
	}
	vmf->page = virt_to_page(viewer->view);
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct mapping_operations = {
	.open = mapping_opens,
	.close = mapping_closes,
	.fault = fault,
};

static void destroy(struct pfm_viewer *viewer)
{
	free_page((unsigned long)viewer->view);
	put_task_struct(viewer->thread);
	mmdrop(viewer->mm);
	kfree_rcu(viewer, rcu);
}

void pfm_view_destroy(struct pfm_context *ctx)
{
	if (ctx->viewer)
		destroy(ctx->viewer);
}

static struct pfm_viewer *create(void)
{
	struct pfm_viewer *viewer = kzalloc(sizeof(*viewer), GFP_KERNEL_ACCOUNT);

	if (!viewer)
		return NULL;
	viewer->thread = get_task_struct(current);
	viewer->mm = current->mm;
	mmgrab(viewer->mm);
	atomic_set(&viewer->mappings, 1);
	viewer->view = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (!viewer->view) {
		destroy(viewer);
		return NULL;
	}
	viewer->view->shift = 64 - pfm_pmu.width;
	return viewer;
}

static int adopt(struct pfm_context *ctx, struct vm_area_struct *vma)
{
	struct pfm_viewer *viewer = create();
	int err;

	if (!viewer)
		return -ENOMEM;
	/* Now, so that the first read takes no fault. */
	err = vm_insert_page(vma, vma->vm_start, virt_to_page(viewer->view)) ?:
	      pmu_user_map(vma->vm_mm);
	if (!err && cmpxchg(&ctx->viewer, NULL, viewer)) {
		pmu_user_unmap(vma->vm_mm);
		err = -EBUSY;
	}
	if (err)
		destroy(viewer);
	return err;
}

/* Under mmap_lock, and so not under the context's mutex. A context has one view in its life. */
int pfm_view_map(struct pfm_context *ctx, struct vm_area_struct *vma)
{
	int err;

	if (ctx->flags & (PFM_FL_INHERIT | PFM_FL_SYSTEM_WIDE) || vma_pages(vma) != 1 ||
	    vma->vm_flags & VM_WRITE)
		return -EINVAL;
	if (!pmu_user_allowed())
		return -EOPNOTSUPP;
	set_allowed(true);

	vm_flags_clear(vma, VM_MAYWRITE);
	vm_flags_set(vma, VM_WIPEONFORK | VM_DONTEXPAND | VM_DONTDUMP);
	err = adopt(ctx, vma);
	if (err)
		return err;
	vma->vm_ops = &mapping_operations;
	vma->vm_private_data = ctx;
	spin_lock(&viewers_lock);
	list_add_rcu(&ctx->viewer->node, &viewers);
	spin_unlock(&viewers_lock);
	/* If it is not loaded yet, the load does that. */
	pfm_target_visit(&ctx->first, PFM_VISIT_CHANGE, hook_before_user_mode, NULL);
	return 0;
}
