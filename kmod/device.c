// SPDX-License-Identifier: GPL-2.0
/* /dev/perfmon: its file operations and its table of commands. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>

#include "device.h"
#include "few.h"
#include "load.h"
#include "mux.h"
#include "notify.h"
#include "permission.h"
#include "pmu/user.h"
#include "registers.h"
#include "results.h"
#include "ring.h"
#include "sysctl.h"
#include "values.h"
#include "vector.h"
#include "view.h"

union argument {
	u32 size;
	DECLARE_FLEX_ARRAY(u64, words);
	struct pfm_info info;
	struct pfm_create create;
	struct pfm_vector vector;
	struct pfm_load load;
	struct pfm_start start;
	struct pfm_plain plain;
	struct pfm_policy_choice policy;
	struct pfm_results results;
};

static struct pfm_context *context_of(struct file *file)
{
	return READ_ONCE(file->private_data);
}

static int do_info(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	int paranoid = pfm_sysctl(PFM_SYSCTL_PARANOID), cpu;

	if (arg->info.reserved)
		return -EINVAL;
	arg->info = (struct pfm_info){
		.size = arg->size,
		.version = PFM_ABI_VERSION,
		.state = pfm_lease_state(),
		.flags = pfm_caller_rights_at(paranoid) & PFM_RIGHTS_SHOWN,
		.paranoid = paranoid,
	};
	if (!pfm_pmu.perf)
		return 0;
	arg->info.pmu_type = pfm_pmu.perf->type;
	arg->info.nr_general = pfm_pmu.nr_general;
	arg->info.nr_fixed = pfm_pmu.nr_fixed;
	arg->info.avail_pmcs = pfm_registers_free(NULL);
	if (pmu_user_allowed())
		arg->info.flags |= PFM_INFO_USER_READS;
	for_each_online_cpu(cpu)
		if (!pfm_lease_serves(cpu))
			arg->info.flags |= PFM_INFO_UNLIKE_CORES;
	return 0;
}

static int do_create(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	if (ctx)
		return -EEXIST;
	ctx = pfm_context_create(&arg->create);
	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	if (!cmpxchg(&file->private_data, NULL, ctx))
		return 0;
	pfm_context_destroy(ctx);
	return -EEXIST;
}

static int with_entries(struct pfm_context *ctx, const struct pfm_vector *vector, size_t entry_size,
			int (*apply)(struct pfm_context *ctx, const void *entries, u32 count))
{
	struct pfm_few_entries few __uninitialized;
	void *entries = pfm_vector_copy(vector, entry_size, &few);
	int err;

	if (IS_ERR(entries))
		return PTR_ERR(entries);
	err = apply(ctx, entries, vector->count);
	pfm_room_put(&few, entries);
	return err;
}

static int do_fit(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return with_entries(ctx, &arg->vector, sizeof(struct pfm_pmc), pfm_pmcs_fit);
}

static int do_write_pmcs(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return with_entries(ctx, &arg->vector, sizeof(struct pfm_pmc), pfm_pmcs_write);
}

static int do_write_pmds(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return with_entries(ctx, &arg->vector, sizeof(struct pfm_pmd), pfm_pmds_write);
}

static int do_create_sets(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return with_entries(ctx, &arg->vector, sizeof(struct pfm_setdesc), pfm_sets_create);
}

static int do_delete_sets(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return with_entries(ctx, &arg->vector, sizeof(struct pfm_setdesc), pfm_sets_delete);
}

static int do_getinfo_sets(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return pfm_results_of_sets(ctx, &arg->vector);
}

static int do_read_pmds(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return pfm_values_read(ctx, &arg->vector);
}

static int do_read_results(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return pfm_results_read(ctx, &arg->results);
}

static int do_set_policy(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return pfm_mux_choose(ctx, &arg->policy);
}

static int do_load(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return pfm_load(ctx, &arg->load);
}

static int do_unload(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	if (arg->plain.flags)
		return -EINVAL;
	pfm_unload(ctx);
	return 0;
}

static int do_start(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return pfm_start(ctx, &arg->start);
}

static int do_stop(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return pfm_values_stop(ctx, &arg->vector);
}

static int do_restart(struct file *file, struct pfm_context *ctx, union argument *arg)
{
	return arg->plain.flags ? -EINVAL : pfm_notify_restart(ctx);
}

#define NEEDS_CONTEXT	0x1	/* and runs under its mutex */
#define RETURNS_ALL	0x2	/* the whole argument */
#define RETURNS_STATUS	0x4	/* a vector's */

static const struct command {
	int (*run)(struct file *file, struct pfm_context *ctx, union argument *arg);
	u32 size;
	u32 flags;
} commands[] = {
#define COMMAND(name, function, type, flags) \
	[_IOC_NR(PFM_IOC_##name)] = { function, sizeof(struct type), flags }
	COMMAND(INFO, do_info, pfm_info, RETURNS_ALL),
	COMMAND(FIT, do_fit, pfm_vector, 0),
	COMMAND(CREATE, do_create, pfm_create, 0),
	COMMAND(WRITE_PMCS, do_write_pmcs, pfm_vector, NEEDS_CONTEXT),
	COMMAND(WRITE_PMDS, do_write_pmds, pfm_vector, NEEDS_CONTEXT),
	COMMAND(READ_PMDS, do_read_pmds, pfm_vector, NEEDS_CONTEXT | RETURNS_STATUS),
	COMMAND(LOAD, do_load, pfm_load, NEEDS_CONTEXT),
	COMMAND(UNLOAD, do_unload, pfm_plain, NEEDS_CONTEXT),
	COMMAND(START, do_start, pfm_start, NEEDS_CONTEXT),
	COMMAND(STOP, do_stop, pfm_vector, NEEDS_CONTEXT | RETURNS_STATUS),
	COMMAND(RESTART, do_restart, pfm_plain, NEEDS_CONTEXT),
	COMMAND(CREATE_SETS, do_create_sets, pfm_vector, NEEDS_CONTEXT),
	COMMAND(GETINFO_SETS, do_getinfo_sets, pfm_vector, NEEDS_CONTEXT),
	COMMAND(DELETE_SETS, do_delete_sets, pfm_vector, NEEDS_CONTEXT),
	COMMAND(SET_POLICY, do_set_policy, pfm_policy_choice, NEEDS_CONTEXT),
	COMMAND(READ_RESULTS, do_read_results, pfm_results, NEEDS_CONTEXT | RETURNS_ALL),
};

static noinline int get_any_argument(union argument *arg, size_t size, void __user *from)
{
	u32 their_size;

	if (get_user(their_size, (u32 __user *)from))
		return -EFAULT;
	if (their_size < size)
		return -EINVAL;
	if (their_size > PFM_MAX_ARG_SIZE)
		return -E2BIG;
	return copy_struct_from_user(arg, size, from, their_size);
}

/* One of exactly our size is a few words, for which copy_from_user() is slow. */
static __always_inline int get_argument(union argument *arg, size_t size, void __user *from)
{
	u64 __user *word = from;
	u64 __user *end = from + size;
	u64 *to = arg->words;

	if (!user_read_access_begin(from, size))
		return get_any_argument(arg, size, from);
	for (; word != end; word++, to++)
		unsafe_get_user(*to, word, other);
	user_read_access_end();
	return likely(arg->size == size) ? 0 : get_any_argument(arg, size, from);
other:
	user_read_access_end();
	return get_any_argument(arg, size, from);
}

static noinline long dispatch(struct file *file, unsigned int request, unsigned long address)
{
	struct pfm_context *ctx = context_of(file);
	unsigned int number = request - PFM_IOC(0);
	void __user *user = (void __user *)address;
	union argument arg __uninitialized;
	const struct command *command;
	u32 status;
	int err;

	if (number >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(number, ARRAY_SIZE(commands))];
	if (!command->run)
		return -ENOTTY;
	err = get_argument(&arg, command->size, user);
	if (err)
		return err;
	/* A vector's status is seldom news. */
	status = command->flags & RETURNS_STATUS ? arg.vector.status : 0;

	if (command->flags & NEEDS_CONTEXT) {
		if (!ctx)
			return -EBADFD;
		/* Its holder may be waiting for a thread to run, or for a page. */
		if (!mutex_trylock(&ctx->mutex) && mutex_lock_killable(&ctx->mutex))
			return -EINTR;
		err = command->run(file, ctx, &arg);
		mutex_unlock(&ctx->mutex);
	} else {
		err = command->run(file, ctx, &arg);
	}

	if (!err && command->flags & RETURNS_STATUS && arg.vector.status != status)
		return put_user(arg.vector.status, &((struct pfm_vector __user *)user)->status);
	if (!err && command->flags & RETURNS_ALL)
		return pfm_put_words(user, &arg, command->size);
	return err;
}

static noinline long read_pmds(struct file *file, unsigned int request, unsigned long address)
{
	struct pfm_context *ctx = context_of(file);

	if (ctx && pfm_few_read(ctx, (struct pfm_vector __user *)address))
		return 0;
	return dispatch(file, PFM_IOC_READ_PMDS, address);
}

/* It only jumps, and so has no registers to save. */
static long device_ioctl(struct file *file, unsigned int request, unsigned long address)
{
	if (request == PFM_IOC_READ_PMDS)
		return read_pmds(file, request, address);
	return dispatch(file, request, address);
}

static int device_open(struct inode *inode, struct file *file)
{
	file->private_data = NULL;
	return stream_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	if (context_of(file))
		pfm_context_destroy(context_of(file));
	return 0;
}

static ssize_t device_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	struct pfm_context *ctx = context_of(file);

	return ctx ? pfm_notify_read(ctx, buffer, size, !(file->f_flags & O_NONBLOCK)) : -EBADFD;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct pfm_context *ctx = context_of(file);

	if (!ctx)
		return EPOLLERR;
	poll_wait(file, &ctx->waiters, table);
	return pfm_notify_poll(ctx);
}

static int device_fasync(int fd, struct file *file, int on)
{
	struct pfm_context *ctx = context_of(file);

	return ctx ? fasync_helper(fd, file, on, &ctx->fasync) : -EBADFD;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct pfm_context *ctx = context_of(file);

	if (!ctx)
		return -EBADFD;
	if (vma->vm_pgoff == PFM_VIEW_OFFSET >> PAGE_SHIFT)
		return pfm_may_change(ctx) ?: pfm_view_map(ctx, vma);
	return pfm_may_change(ctx) ?: pfm_rings_map(ctx, vma);
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.read = device_read,
	.poll = device_poll,
	.fasync = device_fasync,
	.mmap = device_mmap,
};

/* Open to all, as perf_event_open() is: each command checks its caller. */
static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "perfmon",
	.fops = &operations,
	.mode = 0666,
};

int pfm_device_init(void)
{
	return misc_register(&device);
}

void pfm_device_exit(void)
{
	misc_deregister(&device);
}
