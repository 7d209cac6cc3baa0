// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "result_json.h"
#include "saved.h"
#include "text.h"

#define PREFIX		"rank-"
#define SUFFIX		".json"
#define UNFINISHED	".part"
#define FAILED		".failed"
#define PROGRESS_STEP	100

/* Frees @path. */
static bool exists(char *path)
{
	bool found = !access(path, F_OK);

	free(path);
	return found;
}

/* A claim becomes the file, or a failure's mark, by rename(), so one name is always taken. */
static int claim(const char *path)
{
	char *part = xasprintf("%s" UNFINISHED, path);
	int fd = open(part, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	int failure = fd < 0 ? errno : 0;

	if (fd >= 0) {
		close(fd);
		if (!access(path, F_OK) || exists(xasprintf("%s" FAILED, path))) {
			unlink(part);
			failure = EEXIST;
		}
	}
	free(part);
	return failure;
}

/*
 * Launchers use their names for launches again. A rank that finds its place
 * taken moves on to LAUNCH.2, and so do all of its fellows, without a word
 * between them. A place that is free in an older directory is that of a rank
 * which never started.
 */
char *saved_claim(const char *run, const char *launch, int rank)
{
	int failure = EEXIST;
	char *path = NULL;

	for (unsigned int use = 1; failure == EEXIST; use++) {
		char *directory;

		if (exists(xasprintf("%s/%s.%u", run, launch, use + 1)))
			continue;
		directory = use == 1 ? xasprintf("%s/%s", run, launch) :
				       xasprintf("%s/%s.%u", run, launch, use);
		free(path);
		path = xasprintf("%s/" PREFIX "%d" SUFFIX, directory, rank == NO_RANK ? 0 : rank);
		failure = make_directories(directory) ?: claim(path);
		free(directory);
	}
	if (!failure)
		return path;
	free(path);
	errno = failure;
	return NULL;
}

void saved_abandon(const char *path)
{
	char *part = xasprintf("%s" UNFINISHED, path);

	unlink(part);
	*strrchr(part, '/') = '\0';
	rmdir(part);
	free(part);
}

void saved_mark_failed(const char *path)
{
	char *part = xasprintf("%s" UNFINISHED, path), *mark = xasprintf("%s" FAILED, path);

	rename(part, mark);
	free(part);
	free(mark);
}

int saved_write(const char *path, const json_t *document)
{
	char *part = xasprintf("%s" UNFINISHED, path);
	FILE *out = fopen(part, "we");
	int failure = 0;

	if (!out || json_dumpf(document, out, JSON_COMPACT | JSON_NUMBERS) ||
	    fputc('\n', out) == EOF || fflush(out) || fsync(fileno(out)))
		failure = errno ?: EIO;
	if (out && fclose(out) && !failure)
		failure = errno;
	if (!failure && rename(part, path))
		failure = errno;
	free(part);
	return failure;
}

static bool parse_name(const char *name, struct saved_file *file)
{
	const char *digits = name + strlen(PREFIX);
	unsigned long rank;
	char *end;

	if (strncmp(name, PREFIX, strlen(PREFIX)) != 0 || !isdigit((unsigned char)*digits))
		return false;
	rank = strtoul(digits, &end, 10);
	file->rank = (int)rank;
	file->finished = !strcmp(end, SUFFIX);
	file->failed = !strcmp(end, SUFFIX FAILED);
	return rank < INT_MAX && (file->finished || file->failed || !strcmp(end, SUFFIX UNFINISHED));
}

static int by_rank(const void *a, const void *b)
{
	const struct saved_file *x = a, *y = b;

	return x->rank != y->rank ? x->rank - y->rank : y->finished - x->finished;
}

/* A claim beside its finished file is only a leftover, and is dropped. */
static void sort_files(struct saved_launch *launch)
{
	size_t kept = 0;

	qsort(launch->files, launch->nr_files, sizeof(*launch->files), by_rank);
	for (size_t i = 0; i < launch->nr_files; i++)
		if (kept && launch->files[kept - 1].rank == launch->files[i].rank)
			free(launch->files[i].path);
		else
			launch->files[kept++] = launch->files[i];
	launch->nr_files = kept;
}

static void list_launch(struct saved_launch *launch, const char *path)
{
	DIR *directory = opendir(path);
	struct dirent *entry;

	*launch = (struct saved_launch) { .path = xstrdup(path) };
	while (directory && (entry = readdir(directory))) {
		struct saved_file file;

		if (!parse_name(entry->d_name, &file))
			continue;
		file.path = xasprintf("%s/%s", path, entry->d_name);
		*array_push(launch->files, launch->nr_files) = file;
	}
	if (directory)
		closedir(directory);
	if (launch->files)
		sort_files(launch);
}

/* From inside a file where there is one, since copying changes the files' own times. */
static uint64_t launch_time(const struct saved_launch *launch)
{
	struct stat status;

	for (size_t i = 0; i < launch->nr_files; i++) {
		struct result result = {};
		uint64_t started;

		if (launch->files[i].finished)
			free(result_load(&result, launch->files[i].path));
		started = result.started_ns;
		result_free(&result);
		if (started)
			return started;
	}
	if (stat(launch->files[0].path, &status))
		return 0;
	return timespec_ns(status.st_mtim);
}

static bool any_rank_ran(const struct saved_launch *launch)
{
	for (size_t i = 0; i < launch->nr_files; i++)
		if (!launch->files[i].failed)
			return true;
	return false;
}

static void find_newest(struct saved_launch *newest, const char *run, DIR *directory)
{
	uint64_t newest_time = 0;
	struct dirent *entry;
	size_t nr = 0;

	while ((entry = readdir(directory))) {
		struct saved_launch launch;
		char *path;

		if (entry->d_name[0] == '.')
			continue;
		path = xasprintf("%s%s%s", run, run[strlen(run) - 1] == '/' ? "" : "/",
				 entry->d_name);
		list_launch(&launch, path);
		free(path);
		if (launch.nr_files && any_rank_ran(&launch)) {
			uint64_t time = launch_time(&launch);

			if (!nr++ || time > newest_time) {
				saved_launch_free(newest);
				*newest = launch;
				newest_time = time;
				continue;
			}
		}
		saved_launch_free(&launch);
	}
	if (!nr)
		die("there are no results in %s; make some with pfmon --save=%s", run,
		    text_path_word(run));
	newest->nr_older = nr - 1;
}

void saved_find(struct saved_launch *launch, const char *path)
{
	DIR *directory = opendir(path);

	if (!directory && errno != ENOTDIR)
		die("cannot read %s: %s; name the directory that pfmon --save was given",
		    path, strerror(errno));
	list_launch(launch, path);
	if (!directory) {
		*array_push(launch->files, launch->nr_files) = (struct saved_file) {
			.path = xstrdup(path), .rank = NO_RANK, .finished = true,
		};
		return;
	}
	if (!launch->nr_files)
		find_newest(launch, path, directory);
	closedir(directory);
}

void saved_show_progress(const struct saved_launch *launch, size_t done)
{
	bool finished = done == launch->nr_files;

	if (launch->nr_files <= PROGRESS_STEP || (!finished && done % PROGRESS_STEP) ||
	    !isatty(STDERR_FILENO))
		return;
	if (finished)
		fputs("\r\033[K", stderr);
	else
		fprintf(stderr, "\rread %zu of %zu files", done, launch->nr_files);
}

void saved_launch_free(struct saved_launch *launch)
{
	for (size_t i = 0; i < launch->nr_files; i++)
		free(launch->files[i].path);
	free(launch->files);
	free(launch->path);
	memset(launch, 0, sizeof(*launch));
}
