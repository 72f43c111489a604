#include "symbols/source_lines.h"

#include "base/map.h"
#include "symbols/address_ranges.h"
#include "symbols/demangle.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Of scopes within scopes. Real code stays far below; damaged DWARF might not. */
#define MAX_NESTING 256

struct unit {
	Dwarf_Die lines; /* has the line table */
	Dwarf_Die scopes; /* has the functions; differs from `lines` with split DWARF */
	bool is_indexed;
	VEC(Dwarf_Die) functions;
	address_ranges function_ranges;
};

struct source_lines {
	Dwarf *dwarf;
	VEC(struct unit) units;
	address_ranges unit_ranges;
	struct map readable_names; /* address of a linkage name -> the name demangled */
	struct arena strings;
};

DEFINE_OWNED(source_lines);

static struct error *add_ranges(Dwarf_Die *die, size_t value, address_ranges *ranges)
{
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		TRY(address_ranges_add(ranges, (struct address_range){ start, end, value }));
	return NULL;
}

/* .debug_aranges would do this for us, but clang and rustc do not always write it. */
static struct error *index_units(struct source_lines *lines)
{
	struct unit unit = { 0 };
	uint8_t type;

	for (Dwarf_CU *cu = NULL;
	     dwarf_get_units(lines->dwarf, cu, &cu, NULL, &type, &unit.lines, &unit.scopes) == 0;) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		if (!unit.scopes.addr)
			unit.scopes = unit.lines;
		TRY(add_ranges(&unit.lines, lines->units.count, &lines->unit_ranges));
		TRY(vec_push(&lines->units, unit));
	}
	address_ranges_sort(&lines->unit_ranges);
	return NULL;
}

struct error *source_lines_create(const struct elf_file *file, struct source_lines **lines)
{
	OWNED(source_lines) *created = calloc(1, sizeof(*created));

	*lines = NULL;
	TRY_ALLOC(created);
	/* From a descriptor libdw maps the file: DWARF can be gigabytes, of which we read little.
	 */
	created->dwarf = file->fd >= 0 ? dwarf_begin(file->fd, DWARF_C_READ) :
					 dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!created->dwarf)
		return NULL;
	TRY(index_units(created));
	*lines = TAKE(created);
	return NULL;
}

void source_lines_destroy(struct source_lines *lines)
{
	if (!lines)
		return;
	vec_for_each(unit, &lines->units) {
		vec_deinit(&unit->functions);
		vec_deinit(&unit->function_ranges);
	}
	vec_deinit(&lines->units);
	vec_deinit(&lines->unit_ranges);
	map_deinit(&lines->readable_names);
	arena_deinit(&lines->strings);
	dwarf_end(lines->dwarf);
	free(lines);
}

#define for_each_child(child, parent) \
	for (int more_ = dwarf_child(parent, child); more_ == 0; \
	     more_ = dwarf_siblingof(child, child))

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

static struct error *index_functions(struct unit *unit, Dwarf_Die *scope, unsigned depth)
{
	Dwarf_Die child;

	for_each_child(&child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram &&
		    (dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges))) {
			TRY(add_ranges(&child, unit->functions.count, &unit->function_ranges));
			TRY(vec_push(&unit->functions, child));
		}
		if (can_hold_functions(tag) && depth < MAX_NESTING)
			TRY(index_functions(unit, &child, depth + 1));
	}
	return NULL;
}

/* Moves `scope` to its child that holds the address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;

	for_each_child(&child, scope) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static struct error *function_name(struct source_lines *lines, Dwarf_Die *call, const char **name)
{
	const char *linkage = string_attribute(call, DW_AT_linkage_name);

	if (linkage) {
		*name = map_get_pointer(&lines->readable_names, (uintptr_t)linkage);
		if (!*name) {
			TRY(demangle(linkage, &lines->strings, name));
			TRY(map_put_pointer(&lines->readable_names, (uintptr_t)linkage, *name));
		}
	}
	/* A linkage name that is not mangled is an assembler's alias, such as __GI_strlen. */
	if (!linkage || *name == linkage)
		*name = string_attribute(call, DW_AT_name) ?: linkage ?: "[unknown]";
	return NULL;
}

static struct source_location call_location(struct unit *unit, Dwarf_Die *call)
{
	struct source_location location = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word value;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &value) == 0)
		location.line = (unsigned)value;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &value) == 0 &&
	    dwarf_getsrcfiles(&unit->lines, &files, NULL) == 0)
		location.file = dwarf_filesrc(files, value, NULL, NULL);
	return location;
}

static struct source_location line_location(struct unit *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->lines, address);
	int line;

	if (!row || dwarf_lineno(row, &line) != 0)
		return (struct source_location){ 0 };
	return (struct source_location){ .file = dwarf_linesrc(row, NULL, NULL),
					 .line = (unsigned)line };
}

struct error *source_lines_at(struct source_lines *lines, uint64_t address, source_stack *stack)
{
	const struct address_range *range = address_ranges_find(&lines->unit_ranges, address);
	Dwarf_Die calls[MAX_NESTING]; /* the inlined ones, outermost first */
	size_t count = 0;

	if (!range)
		return NULL;

	struct unit *unit = &lines->units.items[range->value];

	if (!unit->is_indexed) {
		TRY(index_functions(unit, &unit->scopes, 0));
		address_ranges_sort(&unit->function_ranges);
		unit->is_indexed = true;
	}
	range = address_ranges_find(&unit->function_ranges, address);
	if (range) {
		Dwarf_Die scope = unit->functions.items[range->value];

		while (count < MAX_NESTING && enter_scope(&scope, address)) {
			if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
				calls[count++] = scope;
		}
	}

	struct source_location location = line_location(unit, address);

	while (count-- > 0) {
		TRY(function_name(lines, &calls[count], &location.inlined_function));
		TRY(vec_push(stack, location));
		location = call_location(unit, &calls[count]);
	}
	return vec_push(stack, location);
}
