// SPDX-License-Identifier: GPL-2.0
/* What a context has measured: the table of threads by PMDs, and each set's history. */
#include "load.h"
#include "registers.h"
#include "results.h"
#include "slices.h"
#include "values.h"
#include "vector.h"

struct column {
	const struct pfm_set *set;
	u32 pmd;
	u32 alike;			/* in the first of a set's neighbouring columns: how many */
};

/* A row and its results. Those are table.result_size apart, and may end before their sums. */
struct line {
	struct pfm_row row;
	void *results;
};

struct table {
	struct column *columns;
	struct column *end;
	size_t result_size;
	struct line total;
	struct line own;		/* of the target last visited, if the caller has room for it */
	bool masked;
};

static __always_inline void add_counter(struct pfm_result *result,
					const struct pfm_counter *counter, u64 active,
					u64 runs, bool samples)
{
	u64 count = counter->count, missed = counter->missed;

	result->count += count;
	result->time_running += active - min(missed, active);
	result->time_missed += missed;
	result->runs += runs;
	if (!samples)
		return;
	result->sampled += counter->sampled;
	result->lost += counter->lost;
	result->throttled += counter->throttled;
}

static void add_target(const struct table *table, struct line *line,
		       const struct pfm_target *target)
{
	size_t size = table->result_size;
	bool sums = target->ctx->mux.has_sums && size == sizeof(struct pfm_result);
	const struct column *column = table->columns, *end;
	bool samples = target->ctx->has_periods;
	struct pfm_result *result = line->results;
	const struct pfm_set_state *state;
	u64 active, runs;

	line->row.time_enabled += target->time + target->uncounted;
	line->row.time_uncounted += target->uncounted;
	while (column < table->end) {
		end = column + column->alike;
		state = pfm_state_of(target, column->set);
		active = state->active;
		runs = state->runs;
		/* Most sets never get a turn in a short thread. */
		if (!runs) {
			result = (void *)result + column->alike * size;
			column = end;
		}
		for (; column < end; column++, result = (void *)result + size) {
			add_counter(result, &state->counters[column->pmd], active, runs, samples);
			if (sums)
				pfm_slices_add_sums(&result->sums, target, column->set, column->pmd);
		}
	}
}

static void gather_total(struct pfm_cpu *cpu, struct pfm_target *target, void *arg)
{
	struct table *table = arg;

	if (target->role == PFM_ROLE_FIRST)
		table->masked = target->idle & PFM_IDLE_MASKED;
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
	strscpy(row->comm, target->link ? target->task->comm : target->comm, sizeof(row->comm));
	add_target(table, &table->own, target);
	gather_total(cpu, target, table);
}

static int put_line(const struct pfm_results *arg, const struct table *table,
		    const struct line *line, u64 row)
{
	return pfm_put_entries(u64_to_user_ptr(arg->rows + row * arg->row_size), arg->row_size,
			       &line->row, sizeof(line->row), 1) ?:
	       pfm_put_entries(u64_to_user_ptr(arg->results + row * arg->nr_regs * arg->result_size),
			       arg->result_size, line->results, table->result_size, arg->nr_regs);
}

static int choose_columns(struct pfm_context *ctx, const struct pfm_results *arg,
			  struct column *columns)
{
	u32 __user *names = u64_to_user_ptr(arg->regs);
	const struct pfm_set *set = ctx->set_zero;
	struct column *leader = columns;
	union pfm_reg_name name;
	u32 i;

	for (i = 0; i < arg->nr_regs; i++) {
		if (get_user(name.word, &names[i]))
			return -EFAULT;
		if (name.id.reg_set != set->id) {
			set = pfm_set_find(ctx, name.id.reg_set);
			leader = &columns[i];
		}
		if (!set || !pfm_readable(set, name.id.reg_num))
			return -EINVAL;
		columns[i] = (struct column){ set, name.id.reg_num };
		leader->alike++;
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
			memset(table->own.results, 0, arg->nr_regs * table->result_size);
			pfm_target_visit(target, PFM_VISIT_READ, gather_row, table);
		} else {
			pfm_target_visit(target, PFM_VISIT_READ, gather_total, table);
		}
		if (target->role == PFM_ROLE_REST && table->total.row.time_enabled == before)
			continue;
		if (rows < arg->nr_rows && !err)
			err = put_line(arg, table, &table->own, rows);
		rows++;
	}
	arg->nr_rows = rows;
	if (table->masked)
		arg->state = PFM_CTX_MASKED;
	arg->status = pfm_context_status(ctx);
	arg->gaps = atomic_read(&ctx->gaps);
	arg->threads_missed = atomic_read(&ctx->threads_missed);
	arg->threads_dropped = atomic_read(&ctx->threads_dropped);
	return err ?: put_line(arg, table, &table->total, 0);
}

int pfm_results_read(struct pfm_context *ctx, struct pfm_results *arg)
{
	struct table table = {
		.result_size = arg->result_size == PFM_RESULT_SIZE_NO_SUMS ?
			       PFM_RESULT_SIZE_NO_SUMS : sizeof(struct pfm_result),
		.total.row = { .flags = PFM_ROW_TOTAL, .cpu = ctx->first.cpu },
	};
	int err = pfm_check_stride(arg->row_size, sizeof(struct pfm_row)) ?:
		  pfm_check_stride(arg->result_size, table.result_size);
	u64 few[64] __uninitialized;
	size_t size;

	if (err || arg->flags || arg->reserved || !arg->nr_rows)
		return err ?: -EINVAL;
	if (arg->nr_regs > PFM_MAX_ENTRIES)
		return -E2BIG;
	size = arg->nr_regs * (sizeof(struct column) + (arg->nr_rows > 1 ? 2 : 1) * table.result_size);
	table.columns = size <= sizeof(few) ? memset(few, 0, size) :
			kvzalloc(size, PFM_GFP_LARGE);
	if (!table.columns)
		return -ENOMEM;
	table.end = table.columns + arg->nr_regs;
	table.total.results = table.end;
	table.own.results = table.total.results + arg->nr_regs * table.result_size;
	err = choose_columns(ctx, arg, table.columns) ?: fill(ctx, arg, &table);
	if (size > sizeof(few))
		kvfree(table.columns);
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
	struct histories histories = { pfm_vector_copy(vector, sizeof(struct pfm_setinfo)),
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
	kvfree(infos);
	return err;
}
