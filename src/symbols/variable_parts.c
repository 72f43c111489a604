#include "symbols/variable_parts.h"

#include "base/file.h"
#include "base/suggest.h"
#include "symbols/debug_file.h"
#include "symbols/dwarf_file.h"
#include "symbols/dwarf_units.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <inttypes.h>

#define MAX_TYPE_NESTING 64

/* A type, or what is left of an array's once some of its dimensions have been indexed. */
struct selection {
	Dwarf_Die type;
	unsigned indexed;
	struct extent extent;
};

static bool lies_at(Dwarf_Die *variable, uint64_t address)
{
	Dwarf_Attribute location;
	Dwarf_Attribute indexed;
	Dwarf_Addr value;
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &operations,
			      &count) != 0 ||
	    count != 1)
		return false;
	if (operations->atom == DW_OP_addr)
		return operations->number == address;
	return operations->atom == DW_OP_addrx &&
	       dwarf_getlocation_attr(&location, operations, &indexed) == 0 &&
	       dwarf_formaddr(&indexed, &value) == 0 && value == address;
}

static bool find_in_scope(Dwarf_Die *scope, uint64_t address, unsigned depth, Dwarf_Die *found)
{
	Dwarf_Die child;

	for_each_child(&child, scope) {
		int tag = dwarf_tag(&child);

		*found = child;
		if (tag == DW_TAG_variable && lies_at(&child, address))
			return true;
		if (depth &&
		    (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
		     tag == DW_TAG_lexical_block) &&
		    find_in_scope(&child, address, depth - 1, found))
			return true;
	}
	return false;
}

/* Most variables are at the top of their units, and looking only there is much quicker. */
static bool find_variable(Dwarf *dwarf, uint64_t address, Dwarf_Die *found)
{
	Dwarf_Die unit;

	for (unsigned depth = 0; depth <= MAX_TYPE_NESTING; depth += MAX_NESTING) {
		for (Dwarf_CU *cu = NULL;
		     dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;) {
			if (find_in_scope(&unit, address, depth, found))
				return true;
		}
	}
	return false;
}

static uint64_t number_of(Dwarf_Die *die, unsigned name, uint64_t fallback)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0 ? value :
											   fallback;
}

/* Moves the selection to the type of `die`, without typedefs and qualifiers. */
static bool enter_type(Dwarf_Die *die, struct selection *selection)
{
	Dwarf_Attribute attribute;
	Dwarf_Word size;
	Dwarf_Die type;

	if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type) ||
	    dwarf_peel_type(&type, &selection->type) != 0 ||
	    dwarf_aggregate_size(&selection->type, &size) != 0)
		return false;
	selection->indexed = 0;
	selection->extent.size = size;
	return true;
}

/* It looks inside base classes and members without names too. */
static bool select_member(struct selection *selection, unsigned depth, struct suggestion *wanted,
			  bool *is_bit_field)
{
	Dwarf_Die member;

	for_each_child(&member, &selection->type) {
		const char *name = dwarf_diename(&member);
		struct selection inner = *selection;

		if ((dwarf_tag(&member) != DW_TAG_member &&
		     dwarf_tag(&member) != DW_TAG_inheritance) ||
		    dwarf_hasattr(&member, DW_AT_declaration) || !enter_type(&member, &inner))
			continue;
		inner.extent.address += number_of(&member, DW_AT_data_member_location, 0);
		*is_bit_field = dwarf_hasattr(&member, DW_AT_bit_size);
		if (name ? slice_equals(wanted->typed, name) :
			   depth && select_member(&inner, depth - 1, wanted, is_bit_field)) {
			*selection = inner;
			return true;
		}
		if (name)
			suggestion_offer(wanted, name);
	}
	return false;
}

static struct error *step_to_member(struct selection *selection, struct slice name)
{
	struct suggestion wanted = { .typed = name };
	int tag = dwarf_tag(&selection->type);
	bool is_bit_field;

	if (tag != DW_TAG_structure_type && tag != DW_TAG_union_type && tag != DW_TAG_class_type)
		return error_usage("what precedes '.%.*s' is not a struct, union or class",
				   SLICE_ARGS(name));
	if (!select_member(selection, MAX_TYPE_NESTING, &wanted, &is_bit_field))
		return error_usage("there is no member '%.*s'%s", SLICE_ARGS(name),
				   suggestion_text(&wanted));
	return is_bit_field ?
		       error_usage("'%.*s' is a bit field, which shares its bytes with others",
				   SLICE_ARGS(name)) :
		       NULL;
}

static struct error *step_to_element(struct selection *selection, struct slice text)
{
	unsigned dimensions = 0;
	uint64_t count = 0;
	uint64_t index;
	Dwarf_Die range;

	if (dwarf_tag(&selection->type) != DW_TAG_array_type)
		return error_usage("what precedes '[%.*s]' is not an array", SLICE_ARGS(text));
	for_each_child(&range, &selection->type) {
		if (dimensions++ == selection->indexed)
			count = number_of(&range, DW_AT_count,
					  number_of(&range, DW_AT_upper_bound, UINT64_MAX) + 1);
	}
	if (!parse_number(text, &index) || index >= count)
		return error_usage("'%.*s' is not an index below %" PRIu64, SLICE_ARGS(text),
				   count);
	selection->extent.size /= count;
	selection->extent.address += index * selection->extent.size;
	if (++selection->indexed == dimensions && !enter_type(&selection->type, selection))
		return error_failed("the debug information does not give the elements' type");
	return NULL;
}

static struct error *take_step(struct selection *selection, struct slice *steps)
{
	struct slice word = { 0 };

	if (slice_eat(steps, "[") && slice_next(steps, ']', &word) && steps->data)
		return step_to_element(selection, word);
	if (word.data || !slice_eat(steps, "."))
		return error_usage("only .MEMBER and [INDEX] may follow a variable; where a "
				   "pointer leads is not fixed");
	for (word.data = steps->data;
	     word.size < steps->size && !strchr(".[-", word.data[word.size]);)
		word.size++;
	*steps = slice_from(*steps, word.size);
	return step_to_member(selection, word);
}

struct error *variable_select(const struct search_paths *search, const char *path,
			      const struct elf_file *file, struct slice steps,
			      struct extent *extent)
{
	struct selection selection = { .extent = *extent };
	OWNED(elf_file) *debug = NULL;
	Dwarf_Die variable;

	if (!elf_file_has_dwarf(file, "info"))
		TRY(debug_file_find(search, path, file, &debug));

	AUTO(dwarf_file_close) struct dwarf_file opened = dwarf_file_open(debug ?: file);
	Dwarf *dwarf = opened.dwarf;

	if (!dwarf || !find_variable(dwarf, extent->address, &variable) ||
	    !enter_type(&variable, &selection))
		return error_failed("its parts need debug information, and %s has none for it; "
				    "build it with -g",
				    path);
	while (steps.size)
		TRY(take_step(&selection, &steps));
	*extent = selection.extent;
	return NULL;
}
