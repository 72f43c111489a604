/* The types of variables, in DWARF. A type whose `addr` is NULL is void, or unknown. */
#pragma once

#include "base/suggest.h"
#include "symbols/dwarf_units.h"

struct member {
	Dwarf_Die type;
	uint64_t offset;
	unsigned bit_size; /* 0 unless it is a bit field */
	unsigned bit_offset; /* from the lowest bit of the word of its type at `offset` */
};

/* The offset of the word that holds a bit field. If that is packed, no aligned word may hold it. */
static inline uint64_t bit_field_word(uint64_t bit, unsigned bit_size, uint64_t word_bits)
{
	return bit % word_bits + bit_size <= word_bits ? bit / word_bits * word_bits / 8 : bit / 8;
}

/* Of a variable or a member, or what a pointer or an array holds; past typedefs and qualifiers. */
Dwarf_Die type_of(Dwarf_Die *die);
int type_tag(Dwarf_Die *type);
uint64_t type_size(Dwarf_Die *type);
bool type_is_signed(Dwarf_Die *type);
bool type_is_pointer(Dwarf_Die *type);
bool type_has_members(Dwarf_Die *type);
/* Looks in anonymous members and base classes too, but not in virtual ones, which move. */
bool type_find_member(Dwarf_Die *type, struct suggestion *wanted, struct member *member);
/*
 * Finds the member or base class that holds the byte at `*offset`, which it makes relative to that.
 * Where several do, as in a union, it gives the first.
 */
bool type_member_at(Dwarf_Die *type, uint64_t *offset, Dwarf_Die *member);
unsigned array_dimensions(Dwarf_Die *array);
/* These count elements, in a dimension and in one step of it. They give 0 if that is not fixed. */
uint64_t array_length(Dwarf_Die *array, unsigned dimension);
uint64_t array_stride(Dwarf_Die *array, unsigned dimension);
/* Such as "struct "; empty for a class, a typedef or a base type. */
const char *type_keyword(Dwarf_Die *type);
/* The type that a variable's declaration starts with. `stars` counts the pointers and arrays. */
Dwarf_Die type_behind_pointers(Dwarf_Die *variable, size_t *stars);
/* Appends the name of a variable's type, as `perf probe -V` writes it. */
void type_put_name(Dwarf_Die *variable, struct buffer *out);
