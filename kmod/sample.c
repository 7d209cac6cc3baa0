// SPDX-License-Identifier: GPL-2.0
/* A sample, as a PERF_RECORD_SAMPLE. All but the configuring may run in an NMI. */
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "sample.h"

#define WORD_FIELDS	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |	\
			 PERF_SAMPLE_TIME | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |	\
			 PERF_SAMPLE_PERIOD)

#define DEFAULT_FRAMES	127
#define KERNEL_FRAMES	64	/* they are gathered on the stack */

/* Both architectures chain frames like this. */
struct frame {
	unsigned long next;
	unsigned long return_address;
};

int pfm_sampling_configure(struct pfm_sampling *sampling, const struct pfm_create *arg)
{
	u64 type = arg->sample_type;
	unsigned int words = 1 + hweight64(type & WORD_FIELDS);

	if (type & ~(WORD_FIELDS | PERF_SAMPLE_READ | PFM_STACK_FIELDS) ||
	    (type && !arg->ring_pages) ||
	    arg->sample_regs_user & ~PMU_USER_REGS || arg->sample_stack_user % sizeof(u64) ||
	    !(type & PERF_SAMPLE_REGS_USER) != !arg->sample_regs_user ||
	    !(type & PERF_SAMPLE_STACK_USER) != !arg->sample_stack_user ||
	    (!(type & PERF_SAMPLE_CALLCHAIN) && arg->sample_max_stack))
		return -EINVAL;
	if (arg->sample_stack_user > PFM_MAX_STACK_COPY || arg->sample_max_stack > PFM_MAX_FRAMES)
		return -E2BIG;

	sampling->type = type;
	sampling->user_regs = arg->sample_regs_user;
	sampling->stack_bytes = arg->sample_stack_user;
	sampling->max_frames = arg->sample_max_stack ?: DEFAULT_FRAMES;
	if (type & PERF_SAMPLE_READ)
		words += 1 + pmu_nr_regs();
	if (type & PERF_SAMPLE_CALLCHAIN)
		words += 3 + sampling->max_frames;
	if (type & PERF_SAMPLE_REGS_USER)
		words += 1 + hweight64(sampling->user_regs);
	if (type & PERF_SAMPLE_STACK_USER)
		words += 2 + sampling->stack_bytes / sizeof(u64);
	if (arg->flags & PFM_FL_TRACE_SLICES)
		words = max_t(u32, words,
			      sizeof(struct pfm_slice_record) / sizeof(u64) + pmu_nr_regs());
	sampling->max_words = words;
	return 0;
}

/*
 * NULL in a kernel thread. Also during an exec, whose new program may be set-uid,
 * and after one that failed too late to go back, of which no tracepoint tells.
 */
struct pt_regs *pfm_sample_user_regs(const struct pfm_target *target)
{
	struct pt_regs *regs = task_pt_regs(current);

	if (current->flags & (PF_KTHREAD | PF_IO_WORKER) || !current->mm || current->in_execve ||
	    (target->link && target->exec_id != current->self_exec_id))
		return NULL;
	/* An NMI can come before the kernel's entry code has saved them. */
	return user_mode(regs) && instruction_pointer(regs) < TASK_SIZE_MAX ? regs : NULL;
}

struct pfm_sample_ids pfm_sample_current_ids(struct pfm_context *ctx)
{
	if (!pid_alive(current))
		return (struct pfm_sample_ids){ -1, -1 };
	return (struct pfm_sample_ids){ task_tgid_nr_ns(current, ctx->pid_ns),
					task_pid_nr_ns(current, ctx->pid_ns) };
}

static unsigned int put_kernel_chain(struct pfm_record *record, struct pt_regs *regs,
				     unsigned int room)
{
	unsigned long callers[KERNEL_FRAMES];
	unsigned int count = min(pmu_kernel_callers(regs, callers, KERNEL_FRAMES), room - 1), i;

	pfm_record_put(record, PERF_CONTEXT_KERNEL);
	pfm_record_put(record, instruction_pointer(regs));
	for (i = 0; i < count; i++)
		pfm_record_put(record, callers[i]);
	return 1 + count;
}

static __always_inline void put_user_chain(struct pfm_record *record, struct pt_regs *regs,
					   unsigned int room)
{
	struct frame __user *at = (struct frame __user *)frame_pointer(regs);
	struct frame frame;

	pfm_record_put(record, PERF_CONTEXT_USER);
	pfm_record_put(record, instruction_pointer(regs));
	/* No frame lies below the stack, and finding that out by a fault is slow. Go's straddle it. */
	if ((unsigned long)(at + 1) <= user_stack_pointer(regs))
		return;
	/* Only this call knows whether an NMI may touch user memory just now. */
	if (pmu_user_is_32bit(regs) || copy_from_user_nofault(&frame, at, sizeof(frame)))
		return;

	pagefault_disable();
	while (--room) {
		pfm_record_put(record, pmu_user_return_address(frame.return_address));
		/* Callers lie higher up, which also ends any cycle. */
		if (frame.next <= (unsigned long)at || frame.next % sizeof(long))
			break;
		at = (struct frame __user *)frame.next;
		if (!user_read_access_begin(at, sizeof(*at)))
			break;
		unsafe_get_user(frame.next, &at->next, fault);
		unsafe_get_user(frame.return_address, &at->return_address, fault);
		user_read_access_end();
	}
	pagefault_enable();
	return;
fault:
	user_read_access_end();
	pagefault_enable();
}

static __always_inline void put_chain(struct pfm_record *record, struct pt_regs *regs,
				      struct pt_regs *user, unsigned int room)
{
	u64 *count = pfm_record_next(record);
	u64 start = record->at;

	if (!user_mode(regs))
		room -= put_kernel_chain(record, regs, room);
	if (user && room)
		put_user_chain(record, user, room);
	*count = record->at - start;
}

static __always_inline void put_user_regs(struct pfm_record *record, struct pt_regs *user, u64 mask)
{
	unsigned int n;

	if (!user) {
		pfm_record_put(record, PERF_SAMPLE_REGS_ABI_NONE);
		return;
	}
	pfm_record_put(record, pmu_user_is_32bit(user) ? PERF_SAMPLE_REGS_ABI_32 :
							 PERF_SAMPLE_REGS_ABI_64);
	pfm_for_each_bit(n, mask)
		pfm_record_put(record, pmu_user_reg(user, n));
}

/* In pieces that end with a page, so that a fault costs only what lies beyond it. */
static __always_inline void put_user_stack(struct pfm_record *record, struct pt_regs *user,
					   unsigned long size)
{
	unsigned long from, to, piece, done;

	pfm_record_put(record, user ? size : 0);
	if (!user)
		return;
	for (done = 0; done < size; done += piece) {
		from = user_stack_pointer(user) + done;
		to = (record->at * sizeof(u64) + done) & (record->mask * sizeof(u64) + 7);
		piece = min(size - done, PAGE_SIZE - max(offset_in_page(from), offset_in_page(to)));
		if (copy_from_user_nofault((void *)record->data + to, (void __user *)from, piece))
			break;
	}
	record->at += size / sizeof(u64);
	pfm_record_put(record, done);
}

/* Takes and returns the position, so that the caller's record can stay in registers. */
u64 pfm_sample_put_stacks(struct pfm_ring *ring, u64 at, const struct pfm_target *target,
			  struct pt_regs *regs)
{
	struct pfm_record record = { .data = ring->data, .mask = ring->mask, .at = at };
	const struct pfm_sampling *sampling = &target->ctx->sampling;
	struct pt_regs *user = user_mode(regs) ? regs : pfm_sample_user_regs(target);

	if (sampling->type & PERF_SAMPLE_CALLCHAIN)
		put_chain(&record, regs, user, sampling->max_frames);
	if (sampling->type & PERF_SAMPLE_REGS_USER)
		put_user_regs(&record, user, sampling->user_regs);
	if (sampling->type & PERF_SAMPLE_STACK_USER)
		put_user_stack(&record, user, sampling->stack_bytes);
	return record.at;
}
