/* The variables that can be named at a site. */
#pragma once

#include "probe/sites.h"

typedef VEC(Dwarf_Die) variable_list;

/* Appends the parameters and locals, outermost first, without those that are hidden by others. */
MUST_USE struct error *variables_in_scope(const struct site *site, variable_list *variables);
/* Appends those of a unit that are outside any function, unless the list has the name already. */
MUST_USE struct error *variables_of_unit(struct dwarf_unit *unit, variable_list *variables);
/* Looks in the scope, in the site's unit, and then in the others. */
MUST_USE struct error *variable_find(struct image *image, const struct site *site, const char *name,
				     Dwarf_Die *variable);
/* The error for a variable that has no value at the site. It lists the lines where it has one. */
MUST_USE struct error *variable_optimised_out(struct image *image, const struct site *site,
					      Dwarf_Die *variable);
