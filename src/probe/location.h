/* Where a variable is when a probe fires, in terms that the kernel can fetch. */
#pragma once

#include "probe/sites.h"

enum location_kind {
	LOCATION_OPTIMISED_OUT,
	LOCATION_UNREACHABLE, /* it is computed, or in a register that probes lack */
	LOCATION_VALUE, /* the value is `base` + `offset` */
	LOCATION_MEMORY, /* that sum is its address */
};

struct location {
	enum location_kind kind;
	char base[256]; /* a fetch, such as "%di" or "+8(%sp)"; empty for none */
	int64_t offset;
	bool is_static; /* `offset` is an address in the image, which moves when that is loaded */
	bool is_in_user_memory;
};

MUST_USE struct error *location_of(struct image *image, const struct site *site,
				   Dwarf_Die *variable, struct location *location);
/* Of the bytes at `offset` in it: a structure may be spread over several registers. */
MUST_USE struct error *location_of_part(struct image *image, const struct site *site,
					Dwarf_Die *variable, uint64_t offset,
					struct location *location);
void location_advance(struct location *location, uint64_t offset);
/* Moves from a pointer to what it points at. */
void location_follow(struct image *image, const struct site *site, struct location *location);
/* Appends the fetch; false if the kernel has none for it. */
bool location_put(struct image *image, const struct site *site, const struct location *location,
		  struct buffer *out);
/* Whether a function's parameters are described only where its prologue puts them. */
bool parameters_need_prologue(Dwarf_Die *function);
