#include "symbols/dwarf_types.h"

/* With -fdebug-types-section, a stub may stand for a type that has a unit of its own. */
static Dwarf_Die past_stub(Dwarf_Die type)
{
	Dwarf_Attribute attribute;
	Dwarf_Die full;

	return dwarf_formref_die(dwarf_attr(&type, DW_AT_signature, &attribute), &full) ? full :
											  type;
}

static Dwarf_Die declared_type(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	if (!die->addr ||
	    !dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type))
		return (Dwarf_Die){ 0 };
	return past_stub(type);
}

Dwarf_Die type_of(Dwarf_Die *die)
{
	Dwarf_Die type = declared_type(die);

	return type.addr && dwarf_peel_type(&type, &type) == 0 ? past_stub(type) : (Dwarf_Die){ 0 };
}

int type_tag(Dwarf_Die *type)
{
	return type->addr ? dwarf_tag(type) : 0;
}

uint64_t type_size(Dwarf_Die *type)
{
	Dwarf_Word size;

	return type->addr && dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

bool type_is_signed(Dwarf_Die *type)
{
	Dwarf_Die base = type_tag(type) == DW_TAG_enumeration_type ? type_of(type) : *type;
	uint64_t encoding = type->addr ? die_number(base.addr ? &base : type, DW_AT_encoding) : 0;

	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

bool type_is_pointer(Dwarf_Die *type)
{
	int tag = type_tag(type);

	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type;
}

bool type_has_members(Dwarf_Die *type)
{
	int tag = type_tag(type);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* DWARF 5 counts bits from the start of the structure; before it, from the top of the word. */
static struct member describe_member(Dwarf_Die *die)
{
	struct member member = { type_of(die), die_number(die, DW_AT_data_member_location),
				 (unsigned)die_number(die, DW_AT_bit_size) };
	uint64_t word = 8 * type_size(&member.type);
	uint64_t bit = 8 * member.offset + die_number(die, DW_AT_data_bit_offset);

	if (!member.bit_size || !word)
		return member;
	if (dwarf_hasattr(die, DW_AT_bit_offset))
		bit += word - die_number(die, DW_AT_bit_offset) - member.bit_size;
	member.offset = bit_field_word(bit, member.bit_size, word);
	member.bit_offset = (unsigned)(bit - 8 * member.offset);
	return member;
}

static bool find_member(Dwarf_Die *type, struct suggestion *wanted, unsigned depth,
			struct member *member)
{
	Dwarf_Die child;

	if (!type_has_members(type) || depth > MAX_NESTING / 16)
		return false;
	for_each_child(&child, type) {
		const char *name = dwarf_diename(&child);

		if (dwarf_tag(&child) != DW_TAG_member || !name ||
		    dwarf_hasattr(&child, DW_AT_declaration))
			continue;
		if (slice_equals(wanted->typed, name)) {
			*member = describe_member(&child);
			return true;
		}
		suggestion_offer(wanted, name);
	}
	for_each_child(&child, type) {
		int tag = dwarf_tag(&child);

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || dwarf_diename(&child) ||
		    die_number(&child, DW_AT_virtuality))
			continue;

		struct member outer = describe_member(&child);

		if (find_member(&outer.type, wanted, depth + 1, member)) {
			member->offset += outer.offset;
			return true;
		}
	}
	return false;
}

bool type_find_member(Dwarf_Die *type, struct suggestion *wanted, struct member *member)
{
	return find_member(type, wanted, 0, member);
}

static bool is_stored_in_place(Dwarf_Die *child)
{
	int tag = dwarf_tag(child);

	return (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
	       !dwarf_hasattr(child, DW_AT_declaration) && !die_number(child, DW_AT_virtuality);
}

static bool holds_byte(struct member *member, uint64_t offset)
{
	uint64_t size = type_size(&member->type);

	if (offset < member->offset)
		return false;
	offset -= member->offset;
	if (member->bit_size)
		return offset >= member->bit_offset / 8 &&
		       offset <= (member->bit_offset + member->bit_size - 1) / 8;
	return offset < size;
}

/* A class without data has a size of 1, but shares that byte with its neighbours. */
static bool is_empty(Dwarf_Die *type, unsigned depth)
{
	Dwarf_Die child;

	if (!type_has_members(type) || type_size(type) != 1 || depth > MAX_NESTING / 16)
		return false;
	for_each_child(&child, type) {
		if (!is_stored_in_place(&child))
			continue;

		Dwarf_Die part = type_of(&child);

		if (!is_empty(&part, depth + 1))
			return false;
	}
	return true;
}

struct candidate {
	Dwarf_Die die;
	uint64_t start;
};

static bool starts_later(struct candidate a, struct candidate b)
{
	return a.die.addr && (!b.die.addr || a.start > b.start);
}

bool type_member_at(Dwarf_Die *type, uint64_t *offset, Dwarf_Die *member)
{
	struct candidate holder = { 0 };
	struct candidate nearest = { 0 }; /* the last to start at or before the byte */
	bool nearest_has_size = true;
	Dwarf_Die child;

	if (!type_has_members(type))
		return false;
	for_each_child(&child, type) {
		if (!is_stored_in_place(&child))
			continue;

		struct member described = describe_member(&child);
		struct candidate own = { child, described.offset };

		if (own.start > *offset || is_empty(&described.type, 0))
			continue;
		/* What follows a base class may lie in its padding. */
		if (holds_byte(&described, *offset) && starts_later(own, holder))
			holder = own;
		if (starts_later(own, nearest) ||
		    (own.start == nearest.start && !nearest_has_size)) {
			nearest = own;
			nearest_has_size = type_size(&described.type);
		}
	}
	/* A flexible array has no size, nor has a class that this unit only declares. */
	if (!nearest_has_size)
		holder = nearest;
	if (!holder.die.addr)
		return false;
	*member = holder.die;
	*offset -= holder.start;
	return true;
}

unsigned array_dimensions(Dwarf_Die *array)
{
	unsigned count = 0;
	Dwarf_Die child;

	for_each_child(&child, array)
		count += dwarf_tag(&child) == DW_TAG_subrange_type;
	return count;
}

uint64_t array_length(Dwarf_Die *array, unsigned dimension)
{
	Dwarf_Attribute attribute;
	Dwarf_Word last;
	Dwarf_Die child;

	for_each_child(&child, array) {
		if (dwarf_tag(&child) != DW_TAG_subrange_type || dimension-- > 0)
			continue;
		if (dwarf_formudata(dwarf_attr(&child, DW_AT_upper_bound, &attribute), &last) == 0)
			return last + 1;
		return die_number(&child, DW_AT_count);
	}
	return 0;
}

uint64_t array_stride(Dwarf_Die *array, unsigned dimension)
{
	uint64_t stride = 1;

	for (unsigned inner = array_dimensions(array); inner > dimension + 1; inner--)
		stride *= array_length(array, inner - 1);
	return stride;
}

const char *type_keyword(Dwarf_Die *type)
{
	switch (type_tag(type)) {
	case DW_TAG_structure_type:
		return "struct ";
	case DW_TAG_union_type:
		return "union ";
	case DW_TAG_enumeration_type:
		return "enum ";
	default:
		return "";
	}
}

Dwarf_Die type_behind_pointers(Dwarf_Die *variable, size_t *stars)
{
	Dwarf_Die type = declared_type(variable);

	*stars = 0;
	for (unsigned depth = 0; depth < MAX_NESTING; depth++, type = declared_type(&type)) {
		int tag = type_tag(&type);

		if (type_is_pointer(&type) || tag == DW_TAG_array_type)
			++*stars;
		else if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
			 tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type)
			break;
	}
	return type;
}

void type_put_name(Dwarf_Die *variable, struct buffer *out)
{
	size_t stars;
	Dwarf_Die type = type_behind_pointers(variable, &stars);

	if (type_tag(&type) == DW_TAG_subroutine_type)
		buffer_puts(out, "(function_type)");
	else
		buffer_printf(out, "%s%s", type_keyword(&type),
			      type.addr ? dwarf_diename(&type) ?: "" : "void");
	buffer_fill(out, '*', stars);
}
