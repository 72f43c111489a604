#include "symbols/dwarf_units.h"

struct range_walk {
	ptrdiff_t at;
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
};

/* Like dwarf_ranges(), with the `base` of the DIE's unit. Start with `walk` zeroed. */
static bool next_range(Dwarf_Die *die, uint64_t unit_base, struct range_walk *walk)
{
	walk->at = dwarf_ranges(die, walk->at, &walk->base, &walk->start, &walk->end);
	if (unit_base && !walk->base && dwarf_hasattr(die, DW_AT_ranges)) {
		walk->start += unit_base;
		walk->end += unit_base;
	}
	return walk->at > 0;
}

static struct error *add_ranges(Dwarf_Die *die, uint64_t unit_base, size_t value,
				address_ranges *ranges)
{
	for (struct range_walk walk = { 0 }; next_range(die, unit_base, &walk);)
		TRY(address_ranges_add(ranges,
				       (struct address_range){ walk.start, walk.end, value }));
	return NULL;
}

static bool die_holds(Dwarf_Die *die, uint64_t unit_base, uint64_t address)
{
	for (struct range_walk walk = { 0 }; next_range(die, unit_base, &walk);) {
		if (address >= walk.start && address < walk.end)
			return true;
	}
	return false;
}

/* .debug_aranges would do this for us, but clang and rustc do not always write it. */
struct error *dwarf_units_init(struct dwarf_units *units, Dwarf *dwarf)
{
	struct dwarf_unit unit = { 0 };
	uint8_t type;
	int status;

	units->dwarf = dwarf;
	for (Dwarf_CU *cu = NULL; (status = dwarf_get_units(dwarf, cu, &cu, NULL, &type,
							    &unit.lines, &unit.scopes)) == 0;) {
		units->is_damaged |= !unit.lines.addr || dwarf_tag(&unit.lines) == DW_TAG_invalid;
		units->has_partial_units |= type == DW_UT_partial;
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit.lacks_split_unit = type == DW_UT_skeleton && !unit.scopes.addr;
		if (!unit.scopes.addr)
			unit.scopes = unit.lines;
		TRY(add_ranges(&unit.lines, 0, units->list.count, &units->ranges));
		TRY(vec_push(&units->list, unit));
	}
	units->is_damaged |= status < 0;
	address_ranges_sort(&units->ranges);
	return NULL;
}

void dwarf_units_deinit(struct dwarf_units *units)
{
	vec_for_each(unit, &units->list) {
		vec_deinit(&unit->functions);
		vec_deinit(&unit->function_ranges);
	}
	vec_deinit(&units->list);
	vec_deinit(&units->ranges);
}

struct dwarf_unit *dwarf_units_at(const struct dwarf_units *units, uint64_t address)
{
	const struct address_range *range = address_ranges_find(&units->ranges, address);

	return range ? &units->list.items[range->value] : NULL;
}

static bool can_hold_functions(int tag)
{
	switch (tag) {
	case DW_TAG_subprogram:
	case DW_TAG_lexical_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return true;
	default:
		return false;
	}
}

static struct error *index_functions(struct dwarf_unit *unit, Dwarf_Die *scope, unsigned depth)
{
	Dwarf_Die child;

	for_each_child(&child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram &&
		    (dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges))) {
			TRY(add_ranges(&child, unit->base, unit->functions.count,
				       &unit->function_ranges));
			TRY(vec_push(&unit->functions, child));
		}
		if (can_hold_functions(tag) && depth < MAX_NESTING)
			TRY(index_functions(unit, &child, depth + 1));
	}
	return NULL;
}

struct error *dwarf_unit_index(struct dwarf_unit *unit)
{
	if (unit->is_indexed)
		return NULL;
	TRY(index_functions(unit, &unit->scopes, 0));
	address_ranges_sort(&unit->function_ranges);
	unit->is_indexed = true;
	return NULL;
}

static bool enter_scope(Dwarf_Die *scope, uint64_t unit_base, uint64_t address)
{
	Dwarf_Die child;

	for_each_child(&child, scope) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    die_holds(&child, unit_base, address)) {
			*scope = child;
			return true;
		}
	}
	return false;
}

bool next_unit_scopes(Dwarf *dwarf, Dwarf_CU **cu, Dwarf_Die *scopes)
{
	Dwarf_Die split;
	uint8_t kind;

	do {
		if (dwarf_get_units(dwarf, *cu, cu, NULL, &kind, scopes, &split) != 0)
			return false;
	} while (!scopes->addr);
	if (kind == DW_UT_skeleton && split.addr)
		*scopes = split;
	return true;
}

bool die_enter_scope(Dwarf_Die *scope, uint64_t address)
{
	return enter_scope(scope, 0, address);
}

const char *die_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

uint64_t die_number(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? 0 : value;
}

struct error *dwarf_unit_calls_at(struct dwarf_unit *unit, uint64_t address,
				  struct call_chain *chain)
{
	chain->count = 0;
	TRY(dwarf_unit_index(unit));

	const struct address_range *range = address_ranges_find(&unit->function_ranges, address);

	if (!range)
		return NULL;

	Dwarf_Die scope = unit->functions.items[range->value];

	chain->calls[chain->count++] = scope;
	while (chain->count < MAX_NESTING && enter_scope(&scope, unit->base, address)) {
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			chain->calls[chain->count++] = scope;
	}
	return NULL;
}

const char *dwarf_unit_file(struct dwarf_unit *unit, Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die home;
	Dwarf_Files *files;
	Dwarf_Word index;

	if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0)
		return NULL;
	/* After link-time optimisation the attribute is in another unit, with its own files. */
	if (attribute.cu == unit->scopes.cu ||
	    !dwarf_cu_die(attribute.cu, &home, NULL, NULL, NULL, NULL, NULL, NULL))
		home = unit->lines;
	return dwarf_getsrcfiles(&home, &files, NULL) ? NULL :
							dwarf_filesrc(files, index, NULL, NULL);
}
