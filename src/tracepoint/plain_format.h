/*
 * Most formats only print fields as numbers and strings. Those are compiled once into a list of
 * steps, which is many times faster than libtraceevent's interpreter, and gives the same text.
 */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

#include <event-parse.h>

/* A zeroed one is of a format that is not plain. */
struct plain_format {
	VEC(struct print_step) steps;
	size_t least_size; /* of the data */
};

/* For data in our byte order and with 64-bit longs. The event must outlive the result. */
MUST_USE struct error *plain_format_compile(const struct tep_event *event,
					    struct plain_format *format);
/* False if the format is not plain, or the data does not fit it; `out` may then hold some text. */
bool plain_format_print(const struct plain_format *format, struct bytes data, struct buffer *out);
void plain_format_deinit(struct plain_format *format);
