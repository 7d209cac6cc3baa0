// SPDX-License-Identifier: GPL-2.0
/* What a context has measured: the table of threads by PMDs, and each set's history. */
#include <linux/sizes.h>

#include "load.h"
#include "registers.h"
#include "results.h"
#include "sets.h"
#include "tally.h"
#include "vector.h"

/* The most room that a context keeps for its next read. */
#define MAX_KEPT_ROOM	SZ_32K

/* A row and its results. */
struct line {
	struct pfm_row row;
	void *results;
};

struct table {
	struct pfm_tally tally;
	bool masked;
	struct line total;
	struct line own;		/* of the target last visited, if the caller has room for it */
};

static __always_inline void add_target(struct table *table, struct line *line,
				       const struct pfm_target *target)
{
	if (target->role == PFM_ROLE_FIRST)
		table->masked = target->idle & PFM_IDLE_MASKED;
	line->row.time_enabled += target->time + target->uncounted;
	line->row.time_uncounted += target->uncounted;
	/* A thread that has slept since it was attached has a set, but has had no slice. */
	if (target->time || target->role != PFM_ROLE_OTHER)
		pfm_tally_add(&table->tally, line->results, target);
}

static void gather_total(struct pfm_cpu *cpu, struct pfm_target *target, void *arg)
{
	struct table *table = arg;

	add_target(table, &table->total, target);
}

static void gather_row(struct pfm_cpu *cpu, struct pfm_target *target, void *arg)
{
	struct table *table = arg;
	struct pfm_row *row = &table->own.row;

	*row = (struct pfm_row){
		.flags = (target->attached ? 0 : PFM_ROW_EXITED) |
			 (target->role == PFM_ROLE_REST ? PFM_ROW_REST : 0),
		.cpu = target->cpu,
		.pid = target->pid,
		.tid = target->tid,
	};
	/* Both are padded with zeroes. */
	memcpy(row->comm, target->link ? target->task->comm : target->comm, sizeof(row->comm) - 1);
	add_target(table, &table->own, target);
}

static void add_own_to_total(struct table *table, u32 columns)
{
	pfm_tally_settle(&table->tally, table->own.results);
	pfm_tally_merge(&table->tally, table->total.results, table->own.results, columns);
	table->total.row.time_enabled += table->own.row.time_enabled;
	table->total.row.time_uncounted += table->own.row.time_uncounted;
}

static int put_line(const struct pfm_results *arg, const struct table *table,
		    const struct line *line, u64 row)
{
	return pfm_put_entries(u64_to_user_ptr(arg->rows + row * arg->row_size), arg->row_size,
			       &line->row, sizeof(line->row), 1) ?:
	       pfm_put_entries(u64_to_user_ptr(arg->results + row * arg->nr_regs * arg->result_size),
			       arg->result_size, line->results, table->tally.result_size,
			       arg->nr_regs);
}

static int get_names(union pfm_reg_name *name, const struct pfm_results *arg)
{
	u32 __user *from = u64_to_user_ptr(arg->regs);
	u32 __user *end = from + arg->nr_regs;

	if (!user_read_access_begin(from, arg->nr_regs * sizeof(*from)))
		return -EFAULT;
	for (; from != end; name++, from++)
		unsafe_get_user(name->word, from, fault);
	user_read_access_end();
	return 0;
fault:
	user_read_access_end();
	return -EFAULT;
}

static int choose_columns(struct pfm_context *ctx, const struct pfm_results *arg,
			  struct pfm_tally *tally, union pfm_reg_name *names)
{
	const union pfm_reg_name *name = names, *end = names + arg->nr_regs, *first;
	const struct pfm_set *set;
	u32 named, stray;

	if (arg->nr_regs && get_names(names, arg))
		return -EFAULT;
	while (name < end) {
		first = name;
		named = 0;
		stray = 0;
		do {
			stray |= name->id.reg_num;
			named |= 1U << name->id.reg_num % 32;
		} while (++name < end && name->id.reg_set == first->id.reg_set);
		set = pfm_set_find(ctx, first->id.reg_set);
		if (!set || stray >= PFM_MAX_PMDS || named & ~(set->pmcs | set->pmds))
			return -EINVAL;
		pfm_tally_append(tally, set, first, name, first - names);
	}
	return 0;
}

/* Row 0 is the total. */
static int fill(struct pfm_context *ctx, struct pfm_results *arg, struct table *table)
{
	struct pfm_target *target;
	u32 rows = 1;
	int err = 0;
	u64 before;

	/* Asked first, so that "unloaded" promises final values. */
	arg->state = pfm_loaded(ctx) ? PFM_CTX_LOADED : PFM_CTX_UNLOADED;
	pfm_for_each_target(target, ctx) {
		before = table->total.row.time_enabled;
		if (rows < arg->nr_rows) {
			memset(table->own.results, 0, arg->nr_regs * table->tally.result_size);
			pfm_target_visit(target, PFM_VISIT_READ, gather_row, table);
			add_own_to_total(table, arg->nr_regs);
		} else {
			pfm_target_visit(target, PFM_VISIT_READ, gather_total, table);
		}
		if (target->role == PFM_ROLE_REST && table->total.row.time_enabled == before)
			continue;
		if (rows < arg->nr_rows && !err)
			err = put_line(arg, table, &table->own, rows);
		rows++;
	}
	pfm_tally_settle(&table->tally, table->total.results);
	arg->nr_rows = rows;
	if (table->masked)
		arg->state = PFM_CTX_MASKED;
	arg->status = pfm_context_status(ctx);
	arg->gaps = atomic_read(&ctx->gaps);
	arg->threads_missed = atomic_read(&ctx->threads_missed);
	arg->threads_dropped = atomic_read(&ctx->threads_dropped);
	return err ?: put_line(arg, table, &table->total, 0);
}

static void *room_for(struct pfm_context *ctx, size_t size)
{
	void *room;

	if (size <= ctx->results_room_size)
		return ctx->results_room;
	room = kvmalloc(size, PFM_GFP_LARGE);
	if (room && size <= MAX_KEPT_ROOM) {
		kvfree(ctx->results_room);
		ctx->results_room = room;
		ctx->results_room_size = size;
	}
	return room;
}

int pfm_results_read(struct pfm_context *ctx, struct pfm_results *arg)
{
	size_t result_size = arg->result_size == PFM_RESULT_SIZE_NO_SUMS ?
			     PFM_RESULT_SIZE_NO_SUMS : sizeof(struct pfm_result);
	int err = pfm_check_stride(arg->row_size, sizeof(struct pfm_row)) ?:
		  pfm_check_stride(arg->result_size, result_size);
	size_t line_size = arg->nr_regs * result_size, lines = arg->nr_rows > 1 ? 2 : 1, size;
	struct table table __uninitialized;
	u64 few[104] __uninitialized;
	struct pfm_group *groups;
	void *room;

	if (err || arg->flags || arg->reserved || !arg->nr_rows)
		return err ?: -EINVAL;
	if (arg->nr_regs > PFM_MAX_ENTRIES)
		return -E2BIG;
	size = lines * line_size + arg->nr_regs * (sizeof(*groups) + sizeof(union pfm_reg_name));
	room = size <= sizeof(few) ? few : room_for(ctx, size);
	if (!room)
		return -ENOMEM;
	groups = room + lines * line_size;
	table.tally = (struct pfm_tally){
		.groups = groups,
		.end = groups,
		.result_size = result_size,
		.overflows = ctx->has_periods,
		.sums = ctx->mux.has_sums && result_size == sizeof(struct pfm_result),
	};
	table.masked = false;
	table.total.row = (struct pfm_row){ .flags = PFM_ROW_TOTAL, .cpu = ctx->first.cpu };
	table.total.results = memset(room, 0, line_size);
	table.own.results = room + line_size;
	err = choose_columns(ctx, arg, &table.tally, (void *)(groups + arg->nr_regs)) ?:
	      fill(ctx, arg, &table);
	if (room != few && room != ctx->results_room)
		kvfree(room);
	return err;
}

struct histories {
	struct pfm_setinfo *infos;
	u32 count;
};

static void gather_histories(struct pfm_cpu *cpu, struct pfm_target *target, void *arg)
{
	const struct histories *histories = arg;
	const struct pfm_set_state *state;
	const struct pfm_set *set;
	struct pfm_setinfo *info;

	for (info = histories->infos; info < histories->infos + histories->count; info++) {
		set = pfm_set_find(target->ctx, info->set_id);
		state = pfm_state_of(target, set);
		info->set_runs += state->runs;
		info->set_act_duration += state->active;
		if (target->role != PFM_ROLE_FIRST || !target->attached)
			continue;
		if (set == target->set && target->slice_end)
			info->set_timeout = target->slice_end - min(target->slice_end, target->time);
		if (target->idle & PFM_IDLE_MASKED && set == target->masked_set)
			info->set_ovfl_pmds[0] = target->overflow.msg_ovfl_pmds[0];
	}
}

int pfm_results_of_sets(struct pfm_context *ctx, struct pfm_vector *vector)
{
	struct pfm_few_entries few __uninitialized;
	struct histories histories = { pfm_vector_copy(vector, sizeof(struct pfm_setinfo), &few),
				       vector->count };
	struct pfm_setinfo *infos = histories.infos;
	const struct pfm_set *set;
	struct pfm_target *target;
	int err = 0;
	u32 free, i;

	if (IS_ERR(infos))
		return PTR_ERR(infos);
	free = pfm_registers_free(ctx);
	for (i = 0; i < vector->count; i++) {
		set = pfm_set_find(ctx, infos[i].set_id);
		if (!set || infos[i].reserved) {
			err = -EINVAL;
			goto out;
		}
		infos[i] = (struct pfm_setinfo){
			.set_id = set->id,
			.set_flags = set->flags,
			.set_timeout = set->flags & PFM_SETFL_TIME_SWITCH ? set->timeout : 0,
			.set_avail_pmcs = { free },
			.set_avail_pmds = { free },
		};
	}
	pfm_for_each_target(target, ctx)
		pfm_target_visit(target, PFM_VISIT_READ, gather_histories, &histories);
	for (i = 0; i < vector->count && !err; i++)
		if (copy_to_user(pfm_vector_entry(vector, i), &infos[i], sizeof(*infos)))
			err = -EFAULT;
out:
	pfm_room_put(&few, infos);
	return err;
}
