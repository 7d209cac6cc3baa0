// SPDX-License-Identifier: MIT
#include <dwarf.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#include "symbols.h"

const char *const linkage_table_name = "[plt]";

struct ranked_symbol {
	struct symbol symbol;
	bool sized;
	int binding;
};

size_t count_starts(const void *elements, size_t nr, size_t size, uint64_t address)
{
	size_t low = 0, high = nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (*(const uint64_t *)((const char *)elements + middle * size) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int compare_starts(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

/* Of aliases, people know "malloc" and not "__libc_malloc". */
static bool is_better_known(const struct ranked_symbol *a, const struct ranked_symbol *b)
{
	size_t left = strspn(a->symbol.name, "_"), right = strspn(b->symbol.name, "_");

	if (a->sized != b->sized)
		return a->sized;
	if (left != right)
		return left < right;
	if ((a->binding == STB_LOCAL) != (b->binding == STB_LOCAL))
		return b->binding == STB_LOCAL;
	return strcspn(a->symbol.name, "@") < strcspn(b->symbol.name, "@");
}

static uint64_t code_section_end(Elf *elf, size_t index)
{
	GElf_Shdr section;

	if (!gelf_getshdr(elf_getscn(elf, index), &section) || !(section.sh_flags & SHF_EXECINSTR))
		return 0;
	return section.sh_addr + section.sh_size;
}

static void add_symbol(struct symbols *symbols, int index)
{
	GElf_Addr start, end;
	GElf_Word section;
	GElf_Sym entry;
	Elf *elf;
	const char *name = dwfl_module_getsym_info(symbols->binary->module, index, &entry, &start,
						   &section, &elf, NULL);
	int type = name ? GELF_ST_TYPE(entry.st_info) : STT_FILE;

	/* arm64's "$x" and its like only mark where code starts. */
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    section == SHN_UNDEF || !*name || *name == '$')
		return;
	/* Assembly often has no size: it then lasts until the next symbol of its section. */
	end = entry.st_size ? start + entry.st_size : code_section_end(elf, section);
	if (end > start)
		*array_push(symbols->all, symbols->nr) = (struct ranked_symbol){
			{ start, end, name }, entry.st_size != 0, GELF_ST_BIND(entry.st_info) };
}

static void add_linkage_tables(struct symbols *symbols)
{
	Elf *elf = symbols->binary->elf;
	Elf_Scn *next = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return;
	while ((next = elf_nextscn(elf, next))) {
		GElf_Shdr section;
		const char *name = gelf_getshdr(next, &section) ?
				   elf_strptr(elf, names, section.sh_name) : NULL;

		if (name && (!strncmp(name, ".plt", 4) || !strcmp(name, ".iplt")))
			*array_push(symbols->all, symbols->nr) = (struct ranked_symbol){
				{ section.sh_addr, section.sh_addr + section.sh_size,
				  linkage_table_name }, true, STB_LOCAL };
	}
}

/* Drops aliases, and labels inside a function. */
static void keep_one_per_function(struct symbols *symbols)
{
	struct ranked_symbol *all = symbols->all;
	size_t kept = 0;

	for (size_t i = 0; i < symbols->nr; i++) {
		struct ranked_symbol *last = kept ? &all[kept - 1] : NULL;

		if (last && last->symbol.start == all[i].symbol.start) {
			if (is_better_known(&all[i], last))
				*last = all[i];
		} else if (last && last->sized && all[i].symbol.end <= last->symbol.end) {
			continue;
		} else if (!last || all[i].sized || !last->sized ||
			   all[i].symbol.start >= last->symbol.end) {
			if (last && last->symbol.end > all[i].symbol.start)
				last->symbol.end = all[i].symbol.start;
			all[kept++] = all[i];
		}
	}
	symbols->nr = kept;
}

/* Stripping leaves the unwinder's sorted table of where each function starts. */
static void find_frame_index(struct symbols *symbols, const GElf_Phdr *segment)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const size_t header_size = 12;
	uint64_t size = segment->p_filesz;
	const uint8_t *bytes = binary_bytes(symbols->binary, segment->p_vaddr, &size);
	uint32_t nr;

	if (!bytes || size < header_size || (uintptr_t)bytes % 4 ||
	    memcmp(bytes, usual, sizeof(usual)) != 0)
		return;
	memcpy(&nr, bytes + 8, sizeof(nr));
	if (nr > (size - header_size) / sizeof(*symbols->frames))
		return;
	symbols->frames = (const void *)(bytes + header_size);
	symbols->nr_frames = nr;
	symbols->frames_base = segment->p_vaddr;
}

void symbols_read(struct symbols *symbols, const struct binary *binary)
{
	int nr = dwfl_module_getsymtab(binary->module);

	*symbols = (struct symbols){ .binary = binary };
	for (int i = 1; i < nr; i++)
		add_symbol(symbols, i);
	add_linkage_tables(symbols);
	if (symbols->all) {
		qsort(symbols->all, symbols->nr, sizeof(*symbols->all), compare_starts);
		keep_one_per_function(symbols);
	}
	for (size_t i = 0; i < binary->nr_segments; i++)
		if (binary->segments[i].p_type == PT_GNU_EH_FRAME)
			find_frame_index(symbols, &binary->segments[i]);
}

void symbols_free(struct symbols *symbols)
{
	free(symbols->all);
}

static struct symbol find_unnamed(const struct symbols *symbols, uint64_t address)
{
	const uint64_t base = symbols->frames_base, longest_last = 1 << 16;
	size_t low = 0, high = symbols->nr_frames;
	uint64_t start;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (base + symbols->frames[middle][0] <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return (struct symbol){ address, address };
	start = base + symbols->frames[low - 1][0];
	return (struct symbol){ start, low < symbols->nr_frames ? base + symbols->frames[low][0] :
								  start + longest_last };
}

struct symbol symbols_find(const struct symbols *symbols, uint64_t address)
{
	size_t before = count_starts(symbols->all, symbols->nr, sizeof(*symbols->all), address);
	const struct ranked_symbol *named = before ? &symbols->all[before - 1] : NULL;
	struct symbol unnamed;

	if (named && named->sized && address < named->symbol.end)
		return named->symbol;
	unnamed = find_unnamed(symbols, address);
	if (!named)
		return unnamed;
	/* A symbol without a size does not reach into a later function that has lost its own. */
	if (address < named->symbol.end &&
	    (unnamed.start == unnamed.end || unnamed.start <= named->symbol.start))
		return named->symbol;
	return unnamed.start > named->symbol.start ? unnamed : (struct symbol){ address, address };
}

const char *symbol_as_written(const char *symbol)
{
	char *bare = xstrndup(symbol, strcspn(symbol, "@")), *module_end = strstr(bare, "_MOD_");
	char *name = NULL, *demangled = cplus_demangle_v3(bare, DMGL_NO_OPTS);

	/* The compiler's copies, as in ".cold", keep their suffix. */
	if (demangled)
		name = xasprintf("%s%s", demangled, strchrnul(bare, '.'));
	else if (!strncmp(bare, "__", 2) && module_end > bare + 2)
		name = xasprintf("%.*s::%s", (int)(module_end - bare - 2), bare + 2, module_end + 5);
	free(demangled);
	if (!name)
		return intern_heap(bare);
	free(bare);
	return intern_heap(name);
}
