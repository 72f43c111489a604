/* Files, whole: reading, writing and naming them. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

#include <limits.h>

/* A path on the stack. One that does not fit is empty, and so names no file. */
struct path {
	char text[PATH_MAX];
};

/* Returns `path->text`. */
PRINTF_LIKE(2) const char *path_format(struct path *path, const char *format, ...);
const char *path_base_name(const char *path);

/*
 * Opens a regular file for reading. Paths come from recordings, so a device or a FIFO is refused
 * without being opened.
 */
MUST_USE struct error *file_open_regular(const char *path, int *fd);
/* Replaces the buffer's contents with a regular file's, which may be in /proc or /sys. */
MUST_USE struct error *file_read(const char *path, struct buffer *contents);
/* The first line of a small file, without its end. */
bool file_read_line(const char *path, char *line, size_t size);
/* The number in a file such as a sysctl, or `fallback`. */
int64_t file_read_number(const char *path, int64_t fallback);
/* Whether all `size` bytes could be read. */
bool file_read_at(int fd, uint64_t offset, void *data, size_t size);
MUST_USE struct error *file_write(int fd, struct bytes bytes);
/* Of a regular file, in nanoseconds since 1970; otherwise 0. */
uint64_t file_modification_time(const char *path);
/* Whether two names lead to one regular file. */
bool file_is_same(const char *a, const char *b);
/* Appends the first `size` bytes of `from` to `to`. */
MUST_USE struct error *file_copy(int from, uint64_t size, int to);
/* Like `mkdir -p`, for this user's eyes only. */
MUST_USE struct error *directory_make(const char *path);

/* The names in a directory, sorted, without those that start with a dot. */
struct directory {
	VEC(char *) names;
};

MUST_USE struct error *directory_read(const char *path, struct directory *directory);
void directory_deinit(struct directory *directory);
