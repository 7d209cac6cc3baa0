/* SPDX-License-Identifier: MIT */
/* What the library's tests share.  Most run twice: on the module, and without it. */
#ifndef SELFTESTS_LIB_COMMON_H
#define SELFTESTS_LIB_COMMON_H

#include <kselftest_harness.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <pfmon.h>

#include "kmod/machine.h"

#define MILLION 1000000ULL

/* The library's own instructions between a start and a stop, with room to spare. */
#define OVERHEAD 1500

#define OPTIONS(...) (&(struct pfmon_options){ .size = sizeof(struct pfmon_options), __VA_ARGS__ })
#define PERIOD(...) (&(struct pfmon_period){ .size = sizeof(struct pfmon_period), __VA_ARGS__ })

#define ASSERT_OK(call) do {			\
	int result_ = call;			\
						\
	ASSERT_EQ(0, result_)			\
		TH_LOG("%s", pfmon_error());	\
} while (0)

#define ASSERT_MONITOR(mon) ASSERT_OK(!(mon))

#define EXPECT_WITHIN(low, high, value) do {		\
	EXPECT_LE((uint64_t)(low), (uint64_t)(value));	\
	EXPECT_GE((uint64_t)(high), (uint64_t)(value));	\
} while (0)

#define EXPECT_CONTAINS(text, part) do {				\
	const char *text_ = text;					\
									\
	EXPECT_NE(NULL, strstr(text_ ?: "", part))			\
		TH_LOG("no '%s' in '%s'", part, text_ ?: "");		\
} while (0)

/* @failed is true, with this errno and this in the message. */
#define EXPECT_REFUSED(failed, error, part) do {	\
	bool failed_ = failed;				\
	int error_ = errno;				\
							\
	EXPECT_TRUE(failed_);				\
	EXPECT_EQ(error, error_);			\
	EXPECT_CONTAINS(pfmon_error(), part);		\
} while (0)

static inline bool at_place(const char *place)
{
	return !strcmp(getenv("SELFTEST_PLACE") ?: "", place);
}

/* Who must have counted core events here. */
static inline enum pfmon_source core_source(void)
{
	return at_place("nomodule") ? PFMON_SOURCE_PERF : PFMON_SOURCE_MODULE;
}

/* "name,name,...", in a buffer that the next call reuses. */
static inline const char *repeated(const char *name, int times)
{
	static char *text;
	char *end;

	text = realloc(text, (strlen(name) + 1) * times + 1);
	end = text;
	while (times--)
		end = stpcpy(stpcpy(end, name), times ? "," : "");
	return text;
}

/* Makes exactly so many page faults, in user mode. */
static inline void touch_pages(size_t count)
{
	size_t page = getpagesize();
	volatile char *memory = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, count * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		memory[i * page] = 1;
	munmap((void *)memory, count * page);
}

/* How often this thread has left its CPU. */
static inline long switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* A child that waits for release(), runs @work and exits. */
struct child {
	pid_t pid;
	int gate;
};

static inline struct child hold_child(void (*work)(void))
{
	int gate[2];
	pid_t pid;
	char byte;

	if (pipe2(gate, O_CLOEXEC))
		abort();
	pid = fork();
	if (!pid) {
		close(gate[1]);
		if (read(gate[0], &byte, 1) == 1)
			work();
		_exit(0);
	}
	close(gate[0]);
	return (struct child){ pid, gate[1] };
}

static inline void release(struct child child)
{
	if (write(child.gate, "", 1) != 1)
		abort();
	close(child.gate);
}

/* Returns its wait status. */
static inline int run_to_end(struct child child)
{
	int status = -1;

	release(child);
	waitpid(child.pid, &status, 0);
	return status;
}

#endif
