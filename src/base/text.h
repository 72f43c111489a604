/* Parsing text in place, through slices that need no terminator. */
#pragma once

#include "base/util.h"

#include <string.h>

struct slice {
	const char *data; /* NULL once slice_next() has used the slice up */
	size_t size;
};

/* The two arguments of a "%.*s". */
#define SLICE_ARGS(slice) (int)(slice).size, (slice).data

static inline struct slice slice_of(const char *text)
{
	return (struct slice){ text, strlen(text) };
}

static inline struct slice slice_of_bytes(struct bytes bytes)
{
	return (struct slice){ bytes.data ? (const char *)bytes.data : "", bytes.size };
}

static inline struct slice slice_from(struct slice slice, size_t offset)
{
	return (struct slice){ slice.data + offset, slice.size - offset };
}

bool slice_equals(struct slice slice, const char *text);

static inline bool slice_is(struct slice a, struct slice b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

/* Removes `prefix` if the slice starts with it. */
static inline bool slice_eat(struct slice *slice, const char *prefix)
{
	size_t size = strlen(prefix);

	if (!slice->data || !slice->size || size > slice->size ||
	    memcmp(slice->data, prefix, size) != 0)
		return false;
	*slice = slice_from(*slice, size);
	return true;
}

bool slice_eat_suffix(struct slice *slice, const char *suffix);
/* Without blanks and carriage returns at either end. */
struct slice slice_trim(struct slice slice);

/* Takes the text up to the next `separator`. "a,,b" has three items, and "" has one. */
bool slice_next(struct slice *rest, char separator, struct slice *item);
/* Takes the next line that is not blank, trimmed. */
bool slice_next_line(struct slice *rest, struct slice *line);
/* Takes the next run of non-blanks. It is empty at the end. */
struct slice slice_word(struct slice *rest);

/* These accept the whole slice or nothing, and refuse what overflows. */
bool parse_decimal(struct slice text, uint64_t *value);
/* With or without "0x", in either case. */
bool parse_hex(struct slice text, uint64_t *value);
/* Hexadecimal after "0x", otherwise decimal. */
bool parse_number(struct slice text, uint64_t *value);
/* A decimal fraction as a count of billionths, so "1.5" seconds gives nanoseconds. */
bool parse_billionths(struct slice text, uint64_t *value);
/* A number with a suffix B, K, M or G. */
bool parse_byte_size(struct slice text, uint64_t *value);

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
	struct slice slice = slice_of(text);

	return slice_eat_suffix(&slice, suffix);
}

/* Whether `name` is an item of a comma-separated list. */
bool list_contains(const char *list, struct slice name);
