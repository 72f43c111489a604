/*
 * Libraries that are loaded only when a feature needs them, so that kymo starts quickly and runs
 * without them. Once loaded, one stays, and asking again costs little.
 */
#pragma once

#include "base/error.h"

struct optional_library {
	const char *file; /* such as "libpfm.so.4" */
	const char *package; /* that has it, for the cure */
};

struct binding {
	const char *symbol; /* NULL ends a list */
	void *function; /* the address of a pointer to a function */
};

/* For a table whose members have the names of the library's functions, less their prefix. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the prefix is joined to a string */
#define BINDING(table, prefix, member) \
	((struct binding){ prefix #member, (void *)&(table)->member })
/* NOLINTEND(bugprone-macro-parentheses) */

/* It fails unless the library has every one of the symbols. */
MUST_USE struct error *optional_library_bind(struct optional_library library,
					     const struct binding *bindings);
