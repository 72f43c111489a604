/* Go's runtime needs its functions' names, so even a stripped binary keeps them, in .gopclntab. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/symbol_table.h"

/* Adds nothing unless the table is of Go 1.18 or later. The file must outlive `table`. */
MUST_USE struct error *go_add_symbols(const struct elf_file *file, struct symbol_table *table);
