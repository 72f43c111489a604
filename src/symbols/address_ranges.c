#include "symbols/address_ranges.h"

struct error *address_ranges_add(address_ranges *ranges, struct address_range range)
{
	return range.start && range.start < range.end ? vec_push(ranges, range) : NULL;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct address_range *a = left;
	const struct address_range *b = right;

	/* Of duplicates the first goes last, where it is found: it is the one the linker kept. */
	return COMPARE(a->start, b->start) ?: COMPARE(b->value, a->value);
}

void address_ranges_sort(address_ranges *ranges)
{
	vec_sort(ranges, compare_ranges);
}

const struct address_range *address_ranges_find(const address_ranges *ranges, uint64_t address)
{
	size_t before = COUNT_AT_MOST(ranges->items, ranges->count, start, address);

	return before && address < ranges->items[before - 1].end ? &ranges->items[before - 1] :
								   NULL;
}
