/* What probes need from kallsyms, from a vmlinux and from a module's file. */
#pragma once

#include "arch/arch.h"
#include "base/file.h"
#include "symbols/address_ranges.h"
#include "symbols/elf_file.h"

#include "symbols/symbol_table.h"

#include <elfutils/libdwfl.h>

/* The symbols of one module, or for "" those of the kernel itself. */
MUST_USE struct error *kallsyms_load(const char *path, const char *module,
				     struct symbol_table *table);
/* The loaded module that has a function of this name, if just one has; otherwise "". */
MUST_USE struct error *kallsyms_find_module(const char *path, const char *function,
					    struct path *module);
/* The first of that name, or NULL. For a few names this is cheaper than an index. */
const struct symbol *kernel_symbol(const struct symbol_table *table, const char *name);

/* Where the kernel is known to refuse probes. Without `vmlinux`, less is known. */
MUST_USE struct error *kernel_forbidden_code(struct symbol_table *table,
					     const struct elf_file *vmlinux,
					     address_ranges *ranges);
const char *kernel_forbidden_reason(const struct address_range *range);

/* Lays out and relocates a module, which may be compressed. dwfl_end() frees both results. */
MUST_USE struct error *module_file_open(const char *path, Dwfl **relocator, Dwfl_Module **module);
struct build_id module_file_build_id(Dwfl_Module *module);
MUST_USE struct error *module_file_symbols(Dwfl_Module *module, struct symbol_table *table,
					   const struct arch **arch);
/* NULL if there is no CFI for the address. free() the result. */
Dwarf_Frame *module_file_frame_at(Dwfl_Module *module, uint64_t address);
