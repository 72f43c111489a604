/*
 * What crosses between a caller and the library. Nothing of the caller's is kept, and a public
 * error is an internal one under another name.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "symbols/search_paths.h"

#include <kymo/common.h>

static inline struct kymo_error *error_publish(struct error *error)
{
	return (struct kymo_error *)error;
}

/*
 * Copies the caller's options, which may be NULL or of another version, over our zeroed ones.
 * `last` is the last member that the first version had.
 */
#define OPTIONS_IMPORT(own, given, last) \
	options_import(own, sizeof(*(own)), given, \
		       offsetof(typeof(*(own)), last) + sizeof((own)->last))
MUST_USE struct error *options_import(void *own, size_t own_size, const void *given,
				      size_t least_size);

/* Checks the paths, replaces them with copies in `strings`, and adds the build-id store. */
MUST_USE struct error *search_paths_import(struct search_paths *search, struct arena *strings);
