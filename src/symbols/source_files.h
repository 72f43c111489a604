/* The text of source files, by the names that DWARF gives them. Each is read once. */
#pragma once

#include "base/intern.h"
#include "base/text.h"
#include "symbols/source_lines.h"

struct source_file {
	const char *path; /* where it was looked for */
	uint64_t modified; /* in nanoseconds since 1970; 0 if it is not there */
	struct buffer text;
	VEC(struct slice) lines;
};

/* A zeroed one is empty, and takes the names as they are. */
struct source_files {
	const char *prefix; /* goes in front of each name, */
	uint64_t stripped; /* in place of this many of its directories */
	struct interner paths;
	VEC(struct source_file *) files;
};

void source_files_deinit(struct source_files *files);

/* The location must have a file. */
MUST_USE struct error *source_files_get(struct source_files *files,
					const struct source_location *location,
					const struct source_file **file);

/* Without its indent; empty if there is no such line. */
static inline struct slice source_file_line(const struct source_file *file, unsigned line)
{
	return line && line <= file->lines.count ? file->lines.items[line - 1] : slice_of("");
}
