#include "symbols/member_names.h"

#include "symbols/binary_state.h"
#include "symbols/dwarf_file.h"
#include "symbols/dwarf_types.h"
#include "symbols/type_index.h"
#include "symbols/variable_index.h"

#include <inttypes.h>

struct member_names {
	struct dwarf_file file;
	struct variable_index variables;
	struct type_index types;
	KEYED(Dwarf_Die) completed; /* the full type of a variable, member or array, by its entry */
	KEYED(const char *) type_names; /* by the address of the variable */
	KEYED(struct member_name) named; /* by address; for an array, that in its first element */
	struct interner strings;
};

/* A byte within a variable, a member or an element. */
struct position {
	Dwarf_Die holder; /* whose DW_AT_type is the type that the byte lies in */
	uint64_t offset;
};

void member_names_destroy(struct member_names *names)
{
	if (!names)
		return;
	interner_deinit(&names->strings);
	keyed_deinit(&names->named);
	keyed_deinit(&names->type_names);
	keyed_deinit(&names->completed);
	type_index_deinit(&names->types);
	variable_index_deinit(&names->variables);
	dwarf_file_close(&names->file);
	free(names);
}

static struct error *full_type_of(struct member_names *names, Dwarf_Die *holder, Dwarf_Die *type)
{
	const Dwarf_Die *known = keyed_find(&names->completed, (uintptr_t)holder->addr);

	*type = known ? *known : type_of(holder);
	if (known)
		return NULL;
	TRY(type_index_complete(&names->types, type));
	return keyed_add(&names->completed, (uintptr_t)holder->addr, *type);
}

static struct error *enter_arrays(struct member_names *names, struct position *position,
				  struct buffer *path)
{
	for (unsigned depth = 0; depth < MAX_NESTING; depth++) {
		Dwarf_Die array = type_of(&position->holder);
		Dwarf_Die element;

		if (type_tag(&array) != DW_TAG_array_type)
			break;
		TRY(full_type_of(names, &array, &element));
		for (unsigned i = 0, dimensions = array_dimensions(&array); i < dimensions; i++) {
			uint64_t step = array_stride(&array, i) * type_size(&element);

			if (!step)
				return NULL;
			if (path)
				buffer_printf(path, "[%" PRIu64 "]", position->offset / step);
			position->offset %= step;
		}
		position->holder = array;
	}
	return NULL;
}

static struct error *put_members(struct member_names *names, struct position position,
				 struct buffer *path)
{
	for (unsigned depth = 0; depth < MAX_NESTING; depth++) {
		Dwarf_Die type;

		TRY(full_type_of(names, &position.holder, &type));
		if (!type_member_at(&type, &position.offset, &position.holder))
			break;

		/* Base classes and anonymous members have no names, as in the source. */
		const char *name = dwarf_diename(&position.holder);

		if (name)
			buffer_printf(path, ".%s", name);
		TRY(enter_arrays(names, &position, path));
	}
	return NULL;
}

static struct error *keep(struct member_names *names, struct buffer *text, const char **kept)
{
	const char *string = buffer_text(text);

	TRY(buffer_check(text));
	return intern_string(&names->strings, string, kept);
}

static struct error *name_type(struct member_names *names, Dwarf_Die *variable, Dwarf_Die *holder,
			       const char **kept)
{
	AUTO(buffer_deinit) struct buffer name = { 0 };
	size_t stars;
	Dwarf_Die type = type_behind_pointers(holder, &stars);
	Dwarf_Die whole = type_of(holder);
	/* An array is left whole if the size of its elements is not known. */
	bool is_array = stars && type_tag(&whole) == DW_TAG_array_type;

	if (!type.addr || type_tag(&type) == DW_TAG_subroutine_type) {
		type_put_name(holder, &name);
		return keep(names, &name, kept);
	}
	buffer_puts(&name, type_keyword(&type));
	type_put_full_name(&type, &name);
	buffer_fill(&name, '*', stars - is_array);
	buffer_puts(&name, is_array ? "[]" : "");
	/* Types without names are told apart by their variables. */
	if (!dwarf_diename(&type))
		buffer_printf(&name, " %s", dwarf_diename(variable) ?: "");
	return keep(names, &name, kept);
}

static struct error *name_member(struct member_names *names, struct position position,
				 struct member_name *known)
{
	AUTO(buffer_deinit) struct buffer member = { 0 };

	known->offset = position.offset;
	TRY(put_members(names, position, &member));
	return keep(names, &member, &known->member);
}

static struct error *find_types_file(struct binary_state *state, const struct elf_file **holder)
{
	LOCK_SCOPE(&state->lock);

	TRY(binary_load(state));
	return state->contents.code ? elf_code_types_file(state->contents.code, holder) : NULL;
}

static struct error *load_types(struct binary_state *state)
{
	const struct elf_file *holder = NULL;

	if (state->members)
		return NULL;
	TRY(find_types_file(state, &holder));
	TRY_ALLOC(state->members = calloc(1, sizeof(*state->members)));
	if (holder)
		state->members->file = dwarf_file_open(holder);
	state->members->variables.dwarf = state->members->file.dwarf;
	state->members->types.dwarf = state->members->file.dwarf;
	return NULL;
}

struct error *binary_member_at(struct binary *binary, uint64_t start, uint64_t offset,
			       struct member_name *type, struct buffer *subscripts)
{
	struct binary_state *state = state_of(binary);
	struct member_name *known;
	const char **type_name;
	Dwarf_Die variable;
	LOCK_SCOPE(&state->lines_lock);

	*type = (struct member_name){ .member = "" };
	TRY(load_types(state));

	struct member_names *names = state->members;

	TRY(variable_index_find(&names->variables, start, &variable));
	if (!variable.addr)
		return NULL;

	struct position position = { variable, offset };

	TRY(enter_arrays(names, &position, subscripts));
	TRY(keyed_get(&names->type_names, start, &type_name));
	if (!*type_name)
		TRY(name_type(names, &variable, &position.holder, type_name));
	TRY(keyed_get(&names->named, start + position.offset, &known));
	if (!known->member)
		TRY(name_member(names, position, known));
	*type = *known;
	type->name = *type_name;
	return NULL;
}
