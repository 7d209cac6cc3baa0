// SPDX-License-Identifier: MIT
/*
 * Names of files. Lines: an argument of -m, PFMON_METRICS_PATH, XDG_CONFIG_HOME, and then
 * the files that there are, which are searched for metric groups and for the newest of "run".
 */
#include <ctype.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"
#include "metric.h"
#include "saved.h"

#define FIRST_FILE 3

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
	return where->level ? remove(path) : 0;
}

static void make_file(const char *path)
{
	FILE *file;

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		mkdir(strndupa(path, slash - path), 0700);
	file = fopen(path, "we");
	if (file) {
		fputs("x = seconds\n", file);
		fclose(file);
	}
}

static void find_launch(void)
{
	struct saved_launch launch;

	saved_find(&launch, "run");
	assert(launch.nr_files);
	for (size_t i = 0; i < launch.nr_files; i++) {
		assert(!access(launch.files[i].path, F_OK) && launch.files[i].rank >= NO_RANK);
		assert(!i || launch.files[i - 1].rank <= launch.files[i].rank);
	}
	saved_launch_free(&launch);
}

/* Nothing outside this directory is to be read or written. */
static bool stays_inside(const char *text)
{
	for (const char *slash = text; (slash = strchr(slash, '/')); slash++)
		if (slash == text || !isalnum((unsigned char)slash[-1]))
			return false;
	return !strstr(text, "..");
}

bool fuzz_one(struct input *input)
{
	struct metrics metrics = {};
	struct result result = {};
	char **lines;
	int nr;

	if (!stays_inside(input->at))
		return false;
	assert(!nftw(".", remove_entry, 8, FTW_DEPTH | FTW_PHYS));
	lines = fuzz_lines(input, &nr);
	for (int i = FIRST_FILE; i < nr; i++)
		if (*lines[i] && strlen(lines[i]) < 512)
			make_file(lines[i]);
	if (nr > FIRST_FILE) {
		setenv("PFMON_METRICS_PATH", lines[1], 1);
		setenv("XDG_CONFIG_HOME", lines[2], 1);
		find_launch();
		metrics_add(&metrics, lines[0], result_has_event, &result);
	}
	metrics_free(&metrics);
	free(lines);
	return nr > FIRST_FILE;
}
