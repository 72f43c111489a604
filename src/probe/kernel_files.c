#include "probe/kernel_files.h"

#include "base/map.h"
#include "probe/names.h"
#include "symbols/text_symbols.h"

enum refusal {
	REFUSED_NOT_TEXT,
	REFUSED_BLACKLISTED,
};

static bool is_of_module(struct slice line, const char *module)
{
	if (!slice_eat_suffix(&line, "]"))
		return !module[0];
	return slice_eat_suffix(&line, module) && slice_eat_suffix(&line, "[");
}

struct error *kallsyms_load(const char *path, const char *module, struct symbol_table *table)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };
	AUTO(buffer_deinit) struct buffer chosen = { 0 };

	TRY(file_read(path, &text));
	for (struct slice rest = slice_of_bytes(buffer_bytes(&text)), line;
	     slice_next_line(&rest, &line);) {
		if (is_of_module(line, module)) {
			buffer_put(&chosen, line.data, line.size);
			buffer_putc(&chosen, '\n');
		}
	}
	TRY(buffer_check(&chosen));
	if (!chosen.size && module[0])
		return error_failed("the module %s is not loaded; load it, or give -m its file",
				    module);
	TRY(kallsyms_parse(slice_of_bytes(buffer_bytes(&chosen)), table));
	if (!table->symbols.count)
		return error_failed("%s shows no addresses; run as root with kernel.kptr_restrict "
				    "below 2, or name a vmlinux with -k",
				    path);
	return NULL;
}

struct error *kallsyms_find_module(const char *path, const char *function, struct path *module)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };

	module->text[0] = '\0';
	TRY(file_read(path, &text));
	for (struct slice rest = slice_of_bytes(buffer_bytes(&text)), line;
	     slice_next_line(&rest, &line);) {
		slice_word(&line); /* the address */
		slice_word(&line); /* the type */
		if (!slice_equals(slice_word(&line), function))
			continue;

		struct slice owner = slice_word(&line);

		if (!slice_eat(&owner, "[") || !slice_eat_suffix(&owner, "]") ||
		    (module->text[0] && !slice_equals(owner, module->text))) {
			module->text[0] = '\0';
			break;
		}
		path_format(module, "%.*s", SLICE_ARGS(owner));
	}
	return NULL;
}

const struct symbol *kernel_symbol(const struct symbol_table *table, const char *name)
{
	vec_for_each(symbol, &table->symbols) {
		if (strcmp(symbol->name, name) == 0)
			return symbol;
	}
	return NULL;
}

static uint64_t address_of(const struct symbol_table *table, const char *name)
{
	const struct symbol *symbol = kernel_symbol(table, name);

	return symbol ? symbol->start : 0;
}

/* Such a label is neither a function nor a variable, and so is not in our table of symbols. */
static uint64_t linker_label(const struct elf_file *vmlinux, const char *name)
{
	struct elf_section table = elf_file_section(vmlinux, ".symtab");
	Elf_Data *data = table.handle ? elf_getdata(table.handle, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE &&
		    strcmp(elf_strptr(vmlinux->elf, table.header.sh_link, symbol.st_name) ?: "",
			   name) == 0)
			return symbol.st_value;
	}
	return 0;
}

/* Reads the addresses that the linker has gathered between two symbols. */
static struct error *read_addresses(const struct elf_file *vmlinux, const char *start_name,
				    const char *stop_name, u64_vec *addresses)
{
	uint64_t start = linker_label(vmlinux, start_name);
	uint64_t size = linker_label(vmlinux, stop_name) - start;
	uint64_t offset;

	if (!start || size > (uint64_t)vmlinux->status.st_size ||
	    !elf_file_offset_of(vmlinux, start, &offset))
		return NULL;
	TRY(vec_extend_to(addresses, size / sizeof(uint64_t)));
	if (!elf_file_read(vmlinux, offset, addresses->items, addresses->count * sizeof(uint64_t)))
		addresses->count = 0;
	return NULL;
}

static struct error *forbid(const struct symbol *symbol, address_ranges *ranges)
{
	return address_ranges_add(ranges, (struct address_range){ symbol->start,
								  symbol->start + symbol->size,
								  REFUSED_BLACKLISTED });
}

/* Functions that are marked NOKPROBE_SYMBOL(). */
static struct error *add_blacklist(struct symbol_table *table, const struct elf_file *vmlinux,
				   address_ranges *ranges)
{
	AUTO_FREE u64_vec functions = { 0 };

	TRY(read_addresses(vmlinux, "__start_kprobe_blacklist", "__stop_kprobe_blacklist",
			   &functions));
	vec_for_each(function, &functions) {
		const struct symbol *symbol = symbol_table_at(table, *function);

		if (symbol)
			TRY(forbid(symbol, ranges));
	}
	return NULL;
}

/* It is an option of the build, which shows only in whether the kernel has the complaint. */
static bool refuses_untraced(const struct elf_file *vmlinux)
{
	static const char complaint[] = "Could not probe notrace function";
	struct elf_section section = elf_file_section(vmlinux, ".rodata");
	struct bytes constants = elf_section_bytes(&section);

	return constants.size &&
	       memmem(constants.data, constants.size, complaint, strlen(complaint));
}

/* Functions without a hook for ftrace. Only on x86-64 is each hook known to be in its function. */
static struct error *add_untraced(struct symbol_table *table, const struct elf_file *vmlinux,
				  address_ranges *ranges)
{
	AUTO(map_deinit) struct map traced = { 0 };
	AUTO_FREE u64_vec hooks = { 0 };

	if (vmlinux->header.e_machine != EM_X86_64 || !refuses_untraced(vmlinux))
		return NULL;
	TRY(read_addresses(vmlinux, "__start_mcount_loc", "__stop_mcount_loc", &hooks));
	vec_for_each(hook, &hooks) {
		const struct symbol *symbol = symbol_table_at(table, *hook);

		if (symbol)
			TRY(map_put(&traced, symbol->start, true));
	}
	vec_for_each(symbol, &table->symbols) {
		if (traced.count && symbol->kind == SYMBOL_FUNCTION && !symbol->size_is_limit &&
		    !map_get(&traced, symbol->start) && !is_function_fragment(symbol->name))
			TRY(forbid(symbol, ranges));
	}
	return NULL;
}

static void merge_overlaps(address_ranges *ranges)
{
	size_t count = 0;

	address_ranges_sort(ranges);
	vec_for_each(range, ranges) {
		struct address_range *last = count ? &ranges->items[count - 1] : NULL;

		if (last && range->start < last->end)
			last->end = MAX(last->end, range->end);
		else
			ranges->items[count++] = *range;
	}
	ranges->count = count;
}

struct error *kernel_forbidden_code(struct symbol_table *table, const struct elf_file *vmlinux,
				    address_ranges *ranges)
{
	static const char *const sections[][2] = {
		{ "__kprobes_text_start", "__kprobes_text_end" },
		{ "__noinstr_text_start", "__noinstr_text_end" },
		{ "__entry_text_start", "__entry_text_end" },
	};
	struct address_range before = { 1, address_of(table, "_stext"), REFUSED_NOT_TEXT };
	struct address_range after = { address_of(table, "_etext"), UINT64_MAX, REFUSED_NOT_TEXT };

	TRY(address_ranges_add(ranges, before));
	TRY(address_ranges_add(ranges, after));
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		TRY(address_ranges_add(ranges,
				       (struct address_range){ address_of(table, sections[i][0]),
							       address_of(table, sections[i][1]),
							       REFUSED_BLACKLISTED }));
	if (vmlinux) {
		TRY(add_blacklist(table, vmlinux, ranges));
		TRY(add_untraced(table, vmlinux, ranges));
	}
	merge_overlaps(ranges);
	return NULL;
}

const char *kernel_forbidden_reason(const struct address_range *range)
{
	return range->value == REFUSED_NOT_TEXT ?
		       "it is outside the code that the kernel keeps after booting" :
		       "the kernel allows no probes there; probe a caller";
}

/* The file is all that is read: libdwfl's own search would ask debuginfod servers unbidden. */
static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *file, const char *link, GElf_Word checksum, char **found)
{
	(void)module, (void)data, (void)name, (void)base;
	(void)file, (void)link, (void)checksum, (void)found;
	return -1;
}

struct error *module_file_open(const char *path, Dwfl **relocator, Dwfl_Module **module)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_nothing,
						  .section_address = dwfl_offline_section_address };
	AUTO_CLOSE int fd = -1;

	TRY(file_open_regular(path, &fd));
	TRY_ALLOC(*relocator = *relocator ?: dwfl_begin(&callbacks));
	*module = dwfl_report_offline(*relocator, path, path, fd);
	if (!*module)
		return error_failed("%s is not a kernel module: %s", path, dwfl_errmsg(-1));
	take_fd(&fd);
	dwfl_report_end(*relocator, NULL, NULL);
	return NULL;
}

struct build_id module_file_build_id(Dwfl_Module *module)
{
	const unsigned char *bytes = NULL;
	GElf_Addr address;
	int size = dwfl_module_build_id(module, &bytes, &address);

	return size > 0 ? build_id_from((struct bytes){ bytes, (size_t)size }) :
			  (struct build_id){ 0 };
}

struct error *module_file_symbols(Dwfl_Module *module, struct symbol_table *table,
				  const struct arch **arch)
{
	GElf_Addr bias;
	GElf_Ehdr header;

	if (gelf_getehdr(dwfl_module_getelf(module, &bias), &header))
		*arch = arch_by_machine(header.e_machine);
	for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
		struct symbol symbol = { 0 };
		GElf_Sym entry;

		symbol.name =
			dwfl_module_getsym_info(module, i, &entry, &symbol.start, NULL, NULL, NULL);
		if (!symbol.name || !entry.st_size)
			continue;
		symbol.size = entry.st_size;
		symbol.kind =
			GELF_ST_TYPE(entry.st_info) == STT_FUNC ? SYMBOL_FUNCTION : SYMBOL_VARIABLE;
		/* Every module has the global aliases init_module and cleanup_module. */
		symbol.binding = ends_with(symbol.name, "_module") ? SYMBOL_WEAK : SYMBOL_LOCAL;
		TRY(symbol_table_add(table, symbol));
	}
	symbol_table_finish(table);
	return NULL;
}

Dwarf_Frame *module_file_frame_at(Dwfl_Module *module, uint64_t address)
{
	Dwarf_Addr bias;
	Dwarf_Frame *frame;
	Dwarf_CFI *cfi = dwfl_module_dwarf_cfi(module, &bias);

	return cfi && dwarf_cfi_addrframe(cfi, address - bias, &frame) == 0 ? frame : NULL;
}
