#include "symbols/variable_index.h"

#include "symbols/dwarf_types.h"

void variable_index_deinit(struct variable_index *index)
{
	keyed_deinit(&index->by_address);
}

static bool find_fixed_address(Dwarf_Die *variable, Dwarf_Addr *address)
{
	Dwarf_Attribute location;
	Dwarf_Attribute indexed;
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &operations,
			      &count) != 0)
		return false;
	/* Clang adds an offset where it has merged several variables into one block. */
	if (count != 1 && (count != 2 || operations[1].atom != DW_OP_plus_uconst))
		return false;
	if (operations->atom == DW_OP_addr)
		*address = operations->number;
	else if ((operations->atom != DW_OP_addrx && operations->atom != DW_OP_GNU_addr_index) ||
		 dwarf_getlocation_attr(&location, operations, &indexed) != 0 ||
		 dwarf_formaddr(&indexed, address) != 0)
		return false;
	*address += count == 2 ? operations[1].number : 0;
	return true;
}

static struct error *add_scope(struct variable_index *index, Dwarf_Die *scope, unsigned depth,
			       bool in_function)
{
	Dwarf_Addr address;
	Dwarf_Die child;

	if (depth > MAX_NESTING)
		return NULL;
	for_each_child(&child, scope) {
		int tag = dwarf_tag(&child);
		/* GCC puts the methods of a local class, and so lambdas, inside that class. */
		bool is_inner = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
				(in_function && type_has_members(&child));

		if (tag == DW_TAG_variable && find_fixed_address(&child, &address) && address &&
		    !keyed_find(&index->by_address, address))
			TRY(keyed_add(&index->by_address, address, child));
		if (tag == DW_TAG_namespace || (is_inner && index->has_inner))
			TRY(add_scope(index, &child, depth + 1, is_inner));
	}
	return NULL;
}

static struct error *add_units(struct variable_index *index)
{
	Dwarf_Die unit;

	for (Dwarf_CU *cu = NULL; next_unit_scopes(index->dwarf, &cu, &unit);)
		TRY(add_scope(index, &unit, 0, false));
	return NULL;
}

/* Most variables are outside functions, and looking only there is much quicker. */
struct error *variable_index_find(struct variable_index *index, uint64_t address,
				  Dwarf_Die *variable)
{
	const Dwarf_Die *found;

	while (!(found = keyed_find(&index->by_address, address)) && index->dwarf &&
	       !index->has_inner) {
		index->has_inner = index->has_outer;
		index->has_outer = true;
		TRY(add_units(index));
	}
	*variable = found ? *found : (Dwarf_Die){ 0 };
	return NULL;
}
