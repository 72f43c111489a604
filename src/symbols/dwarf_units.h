/*
 * Finds the unit, function and inlined calls at an address in DWARF. Units are indexed by address
 * at once, and the functions of a unit when it is first asked about. Not safe for concurrent use.
 */
#pragma once

#include "symbols/address_ranges.h"
#include "symbols/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Of scopes within scopes. Real code stays far below; damaged DWARF might not. */
#define MAX_NESTING 256

#define for_each_child(child, parent) \
	for (int more_ = dwarf_child(parent, child); more_ == 0; \
	     more_ = dwarf_siblingof(child, child))

struct dwarf_unit {
	Dwarf_Die lines; /* has the line table */
	Dwarf_Die scopes; /* has the functions; differs from `lines` with split DWARF */
	bool lacks_split_unit; /* it is a skeleton whose .dwo file libdw did not find */
	uint64_t base; /* of the range lists in `scopes`, where libdw does not know it; or 0 */
	bool is_indexed;
	VEC(Dwarf_Die) functions; /* those with code; see dwarf_unit_index() */
	address_ranges function_ranges;
};

struct dwarf_units {
	Dwarf *dwarf; /* borrowed */
	VEC(struct dwarf_unit) list;
	address_ranges ranges;
	bool is_damaged; /* so the list stops short */
	bool has_partial_units; /* so a unit's own bytes are not all there is to it */
};

/* A function, then the calls that were inlined in it. */
struct call_chain {
	Dwarf_Die calls[MAX_NESTING];
	size_t count;
};

/* `units` is zeroed. */
MUST_USE struct error *dwarf_units_init(struct dwarf_units *units, Dwarf *dwarf);
void dwarf_units_deinit(struct dwarf_units *units);

struct dwarf_unit *dwarf_units_at(const struct dwarf_units *units, uint64_t address);
MUST_USE struct error *dwarf_unit_index(struct dwarf_unit *unit);
/* The chain is empty if no function holds the address. */
MUST_USE struct error *dwarf_unit_calls_at(struct dwarf_unit *unit, uint64_t address,
					   struct call_chain *chain);
/* The file that an attribute such as DW_AT_call_file names; or NULL. */
const char *dwarf_unit_file(struct dwarf_unit *unit, Dwarf_Die *die, unsigned name);

/* Steps through the units, from `*cu` at NULL. Of split DWARF, `scopes` is the split part. */
bool next_unit_scopes(Dwarf *dwarf, Dwarf_CU **cu, Dwarf_Die *scopes);
/* Moves `scope` to the block or inlined call in it that holds the address. */
bool die_enter_scope(Dwarf_Die *scope, uint64_t address);
/* These look in the DIE's origin and declaration too. They give NULL or 0 for what is absent. */
const char *die_string(Dwarf_Die *die, unsigned name);
uint64_t die_number(Dwarf_Die *die, unsigned name);
