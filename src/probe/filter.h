/* Filters for names: globs joined by !, & and |, with brackets. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

MUST_USE struct error *filter_check(const char *filter);
/* The filter has been checked. NULL accepts everything. */
bool filter_accepts(const char *filter, const char *name);
