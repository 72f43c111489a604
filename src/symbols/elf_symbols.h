/* Fills a symbol table from ELF. Names stay in the file, which must outlive the table. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/symbol_table.h"

/* `type` is SHT_SYMTAB or SHT_DYNSYM. A file without that table adds nothing. */
MUST_USE struct error *elf_add_symbols(const struct elf_file *file, uint32_t type,
				       struct symbol_table *table);
/* Adds "NAME@plt" for each stub. Add the other symbols first: they name indirect functions. */
MUST_USE struct error *elf_add_plt_symbols(const struct elf_file *file, struct symbol_table *table);
