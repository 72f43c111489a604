/*
 * A growable run of bytes, for text and for binary records. Appending never fails on the spot: a
 * buffer that could not grow remembers it, and buffer_check() or buffer_flush() reports it. A
 * zeroed buffer is empty.
 */
#pragma once

#include "base/error.h"
#include "base/util.h"

#include <string.h>

struct buffer {
	uint8_t *data;
	size_t size;
	size_t capacity;
	bool failed;
};

void buffer_deinit(struct buffer *buffer);

MUST_USE struct error *buffer_check(const struct buffer *buffer);
/* Writes the contents to `fd` and empties the buffer. */
MUST_USE struct error *buffer_flush(struct buffer *buffer, int fd);
/* The contents as a string, valid until the next change. "" if memory ran out. */
const char *buffer_text(struct buffer *buffer);

bool buffer_grow(struct buffer *buffer, size_t extra);

static inline bool buffer_reserve(struct buffer *buffer, size_t extra)
{
	return buffer->capacity - buffer->size >= extra || buffer_grow(buffer, extra);
}

static inline void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
	if (size && buffer_reserve(buffer, size)) {
		memcpy(buffer->data + buffer->size, data, size);
		buffer->size += size;
	}
}

static inline void buffer_put_bytes(struct buffer *buffer, struct bytes bytes)
{
	buffer_put(buffer, bytes.data, bytes.size);
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return (struct bytes){ buffer->data, buffer->size };
}

/* Binary, in the host's byte order. */

static inline void buffer_put_u32(struct buffer *buffer, uint32_t value)
{
	buffer_put(buffer, &value, sizeof(value));
}

static inline void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
	buffer_put(buffer, &value, sizeof(value));
}

void buffer_fill(struct buffer *buffer, uint8_t byte, size_t count);
/* Overwrites bytes that were put earlier. */
void buffer_patch(struct buffer *buffer, size_t offset, const void *data, size_t size);

/* Text. */

static inline void buffer_putc(struct buffer *buffer, char character)
{
	buffer_put(buffer, &character, 1);
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text));
}

PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
/* For hot paths: numbers padded on the left to `width` characters. */
void buffer_put_decimal(struct buffer *buffer, uint64_t value, size_t width, char pad);
void buffer_put_hex(struct buffer *buffer, uint64_t value, size_t width, char pad);
