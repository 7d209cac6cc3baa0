// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "outfile.h"

void outfile_open(struct outfile *file, const struct job *job, const char *path)
{
	file->path = launcher_own_file(&job->place, path);
	file->stream = fopen(file->path, "ae");
	if (!file->stream)
		die("cannot write %s: %s", file->path, strerror(errno));
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool has_command_output(const struct stat *file)
{
	struct stat output;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (!fstat(fd, &output) && is_same_file(file, &output))
			return true;
	return false;
}

/* A command such as "make clean all" takes the file away while pfmon has it open. */
static bool is_displaced(int fd, const char *path)
{
	struct stat opened, named;

	return !names_descriptor(path) && !fstat(fd, &opened) && S_ISREG(opened.st_mode) &&
	       (stat(path, &named) || !is_same_file(&opened, &named));
}

void outfile_begin(struct outfile *file, const struct job *job)
{
	/* The counts and the profile may have one file. */
	static struct stat emptied;
	struct stat status;
	int fd;

	if (is_displaced(fileno(file->stream), file->path)) {
		FILE *anew = fopen(file->path, "ae");

		if (!anew)
			return;
		fclose(file->stream);
		file->stream = anew;
	}
	fd = fileno(file->stream);
	if (job->options.append || names_descriptor(file->path) || fstat(fd, &status) ||
	    !S_ISREG(status.st_mode) || has_command_output(&status) ||
	    is_same_file(&status, &emptied))
		return;
	emptied = status;
	if (ftruncate(fd, 0))
		warn("cannot empty %s", file->path);
}

int outfile_put_back(int fd, const char *path, bool append)
{
	char buffer[BUFSIZ], *old;
	FILE *from, *to;
	size_t length;
	int failure;

	if (!is_displaced(fd, path))
		return 0;
	old = xasprintf("/proc/self/fd/%d", fd);
	from = fopen(old, "re");
	to = from ? fopen(path, append ? "ae" : "we") : NULL;
	while (to && (length = fread(buffer, 1, sizeof(buffer), from)))
		fwrite(buffer, 1, length, to);
	failure = !to || ferror(from) || ferror(to) ? errno ?: EIO : 0;
	if (to && fclose(to) && !failure)
		failure = errno;
	if (from)
		fclose(from);
	free(old);
	return failure;
}

int outfile_flush(struct outfile *file)
{
	if ((fflush(file->stream) || ferror(file->stream)) && !file->failure)
		file->failure = errno ?: EIO;
	return file->failure;
}

int outfile_close(struct outfile *file, const struct job *job)
{
	int failure = outfile_flush(file) ?:
		      outfile_put_back(fileno(file->stream), file->path, job->options.append);

	if (fclose(file->stream) && !failure)
		failure = errno;
	file->stream = NULL;
	return failure;
}
