#include "base/buffer.h"

#include "base/file.h"
#include "base/vec.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

struct error *buffer_check(const struct buffer *buffer)
{
	return buffer->failed ? error_no_memory() : NULL;
}

struct error *buffer_flush(struct buffer *buffer, int fd)
{
	struct bytes contents = buffer_bytes(buffer);

	TRY(buffer_check(buffer));
	buffer->size = 0;
	return file_write(fd, contents);
}

const char *buffer_text(struct buffer *buffer)
{
	if (!buffer_reserve(buffer, 1) || buffer->failed)
		return "";
	buffer->data[buffer->size] = '\0';
	return (const char *)buffer->data;
}

bool buffer_grow(struct buffer *buffer, size_t extra)
{
	struct error *error = vec_grow(&buffer->data, &buffer->capacity, buffer->size, extra, 1);

	if (!error)
		return true;
	error_destroy(error);
	buffer->failed = true;
	return false;
}

void buffer_fill(struct buffer *buffer, uint8_t byte, size_t count)
{
	if (count && buffer_reserve(buffer, count)) {
		memset(buffer->data + buffer->size, byte, count);
		buffer->size += count;
	}
}

void buffer_patch(struct buffer *buffer, size_t offset, const void *data, size_t size)
{
	if (!buffer->failed)
		memcpy(buffer->data + offset, data, size);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	size_t needed = 64;

	while (buffer_reserve(buffer, needed)) {
		size_t room = buffer->capacity - buffer->size;
		va_list args;

		va_start(args, format);
		int length = vsnprintf((char *)buffer->data + buffer->size, room, format, args);
		va_end(args);

		if (length < 0) {
			buffer->failed = true;
			return;
		}
		if ((size_t)length < room) {
			buffer->size += (size_t)length;
			return;
		}
		needed = (size_t)length + 1;
	}
}

static inline void put_number(struct buffer *buffer, uint64_t value, unsigned base, size_t width,
			      char pad)
{
	char digits[20];
	size_t count = 0;

	do {
		digits[sizeof(digits) - ++count] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	if (width > count)
		buffer_fill(buffer, (uint8_t)pad, width - count);
	buffer_put(buffer, digits + sizeof(digits) - count, count);
}

void buffer_put_decimal(struct buffer *buffer, uint64_t value, size_t width, char pad)
{
	put_number(buffer, value, 10, width, pad);
}

void buffer_put_hex(struct buffer *buffer, uint64_t value, size_t width, char pad)
{
	put_number(buffer, value, 16, width, pad);
}
