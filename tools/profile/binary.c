// SPDX-License-Identifier: MIT
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary.h"

#define MAX_BUILD_ID 64

int open_regular(const char *path)
{
	struct stat status;

	/* Opening a device can have effects, so look first. */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int copy_contents(int from, int to)
{
	off_t offset = 0;
	ssize_t copied;

	do
		copied = sendfile(to, from, &offset, 1 << 30);
	while (copied > 0);
	return copied ? errno : 0;
}

const char *build_id_text(const uint8_t *bytes, size_t size)
{
	char text[2 * MAX_BUILD_ID + 1] = "";

	for (size_t i = 0; i < size && i < MAX_BUILD_ID; i++) {
		text[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
		text[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
	}
	return size ? intern(text) : NULL;
}

bool object_identify(struct object *object, int fd)
{
	const void *id = NULL;
	struct stat status;
	ssize_t id_size;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (elf_kind(elf) != ELF_K_ELF || fstat(fd, &status)) {
		elf_end(elf);
		return false;
	}
	id_size = dwelf_elf_gnu_build_id(elf, &id);
	object->id = build_id_text(id, id_size > 0 ? id_size : 0);
	object->size = status.st_size;
	object->modified_ns = timespec_ns(status.st_mtim);
	elf_end(elf);
	return true;
}

bool object_is_file(const struct object *object, int fd, bool is_copy)
{
	struct object found = {};

	if (!object_identify(&found, fd) || found.id != object->id)
		return false;
	/* Stripping keeps the build id, so hold out for a copy that has more to tell. */
	if (object->id)
		return found.size == object->size || !object->copy || access(object->copy, R_OK);
	return found.size == object->size && (is_copy || found.modified_ns == object->modified_ns);
}

static int find_file(const struct object *object, const char **found_at, const char **problem)
{
	const char *const places[] = { NULL, *object->path == '/' ? object->path : NULL, object->copy };

	*problem = object->size ? "is gone, and the run has no copy of it" :
				  "could not be opened while it was mapped";
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		int fd = places[i] ? open_regular(places[i]) :
			 i == 0 && object->fd >= 0 ? fcntl(object->fd, F_DUPFD_CLOEXEC, 0) : -1;

		if (fd < 0)
			continue;
		*found_at = places[i] ? places[i] : object->path;
		if (object_is_file(object, fd, *found_at == object->copy))
			return fd;
		if (object->id)
			*problem = "has changed since it ran (its build id differs)";
		else if (object->size)
			*problem = "has changed since it ran (its size or time differs)";
		close(fd);
	}
	return -1;
}

static bool read_headers(struct binary *binary)
{
	GElf_Ehdr header;
	GElf_Addr bias;
	size_t nr;

	binary->elf = binary->module ? dwfl_module_getelf(binary->module, &bias) : NULL;
	if (!binary->elf || !gelf_getehdr(binary->elf, &header) || elf_getphdrnum(binary->elf, &nr))
		return false;
	binary->machine = header.e_machine;
	binary->entry = header.e_entry;
	for (size_t i = 0; i < nr; i++)
		if (!gelf_getphdr(binary->elf, (int)i,
				  array_push(binary->segments, binary->nr_segments)))
			return false;
	return true;
}

/* The plus sign: a debug file without a build id must match its checksum. */
static char *debug_path = "+:.debug:/usr/lib/debug";

static const Dwfl_Callbacks callbacks = {
	.find_debuginfo = dwfl_standard_find_debuginfo,
	.debuginfo_path = &debug_path,
};

struct binary *binary_open(const struct object *object, const char **problem)
{
	const char *found_at = NULL;
	int fd = find_file(object, &found_at, problem);
	struct binary *binary;

	if (fd < 0)
		return NULL;
	binary = xcalloc(1, sizeof(*binary));
	binary->found_at = found_at;
	binary->session = must_have(dwfl_begin(&callbacks));
	/* Debug files are looked for beside the original, also when this is the copy. */
	binary->module = dwfl_report_elf(binary->session, object->path, object->path, fd, 0, true);
	dwfl_report_end(binary->session, NULL, NULL);
	if (read_headers(binary))
		return binary;
	if (!binary->module)
		close(fd);
	binary_close(binary);
	*problem = "is a damaged ELF file";
	return NULL;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	dwfl_end(binary->session);
	free(binary->segments);
	free(binary);
}

bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < binary->nr_segments; i++) {
		const GElf_Phdr *segment = &binary->segments[i];

		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint64_t *size)
{
	size_t file_size = 0;
	const uint8_t *file = (const uint8_t *)elf_rawfile(binary->elf, &file_size);

	for (size_t i = 0; file && i < binary->nr_segments; i++) {
		const GElf_Phdr *segment = &binary->segments[i];
		uint64_t into = address - segment->p_vaddr;

		if (segment->p_type != PT_LOAD || into >= segment->p_filesz ||
		    segment->p_offset > file_size ||
		    segment->p_filesz > file_size - segment->p_offset)
			continue;
		if (*size > segment->p_filesz - into)
			*size = segment->p_filesz - into;
		return file + segment->p_offset + into;
	}
	return NULL;
}
