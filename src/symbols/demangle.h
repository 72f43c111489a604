#pragma once

#include "base/arena.h"
#include "base/error.h"

/*
 * Turns a C++ or Rust symbol name into its source name, without parameters, stored in `arena`. A
 * suffix such as "@plt" is kept. Any other name comes back as it is.
 */
MUST_USE struct error *demangle(const char *name, struct arena *arena, const char **readable);
/* What follows a C++ function's name, such as "(int, char const*) const"; "" for any other. */
MUST_USE struct error *demangle_parameters(const char *name, struct arena *arena,
					   const char **parameters);
