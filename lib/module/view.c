// SPDX-License-Identifier: MIT
/* A monitor's reads without a system call, of one set or of several. */
#include <errno.h>
#include <unistd.h>

#include "module.h"

/* Sets may switch faster than the counts of many can be copied. */
#define TRIES 4

static size_t pmds_per_set(const struct pfm_module *module)
{
	return (size_t)module->info.nr_general + module->info.nr_fixed;
}

/* A signal's handler may read meanwhile, and a forked child must not take the one view. */
static void open_for_sets(struct pfm_module *module, int fd)
{
	const void *thread = __atomic_exchange_n(&module->reads_sets, NULL, __ATOMIC_SEQ_CST);
	int error = errno;

	if (thread && (module->reader.view ||
		       (gettid() == module->reader_tid &&
			!pfm_reader_open(&module->reader, fd, &(uint16_t){ 0 }, 1))))
		__atomic_store_n(&module->reads_sets, thread, __ATOMIC_RELEASE);
	errno = error;
}

/*
 * A view makes each set switch dearer, and most monitors of several sets are
 * read for their estimates, or once. So it waits for the second raw read,
 * unless the kernel's work of mapping it would be counted then.
 */
static void offer_for_sets(const struct pfmon *mon, int fd)
{
	struct pfm_module *module = mon->module;

	if ((size_t)module->set_count * pmds_per_set(module) > PFM_VIEW_COUNTS)
		return;
	module->reads_sets = pfm_reader_thread();
	module->reader_tid = mon->options.pid;
	for (size_t i = 0; i < module->count && !module->reader.view; i++)
		if (module->events[i]->info.levels & PFMON_KERNEL)
			open_for_sets(module, fd);
}

void pfm_view_open(struct pfmon *mon, int fd)
{
	struct pfm_module *module = mon->module;
	uint16_t registers[PFM_MAX_PMDS];
	bool direct = module->count == mon->event_count;

	if (!(module->info.flags & PFM_INFO_USER_READS) || mon->options.target != PFMON_TARGET_SELF ||
	    pfm_inherits(mon))
		return;
	if (module->set_count > 1) {
		offer_for_sets(mon, fd);
		return;
	}
	/* With every event it reads straight into the caller's array; otherwise by column. */
	for (size_t i = 0; i < module->count; i++)
		registers[direct ? module->events[i]->index : i] = module->events[i]->reg;
	if (!pfm_reader_open(&module->reader, fd, registers, (int)module->count) && direct)
		mon->reader = module->reader;
}

static bool read_sets(const struct pfm_module *module, uint64_t *values)
{
	const volatile struct pfm_view *view = module->reader.view;
	size_t per_set = pmds_per_set(module);

	for (int tries = 0; tries < TRIES; tries++) {
		uint32_t seq = view->seq, shift = view->shift, set = view->set;

		if (view->flags != PFM_VIEW_LIVE_SETS || !pfm_reader_takes(shift))
			return false;
		for (size_t i = 0; i < module->count; i++) {
			struct pfm_reg_id reg = module->regs[i];
			const volatile pfm_view_pmd_t *pmd = &view->pmds[reg.reg_num];

			values[module->events[i]->index] =
				reg.reg_set == set ? pmd->offset + pfm_reader_signed(pmd->index, shift) :
						     view->counts[reg.reg_set * per_set + reg.reg_num];
		}
		if (view->seq == seq)
			return true;
	}
	return false;
}

bool pfm_view_read_sets(struct pfm_module *module, uint64_t *values)
{
	if (module->reads_sets != pfm_reader_thread())
		return false;
	if (module->reader.view)
		return read_sets(module, values);
	if (module->was_read)
		open_for_sets(module, module->contexts->fd);
	module->was_read = true;
	return false;
}

bool pfm_view_read_columns(const struct pfm_module *module, uint64_t *values)
{
	uint64_t own[PFM_MAX_PMDS];

	if (!pfm_reader_read(&module->reader, own))
		return false;
	for (size_t i = 0; module->reader.pmds[i]; i++)
		values[module->events[i]->index] = own[i];
	return true;
}
