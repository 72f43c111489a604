/* Keeps one binary for each identity, so that all processes share what is loaded. Thread-safe. */
#pragma once

#include "symbols/carried.h"

struct binary_set;

/* `carried` may be NULL, and otherwise must outlive the set. */
MUST_USE struct error *binary_set_create(const struct search_paths *search,
					 const struct carried_symbols *carried,
					 struct binary_set **set);
void binary_set_destroy(struct binary_set *set);
DEFINE_OWNED(binary_set);

/* The set owns the result. Modules get their symbols from the first kernel that was asked for. */
MUST_USE struct error *binary_set_get(struct binary_set *set,
				      const struct binary_identity *identity,
				      struct binary **binary);
/* NULL past the last one. */
struct binary *binary_set_at(struct binary_set *set, uint32_t id);
