/*
 * The full names of types in DWARF, such as "net::queue", and their definitions by those names. A
 * C++ compiler defines a class only in the unit that has its virtual table or its constructor, and
 * declares it in the others. Not safe for concurrent use.
 */
#pragma once

#include "base/buffer.h"
#include "base/intern.h"
#include "symbols/dwarf_units.h"

/* Zero it and set the first member. It is filled when it first meets a declaration. */
struct type_index {
	Dwarf *dwarf; /* borrowed */

	struct interner names;
	VEC(Dwarf_Die) definitions; /* for each name */
	bool is_filled;
};

void type_index_deinit(struct type_index *index);

/* If the type is only declared, replaces it with its definition, where some unit has one. */
MUST_USE struct error *type_index_complete(struct type_index *index, Dwarf_Die *type);

/* Appends the name of a type, after those of the namespaces and classes around it. */
void type_put_full_name(Dwarf_Die *type, struct buffer *out);
