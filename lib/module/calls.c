// SPDX-License-Identifier: MIT
/* perfmon2's twelve calls, and the mapping for reads without one. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <perfmon/reader.h>

#include "calls.h"

#define SAME_LAYOUT(ours, theirs, last) \
	_Static_assert(sizeof(ours) == sizeof(struct theirs) && \
		       offsetof(ours, last) == offsetof(struct theirs, last), #ours)

SAME_LAYOUT(pfarg_pmc_t, pfm_pmc, reg_counters);
SAME_LAYOUT(pfarg_pmd_t, pfm_pmd, reg_random_seed);
SAME_LAYOUT(pfarg_setdesc_t, pfm_setdesc, set_timeout);
SAME_LAYOUT(pfarg_setinfo_t, pfm_setinfo, set_avail_pmds);
SAME_LAYOUT(pfarg_ovfl_msg_t, pfm_ovfl_msg, msg_ovfl_pmds);

static int refuse(int error)
{
	errno = error;
	return -1;
}

int pfm_create_context(const pfarg_ctx_t *ctx, const char *format, const void *format_arg,
		       size_t format_size)
{
	struct pfm_create create = { .size = sizeof(create) };
	const pfarg_ring_t *ring = format_arg;
	int fd, error;

	if (!ctx)
		return refuse(EFAULT);
	create.flags = ctx->ctx_flags;
	if (format) {
		if (strcmp(format, PFM_RING_FORMAT) != 0 || !ring || format_size != sizeof(*ring))
			return refuse(EINVAL);
		create.ring_pages = ring->ring_pages;
		create.wakeup_bytes = ring->wakeup_bytes;
		create.sample_type = ring->sample_type;
		create.sample_regs_user = ring->sample_regs_user;
		create.sample_stack_user = ring->sample_stack_user;
		create.sample_max_stack = ring->sample_max_stack;
	}
	fd = open(PFM_DEVICE, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return refuse(errno == ENOENT ? ENOSYS : errno);
	if (!ioctl(fd, PFM_IOC_CREATE, &create))
		return fd;
	error = errno;
	close(fd);
	return refuse(error);
}

static int vector_call(int fd, unsigned long command, const void *entries, int count, size_t size)
{
	return count < 0 ? refuse(EINVAL) : pfm_ioctl_vector(fd, command, entries, (size_t)count, size);
}

static int plain_call(int fd, unsigned long command)
{
	return ioctl(fd, command, &(struct pfm_plain){ .size = sizeof(struct pfm_plain) });
}

int pfm_write_pmcs(int fd, const pfarg_pmc_t *pmcs, int count)
{
	return vector_call(fd, PFM_IOC_WRITE_PMCS, pmcs, count, sizeof(*pmcs));
}

int pfm_write_pmds(int fd, const pfarg_pmd_t *pmds, int count)
{
	return vector_call(fd, PFM_IOC_WRITE_PMDS, pmds, count, sizeof(*pmds));
}

int pfm_read_pmds(int fd, pfarg_pmd_t *pmds, int count)
{
	return vector_call(fd, PFM_IOC_READ_PMDS, pmds, count, sizeof(*pmds));
}

int pfm_load_context(int fd, const pfarg_load_t *load)
{
	if (!load)
		return refuse(EFAULT);
	return ioctl(fd, PFM_IOC_LOAD, &(struct pfm_load){
		.size = sizeof(struct pfm_load), .flags = load->load_flags,
		.target = load->load_pid, .set = load->load_set,
	});
}

int pfm_unload_context(int fd)
{
	return plain_call(fd, PFM_IOC_UNLOAD);
}

int pfm_start(int fd, const pfarg_start_t *start)
{
	return ioctl(fd, PFM_IOC_START, &(struct pfm_start){
		.size = sizeof(struct pfm_start), .flags = start ? PFM_START_SET : 0,
		.set = start ? start->start_set : 0,
	});
}

int pfm_stop(int fd)
{
	return pfm_ioctl_vector(fd, PFM_IOC_STOP, NULL, 0, sizeof(struct pfm_value));
}

int pfm_restart(int fd)
{
	return plain_call(fd, PFM_IOC_RESTART);
}

int pfm_create_evtsets(int fd, const pfarg_setdesc_t *sets, int count)
{
	return vector_call(fd, PFM_IOC_CREATE_SETS, sets, count, sizeof(*sets));
}

int pfm_getinfo_evtsets(int fd, pfarg_setinfo_t *sets, int count)
{
	return vector_call(fd, PFM_IOC_GETINFO_SETS, sets, count, sizeof(*sets));
}

int pfm_delete_evtsets(int fd, const pfarg_setdesc_t *sets, int count)
{
	return vector_call(fd, PFM_IOC_DELETE_SETS, sets, count, sizeof(*sets));
}

int pfm_reader_open(struct pfm_reader *reader, int fd, const uint16_t *pmds, int count)
{
	const volatile struct pfm_view *view;

	*reader = (struct pfm_reader){};
	if (count < 1 || count > PFM_MAX_PMDS)
		return refuse(EINVAL);
	for (int i = 0; i < count; i++)
		if (pmds[i] >= PFM_MAX_PMDS)
			return refuse(EINVAL);
	view = mmap(NULL, sizeof(*view), PROT_READ, MAP_SHARED, fd, PFM_VIEW_OFFSET);
	if (view == MAP_FAILED)
		return -1;
	/* Any page fault comes now, not in the first read. */
	(void)view->seq;
	reader->thread = pfm_reader_thread();
	reader->view = view;
	for (int i = 0; i < count; i++)
		reader->pmds[i] = &view->pmds[pmds[i]];
	return 0;
}

void pfm_reader_close(struct pfm_reader *reader)
{
	if (reader->view)
		munmap((void *)reader->view, sizeof(*reader->view));
	*reader = (struct pfm_reader){};
}
