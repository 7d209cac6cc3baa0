/* SPDX-License-Identifier: MIT */
/*
 * The ioctls of /dev/perfmon, with no library between that could fall back to
 * perf_event. Each call returns a negative errno when it fails.
 */
#ifndef SELFTESTS_CALLS_H
#define SELFTESTS_CALLS_H

#include <errno.h>
#include <fcntl.h>
#include <linux/perfmon.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define BIT(n)		(1ULL << (n))

#define VECTOR(array, n) ((struct pfm_vector) {		\
	.size = sizeof(struct pfm_vector),		\
	.count = (n),					\
	.entry_size = sizeof(*(array)),			\
	.entries = (uintptr_t)(array),			\
})

static inline int call(int fd, unsigned long command, void *argument)
{
	return ioctl(fd, command, argument) < 0 ? -errno : 0;
}

#define call_vector(fd, command, array, n)	call(fd, command, &VECTOR(array, n))

static inline int device_open(void)
{
	int fd = open("/dev/perfmon", O_RDWR | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* All zero on failure. */
static inline struct pfm_info device_info(void)
{
	struct pfm_info info = { .size = sizeof(info) };
	int fd = device_open();

	call(fd, PFM_IOC_INFO, &info);
	close(fd);
	return info;
}

static inline int ctx_create_with(struct pfm_create create)
{
	int fd = device_open(), error;

	if (fd < 0)
		return fd;
	create.size = sizeof(create);
	error = call(fd, PFM_IOC_CREATE, &create);
	if (error)
		close(fd);
	return error ?: fd;
}

static inline int ctx_create(uint32_t flags)
{
	return ctx_create_with((struct pfm_create){ .flags = flags });
}

static inline int ctx_write_pmc(int fd, uint16_t set, uint16_t reg, uint64_t value)
{
	struct pfm_pmc pmc = { .reg_num = reg, .reg_set = set, .reg_value = value };

	return call_vector(fd, PFM_IOC_WRITE_PMCS, &pmc, 1);
}

static inline int ctx_write_pmd(int fd, struct pfm_pmd pmd)
{
	return call_vector(fd, PFM_IOC_WRITE_PMDS, &pmd, 1);
}

/* PMD 0 of set 0, overflowing every @period events. */
static inline struct pfm_pmd periodic(uint64_t period, uint32_t flags)
{
	return (struct pfm_pmd){
		.reg_flags = flags,
		.reg_value = -period,
		.reg_long_reset = -period,
		.reg_short_reset = -period,
	};
}

static inline int ctx_create_set(int fd, uint16_t id, uint32_t flags, uint64_t timeout)
{
	struct pfm_setdesc set = { .set_id = id, .set_flags = flags, .set_timeout = timeout };

	return call_vector(fd, PFM_IOC_CREATE_SETS, &set, 1);
}

static inline int ctx_load_set(int fd, uint32_t target, uint32_t flags, uint16_t set)
{
	struct pfm_load load = {
		.size = sizeof(load), .flags = flags, .target = target, .set = set,
	};

	return call(fd, PFM_IOC_LOAD, &load);
}

static inline int ctx_load(int fd, uint32_t target, uint32_t flags)
{
	return ctx_load_set(fd, target, flags, 0);
}

static inline int ctx_unload(int fd)
{
	return call(fd, PFM_IOC_UNLOAD, &(struct pfm_plain){ .size = sizeof(struct pfm_plain) });
}

static inline int ctx_restart(int fd)
{
	return call(fd, PFM_IOC_RESTART, &(struct pfm_plain){ .size = sizeof(struct pfm_plain) });
}

static inline int ctx_start(int fd)
{
	return call(fd, PFM_IOC_START, &(struct pfm_start){ .size = sizeof(struct pfm_start) });
}

static inline int ctx_start_set(int fd, uint16_t set)
{
	struct pfm_start start = { .size = sizeof(start), .flags = PFM_START_SET, .set = set };

	return call(fd, PFM_IOC_START, &start);
}

static inline int ctx_stop(int fd)
{
	return call_vector(fd, PFM_IOC_STOP, (struct pfm_value *)NULL, 0);
}

#endif
