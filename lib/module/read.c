// SPDX-License-Identifier: MIT
/* Reading the module's contexts, each time by the cheapest call that tells enough. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "../estimate.h"
#include "calls.h"
#include "module.h"

/* So many values or bytes of results are read at once: a signal handler cannot allocate. */
#define CHUNK 24
#define CHUNK_BYTES 8192

/* A result without its sums. */
#define RESULT_WORDS (PFM_RESULT_SIZE_NO_SUMS / sizeof(uint64_t))
#define WORD_OF(field) (offsetof(struct pfm_result, field) / sizeof(uint64_t))

static int fail_to_read(void)
{
	return pfm_fail_const(errno, "cannot read the module's counters; was a descriptor closed?");
}

/* Only sets that take turns have sums. */
static size_t result_size(const struct pfmon *mon)
{
	return mon->module->set_count > 1 && !mon->unscaled ? sizeof(struct pfm_result) :
							      PFM_RESULT_SIZE_NO_SUMS;
}

static struct pfm_results query_for(const struct pfm_reg_id *regs, size_t count, size_t size)
{
	return (struct pfm_results){
		.size = sizeof(struct pfm_results),
		.nr_regs = (uint32_t)count,
		.nr_rows = 1,
		.regs = (uintptr_t)regs,
		.row_size = sizeof(struct pfm_row),
		.result_size = (uint32_t)size,
	};
}

static int ask(int fd, struct pfm_results *query, struct pfm_row *rows, void *results)
{
	query->rows = (uintptr_t)rows;
	query->results = (uintptr_t)results;
	return ioctl(fd, PFM_IOC_READ_RESULTS, query) ? fail_to_read() : 0;
}

/* All that pfm_estimate() leaves alone. */
static inline void set_gapless(struct pfmon_count *count)
{
	count->uncounted_ns = 0;
	count->gaps = 0;
	count->source = PFMON_SOURCE_MODULE;
	memset(count->reserved, 0, sizeof(count->reserved));
}

/* Field by field, since the compiler would clear them all first. */
static inline void set_exact(struct pfmon_count *count, uint64_t value, uint64_t time_ns,
			     uint64_t slices)
{
	set_gapless(count);
	count->value = value;
	count->raw = value;
	count->low = value;
	count->high = value;
	count->coverage = 1;
	count->enabled_ns = time_ns;
	count->running_ns = time_ns;
	count->slices = slices;
	count->flags = PFMON_COUNTED | PFMON_HAS_INTERVAL;
}

static void explain_gaps(struct pfmon_count *count, const struct pfm_results *query,
			 const struct pfm_row *row, uint64_t uncounted_ns)
{
	count->uncounted_ns = uncounted_ns;
	/* Time lost to perf is not scaled for where it cannot be told from that of an unlike CPU. */
	if (uncounted_ns && (count->flags & PFMON_ESTIMATED || query->gaps & PFM_GAP_BUSY)) {
		count->flags &= ~(uint32_t)PFMON_HAS_INTERVAL;
		count->low = count->raw;
		count->high = UINT64_MAX;
	}
	if (uncounted_ns || row->flags & PFM_ROW_TOTAL)
		count->gaps = (query->gaps & PFM_GAP_BUSY && uncounted_ns ? PFMON_GAP_EVICTED : 0) |
			      (query->gaps & PFM_GAP_OFFLINE ? PFMON_GAP_OFFLINE : 0) |
			      (query->gaps & PFM_GAP_UNLIKE_CORE ? PFMON_GAP_UNLIKE_CORE : 0);
	if (row->flags & PFM_ROW_TOTAL)
		count->gaps |= (query->threads_missed ? PFMON_GAP_LOST_THREAD : 0) |
			       (query->threads_dropped ? PFMON_GAP_PRIVILEGED : 0);
}

static void estimate(struct pfmon_count *count, const struct pfm_results *query,
		     const struct pfm_row *row, const void *result)
{
	bool unlike = query->gaps & (PFM_GAP_OFFLINE | PFM_GAP_UNLIKE_CORE);
	struct pfm_result whole;

	if (query->result_size == PFM_RESULT_SIZE_NO_SUMS) {
		whole.sums = (struct pfm_sums){};
		result = memcpy(&whole, result, PFM_RESULT_SIZE_NO_SUMS);
	}
	pfm_count_estimate(count, result, row->time_enabled, unlike ? row->time_uncounted : 0);
}

static __attribute__((noinline))
void take_any(const struct pfmon *mon, const struct pfm_results *query, const struct pfm_row *row,
	      const struct pfm_result *result, struct pfmon_count *count)
{
	if (mon->unscaled)
		*count = (struct pfmon_count){
			.raw = result->count, .enabled_ns = row->time_enabled,
			.running_ns = result->time_running,
		};
	else if (result->time_running && result->time_running == row->time_enabled)
		set_exact(count, result->count, row->time_enabled, result->runs);
	else
		estimate(count, query, row, result);
	count->source = PFMON_SOURCE_MODULE;
	if (query->status | row->time_uncounted | result->time_missed)
		explain_gaps(count, query, row, row->time_uncounted + result->time_missed);
}

/* The same for sets that took turns, if no time went uncounted. */
static __attribute__((noinline))
void take_estimates(struct pfm_event **event, struct pfm_event **end,
		    const struct pfm_result *result, uint64_t enabled_ns,
		    struct pfmon_count *counts, size_t n)
{
	for (; event < end; event++, result++) {
		struct pfmon_count *count;

		if ((*event)->index >= n)
			continue;
		count = &counts[(*event)->index];
		set_gapless(count);
		pfm_estimate(result, enabled_ns, count);
	}
}

/* Makes counts of one row's @results, for the columns from @first and the events before @n. */
static void take_row(const struct pfmon *mon, const struct pfm_results *query,
		     const struct pfm_row *row, const void *results, size_t first,
		     struct pfmon_count *counts, size_t n)
{
	struct pfm_event **event = mon->module->events + first, **end = event + query->nr_regs;
	bool usual = row->time_enabled && !(mon->unscaled | query->status | row->time_uncounted);
	uint64_t enabled = row->time_enabled;
	size_t size = query->result_size;

	if (usual && size == sizeof(struct pfm_result)) {
		take_estimates(event, end, results, enabled, counts, n);
		return;
	}
	for (; event < end; event++, results = (const char *)results + size) {
		const struct pfm_result *result = results;
		size_t index = (*event)->index;

		if (index < n && usual && result->time_running == enabled)
			set_exact(&counts[index], result->count, enabled, result->runs);
		else if (index < n)
			take_any(mon, query, row, result, &counts[index]);
	}
}

static __attribute__((noinline))
int read_results(const struct pfmon *mon, int fd, struct pfmon_count *counts, size_t n)
{
	const struct pfm_module *module = mon->module;
	size_t size = result_size(mon), chunk = MIN(module->count, CHUNK_BYTES / size);
	struct pfm_result results[howmany(CHUNK_BYTES, sizeof(struct pfm_result))];

	for (size_t first = 0; first < module->count; first += chunk) {
		struct pfm_results query = query_for(module->regs + first,
						     MIN(module->count - first, chunk), size);
		struct pfm_row total;

		if (ask(fd, &query, &total, results))
			return -1;
		take_row(mon, &query, &total, results, first, counts, n);
	}
	return 0;
}

/*
 * A PMD that has never been given a period still holds its count, and this is
 * the cheaper call.  Returns 1 if some time went uncounted.
 */
static inline __attribute__((always_inline))
int read_values(int fd, struct pfm_value *entries, size_t count)
{
	struct pfm_vector vector = {
		.size = sizeof(vector), .count = (uint32_t)count, .entry_size = sizeof(*entries),
		.entries = (uintptr_t)entries,
	};

	if (ioctl(fd, PFM_IOC_READ_PMDS, &vector))
		return fail_to_read();
	return vector.status & PFM_STATUS_GAPS;
}

/*
 * One set without gaps has counted all the time, so its totals over so many
 * contexts are plain sums, periods or not.  Returns 1 if it has gaps.
 */
static inline __attribute__((always_inline))
int read_sampled(const struct pfm_module *module, const struct pfm_context *context,
		 size_t contexts, struct pfmon_count *counts, size_t n)
{
	uint64_t sums[PFM_MAX_PMDS][RESULT_WORDS], more[PFM_MAX_PMDS][RESULT_WORDS];
	size_t columns = module->count;
	struct pfm_results query = query_for(module->regs, columns, sizeof(*sums));
	struct pfm_event **events = module->events;
	struct pfm_row total, row;

	if (ask(context->fd, &query, &total, sums))
		return -1;
	while (--contexts && !query.status) {
		query.nr_rows = 1;
		if (ask((++context)->fd, &query, &row, more))
			return -1;
		total.time_enabled += row.time_enabled;
		sums[0][WORD_OF(runs)] += more[0][WORD_OF(runs)];
		for (size_t i = 0; i < columns; i++)
			sums[i][WORD_OF(count)] += more[i][WORD_OF(count)];
	}
	if (query.status || !total.time_enabled)
		return 1;
	for (size_t i = 0; i < columns; i++)
		if (events[i]->index < n)
			set_exact(&counts[events[i]->index], sums[i][WORD_OF(count)],
				  total.time_enabled, sums[0][WORD_OF(runs)]);
	return 0;
}

/* One context's totals, for the events before number @n. */
static inline __attribute__((always_inline))
int read_context(const struct pfmon *mon, const struct pfm_context *context,
		 struct pfmon_count *counts, size_t n)
{
	const struct pfm_module *module = mon->module;
	struct pfm_value entries[PFM_MAX_PMDS + 1], *time;
	struct pfm_event **event = module->events;
	int fd = context->fd, gaps;

	if (module->set_count > 1)
		return read_results(mon, fd, counts, n);
	if (module->has_periods) {
		gaps = read_sampled(module, context, 1, counts, n);
		return gaps > 0 ? read_results(mon, fd, counts, n) : gaps;
	}
	time = &entries[module->count];
	pfm_name_registers(entries, module->regs, module->count);
	pfm_name_registers(time, &(struct pfm_reg_id){ PFM_PMD_ACTIVE_TIME, 0 }, 1);
	gaps = read_values(fd, entries, module->count + 1);
	if (gaps || !time->reg_value)
		return gaps < 0 ? -1 : read_results(mon, fd, counts, n);
	/* One set without gaps has counted all the time. */
	for (const struct pfm_value *entry = entries; entry < time; entry++, event++)
		if ((*event)->index < n)
			set_exact(&counts[(*event)->index], entry->reg_value, time->reg_value, 1);
	return 0;
}

static int sum_cpus(struct pfmon *mon, struct pfmon_count *counts, size_t n)
{
	const struct pfm_module *module = mon->module;
	struct pfm_event **events = module->events;
	size_t columns = module->count;
	struct pfm_sum *sums = calloc(columns, sizeof(*sums));
	int failed = 0;

	if (!sums)
		return pfm_fail_memory();
	for_each_context(context, module) {
		failed = read_context(mon, context, counts, n);
		if (failed)
			break;
		for (size_t i = 0; i < columns; i++)
			if (events[i]->index < n)
				pfm_sum_add(&sums[i], &counts[events[i]->index]);
	}
	for (size_t i = 0; !failed && i < columns; i++)
		if (events[i]->index < n)
			counts[events[i]->index] = pfm_sum_result(&sums[i]);
	free(sums);
	return failed;
}

static __attribute__((noinline)) int read_cpus(struct pfmon *mon, struct pfmon_count *counts, size_t n)
{
	const struct pfm_module *module = mon->module;
	int result = 1;

	if (module->has_periods && module->set_count == 1)
		result = read_sampled(module, module->contexts, module->context_count, counts, n);
	return result > 0 ? sum_cpus(mon, counts, n) : result;
}

int pfm_module_read(struct pfmon *mon, struct pfmon_count *counts, size_t n)
{
	if (mon->module->context_count > 1)
		return read_cpus(mon, counts, n);
	return read_context(mon, mon->module->contexts, counts, n);
}

int pfm_module_read_plain(const struct pfmon *mon, uint64_t *values)
{
	const struct pfm_module *module = mon->module;
	const struct pfm_value *read = module->final;
	int result = module->final_status & PFM_STATUS_GAPS;
	struct pfm_value entries[PFM_MAX_PMDS];
	size_t count = module->count;

	if (!module->has_final) {
		if (module->reads_sets && pfm_view_read_sets(mon->module, values))
			return 0;
		pfm_name_registers(entries, module->plain_regs, count);
		result = read_values(module->contexts->fd, entries, count);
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
	int result;

	pfm_name_registers(entries, module->regs + first, count);
	result = read_values(fd, entries, count);
	for (size_t i = 0; result >= 0 && i < count; i++)
		values[module->events[first + i]->index] += entries[i].reg_value;
	return result;
}

static int add_counts(const struct pfm_module *module, int fd, size_t first, size_t count,
		      uint64_t *values)
{
	struct pfm_results query = query_for(module->regs + first, count, PFM_RESULT_SIZE_NO_SUMS);
	uint64_t results[CHUNK][RESULT_WORDS];
	struct pfm_row total;

	if (ask(fd, &query, &total, results))
		return -1;
	for (size_t i = 0; i < count; i++)
		values[module->events[first + i]->index] += results[i][WORD_OF(count)];
	return query.status & PFM_STATUS_GAPS;
}

int pfm_module_read_raw(struct pfmon *mon, uint64_t *values)
{
	const struct pfm_module *module = mon->module;
	int result = 0;

	if (module->reads_sets ? pfm_view_read_sets(mon->module, values) :
	    module->set_count == 1 && !mon->reader.thread && pfm_view_read_columns(module, values))
		return 0;
	for (size_t i = 0; i < module->count; i++)
		values[module->events[i]->index] = 0;
	for_each_context(context, module)
		for (size_t i = 0; result >= 0 && i < module->count; i += CHUNK)
			result |= (module->has_periods ? add_counts : add_values)(module, context->fd,
					i, MIN(module->count - i, CHUNK), values);
	return result;
}

static int add_thread(const struct pfmon *mon, const struct pfm_results *query,
		      const struct pfm_row *row, const void *results, struct pfm_parts *parts)
{
	struct pfm_part *part;

	if (row->flags & PFM_ROW_REST && !row->time_enabled)
		return 0;
	part = pfm_parts_add(parts, -1, (pid_t)row->pid, (pid_t)row->tid);
	if (!part)
		return -1;
	memcpy(part->id.comm, row->comm, sizeof(part->id.comm) - 1);
	take_row(mon, query, row, results, 0, part->counts, mon->event_count);
	return 0;
}

static int read_threads(const struct pfmon *mon, struct pfm_parts *parts)
{
	struct pfm_module *module = mon->module;
	size_t row_bytes = module->count * result_size(mon), room = 0;
	struct pfm_results query = query_for(NULL, 0, result_size(mon));
	struct pfm_row total, *rows = NULL;
	int failed = 0;

	/* With no columns, this only counts the rows. */
	query.nr_rows = __atomic_load_n(&module->rows, __ATOMIC_RELAXED);
	if (!query.nr_rows) {
		query.nr_rows = 1;
		failed = ask(module->contexts->fd, &query, &total, NULL);
	}
	while (!failed && query.nr_rows > room) {
		/* Threads may be appearing, so this leaves room to spare. */
		room = query.nr_rows + query.nr_rows / 4;
		free(rows);
		rows = reallocarray(NULL, room, sizeof(*rows) + row_bytes);
		if (!rows)
			return pfm_fail_memory();
		query = query_for(module->regs, module->count, result_size(mon));
		query.nr_rows = (uint32_t)room;
		failed = ask(module->contexts->fd, &query, rows, rows + room);
	}
	__atomic_store_n(&module->rows, query.nr_rows, __ATOMIC_RELAXED);
	failed = failed ?: pfm_parts_expect(parts, query.nr_rows);
	for (size_t i = 1; !failed && i < query.nr_rows; i++)
		failed = add_thread(mon, &query, &rows[i], (char *)(rows + room) + i * row_bytes, parts);
	free(rows);
	return failed;
}

int pfm_module_read_parts(struct pfmon *mon, struct pfm_parts *parts)
{
	if (mon->options.target != PFMON_TARGET_CPUS)
		return read_threads(mon, parts);
	if (pfm_parts_expect(parts, mon->module->context_count))
		return -1;
	for_each_context(context, mon->module) {
		struct pfm_part *part = pfm_parts_add(parts, context->cpu, -1, -1);

		if (!part || read_context(mon, context, part->counts, mon->event_count))
			return -1;
	}
	return 0;
}

int pfm_module_sample_totals(struct pfmon *mon, const struct pfm_event *event,
			     struct pfmon_sample_totals *totals)
{
	struct pfm_reg_id reg = { event->reg, (uint16_t)event->info.set };

	for_each_context(context, mon->module) {
		struct pfm_results query = query_for(&reg, 1, PFM_RESULT_SIZE_NO_SUMS);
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
