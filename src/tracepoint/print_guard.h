/*
 * libtraceevent divides, indexes and measures by whatever a format and a sample's data say. This
 * works those numbers out first. One that it cannot work out counts as unsafe.
 */
#pragma once

#include "base/util.h"

#include <event-parse.h>

/* Of an index, an array's length, or a column's width. */
#define PRINT_COUNT_LIMIT (8 * KIB)

/* `widths` is from format_check(). Every field must lie within `data`. */
bool print_is_safe(const struct tep_event *format, uint64_t widths, const uint8_t *data);
