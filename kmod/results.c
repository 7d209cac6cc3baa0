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
	unsigned int pmd;
	struct pfm_result result;	/* of the target last visited */
	struct pfm_result total;
};

struct table {
	struct column *columns;
	u32 nr_columns;
	struct pfm_row row;
	struct pfm_row total;
	bool masked;
};

static void describe_row(struct pfm_target *target, struct pfm_row *row)
{
	*row = (struct pfm_row){
		.flags = (target->attached ? 0 : PFM_ROW_EXITED) |
			 (target->role == PFM_ROLE_REST ? PFM_ROW_REST : 0),
		.cpu = target->cpu,
		.pid = target->pid,
		.tid = target->tid,
		.time_enabled = target->time + target->uncounted,
		.time_uncounted = target->uncounted,
	};
	strscpy(row->comm, target->link ? target->task->comm : target->comm, sizeof(row->comm));
}

static void gather_row(struct pfm_cpu *cpu, struct pfm_target *target, void *arg)
{
	const struct pfm_set_state *state;
	const struct pfm_counter *counter;
	struct table *table = arg;
	struct column *column;

	describe_row(target, &table->row);
	if (target->role == PFM_ROLE_FIRST)
		table->masked = target->idle & PFM_IDLE_MASKED;
	for (column = table->columns; column < table->columns + table->nr_columns; column++) {
		state = pfm_state_of(target, column->set);
		counter = &state->counters[column->pmd];
		column->result = (struct pfm_result){
			.count = counter->count,
			.time_running = state->active - min(counter->missed, state->active),
			.time_missed = counter->missed,
			.runs = state->runs,
			.sampled = counter->sampled,
			.lost = counter->lost,
			.throttled = counter->throttled,
		};
		pfm_slices_add_sums(&column->result.sums, target, column->set, column->pmd);
	}
}

static void add_to_total(struct table *table)
{
	struct column *column;

	table->total.time_enabled += table->row.time_enabled;
	table->total.time_uncounted += table->row.time_uncounted;
	for (column = table->columns; column < table->columns + table->nr_columns; column++) {
		column->total.count += column->result.count;
		column->total.time_running += column->result.time_running;
		column->total.time_missed += column->result.time_missed;
		column->total.runs += column->result.runs;
		column->total.sampled += column->result.sampled;
		column->total.lost += column->result.lost;
		column->total.throttled += column->result.throttled;
		if (pfm_sums_exist(&column->result.sums))
			pfm_sums_add(&column->total.sums, &column->result.sums);
	}
}

/* Row 0 is the total. */
static int put_row(const struct pfm_results *arg, const struct table *table, u64 row)
{
	void __user *to = u64_to_user_ptr(arg->results + row * arg->nr_regs * arg->result_size);
	const struct column *column = table->columns;
	int err = pfm_put_entry(u64_to_user_ptr(arg->rows + row * arg->row_size), arg->row_size,
				row ? &table->row : &table->total, sizeof(struct pfm_row));

	for (; !err && column < table->columns + table->nr_columns; column++) {
		err = pfm_put_entry(to, arg->result_size, row ? &column->result : &column->total,
				    sizeof(struct pfm_result));
		to += arg->result_size;
	}
	return err;
}

static int choose_columns(struct pfm_context *ctx, const struct pfm_results *arg,
			  struct column *columns)
{
	struct pfm_reg_id __user *ids = u64_to_user_ptr(arg->regs);
	struct pfm_reg_id id;
	u32 i;

	for (i = 0; i < arg->nr_regs; i++) {
		if (copy_from_user(&id, &ids[i], sizeof(id)))
			return -EFAULT;
		columns[i].set = pfm_readable(ctx, id);
		columns[i].pmd = id.reg_num;
		if (!columns[i].set)
			return -EINVAL;
	}
	return 0;
}

static int fill(struct pfm_context *ctx, struct pfm_results *arg, struct table *table)
{
	struct pfm_target *target;
	u32 rows = 1;
	int err = 0;

	/* Asked first, so that "unloaded" promises final values. */
	arg->state = pfm_loaded(ctx) ? PFM_CTX_LOADED : PFM_CTX_UNLOADED;
	pfm_for_each_target(target, ctx) {
		pfm_target_visit(target, PFM_VISIT_READ, gather_row, table);
		add_to_total(table);
		if (target->role == PFM_ROLE_REST && !table->row.time_enabled)
			continue;
		if (rows < arg->nr_rows && !err)
			err = put_row(arg, table, rows);
		rows++;
	}
	arg->nr_rows = rows;
	if (table->masked)
		arg->state = PFM_CTX_MASKED;
	arg->status = pfm_context_status(ctx);
	arg->gaps = atomic_read(&ctx->gaps);
	arg->threads_missed = atomic_read(&ctx->threads_missed);
	arg->threads_dropped = atomic_read(&ctx->threads_dropped);
	return err ?: put_row(arg, table, 0);
}

int pfm_results_read(struct pfm_context *ctx, struct pfm_results *arg)
{
	struct table table = {
		.nr_columns = arg->nr_regs,
		.total = { .flags = PFM_ROW_TOTAL, .cpu = ctx->first.cpu },
	};
	int err = pfm_check_stride(arg->row_size, sizeof(struct pfm_row)) ?:
		  pfm_check_stride(arg->result_size, sizeof(struct pfm_result));

	if (err || arg->flags || arg->reserved || !arg->nr_rows)
		return err ?: -EINVAL;
	if (arg->nr_regs > PFM_MAX_ENTRIES)
		return -E2BIG;
	table.columns = kvcalloc(arg->nr_regs, sizeof(*table.columns), GFP_KERNEL_ACCOUNT);
	if (!table.columns)
		return -ENOMEM;
	err = choose_columns(ctx, arg, table.columns) ?: fill(ctx, arg, &table);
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
