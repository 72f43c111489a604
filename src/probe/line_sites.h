/* The sites of FILE:LINE, FUNCTION:LINE and the lazy patterns. */
#pragma once

#include "probe/sites.h"
#include "probe/statements.h"

/* Where the specification has a function, the search has its entries, which are replaced. */
MUST_USE struct error *line_sites_find(struct site_search *search, struct dwarf_units *units);
/* Appends the statements that belong to the site's own function, or inlined copy. */
MUST_USE struct error *site_statements(const struct site *site, statement_list *statements);
