/* Where the code for lines of source begins. */
#pragma once

#include "symbols/dwarf_units.h"

struct statement {
	uint64_t address;
	const char *file;
	unsigned line;
	unsigned column;
	struct dwarf_unit *unit;
	Dwarf_Die scope; /* the function, or the inlined copy, that the line belongs to */
	Dwarf_Die frame; /* the function that really holds the code */
};

typedef VEC(struct statement) statement_list;

struct line_span {
	const char *file; /* see file_matches() */
	unsigned first;
	unsigned last;
};

/*
 * Appends the first statement of each line, so that a probe fires once each time the line runs. It
 * appears again for every copy that the compiler made of it.
 */
MUST_USE struct error *statements_find(struct dwarf_unit *unit, struct line_span span,
				       statement_list *statements);
/* The address at which unoptimised code has stored its parameters. */
uint64_t prologue_end(struct dwarf_unit *unit, Dwarf_Die *function, uint64_t entry);
/* Of a function or an inlined call; 0 if it has no code. */
uint64_t entry_address(Dwarf_Die *scope);

/* Reads a unit's source file. `directory` may be NULL; see probe_list_lines(). */
MUST_USE struct error *source_read(struct dwarf_unit *unit, const char *file, const char *directory,
				   struct buffer *text);
