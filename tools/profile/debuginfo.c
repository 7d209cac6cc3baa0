// SPDX-License-Identifier: MIT
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "debuginfo.h"

#define MAX_NESTING 256

/* Code that belongs to a unit, a function or an inlined call. */
struct extent {
	uint64_t start, end;
	uint32_t owner;
};

/* In order of start, once they are all there. */
struct extents {
	struct extent *all;
	size_t nr;
};

/* A unit has functions inside it; a function or an inlined call has inlined calls. */
struct owner {
	Dwarf_Die die;
	Dwarf_Die lines;	/* of a unit: the skeleton, if the rest is split off */
	bool read;
	struct extents inside;
};

struct debuginfo {
	Dwarf_Addr bias;
	struct extents units;
	struct owner *owners;
	size_t nr_owners;
	struct map known;	/* of names and paths, by their address in libdw's memory */
	struct scope *named;
	size_t nr_named;
};

static void sort_extents(struct extents *extents)
{
	if (extents->all)
		qsort(extents->all, extents->nr, sizeof(*extents->all), compare_starts);
}

static const struct extent *find_extent(const struct extents *extents, uint64_t address)
{
	size_t before = count_starts(extents->all, extents->nr, sizeof(*extents->all), address);

	if (!extents->all || !before || address >= extents->all[before - 1].end)
		return NULL;
	return &extents->all[before - 1];
}

/* Makes an owner of @die, if @code has any. */
static void add_owner(struct debuginfo *info, struct extents *extents, Dwarf_Die *die,
		      Dwarf_Die *code)
{
	size_t before = extents->nr;
	Dwarf_Addr base, start, end;

	/* The linker leaves what it has discarded at address 0, or 1 in a list. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(code, at, &base, &start, &end)) > 0;)
		if (start > 1 && start < end)
			*array_push(extents->all, extents->nr) = (struct extent){
				start + info->bias, end + info->bias, info->nr_owners };
	if (extents->nr > before)
		*array_push(info->owners, info->nr_owners) = (struct owner){ *die, *code };
}

struct debuginfo *debuginfo_open(const struct binary *binary)
{
	struct debuginfo *info = xcalloc(1, sizeof(*info));
	Dwarf *dwarf = dwfl_module_getdwarf(binary->module, &info->bias);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, split;
	uint8_t type;

	/* Not by .debug_aranges, which clang does not write. */
	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, &split))
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			add_owner(info, &info->units,
				  type == DW_UT_skeleton && split.addr ? &split : &die, &die);
	sort_extents(&info->units);
	return info;
}

void debuginfo_close(struct debuginfo *info)
{
	for (size_t i = 0; i < info->nr_owners; i++)
		free(info->owners[i].inside.all);
	map_free(&info->known);
	free(info->units.all);
	free(info->owners);
	free(info->named);
	free(info);
}

/* Lambdas, OpenMP regions and Fortran's internal procedures are defined inside functions. */
static bool may_hold(int wanted, int tag, Dwarf_Die *die)
{
	switch (tag) {
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		return true;
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return wanted == DW_TAG_subprogram;
	case DW_TAG_subprogram:
		return wanted == DW_TAG_subprogram && !dwarf_hasattr(die, DW_AT_declaration);
	default:
		return false;
	}
}

static void gather(struct debuginfo *info, Dwarf_Die *parent, int wanted, struct extents *found,
		   int nesting)
{
	Dwarf_Die die;

	if (nesting == MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == wanted &&
		    (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)))
			add_owner(info, found, &die, &die);
		if (may_hold(wanted, tag, &die))
			gather(info, &die, wanted, found, nesting + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static const struct extent *find_inside(struct debuginfo *info, uint32_t owner, int wanted,
					uint64_t address)
{
	if (!info->owners[owner].read) {
		Dwarf_Die die = info->owners[owner].die;
		struct extents found = {};

		gather(info, &die, wanted, &found, 0);
		sort_extents(&found);
		info->owners[owner].inside = found;
		info->owners[owner].read = true;
	}
	return find_extent(&info->owners[owner].inside, address);
}

/* The entry for @key; its kind is LEVEL_OBJECT if it is new. Valid until the next call. */
static struct scope *remembered(struct debuginfo *info, const void *key)
{
	uint32_t *number = map_value(&info->known, (uintptr_t)key, 0);

	if (!*number) {
		array_push(info->named, info->nr_named)->kind = LEVEL_OBJECT;
		*number = info->nr_named;
	}
	return &info->named[*number - 1];
}

/* Takes out "." and "..", so that a header is one file however it was reached. */
static char *tidy_path(char *path)
{
	char *start = path + (*path == '/'), *to = start, *floor = start;

	for (const char *from = start; *from; from += *from == '/') {
		size_t length = strcspn(from, "/");
		bool up = length == 2 && !strncmp(from, "..", 2);

		if (up && to > floor) {
			while (to > floor && *--to != '/')
				;
		} else if (length && (length != 1 || *from != '.')) {
			if (to > start)
				*to++ = '/';
			memmove(to, from, length);
			to += length;
			floor = up ? to : floor;
		}
		from += length;
	}
	*to = '\0';
	return path;
}

static const char *full_path(struct debuginfo *info, Dwarf_Die *unit, const char *name)
{
	struct scope *known = name ? remembered(info, name) : NULL;
	Dwarf_Attribute attribute;
	const char *directory;

	if (!known || known->file)
		return known ? known->file : NULL;
	directory = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
	/* libdw has put the directory in already for a file that is directly in it. */
	if (*name == '/' || !directory ||
	    (!strncmp(name, directory, strlen(directory)) && name[strlen(directory)] == '/'))
		known->file = intern_heap(tidy_path(xstrdup(name)));
	else
		known->file = intern_heap(tidy_path(xasprintf("%s/%s", directory, name)));
	return known->file;
}

void debuginfo_origin(struct debuginfo *info, uint64_t address, struct origin *origin)
{
	const struct extent *extent = find_extent(&info->units, address);
	Dwarf_Line *row;
	Dwarf_Die unit;
	int line = 0;

	origin->depth = 0;
	origin->file = NULL;
	origin->line = 0;
	if (!extent)
		return;
	unit = info->owners[extent->owner].lines;
	row = dwarf_getsrc_die(&unit, address - info->bias);
	if (row && !dwarf_lineno(row, &line) && line > 0) {
		origin->file = full_path(info, &unit, dwarf_linesrc(row, NULL, NULL));
		origin->line = line;
	}
	while (origin->depth < MAX_INLINING) {
		extent = find_inside(info, extent->owner, origin->depth ? DW_TAG_inlined_subroutine :
									  DW_TAG_subprogram, address);
		if (!extent)
			break;
		origin->functions[origin->depth++] = info->owners[extent->owner].die;
	}
}

/* The child of @parent that is @die or has it inside; entries are written in that order. */
static bool find_child(Dwarf_Die *parent, const Dwarf_Die *die)
{
	Dwarf_Die next;

	if (dwarf_child(parent, &next) || next.addr > die->addr)
		return false;
	do {
		*parent = next;
	} while (!dwarf_siblingof(parent, &next) && next.addr <= die->addr);
	return true;
}

static const char *qualifier(Dwarf_Die *die, const Dwarf_Die *function)
{
	Dwarf_Die child = *die;

	switch (dwarf_tag(die)) {
	case DW_TAG_namespace:
		return dwarf_diename(die) ?: "(anonymous namespace)";
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return dwarf_diename(die) ?: "{unnamed}";
	case DW_TAG_module:
		return dwarf_diename(die);
	case DW_TAG_subprogram:
		/* It tells one lambda from another, but an OpenMP region has it in its name. */
		find_child(&child, function);
		return strchr(dwarf_diename(&child) ?: "", '.') ? NULL : dwarf_diename(die);
	default:
		return NULL;
	}
}

static const char *qualified_name(Dwarf_Die *declaration, const char *name)
{
	char *text;
	size_t size;
	FILE *out = must_have(open_memstream(&text, &size));
	Dwarf_Die at;

	dwarf_diecu(declaration, &at, NULL, NULL);
	while (find_child(&at, declaration) && at.addr != declaration->addr) {
		const char *part = qualifier(&at, declaration);

		if (part)
			fprintf(out, "%s::", part);
	}
	fputs(name, out);
	return intern_heap(must_have(fclose(out) ? NULL : text));
}

/* Follows @link from @die as far as it goes. */
static void follow(Dwarf_Die *die, unsigned int link)
{
	Dwarf_Attribute attribute;
	Dwarf_Die next;

	for (int i = 0; i < 8 && dwarf_formref_die(dwarf_attr(die, link, &attribute), &next); i++)
		*die = next;
}

static const char *function_name(Dwarf_Die function)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_diename(&function), *symbol;
	Dwarf_Die unit;

	symbol = dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute) ?:
				  dwarf_attr_integrate(&function, DW_AT_MIPS_linkage_name,
						       &attribute));
	if (symbol && (!strncmp(symbol, "_Z", 2) || !name))
		return symbol_as_written(symbol);
	follow(&function, DW_AT_specification);
	if (!name || !dwarf_diecu(&function, &unit, NULL, NULL))
		return NULL;
	switch (dwarf_srclang(&unit)) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
		return intern(name);
	default:
		return qualified_name(&function, name);
	}
}

/* libdw's own call takes file 0 for none, but since DWARF 5 that is the unit's main file. */
static const char *declaring_file(struct debuginfo *info, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return full_path(info, &unit, dwarf_filesrc(files, index, NULL, NULL));
}

void debuginfo_name(struct debuginfo *info, Dwarf_Die *function, struct scope *scope)
{
	Dwarf_Die source = *function;
	struct scope known;
	int line = 0;

	follow(&source, DW_AT_abstract_origin);
	known = *remembered(info, source.addr);
	if (known.kind != LEVEL_FUNCTION) {
		known.kind = LEVEL_FUNCTION;
		known.name = function_name(source);
		known.file = dwarf_decl_line(&source, &line) ? NULL : declaring_file(info, &source);
		known.line = known.file ? line : 0;
		*remembered(info, source.addr) = known;
	}
	scope->name = known.name ?: scope->name;
	scope->file = known.file;
	scope->line = known.line;
}

struct code_range *debuginfo_ranges(struct debuginfo *info, Dwarf_Die *function, size_t *nr)
{
	struct code_range *ranges = NULL;
	Dwarf_Addr base, start, end;

	*nr = 0;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;)
		if (start < end)
			*array_push(ranges, *nr) = (struct code_range){ start + info->bias,
									end + info->bias };
	return ranges;
}
