// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary.h"
#include "capture.h"

#define DELETED			" (deleted)"
#define MAX_GUARDED_BYTES	(8 << 20)	/* of all files */

/* Our own vDSO is the one that every 64-bit process has. */
static uint32_t capture_vdso(struct profile *profile)
{
	struct object like = { .kind = OBJECT_FILE, .path = intern(VDSO_PATH), .fd = -1 };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	uint32_t *known = map_value(&profile->object_map, 0, 0), number = *known - 1;
	int fd;

	if (*known)
		return number;
	fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
	if (fd >= 0 &&
	    write(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize) > 0 &&
	    object_identify(&like, fd))
		like.fd = fd;
	number = profile_object(profile, &like);
	*map_value(&profile->object_map, 0, 0) = number + 1;
	return number;
}

/* Takes @path. Devices are not compared: btrfs and overlayfs report other ones to stat. */
static bool open_if_mapped(struct object *like, const struct pfmon_mmap *mapping, char *path)
{
	struct object found = *like;
	struct stat status;

	found.fd = open_regular(path);
	free(path);
	if (found.fd < 0)
		return false;
	if (object_identify(&found, found.fd) &&
	    (like->id ? found.id == like->id :
			!fstat(found.fd, &status) && status.st_ino == mapping->inode)) {
		*like = found;
		return true;
	}
	close(found.fd);
	return false;
}

static void open_mapped(struct object *like, pid_t pid, const struct pfmon_mmap *mapping)
{
	/* The process's own root reaches into a container; the next two outlive the name. */
	if (open_if_mapped(like, mapping, xasprintf("/proc/%d/root%s", pid, like->path)) ||
	    open_if_mapped(like, mapping, xasprintf("/proc/%d/exe", pid)) ||
	    open_if_mapped(like, mapping,
			   xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
				     mapping->start, mapping->start + mapping->length)))
		return;
	open_if_mapped(like, mapping, xstrdup(like->path));
}

/*
 * An open descriptor outlasts rm and the linker, but cp writes over a file in
 * place. So small files are held in memory, unless they are the system's.
 */
static void guard_against_writes(struct object *object)
{
	static uint64_t room = MAX_GUARDED_BYTES;
	struct stat status;
	int copy;

	if (object->fd < 0 || object->size > room || !strncmp(object->path, "/usr/", 5) ||
	    !strncmp(object->path, "/lib", 4) || fstat(object->fd, &status))
		return;
	copy = memfd_create("object", MFD_CLOEXEC);
	if (copy < 0)
		return;
	if (!copy_contents(object->fd, copy) && !fchmod(copy, status.st_mode & 0666) &&
	    !futimens(copy, (struct timespec[]){ status.st_atim, status.st_mtim })) {
		dup3(copy, object->fd, O_CLOEXEC);
		room -= object->size;
	}
	close(copy);
}

static const char *mapped_path(const char *path)
{
	size_t length = strlen(path), suffix = strlen(DELETED);

	if (length > suffix && !strcmp(path + length - suffix, DELETED))
		return intern_heap(xstrndup(path, length - suffix));
	return intern(path);
}

uint32_t capture_mapping(struct profile *profile, pid_t pid, const struct pfmon_mmap *mapping)
{
	struct object like = { .kind = OBJECT_FILE, .fd = -1 }, *known;
	uint32_t number;

	if (!strcmp(mapping->path, VDSO_PATH) && mapping->start > UINT32_MAX)
		return capture_vdso(profile);
	if (mapping->path[0] != '/' || mapping->path[1] == '/')
		return profile_label(profile, LABEL_ANONYMOUS);

	like.path = mapped_path(mapping->path);
	like.id = build_id_text(mapping->build_id, mapping->build_id_size);
	if (like.id) {
		number = profile_object(profile, &like);
		if (profile->objects[number].fd >= 0)
			return number;
	}
	open_mapped(&like, pid, mapping);
	number = profile_object(profile, &like);
	known = &profile->objects[number];
	if (known->fd < 0)
		*known = like;
	if (known->fd == like.fd)
		guard_against_writes(known);
	else if (like.fd >= 0)
		close(like.fd);
	return number;
}

uint32_t capture_kernel(struct profile *profile)
{
	struct object like = { .kind = OBJECT_KERNEL, .path = intern(KERNEL_PATH), .fd = -1 };
	FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
	char boot[37];

	/* Addresses change at each boot, so two boots are two objects. */
	if (file && fgets(boot, sizeof(boot), file))
		like.id = intern(boot);
	if (file)
		fclose(file);
	return profile_object(profile, &like);
}

struct kernel_site {
	struct site *site;
	uint64_t symbol_address;
	char *symbol;
};

static int by_address(const void *a, const void *b)
{
	uint64_t left = ((const struct kernel_site *)a)->site->offset;
	uint64_t right = ((const struct kernel_site *)b)->site->offset;

	return (left > right) - (left < right);
}

/*
 * There are far more symbols than sites, and those of modules are not in order.
 * So each symbol is offered to the first site at or above it, which keeps the nearest.
 */
static void offer_symbol(struct kernel_site *sites, size_t nr, uint64_t address, const char *name)
{
	size_t low = 0, high = nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (sites[middle].site->offset < address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == nr || address <= sites[low].symbol_address)
		return;
	sites[low].symbol_address = address;
	sites[low].symbol = must_have(realloc(sites[low].symbol, strlen(name) + 1));
	memcpy(sites[low].symbol, name, strlen(name) + 1);
}

/* Returns the address of the kernel's text, which is 0 if addresses are hidden. */
static uint64_t read_kallsyms(struct kernel_site *sites, size_t nr)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	uint64_t text = 0;
	char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		char *rest, *name;
		uint64_t address = strtoull(line, &rest, 16);

		if (strnlen(rest, 4) < 4 || !strchr("tTwW", rest[1]) || rest[3] == '$')
			continue;
		name = rest + 3;
		name[strcspn(name, "\t\n")] = '\0';
		if (!text && !strcmp(name, "_stext")) {
			text = address;
			if (!text)
				break;
		}
		offer_symbol(sites, nr, address, name);
	}
	free(line);
	if (file)
		fclose(file);
	return text;
}

void capture_kernel_names(struct profile *profile, uint32_t kernel)
{
	/* No function is this long: further on is code that has no symbol. */
	const uint64_t reach = 1 << 17;
	struct kernel_site *sites = NULL, *nearest;
	size_t nr = 0;

	for (size_t i = 0; i < profile->nr_sites; i++)
		if (profile->sites[i].object == kernel)
			array_push(sites, nr)->site = &profile->sites[i];
	if (!sites)
		return;
	qsort(sites, nr, sizeof(*sites), by_address);
	profile->objects[kernel].text_address = read_kallsyms(sites, nr);
	if (!profile->objects[kernel].text_address)
		result_warn(&profile->about, "kernel functions have no names: %s",
			    "/proc/kallsyms hides addresses; run as root or lower kernel.kptr_restrict");
	nearest = sites;
	for (size_t i = 0; i < nr; i++) {
		if (sites[i].symbol)
			nearest = &sites[i];
		if (sites[i].site->offset - nearest->symbol_address < reach)
			sites[i].site->name = intern(nearest->symbol);
	}
	for (size_t i = 0; i < nr; i++)
		free(sites[i].symbol);
	free(sites);
}
