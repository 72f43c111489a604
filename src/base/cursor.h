/*
 * The one way to read untrusted bytes. A read past the end gives zeros and marks the cursor as
 * failed, so a decoder reads all its fields and checks once.
 */
#pragma once

#include "base/util.h"

#include <string.h>

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	bool swap; /* the bytes are in the other byte order */
	bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
	const uint8_t *start = data ? data : (const void *)"";

	return (struct cursor){ .at = start, .end = start + size };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

/* Takes `count` items of `item_size` bytes. On failure the result is empty. */
static inline struct bytes cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
	struct bytes taken = { cursor->at, 0 };
	size_t size;

	if (__builtin_mul_overflow(count, item_size, &size) || size > cursor_left(cursor)) {
		cursor_fail(cursor);
		return taken;
	}
	cursor->at += size;
	taken.size = size;
	return taken;
}

static inline struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
	return cursor_array(cursor, size, 1);
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
	cursor_bytes(cursor, size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	struct bytes field = cursor_bytes(cursor, 1);

	return field.size ? field.data[0] : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	struct bytes field = cursor_bytes(cursor, sizeof(uint16_t));
	uint16_t value = field.size ? load_u16(field.data) : 0;

	return cursor->swap ? __builtin_bswap16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	struct bytes field = cursor_bytes(cursor, sizeof(uint32_t));
	uint32_t value = field.size ? load_u32(field.data) : 0;

	return cursor->swap ? __builtin_bswap32(value) : value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	struct bytes field = cursor_bytes(cursor, sizeof(uint64_t));
	uint64_t value = field.size ? load_u64(field.data) : 0;

	return cursor->swap ? __builtin_bswap64(value) : value;
}

/* A string that ends with a NUL; "" on failure. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const char *text = (const char *)cursor->at;
	const uint8_t *nul = memchr(cursor->at, 0, cursor_left(cursor));

	if (!nul) {
		cursor_fail(cursor);
		return "";
	}
	cursor->at = nul + 1;
	return text;
}

/* A cursor over the next `size` bytes alone. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	struct bytes part = cursor_bytes(cursor, size);

	return (struct cursor){ part.data, part.data + part.size, cursor->swap, cursor->failed };
}
