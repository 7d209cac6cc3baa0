// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "outfile.h"

void outfile_open(struct outfile *file, const struct job *job, const char *path)
{
	int fd;

	file->path = launcher_own_file(&job->place, path);
	fd = open(file->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	if (fd < 0)
		die("cannot write %s: %s", file->path, strerror(errno));
	file->stream = must_have(fdopen(fd, "a"));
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

void outfile_begin(const struct outfile *file, const struct job *job)
{
	/* The counts and the profile may have one file. */
	static struct stat emptied;
	int fd = fileno(file->stream);
	struct stat status;

	if (job->options.append || names_descriptor(file->path) || fstat(fd, &status) ||
	    !S_ISREG(status.st_mode) || has_command_output(&status) ||
	    is_same_file(&status, &emptied))
		return;
	emptied = status;
	if (ftruncate(fd, 0))
		warn("cannot empty %s", file->path);
}

int outfile_close(struct outfile *file)
{
	int failure = fflush(file->stream) || ferror(file->stream) ? errno ?: EIO : 0;

	if (fclose(file->stream) && !failure)
		failure = errno;
	file->stream = NULL;
	return failure;
}
