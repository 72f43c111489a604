#include "probe/location.h"

#include "probe/statements.h"

#include <inttypes.h>
#include <stdio.h>

struct evaluation {
	struct image *image;
	const struct site *site;
	Dwarf_Attribute attribute; /* that the expression is from */
	struct location frame_base; /* a value */
	struct location cfa; /* a value */
};

static const struct location unreachable = { .kind = LOCATION_UNREACHABLE };

static struct location constant(uint64_t value)
{
	return (struct location){ .kind = LOCATION_VALUE, .offset = (int64_t)value };
}

static struct location add(struct location location, uint64_t offset)
{
	location.offset = (int64_t)((uint64_t)location.offset + offset);
	return location;
}

static struct location in_register(const struct evaluation *evaluation, uint64_t number)
{
	const struct arch *arch = evaluation->image->arch;
	struct location location = { .kind = LOCATION_VALUE };

	if (!arch || number >= arch->register_count)
		return unreachable;
	snprintf(location.base, sizeof(location.base), "%%%s", arch->probe_registers[number]);
	return location;
}

bool location_put(struct image *image, const struct site *site, const struct location *location,
		  struct buffer *out)
{
	bool is_memory = location->kind == LOCATION_MEMORY;

	if (!is_memory && location->kind != LOCATION_VALUE)
		return false;
	if (location->is_static)
		return is_memory &&
		       image_put_memory(image, (uint64_t)location->offset, site->address, out);
	if (!location->base[0])
		buffer_printf(out, is_memory ? "@0x%" PRIx64 : "\\%" PRId64, location->offset);
	else if (is_memory)
		buffer_printf(out, "%c%s%" PRIu64 "(%s)", location->offset < 0 ? '-' : '+',
			      location->is_in_user_memory ? "u" : "",
			      location->offset < 0 ? -(uint64_t)location->offset :
						     (uint64_t)location->offset,
			      location->base);
	else if (location->offset)
		return false;
	else
		buffer_puts(out, location->base);
	return true;
}

void location_follow(struct image *image, const struct site *site, struct location *location)
{
	AUTO(buffer_deinit) struct buffer fetch = { 0 };

	if (location->kind == LOCATION_VALUE) {
		location->kind = LOCATION_MEMORY;
	} else if (location->kind == LOCATION_MEMORY) {
		bool fits = location_put(image, site, location, &fetch) && !fetch.failed &&
			    fetch.size < sizeof(location->base);

		*location = fits ? (struct location){ .kind = LOCATION_MEMORY } : unreachable;
		snprintf(location->base, sizeof(location->base), "%s", buffer_text(&fetch));
	}
}

static bool is_register(const Dwarf_Op *operation)
{
	return (operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31) ||
	       operation->atom == DW_OP_regx;
}

static uint64_t register_of(const Dwarf_Op *operation)
{
	return operation->atom == DW_OP_regx ? operation->number :
					       (uint64_t)operation->atom - DW_OP_reg0;
}

/* What a register held on entry is known only there. */
static struct location entry_value(struct evaluation *evaluation, const Dwarf_Op *operation)
{
	Dwarf_Die frame = evaluation->site->frame;
	Dwarf_Attribute inner;
	Dwarf_Op *operations;
	size_t count;

	if (evaluation->site->address != entry_address(&frame) ||
	    dwarf_getlocation_attr(&evaluation->attribute, operation, &inner) != 0 ||
	    dwarf_getlocation(&inner, &operations, &count) != 0 || count != 1 ||
	    !is_register(operations))
		return (struct location){ .kind = LOCATION_OPTIMISED_OUT };
	return in_register(evaluation, register_of(operations));
}

static struct location static_address(struct evaluation *evaluation, const Dwarf_Op *operation)
{
	Dwarf_Addr address = operation->number;
	Dwarf_Attribute entry;

	if (operation->atom != DW_OP_addr &&
	    (dwarf_getlocation_attr(&evaluation->attribute, operation, &entry) != 0 ||
	     dwarf_formaddr(&entry, &address) != 0))
		return unreachable;
	if (!address) /* the linker has discarded it */
		return (struct location){ .kind = LOCATION_OPTIMISED_OUT };
	return (struct location){ LOCATION_VALUE, .offset = (int64_t)address, .is_static = true };
}

/* The value that an expression's first operation pushes. */
static struct location first_value(struct evaluation *evaluation, const Dwarf_Op *operation)
{
	unsigned atom = operation->atom;

	if (is_register(operation))
		return in_register(evaluation, register_of(operation));
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return add(in_register(evaluation, atom - DW_OP_breg0), operation->number);
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return constant(atom - DW_OP_lit0);
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return constant(operation->number);
	switch (atom) {
	case DW_OP_bregx:
		return add(in_register(evaluation, operation->number), operation->number2);
	case DW_OP_fbreg:
		return add(evaluation->frame_base, operation->number);
	case DW_OP_call_frame_cfa:
		return evaluation->cfa;
	case DW_OP_addr:
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return static_address(evaluation, operation);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return entry_value(evaluation, operation);
	case DW_OP_GNU_parameter_ref:
		return (struct location){ .kind = LOCATION_OPTIMISED_OUT };
	default:
		return unreachable;
	}
}

/* A fetch can only add and load, so that is all that may follow the first operation. */
static struct location evaluate(struct evaluation *evaluation, const Dwarf_Op *operations,
				size_t count)
{
	struct location location = first_value(evaluation, operations);
	bool is_value = is_register(operations);

	if (location.kind != LOCATION_VALUE)
		return location;
	for (size_t i = 1; i < count; i++) {
		switch (operations[i].atom) {
		case DW_OP_plus_uconst:
			location = add(location, operations[i].number);
			break;
		case DW_OP_deref:
			location.kind = LOCATION_MEMORY;
			location_follow(evaluation->image, evaluation->site, &location);
			if (location.kind != LOCATION_MEMORY)
				return location;
			location.kind = LOCATION_VALUE;
			break;
		case DW_OP_stack_value:
			is_value = true;
			break;
		case DW_OP_GNU_uninit:
			break;
		default:
			return unreachable;
		}
	}
	location.kind = is_value ? LOCATION_VALUE : LOCATION_MEMORY;
	return location;
}

/* Sets the evaluation's attribute. Gives the number of operations, which is 0 if there are none. */
static size_t expression_at_site(struct evaluation *evaluation, Dwarf_Die *die, unsigned name,
				 Dwarf_Op **operations)
{
	size_t count;

	return dwarf_attr_integrate(die, name, &evaluation->attribute) &&
			       dwarf_getlocation_addr(&evaluation->attribute,
						      evaluation->site->address, operations, &count,
						      1) > 0 ?
		       count :
		       0;
}

static struct location as_value(struct location location)
{
	if (location.kind == LOCATION_MEMORY)
		location.kind = LOCATION_VALUE;
	return location;
}

static struct error *find_frame_base(struct evaluation *evaluation)
{
	Dwarf_Die function = evaluation->site->frame;
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *operations;
	size_t count;

	TRY(image_frame_at(evaluation->image, evaluation->site->address, &frame));
	if (frame && dwarf_frame_cfa(frame, &operations, &count) == 0 && count)
		evaluation->cfa = as_value(evaluate(evaluation, operations, count));
	count = expression_at_site(evaluation, &function, DW_AT_frame_base, &operations);
	if (count)
		evaluation->frame_base = as_value(evaluate(evaluation, operations, count));
	return NULL;
}

/* A variable that another unit defines is found by its symbol. */
static struct error *locate_external(struct image *image, Dwarf_Die *variable,
				     struct location *location)
{
	const char *name = die_string(variable, DW_AT_linkage_name) ?: dwarf_diename(variable);
	AUTO_FREE symbol_list found = { 0 };

	TRY(symbol_table_find(image->symbols, name ?: "", &found));
	*location = unreachable;
	vec_for_each(symbol, &found) {
		if ((*symbol)->kind == SYMBOL_VARIABLE &&
		    (found.count == 1 || (*symbol)->binding != SYMBOL_LOCAL))
			*location = (struct location){ LOCATION_MEMORY,
						       .offset = (int64_t)(*symbol)->start,
						       .is_static = true };
	}
	return NULL;
}

/* Narrows an expression to the piece that holds the offset, and the offset to that piece. */
static size_t select_piece(Dwarf_Op **operations, size_t count, uint64_t *offset)
{
	size_t start = 0;

	for (size_t i = 0; i < count; i++) {
		const Dwarf_Op *operation = &(*operations)[i];

		if (operation->atom != DW_OP_piece)
			continue;
		if (*offset < operation->number) {
			*operations += start;
			return i - start;
		}
		*offset -= operation->number;
		start = i + 1;
	}
	return start ? 0 : count;
}

void location_advance(struct location *location, uint64_t offset)
{
	if (location->kind == LOCATION_MEMORY)
		*location = add(*location, offset);
	else if (location->kind == LOCATION_VALUE && offset) /* within a register */
		*location = unreachable;
}

struct error *location_of_part(struct image *image, const struct site *site, Dwarf_Die *variable,
			       uint64_t offset, struct location *location)
{
	struct evaluation evaluation = { image, site, .frame_base = unreachable,
					 .cfa = unreachable };
	Dwarf_Attribute attribute;
	Dwarf_Op *operations = NULL;
	Dwarf_Word value;
	size_t count = expression_at_site(&evaluation, variable, DW_AT_location, &operations);

	*location = (struct location){ .kind = LOCATION_OPTIMISED_OUT };
	count = select_piece(&operations, count, &offset);
	if (count) {
		if (operations[0].atom == DW_OP_fbreg)
			TRY(find_frame_base(&evaluation));
		*location = evaluate(&evaluation, operations, count);
	} else if (dwarf_attr_integrate(variable, DW_AT_const_value, &attribute)) {
		*location =
			dwarf_formudata(&attribute, &value) == 0 ? constant(value) : unreachable;
	} else if (dwarf_hasattr(variable, DW_AT_declaration)) {
		TRY(locate_external(image, variable, location));
	}
	location_advance(location, offset);
	return NULL;
}

struct error *location_of(struct image *image, const struct site *site, Dwarf_Die *variable,
			  struct location *location)
{
	return location_of_part(image, site, variable, 0, location);
}

bool parameters_need_prologue(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	Dwarf_Die child;
	size_t count;
	/* What the caller has put on the stack lies above the CFA, and is there from the start. */
	bool counts_from_cfa = dwarf_attr(function, DW_AT_frame_base, &attribute) &&
			       dwarf_getlocation(&attribute, &operations, &count) == 0 &&
			       count == 1 && operations[0].atom == DW_OP_call_frame_cfa;

	for_each_child(&child, function) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    dwarf_attr(&child, DW_AT_location, &attribute) &&
		    dwarf_getlocation(&attribute, &operations, &count) == 0 && count &&
		    operations[0].atom == DW_OP_fbreg &&
		    (!counts_from_cfa || (int64_t)operations[0].number < 0))
			return true;
	}
	return false;
}
