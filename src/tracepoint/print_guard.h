/*
 * libtraceevent divides, indexes and measures by whatever a format and a sample's data say. This
 * works those numbers out first. One that it cannot work out counts as unsafe.
 */
#pragma once

#include "base/util.h"

#include <event-parse.h>

/* Of an index, an array's length, or a column's width. */
#define PRINT_COUNT_LIMIT (8 * KIB)

/* `widths` is from format_check(). Fields beyond `data` must be readable. */
bool print_is_safe(struct tep_event *format, uint64_t widths, struct bytes data);
