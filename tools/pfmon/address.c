// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

#include "address.h"
#include "lazy.h"
#include "util.h"

#define DW(function) LAZY("libdw.so.1", function)

struct search {
	const char *name;
	uint64_t address;
	bool ambiguous;
};

uint64_t address_of_entry(pid_t pid)
{
	FILE *vector = open_proc(pid, "auxv");
	unsigned long pair[2] = {};

	while (vector && pair[0] != AT_ENTRY && fread(pair, sizeof(pair), 1, vector) == 1)
		;
	if (pair[0] != AT_ENTRY)
		die("cannot read /proc/%d/auxv; triggers do not work on a program that cannot be traced",
		    pid);
	fclose(vector);
	return pair[1];
}

/* gfortran adds "_" to a name, the linker "@VERSION". */
static bool names_match(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(symbol, name, length) &&
	       (!symbol[length] || !strcmp(symbol + length, "_") ||
		!strncmp(symbol + length, "@@", 2));
}

static int search_module(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr start,
			 void *data)
{
	int nr = DW(dwfl_module_getsymtab)(module);
	struct search *search = data;

	for (int i = 1; i < nr; i++) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *found = DW(dwfl_module_getsym_info)(module, i, &symbol, &address,
								NULL, NULL, NULL);

		if (!found || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    symbol.st_shndx == SHN_UNDEF || !names_match(found, search->name))
			continue;
		search->ambiguous |= search->address && search->address != address;
		search->address = address;
	}
	return search->address ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* Unlike libdw's own, this never asks a debuginfod server. */
static int no_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
			 const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static bool is_code(Dwfl *process, uint64_t address)
{
	GElf_Addr bias = 0;
	Elf *elf = DW(dwfl_module_getelf)(DW(dwfl_addrmodule)(process, address), &bias);
	GElf_Phdr segment;

	for (int i = 0; DW(gelf_getphdr)(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    address - bias - segment.p_vaddr < segment.p_memsz)
			return true;
	return false;
}

static uint64_t find_in(Dwfl *process, Dwfl_Module *program, const char *where)
{
	struct search search = { .name = where };
	GElf_Addr bias = 0;

	if (isdigit((unsigned char)*where)) {
		DW(dwfl_module_getelf)(program, &bias);
		search.address = bias + strtoull(where, NULL, 16);
		if (search.address < bias || !is_code(process, search.address))
			die("the command has no code at %s; give a function, or its address as nm shows it",
			    where);
		return search.address;
	}
	if (search_module(program, NULL, NULL, 0, &search) == DWARF_CB_OK)
		DW(dwfl_getmodules)(process, search_module, &search, 0);
	if (search.ambiguous)
		die("several functions are called %s; give the address of one, as nm shows it", where);
	if (!search.address)
		die("the command and its libraries have no function '%s'; it may be inlined or stripped, or need its mangled name (see nm)",
		    where);
	return search.address;
}

uint64_t address_find(pid_t pid, const char *where)
{
	const Dwfl_Callbacks callbacks = {
		.find_elf = DW(dwfl_linux_proc_find_elf),
		.find_debuginfo = no_debug_file,
	};
	Dwfl *process = must_have(DW(dwfl_begin)(&callbacks));
	Dwfl_Module *program = NULL;
	uint64_t address;
	char *end;

	if (isdigit((unsigned char)*where) && (!strtoull(where, &end, 16) || *end))
		die("'%s' is neither a function nor a hexadecimal address", where);
	if (!DW(dwfl_linux_proc_report)(process, pid) && !DW(dwfl_report_end)(process, NULL, NULL))
		program = DW(dwfl_addrmodule)(process, address_of_entry(pid));
	if (!program)
		die("cannot read the command's symbols: %s", DW(dwfl_errmsg)(-1));
	address = find_in(process, program, where);
	DW(dwfl_end)(process);
	return address;
}
