// SPDX-License-Identifier: MIT
/* Runs a harness many times in one process, though the commands exit on bad input. */
#include <err.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"

#define MAX_NOTED (1 << 20)

int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const void *, size_t),
					      void (*on_free)(const void *)) __attribute__((weak));
void __lsan_ignore_object(const void *allocation) __attribute__((weak));
void __real_exit(int status) __attribute__((noreturn));

static jmp_buf refusal;
static __thread bool running;

/* This run's allocations; inverted, or they would be within LeakSanitizer's reach. */
static uintptr_t noted[MAX_NOTED];
static size_t nr_noted;

static void on_malloc(const void *allocation, size_t size)
{
	if (running && nr_noted < MAX_NOTED)
		noted[nr_noted++] = ~(uintptr_t)allocation;
}

static void on_free(const void *allocation)
{
}

void fuzz_keep_memory(void)
{
	while (nr_noted)
		__lsan_ignore_object((void *)~noted[--nr_noted]);
}

void __wrap_exit(int status)
{
	if (running)
		longjmp(refusal, 1);
	__real_exit(status);
}

void __wrap_errx(int status, const char *format, ...)
{
	va_list arguments;

	/* jansson's refusal of a value looks like this too. */
	assert(strcmp(format, "out of memory") != 0);
	va_start(arguments, format);
	vwarnx(format, arguments);
	va_end(arguments);
	__wrap_exit(status);
}

/* ASan does not watch what strtoull() and its like read, so its two ends are read here. */
static void watch(const volatile char *first, char *last, char **end)
{
	(void)*first;
	(void)*(volatile char *)last;
	if (end)
		*end = last;
}

typeof(strtoull) __real_strtoull;
typeof(strtod) __real_strtod;

unsigned long long __wrap_strtoull(const char *text, char **end, int base)
{
	char *last;
	unsigned long long number = __real_strtoull(text, &last, base);

	watch(text, last, end);
	return number;
}

unsigned long __wrap_strtoul(const char *text, char **end, int base)
{
	return __wrap_strtoull(text, end, base);
}

double __wrap_strtod(const char *text, char **end)
{
	char *last;
	double number = __real_strtod(text, &last);

	watch(text, last, end);
	return number;
}

static void set_up(void)
{
	const char *directory = getenv("FUZZ_DIRECTORY");

	if (!directory || chdir(directory))
		errx(2, "set FUZZ_DIRECTORY to an empty directory, or use selftests/fuzz/run");
	if (__sanitizer_install_malloc_and_free_hooks)
		__sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}

static bool run_to_exit(struct input input)
{
	if (setjmp(refusal)) {
		fuzz_keep_memory();
		return false;
	}
	return fuzz_one(&input);
}

bool fuzz_run(const uint8_t *data, size_t size)
{
	static int first_free_fd;
	char *copy = calloc(size + 1, 1);
	bool accepted;

	if (!first_free_fd) {
		set_up();
		first_free_fd = open("/", O_PATH);
		close(first_free_fd);
	}
	nr_noted = 0;
	running = true;
	accepted = run_to_exit((struct input){ memcpy(copy, data, size), size });
	running = false;
	if (!accepted)
		closefrom(first_free_fd);
	free(copy);
	return accepted;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_run(data, size);
	return 0;
}

void fuzz_write(const char *path, const void *bytes, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	if (fd < 0) {
		for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
			mkdir(strndupa(path, slash - path), 0700);
		fd = open(path, O_WRONLY | O_CREAT, 0600);
	}
	if (write(fd, bytes, size) != (ssize_t)size || close(fd))
		err(2, "cannot write %s", path);
}

void fuzz_take(struct input *input, void *to, size_t size)
{
	size_t there = MIN(size, input->size);

	memset(mempcpy(to, input->at, there), 0, size - there);
	input->at += there;
	input->size -= there;
}

char **fuzz_lines(struct input *input, int *nr)
{
	char **lines = calloc(input->size + 2, sizeof(*lines));

	for (*nr = 0; input->at && *input->at; ++*nr)
		lines[*nr] = strsep(&input->at, "\n");
	return lines;
}
