#include "probe/variables.h"

#include "base/file.h"
#include "base/suggest.h"
#include "probe/line_sites.h"
#include "probe/location.h"

static Dwarf_Die *find_named(variable_list *variables, const char *name)
{
	vec_for_each(variable, variables) {
		if (strcmp(dwarf_diename(variable), name) == 0)
			return variable;
	}
	return NULL;
}

static bool is_variable(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) && dwarf_diename(die);
}

static struct error *add_children(Dwarf_Die *scope, variable_list *variables)
{
	Dwarf_Die child;

	for_each_child(&child, scope) {
		if (!is_variable(&child))
			continue;

		Dwarf_Die *hidden = find_named(variables, dwarf_diename(&child));

		if (hidden)
			*hidden = child;
		else
			TRY(vec_push(variables, child));
	}
	return NULL;
}

struct error *variables_in_scope(const struct site *site, variable_list *variables)
{
	Dwarf_Die scope = site->scope;
	Dwarf_Attribute attribute;
	Dwarf_Die origin;

	/* The origin has the parameters in their order, and also what a copy has lost. */
	if (dwarf_formref_die(dwarf_attr(&scope, DW_AT_abstract_origin, &attribute), &origin))
		TRY(add_children(&origin, variables));
	do
		TRY(add_children(&scope, variables));
	while (die_enter_scope(&scope, site->address) && dwarf_tag(&scope) == DW_TAG_lexical_block);
	return NULL;
}

struct error *variables_of_unit(struct dwarf_unit *unit, variable_list *variables)
{
	AUTO_FREE variable_list globals = { 0 };

	TRY(add_children(&unit->scopes, &globals));
	vec_for_each(global, &globals) {
		if (!find_named(variables, dwarf_diename(global)))
			TRY(vec_push(variables, *global));
	}
	return NULL;
}

/* A definition is preferred: it has the address, and the complete type. */
static bool find_global(struct dwarf_unit *unit, const char *name, Dwarf_Die *variable)
{
	bool is_found = false;
	Dwarf_Die child;

	for_each_child(&child, &unit->scopes) {
		if (is_variable(&child) && strcmp(dwarf_diename(&child), name) == 0 &&
		    (!is_found || dwarf_hasattr(&child, DW_AT_location))) {
			*variable = child;
			is_found = true;
		}
	}
	return is_found;
}

struct error *variable_find(struct image *image, const struct site *site, const char *name,
			    Dwarf_Die *variable)
{
	struct suggestion suggestion = { .typed = slice_of(name) };
	AUTO_FREE variable_list locals = { 0 };
	AUTO_FREE symbol_list symbols = { 0 };
	struct dwarf_units *units;

	TRY(variables_in_scope(site, &locals));
	vec_for_each(local, &locals) {
		*variable = *local;
		if (strcmp(dwarf_diename(local), name) == 0)
			return NULL;
		suggestion_offer(&suggestion, dwarf_diename(local));
	}
	if (find_global(site->unit, name, variable))
		return NULL;
	TRY(symbol_table_find(image->symbols, name, &symbols));
	TRY(image_units(image, &units));
	vec_for_each(unit, &units->list) {
		if (symbols.count == 1 && find_global(unit, name, variable))
			return NULL;
	}
	return error_failed("there is no variable '%s' at that place in %s%s", name, site->function,
			    suggestion_text(&suggestion)[0] ?
				    suggestion_text(&suggestion) :
				    "; `kymo probe -V` lists those that there are");
}

struct error *variable_optimised_out(struct image *image, const struct site *site,
				     Dwarf_Die *variable)
{
	AUTO(buffer_deinit) struct buffer lines = { 0 };
	AUTO(buffer_deinit) struct buffer fetch = { 0 };
	AUTO_FREE statement_list statements = { 0 };
	const struct statement *last = NULL;

	TRY(site_statements(site, &statements));
	vec_for_each(statement, &statements) {
		struct site there = *site;
		struct location location;

		there.address = statement->address;
		TRY(location_of(image, &there, variable, &location));
		if ((last && last->line == statement->line) ||
		    !location_put(image, &there, &location, &fetch))
			continue;
		buffer_printf(&lines, "%s%u", last ? ", " : "", statement->line);
		last = statement;
	}
	if (!last)
		return error_failed("'%s' is optimised out on every line of %s; build with less "
				    "optimisation",
				    dwarf_diename(variable), site->function);
	return error_failed("'%s' is optimised out at that place in %s; it is available at %s:%s",
			    dwarf_diename(variable), site->function, path_base_name(last->file),
			    buffer_text(&lines));
}
