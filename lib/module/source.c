// SPDX-License-Identifier: MIT
/* Starting, stopping and reading the module's contexts. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "calls.h"
#include "module.h"

/* So many columns are read at once, since a read in a signal handler cannot allocate. */
#define CHUNK 24

#define for_each_context(context, module) \
	for (const struct pfm_context *context = (module)->contexts; \
	     context < (module)->contexts + (module)->context_count; context++)

/* EINVAL is an unloaded context: its threads have exited, so there is nothing left to do. */
static int switched(const struct pfmon *mon, int result)
{
	return result && errno != EINVAL ? pfm_module_fail(mon, mon->module->events[0]) : 0;
}

/* A read looks at nothing else of its entries. */
static void name_registers(struct pfm_value *entries, const struct pfm_reg_id *regs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		memcpy(&entries[i], &regs[i], sizeof(*regs));
}

static int stop_and_unload(struct pfmon *mon)
{
	struct pfm_module *module = mon->module;
	struct pfm_vector vector = {
		.size = sizeof(vector), .flags = PFM_STOP_UNLOAD, .entry_size = sizeof(*module->final),
		.count = mon->plain ? (uint32_t)module->count : 0, .entries = (uintptr_t)module->final,
	};
	int result = 0;

	if (!module->loaded)
		return 0;
	name_registers(module->final, module->plain_regs, vector.count);
	for_each_context(context, module)
		result |= ioctl(context->fd, PFM_IOC_STOP, &vector);
	module->loaded = false;
	module->has_final = mon->plain && !result;
	module->final_status = vector.status;
	return switched(mon, result);
}

static int load_and_start(struct pfmon *mon)
{
	struct pfm_module *module = mon->module;

	if (module->loaded)
		return 0;
	module->loaded = true;
	module->has_final = false;
	for_each_context(context, module) {
		if (pfm_context_load(mon, context, PFM_LOAD_START)) {
			int error = errno;

			stop_and_unload(mon);
			errno = error;
			return -1;
		}
	}
	return 0;
}

static int start(struct pfmon *mon)
{
	if (pfm_has_flag(mon, PFMON_YIELD))
		return load_and_start(mon);
	for_each_context(context, mon->module)
		if (switched(mon, pfm_start(context->fd, NULL)))
			return -1;
	return 0;
}

static int stop(struct pfmon *mon)
{
	int result = 0;

	/* An unload would drop the notification, and with it the next period. */
	if (pfm_has_flag(mon, PFMON_YIELD)) {
		pfm_module_acknowledge(mon->module);
		return stop_and_unload(mon);
	}
	for_each_context(context, mon->module)
		result |= switched(mon, pfm_stop(context->fd));
	return result;
}

static int fail_to_read(void)
{
	return pfm_fail_const(errno, "cannot read the module's counters; was a descriptor closed?");
}

static struct pfm_results query_for(const struct pfm_reg_id *regs, size_t count)
{
	return (struct pfm_results){
		.size = sizeof(struct pfm_results),
		.nr_regs = (uint32_t)count,
		.nr_rows = 1,
		.regs = (uintptr_t)regs,
		.row_size = sizeof(struct pfm_row),
		.result_size = sizeof(struct pfm_result),
	};
}

static int ask(int fd, struct pfm_results *query, struct pfm_row *rows, struct pfm_result *results)
{
	query->rows = (uintptr_t)rows;
	query->results = (uintptr_t)results;
	return ioctl(fd, PFM_IOC_READ_RESULTS, query) ? fail_to_read() : 0;
}

static struct pfmon_count count_of(const struct pfm_results *query, const struct pfm_row *row,
				   const struct pfm_result *result, bool unscaled)
{
	uint64_t uncounted_ns = row->time_uncounted + result->time_missed;
	bool unlike = query->gaps & (PFM_GAP_OFFLINE | PFM_GAP_UNLIKE_CORE);
	struct pfmon_count count = {
		.raw = result->count, .enabled_ns = row->time_enabled,
		.running_ns = result->time_running,
	};

	if (!unscaled)
		count = pfm_count_estimate(result, row->time_enabled, unlike ? row->time_uncounted : 0);
	count.source = PFMON_SOURCE_MODULE;
	count.uncounted_ns = uncounted_ns;
	if (count.flags & PFMON_ESTIMATED && uncounted_ns)
		count.flags &= ~(uint32_t)PFMON_HAS_INTERVAL;
	if (uncounted_ns || row->flags & PFM_ROW_TOTAL)
		count.gaps = (query->gaps & PFM_GAP_BUSY && uncounted_ns ? PFMON_GAP_EVICTED : 0) |
			     (query->gaps & PFM_GAP_OFFLINE ? PFMON_GAP_OFFLINE : 0) |
			     (query->gaps & PFM_GAP_UNLIKE_CORE ? PFMON_GAP_UNLIKE_CORE : 0);
	if (row->flags & PFM_ROW_TOTAL)
		count.gaps |= (query->threads_missed ? PFMON_GAP_LOST_THREAD : 0) |
			      (query->threads_dropped ? PFMON_GAP_PRIVILEGED : 0);
	return count;
}

/* One context's totals, for the events before number @n. */
static int read_context(const struct pfmon *mon, int fd, struct pfmon_count *counts, size_t n)
{
	const struct pfm_module *module = mon->module;

	for (size_t first = 0; first < module->count; first += CHUNK) {
		size_t count = MIN(module->count - first, CHUNK);
		struct pfm_results query = query_for(module->regs + first, count);
		struct pfm_result results[CHUNK];
		struct pfm_row total;

		if (ask(fd, &query, &total, results))
			return -1;
		for (size_t i = 0; i < count; i++)
			if (module->events[first + i]->index < n)
				counts[module->events[first + i]->index] =
					count_of(&query, &total, &results[i], mon->unscaled);
	}
	return 0;
}

/*
 * A PMD that has never been given a period still holds its count, and this is
 * the cheaper call.  Returns 1 if some time went uncounted.
 */
static inline __attribute__((always_inline))
int read_values(int fd, struct pfm_value *entries, const struct pfm_reg_id *regs, size_t count)
{
	struct pfm_vector vector = {
		.size = sizeof(vector), .count = (uint32_t)count, .entry_size = sizeof(*entries),
		.entries = (uintptr_t)entries,
	};

	name_registers(entries, regs, count);
	if (ioctl(fd, PFM_IOC_READ_PMDS, &vector))
		return fail_to_read();
	return vector.status & PFM_STATUS_GAPS;
}

/* One set without gaps has counted all the time.  Returns 1 if there were gaps. */
static int read_exact(const struct pfm_module *module, struct pfmon_count *counts, size_t n)
{
	struct pfm_value entries[PFM_MAX_PMDS + 1];
	int result = read_values(module->contexts->fd, entries, module->plain_regs, module->count + 1);

	for (size_t i = 0; !result && i < n; i++) {
		uint64_t value = entries[i].reg_value, time_ns = entries[module->count].reg_value;
		bool counted = time_ns || value;

		counts[i] = (struct pfmon_count){
			.value = value, .raw = value, .low = value, .high = value, .coverage = counted,
			.enabled_ns = time_ns, .running_ns = time_ns, .slices = counted,
			.flags = counted ? PFMON_COUNTED | PFMON_HAS_INTERVAL : 0,
			.source = PFMON_SOURCE_MODULE,
		};
	}
	return result;
}

static int read_totals(struct pfmon *mon, struct pfmon_count *counts, size_t n)
{
	const struct pfm_module *module = mon->module;
	struct pfm_sum *sums;
	int failed = 0;

	if (mon->plain && module->set_count == 1) {
		int gaps = read_exact(module, counts, n);

		if (gaps <= 0)
			return gaps;
	}
	if (module->context_count == 1)
		return read_context(mon, module->contexts->fd, counts, n);
	sums = calloc(mon->event_count, sizeof(*sums));
	if (!sums)
		return pfm_fail_memory();
	for_each_context(context, module) {
		failed = failed ?: read_context(mon, context->fd, counts, n);
		for (size_t i = 0; !failed && i < n; i++)
			if (mon->events[i].info.source == PFMON_SOURCE_MODULE)
				pfm_sum_add(&sums[i], &counts[i]);
	}
	for (size_t i = 0; !failed && i < n; i++)
		if (mon->events[i].info.source == PFMON_SOURCE_MODULE)
			counts[i] = pfm_sum_result(&sums[i]);
	free(sums);
	return failed;
}

int pfm_module_read_plain(const struct pfmon *mon, uint64_t *values)
{
	const struct pfm_module *module = mon->module;
	const struct pfm_value *read = module->final;
	int result = module->final_status & PFM_STATUS_GAPS;
	struct pfm_value entries[PFM_MAX_PMDS];
	size_t count = module->count;

	if (!module->has_final) {
		result = read_values(module->contexts->fd, entries, module->plain_regs, count);
		read = entries;
	}
	if (result < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		values[i] = read[i].reg_value;
	return result;
}

static int add_values(const struct pfm_module *module, int fd, size_t first, size_t count,
		      uint64_t *values)
{
	struct pfm_value entries[CHUNK];
	int result = read_values(fd, entries, module->regs + first, count);

	for (size_t i = 0; result >= 0 && i < count; i++)
		values[module->events[first + i]->index] += entries[i].reg_value;
	return result;
}

static int add_counts(const struct pfm_module *module, int fd, size_t first, size_t count,
		      uint64_t *values)
{
	struct pfm_results query = query_for(module->regs + first, count);
	struct pfm_result results[CHUNK];
	struct pfm_row total;

	if (ask(fd, &query, &total, results))
		return -1;
	for (size_t i = 0; i < count; i++)
		values[module->events[first + i]->index] += results[i].count;
	return query.status & PFM_STATUS_GAPS;
}

static int read_raw(struct pfmon *mon, uint64_t *values)
{
	const struct pfm_module *module = mon->module;
	uint64_t own[PFM_MAX_PMDS];
	int result = 0;

	if (!mon->reader.thread && pfm_reader_read(&module->reader, own)) {
		for (size_t i = 0; module->reader.pmds[i]; i++)
			values[module->events[i]->index] = own[i];
		return 0;
	}
	for (size_t i = 0; i < module->count; i++)
		values[module->events[i]->index] = 0;
	for_each_context(context, module)
		for (size_t i = 0; result >= 0 && i < module->count; i += CHUNK)
			result |= (module->has_periods ? add_counts : add_values)(module, context->fd,
					i, MIN(module->count - i, CHUNK), values);
	return result;
}

static int add_thread(const struct pfm_module *module, const struct pfm_results *query,
		      const struct pfm_row *row, const struct pfm_result *results,
		      struct pfm_parts *parts)
{
	struct pfm_part *part;

	if (row->flags & PFM_ROW_REST && !row->time_enabled)
		return 0;
	part = pfm_parts_add(parts, -1, (pid_t)row->pid, (pid_t)row->tid);
	if (!part)
		return -1;
	memcpy(part->id.comm, row->comm, sizeof(part->id.comm) - 1);
	for (size_t i = 0; i < module->count; i++)
		part->counts[module->events[i]->index] = count_of(query, row, &results[i], false);
	return 0;
}

static int read_threads(const struct pfm_module *module, struct pfm_parts *parts)
{
	struct pfm_results query;
	struct pfm_result *results = NULL;
	struct pfm_row *rows = NULL;
	uint32_t room, needed = 1;
	int failed;

	/* Threads may be appearing, so this leaves room to spare. */
	do {
		room = needed + needed / 4 + CHUNK;
		free(rows);
		free(results);
		rows = calloc(room, sizeof(*rows));
		results = calloc(room, module->count * sizeof(*results));
		query = query_for(module->regs, module->count);
		query.nr_rows = room;
		if (!rows || !results) {
			free(rows);
			free(results);
			return pfm_fail_memory();
		}
		failed = ask(module->contexts->fd, &query, rows, results);
		needed = query.nr_rows;
	} while (!failed && needed > room);

	for (size_t i = 1; !failed && i < needed; i++)
		failed = add_thread(module, &query, &rows[i], &results[i * module->count], parts);
	free(rows);
	free(results);
	return failed;
}

static int read_parts(struct pfmon *mon, struct pfm_parts *parts)
{
	if (mon->options.target != PFMON_TARGET_CPUS)
		return read_threads(mon->module, parts);
	for_each_context(context, mon->module) {
		struct pfm_part *part = pfm_parts_add(parts, context->cpu, -1, -1);

		if (!part || read_context(mon, context->fd, part->counts, mon->event_count))
			return -1;
	}
	return 0;
}

static int sample_totals(struct pfmon *mon, const struct pfm_event *event,
			 struct pfmon_sample_totals *totals)
{
	struct pfm_reg_id reg = { event->reg, (uint16_t)event->info.set };

	for_each_context(context, mon->module) {
		struct pfm_results query = query_for(&reg, 1);
		struct pfm_result result;
		struct pfm_row total;

		if (ask(context->fd, &query, &total, &result))
			return -1;
		totals->sampled += result.sampled;
		totals->lost += result.lost;
		totals->throttled += result.throttled;
	}
	return 0;
}

const struct pfm_source pfm_source_module = {
	.attach = pfm_contexts_open,
	.start = start,
	.stop = stop,
	.read = read_totals,
	.read_raw = read_raw,
	.read_parts = read_parts,
	.sample_totals = sample_totals,
	.detach = pfm_contexts_close,
};
