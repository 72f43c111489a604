/* Finds functions in DWARF by name, with their inlined copies. */
#pragma once

#include "probe/sites.h"

/* Appends the entry of each to the search's sites. */
MUST_USE struct error *instances_find(struct site_search *search, struct dwarf_units *units,
				      bool wants_copies);
/* A function's name in the source, as far as DWARF has it. */
MUST_USE struct error *instance_name(Dwarf_Die *scope, struct arena *strings, const char **name);
