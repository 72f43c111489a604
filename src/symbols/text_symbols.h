/*
 * Symbol lists in text. Both parsers skip lines that make no sense, and take hexadecimal in either
 * case, with or without "0x", and either kind of line end.
 */
#pragma once

#include "symbols/symbol_table.h"

/* "ADDRESS TYPE NAME [MODULE]". Hidden symbols, whose address is 0, are left out. */
MUST_USE struct error *kallsyms_parse(struct slice text, struct symbol_table *table);
/* "START SIZE NAME", as JIT compilers write to /tmp/perf-PID.map. Later lines win. */
MUST_USE struct error *perf_map_parse(struct slice text, struct symbol_table *table);
