/* Sorted address ranges that do not overlap, each with a number of the owner's choosing. */
#pragma once

#include "base/util.h"
#include "base/vec.h"

struct address_range {
	uint64_t start;
	uint64_t end;
	size_t value;
};

typedef VEC(struct address_range) address_ranges;

/* Ignores an empty range, and one at 0, where linkers leave the code that they discard. */
MUST_USE struct error *address_ranges_add(address_ranges *ranges, struct address_range range);
void address_ranges_sort(address_ranges *ranges);
const struct address_range *address_ranges_find(const address_ranges *ranges, uint64_t address);
