#include "symbols/type_index.h"

#include "base/cleanup.h"
#include "symbols/dwarf_types.h"

void type_index_deinit(struct type_index *index)
{
	interner_deinit(&index->names);
	vec_deinit(&index->definitions);
}

static bool is_named_scope(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_namespace || type_has_members(die);
}

static void put_own_name(Dwarf_Die *die, struct buffer *out)
{
	bool is_namespace = dwarf_tag(die) == DW_TAG_namespace;

	buffer_puts(out, dwarf_diename(die) ?: is_namespace ? "(anonymous namespace)" : "{...}");
}

/* Entries have no links to their parents, but each lies between its parent and the next one. */
static bool step_towards(Dwarf_Die *scope, Dwarf_Die *target)
{
	Dwarf_Die last = { 0 };
	Dwarf_Die child;

	for_each_child(&child, scope) {
		if (child.addr > target->addr)
			break;
		last = child;
	}
	*scope = last;
	return last.addr && last.addr != target->addr;
}

void type_put_full_name(Dwarf_Die *type, struct buffer *out)
{
	Dwarf_Attribute attribute;
	Dwarf_Die declared;
	Dwarf_Die scope;

	/* A definition may lie outside the scope that declares it. */
	if (!dwarf_formref_die(dwarf_attr(type, DW_AT_specification, &attribute), &declared))
		declared = *type;
	for (bool more = dwarf_diecu(&declared, &scope, NULL, NULL);
	     more && step_towards(&scope, &declared);) {
		if (is_named_scope(&scope)) {
			put_own_name(&scope, out);
			buffer_puts(out, "::");
		}
	}
	put_own_name(type, out);
}

static struct error *add_definition(struct type_index *index, Dwarf_Die *type,
				    const struct buffer *name)
{
	AUTO(buffer_deinit) struct buffer declared = { 0 };
	uint32_t id;

	if (dwarf_hasattr(type, DW_AT_specification)) {
		type_put_full_name(type, &declared);
		name = &declared;
	}
	TRY(buffer_check(name));
	TRY(vec_reserve(&index->definitions, 1));
	TRY(intern(&index->names, name->data, name->size, &id));
	return id == index->definitions.count ? vec_push(&index->definitions, *type) : NULL;
}

/* `name` starts with that of the scope, and is left so. */
static struct error *add_scope(struct type_index *index, Dwarf_Die *scope, struct buffer *name,
			       unsigned depth)
{
	size_t prefix = name->size;
	Dwarf_Die child;

	if (depth > MAX_NESTING)
		return NULL;
	for_each_child(&child, scope) {
		if (!is_named_scope(&child) || !dwarf_diename(&child))
			continue;
		put_own_name(&child, name);
		if (dwarf_hasattr(&child, DW_AT_byte_size))
			TRY(add_definition(index, &child, name));
		buffer_puts(name, "::");
		TRY(add_scope(index, &child, name, depth + 1));
		name->size = prefix;
	}
	return NULL;
}

static struct error *add_units(struct type_index *index)
{
	AUTO(buffer_deinit) struct buffer name = { 0 };
	Dwarf_Die unit;

	for (Dwarf_CU *cu = NULL; next_unit_scopes(index->dwarf, &cu, &unit);)
		TRY(add_scope(index, &unit, &name, 0));
	return NULL;
}

struct error *type_index_complete(struct type_index *index, Dwarf_Die *type)
{
	AUTO(buffer_deinit) struct buffer name = { 0 };
	uint32_t id;

	if (!type_has_members(type) || !dwarf_hasattr(type, DW_AT_declaration))
		return NULL;
	if (!index->is_filled) {
		index->is_filled = true;
		TRY(add_units(index));
	}
	type_put_full_name(type, &name);
	TRY(buffer_check(&name));
	if (interner_find(&index->names, name.data, name.size, &id))
		*type = index->definitions.items[id];
	return NULL;
}
