/* Keeps one binary for each identity, so that all processes share what is loaded. Thread-safe. */
#pragma once

#include "symbols/carried.h"
#include "symbols/runtime_functions.h"

struct binary_set;

/* `carried` may be NULL, and otherwise must outlive the set. */
MUST_USE struct error *binary_set_create(const struct search_paths *search,
					 const struct carried_symbols *carried,
					 struct binary_set **set);
void binary_set_destroy(struct binary_set *set);

/* The set owns the result. Modules get their symbols from the first kernel that was asked for. */
MUST_USE struct error *binary_set_get(struct binary_set *set,
				      const struct binary_identity *identity,
				      struct binary **binary);
/*
 * The same for a module whose symbols come from another `kernel`, such as a guest's. Without one,
 * it reads a list of its own from the running kernel.
 */
MUST_USE struct error *binary_set_get_part(struct binary_set *set,
					   const struct binary_identity *identity,
					   struct binary *kernel, struct binary **binary);
/* What it was created with. */
const struct search_paths *binary_set_search(const struct binary_set *set);
const struct carried_symbols *binary_set_carried(const struct binary_set *set);
/* Whether the recording carries symbols for a binary of that identity. */
bool binary_set_carries(const struct binary_set *set, const struct binary_identity *identity);
/* The binary that holds the names of a language's functions. No sweep destroys it. */
MUST_USE struct error *binary_set_language(struct binary_set *set, enum language language,
					   struct binary **binary);
/* Whether any has been asked for. It takes no lock. */
bool binary_set_has_languages(const struct binary_set *set);
/* NULL past the last one. */
struct binary *binary_set_at(struct binary_set *set, uint32_t id);

/* Tells the next sweep that the binary is wanted, as binary_set_get() does too. */
void binary_set_keep(struct binary_set *set, const struct binary *binary);
/*
 * For runs without an end: destroys the binaries, apart from the kernel's, that have not been
 * wanted for `patience` sweeps. If there were any, the rest have new ids. No other thread may be
 * using a binary meanwhile.
 */
MUST_USE struct error *binary_set_sweep(struct binary_set *set, unsigned patience,
					bool *has_changed);
