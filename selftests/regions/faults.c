// SPDX-License-Identifier: MIT
/* Marked programs that take known numbers of page faults: faults SCENE */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pfmon.h>

static char *program;

static void touch(size_t pages)
{
	size_t page = getpagesize();
	volatile char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
	munmap((void *)memory, pages * page);
}

static void region(const char *name, size_t pages)
{
	pfmon_region_begin(name);
	touch(pages);
	pfmon_region_end(name);
}

static void nest(void)
{
	pfmon_region_begin("outer");
	touch(7);
	for (int i = 0; i < 3; i++)
		region("inner", 20);
	pfmon_region_end("outer");
}

static void descend(int depth)
{
	pfmon_region_begin("recursive");
	touch(2);
	if (depth > 1)
		descend(depth - 1);
	pfmon_region_end("recursive");
}

static void recurse(void)
{
	descend(100);
}

/* One buffer for all names, and enough of them to make the markers allocate. */
static void many(void)
{
	char name[32];

	snprintf(name, sizeof(name), "r%d", 0);
	pfmon_region_begin("all");
	for (int i = 0; i < 2000; i++) {
		snprintf(name, sizeof(name), "r%d", i % 1000);
		region(name, 1 + i % 1000 % 3);
	}
	pfmon_region_end("all");
}

/* Each name is a prefix of the next, and ends where memory does. */
static void lengths(void)
{
	size_t page = getpagesize();
	char *end = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char copy[80];

	end += page;
	mprotect(end, page, PROT_NONE);
	memset(end - 80, 'n', 79);
	for (int length = 1; length <= 70; length++) {
		memset(copy, '?', sizeof(copy));
		region(end - 1 - length, length);
		region(strcpy(copy, end - 1 - length), length);
	}
}

static void text(void)
{
	region("a,\"b\"", 1);
	region("=1+1", 2);
	region("\033[31m", 3);
	pfmon_region_end("\033[32m");
}

static void *thread_main(void *pages)
{
	touch(1);
	region("work", (size_t)pages);
	return NULL;
}

static void threads(void)
{
	pthread_t thread[4];

	for (size_t i = 0; i < 4; i++)
		pthread_create(&thread[i], NULL, thread_main, (void *)(10 * (i + 1)));
	for (size_t i = 0; i < 4; i++)
		pthread_join(thread[i], NULL);
}

static void turnover(void)
{
	pthread_t thread;

	for (int i = 0; i < 100; i++) {
		pthread_create(&thread, NULL, thread_main, (void *)1);
		pthread_join(thread, NULL);
	}
}

static void forks(void)
{
	pid_t child;

	region("both", 5);
	pfmon_region_begin("around");
	child = fork();
	region("both", child ? 5 : 100);
	pfmon_region_end("around");
	if (!child)
		_exit(0);
	wait(NULL);
}

static void execs(void)
{
	region("inner", 5);
	closefrom(3);
	execl(program, program, "nest", NULL);
}

static void killed(void)
{
	pfmon_region_begin("open");
	region("done", 9);
	raise(SIGKILL);
}

static void unmatched(void)
{
	pfmon_region_begin("outer");
	touch(3);
	printf("%d ", pfmon_region_end("stray"));
	pfmon_region_begin("left");
	printf("%d ", pfmon_region_end("outer"));
	printf("%d\n", pfmon_region_end("left"));
}

static void bad_names(void)
{
	static char name[4098];

	memset(name, 'x', 4096);
	printf("%d ", pfmon_region_begin(name) | pfmon_region_end(name));
	name[4096] = 'x';
	printf("%d ", pfmon_region_begin(name));
	printf("%d %d\n", pfmon_region_begin(NULL), pfmon_region_end(NULL));
	region("fine", 4);
}

static void too_deep(void)
{
	int depth = 0;

	region("fine", 4);
	pfmon_region_begin("around");
	while (!pfmon_region_begin("deep"))
		depth++;
	region("later", 1);
	pfmon_region_end("deep");
	pfmon_region_end("around");
	printf("%d\n", depth);
}

static void keeps_errno(void)
{
	errno = EDOM;
	pfmon_region_begin("first");
	pfmon_region_end("first");
	printf("%d\n", errno == EDOM);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = {
		{ "nest", nest }, { "recurse", recurse }, { "many", many }, { "lengths", lengths },
		{ "text", text }, { "threads", threads }, { "turnover", turnover },
		{ "fork", forks }, { "exec", execs }, { "killed", killed },
		{ "unmatched", unmatched }, { "bad-names", bad_names }, { "too-deep", too_deep },
		{ "errno", keeps_errno },
	};

	/* Only touch() is to fault, not the first use of some code or of the stack. */
	explicit_bzero(alloca(1 << 16), 1 << 16);
	mlockall(MCL_CURRENT);
	program = argv[0];
	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].run();
			return 0;
		}
	}
	return 2;
}
